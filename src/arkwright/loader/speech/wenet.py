"""Turn WeNet's and OSUM's loader settings into a SpeechLoader `config`.

Keys that are left out get the defaults that they have there, not ours. Those that their recipes
set and their loaders never read are ignored. A key that cannot be honoured is an error, and one
error lists them all.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from arkwright.errors import ConfigError
from arkwright.loader.speech.options import SpeechOptions

__all__ = ["from_collate_conf", "from_osum", "from_wenet"]

Config = dict[str, Any]

_BY_WEIGHT = "give the list a weight instead, as in SpeechLoader({path: 2})"
_BY_STATE = "resume with load_state_dict instead"
# What OSUM-EChat's filter sets aside, in every sequence, for its chat template.
_ECHAT_TEMPLATE_TOKENS = 58


def from_wenet(dataset_conf: Mapping[str, Any]) -> Config:
    """The `dataset_conf` of WeNet's shard and raw loaders."""
    conf = _Section(dataset_conf, "dataset_conf")
    config = _streaming(conf)
    config["audio"]["channel"] = conf.section("singal_channel_conf").take("channel", 0)
    limits = conf.section("filter_conf")
    config["filter"] = _limits(limits, 10, 10240, 200) | {
        "min_tokens_per_frame": limits.take("min_output_input_ratio", 0.0005),
        "max_tokens_per_frame": limits.take("max_output_input_ratio", 1),
    }
    config["pad"] = {"wenet": {"lang": _only_language(conf.section("language_conf"))}}
    conf.only("cycle", 1, _BY_WEIGHT)
    conf.only("list_shuffle", config["order"]["shuffle"], "`shuffle` covers the list too")
    # The whole list is always shuffled, which is what a large enough buffer does.
    conf.section("list_shuffle_conf").ignore("shuffle_size")
    conf.ignore("split_with_space", "syncbn")
    return _checked(config, conf)


def from_osum(dataset_conf: Mapping[str, Any], *, echat: bool = False) -> Config:
    """The `dataset_conf` of OSUM, or of OSUM-EChat."""
    conf = _Section(dataset_conf, "dataset_conf")
    config = _streaming(conf)
    config |= _osum_filters(conf.section("filter_conf"), echat)
    config["text"] = {
        "osum_cleanup": True,
        "end_id": conf.take("eod_id"),
        "prompts": conf.take("prompt_conf_path", "conf/prompt_config.yaml"),
        "speech_tokens": "echat" if echat else "osum",
        "speech_token_marker": conf.take("speech_token_num", 4097, int) - 1,
    }
    config["pad"] = {"target": -100, "pcm": True}
    conf.only("multi_num", 1, _BY_WEIGHT)
    conf.only("split_num", 1, "give the list a weight of 1 / split_num instead")
    conf.only("continue_data", False, _BY_STATE)
    conf.only("data_recover", False, _BY_STATE)
    conf.ignore("data_recover_conf", "language_conf")
    return _checked(config, conf)


def from_collate_conf(
    collate_conf: Mapping[str, Any], dataset_conf: Mapping[str, Any] | None = None
) -> Config:
    """The two sections that configured WeNet's `format.data` loader until 2021."""
    collate = _Section(collate_conf, "collate_conf")
    dataset = _Section(dataset_conf, "dataset_conf")
    extraction = collate.section("feature_extraction_conf")
    distortion = collate.section("wav_distortion_conf")
    extraction.only("feature_type", "fbank", "that loader computed nothing else")
    extraction.only("using_pitch", False, "there are no pitch features")
    config = _augmentation(collate, masks_by_default=False) | {
        "audio": {"channel": 0, "sample_rate": extraction.take("resample", 16000)},
        "features": {
            "type": "fbank",
            "num_mel_bins": extraction.take("mel_bins", 80),
            "frame_length": extraction.take("frame_length", 25),
            "frame_shift": extraction.take("frame_shift", 10),
            "dither": distortion.take("wav_dither", 0),
            "energy_floor": 0,
        },
        "feature_dither": collate.take("feature_dither", 0),
        "filter": _limits(dataset, 0, 10240, 200),
        "order": {"sort": "all" if dataset.take("sort", True) else "none"},
        "batch": _batch(dataset, default_size=1),
    }
    methods = distortion.take("distortion_methods")
    if (probability := distortion.take("wav_distortion_rate", 0)) and methods:
        config["distortion"] = {"probability": probability, "methods": methods}
    return _checked(config, collate, dataset)


