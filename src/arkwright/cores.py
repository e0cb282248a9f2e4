"""Lending a run's idle cores to its jobs, for when chunks are few or one is large."""

import mmap
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
# More threads would only wait for the one that reads and writes.
_MOST_THREADS = 4
# Of audio: a task, and the most that is worth holding several of at once.
_TASK_BYTES, _LARGEST_BYTES = 2 << 20, 32 << 20
# Shorter tasks cost more to hand over than to do.
_LEAST_SECONDS = 0.002
# With `-j unlimited`, a run has more cores than memory has bytes.
_MOST_SEATS = 4096
_BUSY = b"\1"
_seats: mmap.mmap | None = None


def open_seats(cores: int) -> None:
    """A byte for each core that may be lent, shared with the processes forked from now on."""
    global _seats
    _seats = mmap.mmap(-1, min(cores, _MOST_SEATS)) if cores > 1 else None


def take_seat() -> Callable[[], None]:
    """For a job that is about to be forked. Return what it calls as it ends."""
    if (seats := _seats) is None or (at := seats.find(b"\0", 0)) < 0:
        return lambda: None
    seats[at] = _BUSY[0]
    return lambda: seats.__setitem__(at, 0)


def threads_now() -> int:
    """This job's own core, and its share of the idle ones."""
    if _seats is None:
        return 1
    return min(len(_seats) // max(_seats[:].count(_BUSY), 1), _MOST_THREADS)


def shared_map(work: Callable[[T], R], items: Iterable[T], size: Callable[[T], int]) -> Iterator[R]:
    """`map`, in threads while there are idle cores. `work` should mostly release the GIL."""
    if _seats is None:
        yield from map(work, items)
        return
    items, seconds, waiting = iter(items), 0.0, deque[Future[list[R]]]()

    def work_on(batch: list[T]) -> list[R]:
        nonlocal seconds
        started = time.thread_time()
        results = list(map(work, batch))
        seconds = time.thread_time() - started
        return results

    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        for item in items:
            if (threads := threads_now()) == 1 and not waiting:
                yield work(item)  # alone, it stays in the processor's cache
                continue
            batch, total = [item], size(item)
            while total < _TASK_BYTES and (more := next(items, None)) is not None:
                batch.append(more)
                total += size(more)
            is_shared = threads > 1 and seconds > _LEAST_SECONDS and total < _LARGEST_BYTES
            while len(waiting) >= (threads if is_shared else 1):
                yield from waiting.popleft().result()
            if is_shared:
                waiting.append(pool.submit(work_on, batch))
            else:
                yield from work_on(batch)
        for results in waiting:
            yield from results.result()
