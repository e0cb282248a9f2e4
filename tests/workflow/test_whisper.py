"""A trained model understands the features that the workflow stored."""

import re

import kaldiio
import numpy as np
import pytest
from workflow_support import ROOT, Project, read_table

MODEL = "openai/whisper-tiny"


def edit_distance(left, right):
    row = list(range(len(right) + 1))
    for word in left:
        diagonal, row[0] = row[0], row[0] + 1
        for at, other in enumerate(right, 1):
            diagonal, row[at] = (
                row[at],
                min(row[at] + 1, row[at - 1] + 1, diagonal + (word != other)),
            )
    return row[-1]


def test_edit_distance():
    assert edit_distance("kitten", "sitting") == 3


@pytest.mark.models
def test_whisper_transcribes_the_english_demo(tmp_path):
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperTokenizer

    try:
        model = WhisperForConditionalGeneration.from_pretrained(MODEL)
        tokenizer = WhisperTokenizer.from_pretrained(MODEL)
    except OSError as error:
        pytest.skip(f"{MODEL} cannot be had: {error}")
    sources = [
        {"format": "librispeech", "path": str(ROOT / "demo/librispeech/train")},
        {"format": "kaldi", "path": str(ROOT / "demo/kaldi/dev")},
    ]
    config = {"splits": {"train": {"sources": sources}}, "features": {"type": "whisper"}}
    project = Project(tmp_path, config)
    project.run("features")
    text = read_table(project.results / "train/text")
    stored = kaldiio.load_scp(str(project.results / "train/feats.scp"))
    # The model takes 30 s. Silence would have given the floor, which lies 2 below the peak.
    padded = [
        np.pad(matrix, ((0, 3000 - len(matrix)), (0, 0)), constant_values=matrix.max() - 2).T
        for matrix in map(stored.get, text)
    ]
    ids = model.generate(torch.tensor(np.stack(padded)), language="en", max_new_tokens=40)
    heard = [
        re.findall(r"[A-Z']+", tokenizer.decode(row, skip_special_tokens=True).upper())
        for row in ids
    ]
    said = [sentence.split() for sentence in text.values()]
    rate = sum(map(edit_distance, said, heard)) / sum(map(len, said))
    print(f"word error rate {rate:.1%} over {sum(map(len, said))} words")
    assert rate < 0.25
