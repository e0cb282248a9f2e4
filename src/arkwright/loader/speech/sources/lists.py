"""The lists that a loader starts from: of shards, of audio files, or of stored features."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from arkwright.corpora.fetch.urls import above, below, public, shown
from arkwright.errors import ArkwrightError
from arkwright.formats.ark import Location
from arkwright.formats.jsonlines import read_objects
from arkwright.formats.tables import load_keyed, read_keyed
from arkwright.formats.textfile import read_lines
from arkwright.loader.speech.options import InputOptions
from arkwright.loader.speech.sample import FILE, MATRIX, Sample
from arkwright.loader.speech.sources.members import match_shards
from arkwright.loader.speech.sources.published import fetched
from arkwright.loader.speech.sources.reading import STORED_FRAMES_PER_SECOND
from arkwright.loader.speech.sources.storage import is_url, path_and_offset, without_file_scheme
from arkwright.loader.speech.sources.stored import StoredSamples, open_row_index
from arkwright.manifest.moved import OwnList, find_stored

if TYPE_CHECKING:
    from arkwright.loader.speech.sources.manifest import Manifest

_TAR_NAME = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)(\?.*)?$", re.IGNORECASE)
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_WITH_TIMES = re.compile(rf"(.+),({_NUMBER}),({_NUMBER})")
_TABLE_LINE = re.compile(r"\S+\s.*:[0-9]+(\[.*\])?")
_MANIFEST = "manifest.parquet"
_LINES_TO_LOOK_AT = 3
_SEVEN_FIELDS = ("utt", "feat", "feat_shape", "text", "token", "tokenid", "token_shape")


class ListContents(NamedTuple):
    """Samples that are known before any audio is read, or else shards to be streamed."""

    samples: Iterator[Sample] | None = None
    shards: tuple[str, ...] = ()
    stored: StoredSamples | None = None
    """In place of `samples`, if the workflow's index of them can be used."""
    manifest: Path | str | None = None
    """A string is a URL."""

    @property
    def project(self) -> Path | str | None:
        """The results folder that the manifest is in."""
        if isinstance(self.manifest, Path):
            return self.manifest.absolute().parent.parent
        return self.manifest and above(above(self.manifest))


def read_list(source: str, audio: InputOptions, locates_audio: bool = False) -> ListContents:
    """Tell the kind of list from its name and first lines."""
    is_own, source = isinstance(source, OwnList), without_file_scheme(source)
    if _TAR_NAME.search(source):
        return ListContents(shards=(source,))
    if is_url(source):
        return _list_at_url(source)
    if not (path := Path(source)).is_file():
        raise ArkwrightError(
            f"{shown(source)} is not a file here; "
            "give a shards.list, data.list, format.data or feats.scp."
        )
    # A stray first line must not make a list of another kind pass for one of shards.
    head = [line for _, line in islice(_filled_lines(path), _LINES_TO_LOOK_AT)]
    if not head:
        raise ArkwrightError(f"{path} is empty.")
    manifest = beside if (beside := path.with_name(_MANIFEST)).exists() else None
    if any(line.startswith(("{", "[")) for line in head):
        samples = _raw_list(path, audio.sample_rate)
    elif any(line.startswith("utt:") for line in head):
        samples = _seven_field_list(path, audio.sample_rate)
    elif ".scp" in path.name.lower() or any(map(_TABLE_LINE.fullmatch, head)):
        samples = _feature_table(path, has_manifest=manifest is not None)
    else:
        shards = [(origin, without_file_scheme(line)) for origin, line in _filled_lines(path)]
        if manifest:
            return _described_shards(shards, manifest, is_own)
        return ListContents(shards=tuple(location for _, location in shards))
    if manifest:
        samples = _read_manifest(manifest, is_own).complete(samples, audio, locates_audio)
    return ListContents(samples, manifest=manifest)


def _list_at_url(url: str) -> ListContents:
    with fetched(url, [_MANIFEST]) as path:
        shards = [
            (f"{public(url)}:{number}", without_file_scheme(line.strip()))
            for number, line in read_lines(path)
        ]
        if not shards:
            raise ArkwrightError(f"{public(url)} is empty.")
        if origin := next((origin for origin, shard in shards if not is_url(shard)), None):
            raise ArkwrightError(f"{origin}: a list at a URL needs a shard's URL on each line.")
        if not (beside := path.with_name(_MANIFEST)).exists():
            return ListContents(shards=tuple(location for _, location in shards))
        # The manifest is in memory by the time that its file is gone.
        manifest = _read_manifest(beside, follows_moves=False)
    manifest.path = public(below(above(url), _MANIFEST))
    return ListContents(manifest.shard_samples(shards), manifest=below(above(url), _MANIFEST))


def read_integer_table(path: Path) -> dict[str, int]:
    table = load_keyed(path)
    for key, value in table.items():
        if not _is_count(value):
            raise ArkwrightError(f"{path}: {key} needs a whole number, not {value!r:.60}.")
    return {key: int(value) for key, value in table.items()}


