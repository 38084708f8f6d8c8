"""Writes the game's music and sounds. It needs `pip install soundfile`, to encode Ogg."""

from pathlib import Path

import numpy as np
import soundfile

RATE = 22050
BEAT = 0.375


def clock(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def bell(note: int, seconds: float = 1.2) -> np.ndarray:
    """Return a music box's tine; notes are numbered as in MIDI."""
    t, hertz = clock(seconds), 440 * 2 ** ((note - 69) / 12)
    partials = (1, 1), (2, 0.3), (4.02, 0.1)
    tone = sum(
        a * np.sin(2 * np.pi * hertz * n * t) * np.exp(-t * 4 * n**0.5 / seconds)
        for n, a in partials
    )
    return tone * np.minimum(t / 0.004, 1) * (1 - t / seconds)


def pad(note: int, seconds: float) -> np.ndarray:
    t, hertz = clock(seconds), 440 * 2 ** ((note - 69) / 12)
    tone = sum(np.sin(2 * np.pi * hertz * n * t) / n**2 for n in (0.998, 1.002, 2))
    return tone * np.sin(np.pi * t / seconds) ** 2


def glide(start: float, end: float, seconds: float, wobble: float = 0.0) -> np.ndarray:
    t = clock(seconds)
    hertz = np.geomspace(start, end, len(t)) * (1 + wobble * np.sin(2 * np.pi * 22 * t))
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    return (np.sin(phase) + 0.2 * np.sin(3 * phase)) * np.minimum(t / 0.005, 1) * (1 - t / seconds)


def arrange(seconds: float, parts: list[tuple[float, np.ndarray]]) -> np.ndarray:
    """Add sounds at their times. What runs past the end wraps round, so a loop has no seam."""
    track = 0 * clock(seconds)
    for start, sound in parts:
        track[(round(start * RATE) + np.arange(len(sound))) % len(track)] += sound
    return track


def run(notes: list[int], gap: float, ring: float) -> np.ndarray:
    return arrange(gap * len(notes) + ring, [(i * gap, bell(n, ring)) for i, n in enumerate(notes)])


def music() -> np.ndarray:
    chords = [(50, 57, 66), (47, 54, 62), (43, 50, 59), (45, 52, 61)] * 2
    tune = [78, 81, 83, 81, 78, 74, 76, 0, 74, 76, 78, 83, 81, 0, 76, 0]
    tune += [78, 81, 86, 83, 81, 78, 74, 0, 71, 74, 78, 76, 76, 73, 74, 0]
    parts = [(2 * i * BEAT, bell(note, 2) * 0.5) for i, note in enumerate(tune) if note]
    for bar, chord in enumerate(chords):
        parts += [((8 * bar - 2) * BEAT, pad(note, 12 * BEAT) * 0.1) for note in chord]
        steps = enumerate((0, 1, 2, 1, 0, 2, 1, 2))
        parts += [((8 * bar + i) * BEAT, bell(chord[n] + 12) * 0.2) for i, n in steps]
    dry = arrange(64 * BEAT, parts)
    return sum(np.roll(dry, round(echo * 1.5 * BEAT * RATE)) * 0.3**echo for echo in range(4))


if __name__ == "__main__":
    sounds = {
        "music": music(),
        "ember": run([86, 93], 0.05, 0.4),
        "lantern": run([62, 69, 74, 78, 81, 86], 0.07, 1.6),
        "won": run([62, 66, 69, 74, 69, 74, 78, 81, 86, 90], 0.13, 2.5),
        "lost": run([69, 65, 62, 57], 0.25, 1.5),
        "jump": glide(280, 620, 0.14),
        "land": glide(140, 60, 0.09),
        "spring": glide(130, 700, 0.45, 0.15),
        "hurt": glide(420, 110, 0.35, 0.25),
    }
    for name, sound in sounds.items():
        path = Path(__file__).parent.parent / "sounds" / f"{name}.ogg"
        soundfile.write(path, 0.7 * sound / abs(sound).max(), RATE)
