"""Mixes of clauses, and what each must keep, worked out from the rows of a whole split."""

import json
from collections import Counter
from pathlib import Path

from workflow_support import noise, write_wav

CONDITIONS = {
    "votes >= 3": lambda it: (it["votes"] or 0) >= 3,
    "duration < 0.72 AND (votes < 10 OR votes IS NULL)": (
        lambda it: it["duration"] < 0.72 and (it["votes"] or 0) < 10
    ),
    "rms_db > -36 AND mos >= 1.5": lambda it: it["rms_db"] > -36 and (it["mos"] or 0) >= 1.5,
    "speaker <> 's1' AND letters_per_second < 70": (
        lambda it: it["speaker"] != "s1" and it["letters_per_second"] < 70
    ),
}
COMPARED = {
    "keys": "key",
    "speakers": "original_speaker",
    "sentences": "text",
    "audio": "audio_hash",
}


def piped(folder, select):
    """A split of 100 entries, each of which adds its key to the file `opened`."""
    write_wav(folder / "piped/a.wav", noise([2, 0]))
    lines = (f"k{at:02d} echo k{at:02d} >> opened; cat piped/a.wav |\n" for at in range(100))
    (folder / "piped/wav.scp").write_text("".join(lines))
    source = {"format": "kaldi", "path": "piped", "allow_pipes": True}
    return {"sources": [source], "select": select}


def random_mix(random, keys, folder, chance=0.5):
    """A `select` with its files written, and the kinds of leakage to drop."""
    for name, share in {"include": 0.9, "exclude": 0.1}.items():
        (folder / name).write_text("".join(f"{it}\n" for it in keys if random.random() < share))
    scores = (f"{it},{random.uniform(1, 5):.2f}\n" for it in keys if random.random() < 0.9)
    (folder / "scores.csv").write_text("key,mos\n" + "".join(scores))
    subsets = {
        "hours": random.uniform(2, 20) / 3600,
        "utterances": random.randint(4, 40),
        "share": random.uniform(0.3, 1),
    }
    clauses = [
        ("include", "include"),
        ("exclude", "exclude"),
        ("where", random.choice(list(CONDITIONS))),
        ("unique", random.sample(["audio", "text"], random.randint(1, 2))),
        ("max_speaker_hours", random.uniform(1, 5) / 3600),
        random.choice(list(subsets.items())),
    ]
    select = {"scores": "scores.csv"} | dict(it for it in clauses if random.random() < chance)
    return select, [kind for kind in COMPARED if random.random() < chance / 2]


def check_choice(whole, dev, select, unshared, kept, details, folder=Path()):
    """`whole` and `dev` are manifests' rows. `details` are those of `not_selected`, by key."""
    scores = dict(line.split(",") for line in (folder / "scores.csv").read_text().split()[1:])
    rows = {
        key: {"votes": None, "mos": float(scores.get(key, 0)) or None} | row
        for key, row in whole.items()
        if row["speed"] == 1
    }
    for row in rows.values():
        if votes := json.loads(row["fields"] or "{}").get("votes"):
            row["votes"] = int(votes)

    def went(step):
        return {key for key, it in details.items() if it.startswith(f"{step}: ") and key in whole}

    def apply(step, stays):
        assert went(step) == rows.keys() - stays, step
        for key in went(step):
            del rows[key]

    def value(row, column):
        return row[column].casefold() if column == "text" else row[column]

    def listed(name, default):
        return set((folder / name).read_text().split()) if name in select else default

    apply("include", listed("include", rows.keys()))
    apply("exclude", rows.keys() - listed("exclude", set()))
    holds = CONDITIONS.get(select.get("where"), bool)
    apply("where", {key for key, row in rows.items() if holds(row)})
    seen = {(it, value(row, it)) for row in dev.values() for it in map(COMPARED.get, unshared)}
    apply("leakage", {k for k, row in rows.items() if all(value(row, c) != v for c, v in seen)})
    firsts = sorted(rows)
    for column in (COMPARED.get(it, it) for it in sorted(select.get("unique", []))):
        firsts = sorted({value(rows[key], column): key for key in reversed(firsts)}.values())
    apply("unique", set(firsts))
    for step, group in (("max_speaker_hours", "speaker"), ("hours", "speed")):
        seconds, limit = Counter(), select.get(step, 1e9) * 3600
        for key in rows.keys() - went(step):
            seconds[rows[key][group]] += rows[key]["duration"]
        assert max(seconds.values(), default=0) <= limit + 1e-5
        # No more is dropped than it takes: one of the dropped would not have fitted.
        cut = {rows[key][group] for key in went(step)}
        dropped = (rows[key] for key in went(step))
        assert cut == {it[group] for it in dropped if seconds[it[group]] + it["duration"] > limit}
        apply(step, rows.keys() - went(step))
    size = select.get("utterances", round(select.get("share", 1) * len(rows)))
    assert kept <= rows.keys() and rows.keys() - kept == went("utterances") | went("share")
    # Unopened, the two files that decoding would reject may take places.
    assert min(size, len(rows)) - 2 <= len(kept) <= size + 2 * ("share" in select)