def _is_count(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def _described_shards(shards: list[tuple[str, str]], manifest: Path, is_own: bool) -> ListContents:
    if (index := open_row_index(manifest.absolute())) is None:
        samples = _read_manifest(manifest, is_own).shard_samples(shards)
        return ListContents(samples, manifest=manifest)
    listed = match_shards(shards, index.shards, manifest)
    if is_own:
        listed = {name: find_stored(manifest.parent.parent, at) for name, at in listed.items()}
    return ListContents(stored=StoredSamples.of_shards(index, listed), manifest=manifest)


def _read_manifest(path: Path, follows_moves: bool) -> "Manifest":
    from arkwright.loader.speech.sources.manifest import Manifest  # It imports pyarrow.

    return Manifest(path, follows_moves)


def _filled_lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in read_lines(path):
        yield f"{path}:{number}", line.strip()


def _raw_list(path: Path, rate: int) -> Iterator[Sample]:
    for number, fields in read_objects(path):
        origin = f"{path}:{number}"
        key, wav, text = (_pop_text(fields, name, origin) for name in ("key", "wav", "txt"))
        if not key or not wav:
            raise ArkwrightError(f'{origin}: the line needs "key" and "wav"; it lacks one.')
        start, end = fields.pop("start", None), fields.pop("end", None)
        if (start is None) != (end is None):
            raise ArkwrightError(f'{origin}: "start" and "end" come together or not at all.')
        span = None if start is None else (start, end)
        sample = Sample(key, origin, FILE, wav, text=text, fields=fields)
        yield _audio_sample(sample, span, sample.field("duration"), rate)


def _pop_text(fields: dict[str, Any], name: str, origin: str) -> str | None:
    value = fields.pop(name, None)
    if type(value) is int and name == "key":
        return str(value)
    if not isinstance(value, str | None):
        raise ArkwrightError(f'{origin}: "{name}" must be text, not {value!r:.60}.')
    return value


def _audio_sample(sample: Sample, span: tuple[Any, Any] | None, seconds: Any, rate: int) -> Sample:
    """The list's times give the length where they can; otherwise the file is asked later."""
    start, end = 0.0, None
    if span is not None:
        start, end = (_seconds(value, sample.origin) for value in span)
        if end == -1:
            end = None
        if start < 0 or (end is not None and end <= start):
            raise ArkwrightError(f"{sample.origin}: no segment runs from {start} s to {end} s.")
        seconds = None if end is None else end - start
    path, offset = path_and_offset(sample.path)
    length = 0 if seconds is None else max(round(_seconds(seconds, sample.origin) * rate), 0)
    return sample._replace(path=path, offset=offset, part=(start, end), length=length, rate=rate)


def _seconds(value: Any, origin: str) -> float:
    try:
        seconds = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        seconds = math.nan
    if not abs(seconds) < 1e7:
        raise ArkwrightError(f"{origin}: {value!r:.60} is not a number of seconds.")
    return seconds


def _seven_field_list(path: Path, rate: int) -> Iterator[Sample]:
    for origin, line in _filled_lines(path):
        fields = [field.strip().partition(":") for field in line.split("\t")]
        if tuple(name for name, _, _ in fields) != _SEVEN_FIELDS:
            raise ArkwrightError(
                f"{origin}: expected the tab-separated fields {', '.join(_SEVEN_FIELDS)}; "
                f"found {[name[:20] for name, _, _ in fields]}."
            )
        key, location, shape, text, _, ids, _ = (value.strip() for _, _, value in fields)
        if not all(map(_is_count, ids.split())):
            raise ArkwrightError(f"{origin}: tokenid must be whole numbers, not {ids!r:.60}.")
        sample = Sample(key, origin, FILE, location, text=text, ids=list(map(int, ids.split())))
        frames, comma, _ = shape.partition(",")
        if comma and not _is_count(frames):
            raise ArkwrightError(f"{origin}: feat_shape {shape!r:.60} is not FRAMES,DIMENSIONS.")
        if comma:
            yield _matrix_sample(sample, int(frames))
        elif segment := _WITH_TIMES.fullmatch(location):
            span = (segment[2], segment[3])
            yield _audio_sample(sample._replace(path=segment[1]), span, None, rate)
        else:
            yield _audio_sample(sample, None, shape, rate)


def _matrix_sample(sample: Sample, frames: int) -> Sample:
    path, offset, _ = Location.parse(sample.path)
    return sample._replace(
        kind=MATRIX,
        path=path,
        offset=offset,
        part=sample.path,
        length=frames,
        rate=STORED_FRAMES_PER_SECOND,
    )


def _feature_table(path: Path, has_manifest: bool) -> Iterator[Sample]:
    if path.name.lower().startswith("wav."):
        raise ArkwrightError(f"{path} lists audio; give the split's shards.list or data.list.")
    texts, speakers = (
        load_keyed(beside) if (beside := path.with_name(name)).is_file() else {}
        for name in ("text", "utt2spk")
    )
    counts = path.with_name("utt2num_frames")
    frames = read_integer_table(counts) if counts.is_file() and not has_manifest else {}
    for number, key, location in read_keyed(path):
        if not location:
            raise ArkwrightError(f"{path}:{number}: expected a key, then ARK:OFFSET.")
        fields = {"speaker": speakers[key]} if key in speakers else {}
        sample = Sample(key, f"{path}:{number}", MATRIX, location, fields=fields)
        sample = sample._replace(text=texts.get(key))
        yield _matrix_sample(sample, 0 if location.endswith("]") else frames.get(key, 0))
