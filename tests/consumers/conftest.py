import pytest
from export_support import write_awkward_corpus
from workflow_support import Project, write_corpus


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Make a project with this `export` section and run it: `exported({"lhotse": {}})`.

    Other sections of the configuration are keywords. Unless `splits` is one, there are 12
    utterances of noise in `train`, in several chunks, and 4 in `dev`. `prepare(folder)` may write
    sources first.
    """

    def make(export, prepare=None, **sections):
        folder = tmp_path_factory.mktemp("exported")
        if prepare:
            prepare(folder)
        if "splits" not in sections:
            sections["splits"] = {
                "train": {"sources": [write_corpus(folder, "a", 12)]},
                "dev": {"sources": [write_corpus(folder, "b", 4, seed=1)]},
            }
        project = Project(folder, {"chunks": {"utterances": 6}, "export": export, **sections})
        project.run("export")
        return project

    return make


@pytest.fixture(scope="session")
def copied(tmp_path_factory):
    """An awkward corpus, with the exports that copy audio. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("copied")
    export = {"audio": {}, "nemo": {"ranks": 4}, "huggingface": {"numbers": ["votes"]}}
    config = {"splits": write_awkward_corpus(folder), "chunks": {"utterances": 7}, "export": export}
    project = Project(folder, config)
    project.run("export", "shards")
    return project
