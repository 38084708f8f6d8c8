"""Decoded sound."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RATE = 44100
"""The sample rate in hertz, of every sound and of the mix."""
START_SECONDS = 2


@dataclass(frozen=True, eq=False)
class Audio:
    """16-bit frames of shape (count, 2), left and right, at `RATE`."""

    frames: NDArray[np.int16]

    @property
    def seconds(self) -> float:
        return len(self.frames) / RATE


class AudioStart(Audio):
    """As a kind of asset: the first `START_SECONDS` of a longer sound, which are quick to read."""
