"""Finds the model that the options name, and loads it."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from arkwright.errors import ArkwrightError
from arkwright.hashing import digest, file_checksum
from arkwright.recognition.models.failures import first_line
from arkwright.recognition.models.options import RecogniserOptions

if TYPE_CHECKING:
    from arkwright.recognition.models.base import Recogniser

_PACKAGES = ("torch", "transformers", "huggingface_hub", "silero_vad")
# Weights, settings and vocabularies; not a README, or the optimiser's state in a checkpoint.
_MODEL_FILES = (
    "*.json",
    "*.safetensors",
    "pytorch_model*.bin",
    "adapter.*.bin",
    "*.model",
    "merges.txt",
)


def require_extra() -> None:
    """Say what to install, if anything is missing. This imports none of it."""
    if missing := [name for name in _PACKAGES if find_spec(name) is None]:
        raise ArkwrightError(
            f"Recognising speech needs {', '.join(missing)}. Install the extra `models`: "
            "pip install 'arkwright[models]', or in a clone, pip install -e '.[models]'"
        )


def identify(options: RecogniserOptions) -> str:
    """The model's revision: its commit on the Hub, or a digest of its folder's files."""
    folder = _config_file(options).parent
    if not Path(options.model).is_dir():
        return folder.name
    return digest({path.name: file_checksum(path) for path in model_files(options)})


def model_files(options: RecogniserOptions) -> list[Path]:
    """The files that a model in a folder is made of. A model on the Hub has none."""
    folder = Path(options.model)
    return sorted({path for pattern in _MODEL_FILES for path in folder.glob(pattern)})


def load_recogniser(options: RecogniserOptions) -> "Recogniser":
    config_file = _config_file(options)
    commit = None if Path(options.model).is_dir() else config_file.parent.name
    try:
        kind = json.loads(config_file.read_bytes())["model_type"]
    except (ValueError, KeyError, TypeError):
        raise ArkwrightError(
            f"recogniser.model: {config_file} does not describe a model of transformers"
        ) from None
    if kind == "whisper":
        from arkwright.recognition.models.whisper import WhisperRecogniser

        return WhisperRecogniser(options, commit)
    from arkwright.recognition.models.ctc import CtcRecogniser

    return CtcRecogniser(options, commit, kind)


def _config_file(options: RecogniserOptions) -> Path:
    require_extra()
    folder = Path(options.model)
    if not folder.is_dir():
        return _config_from_hub(options)
    if options.revision:
        raise ArkwrightError(
            f"recogniser.revision is for models on the Hub, and {folder} is a folder. Leave it out."
        )
    if not (folder / "config.json").is_file():
        raise ArkwrightError(
            f"recogniser.model: the folder {folder} has no config.json. "
            "Write the model and its processor there with `save_pretrained` of transformers."
        )
    return folder / "config.json"


def _config_from_hub(options: RecogniserOptions) -> Path:
    """The cache comes first: a run needs no network, and an upload to the Hub redoes nothing."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(options.model, "config.json", revision=options.revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(options.model, "config.json", revision=options.revision))
    except Exception as error:  # Those of the Hub, of its HTTP client and of the disk.
        revision = f" at revision {options.revision!r}" if options.revision else ""
        raise ArkwrightError(
            f"recogniser.model: {options.model!r} is not a folder, and could not be fetched from "
            f"the Hugging Face Hub{revision}: {first_line(error)}\n"
            "Check the name; for a private model, run `hf auth login`. Without a network, run "
            "`hf download NAME --local-dir FOLDER` elsewhere, and name that folder."
        ) from None
