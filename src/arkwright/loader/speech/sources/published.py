"""What lies beside shards at URLs: their list, manifest, vocabulary and statistics."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from arkwright.corpora.fetch.objects import look_up
from arkwright.corpora.fetch.urls import NotThere, above, below, public
from arkwright.errors import ArkwrightError
from arkwright.text import Tokenizer, load_tokenizer
from arkwright.text.saved import HUGGINGFACE_MODEL, PIECE_MODEL, SETTINGS, UNITS


@contextmanager
def fetched(url: str, neighbours: Iterable[str]) -> Iterator[Path]:
    """A temporary copy of a file, beside those of its neighbours that exist."""
    folder = above(url)
    with TemporaryDirectory() as here:
        _fetch(url, path := Path(here, public(url).rpartition("/")[2] or "index"))
        for name in neighbours:
            with suppress(NotThere):
                _fetch(below(folder, name), Path(here, name))
        try:
            yield path
        except ArkwrightError as error:
            raise ArkwrightError(str(error).replace(here, public(folder))) from None


def on_disk(place: Path | str) -> AbstractContextManager[Path]:
    """A string is a URL."""
    return nullcontext(place) if isinstance(place, Path) else fetched(place, [])


def tokenizer_at(url: str) -> Tokenizer:
    with fetched(below(url, SETTINGS), [UNITS, PIECE_MODEL, HUGGINGFACE_MODEL]) as settings:
        return load_tokenizer(settings.parent)


def _fetch(url: str, path: Path) -> None:
    from arkwright.corpora.fetch.download import download_listed

    if (file := look_up(url)) is None:
        raise ArkwrightError(f"{public(url)} is a folder, where a file is needed.")
    download_listed(file, path)
