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


def respell(listed: Recordings, rejects: list[Reject], watch: Callable[[str], Any]) -> Recordings:
    """The recordings that are found so. Their utterances are taken out of `rejects`."""
    spellings, found = Spellings(watch), Recordings()
    missing = {it.key: it for it in rejects if it.reason == Reason.MISSING_FILE}
    for audio, utterances in listed.items():
        if utterances[0].key not in missing:
            continue
        path = spellings.only_fit(audio.location)
        fit, detail = audio._replace(location=path or ""), spellings.why_missing(audio.location)
        # Where case tells files apart, `a.wav` is lost and `A.wav` is another utterance.
        texts = {it.span: it.text for it in (*listed.get(fit, ()), *found.get(fit, ()))}
        if not path or any(texts.get(it.span, it.text) != it.text for it in utterances):
            missing.update((it.key, missing[it.key]._replace(detail=detail)) for it in utterances)
            continue
        if not found:
            logger.warning(
                f"{utterances[0].source}: took {path} for {audio.location}, and likewise for any "
                "other path that fits one file apart from its spelling."
            )
        for utterance in utterances:
            utterance.audio = fit
            del missing[utterance.key]
        found.setdefault(fit, []).extend(utterances)
    rejects[:] = [*(it for it in rejects if it.reason != Reason.MISSING_FILE), *missing.values()]
    return found
