"""`arkwright init`: a project folder that uses the installed workflow."""

import argparse
import copy
import os
import shlex
from pathlib import Path
from typing import Any

import yaml

from arkwright.atomic import write_atomically
from arkwright.bundle import HOME
from arkwright.corpora.detect import Survey, reading_notes, survey
from arkwright.corpora.fetch.urls import is_url, public
from arkwright.errors import ArkwrightError

_CONFIG = Path("config/config.yaml")
_SNAKEFILE = """\
# Run `snakemake -j N` here. The settings are in config/config.yaml.
# The rules are those of the installed Arkwright; your own can follow them.

import arkwright


include: arkwright.snakefile()


rule project:
    default_target: True
    input:
        rules.all.input,
"""
_CONFIG_HEADER = """\
# Relative paths start at the project's folder, where you run snakemake.
# README.md in this folder lists every key.

"""
_PACKED = (
    "The audio lies inside larger files. `raw_lists: false` leaves out the lists that would need "
    "a loose copy of each utterance; the shards and features are still made."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="it is made if it is not there")
    parser.add_argument(
        "--from",
        dest="corpus",
        metavar="CORPUS",
        help="a corpus's folder, list file, archive or URL, to configure in place of the demo",
    )


def run(arguments: argparse.Namespace) -> None:
    folder: Path = arguments.folder
    files = _bundled("profiles", "config") | {Path("Snakefile"): _SNAKEFILE.encode()}
    if arguments.corpus is None:
        _write_new(folder, files | _bundled("demo"))
        print(f"{folder / _CONFIG} names the demo corpus. To run it:")
    else:
        found = _survey_from(folder, arguments.corpus)
        files[_CONFIG] = (_CONFIG_HEADER + _to_yaml(found)).encode()
        _write_new(folder, {name: it for name, it in files.items() if "examples" not in name.parts})
        _tell(found)
        print(f"This is in {folder / _CONFIG}. Check it, then run:")
    print(f"  cd {shlex.quote(str(folder))} && snakemake -j 2")


def _bundled(*folders: str) -> dict[Path, bytes]:
    return {
        path.relative_to(HOME): path.read_bytes()
        for folder in folders
        for path in sorted((HOME / folder).rglob("*"))
        if path.is_file() and path.suffix not in (".py", ".pyc")
    }


def _survey_from(folder: Path, given: str) -> Survey:
    """Paths inside `folder` are relative, so that it can be moved."""
    if is_url(given):
        from arkwright.corpora.detect_at_url import survey_url

        return survey_url(given)
    corpus = Path(given)
    # abspath would take `link/..` for the folder that holds the link.
    corpus = corpus.resolve() if ".." in corpus.parts else corpus.absolute()
    found = survey(corpus)
    found.notes.extend(reading_notes(found.splits))
    for split in found.splits.values():
        for source in split["sources"]:
            for name in source.keys() & {"path", "archive", "audio_root"}:
                source[name] = _seen_from(folder, source[name])
    return found


def _seen_from(folder: Path, path: str) -> str:
    for top in (folder.absolute(), folder.resolve()):
        if Path(path).is_relative_to(top):
            path = str(Path(path).relative_to(top))
    return f"./{path}" if path.startswith("~") else path


def _to_yaml(found: Survey) -> str:
    config: dict[str, Any] = {"splits": found.splits}
    if found.is_packed:
        config["raw_lists"] = False
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=1 << 20)


def _tell(found: Survey) -> None:
    found = copy.deepcopy(found)
    sources = [source for split in found.splits.values() for source in split["sources"]]
    for source in sources:
        if "path" in source:
            source["path"] = public(source["path"])
    formats = dict.fromkeys(source["format"] for source in sources)
    print(f"Found the {' and '.join(formats)} format, for the splits {', '.join(found.splits)}:\n")
    print(_to_yaml(found))
    for line in found.passed_over:
        print(f"Passed over: {line}\n")
    for note in [*found.notes, *[_PACKED] * found.is_packed]:
        print(f"Note: {note}\n")


def _write_new(folder: Path, files: dict[Path, bytes]) -> None:
    """Write all or nothing. Files that are already as they should be let a cut-off run go on."""
    missing = [name for name in files if not os.path.lexists(folder / name)]
    in_the_way = {
        folder / name
        for name in files.keys() - missing
        if not (folder / name).is_file() or (folder / name).read_bytes() != files[name]
    } | {
        parent
        for name in missing
        for parent in (folder / name).parents
        if os.path.lexists(parent) and not parent.is_dir()
    }
    if in_the_way:
        listed = "".join(f"\n  {path}" for path in sorted(in_the_way))
        raise ArkwrightError(
            f"Nothing was written, as it would replace:{listed}\n"
            "Name another folder, or move those away."
        )
    for name in missing:
        write_atomically(folder / name, files[name])
