"""The order of an epoch: shuffled in one of two ways, then in batches of like length."""

import numpy as np

from arkwright.loader.batching import Batches, budget_batches, fixed_batches, sort_in_pools
from arkwright.loader.speech import tasks
from arkwright.loader.speech.options import BatchOptions, OrderOptions

_RUNS_PER_WINDOW = 32
# OSUM allows text2token batches less audio, as their speech tokens take the room.
_TEXT_TO_TOKENS_COST = 2.5


def arrange(
    entries: np.ndarray,
    items: np.ndarray,
    order: OrderOptions,
    batch: BatchOptions,
    random: np.random.Generator,
) -> tuple[Batches, np.ndarray]:
    """Batches of `items`, which are all positions in `entries`; and each entry's sorting buffer."""
    if order.sort != "none":
        pool = order.sort_size if order.sort == "buffer" else max(len(items), 1)
        # Up, then down: the batch that spans two windows still holds like lengths.
        items = sort_in_pools(items, entries["frames"], pool, alternate=True)
    windows = np.empty(len(items), np.int32)
    windows[items] = np.arange(len(items), dtype=np.int32) // order.sort_size
    batches = cut_batches(entries, items, batch)
    last_items = batches.items[batches.stops - 1]
    if not order.shuffle:
        sequence = np.argsort(np.argsort(items)[last_items])
    elif order.sort == "all":
        sequence = random.permutation(len(batches))
    else:
        sequence = np.lexsort((random.random(len(batches)), windows[last_items]))
    return batches.take(sequence), windows


def cut_batches(entries: np.ndarray, items: np.ndarray, options: BatchOptions) -> Batches:
    """Cut `items` into batches of one output type each, type after type."""
    parts, starts, stops, done = [], [], [], 0
    for number, name in enumerate(tasks.OUTPUT_TYPES):
        budgets: list[tuple[np.ndarray, float]] = []
        if options.max_frames:
            cost = _TEXT_TO_TOKENS_COST if name == tasks.TEXT_TO_TOKENS else 1
            budgets.append((entries["frames"], options.max_frames / cost))
        if options.max_sequence:
            budgets.append((entries["sequence"], options.max_sequence))
        parts.append(items[entries["output_type"][items] == number])
        if not budgets and options.max_size:
            batches = fixed_batches(parts[-1], options.max_size)
        else:
            batches = budget_batches(parts[-1], budgets, options.max_size)
        starts.append(batches.starts + done)
        stops.append(batches.stops + done)
        done += len(parts[-1])
    return Batches(*map(np.concatenate, (parts, starts, stops)))


def shuffle_all(copies: np.ndarray, passes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A true shuffle, but an utterance with n passes comes once in each nth of the epoch."""
    due = random.random(len(copies))
    due += copies
    due /= passes
    return np.argsort(due, kind="stable").astype(np.int32)


def shuffle_in_runs(
    pieces: np.ndarray, order: OrderOptions, random: np.random.Generator
) -> np.ndarray:
    """An order that can be read mostly forwards, a sorting buffer at a time.

    `pieces` names the stretch of a file that holds each entry; a piece's entries adjoin. They are
    taken in a shuffled order. Within the shuffle buffer, short runs of neighbours move together.
    """
    count = len(pieces)
    items = np.argsort(random.permutation(pieces.max(initial=0) + 1)[pieces], kind="stable")
    window = min(order.sort_size, order.shuffle_size)
    run_length = max(window // _RUNS_PER_WINDOW, 1)
    begins_run = np.diff(pieces[items], prepend=-1) != 0
    begins_run[random.integers(run_length) :: run_length] = True
    firsts = np.flatnonzero(begins_run)
    # Each run is delayed by up to the size of the buffer, as if it had waited in one.
    due = firsts + random.uniform(0, order.shuffle_size, len(firsts))
    items = items[np.argsort(due[np.cumsum(begins_run) - 1], kind="stable")]
    return sort_in_pools(items, random.random(count), window)
