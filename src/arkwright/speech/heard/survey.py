"""Decoding a batch's tracks, to learn their lengths and the names of their stretches."""

import json
from typing import Any

import numpy as np
import xxhash

from arkwright.audio.decode import AudioError, Clip
from arkwright.audio.stretches import map_stretches
from arkwright.manifest.rejects import MAY_LIE_OUTSIDE_THE_DATA
from arkwright.progress import progress
from arkwright.reasons import Reason
from arkwright.speech.heard.files import SURVEY_SUFFIX, Stretch, Surveyed, Track, read_tracks
from arkwright.speech.plan.states import confirming
from arkwright.store.facts import Decoded
from arkwright.store.job import Job, changed_meanwhile


def survey(job: Job[Any], name: str) -> None:
    tracks = read_tracks(job.root, name)
    found = [_survey(*it) for it in progress(tracks, "recordings", len(tracks))]
    job.write(job.beside(SURVEY_SUFFIX), json.dumps(found))
    job.record.facts = Decoded(audio_seconds=sum(it.seconds for it in found if it.stretches))


def _survey(track: Track, state: Any) -> Surveyed:
    with confirming(track.source, state):
        try:
            found = map_stretches(_measure, *track)
        except AudioError as error:
            if error.reason == Reason.MISSING_FILE:
                raise changed_meanwhile(track.source.location, None) from None
            is_mendable = error.reason in MAY_LIE_OUTSIDE_THE_DATA
            advice = " (to try it again, add: -R survey)" if is_mendable else ""
            return Surveyed([], 0, (error.reason, f"{error}{advice}"))
    stretches = [Stretch(span, seconds, name) for span, (seconds, name, _) in found]
    return Surveyed(stretches, channels=found[0][1][2])


def samples_hash(clip: Clip) -> str:
    return xxhash.xxh3_128_hexdigest(np.ascontiguousarray(clip.samples).data, clip.sample_rate)


def _measure(clip: Clip) -> tuple[float, str, int]:
    return len(clip.samples) / clip.sample_rate, samples_hash(clip), clip.channels
