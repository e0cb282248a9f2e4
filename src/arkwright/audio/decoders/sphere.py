"""NIST SPHERE, the format of LDC corpora."""

from contextlib import ExitStack

from arkwright.audio.decoders.pcm import WIDTHS, open_pcm
from arkwright.audio.errors import corrupt, truncated, unsupported
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Recording, is_nearly_whole
from arkwright.audio.window import Window

_MAX_HEADER_BYTES = 1 << 16
_PCM = {1: "PCM_S8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}
_COMPANDED = {"ulaw": "ULAW", "mu-law": "ULAW", "alaw": "ALAW"}
# What sph2pipe writes when its input is a pipe.
_UNKNOWN_COUNT = 999_999_999


def open_sphere(window: Window, resources: ExitStack, known_complete: bool) -> Recording:
    try:
        start = int(window.read(8, 8))
        lines = window.read(0, min(start, _MAX_HEADER_BYTES)).decode("latin-1").split("\n")
        rows = (line.split(None, 2) for line in lines)
        fields = {row[0]: row[2].strip() for row in rows if len(row) == 3}
        rate = round(float(fields["sample_rate"]))
        channels = int(fields.get("channel_count", 1))
        width = int(fields.get("sample_n_bytes", 2))
        count = max(int(fields.get("sample_count", 0)), 0)
    except (KeyError, ValueError, OverflowError):
        raise corrupt("the SPHERE header cannot be read") from None
    coding = fields.get("sample_coding", "pcm").lower()
    byte_format = fields.get("sample_byte_format", "01")
    if coding.startswith("pcm,embedded-shorten"):
        from arkwright.audio.decoders.ffmpeg import open_ffmpeg

        return open_ffmpeg(window, resources, "nistsphere", min_length=count)
    if byte_format.startswith("shortpack"):
        coding = byte_format
    encoding = _PCM.get(width) if coding == "pcm" else _COMPANDED.get(coding)
    if encoding is None:
        raise unsupported(f"SPHERE audio coded as {coding}", "sph2pipe -f wav -p FILE")
    size = None if count in (0, _UNKNOWN_COUNT) else count * channels * WIDTHS[encoding]
    data = window.part(start, size)
    quirks = set()
    if size is not None and data.size < size and not known_complete:
        if not is_nearly_whole(size, data.size, start, rate * channels * WIDTHS[encoding]):
            promise = f"the header promises {size:,} bytes of samples"
            raise truncated(f"{promise}, and {data.size:,} follow")
        quirks.add(Quirk.SIZE_OVERSTATED)
    return open_pcm(data, "sphere", rate, channels, encoding, byte_format in ("10", "3210"), quirks)
