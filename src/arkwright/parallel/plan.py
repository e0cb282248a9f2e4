"""Check that a split's files are aligned, and cut its lines into chunks named by content."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import xxhash

from arkwright.errors import ArkwrightError
from arkwright.hashing import digest
from arkwright.parallel.respelling import SPELLING_VERSION, is_respelt
from arkwright.progress import progress
from arkwright.store.job import Job
from arkwright.store.names import STORE
from arkwright.text.parallel.files import Row, aligned_groups, read_rows
from arkwright.text.parallel.options import PairFiles, RowShape

_LARGEST_CHUNK_BYTES = 1 << 27


@dataclass(frozen=True)
class PairPlanSettings:
    files: PairFiles
    chunk_pairs: int
    respelt_if: tuple[list[str], list[str]]


class PairPlan:
    def __init__(self, path: Path) -> None:
        content = json.loads(path.read_bytes())
        self.chunks: list[str] = content["chunks"]
        self._files = [path for path, _ in content["files"]]
        self._starts = [0, *accumulate(count for _, count in content["files"])]

    def place(self, index: int) -> str:
        """`file:line` of the pair at `index` in the input."""
        file = bisect_right(self._starts, index) - 1
        return f"{self._files[file]}:{index - self._starts[file] + 1}"


def fitted_name(fit_on: Iterable[Path]) -> str:
    """A vocabulary is named by the chunks that it is made from."""
    return digest([chunk for plan in fit_on for chunk in PairPlan(plan).chunks])


def chunk_records(root: Path, pattern: str, plans: Iterable[Path], fitted: str = "") -> list[Path]:
    """`pattern` names a job's record, with `chunk` and maybe `fitted` as wildcards."""
    chunks = (chunk for plan in plans for chunk in PairPlan(plan).chunks)
    return [root / pattern.format(chunk=chunk, fitted=fitted) for chunk in chunks]


def plan_path(root: Path, corpus: str, split: str) -> Path:
    return root / STORE / "parallel/plan" / corpus / f"{split}.json"


def plan_pairs(job: Job[PairPlanSettings], pairs: str, plan: Path) -> None:
    files, (corpus, split) = job.settings.files, pairs.split("/")
    counts: list[tuple[str, int]] = []

    def rows() -> Iterator[Row]:
        for group in aligned_groups(files):
            count = 0
            for row in read_rows(group, files.encoding):
                count += 1
                yield row
            counts.append((group[0], count))

    # Line numbers stay out of the chunks, so that an added line changes only its own.
    header, chunks = json.dumps(files.layout).encode(), []
    for lines in cut(progress(rows(), "pairs"), job.settings.chunk_pairs):
        version = [SPELLING_VERSION] if is_respelt(lines, job.settings.respelt_if) else []
        content = xxhash.xxh3_128_hexdigest(lines)
        chunks.append(digest(corpus, split, files.layout, content, *version))
        with job.create(_lines_path(job.root, chunks[-1])) as output:
            output.write(header, b"\n", lines)
    if not chunks:
        names = ", ".join(path for path, _ in counts)
        raise ArkwrightError(f"Split {corpus}/{split} is empty: there are no lines in {names}.")
    job.write(plan, json.dumps({"chunks": chunks, "files": counts}))


def cut(rows: Iterable[Row], mean: int) -> Iterator[bytearray]:
    """The lines of `mean` rows at a time, on average, cut where a row's own hash says so.

    After an edit the cuts soon fall on the same rows again, and the later chunks are reused.
    """
    chunk, count, half = bytearray(), 0, max(mean // 2, 1)
    for row in rows:
        lines = b"\n".join(row)
        chunk += lines
        chunk += b"\n"
        count += 1
        is_full = count >= 4 * mean or len(chunk) >= _LARGEST_CHUNK_BYTES
        if is_full or (count >= half and xxhash.xxh3_64_intdigest(lines) % half == 0):
            yield chunk
            chunk, count = bytearray(), 0
    if count:
        yield chunk


def read_chunk(root: Path, chunk: str) -> tuple[RowShape, list[Row]]:
    header, *lines, _ = _lines_path(root, chunk).read_bytes().split(b"\n")
    layout = RowShape(*json.loads(header))
    width = layout.sides if layout.separator is None else 1
    return layout, list(zip(*(lines[first::width] for first in range(width)), strict=True))


def place_in_chunk(root: Path, corpus: str, chunk: str, row: int) -> str:
    """`file:line`, for an error. Chunks hold no line numbers, so the earlier ones are counted."""
    for plan in map(PairPlan, sorted(plan_path(root, corpus, "any").parent.glob("*.json"))):
        if chunk in plan.chunks:
            earlier = plan.chunks[: plan.chunks.index(chunk)]
            return plan.place(row + sum(len(read_chunk(root, it)[1]) for it in earlier))
    return f"parallel.{corpus}"


def _lines_path(root: Path, chunk: str) -> Path:
    return root / STORE / "parallel/lines" / f"{chunk}.txt"
