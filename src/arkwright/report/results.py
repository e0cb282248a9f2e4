"""Gathering what the jobs of a run found out."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arkwright.formats.cmvn import load_global
from arkwright.reasons import Reason
from arkwright.report.survey.manifest import Survey
from arkwright.speech.plan.files import Plan, chunk_records, read_plans
from arkwright.store.facts import (
    Accounted,
    Examples,
    Extracted,
    Fitted,
    Leakage,
    Segmented,
    Selected,
    Tokens,
)
from arkwright.store.inventory import Inventory, records_behind
from arkwright.store.job import Job
from arkwright.store.names import WHOLE_RUN, gathering_record_path
from arkwright.store.records import Facts, Record


@dataclass(frozen=True)
class ReportSettings:
    splits: list[str]
    training: list[str]
    pair_splits: list[str]
    computed: str | None


@dataclass
class SplitFacts:
    name: str
    folder: Path
    read: int
    accepted: int
    rejects: dict[str, int]

    @property
    def offered(self) -> int:
        """All that was read but pauses, of which a flawless recording has one for each piece."""
        return self.read - self.rejects.get(Reason.NO_SPEECH, 0)


@dataclass
class SpeechFacts(SplitFacts):
    is_training: bool
    speeds: list[float]
    account: Accounted
    cut: Segmented
    """Empty unless it has recordings that were cut."""
    tokens: Tokens
    examples: int
    sums: np.ndarray | None
    """CMVN statistics, if features were computed."""
    survey: Survey
    steps: list[Any]
    """Of its `select`."""


@dataclass
class PairFacts(SplitFacts):
    """A translation split, as its `statistics.json` describes it."""

    sides: dict[str, dict[str, Any]]
    ratios: list[list[float]] | None
    overlap: dict[str, Any] | None


class RunFacts:
    def __init__(self, job: Job[ReportSettings], provenance: Path) -> None:
        self.root, self._job = job.root, job
        self.provenance = json.loads(provenance.read_bytes())
        self.config: dict[str, Any] = self.provenance["config"]
        self._gathered = records_behind(self.root, job.record.made_from)
        inventory = Inventory(self.root)
        for name, record in self._gathered.items():
            inventory.add(gathering_record_path(self.root, *name), record)
        plans = read_plans(self.root) if job.settings.splits else {}
        self.speech = [self._speech_split(name, plans[name]) for name in job.settings.splits]
        self.pairs = [self._pair_split(name) for name in job.settings.pair_splits]
        self.records: list[Record] = list(inventory.records.values())
        self.overlaps = self._found(Leakage, "leakage")["shared"] if plans else []
        self.vocabulary = self._found(Fitted, "fit_vocab")["size"] if plans else 0
        has_global = ("global_cmvn", WHOLE_RUN) in self._gathered
        self.global_cmvn = load_global(self.root / "cmvn/global.npy") if has_global else None

    def _found(self, kind: type[Facts], step: str, scope: str = WHOLE_RUN) -> Facts:
        return self._gathered[step, scope].found(kind)

    def _speech_split(self, name: str, plan: Plan) -> SpeechFacts:
        folder, computed = self.root / name, self._job.settings.computed
        records = map(self._job.use, chunk_records(self.root, computed, plan) if computed else [])
        sums = [record.found(Extracted)["sums"] for record in records]
        has_egs = ("plan_egs", name) in self._gathered
        account = self._found(Accounted, "write_manifest", name)
        return SpeechFacts(
            *(name, folder, account["input"], account["accepted"], account["rejects"]),
            is_training=name in self._job.settings.training,
            speeds=plan.speeds,
            account=account,
            cut=self._found(Segmented, "account", name),
            tokens=self._found(Tokens, "token_ids", name),
            examples=self._found(Examples, "plan_egs", name)["examples"] if has_egs else 0,
            sums=np.sum(sums, axis=0) if sums else None,
            survey=Survey(folder / "manifest.parquet", plan.speeds, self.config["seed"]),
            steps=self._found(Selected, "plan_split", name).get("steps", []),
        )

    def _pair_split(self, name: str) -> PairFacts:
        folder = self.root / "parallel" / name
        found = json.loads((folder / "statistics.json").read_bytes())
        sides = {"source": found["src"]} | ({"target": found["trg"]} if found["trg"] else {})
        counts = {key: found[key] for key in ("read", "accepted", "rejects", "ratios", "overlap")}
        return PairFacts(name, folder, sides=sides, **counts)
