"""Make a corpus's vocabularies in the store, and copy them to the corpus's folder."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arkwright.config.parallel import GivenVocab, PairVocabOptions
from arkwright.errors import ArkwrightError
from arkwright.hashing import digest
from arkwright.parallel.chunks import read_cleaned, read_word_counts, sides_of
from arkwright.parallel.plan import chunk_records, fitted_name, plan_path
from arkwright.store.facts import PairVocabularies
from arkwright.store.job import Job, Superseded
from arkwright.store.names import beside
from arkwright.text.parallel.options import TokenFormat
from arkwright.text.parallel.vocabulary import Vocabulary, encode_tokens, read_tokens
from arkwright.text.pieces import read_model, train_model
from arkwright.text.saved import encode_settings
from arkwright.text.splitters import PieceSplitter
from arkwright.text.units import commonest

# One side of one cleaned chunk.
Column = tuple[Path, str]


@dataclass(frozen=True)
class FitSettings:
    corpus: str
    tokens: TokenFormat
    vocab: PairVocabOptions
    sides: list[str]
    seed: int
    fit_on: list[str]
    cleaned: str


@dataclass(frozen=True)
class PublishSettings:
    fitted: str
    tokens: dict[str, Any]


def fit_vocabularies(job: Job[FitSettings]) -> None:
    settings, options, form = job.settings, job.settings.vocab, job.settings.tokens
    plans = [plan_path(job.root, settings.corpus, split) for split in settings.fit_on]
    cleaned = chunk_records(job.root, settings.cleaned, plans)
    if fitted_name(plans) != job.wildcards.fitted:  # this job has outlived its run
        raise Superseded
    columns = [(record, side) for record in cleaned for side in sides_of(job, record)]
    summaries = {}
    for group in [settings.sides] if options.joint else [[side] for side in settings.sides]:
        # One side at a time, so that a seeded sample does not depend on the chunks.
        seen = [column for side in group for column in columns if column[1] == side]
        try:
            tokens, model = _fit(options, options.given(group[0]), form, seen, settings.seed)
        except ArkwrightError as error:
            which = " and ".join(group)
            raise ArkwrightError(f"The {which} vocabulary of {settings.corpus}: {error}") from None
        for side in group:
            summaries[side] = Vocabulary(tokens, form, None).summary._asdict()
            job.write(job.beside(f".{side}.vocab"), encode_tokens(tokens))
            if model is not None:
                job.write(job.beside(f".{side}.model"), model)
    job.record.facts = PairVocabularies(
        type=options.type,
        vocabularies=summaries,
        vocabulary_checksum=digest(list(job.record.files.values())),
    )


def publish_vocabularies(
    job: Job[PublishSettings], fit_on: list[Path], files: list[Path], settings: Path
) -> None:
    fitted = job.root / job.settings.fitted.format(fitted=fitted_name(fit_on))
    facts = job.use(fitted).found(PairVocabularies)
    for path in files:
        job.write(path, beside(fitted, f".{path.name}").read_bytes())
    job.write(settings, encode_settings({**facts, "tokens": job.settings.tokens}))


def _fit(
    options: PairVocabOptions, given: GivenVocab, form: TokenFormat, seen: list[Column], seed: int
) -> tuple[list[str], bytes | None]:
    model = read_model(given.model) if given.model else None
    if given.file:
        return read_tokens(given.file, form, are_pieces=model is not None), model
    marks = list(dict.fromkeys(mark for _, mark in form.marks))
    if options.type == "word":
        counts: Counter[str] = Counter()
        for column in seen:
            counts.update(read_word_counts(*column))
        return marks + commonest(counts, marks, options.min_count, options.size), None
    if model is None:
        assert options.size is not None
        unknown = form.marks.unknown
        texts = (text.replace(unknown, " ") for column in seen for text in read_cleaned(*column))
        model = train_model(texts, options.type, options.size, options.sample_characters, seed)
    pieces = PieceSplitter(model).pieces()
    return marks + [p for p in pieces if p not in marks and p.split() == [p]], model
