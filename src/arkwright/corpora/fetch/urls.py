"""What downloads and loaders share about a URL that fails: how to show it, and how long to wait."""

import re

from arkwright.errors import ArkwrightError

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://)(?:([^/?#]*)@)?([^?#]*)(.*)", re.DOTALL)
_LONGEST_WAIT_SECONDS = 600


class Interrupted(Exception):
    """A failure that another attempt may get past."""

    def __init__(self, problem: str, retry_after: float = 0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def shown(location: str) -> str:
    """Without the password or signed query that a URL may carry. A path stays as it is."""
    return parts[1] + parts[3] if (parts := _URL.match(location)) else location


def without_secrets(message: str, location: str) -> str:
    """Another library's message, which may quote the URL or a part of it."""
    if parts := _URL.match(location):
        message = message.replace(parts[4], "").replace(f"{parts[2]}@", "")
    return message


def seconds_to_wait(error: BaseException, planned: float) -> float:
    """The planned wait, or the server's if that is longer."""
    asked = error.retry_after if isinstance(error, Interrupted) else 0
    if asked > _LONGEST_WAIT_SECONDS:
        raise ArkwrightError(f"{error}, and asks for a wait of {asked:,.0f} s. Try again then.")
    return max(planned, asked)
