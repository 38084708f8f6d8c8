"""Paints blocks.png: an atlas of 4×3 tiles, each of 16×16 pixels."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

random = np.random.default_rng(3)
y, x = np.indices((16, 16))


def speckled(color, amount, grain=(1, 1)):
    noise = random.integers(-1, 2, (16, 16))[y // grain[0], x // grain[1]]
    noise = noise + 0.5 * random.integers(-1, 2, (16, 16))
    return np.array(ImageColor.getrgb(color)) * (1 + amount * noise[..., None])


def mixed(mask, first, second):
    return np.where(mask[..., None], first, second)


grass, dirt = speckled("#6fb04a", 0.05), speckled("#96694a", 0.07, (1, 2))
bark, rings = speckled("#6e5034", 0.13, (5, 1)), np.maximum(abs(x - 7.5), abs(y - 7.5))
heartwood = mixed(rings % 3 < 1, speckled("#a88250", 0.02), speckled("#c9a369", 0.02))
joints = (y % 4 == 3) | ((x + y // 4 * 4) % 8 == 7)
gaps = (y % 4 == 3) | (x == y // 4 * 7 % 16)
tiles = [
    grass,
    mixed(y < random.integers(3, 6, 16), grass, dirt),
    dirt,
    speckled("#8e9096", 0.06, (2, 3)),
    speckled("#e6d59c", 0.025),
    bark,
    mixed(rings > 7, bark, heartwood),
    speckled("#3f8a3c", 0.14, (2, 2)),
    mixed(gaps, speckled("#8c6a3c", 0.03), speckled("#c59c5f", 0.04, (1, 5))),
    mixed(joints, speckled("#cfc6ba", 0.03), speckled("#b2533f", 0.06, (2, 2))),
    speckled("#f2f6fb", 0.012),
    speckled("#f0a3c0", 0.07, (2, 2)),
]
atlas = np.vstack([np.hstack(tiles[row : row + 4]) for row in (0, 4, 8)])
Image.fromarray(atlas.clip(0, 255).astype(np.uint8)).save(Path(__file__).parent / "../blocks.png")
