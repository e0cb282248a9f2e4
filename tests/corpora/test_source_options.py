from pathlib import Path

import pytest
import yaml

from arkwright.config import Config
from arkwright.corpora.options import SourceOptions
from arkwright.errors import ConfigError

EXAMPLES = Path(__file__).parents[2] / "config/examples"
URL, CHECKSUM = "https://example.org/corpus?id=1", "MD5:" + "A" * 32


def test_an_archive_or_url_may_be_written_as_the_path():
    local = SourceOptions.parse({"format": "kaldi", "path": "c.TAR.GZ"})
    remote = SourceOptions.parse({"format": "kaldi", "path": URL, "checksum": CHECKSUM})
    assert (local.path, local.archive, local.is_remote) == (None, "c.TAR.GZ", False)
    assert (remote.archive, remote.checksum, remote.is_remote) == (URL, CHECKSUM.lower(), True)
    assert SourceOptions.parse(remote.model_dump()) == remote
    assert SourceOptions.parse({"format": "shards", "path": "s.tar"}).archive is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "kaldy"}, "nearest is 'kaldi'"),
        ({"path": None}, "`path` or `archive`"),
        ({"path": "https://example.org/*.zip"}, "cannot be listed"),
        ({"path": "s3://me:word@bucket/a.zip"}, "go in the environment"),
        ({"path": "s3://bucket/a.zip?Signature=1"}, "go in the environment"),
        ({"path": "s3://bucket/{0..99999999999}.zip"}, "more than 100,000"),
        ({"path": "s3://bucket/{0..3.zip"}, "do not pair up"),
        ({"path": "s3://bucket/*/../a.zip"}, "without `..`"),
        ({"path": "s3://*/a.zip"}, "follow the name"),
        ({"path": "s3://bucket/*.zip", "checksum": CHECKSUM}, "is a pattern"),
        ({"path": "a.zip", "checksum": "sha256:12"}, "64 hexadecimal"),
        ({"checksum": CHECKSUM}, "belongs to an `archive`"),
        ({"archive": "a.zip", "path": "../x"}, "inside the archive"),
        ({"allow_pipes": True}, "not for the table format"),
        ({"columns": {"txet": "a"}}, "nearest is 'text'"),
        ({"encoding": "hex"}, "not a known encoding"),
        ({"prefix": "a b"}, "white space"),
        ({"lang": False}, "put it in quotes"),
        ({"fields": {"txt": "a"}}, "cannot be a constant"),
        ({"carve": "others"}, "carve: .*rest"),
        ({"carve": {"share": 0.1, "hours": 1}}, "carve: give either"),
        ({"format": "folder", "speaker_pattern": "a"}, "needs a group"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ConfigError, match=message):
        SourceOptions.parse({"format": "table", "path": "t.csv"} | change)


@pytest.mark.parametrize("format", ["librispeech", "aishell", "commonvoice", "table"])
def test_example_configurations(format):
    config = Config.parse(yaml.safe_load((EXAMPLES / f"{format}.yaml").read_text("utf-8")))
    assert {s.format for split in config.splits.values() for s in split.sources} == {format}
