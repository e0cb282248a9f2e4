"""`open_results`: a results folder from Python. It writes nothing."""

import logging
import os
import struct
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import kaldiio
import numpy as np
import pandas as pd
import pyarrow as pa

import arkwright.features
from arkwright.errors import ArkwrightError
from arkwright.features.options import FeatureOptions
from arkwright.formats.ark import Location
from arkwright.formats.binary import ArkError, located
from arkwright.formats.tables import load_keyed, read_keyed
from arkwright.formats.textfile import read_lines
from arkwright.loader import SpeechLoader
from arkwright.loader.speech.project import PROVENANCE, read_project_settings
from arkwright.manifest.audio import AUDIO_COLUMNS, decode_again, has_lossless_shard, read_samples
from arkwright.manifest.moved import OwnList, find_stored
from arkwright.manifest.reader import Row, read_batches

if TYPE_CHECKING:
    from webdataset import WebDataset

logger = logging.getLogger(__name__)

_MANIFEST = "manifest.parquet"
_HEAD_ROWS = 1000
_LOADER_SOURCES = ("shards.list", "data.list", "feats.scp")
_MATRIX_STARTS = (b"\0BFM ", b"\0BCM ")
_REMEDIES = {
    "shards.list": "Set shards.enabled if it is off, and run `snakemake shards`.",
    "data.list": "Run `snakemake lists`. With raw_lists off, pass `source='feats.scp'`.",
    "feats.scp": "Set features.enabled if it is off, and run `snakemake features`.",
    "settings.json": "Run `snakemake vocab`, or pass `tokenizer`.",
    PROVENANCE: "It holds the feature settings, and a whole run of snakemake writes it.",
}
_RERUN = "Run snakemake with no target, then open the results again."


class NotFound(ArkwrightError, KeyError):
    """An unknown split, key or column."""

    def __str__(self) -> str:
        return self.args[0]  # KeyError would put it in quotes


def open_results(folder: str | os.PathLike[str] = "results") -> "Results":
    """The speech splits of a results folder, by name."""
    return Results(Path(folder).absolute())


class Results(dict[str, "Split"]):
    def __init__(self, root: Path) -> None:
        self.path = root
        folders = sorted(manifest.parent for manifest in root.glob(f"*/{_MANIFEST}"))
        super().__init__({folder.name: Split(folder) for folder in folders})
        if not root.is_dir():
            raise ArkwrightError(f"There is no folder {root}.")
        if not folders:
            raise ArkwrightError(
                f"{root} holds no speech split. Name the workflow's `output` folder, after a run "
                "of `snakemake lists` at least."
            )

    def __missing__(self, name: str) -> "Split":
        raise NotFound(f"{self.path} has no split {name!r}, only {', '.join(self)}.")

    def __repr__(self) -> str:
        return f"<Results {self.path}: {', '.join(self)}>"


