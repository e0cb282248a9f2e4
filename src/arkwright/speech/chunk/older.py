"""Chunks that release 0.1.0 decoded, where today's decoders may give another result.

The plan renames a chunk with a container that has a clock. The others are withdrawn
only if a second look at their rejects and their mixed channels finds a difference.
"""

from pathlib import Path

from arkwright.atomic import remove
from arkwright.reasons import DELIBERATE
from arkwright.speech.chunk.index import INDEX_SUFFIX, read_index
from arkwright.speech.plan.files import read_audio
from arkwright.store.names import RECORD_SUFFIX, STORE, beside

_PLAIN_CODECS = {"wav", "rf64", "flac", "mp3", "sphere", "aiff"}
# Past this, the chunk's own job does the looking, as it need not wait for others.
_MOST_LOOKS = 50


class OlderChunks:
    def __init__(self, root: Path) -> None:
        self._root, self._records = root, dict[str, list[Path]]()
        for stage in ("shards", "features", "audio"):
            for record in (root / STORE / stage).glob(f"*{RECORD_SUFFIX}"):
                self._records.setdefault(record.name.partition("-")[0], []).append(record)

    def withdraw_if_wrong(self, audio: str) -> None:
        records = self._records.get(audio, [])
        indexed = [it for it in records if beside(it, INDEX_SUFFIX).exists()]
        if records and (not indexed or self._differs(audio, indexed[0])):
            # Examples are named by places in arks, which may stay while the features change.
            for record in (*(self._root / STORE / "egs").glob(f"*{RECORD_SUFFIX}"), *records):
                remove(record)

    def _differs(self, audio: str, record: Path) -> bool:
        from arkwright.audio.decode import AudioError, read_clips

        try:
            accepted, rejected = read_index(record)
        except (ValueError, TypeError):  # damaged
            return True
        decoding, entries = read_audio(self._root, audio)
        was = {it.position: it.detail for it in rejected if it.reason not in DELIBERATE}
        for measured, _ in accepted:
            is_mix = decoding.channel == "mix" and entries[measured.position].span.channel is None
            if (is_mix and measured.channels > 1) or measured.codec not in _PLAIN_CODECS:
                was[measured.position] = ""
        if len(was) > _MOST_LOOKS:
            return True
        limit = decoding.max_seconds * min(decoding.speeds)
        for position, detail in was.items():
            _, source, span = entries[position]
            ((_, now),) = read_clips(source, [span], decoding.channel, limit)
            if (str(now) if isinstance(now, AudioError) else " ".join(now.quirks)) != detail:
                return True
        return False
