"""What to tell the user of a source that gives no transcripts, or nothing at all."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from arkwright.corpora.layouts import first_audio, list_sources, sources_in
from arkwright.corpora.names import split_suffix
from arkwright.corpora.proposal import Found, Tree
from arkwright.corpora.source import Source, list_folder, parent, walk
from arkwright.corpora.transcript_files import DOCUMENT
from arkwright.corpora.utterance import Utterance
from arkwright.errors import ArkwrightError

_TEXT_SUFFIXES = frozenset({
    "ass", "cha", "csv", "ctm", "docx", "eaf", "json", "jsonl", "lab", "list", "mlf", "ndjson",
    "ods", "parquet", "psv", "srt", "stm", "textgrid", "trans", "trn", "trs", "tsv", "txt", "vtt",
    "wrd", "xls", "xlsx", "xml",
})  # fmt: skip
_TEXT_NAME = re.compile(r"te?xt|trans|sent|prompt|label|subtitle|caption|annot|meta", re.IGNORECASE)
_WALKERS = ("folder", "librispeech", "voxceleb")
"""The formats that take the audio of any tree, whatever lists it has."""
_MAX_FOLDERS = 2000
_MAX_NAMED = 5


def right_format(source: Source) -> str | None:
    """A sentence that names the format which the source's path seems to have, if it is another."""
    path, stated = source.path, source.options.format
    with suppress(ArkwrightError, OSError):
        tree = _tree(path) if os.path.isdir(path) else {}
        found = sources_in(path, tree) if tree else list_sources(path)
        # A list that was not understood is no reason to read the audio without it.
        lists = (file for file in _text_files(tree) if not file.lower().endswith((".txt", ".lab")))
        if found and found[0]["format"] == "folder" and any(lists):
            return None
        if found and found[0]["format"] != stated:
            return f"This looks like another format than {stated}: try {_spell(found, source)}"
    return None


def misread_as(source: Source, first: Utterance) -> str | None:
    """As `right_format`, for a list that gives utterances, but not its own."""
    if first.audio.is_command or os.path.exists(first.audio.location):
        return None
    if source.options.audio_root or not os.path.isfile(source.path):
        return None
    # `kaldi` takes any lines of two words, and `table` takes Common Voice's without its clips.
    for found in list_sources(source.path):
        if found["format"] != source.options.format and os.path.exists(first_audio(found) or ""):
            return right_format(source)
    return None


def audio_only(source: Source, sample: Utterance | None) -> str:
    """The warning for a source without transcripts. `sample` is one of its utterances."""
    said = f"{source.path}: no transcripts were read, so this source is audio only."
    fields = (sample and sample.fields) or {}
    if names := [n for n, v in fields.items() if _is_sentence(n, v) and n != "speaker"]:
        said += f" These fields look like text: {', '.join(names[:_MAX_NAMED])}."
    with suppress(ArkwrightError, OSError):
        said += _passed_over(source)
    if source.options.format != "voxceleb":
        said += " If audio only is meant, set `transcripts: false`."
    return said


def _is_sentence(name: str, value: object) -> bool:
    return isinstance(value, str) and (" " in value or _TEXT_NAME.search(name) is not None)


def _passed_over(source: Source) -> str:
    """Only the files that are named are watched: the folder above may be the project's."""
    path, above = os.path.normpath(source.path), parent(source.path)
    tree = _tree(path) if os.path.isdir(path) else {}
    around: Tree = {}
    with suppress(ArkwrightError, OSError):
        folders, around[above] = list_folder(above)
        for name in filter(_TEXT_NAME.search, folders):
            around |= _tree(os.path.join(above, name))
    likely = list(_text_files(tree)) or [file for file in _text_files(around) if file != path]
    if not likely:
        return ""
    kinds = Counter(split_suffix(file)[1] for file in likely)
    # A few lists say more than the first few of a thousand files of one kind.
    likely.sort(key=lambda file: kinds[split_suffix(file)[1]])
    for file in likely[:_MAX_NAMED]:
        source.watch(file)
    more = f" and {len(likely) - _MAX_NAMED:,} more" if len(likely) > _MAX_NAMED else ""
    said = f" Transcripts may be in {', '.join(likely[:_MAX_NAMED])}{more}."
    if source.options.format in _WALKERS:
        useless = {source.options.format, "voxceleb", "shards"}
        if not kinds.keys() & {"txt", "lab"}:
            useless.add("folder")
        for found in (sources_in(path, tree), sources_in(above, around)):
            if found and found[0]["format"] not in useless:
                return f"{said} To read them, try {_spell(found, source)}."
    return said


def _tree(top: str) -> Tree:
    return {folder: files for folder, _, files in islice(walk(top), _MAX_FOLDERS)}


def _text_files(tree: Tree) -> Iterator[str]:
    for folder, names in tree.items():
        for name in names:
            suffix = split_suffix(name.removesuffix(".gz"))[1]
            is_text = suffix in _TEXT_SUFFIXES or (
                suffix in ("", "data") and _TEXT_NAME.match(name)
            )
            if is_text and not DOCUMENT.match(name):
                yield os.path.normpath(os.path.join(folder, name))


def _spell(found: list[Found], source: Source) -> str:
    first = next((it for it in found if "train" in os.path.basename(it["path"])), found[0])
    if source.options.archive:
        return f"`format: {first['format']}`"
    return f"`format: {first['format']}` with `path: {first['path']}`"
