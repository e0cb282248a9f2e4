"""What the parallel-text rules need that depends on a corpus's settings, or on its plans."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from arkwright.config.parallel import ParallelOptions
from arkwright.hashing import digest, file_checksum
from arkwright.parallel.plan import chunk_records, fitted_name, plan_path
from arkwright.parallel.respelling import SPELLING_VERSION, respells_given_words, signs_of_change
from arkwright.store.file_states import file_state
from arkwright.text.options import PIECE_TYPES
from arkwright.text.parallel.files import matches
from arkwright.text.parallel.options import TokenFormat
from arkwright.text.saved import SETTINGS
from arkwright.wiring.flow import ChunkStep, Flow, growing

_SPLIT_FILES = ("rejects.jsonl", "index.npy", "info.json", "statistics.json")
_CHUNKS = {"clean": "clean-{chunk}", "fit": "fit-{fitted}", "encode": "encode-{chunk}-{fitted}"}


class Corpus:
    """Its steps' settings name stored results, and must stay as they are."""

    def __init__(self, flow: Flow, name: str, options: ParallelOptions) -> None:
        self.name, self.options, self._flow = name, options, flow
        self.tokens = options.model_dump(include=set(TokenFormat.model_fields))
        learns = any(map(options.vocab.needs_text, options.vocabulary_sides))
        self.fit_on = options.training_splits if learns else []
        self.fit_mb = options.vocab.memory_mb(trains=learns and options.vocab.type in PIECE_TYPES)
        kinds = ("vocab", "model") if options.vocab.type in PIECE_TYPES else ("vocab",)
        self.vocab_files = tuple(
            f"{side}.{it}" for side in options.vocabulary_sides for it in kinds
        )
        self.respelt_if = signs_of_change(options)
        self.steps: dict[str, ChunkStep] = {}
        texts = [options.text_of(side) for side in options.sides]
        self.cleaned = self._add_step(
            "clean",
            tokens=options.model_dump(include={"delimiter", "byte_mode"}),
            text=[text.model_dump() for text in texts],
            tables=_checksums(path for text in texts for path in text.files()),
            count_words=learns and options.vocab.type == "word",
        )
        shared = {"tokens": self.tokens, "fit_on": self.fit_on, "cleaned": self.cleaned}
        self.fitted = self._add_step(
            "fit",
            vocab=options.vocab.model_dump(),
            given=_checksums(options.vocab.files()),
            sides=options.vocabulary_sides,
            seed=flow.config.seed,
            **shared,
            **({"spelling": SPELLING_VERSION} if respells_given_words(options) else {}),
        )
        self.encoded = self._add_step("encode", fitted=self.fitted, **shared)

    def plans(self, splits: Iterable[str]) -> list[Path]:
        return [plan_path(self._flow.root, self.name, split) for split in splits]

    def compared_with(self, split: str) -> list[str]:
        return [] if split in self.options.training_splits else self.options.training_splits

    def _add_step(self, kind: str, **settings: Any) -> str:
        key = f"parallel.{self.name}"
        step = self._flow.chunk_step(
            f"parallel_{kind}", "parallel", key, corpus=self.name, **settings
        )
        self.steps[kind] = step
        return step.pattern(_CHUNKS[kind])


