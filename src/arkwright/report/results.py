"""Gathering what the jobs of a run found out."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arkwright.report.survey.manifest import Survey
from arkwright.stages.job import Job
from arkwright.stages.records import WHOLE_RUN, Record, gathering_record_path, stamped_records
from arkwright.stages.speech.accepted import chunk_record
from arkwright.stages.speech.plan_files import SplitPlan, read_plan
from arkwright.upkeep.inventory import Inventory

_NO_TOKENS = {"tokens": 0, "unknown": 0, "lengths": []}


@dataclass
class SpeechSplit:
    name: str
    folder: Path
    is_training: bool
    speeds: list[float]
    account: dict[str, Any]
    tokens: dict[str, Any]
    egs: dict[str, Any]
    sums: np.ndarray | None
    """CMVN statistics, if features were computed."""
    survey: Survey

    @property
    def read(self) -> int:
        return self.account["input"]

    @property
    def accepted(self) -> int:
        return self.account["accepted"]

    @property
    def rejects(self) -> dict[str, int]:
        return self.account["rejects"]


@dataclass
class PairSplit:
    """A translation split, as its `statistics.json` describes it."""

    name: str
    folder: Path
    read: int
    accepted: int
    rejects: dict[str, int]
    sides: dict[str, dict[str, Any]]
    ratios: list[list[float]] | None
    overlap: dict[str, Any] | None


class Results:
    def __init__(self, job: Job) -> None:
        self.root, self._job = job.root, job
        self.provenance = json.loads((self.root / "provenance.json").read_bytes())
        self.config: dict[str, Any] = self.provenance["config"]
        names, pair_names = job.settings["splits"], job.settings["pair_splits"]
        # Records outlive the splits and corpora that were taken out of the configuration.
        scopes = {*names, *pair_names, *self.config["parallel"], *[WHOLE_RUN] * bool(names)}
        self._gathered = {
            (step, scope): record
            for (step, scope), record in stamped_records(self.root).items()
            if scope in scopes and record.stage != job.record.stage
        }
        self._inventory = Inventory()
        for name, record in self._gathered.items():
            self._inventory.add(self.root, gathering_record_path(self.root, *name), record)
        plan = read_plan(self.root) if names else {}
        self.speech = [self._speech_split(name, plan[name]) for name in names]
        self.pairs = [self._pair_split(name) for name in pair_names]
        self.records: list[Record] = list(self._inventory.records.values())

    def facts(self, step: str, scope: str = WHOLE_RUN) -> dict[str, Any]:
        """Empty if the step is switched off."""
        record = self._gathered.get((step, scope))
        return {} if record is None else record.facts

    def _speech_split(self, name: str, plan: SplitPlan) -> SpeechSplit:
        folder = self.root / name
        return SpeechSplit(
            name,
            folder,
            name in self._job.settings["training"],
            plan.speeds,
            account=self.facts("account", name),
            tokens=self.facts("token_ids", name) or _NO_TOKENS,
            egs=self.facts("plan_egs", name),
            sums=self._sums(plan) if self._job.settings["computed"] else None,
            survey=Survey(folder / "manifest.parquet", plan.speeds, self.config["seed"]),
        )

    def _sums(self, plan: SplitPlan) -> np.ndarray:
        paths = [chunk_record(self._job, "computed", chunk) for chunk in plan.chunks]
        records = self._inventory.records
        records |= {path: self._job.use(path) for path in paths if path not in records}
        return np.sum([records[path].facts["sums"] for path in paths], axis=0)

    def _pair_split(self, name: str) -> PairSplit:
        folder = self.root / "parallel" / name
        found = json.loads((folder / "statistics.json").read_bytes())
        sides = {"source": found["src"]} | ({"target": found["trg"]} if found["trg"] else {})
        counts = {key: found[key] for key in ("read", "accepted", "rejects", "ratios", "overlap")}
        return PairSplit(name, folder, sides=sides, **counts)
