"""The settings of one source of utterances."""

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, JsonValue, Tag, field_validator, model_validator

from arkwright.corpora.fetch.checksums import parse_checksum
from arkwright.corpora.fetch.patterns import check_url, is_pattern
from arkwright.corpora.fetch.urls import public
from arkwright.corpora.names import ARCHIVE_SUFFIXES, RESERVED_FIELDS, ROLES, is_usable_name
from arkwright.corpora.segmenting import SegmentOptions
from arkwright.formats.encodings import Encoding
from arkwright.settings import Settings, suggestion

_OF_TIMED_LISTS = ("transcripts", "speaker", "audio_root", "time_unit", "shared_audio")
_OF_CUES = (
    "transcripts", "audio_root", "join_seconds", "join_gap", "pad_seconds", "local_speakers",
)  # fmt: skip
# Each format is read by `read` in the module of its name under `readers`. Beside the name are the
# options that it takes on top of those that all formats do.
FORMATS = {
    "kaldi": {*_OF_TIMED_LISTS, "allow_pipes"},
    "jsonl": {*_OF_TIMED_LISTS, "columns"},
    "table": {*_OF_TIMED_LISTS, "columns", "quoting"},
    "folder": {"transcripts", "speaker", "speaker_from", "speaker_pattern"},
    "librispeech": {"transcripts"},
    "aishell": {"transcripts"},
    "commonvoice": {"transcripts", "audio_root", "columns", "quoting"},
    "ljspeech": {"transcripts", "speaker", "columns"},
    "voxceleb": set(),
    "lhotse": {"transcripts", "speaker", "audio_root", "allow_pipes"},
    "timed": {*_OF_CUES, "speaker", "speaker_from", "speaker_pattern", "suffix", "tier"},
    "tedlium": {*_OF_CUES},
    "huggingface": {*_OF_TIMED_LISTS, "columns", "quoting", "split", "subset"},
    "shards": {"transcripts", "speaker", "audio_root"},
    "libritts": {"transcripts", "columns"},
    "mls": {"transcripts"},
    "gigaspeech": {"transcripts", "audio_root", "subset"},
    "wenetspeech": {"transcripts", "audio_root", "subset"},
    "fleurs": {"transcripts", "columns", "split"},
    "emilia": {"transcripts", "audio_root"},
    "shar": {"transcripts", "speaker"},
    "nemo": {*_OF_TIMED_LISTS, "columns"},
}
# Those that read tars in place. Their modules have a `tars(source)` that lists them.
TAR_FORMATS = {"shards", "emilia", "fleurs", "nemo", "shar"}
# Those of which one file is enough, as it holds the audio.
_WITH_AUDIO = {"shards", "emilia", "huggingface"}
# Those whose `path` may be one of their own tars. For the others, it is an archive of the corpus.
_NAMED_BY_A_TAR = {"shards", "emilia", "shar"}

if TYPE_CHECKING:
    Format = str
else:
    Format = Literal[tuple(FORMATS)]

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")


class CarveSize(Settings):
    """How much of a source a split takes."""

    share: float | None = Field(None, gt=0, le=1, description="Share of the speakers, up to 1.")
    hours: float | None = Field(None, gt=0, description="Whole speakers, until this many hours.")

    @model_validator(mode="after")
    def _check_one_is_given(self) -> Self:
        if (self.share is None) == (self.hours is None):
            raise ValueError("give either `share` or `hours`")
        return self


Carve = Annotated[
    Annotated[CarveSize, Tag("[size]")] | Annotated[Literal["rest"], Tag("[rest]")],
    Discriminator(lambda value: "[rest]" if isinstance(value, str) else "[size]"),
]
Columns = Annotated[
    Annotated[dict[str, str | None], Tag("[roles]")] | Annotated[list[str], Tag("[names]")],
    Discriminator(lambda value: "[names]" if isinstance(value, list | tuple) else "[roles]"),
]
_Name = Annotated[str, Field(min_length=1)]
Names = (
    Annotated[
        Annotated[_Name, Tag("[name]")] | Annotated[list[_Name], Tag("[names]")],
        Discriminator(lambda value: "[names]" if isinstance(value, list | tuple) else "[name]"),
    ]
    | None
)


