"""What earlier runs left in the results: what to retire, and what no rule may take as it is."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arkwright.atomic import remove
from arkwright.config.export import EXPORTERS
from arkwright.config.users_files import check_apart
from arkwright.errors import ArkwrightError
from arkwright.store.exported import claimed, exporters_with_files, retire_export
from arkwright.store.names import (
    EXPORT,
    JOINT_PLAN,
    RECORDS,
    SHORTLISTS,
    SOURCE_PLANS,
    SPLIT_PLANS,
    UNFINISHED,
    gathering_record_path,
    is_copied_audio,
    is_public,
)
from arkwright.store.records import gathering_record_paths, record_if_any
from arkwright.store.tidy import retire
from arkwright.wiring import hooks
from arkwright.wiring.flow import Flow, step_of


def check_users_files(flow: Flow) -> None:
    wanted = _wanted(flow)
    folders = _configured_folders(flow) | set(map(os.path.dirname, wanted))
    recorded = {name for name in _recorded(flow) if os.path.dirname(name) in folders}
    exports = (f"{EXPORT}/{it}" for it in {*flow.config.export, *exporters_with_files(flow.root)})
    check_apart(flow.named, flow.root, wanted, recorded, exports)


def refuse_empty_export(flow: Flow) -> None:
    if not flow.config.export and hooks.is_unknown_target(flow.workflow, flow.rule_name("export")):
        raise ArkwrightError(
            "There is nothing to export. Name a toolkit in the configuration, as in "
            f"`export: {{lhotse: {{}}}}`; there are {', '.join(EXPORTERS)}."
        )


def refuse_publishing_nowhere(flow: Flow) -> None:
    if not flow.config.publish and hooks.is_unknown_target(
        flow.workflow, flow.rule_name("publish")
    ):
        raise ArkwrightError("Say where to publish, as in `publish: {to: s3://bucket/corpus}`.")


def retire_unwanted(flow: Flow, jobs: list[Any]) -> None:
    retire(flow.root, _wanted(flow), _configured_folders(flow))
    # An export that this run makes removes what it no longer holds.
    made = {it.scope for job in jobs if (it := step_of(job.rule)) and it.name == "export"}
    for name in set(_unwanted_exports(flow)) - made:
        retire_export(flow.root, name)


def finish(flow: Flow) -> None:
    """Old plans go only once there are new ones, as `clean`, `verify` and `show` go by them."""
    if (flow.root / UNFINISHED).exists():
        remove(flow.root / UNFINISHED)
        if flow.config.splits and all(map(os.path.exists, flow.targets["plan"])):
            retire(flow.root, _wanted(flow), {SOURCE_PLANS, os.path.dirname(JOINT_PLAN)})


def refuse_unmade_inputs(flow: Flow, dag: Any) -> None:
    """Snakemake takes what is there, and matches no rule's output, for a source file."""
    _refuse_plans_that_cannot_be_made(flow, dag)
    theirs = (job for job in dag.jobs if not step_of(job.rule))
    inputs = [(job, it) for job in theirs for it in hooks.inputs_without_a_rule(dag, job)]
    names = _recorded(flow) if inputs else set()
    files = {(flow.root / name).resolve(): name for name in names}
    folders = {(flow.root / it).resolve() for name in names for it in Path(name).parents}
    folders.discard(Path.cwd())
    loose = _exporters_of_loose_files(flow) if inputs else {}
    for job, given in inputs if names else ():
        path = Path(given).resolve()
        if path in folders and not any(step_of(it.rule) for it in hooks.jobs_before(dag, job)):
            raise ArkwrightError(
                f"Rule {job.rule.name} takes the folder {given}, which no rule brings up to date. "
                "Add the files that it reads to its input, or a target's, as in rules.all.input."
            )
        if exporter := loose.get(str(path)):
            before = (step_of(it.rule) for it in hooks.jobs_before(dag, job))
            if not any(step and (step.name, step.scope) == ("export", exporter) for step in before):
                raise ArkwrightError(
                    f"Rule {job.rule.name} takes {given}, which has no rule of its own. "
                    "Add rules.export.input to its input, which brings it up to date."
                )
            continue
        if path in files and files[path] in _wanted(flow):
            raise ArkwrightError(
                f"Snakemake cannot tell that it has a rule for {given}, which may be out of date. "
                f"Spell it {flow.path(files[path])}."
            )
        if path in files:
            raise ArkwrightError(
                f"{given} is left from earlier settings; the present ones do not make it."
            )


def _refuse_plans_that_cannot_be_made(flow: Flow, dag: Any) -> None:
    """If a user's rule before `select` cannot run, Snakemake settles for the old plan."""
    plans = {
        path: (name, made)
        for name, split in flow.config.splits.items()
        if (made := [it for it in split.select.files() if hooks.has_rule_for(flow.workflow, it)])
        for path in flow.paths(f"{SPLIT_PLANS}/{name}.json", f"{name}/manifest.parquet")
    }
    for job in dag.jobs if plans else ():
        for path in plans.keys() & hooks.inputs_without_a_rule(dag, job):
            name, made = plans[path]
            raise ArkwrightError(
                f"splits.{name}.select: Snakemake cannot make {' or '.join(made)}. An input of its "
                f"rule is missing, or is itself made from the split; try `snakemake -n {made[0]}`."
            )


def _exporters_of_loose_files(flow: Flow) -> dict[str, str]:
    """Of each exported file whose name the data decides, so that no rule can declare it."""
    root, wanted = flow.root.resolve(), _wanted(flow)
    return {
        f"{root}/{name}": exporter
        for exporter in flow.config.export
        for name in claimed(flow.root, exporter) - wanted
    }


def _unwanted_exports(flow: Flow) -> Iterator[str]:
    """Those that are switched off, or made from a list that is no longer made."""
    recorded = (flow.root / RECORDS).glob("*export/*.json")
    for name in {*exporters_with_files(flow.root), *(path.stem for path in recorded)}:
        record = record_if_any(gathering_record_path(flow.root, "export", name))
        made_from = set(filter(is_public, record.made_from if record else ()))
        if name not in flow.config.export or not made_from <= _wanted(flow):
            yield name


def _wanted(flow: Flow) -> set[str]:
    return {flow.name(path) for paths in flow.targets.values() for path in paths}


def _recorded(flow: Flow) -> set[str]:
    records = filter(None, map(record_if_any, gathering_record_paths(flow.root).values()))
    return {
        name
        for record in records
        for name in record.files
        if is_public(name) and not is_copied_audio(name)
    }


def _configured_folders(flow: Flow) -> set[str]:
    """A split or a corpus that was taken out of the configuration keeps its folder."""
    config = flow.config
    folders = {f"parallel/{name}" for name in config.parallel}
    folders |= {
        f"parallel/{name}/{part}" for name, it in config.parallel.items() for part in it.splits
    }
    if config.splits:
        without_egs = config.splits.keys() - (config.egs.splits if config.egs else [])
        folders |= {*config.splits, "cmvn", "vocab", SPLIT_PLANS, SHORTLISTS}
        folders |= {f"{name}/{inner}" for name in without_egs for inner in ("egs", "egs/info")}
    return folders