class Split(Collection[str]):
    """A split's keys, speed copies included, and the ways to their data."""

    def __init__(self, folder: Path) -> None:
        self.path, self.name, self._root = folder, folder.name, folder.parent
        self._tables: dict[str, dict[str, str]] = {}

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key in self._keys

    def __repr__(self) -> str:
        return f"<Split {self.path}>"

    @cached_property
    def sample_rate(self) -> int:
        return self._first("sample_rate")

    def to_pandas(self, columns: str | Iterable[str] | None = None) -> pd.DataFrame:
        """The manifest, or these of its columns: a row for each key."""
        return self._read([columns] if isinstance(columns, str) else columns).to_pandas()

    def audio(self, key: str) -> np.ndarray:
        """The int16 samples that the key's features were computed from."""
        row = self._row(key)
        try:
            if self._shards_are_lossless:
                samples = read_samples(self._root, row)
            else:
                samples = decode_again(self._root, row, lambda key: self._entry("wav.scp", key))
            if len(samples) != row["num_samples"]:
                raise ArkwrightError(f"it has {len(samples)} samples, not {row['num_samples']}")
        except ArkwrightError as error:
            raise ArkwrightError(f"{self.path}: no audio for {key}: {error}") from None
        return samples.copy()  # the decoder's may be read-only

    def features(self, key: str) -> np.ndarray:
        """The stored float32 matrix, frames x bins."""
        frames = self._row(key)["num_frames"]
        location = Location.parse(self._entry("feats.scp", key))
        matrix = _load_matrix(location._replace(path=find_stored(self._root, location.path)), key)
        if len(matrix) != frames:
            raise self._out_of_step("feats.scp")
        return matrix

    def loader(
        self, config: Mapping[str, Any] | None = None, *, source: str | None = None, **options: Any
    ) -> SpeechLoader:
        """A loader with this project's rate, features and tokenizer, and `config` over them.

        `source` names one of the split's lists: by default `shards.list`, or without shards
        `data.list`. `options` are the loader's `tokenizer`, `rank`, `world_size` and `seed`.
        """
        source = source or ("shards.list" if self._first("shard") else "data.list")
        if source not in _LOADER_SOURCES:
            raise ArkwrightError(f"source is one of {', '.join(_LOADER_SOURCES)}, not {source!r}.")
        config = dict(config or {})
        config["audio"] = _over({"sample_rate": self.sample_rate}, config.get("audio", {}))
        if source == "shards.list":
            self._shards()
        if source == "feats.scp":
            self._entry(source, self._keys[0])
        elif isinstance(features := config.get("features", {}), Mapping):
            ours = _Head(self.path).feature_settings()
            is_same_type = features.get("type", ours["type"]) == ours["type"]
            config["features"] = _over(ours, features) if is_same_type else features
        if "tokenizer" not in options:
            options["tokenizer"] = _required(self._root / "vocab/settings.json").parent
        return SpeechLoader(OwnList(_required(self.path / source)), config=config, **options)

    def webdataset(self, **options: Any) -> "WebDataset":
        """A `webdataset.WebDataset` over the shards, with your keys; `options` are its own."""
        import webdataset  # it imports torch, which takes seconds

        dataset = webdataset.WebDataset(self._shards(), **{"shardshuffle": False} | options)
        # Its opener takes a path for a URL, and would cut it at a `#`, `?` or `;`.
        dataset.pipeline = [
            partial(_open_shards, stage.handler)
            if isinstance(stage, webdataset.cache.StreamingOpen)
            else stage
            for stage in dataset.pipeline
        ]
        return dataset.compose(_with_users_keys)

    def _read(self, columns: Iterable[str] | None) -> pa.Table:
        path = self.path / _MANIFEST
        names = next(read_batches(path)).schema.names
        columns = names if columns is None else list(columns)
        if unknown := [name for name in columns if name not in names]:
            raise NotFound(f"{path} has no column {unknown[0]!r}, only {', '.join(names)}.")
        return pa.Table.from_batches(self._batches(columns)).select(columns)

    def _batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        return read_batches(self.path / _MANIFEST, columns)

    def _first(self, column: str) -> Any:
        return next(self._batches([column]))[column][0].as_py()

    def _load_table(self, path: Path) -> dict[str, str]:
        return load_keyed(path)

    @cached_property
    def _rows(self) -> pa.Table:
        return self._read([*AUDIO_COLUMNS, "num_frames"])

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(self._rows["key"].to_pylist(), dtype=object)

    def _row(self, key: str) -> Row:
        if key not in self:
            hint = "Rejected ones are in rejects.jsonl" if isinstance(key, str) else "Keys are text"
            raise NotFound(f"Split {self.name} has no key {key!r}. {hint}.")
        return self._rows.slice(self._keys.get_loc(key), 1).to_pylist()[0]

    @cached_property
    def _shards_are_lossless(self) -> bool:
        return has_lossless_shard(self._root, self._row(self._keys[0]))

    def _entry(self, table: str, key: str) -> str:
        if table not in self._tables:
            entries = self._load_table(_required(self.path / table))
            if list(entries) != self._keys.tolist():
                raise self._out_of_step(table)
            self._tables[table] = entries
        return self._tables[table][key]

    def _shards(self) -> list[str]:
        listed = [line for _, line in read_lines(_required(self.path / "shards.list"))]
        columns = (batch["shard"] for batch in self._batches(["shard"]))
        if set(listed) != {shard for column in columns for shard in column.unique().to_pylist()}:
            raise self._out_of_step("shards.list")
        return [find_stored(self._root, shard) for shard in listed]

    def _out_of_step(self, name: str) -> ArkwrightError:
        return ArkwrightError(f"{self.path / name} does not match {_MANIFEST} beside it. {_RERUN}")


