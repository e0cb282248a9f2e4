"""The files that a URL stands for, each with its size and version."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import Any, NamedTuple
from urllib.parse import unquote

from arkwright.corpora.fetch.objects import (
    RemoteFile,
    as_listed,
    filesystem,
    look_up,
    path_of,
    persistently,
)
from arkwright.corpora.fetch.patterns import alternatives, is_pattern, split_pattern
from arkwright.corpora.fetch.urls import NotThere, below, has_escapes, is_http, public
from arkwright.errors import ArkwrightError

_REQUESTS_AT_ONCE = 8
Files = dict[str, RemoteFile]
Entries = dict[str, RemoteFile | None]
"""By name. None is a folder."""


class Listing(NamedTuple):
    folder: str
    """A URL without secrets."""
    files: Files
    """By their paths from `folder`, sorted."""
    only: str | None
    """The path of the file, if the URL is of just one."""


def list_url(url: str, needed: Callable[[Files], Files] | None = None) -> Listing:
    """`needed` picks among the files of a folder. To find nothing is an error."""
    folder, rest = split_pattern(url)
    if is_pattern(url):
        return Listing(folder, dict(sorted(_expand(url))), None)
    if is_http(url) and (not rest or folder.endswith(":/")):
        raise ArkwrightError(f"{public(url)}: an HTTP folder cannot be listed; name its files")
    if file := look_up(url):
        return Listing(folder, {(name := _name(url, rest)): file}, name)
    folder = url.removesuffix("/")
    files = dict(sorted(_matches(cache(partial(list_folder, filesystem(url))), folder, ["**"])))
    if not (files := needed(files) if needed and files else files):
        raise ArkwrightError(f"{url}: holds no file that the source could read")
    return Listing(folder, files, None)


def list_folder(storage: Any, url: str) -> Entries:
    """fsspec's own `glob` and `walk` pass over a folder that they fail to list."""
    found: Entries = {}
    storage.invalidate_cache(path_of(url))
    for info in persistently(url, lambda: storage.ls(path_of(url), detail=True)):
        # A name that ends in a slash is the marker of an empty folder.
        if name := info["name"].rpartition("/")[2]:
            # A listing describes the link, and a fetch what it leads to.
            if info.get("islink") and storage.exists(info["name"]):
                info = storage.info(info["name"])
            is_folder = info["type"] == "directory"
            if name in found and is_folder != (found[name] is None):
                raise ArkwrightError(f"{below(url, name)}: is both a file and a folder")
            found[name] = None if is_folder else as_listed(below(url, name), info)
    return found


def _expand(url: str) -> Iterator[tuple[str, RemoteFile]]:
    folder, rest = split_pattern(url)
    patterns = alternatives(rest)
    if is_http(url):
        path, mark, query = url.partition("#")[0].partition("?")
        urls = [f"{path.removesuffix(rest)}{name}{mark}{query}" for name in patterns]
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            for name, file in zip(patterns, pool.map(look_up, urls), strict=True):
                assert file is not None
                yield _name(url, name), file
        return
    entries = cache(partial(list_folder, filesystem(url)))
    found: Files = {}
    for pattern in patterns:
        if not (matches := dict(_matches(entries, folder, _name(url, pattern).split("/")))):
            raise NotThere(f"{folder}/{pattern}: no file matches")
        found |= matches
    yield from found.items()


def _matches(
    entries: Callable[[str], Entries], folder: str, parts: list[str], above: str = ""
) -> Iterator[tuple[str, RemoteFile]]:
    """As the shell does, wildcards pass over hidden names."""
    first, *rest = parts
    inside = entries(folder)
    if first == "**":
        yield from _matches(entries, folder, rest or ["*"], above)
        rest = parts
    names = [first] if first in inside else [it for it in inside if fnmatchcase(it, first)]
    for name in names:
        file = inside[name]
        if name in (".", "..") or (name.startswith(".") and not first.startswith(".")):
            continue
        if file is None and rest:
            yield from _matches(entries, below(folder, name), rest, f"{above}{name}/")
        elif file is not None and not rest:
            yield above + name, file


def _name(url: str, written: str) -> str:
    """On disk."""
    name = unquote(written, errors="surrogateescape") if has_escapes(url) else written
    if "\0" in name or {"", ".", ".."} & {*name.split("/")}:
        raise ArkwrightError(f"{public(url)}: {name!r} cannot be a file's name")
    return name