class _Section:
    """A mapping that remembers which of its keys were honoured."""

    def __init__(self, values: Any, name: str) -> None:
        if not isinstance(values, Mapping | None):
            raise ConfigError(f"{name} must be a mapping of keys to values, not {values!r:.60}")
        self._left = dict(values or {})
        self._name = name
        self._sections: list[_Section] = []
        self._refused: list[str] = []

    def take(self, key: str, default: Any = None, kind: type = object) -> Any:
        value = self._left.pop(key, default)
        if not isinstance(value, kind):
            wanted = "a number" if kind is Real else kind.__name__
            raise ConfigError(f"{self._name}.{key} must be {wanted}, not {value!r:.60}")
        return value

    def peek(self, key: str, default: Any) -> Any:
        return self._left.get(key, default)

    def ignore(self, *keys: str) -> None:
        for key in keys:
            self.take(key)

    def section(self, key: str) -> "_Section":
        self._sections.append(_Section(self.take(key), f"{self._name}.{key}"))
        return self._sections[-1]

    def refuse(self, key: str, value: Any, why: str) -> None:
        self._refused.append(f"{self._name}.{key}: {value!r:.60} cannot be honoured; {why}")

    def only(self, key: str, allowed: Any, why: str) -> None:
        if (value := self.take(key, allowed)) != allowed:
            self.refuse(key, value, why)

    def faults(self) -> list[str]:
        unknown = [f"{self._name}.{key}: has no counterpart here" for key in self._left]
        inner = [fault for section in self._sections for fault in section.faults()]
        return self._refused + unknown + inner


def _checked(config: Config, *sections: _Section) -> Config:
    if faults := [fault for section in sections for fault in section.faults()]:
        raise ConfigError("\n  ".join(["Cannot convert these settings:", *faults]))
    SpeechOptions.parse(config, "settings after conversion")
    return config


def _streaming(conf: _Section) -> Config:
    config = _augmentation(conf, masks_by_default=True) | {
        "audio": {"sample_rate": conf.section("resample_conf").take("resample_rate", 16000)},
        **_features(conf),
        "order": {
            "shuffle": conf.take("shuffle", True),
            "shuffle_size": conf.section("shuffle_conf").take("shuffle_size", 10000),
            "sort": "buffer" if conf.take("sort", True) else "none",
            "sort_size": conf.section("sort_conf").take("sort_size", 500),
        },
        "batch": _batch(conf.section("batch_conf"), default_size=16),
        "speakers": conf.section("speaker_conf").take("speaker_table_path"),
    }
    trim = {"max_frames": conf.section("spec_trim_conf").take("max_t", 20)}
    return config | {"trim": trim} if conf.take("spec_trim") else config


def _augmentation(conf: _Section, masks_by_default: bool) -> Config:
    config: Config = {"speed": {}} if conf.take("speed_perturb") else {}
    section = conf.section("spec_aug_conf")
    masks = {
        "time_masks": section.take("num_t_mask", 2),
        "max_frames": section.take("max_t", 50),
        "frequency_masks": section.take("num_f_mask", 2),
        "max_bins": section.take("max_f", 10),
    }
    warps, warp = section.take("warp_for_time"), {"max_frames": section.take("max_w", 80)}
    if conf.take("spec_aug", masks_by_default):
        config |= {"masks": masks, "time_warp": warp if warps else None}
    section = conf.section("spec_sub_conf")
    substitution = {"count": section.take("num_t_sub", 3), "max_frames": section.take("max_t", 20)}
    return config | {"substitution": substitution} if conf.take("spec_sub") else config


