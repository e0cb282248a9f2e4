"""The speech splits: a table of all, then each in detail."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from arkwright.formats.cmvn import load_global
from arkwright.report.markup import Content, figures, tag
from arkwright.report.overview import overview, rejected, split_sections
from arkwright.report.players import Players
from arkwright.report.plots import curves, histogram, shares
from arkwright.report.results import Results, SpeechSplit
from arkwright.report.survey.distribution import from_tally
from arkwright.report.wording import audio_format, counted, percent, timespan

_HEADER = ["Hours", "Utterances", "Speakers", "Rejected", "Unknown tokens"]


def speech_section(results: Results, players: Players) -> Content:
    has_global = results.facts("global_cmvn")
    reference = load_global(results.root / "cmvn/global.npy") if has_global else None

    def describe(split: SpeechSplit) -> Content:
        cmvn = _cmvn_plots(split, reference, results.config["features"])
        rows = (list(plots) for plots in (_histograms(split), _make_up(split), cmvn))
        samples = players.cards(split.survey.samples)
        return [
            tag("p.note", _remarks(split)),
            figures(_figures(split)),
            [tag("div.cards.filled", plots) for plots in rows if plots],
            [tag("h4", "Samples"), tag("div.cards", samples)] if samples else None,
        ]

    return [overview(results.speech, _HEADER, _row), split_sections(results.speech, describe)]


def _row(split: SpeechSplit) -> list[str]:
    tokens = split.tokens
    return [
        f"{split.survey.seconds / 3600:,.3f}",
        f"{split.accepted:,}",
        f"{split.survey.speakers:,}" if split.survey.speakers else "–",
        rejected(split),
        percent(tokens["unknown"], tokens["tokens"]) if tokens["tokens"] else "–",
    ]


def _figures(split: SpeechSplit) -> Iterator[tuple[str, str]]:
    yield "Audio", timespan(split.survey.seconds)
    yield "Utterances", f"{split.accepted:,}"
    yield "Speakers", f"{split.survey.speakers:,}" if split.survey.speakers else "unnamed"
    if split.tokens["tokens"]:
        yield "Tokens", f"{split.tokens['tokens']:,}"
    if split.egs:
        yield "Speaker examples", f"{split.egs['examples']:,}"


def _remarks(split: SpeechSplit) -> str:
    remarks = ["Training split." if split.is_training else "Held out from vocabulary and CMVN."]
    if split.speeds != [1]:
        remarks.append(
            f"At speeds {', '.join(map(str, split.speeds))} it makes "
            f"{counted(split.account['keys'], 'key')} and {timespan(split.account['hours'] * 3600)}"
            ". Below, the copies count only for CMVN."
        )
    if split.survey.rates is None:
        remarks.append("It has no transcripts.")
    return " ".join(remarks)


def _histograms(split: SpeechSplit) -> Iterator[Markup | None]:
    survey = split.survey
    yield histogram("Duration", survey.durations, "seconds", "utterance")
    lengths = from_tally([pair for pair in split.tokens["lengths"] if pair[0]])
    yield histogram("Token count", lengths, "tokens", "utterance")
    unit = "letters per second (a CJK character is three)"
    yield histogram("Speaking rate", survey.rates, unit, "utterance")


def _make_up(split: SpeechSplit) -> Iterator[Markup | None]:
    survey = split.survey
    if survey.few_speakers:
        yield shares("Speakers", survey.few_speakers, "share of hours")
    else:
        yield histogram("Audio per speaker", survey.speaker_minutes, "minutes", "speaker")
    formats = {audio_format(*kind): count for kind, count in survey.formats.items()}
    yield shares("Source formats", formats, "share of utterances")
    for column, title in (("lang", "Languages"), ("task", "Tasks")):
        if known := survey.groups[column]:
            rest = survey.seconds - sum(known.values())
            unknown = {"not given": rest} if rest > 1e-3 else {}
            yield shares(title, known | unknown, "share of hours")


def _cmvn_plots(
    split: SpeechSplit, reference: np.ndarray | None, features: dict[str, object]
) -> Iterator[Markup]:
    if split.sums is None:
        return
    statistics = {"this split": split.sums}
    if reference is not None and not np.allclose(reference, split.sums):
        statistics["global CMVN"] = reference
    means, deviations = {}, {}
    for name, sums in statistics.items():
        means[name], squares = sums[:, :-1] / sums[0, -1]
        deviations[name] = np.sqrt(np.maximum(squares - means[name] ** 2, 0))
    across = f"{features['type']} dimension"
    yield curves("CMVN mean", across, "mean", means)
    yield curves("CMVN standard deviation", across, "deviation", deviations)