class SourceOptions(Settings):
    """Where a split's utterances come from, and how to read them."""

    format: Format = Field(description="The layout of the corpus.")
    path: str | None = Field(
        None,
        min_length=1,
        description="The corpus's folder or list file, or a URL or a pattern of URLs. "
        "With `archive`, a path inside it.",
    )
    archive: str | None = Field(
        None,
        min_length=1,
        description="A tar or zip file, or a URL or a pattern of URLs, to unpack first.",
    )
    checksum: str | None = Field(
        None,
        description="Of the archive, as `sha256:HEX` (or md5, sha1, sha512). "
        "With one, a URL is not looked at again once it is fetched.",
    )
    carve: Carve | None = Field(
        None,
        description="Take only some speakers of this source: `{share: 0.05}`, `{hours: 2}`, or "
        "`rest` for those that no other split takes.",
    )
    split: str | None = Field(
        None, min_length=1, description="Which of the dataset's own splits, if it has several."
    )
    subset: str | None = Field(
        None, min_length=1, description="Which of its subsets, if it has several and no default."
    )
    encoding: Encoding = Field(
        None, description="Of text files that are not UTF-8 and have no byte-order mark."
    )
    columns: Columns | None = Field(
        None,
        description="Which column or field plays which role, as in `{audio: clip, text: words}`; "
        "or, for a table without a header, the names of its columns in order.",
    )
    quoting: bool | None = Field(
        None,
        description="Whether quotes around a table's cell are CSV quoting (true) or part of the "
        "text (false). By default the file decides.",
    )
    time_unit: Literal["seconds", "ms", "samples"] | None = Field(
        None,
        description="Of starts, ends and durations whose names state no unit. Samples are at the "
        "recording's own rate. By default, seconds.",
    )
    shared_audio: bool = Field(
        False, description="Let many entries give different texts to one recording and span."
    )
    audio_root: str | None = Field(
        None,
        min_length=1,
        description="The folder that relative audio paths start at. By default it is searched for.",
    )
    allow_pipes: bool = Field(
        False, description="Run the shell commands that this source gives in place of audio files."
    )
    transcripts: bool | None = Field(
        None,
        description="true rejects every entry without a transcript; false ignores transcripts. "
        "By default they are required if any entry has one.",
    )
    prefix: str = Field("", description="Put before every key, to keep sources' keys apart.")
    speaker_prefix: bool = Field(
        False, description="Make keys `SPEAKER-KEY`, so that they sort by speaker as Kaldi needs."
    )
    speaker_from: Literal["parent", "top"] | None = Field(
        None,
        description="Name the speaker after the folder that holds the audio (`parent`), or after "
        "the first folder below `path` (`top`).",
    )
    speaker_pattern: str | None = Field(
        None,
        description="A regular expression, searched for in the audio's path below `path`, whose "
        "first group is the speaker.",
    )
    suffix: Names = Field(
        None,
        description="Which annotation files to read, by how their names end, as in `en.srt`. Of "
        "a list, each recording takes the first that it has.",
    )
    tier: Names = Field(
        None,
        description="The tier of TextGrid and ELAN files to read, or a list of them. `*` in a "
        "name stands for any characters.",
    )
    join_seconds: float | None = Field(
        None, gt=0, description="Join a speaker's neighbouring cues, up to this length."
    )
    join_gap: float = Field(1.0, ge=0, description="The longest pause that cues are joined over.")
    pad_seconds: float = Field(
        0.0, ge=0, le=10, description="Widen each cue at both ends, up to halfway to the next."
    )
    local_speakers: bool | None = Field(
        None,
        description="Whether a speaker's name holds only within its recording. By default, true "
        "for RTTM and Whisper's JSON.",
    )
    check: bool = Field(
        False,
        description="Have the `recogniser` hear each utterance, for `asr_text` and `asr_cer`.",
    )
    segment: SegmentOptions | None = Field(
        None, description="Cut long recordings into utterances, or mend the times of cues."
    )
    transcribe: bool = Field(
        False, description="Give audio without text the `recogniser`'s: model-labelled text."
    )
    speaker: str | None = Field(None, min_length=1, description="For entries that name none.")
    lang: str | None = Field(None, description="The language of entries that name none.")
    task: str | None = Field(None, description="The task of entries that name none.")
    emotion: str | None = Field(None, description="The emotion of entries that name none.")
    gender: str | None = Field(None, description="The gender of entries that name none.")
    fields: dict[str, JsonValue] = Field(
        {}, description="Other constant fields, for entries that lack them."
    )

    @property
    def is_remote(self) -> bool:
        return self.archive is not None and _SCHEME.match(self.archive) is not None

    @property
    def listed_url(self) -> str | None:
        """A URL whose files are known by their size and ETag, as there is no checksum."""
        place = self.archive or self.path or ""
        return place if self.checksum is None and _SCHEME.match(place) else None

    @property
    def needs_other_files(self) -> bool:
        """Whether its `path`, if that is one file, is of no use alone."""
        return self.format not in _WITH_AUDIO and self.audio_root is None

    @property
    def needs_recogniser(self) -> bool:
        return self.check or self.transcribe or self._cut_by == "transcript"

    @property
    def writes_own_text(self) -> bool:
        """Whether its utterances get the model's text, or none, whatever its entries have."""
        return self.transcribe or self._cut_by == "voice"

    @property
    def is_heard(self) -> bool:
        return self.needs_recogniser or self.writes_own_text

    @property
    def mends_cues(self) -> bool:
        return self._cut_by == "transcript" and "join_seconds" in FORMATS[self.format]

    @property
    def cuts_text(self) -> bool:
        """Then it is matched as written, and normalised piece by piece."""
        return self._cut_by == "transcript" and not self.mends_cues

    @property
    def _cut_by(self) -> str | None:
        return self.segment.by if self.segment else None

    def without_secrets(self) -> Self:
        places = {name: public(it) for name in ("path", "archive") if (it := getattr(self, name))}
        return self.model_copy(update=places)

    @property
    def named_columns(self) -> dict[str, str | None]:
        """The column of each role, where `columns` is a mapping."""
        return self.columns if isinstance(self.columns, dict) else {}

    def unpacked_in(self, folder: str | os.PathLike[str]) -> Self:
        """These options, with `path` pointing into the folder that `archive` was unpacked in."""
        path = os.path.normpath(os.path.join(folder, self.path or ""))
        return self.model_copy(update={"path": path})

    @model_validator(mode="before")
    @classmethod
    def _move_archive_out_of_path(cls, value: Any) -> Any:
        path = value.get("path") if isinstance(value, Mapping) else None
        if not isinstance(path, str) or value.get("archive") is not None:
            return value
        is_archive = public(path).lower().endswith(ARCHIVE_SUFFIXES)
        is_archive |= _SCHEME.match(path) is not None and value.get("checksum") is not None
        if is_archive and str(value.get("format")) not in _NAMED_BY_A_TAR:
            return {**value, "path": None, "archive": path}
        return value

    @field_validator("path", "archive", "audio_root")
    @classmethod
    def _expand_home(cls, path: str | None) -> str | None:
        return path and os.path.expanduser(path)

    @field_validator("path", "archive")
    @classmethod
    def _check_url(cls, path: str | None) -> str | None:
        return check_url(path) if path and _SCHEME.match(path) else path

    @field_validator("audio_root")
    @classmethod
    def _check_on_disk(cls, folder: str | None) -> str | None:
        if folder and _SCHEME.match(folder):
            raise ValueError("must be on disk; a URL in `path` may stand for a list and its audio")
        return folder

    @field_validator("checksum")
    @classmethod
    def _check_checksum(cls, checksum: str | None) -> str | None:
        return None if checksum is None else ":".join(parse_checksum(checksum))

    @field_validator("columns")
    @classmethod
    def _check_roles(cls, columns: Any) -> Any:
        for role in columns if isinstance(columns, dict) else ():
            if role not in ROLES:
                raise ValueError(
                    f"'{role}' is not one of {', '.join(ROLES)}"
                    f"{suggestion(role, ROLES)} (write ROLE: COLUMN)"
                )
        return columns

    @field_validator("prefix")
    @classmethod
    def _check_prefix(cls, prefix: str) -> str:
        if prefix and not is_usable_name(prefix):
            raise ValueError("may not hold white space or control characters")
        return prefix

    @field_validator("speaker_pattern")
    @classmethod
    def _check_pattern(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not re.compile(pattern).groups:
                raise ValueError("needs a group in parentheses around the speaker")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from None
        return pattern

    @field_validator("fields")
    @classmethod
    def _check_fields(cls, fields: dict[str, Any]) -> dict[str, Any]:
        for name in fields:
            if name in cls.model_fields and name in RESERVED_FIELDS:
                raise ValueError(f"write `{name}` beside `format`, not under `fields`")
            if name in RESERVED_FIELDS:
                raise ValueError(f"`{name}` has a meaning of its own and cannot be a constant")
        return fields

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if self.archive is None:
            if self.path is None:
                raise ValueError("give `path` or `archive`")
            if self.checksum is not None:
                raise ValueError("`checksum` belongs to an `archive`, and there is none")
            return self
        if self.is_remote and self.checksum is not None and is_pattern(self.archive):
            raise ValueError("`checksum` is of one archive, and this is a pattern; leave it out")
        if self.path and (os.path.isabs(self.path) or ".." in self.path.split("/")):
            raise ValueError("with `archive`, `path` must be a relative path inside the archive")
        return self

    @model_validator(mode="after")
    def _check_options_suit_format(self) -> Self:
        for name in sorted(set().union(*FORMATS.values()) - FORMATS[self.format]):
            if getattr(self, name) != type(self).model_fields[name].default:
                takers = ", ".join(other for other, taken in FORMATS.items() if name in taken)
                raise ValueError(f"`{name}` is not for the {self.format} format, only for {takers}")
        if isinstance(self.columns, list) and self.format not in ("table", "ljspeech"):
            raise ValueError("`columns` must be a mapping here; a list is for table and ljspeech")
        if (
            self.join_seconds is None
            and self.join_gap != type(self).model_fields["join_gap"].default
        ):
            raise ValueError("`join_gap` needs `join_seconds`")
        if self.speaker_from and self.speaker_pattern:
            raise ValueError("give `speaker_from` or `speaker_pattern`, not both")
        return self
