"""The type of an `encoding` setting."""

from typing import Annotated

from pydantic import AfterValidator


def _known(encoding: str | None) -> str | None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise ValueError(
            f"'{encoding}' is not a known encoding; common ones are cp1252, gb18030, shift_jis"
        ) from None
    return encoding


Encoding = Annotated[str | None, AfterValidator(_known)]
