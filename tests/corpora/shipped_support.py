"""Miniatures of the large corpora, laid out as their makers ship them."""

import io
import json
import tarfile

import numpy as np
import soundfile


def tar(members, compression=""):
    """A member is text, bytes, or None for a link."""
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            data = content.encode() if isinstance(content, str) else content or b""
            member.size = len(data)
            if content is None:
                member.type, member.linkname = tarfile.SYMTYPE, "elsewhere"
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def sound(seconds, format="WAV", subtype=None, rate=16000):
    samples = 0.3 * np.sin(np.arange(round(seconds * rate)) / 7)
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=format)
    return file.getvalue()


def content_of(utterance):
    with open(utterance.audio.location, "rb") as file:
        file.seek(utterance.audio.offset)
        return file.read(utterance.audio.size)


def fleurs_row(name, text="hi there", raw='"Hi there', sentence=7):
    return f"{sentence}\t{name}.wav\t{raw}\t{text}\th i | t h e r e |\t16000\tFEMALE\n"


def segment(sid, *subsets, text="HELLO", begin=0.5, end=1.5, **more):
    timed = {"sid": sid, "speaker": "N/A", "begin_time": begin, "end_time": end}
    return timed | {"text_tn": text, "subsets": [f"{{{it}}}" for it in subsets]} | more


def recordings(**segments):
    audios = [{"aid": a, "path": f"audio/{a}.opus", "segments": s} for a, s in segments.items()]
    return json.dumps({"dataset": "GigaSpeech", "tags": ["a"], "audios": audios}, indent=2)


def cut(name, *supervisions, duration=2.0, **more):
    recording = {"id": "r", "sources": [{"type": "shar", "channels": [0], "source": ""}]}
    timed = {"id": name, "start": 0, "duration": duration, "channel": 0}
    return timed | {"supervisions": list(supervisions), "recording": recording} | more


def supervision(name, start=0.0, duration=2.0):
    return {"id": name, "start": start, "duration": duration, "channel": 0, "text": name}


def nemo_line(name, shard=0, **more):
    return {"audio_filepath": name, "text": "hi", "shard_id": shard} | more


def emilia_tar(*keys, audio=b"mp3"):
    members = {}
    for key in keys:
        labels = {"id": key, "wav": f"EN/mp3/{key}.mp3", "text": " Hello.", "duration": 1.0}
        labels |= {"speaker": key[:-3], "language": "en", "dnsmos": 3.25}
        members |= {f"{key}.json": json.dumps(labels), f"{key}.mp3": audio}
    return tar(members)


MLS = {
    "c/mls_polish/metainfo.txt": " SPEAKER | GENDER | PARTITION\n  12   |   F    |  train\n",
    "c/mls_polish/train/transcripts.txt": "12_5_000000\tżółw idzie\n",
    "c/mls_polish/train/segments.txt": "12_5_000000\thttp://example.org/a.mp3\t30.5\t44.1\n",
    "c/mls_polish/train/audio/12/5/12_5_000000.flac": "",
    "c/mls_polish/dev/transcripts.txt": "13_6_000000\tkot\n",
    "c/mls_polish/dev/audio/13/6/13_6_000000.opus": "",
}
LIBRITTS = {
    "c/SPEAKERS.txt": ";ID |SEX| SUBSET\n84   | F | dev-clean | 8.0 | A\n",
    "c/dev-clean/84/1/84_1.trans.tsv": '84_1_000001_000000\t"Dr. No\t"doctor No\n',
    "c/dev-clean/84/1/84_1.book.tsv": "84_1_000001_000000\tx\tx\ttrue\t0\t1\t9.5\n",
    "c/dev-clean/84/1/84_1_000001_000000.wav": "",
    "c/dev-clean/84/1/84_1_000001_000000.normalized.txt": '"doctor No',
    "c/train-clean-100/19/2/19_2.trans.tsv": "19_2_000001_000000\tA\tA\n",
    "c/train-clean-100/19/2/19_2_000001_000000.wav": "",
}
