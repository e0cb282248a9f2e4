import pytest
from loader.corpus import utterances, write_split

from arkwright.loader.speech.epoch import pipeline


@pytest.fixture(scope="session")
def planned_list(tmp_path_factory):
    """60 utterances in 3 shards with a manifest."""
    return write_split(tmp_path_factory.mktemp("planned"), utterances(60), per_shard=20)


@pytest.fixture(scope="session")
def foreign_list(tmp_path_factory):
    """The same without a manifest."""
    return write_split(tmp_path_factory.mktemp("foreign"), utterances(60), 20, manifest=False)


@pytest.fixture(params=["planned", "foreign"])
def any_list(request):
    return request.getfixturevalue(f"{request.param}_list")


@pytest.fixture
def decoded(monkeypatch):
    """The key of each utterance that gets decoded."""
    keys, decode = [], pipeline.decode

    def spy(sample, channel):
        keys.append(sample.key)
        return decode(sample, channel)

    monkeypatch.setattr(pipeline, "decode", spy)
    monkeypatch.setattr("arkwright.loader.speech.sources.reading.decode", spy)
    return keys
