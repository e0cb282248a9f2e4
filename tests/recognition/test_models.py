"""The recognisers and the voice detector: real ones, and other kinds with random weights."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from workflow_support import ROOT

from arkwright.errors import ArkwrightError
from arkwright.recognition.compare import error_rate
from arkwright.recognition.labelling import transcribe
from arkwright.recognition.models import RecogniserOptions, load_recogniser
from arkwright.recognition.voice import cut_by_voice, find_speech
from arkwright.recognition.words import SAMPLE_RATE, Cutting, Piece, text_of

pytestmark = pytest.mark.models
SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
CONVOLUTIONS = {"conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2}
LETTERS = {"<pad>": 0, "<unk>": 1, "|": 2, "a": 3, "b": 4}


def load(model, **options):
    return load_recogniser(RecogniserOptions(model=str(model), **options))


def plain(text):
    return re.sub(r"[^a-z0-9 ]", "", text.lower())


def is_like(text, heard):
    """Small models mishear, but the ends show whether words are in their place."""
    said, written = plain(text).split(), plain(heard).split()
    return (said[0], said[-1]) == (written[0], written[-1]) and error_rate(text, heard) < 0.25


@pytest.fixture(scope="module")
def sentences():
    """Samples and text."""
    (listing,) = ROOT.glob("demo/librispeech/train/101/*/*.trans.txt")
    folder = listing.parent
    lines = (line.split(" ", 1) for line in listing.read_text().splitlines())
    return [
        (soundfile.read(folder / f"{key}.flac", dtype="float32")[0], text) for key, text in lines
    ]


@pytest.fixture(scope="module")
def wav2vec2():
    return load("facebook/wav2vec2-base-960h")


@pytest.fixture(scope="module")
def whisper():
    return load("openai/whisper-tiny")


def music(seconds):
    """Three voices of plucked notes."""
    random, time = np.random.default_rng(0), np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    pitches = 110 * 2 ** (random.choice([0, 2, 4, 7, 9], (2 * seconds, 3)) / 12 + np.arange(3))
    tones = sum(np.sin(2 * np.pi * n * pitches[..., None] * time) / n for n in range(1, 8))
    return (0.05 * tones.sum(axis=1) * np.exp(-3 * time)).ravel().astype(np.float32)


@pytest.mark.parametrize("name", ["wav2vec2", "whisper"])
def test_words_are_heard_once_and_in_their_place_across_windows(
    name, request, sentences, monkeypatch
):
    model = request.getfixturevalue(name)
    monkeypatch.setattr(model, "window", 9)
    monkeypatch.setattr(model, "overlap", 4)
    clips = [np.pad(samples, (0, SAMPLE_RATE // 2)) for samples, _ in sentences[:4]]
    assert sum(map(len, clips)) > 10 * SAMPLE_RATE
    (words,) = model.hear([np.concatenate(clips)])
    assert abs(len(words) - sum(len(text.split()) for _, text in sentences[:4])) <= (
        name == "whisper"
    )
    bounds = np.cumsum([0, *map(len, clips)]) / SAMPLE_RATE - 0.25
    for (_, text), (start, end) in zip(sentences, pairwise(bounds), strict=False):
        inside = [word for word in words if start <= (word.start + word.end) / 2 < end]
        assert is_like(text, text_of(inside))


@pytest.mark.parametrize("name", ["wav2vec2", "whisper"])
def test_words_do_not_depend_on_the_batch(name, request, sentences, monkeypatch):
    model = request.getfixturevalue(name)
    clips = [sentences[0][0][:24000], sentences[1][0][:17000], sentences[2][0][:12000]]
    alone = model.hear(clips)
    monkeypatch.setattr(model, "batch_seconds", 100)
    for one, other in zip(alone, model.hear(clips), strict=True):
        assert one and text_of(one) == text_of(other)
        np.testing.assert_allclose(
            [word[1:] for word in one], [word[1:] for word in other], atol=0.021
        )


def test_whisper_finds_the_language_or_is_told(whisper, reference_data):
    samples, _ = soundfile.read(
        reference_data / "real/aishell-BAC009S0724W0121.wav", dtype="float32"
    )
    (words,) = whisper.hear([samples])
    assert re.fullmatch(r".州市\w+分析。?", text_of(words)) and len(words) > 10
    assert text_of(load("openai/whisper-tiny", language="en").hear([samples])[0]) != text_of(words)


def test_what_whisper_writes_for_silence_noise_and_music_is_refused(whisper):
    noise = np.random.default_rng(0).normal(0, 0.05, 8 * SAMPLE_RATE).astype(np.float32)
    clips = [0 * noise, noise, music(8)]
    heard = whisper.hear(clips)
    assert any(heard)
    for clip, words in zip(clips, heard, strict=True):
        pieces, (left_out,) = transcribe(Cutting([Piece(0, 8)], []), words, find_speech(clip))
        assert not pieces and left_out.reason == ("invented_text" if words else "no_speech")


def test_speech_between_music_is_cut_out_and_labelled(whisper, sentences):
    samples = np.concatenate([music(4), sentences[0][0], music(8), sentences[1][0], music(3)])
    speech, (heard,) = find_speech(samples), whisper.hear([samples])
    cutting = transcribe(cut_by_voice(speech, len(samples) / SAMPLE_RATE, 1, 30), heard, speech)
    for piece, (clip, text) in zip(cutting.pieces, sentences[:2], strict=True):
        assert is_like(text, piece.text)
        assert piece.end - piece.start == pytest.approx(len(clip) / SAMPLE_RATE, abs=0.7)


def save_random(folder, kind, tokenizer, extractor, **config):
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, **{"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id, **config}
    )
    model = transformers.AutoModelForCTC.from_config(config)
    for part in (model, tokenizer, extractor):
        part.save_pretrained(folder)
    return model


def letter_tokenizer(folder, vocabulary, **options):
    from transformers import Wav2Vec2CTCTokenizer

    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    return Wav2Vec2CTCTokenizer(folder / "vocab.json", bos_token=None, eos_token=None, **options)


def piece_tokenizer():
    from tokenizers import Tokenizer, decoders, models
    from transformers import PreTrainedTokenizerFast

    pieces = Tokenizer(models.BPE({"<unk>": 0, "▁a": 1, "b": 2, "▁ab": 3, "<pad>": 4}, []))
    pieces.decoder = decoders.Metaspace()
    return PreTrainedTokenizerFast(tokenizer_object=pieces, pad_token="<pad>", unk_token="<unk>")


@pytest.mark.parametrize("kind", ["hubert", "wavlm", "wav2vec2-bert"])
def test_other_architectures_and_vocabularies(kind, tmp_path, sentences):
    import transformers

    extractor, sizes = transformers.Wav2Vec2FeatureExtractor(), SMALL | CONVOLUTIONS
    tokenizer = letter_tokenizer(tmp_path, LETTERS)
    if kind == "wavlm":
        tokenizer = letter_tokenizer(tmp_path, {"<pad>": 0, "<unk>": 1, "|": 2, "北": 3, "风": 4})
    elif kind == "wav2vec2-bert":
        tokenizer, extractor = piece_tokenizer(), transformers.SeamlessM4TFeatureExtractor()
        sizes = SMALL
    save_random(tmp_path, kind, tokenizer, extractor, **sizes)
    model, clip = load(tmp_path), sentences[0][0]
    words, _ = model.hear([clip, clip[:1]])
    assert model.alphabet == set("".join(word.text for word in words))
    assert model.alphabet == set("北风" if kind == "wavlm" else "ab")
    assert len(words) > 5 and (kind != "wavlm" or {len(word.text) for word in words} == {1})
    assert len(clip) / 2 < words[-1].end * SAMPLE_RATE <= len(clip)


def test_an_adapter_for_each_language(tmp_path, sentences):
    import safetensors.torch
    import torch
    import transformers

    greek = {"<pad>": 0, "<unk>": 1, "|": 2, "α": 3, "β": 4, "γ": 5}
    tokenizer = letter_tokenizer(tmp_path, {"eng": LETTERS, "ell": greek}, target_lang="eng")
    sizes = SMALL | CONVOLUTIONS | {"adapter_attn_dim": 4, "do_stable_layer_norm": True}
    model = save_random(
        tmp_path, "wav2vec2", tokenizer, transformers.Wav2Vec2FeatureExtractor(), **sizes
    )
    only_gamma = {"lm_head.weight": torch.zeros(6, 16), "lm_head.bias": torch.arange(6.0)}
    safetensors.torch.save_file(
        model._get_adapters() | only_gamma, tmp_path / "adapter.ell.safetensors"
    )
    assert load(tmp_path).alphabet == set("ab")
    assert text_of(load(tmp_path, language="ell").hear([sentences[0][0]])[0]) == "γ"
    with pytest.raises(ArkwrightError, match="no adapter for 'el'; the nearest is 'ell'"):
        load(tmp_path, language="el")


def test_models_that_cannot_be_used_say_why(tmp_path, monkeypatch):
    import torch
    import transformers

    parts = letter_tokenizer(tmp_path, LETTERS), transformers.Wav2Vec2FeatureExtractor()
    model = save_random(tmp_path, "wav2vec2", *parts, **SMALL, **CONVOLUTIONS)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ArkwrightError, match=r"set recogniser\.device to cpu"):
        load(tmp_path, device="cuda")
    model.wav2vec2.save_pretrained(tmp_path)
    with pytest.raises(ArkwrightError, match="no weights for lm_head"):
        load(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ArkwrightError, match="cannot load its weights"):
        load(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ArkwrightError, match="is a bert model"):
        load(tmp_path)
    with pytest.raises(ArkwrightError, match=r"does not know 'deu'\. It knows af, "):
        load("openai/whisper-tiny", language="deu")
