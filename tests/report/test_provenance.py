import json

from arkwright.config import Config
from arkwright.report.provenance import ProvenanceSettings, write_provenance
from arkwright.store.job import Order
from arkwright.store.script import make_job


def test_an_archives_password_and_signature_are_left_out(tmp_path):
    url = "https://me:secret@localhost/a.tar.gz?Signature=secret%3D"
    source = {"format": "librispeech", "archive": url, "checksum": "sha256:" + "0" * 64}
    settings = {
        "config": Config.parse({"splits": {"train": {"sources": [source]}}}).without_secrets()
    }
    order = Order("provenance", "provenance", str(tmp_path), "r.json", settings, {}, {}, {}, {})
    write_provenance(make_job(order, ProvenanceSettings), tmp_path / "provenance.json")
    text = (tmp_path / "provenance.json").read_text()
    (written,) = json.loads(text)["config"]["splits"]["train"]["sources"]
    assert written["archive"] == "https://localhost/a.tar.gz" and "secret" not in text
    assert "secret" not in json.dumps(settings)  # which the job's record keeps
