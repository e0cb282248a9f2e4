"""A limit on the time that a user's regular expression may take over one text.

`re` cannot be given one, but it stops for signals. A timer ticks only while patterns are in use,
so a text costs no system call.
"""

import atexit
import os
import re
import signal
import threading
import time
from types import FrameType

from arkwright.errors import ArkwrightError

LIMIT_SECONDS = 5.0
_CHARACTERS_PER_FURTHER_SECOND = 1_000_000
_TICK_SECONDS = 0.1


class SlowPattern(ArkwrightError):
    """The caller adds where the text is from."""


class _Watch:
    def __init__(self) -> None:
        self.is_ticking = False
        self.current: tuple[re.Pattern[str], str] | None = None
        self._seen: tuple[re.Pattern[str], str] | None = None
        self._since = 0.0
        atexit.register(self._stop)
        os.register_at_fork(after_in_child=self._stop)

    def start(self) -> None:
        # Jobs normalise in the main thread, the only one that takes signals.
        if threading.current_thread() is threading.main_thread():
            self.is_ticking = True
            signal.signal(signal.SIGVTALRM, self._tick)
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)

    def _stop(self) -> None:
        if self.is_ticking:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            self.is_ticking = False

    def _tick(self, number: int, frame: FrameType | None) -> None:
        if self.current is None:
            self._stop()
            return
        if self.current is not self._seen:
            self._since = time.thread_time()
        pattern, text = self._seen = self.current
        limit = LIMIT_SECONDS + len(text) // _CHARACTERS_PER_FURTHER_SECOND
        if time.thread_time() - self._since >= limit:
            raise SlowPattern(
                f"the regex '{pattern.pattern}' of text.normalize passed the limit of {limit:g} "
                f"seconds on {text!r:.80}. Rewrite it without a repeat inside a repeat, "
                "such as (a+)+"
            )


_WATCH = _Watch()


def substitute(pattern: re.Pattern[str], replacement: str, text: str) -> str:
    _WATCH.current = (pattern, text)
    try:
        if not _WATCH.is_ticking:
            _WATCH.start()
        return pattern.sub(replacement, text)
    finally:
        _WATCH.current = None
