"""Paints the pictures and synthesises the sounds."""

import wave
from pathlib import Path

import numpy as np
from PIL import Image

ROOT, RATE = Path(__file__).parent.parent, 16000
random = np.random.default_rng(5)
y, x = np.indices((512, 512)) / 512
INKS = np.array([(240, 228, 205), (232, 168, 56), (200, 72, 48), (32, 58, 96), (58, 134, 128)])


def noise(falloff):
    """Return tiling noise, which is smoother for a greater falloff."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(512, 1 / 512)] * 2)).clip(2)
    field = np.fft.ifft2(np.fft.fft2(random.normal(size=x.shape)) / frequency**falloff).real
    return (field - field.mean()) / field.std()


def paint(name, pixels, shade=1.0):
    pixels = (pixels * np.asarray(shade)[..., None]).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(ROOT / "pictures" / name, quality=88)


dark = (x * 2 // 1 + y * 2 // 1) % 2 == 1
veins = 1 + np.exp(-7 * abs(noise(2))) * np.where(dark, 0.3, -0.1) + 0.025 * noise(1.3)
joints = (x * 2 % 1 < 0.008) | (y * 2 % 1 < 0.008)
paint("marble.jpg", np.where(dark[..., None], (66, 72, 76), (222, 214, 198)), veins - joints / 3)
canvas = 1 + 0.02 * noise(0.7)
paint("rings.jpg", INKS[(np.hypot(x - 0.5, y - 0.7) * 9).astype(int) % 5], canvas)
ridges = sum(y > 0.3 + 0.15 * n + 0.05 * np.sin(x * (7 + 2 * n) + n * n) for n in range(1, 4))
sun = np.hypot((x - 0.68) * 1.5, y - 0.27) < 0.15
paint("hills.jpg", INKS[np.where(ridges, np.array([0, 1, 4, 3])[ridges], sun * 2)], canvas)
cells = random.integers(5, size=(3, 2))[(x * 3).astype(int), (y * 2).astype(int)]
paint("arcs.jpg", INKS[(cells + 2 * (np.hypot(x * 3 % 1, y * 2 % 1) < 0.95)) % 5], canvas)
drops = [(0, 0, 0.17), *random.uniform((0.12, 0, 0.008), (0.42, 6.3, 0.04), (34, 3))]
blobs = sum(
    (size**2 / (np.hypot(x - 0.5 - far * np.cos(a), y - 0.5 - far * np.sin(a)) ** 2 + 1e-9)) ** 1.3
    for far, a, size in drops
)
paint("splat.png", np.dstack([*[x * 0 + 255] * 3, (blobs - 1) * 2500]))


def tone(start, end, seconds, hiss=0.0):
    """Return a note that glides between two frequencies and dies away."""
    t = np.linspace(0, 1, round(seconds * RATE))
    phase = 2 * np.pi * np.cumsum(np.geomspace(start, end, len(t))) / RATE
    rush = np.convolve(random.normal(size=len(t)), np.ones(4) / 4, "same") * hiss * (1 - t)
    envelope = (t * seconds * 250).clip(0, 1) * (1 - t) ** 3
    return (np.sin(phase) + np.sin(2 * phase) / 4 + rush) * envelope


def tune(semitones, beat, ring):
    """Return a note or a rest for each beat. What rings past the end wraps round, for a loop."""
    track = np.zeros(round(len(semitones) * beat * RATE))
    for step, semitone in enumerate(semitones):
        if semitone is not None:
            note = tone(*[110 * 2 ** (semitone / 12)] * 2, ring)
            track[(round(step * beat * RATE) + np.arange(len(note))) % len(track)] += note
    return track


rests = [None] * 8
walk = [0, None, 3, None, 7, 6, 5, None, 0, None, 3, 12, 10, None, 7, None]
for name, samples in {
    "shot": tone(420, 70, 0.16, hiss=1.5),
    "bolt": tone(1500, 260, 0.3),
    "hurt": tone(130, 45, 0.35, hiss=2),
    "alert": np.hstack([tone(620, 930, 0.16)] * 2),
    "down": tone(700, 40, 0.9, hiss=0.3),
    "gem": tune([36, 40, 43, 48, *rests], 0.07, 0.6),
    "music": tune(walk + [note if note is None else note + 5 for note in walk], 0.24, 0.7),
}.items():
    with wave.open(str(ROOT / "sounds" / f"{name}.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples / abs(samples).max() * 20000).astype("<i2").tobytes())
