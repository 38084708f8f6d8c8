"""Noise that tiles, for the built-in hills and for the variation within layers."""

import numpy as np

from footlight.core.matrices import Matrix


def fractal_noise(side: int, falloff: float, lowest: float, seed: int) -> Matrix:
    """Return a square from 0 to 1 whose amplitudes fall as frequency to the power of `falloff`.

    `lowest` is the frequency, in cycles a side, below which they stop growing.
    """
    cycles = np.fft.fftfreq(side, 1 / side)
    frequency = np.hypot(cycles[:, None], np.abs(cycles[: side // 2 + 1]))
    phases = np.exp(2j * np.pi * np.random.default_rng(seed).random(frequency.shape))
    noise = np.fft.irfft2(phases * np.hypot(frequency, lowest) ** -falloff, (side, side))
    return np.asarray((noise - noise.min()) / np.ptp(noise))
