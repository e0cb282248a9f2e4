"""The choice of decoder, from a recording's first bytes and never from its name."""

import re
from contextlib import ExitStack

from arkwright.audio.decoders import rare
from arkwright.audio.decoders.sphere import open_sphere
from arkwright.audio.decoders.tags import without_leading_tags, without_trailing_tags
from arkwright.audio.decoders.wav import open_wav
from arkwright.audio.errors import AudioError, unsupported
from arkwright.audio.recording import Recording
from arkwright.audio.window import Window

_SIGNATURES = {
    "wav": rb"(RIFF|RIFX|RF64|BW64)....WAVE",
    "flac": rb"fLaC",
    "sphere": rb"NIST_1A",
    "ogg": rb"OggS",
    # From here on, the names are FFmpeg's.
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "mov": rb"....(ftyp|moov|mdat|wide|free)",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "aiff": rb"FORM....AIF[FC]",
}
_UNSUPPORTED = {"Shorten": rb"ajkg"}
_HEAD_BYTES = 24


def open_recording(window: Window, resources: ExitStack, known_complete: bool) -> Recording:
    """`known_complete` is for the output of a command that succeeded.

    Decoders are imported as they are needed, so that plain WAV loads no audio library.
    """
    audio = without_leading_tags(window)
    kind = _identify(audio.read(0, _HEAD_BYTES), _SIGNATURES)
    if kind is None:
        for part in (window, audio):  # MPEG begins with zeros, which pass for padding
            if name := _identify(part.read(0, rare.HEAD_BYTES), rare.SIGNATURES):
                return rare.open_rare(part, resources, name)
        from arkwright.audio.decoders.mp3 import open_mp3
        from arkwright.audio.decoders.mp3_frames import first_frame

        if (start := first_frame(audio)) is None:
            raise _unknown(window.read(0, _HEAD_BYTES))
        audio = without_trailing_tags(audio.part(start))
        return open_mp3(audio, resources, tag_bytes=window.size - audio.size)
    if kind == "wav":
        return open_wav(audio, resources, known_complete)
    if kind == "sphere":
        return open_sphere(audio, resources, known_complete)
    if kind == "ogg":
        from arkwright.audio.decoders.ogg import open_ogg

        return open_ogg(audio, resources)
    if kind == "flac":
        from arkwright.audio.decoders.flac import open_flac

        return open_flac(without_trailing_tags(audio), resources)
    from arkwright.audio.decoders.containers import open_container

    return open_container(without_trailing_tags(audio) if kind == "aac" else audio, resources, kind)


def _identify(head: bytes, signatures: dict[str, bytes]) -> str | None:
    for name, signature in signatures.items():
        if re.match(signature, head, re.DOTALL):
            return name
    return None


def _unknown(head: bytes) -> AudioError:
    if name := _identify(head, _UNSUPPORTED):
        return unsupported(name)
    if head.startswith(b"version https://git-lfs"):
        return AudioError("this is a Git LFS pointer; fetch the audio with `git lfs pull`")
    return AudioError(f"not a known audio format: it begins {head!r}" if head else "it is empty")
