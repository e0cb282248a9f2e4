"""One live run per results folder."""

import errno
import fcntl
from pathlib import Path
from typing import IO

from arkwright.errors import ArkwrightError
from arkwright.store.names import STORE


class Busy(ArkwrightError):
    pass


def lock_results(root: Path) -> IO[bytes]:
    """Lock `root` until the returned file is closed or the process dies, even by `kill -9`."""
    (root / STORE).mkdir(parents=True, exist_ok=True)
    file = (root / STORE / "lock").open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            return file  # no locks here; the cluster profiles keep Snakemake's own
        file.close()
        raise Busy(f"Another run is using {root}. Wait for it to end, or stop it.") from None
    return file
