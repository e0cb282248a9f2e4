"""A second look for missing recordings, under the spellings that other systems allow."""

import logging
from collections.abc import Callable
from typing import Any

from arkwright.audio.source import AudioSource
from arkwright.corpora.spelling import Spellings
from arkwright.corpora.utterance import Reject, Utterance
from arkwright.reasons import Reason

logger = logging.getLogger(__name__)
Recordings = dict[AudioSource, list[Utterance]]


def respell(
    missing: Recordings,
    listed: Callable[[AudioSource], list[Utterance]],
    rejects: list[Reject],
    watch: Callable[[str], Any],
) -> list[Utterance]:
    """The utterances that are found so. The others go to `rejects`."""
    spellings, found = Spellings(watch), Recordings()
    for audio, utterances in missing.items():
        path = spellings.only_fit(audio.location)
        fit, detail = audio._replace(location=path or ""), spellings.why_missing(audio.location)
        # Where case tells files apart, `a.wav` is lost and `A.wav` is another utterance.
        texts = {it.span: it.text for it in (*listed(fit), *found.get(fit, ()))} if path else {}
        if not path or any(texts.get(it.span, it.text) != it.text for it in utterances):
            rejects += (Reject(it.key, Reason.MISSING_FILE, detail, it.source) for it in utterances)
            continue
        if not found:
            logger.warning(
                f"{utterances[0].source}: took {path} for {audio.location}, and likewise for any "
                "other path that fits one file apart from its spelling."
            )
        for utterance in utterances:
            utterance.audio = fit
        found.setdefault(fit, []).extend(utterances)
    return [utterance for utterances in found.values() for utterance in utterances]
