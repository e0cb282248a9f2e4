"""The rarer containers, which are left to FFmpeg. Lengths are checked where they state one."""

from contextlib import ExitStack

from arkwright.audio.errors import truncated
from arkwright.audio.recording import Stream
from arkwright.audio.window import Window

SIGNATURES = {
    "avi": rb"RIFF....AVI ",
    "flv": rb"FLV\x01",
    "mpeg": rb"\x00\x00\x01\xba",
    # Packets of 188 bytes; cameras put a time of 4 bytes before each.
    "mpegts": rb"(G.{187}){3}G|(....G.{187}){3}",
    "mxf": rb"\x06\x0e\x2b\x34\x02\x05\x01\x01",
    "rm": rb"\.RMF",
    "ac3": rb"\x0b\x77...[\x00-\x57]",
    "eac3": rb"\x0b\x77",
    "amr": rb"#!AMR",
    "ape": rb"MAC ",
    "au": rb"\.snd",
    "caf": rb"caff",
    "tta": rb"TTA1",
    "voc": rb"Creative Voice File",
    "w64": rb"riff\x2e\x91\xcf\x11",
    "wv": rb"wvpk",
}
"""By FFmpeg's names."""
HEAD_BYTES = 3 * 192
_MAX_CHUNKS = 64
_UNKNOWN = 0xFFFFFFFF
_ENDS_ANYWHERE = ("au", "caf", "voc", "w64")


def open_rare(window: Window, resources: ExitStack, name: str) -> Stream:
    from arkwright.audio.decoders.ffmpeg import open_ffmpeg

    head = window.read(0, 32)
    if (promised := _declared_size(window, head, name)) > window.size:
        raise truncated(f"the header promises {promised:,} bytes, and there are {window.size:,}")
    stated = {"wv": head[12:16], "tta": head[14:18]}.get(name, b"")
    length = int.from_bytes(stated, "little") % _UNKNOWN
    return open_ffmpeg(
        window, resources, name, min_length=length, ends_cleanly=name not in _ENDS_ANYWHERE
    )


def _declared_size(window: Window, head: bytes, name: str) -> int:
    """0 where there is none, as in a file that was written to a pipe."""
    if name == "avi":
        return int.from_bytes(head[4:8], "little") % _UNKNOWN
    if name == "au" and (size := int.from_bytes(head[8:12])) != _UNKNOWN:
        return int.from_bytes(head[4:8]) + size
    if name == "w64" and (size := int.from_bytes(head[16:24], "little")) < 1 << 62:
        return size
    if name == "caf":
        position = 8
        for _ in range(_MAX_CHUNKS):
            chunk = window.read(position, 12)
            if len(chunk) < 12 or (size := int.from_bytes(chunk[4:], signed=True)) < 0:
                break
            position += 12 + size
            if position > window.size:
                break
        return position
    return 0
