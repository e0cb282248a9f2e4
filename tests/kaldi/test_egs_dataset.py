import io
import pickle

import numpy as np
import pytest

from arkwright.errors import ArkwrightError
from arkwright.formats.ark import matrix_parts, read_archive
from arkwright.formats.binary import ArkError
from arkwright.formats.egs import Example, example_key, example_parts, read_example
from arkwright.loader import EgsDataset

FEATURES = np.random.default_rng(0).normal(size=(400, 5)).astype(np.float32)


def record(frames=12, label=1, compress=False):
    return b"".join(example_parts(Example(FEATURES[:frames], label, 3), compress))


@pytest.fixture
def egs_list(tmp_path):
    """Three subsets; subset N has N + 4 examples of N + 10 frames, labelled N."""
    for subset in range(3):
        path = tmp_path / f"{subset}.ark"
        with path.open("wb") as ark, path.with_suffix(".scp").open("wb") as scp:
            for number in range(subset + 4):
                key = example_key(f"u{number}", 0, subset + 10, subset)
                ark.write(f"{key} ".encode())
                scp.write(f"{key} {path}:{ark.tell()}\n".encode())
                ark.write(record(subset + 10, subset))
    (tmp_path / "egs.list").write_text(f"{tmp_path}/0.scp\n\n1.scp\r\n2.scp")
    return tmp_path / "egs.list"


@pytest.mark.parametrize("compress", [False, True])
def test_records_equal_kaldi(kaldi, tmp_path, compress):
    ranges = [(0, 1, 0), (3, 8, 2), (3, 9, 1), (100, 300, 2)]
    (tmp_path / "ranges").write_text("".join(f"u 0 1 {s} {n} {label}\n" for s, n, label in ranges))
    options = (f"--compress={str(compress).lower()}", "--num-pdfs=3", tmp_path / "ranges")
    feats = b"u " + b"".join(matrix_parts(FEATURES))
    ours = io.BytesIO()
    for start, frames, label in ranges:
        example = Example(FEATURES[start : start + frames], label, 3)
        ours.write(f"{example_key('u', start, frames, label)} ".encode())
        ours.writelines(example_parts(example, compress))
    assert ours.getvalue() == kaldi(
        "nnet3-xvector-get-egs", *options, "ark:-", "ark:-", input=feats
    )


def test_shifted_merged_and_text_records(kaldi):
    def convert(program, *options, output="ark:-"):
        data = kaldi(program, *options, "ark:-", output, input=(b"u " + record()) * 2)
        return next(read_archive(io.BytesIO(data), "egs", read_example))[1]

    for shift in (-3, 500):
        shifted = convert("nnet3-copy-egs", f"--frame-shift={shift}")
        assert np.array_equal(shifted.features, FEATURES[:12]) and shifted[1:] == (1, 3)
    with pytest.raises(ArkError, match="merged minibatch"):
        convert("nnet3-merge-egs", "--minibatch-size=2")
    with pytest.raises(ArkError, match="text form"):
        convert("nnet3-copy-egs", output="ark,t:-")


@pytest.mark.parametrize(("name", "tolerance"), [("plain", 0), ("compressed", 0.1)])
def test_reads_the_reference_files(reference_data, tmp_path, name, tolerance):
    folder = reference_data / "kaldi"
    (tmp_path / "list").write_text(f"{folder}/egs.{name}.scp\n")
    with (folder / "feats.ark").open("rb") as file:
        feats = dict(read_archive(file, "feats.ark"))
    ranges = [line.split() for line in (folder / "ranges").read_text().splitlines()]
    for (features, label), line in zip(EgsDataset(tmp_path / "list"), ranges, strict=True):
        start, frames, expected = map(int, line[3:])
        np.testing.assert_allclose(features.T, feats[line[0]][start:][:frames], atol=tolerance)
        assert label.tolist() == [expected]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("compress", [False, True])
