"""Decoded sound."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RATE = 44100
"""The sample rate in hertz, of every sound and of the mix."""


@dataclass(frozen=True, eq=False)
class Audio:
    """16-bit frames of shape (count, 2), left and right, at `RATE`."""

    frames: NDArray[np.int16]

    @property
    def seconds(self) -> float:
        return len(self.frames) / RATE
