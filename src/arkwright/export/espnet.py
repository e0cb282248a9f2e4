"""ESPnet's dump folders, token list, shapes and statistics."""

from pathlib import Path

from arkwright.config import Config
from arkwright.export.base import Export, ExportJob
from arkwright.settings import Settings


class Options(Settings):
    pass


def describe(config: Config, options: Options) -> Export:
    splits = sorted(config.splits)
    return Export([f"{split}/manifest.parquet" for split in splits], ["splits"], {"splits": splits})


def export(job: ExportJob, folder: Path, options: Options, splits: list[str]) -> None:
    job.write_lines(folder / "splits", splits)
