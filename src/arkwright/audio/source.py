"""Where audio is to be found. Light to import: the plan uses it."""

from typing import NamedTuple


class AudioSource(NamedTuple):
    """A recording: a file, a stretch of one (a tar member, an ark record) or a command's output."""

    location: str
    """A path, absolute or from the working directory; or the command, without its final `|`."""
    offset: int = 0
    size: int | None = None
    """With an offset and no size, the audio's own header says where it ends."""
    is_command: bool = False

    @property
    def is_whole_file(self) -> bool:
        return not self.is_command and self.offset == 0 and self.size is None


class Span(NamedTuple):
    """The part of a recording that makes one utterance. Times are in seconds."""

    start: float = 0.0
    end: float | None = None
    """None means the end of the recording."""
    channel: int | None = None
    """None leaves the choice to the configuration."""

    @property
    def is_whole(self) -> bool:
        return self.start == 0 and self.end is None
