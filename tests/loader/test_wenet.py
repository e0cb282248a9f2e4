"""The converter of WeNet's and OSUM's settings."""

import kaldiio
import numpy as np
import pytest
import yaml
from loader.corpus import Characters, assert_same_batches, keys_of, said, write_lines, write_split

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader import SpeechLoader
from arkwright.loader.speech.wenet import from_collate_conf, from_osum, from_wenet

WENET = """
filter_conf: {max_length: 40960, min_length: 0, token_max_length: 90, max_output_input_ratio: 0.5}
resample_conf: {resample_rate: 8000}
speed_perturb: true
fbank_conf: {num_mel_bins: 40, frame_shift: 12, frame_length: 25, dither: 0.1}
spec_aug_conf: {num_t_mask: 1, num_f_mask: 3, max_t: 40, max_f: 9}
spec_sub: true
spec_sub_conf: {num_t_sub: 4, max_t: 30}
spec_trim: false
spec_trim_conf: {max_t: 50}
shuffle_conf: {shuffle_size: 1500}
sort_conf: {sort_size: 200}
batch_conf: {batch_type: static, batch_size: 20}
"""
OSUM = """
batch_conf: {batch_size: 26, batch_type: dynamic, max_frames_in_batch: 3900, max_seq_in_batch: 1900}
feats_type: log_mel_spectrogram
log_mel_spectrogram_conf: {hop_length: 160, n_fft: 400, num_mel_bins: 80, padding: 320}
filter_conf: {filter_no_extra_info: true, max_seq_len: 900}
language_conf: {limited_langs: [zh]}
eod_id: 151643
split_num: 1
multi_num: 1
continue_data: false
"""
COLLATE = """
wav_distortion_conf:
  wav_dither: 0.1
  wav_distortion_rate: 0.5
  distortion_methods:
    - {name: jag_distortion, method_rate: 0.3, point_rate: 0.1, params: {mask_number: 2}}
feature_extraction_conf:
  {feature_type: fbank, mel_bins: 40, frame_shift: 10, frame_length: 25, using_pitch: false}
feature_dither: 0.2
spec_aug: true
spec_aug_conf: {warp_for_time: true, max_w: 5}
"""


def test_wenet(planned_list):
    config = from_wenet(yaml.safe_load(WENET))
    assert config["masks"] == {
        "time_masks": 1,
        "max_frames": 40,
        "frequency_masks": 3,
        "max_bins": 9,
    }
    assert config["substitution"] == {"count": 4, "max_frames": 30}
    assert config["audio"] == {"sample_rate": 8000, "channel": 0}
    assert config["filter"]["max_tokens_per_frame"] == 0.5
    assert (config["order"]["shuffle_size"], config["order"]["sort_size"]) == (1500, 200)
    assert config["speed"] == {} and "trim" not in config
    shapes = [batch["feats"].shape[::2] for batch in SpeechLoader(planned_list, config=config)]
    assert shapes == [(20, 40)] * 3


def test_wenets_batches_have_its_names(tmp_path):
    spoken = [said(0, 3200, lang="de", task="<AGE>"), said(1, 1600), said(2, 1601)]
    source, conf = write_split(tmp_path, spoken), {"split_with_space": True, "syncbn": True}
    (batch,) = SpeechLoader(source, Characters(), config := from_wenet(conf))
    assert (batch["langs"], batch["tasks"]) == (["de", None, None], ["transcribe"] * 3)
    assert (batch["pcm"].shape, sorted(batch["pcm_length"])) == ((3, 3200), [1600, 1601, 3200])
    others = {k: v for k, v in batch.items() if k not in ("langs", "tasks", "pcm", "pcm_length")}
    assert_same_batches([others], SpeechLoader(source, Characters(), config | {"pad": {}}))
    config = from_wenet({"language_conf": {"limited_langs": ["zh"]}})
    assert next(iter(SpeechLoader(source, config=config)))["langs"] == ["zh"] * 3
    with pytest.raises(ConfigError, match=r"limited_langs: .* never detected"):
        from_wenet({"language_conf": {"limited_langs": ["zh", "en"]}})


