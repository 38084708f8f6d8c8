"""Writes the game's music and sounds. It needs `pip install soundfile`, to encode Ogg."""

from pathlib import Path

import numpy as np
import soundfile

RATE, EIGHTH = 22050, 0.22
# Notes are numbered as in MIDI, eight to a bar. 0 is a rest.
TUNE = """
    76 0 79 76 72 0 74 76   77 0 81 77 72 0 0 0   74 0 79 74 71 0 72 74   76 79 76 72 67 0 0 0
    69 72 76 0 81 0 79 76   77 0 76 77 81 0 0 0   79 0 77 76 74 0 71 74   72 0 76 0 72 0 0 0
    81 0 81 79 77 0 81 0    79 0 79 77 76 0 72 0  77 0 77 76 74 0 69 72   74 0 0 76 74 0 0 0
    81 0 84 81 77 0 81 84   79 0 84 79 76 0 72 76 77 76 74 0 79 0 71 74   72 0 0 0 0 0 67 72
"""
ROOTS = 48, 53, 55, 48, 45, 53, 55, 48, 53, 48, 50, 55, 53, 48, 55, 48


def tone(start: float, seconds: float, end: float | None = None, duty: float = 0.25) -> np.ndarray:
    """Return a fading pulse wave that glides between two notes, with no partial past Nyquist."""
    t = np.arange(round(seconds * RATE)) / RATE
    hertz = 440 * 2 ** ((np.linspace(start, end or start, len(t)) - 69) / 12)
    phase, partials = (
        2 * np.pi * hertz.cumsum() / RATE,
        range(1, min(int(7000 / hertz.max()), 9) + 1),
    )
    wave = np.sum([np.sin(np.pi * n * duty) * np.cos(n * phase) / n**1.3 for n in partials], axis=0)
    return wave * np.minimum(t / 0.004, 1) * (1 - t / seconds) ** 1.5


def noise(seconds: float, smoothing: int) -> np.ndarray:
    samples = np.random.default_rng(1).uniform(-1, 1, round(seconds * RATE))
    return (
        np.convolve(samples, np.ones(smoothing) / smoothing, "same")
        * np.linspace(1, 0, len(samples)) ** 2
    )


def mix(seconds: float, parts: list[tuple[float, np.ndarray]]) -> np.ndarray:
    """What passes the end comes back at the start, so that music loops without a click."""
    out = np.zeros(round(seconds * RATE))
    for start, part in parts:
        out[(np.arange(len(part)) + round(start * RATE)) % len(out)] += part
    return out


def run(notes: list[int], gap: float, ring: float) -> np.ndarray:
    return mix(gap * len(notes) + ring, [(n * gap, tone(it, ring)) for n, it in enumerate(notes)])


def music() -> np.ndarray:
    parts = []
    for n, note in enumerate(map(int, TUNE.split())):
        start, root = (n + n % 2 * 0.15) * EIGHTH, ROOTS[n // 8]
        if note:
            parts += [(start, tone(note, 0.4)), (start + 3 * EIGHTH, tone(note, 0.4) * 0.15)]
        if n % 2:
            third = root + (15 if root in (45, 50) else 16)
            parts += [(start, tone(it, 0.14, duty=0.5) * 0.22) for it in (third, root + 19)]
        else:
            parts.append((start, tone(root - 5 * (n % 4 == 2), 0.38, duty=0.5) * 0.8))
        parts.append((start, noise(0.1, 3) * 0.5 if n % 4 == 2 else noise(0.025, 1) * 0.12))
    return mix(8 * len(ROOTS) * EIGHTH, parts)


if __name__ == "__main__":
    sounds = {
        "music": music(),
        "jump": tone(60, 0.16, 79, 0.5),
        "coin": run([84, 91], 0.06, 0.22),
        "stomp": mix(0.2, [(0, tone(62, 0.08, 43)), (0.06, tone(55, 0.13, 76))]),
        "hurt": tone(72, 0.35, 45) + noise(0.35, 4),
        "splash": noise(0.5, 6),
        "checkpoint": run([72, 76, 79, 84], 0.07, 0.3),
        "won": run([67, 72, 76, 79, 76, 79, 84, 88], 0.12, 0.6),
        "lost": run([67, 63, 60, 55], 0.22, 0.6),
    }
    for name, sound in sounds.items():
        path = Path(__file__).parent.parent / "sounds" / f"{name}.ogg"
        soundfile.write(path, 0.4 * sound / abs(sound).max(), RATE)
