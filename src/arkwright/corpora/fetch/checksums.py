"""How an archive's checksum is written."""

import re

from arkwright.errors import ConfigError

_CHECKSUM_DIGITS = {"md5": 32, "sha1": 40, "sha256": 64, "sha512": 128}


def parse_checksum(checksum: str) -> tuple[str, str]:
    """The algorithm and the digits of `sha256:HEX`."""
    algorithm, _, digits = (part.strip() for part in checksum.lower().partition(":"))
    if algorithm not in _CHECKSUM_DIGITS:
        raise ConfigError(f"must be ALGORITHM:HEX, with one of {', '.join(_CHECKSUM_DIGITS)}")
    if not re.fullmatch(f"[0-9a-f]{{{_CHECKSUM_DIGITS[algorithm]}}}", digits):
        raise ConfigError(f"{algorithm} has {_CHECKSUM_DIGITS[algorithm]} hexadecimal digits")
    return algorithm, digits