def _features(conf: _Section) -> Config:
    framing = {"num_mel_bins": 23, "frame_length": 25, "frame_shift": 10, "dither": 0}
    fbank = framing | {"window_type": "povey"}
    mfcc = framing | {"num_ceps": 40, "low_freq": 20, "high_freq": 0}
    by_type: dict[str, Config] = {}
    for name, defaults in (("fbank", fbank), ("mfcc", mfcc)):
        section = conf.section(f"{name}_conf")
        values = {key: section.take(key, default) for key, default in defaults.items()}
        by_type[name] = {"features": {"type": name, **values}}
    section = conf.section("log_mel_spectrogram_conf")
    section.only("n_fft", 400, "Whisper's window is fixed")
    section.only("hop_length", 160, "Whisper's hop is fixed")
    section.only("pad_or_trim", False, "utterances are padded only to the longest of their batch")
    section.ignore("max_duration")  # It matters only with pad_or_trim.
    by_type["log_mel_spectrogram"] = {
        "features": {"type": "whisper", "num_mel_bins": section.take("num_mel_bins", 80)},
        "trailing_zeros": section.take("padding", 0),
    }
    kind = conf.take("feats_type", "fbank", str)
    if kind not in by_type:
        conf.refuse("feats_type", kind, f"choose one of {', '.join(by_type)}")
    return by_type.get(kind, {})


def _only_language(section: _Section) -> Any:
    """WeNet guesses each row's language among those listed. With one, there is nothing to guess."""
    languages = section.take("limited_langs", [], list)
    if len(languages) > 1:
        why = "languages are never detected: list one, or none to take each row's `lang`"
        section.refuse("limited_langs", languages, why)
    return languages[0] if languages else None


def _limits(section: _Section, min_frames: int, max_frames: int, max_tokens: int) -> Config:
    return {
        "min_frames": section.take("min_length", min_frames),
        "max_frames": section.take("max_length", max_frames),
        "min_tokens": section.take("token_min_length", 1, Real),
        "max_tokens": section.take("token_max_length", max_tokens, Real),
    }


def _osum_filters(section: _Section, echat: bool) -> Config:
    """OSUM's filter, and where that of release 0.1.0 differed, whose states must still resume."""
    shortest = section.peek("min_length", 0 if echat else 10)
    limits = _limits(section, 10, 1200, 250)
    sequence = section.take("max_seq_len", 1000, Real)
    needs_fields = section.take("filter_no_extra_info")
    released = limits | {
        "min_tokens_per_frame": section.take("min_output_input_ratio", 0),
        "max_tokens_per_frame": section.take("max_output_input_ratio"),
        "max_sequence": sequence,
        "required": ["task", "lang"] if needs_fields else [],
        "crop_tasks": ["<CAPTION>"],
    }
    ours = limits | {
        "min_frames": shortest,
        # OSUM's token limits count the end id, and ours do not.
        "min_tokens": max(limits["min_tokens"] - 1, 0),
        "max_tokens": limits["max_tokens"] - 1,
        "max_sequence": sequence - echat * _ECHAT_TEMPLATE_TOKENS if sequence > 0 else None,
        "required": ["task"] if needs_fields else [],
        "crop_tasks": [] if echat else ["<CAPTION>"],
    }
    former = {key: value for key, value in released.items() if value != ours.get(key)}
    return {"filter": ours, "former_filter": former}


def _batch(section: _Section, default_size: int) -> Config:
    kind = section.take("batch_type", "static")
    size = {"size": section.take("batch_size", default_size)}
    budgets = {
        "max_frames": section.take("max_frames_in_batch", 12000),
        "max_sequence": section.take("max_seq_in_batch"),
    }
    if kind not in ("static", "dynamic"):
        section.refuse("batch_type", kind, "choose static or dynamic")
    return budgets if kind == "dynamic" else size
