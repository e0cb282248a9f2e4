"""The files that a configuration names, and the check that no run writes over one."""

import os
from collections.abc import Iterable, Iterator, Set
from pathlib import Path
from typing import NamedTuple

from arkwright.config.workflow import Config
from arkwright.errors import ConfigError
from arkwright.text.parallel.files import matches


class Named(NamedTuple):
    key: str
    path: str
    step: str
    """The one that reads it."""


def named_files(config: Config) -> Iterator[Named]:
    yield from (Named("vocab", path, "fit_vocab") for path in config.vocab.files())
    yield from (Named("text", path, "plan_source") for path in config.text.files())
    for name, split in config.splits.items():
        yield from (Named(f"splits.{name}.select", it, "plan_split") for it in split.select.files())
        for number, source in enumerate(split.sources):
            key = f"splits.{name}.sources.{number}"
            if source.archive is None and source.path is not None and not source.listed_url:
                yield Named(key, source.path, "plan_source")
            elif source.archive is not None and not source.is_remote:
                yield Named(key, source.archive, "unpack")
    for name, corpus in config.parallel.items():
        key, texts = f"parallel.{name}", map(corpus.text_of, corpus.sides)
        yield from (Named(f"{key}.vocab", path, "parallel_fit") for path in corpus.vocab.files())
        yield from (Named(key, path, "parallel_clean") for it in texts for path in it.files())
        for part, files in corpus.splits.items():
            paths = (path for it in (*files.tsv, *files.src, *files.trg) for path in matches(it))
            yield from (Named(f"{key}.splits.{part}", path, "parallel_plan") for path in paths)


def check_apart(
    named: list[Named], root: Path, wanted: Set[str], recorded: Set[str], whole: Iterable[str] = ()
) -> None:
    """`wanted` names what the run may write, and `recorded` what earlier runs wrote.

    In the folders `whole`, it may write or remove files of any name.
    """
    outputs = {_entry(root / name): name for name in wanted | recorded}
    ours = [(root / name).resolve() for name in ("store", "logs", *whole)]
    for key, given, _ in named:
        path = Path(given).resolve()
        if any(map(path.is_relative_to, ours)):
            raise _among_results(key, given, root)
        if path.is_dir():
            _check_folder(key, given, root, outputs, recorded)
        elif _entry(Path(given)) in outputs or path in outputs:
            raise _among_results(key, given, root)


def _check_folder(
    key: str, given: str, root: Path, outputs: dict[Path, str], recorded: Set[str]
) -> None:
    folder, real_root = Path(given).resolve(), root.resolve()
    for path, name in outputs.items():
        is_through_a_link = path.is_relative_to(folder) and not path.is_relative_to(real_root)
        is_theirs = is_through_a_link and name not in recorded and os.path.lexists(path)
        if is_theirs or (path.parent == folder != real_root):
            raise ConfigError(
                f"{key}: the results would overwrite files of {given}, as {root / name} is "
                f"{path}. Choose another `output`, or remove the link."
            )
    # A data directory is often made of links to another's tables.
    for path in {folder / output.name for output in outputs}:
        if path.is_symlink() and path.resolve() in outputs:
            raise _among_results(key, str(Path(given, path.name)), root)


def _entry(path: Path) -> Path:
    """What replacing `path` would replace: a link itself, and not what it leads to."""
    return path.parent.resolve() / path.name


def _among_results(key: str, path: str, root: Path) -> ConfigError:
    return ConfigError(
        f"{key}: {path} is among the results, which are written anew. "
        f"Copy it out of {root}, and name the copy."
    )
