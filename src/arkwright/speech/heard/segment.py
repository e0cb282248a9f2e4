"""A batch's last job: from its entries and what was heard, to its chunks in the second plan."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa

from arkwright.errors import ArkwrightError
from arkwright.manifest.heard import HEARD
from arkwright.manifest.rejects import Reject
from arkwright.progress import progress
from arkwright.reasons import Reason
from arkwright.recognition.models import join_heard
from arkwright.recognition.words import LeftOut, Word
from arkwright.speech.heard.cache import ALPHABET, Cache, line_name
from arkwright.speech.heard.files import (
    OUTCOME_SUFFIX,
    Listener,
    Outcome,
    Recipe,
    Stretch,
    Surveyed,
    Timeline,
    as_batch,
    read_survey,
    tracks_of,
)
from arkwright.speech.heard.rows import Row, read_rows, regrouped, write_chunk
from arkwright.speech.heard.tasks import Order
from arkwright.speech.heard.track import Dropped, Fate, Sound, fates, mended
from arkwright.speech.plan.columns import write_columns
from arkwright.speech.plan.files import Chunk, Decoding, read_part, write_part
from arkwright.store.facts import Decoded
from arkwright.store.file_states import file_state
from arkwright.store.job import Job, changed_meanwhile
from arkwright.store.script import as_settings
from arkwright.text.normalize import Transform, make_normalizer
from arkwright.text.time_limit import SlowPattern


def segment(job: Job[Any], name: str) -> None:
    order = Order(*read_part(job.root, name))
    recipe, first = as_settings(order.recipe, Recipe), as_batch(order.batch).chunk
    decoding, rows = read_rows(job.root, first)
    tracks = tracks_of(decoding, [it.entry for it in rows], recipe.segment is not None)
    surveyed, normalize = read_survey(job.root / order.survey), _normalizer(recipe)
    cache = _open_cache(job.root, order, surveyed)
    found, timelines = list[Fate](), list[Timeline]()
    pairs = zip(tracks.items(), surveyed, strict=True)
    for (track, positions), survey in progress(pairs, "recordings", len(tracks)):
        own = [rows[at] for at in positions]
        stretches = survey.needed([it.entry.span for it in own], recipe, decoding)
        sound = _sound(cache, order.models, stretches, survey.seconds) if stretches else Sound(0)
        unusable, cut, seconds = _hear(own, sound, survey, recipe, decoding)
        cut = [_normalised(it, normalize) for it in cut] if normalize else cut
        found += unusable + cut
        if recipe.segment and cut:
            channel = None if survey.channels == 1 or track.channel == "mix" else track.channel
            timelines.append(Timeline(track.source, channel, seconds, list(map(_placed, cut))))
    kept = [it for it in found if isinstance(it, Row)]
    rejects = [_reject(it, recipe) for it in found if isinstance(it, Dropped)]
    if recipe.segment:
        groups = regrouped(kept, recipe.chunk_utterances)
        chunks = [_with_columns(job, write_chunk(job, decoding, it), it) for it in groups]
    else:
        chunks = [_narrowed(job, first, decoding, rows, kept)] if kept else []
    timeline = write_part(job, timelines) if timelines else None
    outcome = Outcome(chunks, write_part(job, rejects), len(found), timeline)
    job.write(job.beside(OUTCOME_SUFFIX), json.dumps(outcome))
    job.record.facts = Decoded(audio_seconds=sum(it.seconds for it in surveyed if it.stretches))


def _open_cache(root: Path, order: Order, surveyed: list[Surveyed]) -> Cache:
    hashes = [ALPHABET, *(it.samples_hash for track in surveyed for it in track.stretches)]
    wanted = {line_name(model, it) for model in order.models.values() for it in hashes}
    return Cache([root / it for it in order.heard], wanted)


def _sound(
    cache: Cache, models: dict[Listener, str], stretches: list[Stretch], seconds: float
) -> Sound:
    sound = Sound(seconds)
    if model := models.get("recognise"):
        words = join_heard(
            (span.start, span.start + length, [Word(*it) for it in cache.read(model, name)])
            for span, length, name in stretches
        )
        sound = sound._replace(words=words, alphabet=cache.read(model, ALPHABET))
    if model := models.get("find_voice"):
        regions = sorted(
            (span.start + start, span.start + end)
            for span, _, name in stretches
            for start, end in cache.read(model, name)
        )
        speech: list[tuple[float, float]] = []
        for start, end in regions:
            if speech and start <= speech[-1][1]:
                start, end = speech[-1][0], max(end, speech.pop()[1])
            speech.append((start, end))
        sound = sound._replace(speech=speech)
    return sound


def _hear(
    rows: list[Row], sound: Sound, survey: Surveyed, recipe: Recipe, decoding: Decoding
) -> tuple[list[Fate], list[Fate], float]:
    """The entries that could not be heard, what the others have become, and their seconds."""
    if recipe.mends_cues and not survey.failure:
        return [], list(mended(rows, sound)), survey.seconds
    unusable, cut, seconds = list[Fate](), list[Fate](), 0.0
    for row in rows:
        if why := survey.why_unusable(row.entry.span, recipe.longest(decoding)):
            left_out = LeftOut(None, None, Reason(why[0]), why[1])
            unusable.append(Dropped(row.entry.key, row.source, left_out))
        else:
            start, end = survey.bounds(row.entry.span)
            cut += fates(row, sound, start, end, recipe)
            seconds += end - start
    return unusable, cut, seconds


def _normalizer(recipe: Recipe) -> Transform | None:
    """None where the first plan has normalised the text."""
    if not recipe.transcribe and (recipe.segment is None or recipe.mends_cues):
        return None
    normalize = make_normalizer(recipe.text)
    for path, state in recipe.text_files.items():
        if (now := file_state(path)) != (state and tuple(state)):
            raise changed_meanwhile(path, now)
    return normalize


def _normalised(fate: Fate, normalize: Transform) -> Fate:
    if isinstance(fate, Dropped) or fate.labels.text is None or fate.heard is None:
        return fate
    (key, _, span), written = fate.entry, fate.labels.text
    try:
        text = normalize(written)
        words = [it._replace(text=normalize(it.text)) for it in fate.heard["words"]]
    except SlowPattern as error:
        raise ArkwrightError(f"{fate.source}: key {key}: {error}") from None
    if not text:
        detail = f"nothing is left of {written!r:.80} once it is normalised"
        why = LeftOut(span.start, span.end, Reason.EMPTY_TEXT, detail, written)
        return Dropped(key, fate.source, why)
    heard = fate.heard | {"words": [it for it in words if it.text]}
    return fate._replace(labels=fate.labels._replace(text=text), heard=heard)


def _placed(fate: Fate) -> tuple[str, float | None, float | None, str | None]:
    if isinstance(fate, Dropped):
        return fate.key, fate.why.start, fate.why.end, fate.why.text or None
    return fate.entry.key, fate.entry.span.start, fate.entry.span.end, fate.labels.text


def _reject(dropped: Dropped, recipe: Recipe) -> Reject:
    _, _, reason, detail, text = dropped.why
    # Without a timeline, the text has no field of its own.
    is_quoted = text and recipe.segment is None and reason != Reason.EMPTY_TEXT
    detail = f"{detail}: {text!r:.200}" if is_quoted else detail
    return Reject(dropped.key, reason, detail, dropped.source)


def _narrowed(
    job: Job[Any], chunk: Chunk, decoding: Decoding, rows: list[Row], kept: list[Row]
) -> Chunk:
    """Parts that have not changed keep their names, so nothing is packed or computed again."""
    by_key = {it.entry.key: it for it in kept}
    kept = [by_key[it.entry.key] for it in rows if it.entry.key in by_key]
    if len(kept) < len(rows):
        chunk = write_chunk(job, decoding, kept)
    elif (labels := [it.labels for it in kept]) != [it.labels for it in rows]:
        chunk = chunk._replace(labels=write_part(job, labels))
    return _with_columns(job, chunk, kept)


def _with_columns(job: Job[Any], chunk: Chunk, rows: list[Row]) -> Chunk:
    heard = [it.heard for it in rows if it.heard]
    if not heard:
        return chunk
    return chunk._replace(columns=write_columns(job, pa.Table.from_pylist(heard, HEARD)))