@pytest.mark.parametrize("with_audio", [False, True])
def test_wenets_settings_serve_stored_features_too(tmp_path, planned_list, with_audio):
    table = tmp_path / "feats.scp"
    kaldiio.save_ark(str(tmp_path / "a.ark"), {"a": np.ones((10, 23), "f4")}, scp=str(table))
    config = from_wenet({"batch_conf": {"batch_size": 100}, "filter_conf": {"min_length": 0}})
    (batch,) = SpeechLoader([table, *[planned_list] * with_audio], config=config)
    assert "pcm" not in batch and len(batch["langs"]) == 1 + 60 * with_audio


@pytest.mark.parametrize("echat", [False, True])
def test_osums_limits_count_the_end_id_and_no_ratio(tmp_path, echat):
    prompts = write_lines(tmp_path / "prompts.yaml", ["<TRANSCRIBE>: [a]"])
    limits = {"token_min_length": 3, "token_max_length": 5, "max_seq_len": 0}
    limits |= {"min_output_input_ratio": 0.9, "max_output_input_ratio": 0.001}
    conf = {"filter_conf": limits, "eod_id": 7, "prompt_conf_path": str(prompts)}
    source = write_split(tmp_path, [said(count, text="a" * count) for count in range(1, 7)])
    (batch,) = SpeechLoader(source, Characters(), from_osum(conf, echat=echat))
    assert sorted(batch["target_lengths"]) == [3, 4, 5]


# What release 0.1.0 saved after one batch of `osum_loader`, with and without a manifest. Then the
# utterances that it served in the rest of that epoch, and in the next.
RELEASED = {
    True: (
        {"data_and_settings": "c6f103e1b30d5f25"},
        [19, 9, 4, 13, 22, 12, 2, 6, 1],
        [9, 4, 19, 12, 6, 1, 18, 22, 2, 13, 3, 8],
    ),
    False: (
        {"data_and_settings": "4a1e8af66cecf3c1", "rank": 0, "lanes": [[1, 1]], "next_lane": 0},
        [2, 6, 1, 18, 22, 12, 19, 4, 9],
        [8, 12, 2, 22, 6, 1, 3, 13, 18, 19, 4, 9],
    ),
}
AFTER_ONE_BATCH = {"seed": 0, "world_size": 1, "epoch": 0, "consumed": 1}


def osum_loader(folder, manifest=True, echat=False, **changes):
    spoken = [
        said(n, 1200 + 400 * (n % 5), "x" * (1 + n % 6), task="<TRANSCRIBE>", **lang)
        for n in range(24)
        for lang in [{"lang": "en"} if n % 7 else {}]
    ]
    limits = {"token_max_length": 5, "max_output_input_ratio": 0.4, "filter_no_extra_info": True}
    prompts = write_lines(folder / "prompts.yaml", ["<TRANSCRIBE>: [say]"])
    conf = {"filter_conf": limits | changes, "batch_conf": {"batch_size": 3}, "eod_id": 1}
    config = from_osum(conf | {"prompt_conf_path": str(prompts)}, echat=echat)
    return SpeechLoader(write_split(folder, spoken, manifest=manifest), Characters(), config)


def numbers_of(batches):
    return [int(key[2:]) for key in keys_of(batches)]


@pytest.mark.parametrize(("manifest", "echat"), [(True, False), (True, True), (False, False)])
def test_the_releases_osum_states_resume(tmp_path, caplog, manifest, echat):
    state, rest, next_epoch = RELEASED[manifest]
    loader = osum_loader(tmp_path, manifest, echat)
    own_state, own_epoch = loader.state_dict(), numbers_of(loader)
    assert set(own_epoch) != set(next_epoch)
    loader.load_state_dict(AFTER_ONE_BATCH | state)
    assert numbers_of(loader) == rest
    assert '"max_tokens": 5' in caplog.text
    loader.set_epoch(1)
    later = osum_loader(tmp_path, manifest, echat)
    later.load_state_dict(loader.state_dict())
    assert numbers_of(loader) == numbers_of(later) == next_epoch
    loader.load_state_dict(own_state)
    assert numbers_of(loader) == own_epoch


