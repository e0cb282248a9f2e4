"""What downloads and loaders share about a URL: its secrets, and how long to wait if it fails."""

import os
import re
from urllib.parse import quote

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.hashing import digest

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://)(?:([^/?#]*)@)?([^?#]*)(.*)", re.DOTALL)
# A colon before the first slash that no port follows, and an @ anywhere after it.
_PASSWORD = re.compile(r"[^:]*://[^/?#:\[]*:(?![0-9]+[/?#]).*@", re.DOTALL)
_QUOTED_URL = re.compile(r"""https?://[^\s'"]+""")
_LONGEST_WAIT_SECONDS = 600
# The parts of a query that S3, Google, Azure and CloudFront change when a URL is signed anew.
_SIGNATURE = re.compile(r"((x-amz-|x-goog-)?signature|sig)=", re.IGNORECASE)
_SIGNING = re.compile(
    r"(x-amz-.*|x-goog-.*|awsaccesskeyid|googleaccessid|signature|expires|policy|key-pair-id"
    r"|sig|s[eptv]|spr|sk[a-z]+)=",
    re.IGNORECASE,
)
_SECRET_VARIABLE = re.compile(r"(AWS|AZURE|FSSPEC|HF)_.*(KEY|KEY_ID|SECRET|TOKEN|PASSWORD)")
_SHORTEST_SECRET = 8


class Interrupted(Exception):
    """A failure that another attempt may get past."""

    def __init__(self, problem: str, retry_after: float = 0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after


class NotThere(ArkwrightError):
    """The server has no such file, or will not say whether it has."""


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def is_http(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def has_escapes(url: str) -> bool:
    """Whether `%20` means a space. Object stores take names as they are."""
    return is_http(url) or url.lower().startswith("file://")


def below(folder: str, name: str) -> str:
    """A password and a query stay, as a token may hold for a whole folder."""
    path, query = _without_query(folder)
    name = quote(os.fsencode(name)) if has_escapes(folder) else name
    return f"{path.removesuffix('/')}/{name}{query}"


def above(url: str) -> str:
    path, query = _without_query(url)
    return path.rpartition("/")[0] + query


def _without_query(url: str) -> tuple[str, str]:
    path, mark, query = url.partition("?") if is_http(url) else (url, "", "")
    return path, mark + query


def public(location: str) -> str:
    """A configured place, fit for records. Only HTTP may carry secrets; elsewhere `?` is a glob."""
    return shown(location) if is_http(location) else location


def check_password(url: str) -> None:
    """Refuse one that `public` would leave in. Secret keys often hold a slash."""
    if not _PASSWORD.match(url):
        return
    if not is_http(url):
        raise ConfigError("this kind of URL takes no password; credentials go in the environment")
    if "@" not in re.split("[/?#]", url.partition("://")[2])[0]:
        raise ConfigError("in a URL's password, write / as %2F, ? as %3F and # as %23")


def identity(url: str) -> str:
    """A hash that stays the same when the URL gets a new signature or password."""
    query = url.partition("#")[0].partition("?")[2].split("&") if is_http(url) else []
    if any(map(_SIGNATURE.match, query)):
        query = [part for part in query if not _SIGNING.match(part)]
    return digest(public(url), list(filter(None, query)))


def hand_over(url: str) -> str:
    """Name a variable from which jobs get the URL, as their command lines are logged."""
    os.environ[variable := f"ARKWRIGHT_URL_{digest(url)}"] = url
    return variable


def handed_over(variable: str) -> str:
    if variable not in os.environ:
        raise ArkwrightError(f"This job takes its URL from ${variable}, which Snakemake sets.")
    return os.environ[variable]


def shown(location: str) -> str:
    """Without the password or signed query that a URL may carry. A path stays as it is."""
    return parts[1] + parts[3] if (parts := _URL.match(location)) else location


def without_secrets(message: str, location: str) -> str:
    """Another library's message, which may quote the URL, a part of it, or a redirection."""
    if parts := _URL.match(location):
        message = message.replace(parts[4], "").replace(f"{parts[2]}@", "")
    message = _QUOTED_URL.sub(lambda it: shown(it[0]), message)
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.fullmatch(name) and len(value) >= _SHORTEST_SECRET:
            message = message.replace(value, f"${name}")
    return message


def seconds_to_wait(error: BaseException, planned: float) -> float:
    """The planned wait, or the server's if that is longer."""
    asked = error.retry_after if isinstance(error, Interrupted) else 0
    if asked > _LONGEST_WAIT_SECONDS:
        raise ArkwrightError(f"{error}, and asks for a wait of {asked:,.0f} s. Try again then.")
    return max(planned, asked)