class Pairs:
    """The methods that take wildcards are the rules' input and settings functions."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.corpora = {name: Corpus(flow, name, it) for name, it in flow.config.parallel.items()}
        self._by_hash = {it.hash: one for one in self.corpora.values() for it in one.steps.values()}
        self.sides = {
            f"{name}/{split}": files.sides
            for name, corpus in sorted(flow.config.parallel.items())
            for split, files in sorted(corpus.splits.items())
        }
        """By `CORPUS/SPLIT`."""

    def public_files(self) -> list[str]:
        names = [
            f"{name}/{it}"
            for name, one in self.corpora.items()
            for it in (*one.vocab_files, SETTINGS)
        ]
        for pairs, sides in self.sides.items():
            arrays = (f"{side}.{kind}.npy" for side in sides for kind in ("ids", "offsets"))
            names += [f"{pairs}/{name}" for name in (*_SPLIT_FILES, *arrays)]
        return self._flow.paths("parallel/{name}", name=names)

    def vocab_rules(self) -> list[tuple[str, tuple[str, ...], list[str]]]:
        return _rules("parallel_vocab", {name: it.vocab_files for name, it in self.corpora.items()})

    def split_rules(self) -> list[tuple[str, tuple[str, ...], list[str]]]:
        return _rules("parallel_split", self.sides)

    def step(self, kind: str) -> ChunkStep:
        """Each corpus has its own settings, so the rule takes their hash as a wildcard."""
        return ChunkStep(
            self._flow,
            f"parallel_{kind}",
            "parallel",
            self.key,
            lambda wildcards: self._corpus(wildcards).steps[kind].settings(wildcards),
            hash="{hash}",
        )

    def record(self, kind: str) -> str:
        return self.step(kind).record(_CHUNKS[kind])

    def key(self, wildcards: Any) -> str:
        return f"parallel.{self._corpus(wildcards).name}"

    def of_corpus(self, attribute: str) -> Callable[[Any], Any]:
        return lambda wildcards: getattr(self._corpus(wildcards), attribute)

    def chunk_pairs(self, wildcards: Any) -> int:
        return self._corpus(wildcards).options.chunk_pairs

    def files(self, wildcards: Any) -> dict[str, Any]:
        return self._corpus(wildcards).options.splits[_split(wildcards)].model_dump()

    def state_of_files(self, wildcards: Any) -> str:
        files = self._corpus(wildcards).options.splits[_split(wildcards)]
        paths = [path for one in (*files.tsv, *files.src, *files.trg) for path in matches(one)]
        return digest([(path, file_state(path)) for path in paths])

    def split_settings(self) -> dict[str, Callable[[Any], Any]]:
        def limits(wildcards: Any) -> dict[str, Any] | None:
            options = self._corpus(wildcards).options
            return options.filter.model_dump() if options.is_filtered(_split(wildcards)) else None

        return {
            **{name: self.of_corpus(name) for name in ("cleaned", "fitted", "encoded")},
            "filter": limits,
            "max_rejected": lambda wildcards: self._corpus(wildcards).options.filter.max_rejected,
        }

    def fit_memory(self, wildcards: Any, attempt: int) -> int:
        return growing(self._corpus(wildcards).fit_mb)(wildcards, attempt)

    def fit_on(self, wildcards: Any) -> list[str]:
        corpus = self._corpus(wildcards)
        return self._flow.files(corpus.plans(corpus.fit_on))

    def training(self, wildcards: Any) -> list[str]:
        corpus = self._corpus(wildcards)
        return self._flow.files(corpus.plans(corpus.compared_with(_split(wildcards))))

    def vocabulary(self, wildcards: Any) -> str:
        return self._flow.path(f"parallel/{self._corpus(wildcards).name}/{SETTINGS}")

    def cleaned_for_fit(self, wildcards: Any) -> list[str]:
        """A job has a vocabulary's name only once the plans that it stands for are made."""
        corpus = self._corpus(wildcards)
        records = chunk_records(self._flow.root, corpus.cleaned, corpus.plans(corpus.fit_on))
        return self._flow.files(records)

    def cleaned(self, wildcards: Any) -> str:
        return self._flow.path(self._corpus(wildcards).cleaned.format(chunk=wildcards.chunk))

    def fitted(self, wildcards: Any) -> str:
        corpus = self._corpus(wildcards)
        name = wildcards.get("fitted") or fitted_name(self._await(corpus, corpus.fit_on))
        return self._flow.path(corpus.fitted.format(fitted=name))

    def chunks_of_split(self, wildcards: Any) -> list[str]:
        corpus, split, root = self._corpus(wildcards), _split(wildcards), self._flow.root
        read = self._await(corpus, [split, *corpus.compared_with(split)])
        fitted = fitted_name(self._await(corpus, corpus.fit_on))
        records = chunk_records(root, corpus.cleaned, read)
        records += chunk_records(root, corpus.encoded, read[:1], fitted)
        return [*self._flow.files(records), self.fitted(wildcards)]

    def _await(self, corpus: Corpus, splits: Iterable[str]) -> list[Path]:
        return [self._flow.finished("parallel_plan", pairs=f"{corpus.name}/{it}") for it in splits]

    def _corpus(self, wildcards: Any) -> Corpus:
        if wildcards.get("hash"):
            return self._by_hash[wildcards.hash]
        return self.corpora[wildcards.get("corpus") or wildcards.pairs.partition("/")[0]]


def _rules(
    name: str, files: dict[str, tuple[str, ...]]
) -> list[tuple[str, tuple[str, ...], list[str]]]:
    """A rule's name, its files and the scopes that have those, for each distinct set of files."""
    sets = sorted(set(files.values()), key=lambda names: (-len(names), names))
    return [
        (f"{name}_{number}" if number > 1 else name, one, [it for it in files if files[it] == one])
        for number, one in enumerate(sets, 1)
    ]


def _split(wildcards: Any) -> str:
    return wildcards.pairs.partition("/")[2]


def _checksums(paths: Iterable[str]) -> list[str | None]:
    """A file that cannot be read is left for its job to report."""
    checksums: list[str | None] = []
    for path in paths:
        try:
            checksums.append(file_checksum(Path(path)))
        except OSError:
            checksums.append(None)
    return checksums
