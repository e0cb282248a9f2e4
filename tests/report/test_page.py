"""The report of a real run, as a browser shows it."""

import re

import pytest

FINDINGS = """Object.fromEntries([...document.querySelectorAll(".finding")].map(one => [
    one.querySelector("summary b").textContent,
    {
        summary: [...one.querySelectorAll("summary > :not(b)")].map(part => part.textContent),
        rows: [...one.querySelectorAll("tbody tr")].map(
            row => [...row.cells].map(cell => cell.textContent)),
        player: one.querySelector(".sample code")?.textContent,
    },
]))"""
OPEN_ALL = "document.querySelectorAll('details').forEach(one => one.open = true)"


@pytest.fixture
def page(browser, messy):
    browser.open(messy.results / "report.html", 1200)
    return browser


def texts(page, selector):
    return page.evaluate(f"[...document.querySelectorAll({selector!r})].map(x => x.textContent)")


def test_it_opens_with_what_needs_attention_gravest_first(page):
    assert texts(page, "h2") == [
        *("Needs attention", "Speech", "Translation", "Time per stage", "Provenance")
    ]
    assert texts(page, ".badge") == ["Fix"] * 6 + ["Check"] * 7 + ["Note"] * 4
    assert texts(page, ".passed li") == [
        *("No identical audio within a split", "No repeated transcripts")
    ]


@pytest.mark.parametrize(
    ("title", "amount", "splits", "example"),
    [
        ("Identical audio in training and evaluation", "1 recording", "dev", "ann-0"),
        ("Same keys in training and evaluation", "1 key", "dev", "ann-0"),
        ("Same speakers in training and evaluation", "1 speaker", "dev", "ann"),
        (
            "Same translation text in training and evaluation",
            "1 whole pair",
            "ab/test",
            "test.tsv:1",
        ),
        ("Silent audio", "1 utterance", "train 8.3%", "bob-silent"),
        ("Clipped audio", "1 utterance", "train 8.3%", "bob-clipped"),
        ("Transcript too long for its audio", "1 utterance", "train 8.3%", "bob-wordy"),
        ("Transcript too short for its audio", "1 utterance", "train 8.3%", "bob-terse"),
        ("Unknown tokens", "5 tokens", "ab/test source 16.7%, dev 4.8%", "Ω\xa0×3 · Ж\xa0×1"),
        ("Rejected: audio file missing", "1 utterance", "train 6.2%", "dan-<b>gone</b>"),
        ("Rejected: unreadable audio", "1 utterance", "train 6.2%", "train.jsonl:16"),
        ("Rejected: too short", "1 utterance", "train 6.2%", "cat-blip"),
        ("Rejected: too long", "1 utterance", "train 6.2%", "cat-long"),
        ("Rejected: lengths too unequal", "1 pair", "ab/train 4.8%", "train.tsv:21"),
        ("Upsampled audio", "1 utterance", "train 8.3%", "8 kHz"),
        ("Warnings from jobs", "3 warnings", "", "token_ids"),
    ],
)
def test_each_finding_has_its_count_place_and_example(findings, title, amount, splits, example):
    found = findings[title]
    assert found["summary"][1:] == [amount, splits]
    assert example in found["rows"][-1]
    assert found.get("player") == (example if example.startswith("bob") else None)


@pytest.fixture(scope="module")
def findings(browser, messy):
    browser.open(messy.results / "report.html", 1200)
    return browser.evaluate(FINDINGS)


def test_splits_have_their_figures_and_plots(page):
    assert texts(page, "#speech tbody td") == [
        *("train", f"{39.25 / 3600:.3f}", "12", "3", "4 (25%)", "0%"),
        *("dev", "0.002", "3", "2", "0", "4.8%"),
    ]
    assert texts(page, "#split-train figcaption b") == [
        *("Duration", "Token count", "Speaking rate", "Speakers", "Source formats", "Languages"),
        *("CMVN mean", "CMVN standard deviation"),
    ]
    assert texts(page, "#split-train figcaption small")[0] == "median 2.62, from 0.5 to 12"
    assert "wav, 8 kHz, mono8.3%" in texts(page, "#split-train .shares li")
    assert texts(page, "#split-dev .legend") == ["this split", "global CMVN"] * 2
    assert texts(page, "#translation tbody td")[:6] == [
        *("ab/train", "20", "120", "140", "1 (4.8%)", "0%")
    ]
    assert texts(page, "#translation figcaption b")[:3] == [
        *("Source length", "Target length", "Length ratio")
    ]
    stages = texts(page, "#time-per-stage td:first-child")
    assert stages == [
        "plan",
        "shards",
        "features",
        "lists",
        "cmvn",
        "vocab",
        "tokens",
        "parallel",
        "provenance",
    ]
    assert '"max_seconds": 15' in texts(page, "pre")[0]


def test_every_sample_plays_and_has_a_spectrogram(page):
    played = page.evaluate("""Promise.all(
      [...document.querySelectorAll(".sample")].map(async one => {
        const audio = one.querySelector("audio"), image = new Image();
        image.src = one.querySelector("image").href.baseVal;
        audio.muted = true;
        await Promise.all([audio.play(), image.decode()]);
        return [one.querySelector("code").textContent, audio.duration, image.width];
    }))""")
    assert len(played) == 4 + 3 + 3
    assert all(width > 100 for *_, width in played)
    seconds = {key: duration for key, duration, _ in played}
    assert (seconds["bob-wordy"], seconds["eve-1"], seconds["bob-terse"]) == (0.5, 2.5, 10)


def test_users_text_stays_text_and_nothing_is_fetched(page, hostile, messy):
    assert any(hostile in text for text in texts(page, "blockquote"))
    assert any(f"{hostile}\\x1b[2J.wav" in text for text in texts(page, "td"))
    assert not texts(page, "script, img, td b")
    assert not page.reported("Log.entryAdded")
    fetched = {one["request"]["url"] for one in page.reported("Network.requestWillBeSent")}
    assert {url for url in fetched if not url.startswith("data:")} == {
        (messy.results / "report.html").as_uri()
    }


def test_its_policy_would_stop_a_script(page):
    inject = """const script = document.createElement("script");
        script.textContent = "document.title = 'ran'"; document.body.append(script);
        document.title"""
    assert page.evaluate(inject).startswith("Corpus report")


def test_links_lead_somewhere(page):
    targets = page.evaluate(
        "[...document.links].map(link => !!document.getElementById(link.hash.slice(1)))"
    )
    assert targets == [True] * (5 + 4)


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (740, "light"), (1400, "dark")])
def test_it_fits_the_screen_in_either_scheme(browser, messy, width, scheme):
    browser.open(messy.results / "report.html", width, scheme)
    browser.evaluate(OPEN_ALL)
    too_wide = """[document.documentElement, ...document.querySelectorAll(".findings, .card")]
        .filter(one => one.scrollWidth > one.clientWidth)
        .map(one => one.textContent.slice(0, 40))"""
    assert browser.evaluate(too_wide) == []
    colour = browser.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(re.findall(r"\d+", colour)[0]) < 128) == (scheme == "dark")