def test_workers_that_had_started_follow_the_releases_osum_state(tmp_path):
    pytest.importorskip("torch")
    from arkwright.loader.torch import TorchLoader

    state, rest, _ = RELEASED[True]
    batches = TorchLoader(osum_loader(tmp_path), num_workers=1, persistent_workers=True)
    list(batches)
    batches.load_state_dict(AFTER_ONE_BATCH | state)
    assert numbers_of(batches) == rest


@pytest.mark.parametrize(("changes", "seed"), [({"token_max_length": 6}, 0), ({}, 1)])
def test_a_refused_osum_state_leaves_the_loader_as_it_was(tmp_path, changes, seed):
    loader = osum_loader(tmp_path, **changes)
    before = loader.state_dict()
    with pytest.raises(ArkwrightError, match="Cannot resume"):
        loader.load_state_dict(AFTER_ONE_BATCH | RELEASED[True][0] | {"seed": seed})
    assert loader.state_dict() == before


def test_echat_has_a_filter_of_its_own():
    names = "min_frames", "max_sequence", "crop_tasks"
    osum, echat = (from_osum({}, echat=echat)["filter"] for echat in (False, True))
    assert [osum[name] for name in names] == [10, 1000, ["<CAPTION>"]]
    assert [echat[name] for name in names] == [0, 942, []]


def test_collate_confs_resample(tmp_path):
    config = from_collate_conf({"feature_extraction_conf": {"resample": 8000, "mel_bins": 23}})
    (batch,) = SpeechLoader(
        write_split(tmp_path, [said(0, 3200)]), config=config | {"pad": {"pcm": True}}
    )
    assert batch["pcm_length"].tolist() == [1600]


def test_osum(tmp_path):
    prompts = write_lines(tmp_path / "prompts.yaml", ["<AGE>: [a]"])
    config = from_osum(yaml.safe_load(OSUM) | {"prompt_conf_path": str(prompts)})
    assert config["batch"] == {"max_frames": 3900, "max_sequence": 1900}
    assert (config["filter"]["max_frames"], config["filter"]["max_sequence"]) == (1200, 900)
    fields = {"task": "<AGE>", "lang": "zh"}
    spoken = [said(0, 3200, "B C", **fields), said(1, text="D", task="<AGE>"), said(2)]
    loader = SpeechLoader(write_split(tmp_path, spoken), Characters(), config)
    (batch,) = loader
    assert batch["target"].tolist() == [[98, 32, 99, 151643], [100, 151643, -100, -100]]
    assert (batch["feats_lengths"].tolist(), loader.dropped) == ([22, 12], {"missing_field": 1})
    assert from_osum({}, echat=True)["text"]["speech_tokens"] == "echat"


def test_collate_conf(planned_list):
    dataset = {"max_length": 900, "batch_type": "dynamic", "max_frames_in_batch": 99, "sort": True}
    config = from_collate_conf(yaml.safe_load(COLLATE), dataset)
    assert (config["time_warp"], config["feature_dither"]) == ({"max_frames": 5}, 0.2)
    assert (config["features"]["dither"], config["distortion"]["probability"]) == (0.1, 0.5)
    assert (config["order"], config["filter"]["max_frames"]) == ({"sort": "all"}, 900)
    assert max(b["feats"].size for b in SpeechLoader(planned_list, config=config)) <= 99 * 40


def test_every_key_that_cannot_be_honoured_is_listed():
    conf = {"cycle": 2, "batch_conf": {"batch_type": "bucket"}, "fbank_conf": {"pitch": 1}, "x": 0}
    with pytest.raises(ConfigError) as raised:
        from_wenet(conf)
    named = {line.split(":")[0].strip() for line in str(raised.value).splitlines()[1:]}
    keys = "cycle", "batch_conf.batch_type", "fbank_conf.pitch", "x"
    assert named == {f"dataset_conf.{key}" for key in keys}


def test_the_default_of_40_cepstra_from_23_bins_fails_before_any_audio():
    with pytest.raises(ConfigError, match=r"num_ceps \(40\) cannot exceed"):
        from_osum({"feats_type": "mfcc"})
