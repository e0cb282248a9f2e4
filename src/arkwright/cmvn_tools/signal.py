"""One entry of a table of matrices or recordings."""

from typing import NamedTuple

import numpy as np

from arkwright.errors import ArkwrightError


class Signal(NamedTuple):
    """Frames x dimensions; or, with a sample rate, int16 samples x channels."""

    values: np.ndarray
    sample_rate: int | None = None

    @property
    def matrix(self) -> np.ndarray:
        if self.values.ndim != 2:
            raise ArkwrightError(f"expected frames x dimensions, not the shape {self.values.shape}")
        return self.values

    def check(self) -> None:
        """Refuse an entry that is empty or not finite."""
        if not self.values.size:
            raise ArkwrightError("it is empty")
        finite = np.atleast_1d(np.isfinite(self.values))
        if not finite.all():
            raise ArkwrightError(f"frame {np.argwhere(~finite)[0, 0]} is NaN or infinite")