def test_truncated_and_altered_records(compress):
    data, rng = record(compress=compress), np.random.default_rng(1)
    for size in range(len(data)):
        with pytest.raises(ArkError, match="truncated"):
            read_example(io.BytesIO(data[:size]))
    # Nothing in the format can vouch for these: the values, the first times and the label.
    values = range(data.index(b"M ") + 2, data.index(b"</NnetIo>"))
    times = {data.index(b"<I1V> ") + 11, data.rindex(b"<I1V> ") + 11}
    labels = {data.index(b"SV ") + offset for offset in (4, 5, 6, 7, 14)}
    accepted = set()
    for _ in range(4000):
        altered, at = bytearray(data), int(rng.integers(len(data)))
        altered[at] ^= rng.integers(1, 256)
        try:
            features, label, num_labels = read_example(io.BytesIO(altered))
        except ArkError:
            continue
        accepted.add(at)
        assert features.shape == (12, 5) and np.isfinite(features).all() and label < num_labels
    assert accepted and accepted <= {*values, *times, *labels}


def test_items_and_rotation(egs_list):
    dataset = EgsDataset(egs_list, subset=1)
    features, label = dataset[np.int64(4)]
    assert np.array_equal(features, FEATURES[:11].T) and features.flags.c_contiguous
    assert label.dtype == np.int64 and label.tolist() == [1] and dataset.keys[4] == "u4-0-11-1"
    for step, subset in [(1, 2), (1, 0), (-1, 2), (5, 1), (0, 1)]:
        dataset.advance(step)
        assert (dataset.subset, len(dataset), dataset[0][1][0]) == (subset, subset + 4, subset)
    dataset.set_subset(0)
    assert (dataset.subset, dataset.num_subsets) == (0, 3)
    for index in (-1, 4):
        with pytest.raises(IndexError, match=f"0.scp has no example {index}"):
            dataset[index]
        with pytest.raises(IndexError, match=f"has no subset {index}"):
            dataset.set_subset(index)


def test_one_transform_per_item_by_seed_and_epoch(egs_list):
    def draws(seed, epoch):
        dataset = EgsDataset(egs_list, 2, [lambda x: x[:1], lambda x: x[:2], lambda x: x[:3]], seed)
        dataset.set_epoch(epoch)
        return [len(features) for features, _ in dataset]

    assert draws(0, 0) == draws(0, 0) != draws(1, 0) != draws(1, 1)
    assert {size for epoch in range(5) for size in draws(0, epoch)} == {1, 2, 3}


def test_pytorch_workers(egs_list):
    from torch.utils.data import DataLoader

    dataset = pickle.loads(pickle.dumps(EgsDataset(egs_list, transforms=np.negative)))
    loader = DataLoader(dataset, batch_size=2, shuffle=True, num_workers=2, drop_last=True)
    for subset in (0, 1):
        batches = list(loader)
        assert len(batches) == 2
        for features, labels in batches:
            assert np.array_equal(features[1].numpy(), -FEATURES[: subset + 10].T)
            assert labels.tolist() == [[subset]] * 2
        dataset.advance()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("egs.list", None, "egs.list"),
        ("egs.list", b"\n", "names no scp"),
        ("2.scp", None, "egs.list:4: there is no file '2.scp'"),
        ("0.scp", b"", "lists no examples"),
        ("0.scp", b"a cat 0.ark |", "0.scp:1: expected KEY ARK:OFFSET"),
        ("0.scp", b"a 0.ark:3", "0.ark:3, key a: no example starts here"),
        ("0.scp", b"u0-0-10-2 0.ark:10", "the record's label is 0"),
        ("0.ark", None, "0.scp:1: there is no file"),
        ("0.ark", b"u0-0-10-0 " + record()[:99], "0.ark:10, key u0-0-10-0: truncated"),
    ],
)
def test_missing_and_damaged_files(egs_list, name, content, message):
    egs_list.with_name(name).unlink()
    if content is not None:
        egs_list.with_name(name).write_bytes(content)
    with pytest.raises(ArkwrightError, match=message):
        EgsDataset(egs_list)[0]


@pytest.mark.parametrize("pattern", ["*.scp", "*.ark"])
def test_an_scp_or_archive_in_place_of_the_list(egs_list, pattern):
    with pytest.raises(ArkwrightError, match="is not a list of scp files"):
        EgsDataset(min(egs_list.parent.glob(pattern)))
