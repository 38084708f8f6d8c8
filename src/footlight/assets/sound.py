"""Decoded sound."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RATE = 44100
"""The sample rate in hertz, of every sound and of the mix."""
START_SECONDS = 2


class Audio:
    """A sound in memory, from an array of shape (count,) or, for left and right, (count, 2).

    Samples are floats from -1 to 1, or `int16`, at `rate` a second.
    """

    def __init__(self, samples: ArrayLike, rate: float = RATE) -> None:
        array: Any = np.asarray(samples)
        if not (array.ndim in (1, 2) and array.size and array.shape[1:] in ((), (1,), (2,))):
            raise ValueError(f"samples need the shape (count,) or (count, 2), not {array.shape}")
        if not 1000 <= rate <= 768_000:
            raise ValueError(f"rate needs hertz from 1000 to 768000, not {rate!r}")
        array = array.reshape(len(array), -1)
        if array.dtype.name != "int16":
            if array.dtype.kind not in "fiub" or not np.isfinite(array).all():
                raise ValueError("samples need finite numbers, from -1 to 1")
            if array.dtype.kind != "f" and (array.min() < -1 or array.max() > 1):
                raise ValueError(f"samples of {array.dtype} have no known range: divide by theirs")
            array = np.clip(array.astype(np.float32), -1, 1) * 32767
        if rate != RATE:
            times = np.arange(max(round(len(array) * RATE / rate), 1)) * rate / RATE
            array = np.column_stack([np.interp(times, np.arange(len(c)), c) for c in array.T])
        if array.dtype.kind == "f":
            array = np.rint(array).astype(np.int16)
        self.frames: NDArray[np.int16] = array if array.shape[1] == 2 else array.repeat(2, axis=1)
        """Its 16-bit samples at 44100 Hz, of shape (count, 2)."""

    @property
    def seconds(self) -> float:
        """Its length."""
        return len(self.frames) / RATE


class AudioStart(Audio):
    """As a kind of asset: the first `START_SECONDS` of a longer sound, which are quick to read."""
