"""Kaldi's read and write specifiers, such as `scp,s,cs:feats.scp` and `ark,scp:a.ark,a.scp`."""

import re
from typing import NamedTuple

from arkwright.cmvn_tools.streams import is_file
from arkwright.errors import ArkwrightError

_SPECIFIER = re.compile(r"([a-z, ]+):(.*)", re.DOTALL)
# Most of these are promises or hints that make no difference to one pass in order.
_READ_FLAGS = {"b", "t", "s", "ns", "cs", "ncs", "o", "no", "p", "np", "bg"}
_WRITE_FLAGS = {"b", "t", "f", "nf"}


class ReadSpecifier(NamedTuple):
    name: str
    is_scp: bool
    permissive: bool


class WriteSpecifier(NamedTuple):
    ark: str
    scp: str | None
    text: bool
    flush: bool


def is_specifier(text: str) -> bool:
    """Whether `text` names a table rather than one file, whose name may hold a colon too."""
    return not {"ark", "scp"}.isdisjoint(_split(text)[0])


def parse_read(text: str) -> ReadSpecifier:
    kinds, flags, name = _parse(text, _READ_FLAGS, "ark:FILE or scp:FILE")
    if len(kinds) > 1:
        raise ArkwrightError(f"{text!r}: read from either ark or scp, not both")
    return ReadSpecifier(name, kinds == ["scp"], "p" in flags and "np" not in flags)


def parse_write(text: str) -> WriteSpecifier:
    forms = "ark:FILE or ark,scp:FILE.ark,FILE.scp"
    kinds, flags, rest = _parse(text, _WRITE_FLAGS, forms)
    names = [name.strip() for name in rest.split(",", len(kinds) - 1)]
    if sorted(kinds) not in (["ark"], ["ark", "scp"]) or len(names) < len(kinds) or not all(names):
        raise ArkwrightError(f"{text!r}: expected {forms}")
    named = dict(zip(kinds, names, strict=True))
    if "scp" in named and not is_file(named["ark"]):
        raise ArkwrightError(f"{text!r}: an scp can only point into an ark that is a file")
    return WriteSpecifier(named["ark"], named.get("scp"), "t" in flags, "f" in flags)


def _split(text: str) -> tuple[list[str], str]:
    words, rest = match.groups() if (match := _SPECIFIER.fullmatch(text)) else ("", text)
    return [word.strip() for word in words.split(",")], rest.strip()


def _parse(text: str, allowed: set[str], forms: str) -> tuple[list[str], set[str], str]:
    words, rest = _split(text)
    kinds = [word for word in words if word in ("ark", "scp")]
    if not kinds or not rest:
        raise ArkwrightError(f"{text!r} is not a specifier: expected {forms}")
    flags = set(words) - set(kinds)
    if unknown := sorted(flags - allowed):
        raise ArkwrightError(
            f"{text!r}: unknown flag {unknown[0]!r}; the flags are {', '.join(sorted(allowed))}"
        )
    return kinds, flags, rest
