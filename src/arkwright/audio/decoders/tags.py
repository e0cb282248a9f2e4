"""ID3 and APE tags, which taggers wrap around MP3, AAC and even FLAC."""

from arkwright.audio.window import Window

_ID3V1_BYTES = 128
_APE_FOOTER_BYTES = 32
_MAX_TAGS = 8
_MAX_PADDING = 1 << 16


def without_leading_tags(window: Window) -> Window:
    for _ in range(_MAX_TAGS):
        header = window.read(0, 10)
        if header.startswith(b"ID3") and len(header) == 10:
            size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[:5:-1]))
            has_footer = header[5] & 0x10
            window = window.part(size + (20 if has_footer else 10))
        elif header.startswith(b"\0") and not window.read(4, 4).isalpha():
            # Zeros are padding, unless they are the size that begins an MP4 box.
            padded = window.read(0, _MAX_PADDING)
            window = window.part(len(padded) - len(padded.lstrip(b"\0")))
        else:
            break
    return window


def without_tags_between(window: Window) -> Window | None:
    """What follows the ID3 tags that end one file and begin the next; None if there are none."""
    head = window.read(0, 3)
    if head not in (b"TAG", b"ID3"):
        return None
    return without_leading_tags(window.part(_ID3V1_BYTES if head == b"TAG" else 0))


def without_trailing_tags(window: Window) -> Window:
    size = window.size
    if size > _ID3V1_BYTES and window.read(size - _ID3V1_BYTES, 3) == b"TAG":
        size -= _ID3V1_BYTES
    footer = window.read(max(size - _APE_FOOTER_BYTES, 0), _APE_FOOTER_BYTES)
    if footer.startswith(b"APETAGEX") and len(footer) == _APE_FOOTER_BYTES:
        has_header = footer[23] & 0x80
        size -= int.from_bytes(footer[12:16], "little") + (_APE_FOOTER_BYTES if has_header else 0)
    return window.part(0, max(size, 0))
