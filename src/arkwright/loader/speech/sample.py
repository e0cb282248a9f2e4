"""One utterance before it is decoded, and what can go wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from arkwright.audio.errors import AudioError
from arkwright.corpora.fetch.urls import shown
from arkwright.errors import ArkwrightError
from arkwright.formats.binary import ArkError

# Where a sample's signal is: an audio file, a tar member at a known offset, a stored matrix, or
# bytes that came with the sample from a streamed shard.
FILE, MEMBER, MATRIX, STREAMED = "file", "member", "matrix", "streamed"


class Sample(NamedTuple):
    key: str
    origin: str
    """For messages: `list:line`, or the shard."""
    kind: str
    path: str
    offset: int = 0
    size: int = 0
    """Of a member: the bytes of all the utterance's members, from `offset` on."""
    part: Any = None
    """File: (start, end) in seconds. Member: the audio's (offset, size). Matrix: the scp value."""
    length: int = 0
    """In samples or stored frames; 0 until it is known."""
    rate: float = 0
    """Samples or stored frames per second."""
    text: str | None = None
    ids: list[int] | None = None
    """The target, if the list gives it."""
    fields: dict[str, Any] = {}  # noqa: RUF012 - never changed in place
    """The speaker, task and other metadata."""
    data: Any = None
    """What has been read so far: encoded audio or a matrix."""
    channel: int | None = None
    """The channel that the transcript is of, where a manifest tells."""
    audio: tuple[str, int, int, int] | None = None
    """Of a matrix, if asked for: its audio's shard, offset and size, and the number of samples."""

    def field(self, name: str) -> Any:
        """A field's value, at the top or in `extra`; OSUM's filler `none` counts as missing."""
        if name in ("text", "txt"):
            return self.text or None
        value = self.fields.get(name)
        if value is None and isinstance(extra := self.fields.get("extra"), dict):
            value = extra.get(name)
        return None if value in ("", "none") else value

    def error(self, reason: str, problem: str) -> "SampleError":
        return SampleError(f"{shown(self.origin)}, key {self.key}: {problem}", reason)


class SampleError(ArkwrightError):
    """A damaged sample or shard, which `read.on_error: skip` passes over and counts by reason."""

    def __init__(self, message: str, reason: str = "bad_entry") -> None:
        super().__init__(message)
        self.reason = str(reason)


@contextmanager
def blaming(sample: Sample) -> Iterator[None]:
    """Turn a decoder's complaint into a SampleError that names the sample."""
    try:
        yield
    except AudioError as error:
        raise sample.error(error.reason, str(error)) from None
    except ArkError as error:
        raise sample.error("unreadable_features", str(error)) from None
