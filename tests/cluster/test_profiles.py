"""What Snakemake makes of the profiles. No cluster is needed."""

import pytest
from cluster.local_slurm import Refused, refuse_other_slurm
from workflow_support import ROOT

CLUSTERS = ("slurm", "cluster-generic")


@pytest.fixture
def settings(monkeypatch):
    from snakemake.cli import parse_args

    monkeypatch.chdir(ROOT)
    return lambda *arguments: vars(parse_args(list(arguments))[1])


@pytest.mark.parametrize("profile", CLUSTERS)
def test_a_cluster_profile_keeps_snakemakes_lock(settings, profile):
    chosen = settings("--workflow-profile", f"profiles/{profile}")
    assert (chosen["executor"], chosen["nolock"]) == (profile, False)
    local = settings()
    assert local["nolock"]
    for key in ("rerun_incomplete", "scheduler", "scheduler_subsample"):
        assert chosen[key] == local[key]
    assert chosen["latency_wait"] > local["latency_wait"]


@pytest.mark.parametrize("profile", CLUSTERS)
def test_under_the_default_profile_only_lock_and_retries_differ(settings, profile):
    alone = settings("--workflow-profile", f"profiles/{profile}")
    layered = settings("--profile", f"profiles/{profile}")
    del alone["max_jobs_per_timespan"]  # an object that cannot be compared
    differing = {key for key in alone if str(alone[key]) != str(layered[key])}
    assert differing == {"profile", "workflow_profile", "nolock", "retries"}


def test_the_slurm_plugin_chooses_how_to_poll_unless_the_comment_is_followed(settings, tmp_path):
    polling = "slurm_status_command", "slurm_init_seconds_before_status_checks"
    ours, plugins = settings("--workflow-profile", "profiles/slurm"), settings()
    assert [ours[key] for key in polling] == [plugins[key] for key in polling]
    shipped = (ROOT / "profiles/slurm/config.yaml").read_text()
    (tmp_path / "config.yaml").write_text(shipped.replace("# slurm-status-", "slurm-status-"))
    assert settings("--workflow-profile", str(tmp_path))["slurm_status_command"] == "squeue"


@pytest.mark.parametrize("name", ["slurm.conf", "gres.conf"])
def test_the_test_cluster_refuses_where_there_is_another(tmp_path, monkeypatch, name):
    for variable in ("SLURM_CONF", "SLURM_CONF_SERVER"):
        monkeypatch.delenv(variable, raising=False)
    refuse_other_slurm([tmp_path])
    (tmp_path / name).symlink_to("on a disk that is not mounted")
    with pytest.raises(Refused, match=name):
        refuse_other_slurm([tmp_path])
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / name))
    with pytest.raises(Refused, match="SLURM_CONF"):
        refuse_other_slurm([])