class _Head(Split):
    """A split's first keys, which tell its settings without the cost of reading it all."""

    def _batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        room = _HEAD_ROWS
        for batch in super()._batches(columns):
            yield batch[:room]
            if (room := room - len(batch)) <= 0:
                return

    def _load_table(self, path: Path) -> dict[str, str]:
        return {key: rest for _, key, rest in islice(read_keyed(path), _HEAD_ROWS)}

    def feature_settings(self) -> dict[str, Any]:
        """Those of the last whole run, unless a single target has since been run with others."""
        path = _required(self._root / PROVENANCE)
        if (project := read_project_settings(self._root)) is None:
            raise ArkwrightError(f"{path} is damaged. {_RERUN}")
        rate, seed, settings = project
        options = FeatureOptions.parse(settings, f"features in {path}")
        rows = [self._row(key) for key in self._keys[:: -(-len(self) // 3)]]
        if rate != self.sample_rate or not all(self._fits(row, options, seed) for row in rows):
            raise ArkwrightError(
                f"The settings in {path} are not those that {self.path} was made with. {_RERUN}"
            )
        return settings

    def _fits(self, row: Row, options: FeatureOptions, seed: int) -> bool:
        """No public file says what made the stored features, so some are computed again."""
        key, rate = row["key"], row["sample_rate"]
        if options.num_frames(row["num_samples"], rate) != row["num_frames"]:
            return False
        if not (self.path / "feats.scp").exists():
            return True
        self._entry("feats.scp", key)
        try:
            stored, samples = self.features(key), self.audio(key)
        except ArkwrightError as error:  # as when only the Opus shards were copied
            logger.warning("The settings in provenance.json cannot be checked: %s", error)
            return True
        compute = getattr(arkwright.features, options.type)
        ours = compute(samples, rate, seed=seed, key=key, **options.model_dump(exclude={"type"}))
        # Compression is off by a thousandth of a column's range on average; engines round less.
        limit = 2e-3 * np.ptp(stored, axis=0).mean() + 1e-4 * np.abs(stored).max()
        return ours.shape == stored.shape and np.abs(ours - stored).mean() <= limit


def _required(path: Path) -> Path:
    if not path.exists():
        raise ArkwrightError(f"There is no {path}. {_REMEDIES.get(path.name, _RERUN)}")
    return path


def _over(ours: Mapping[str, Any], theirs: Any) -> Any:
    """What is no mapping is left for the loader to refuse."""
    return {**ours, **theirs} if isinstance(theirs, Mapping) else theirs


def _load_matrix(location: Location, key: str) -> np.ndarray:
    """kaldiio would run a command or load a pickle, so it gets an open file that holds neither."""
    with located(f"{location.path}:{location.offset}, key {key}"), location.open() as file:
        if file.read(5) not in _MATRIX_STARTS or location.range is not None:
            raise ArkError("this is not a matrix that the workflow wrote; try `arkwright verify`")
        try:
            matrix = kaldiio.load_mat(f"ark:{location.offset}", fd_dict={"ark": file})
        except (AssertionError, ValueError, MemoryError, OverflowError, struct.error):
            raise ArkError("the matrix is damaged or cut short; try `arkwright verify`") from None
    return np.array(matrix, np.float32, order="C")


def _open_shards(
    handler: Callable[[Exception], bool], shards: Iterable[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    for shard in shards:
        try:
            with open(shard["url"], "rb") as stream:
                yield shard | {"stream": stream, "local_path": shard["url"]}
        except OSError as error:
            if not handler(error):
                return


def _with_users_keys(samples: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    return (sample | {"__key__": unquote(sample["__key__"])} for sample in samples)
