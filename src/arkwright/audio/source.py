"""Where audio is to be found. Light to import: the plan uses it."""

from typing import NamedTuple


class AudioSource(NamedTuple):
    """A recording: a file, a stretch of one (a tar member, an ark record), a cell of a Parquet or
    Arrow table, or a command's output."""

    location: str
    """A path, absolute or from the working directory; or the command, without its final `|`."""
    offset: int = 0
    size: int | None = None
    """With an offset and no size, the audio's own header says where it ends."""
    is_command: bool = False

    @classmethod
    def in_cell(cls, path: str, row: int, column: int) -> "AudioSource":
        """Rows count from 1, and columns from 0.

        A negative size marks a cell, as one more field would rename every stored chunk.
        """
        return cls(path, row, -1 - column)

    @property
    def is_cell(self) -> bool:
        return self.size is not None and self.size < 0

    @property
    def cell(self) -> tuple[int, int]:
        """Its row and column."""
        assert self.size is not None
        return self.offset, -1 - self.size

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
