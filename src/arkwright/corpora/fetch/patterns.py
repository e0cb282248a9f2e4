"""URLs that stand for several files: braces, and wildcards where folders can be listed."""

import math
import re

from arkwright.corpora.fetch.urls import check_password, is_http, public
from arkwright.errors import ConfigError

MAX_ALTERNATIVES = 100_000
_BRACE = re.compile(r"\{")
_BRACE_OR_WILDCARD = re.compile(r"[{*?\[]")
_RANGE = re.compile(r"\{(-?\d+)\.\.(-?\d+)")
_CHOICES = re.compile(r"\{[^{}]*,[^{}]*\}")


def is_pattern(url: str) -> bool:
    return _first_special(url) is not None


def split_pattern(url: str) -> tuple[str, str]:
    """The folder that holds all that it stands for, and the rest. Neither has a secret."""
    plain = public(url)
    cut = plain.rfind("/", 0, _first_special(url))
    return plain[:cut], plain[cut + 1 :]


def alternatives(pattern: str) -> list[str]:
    """As the shell expands `{000..127}` and `{a,b}`."""
    from braceexpand import braceexpand

    counts = [abs(int(last) - int(first)) + 1 for first, last in _RANGE.findall(pattern)]
    counts += [choices.count(",") + 1 for choices in _CHOICES.findall(pattern)]
    if math.prod(counts) > MAX_ALTERNATIVES:
        raise ConfigError(f"its braces stand for more than {MAX_ALTERNATIVES:,} names")
    try:
        return list(dict.fromkeys(braceexpand(pattern, escape=False)))
    except ValueError:
        raise ConfigError("its braces do not pair up") from None


def check_url(url: str) -> str:
    """No message quotes it."""
    check_password(url)
    path = public(url).partition("://")[2].partition("/")[2]
    if not url.isprintable():
        raise ConfigError("a URL cannot hold control characters")
    if not is_http(url) and re.search(r"\?.*=", url):
        raise ConfigError("this kind of URL takes no query; credentials go in the environment")
    if is_http(url) and "*" in path:
        raise ConfigError("an HTTP server cannot be listed; name its files, as in {000..127}.tar")
    if is_pattern(url):
        if split_pattern(url)[0].endswith(":/"):
            raise ConfigError("a pattern can only follow the name of the host or bucket")
        if any({"", ".", ".."} & {*it.split("/")} for it in alternatives(split_pattern(url)[1])):
            raise ConfigError("a pattern must name files, without `..`; `/**` means all below")
    return url


def _first_special(url: str) -> int | None:
    match = (_BRACE if is_http(url) else _BRACE_OR_WILDCARD).search(public(url))
    return match.start() if match else None
