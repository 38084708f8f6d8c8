"""The palette, and a few ways to paint pixel art as RGBA arrays."""

from pathlib import Path
from textwrap import dedent

import numpy as np
from PIL import Image, ImageColor

ROOT = Path(__file__).parent.parent
PALETTE = {
    "k": "#2b1f3a", "w": "#fffaf0", "e": "#d5c8de", "p": "#ff9fb0", "r": "#e8404a", "R": "#a82848",
    "y": "#ffe873", "g": "#ffb836", "o": "#f07f2a", "O": "#bf5426", "l": "#c4ec5c", "m": "#72c644",
    "n": "#389a4a", "N": "#226650", "t": "#e0a868", "b": "#b0744c", "B": "#7c4c44", "d": "#58364a",
    "D": "#422a44", "v": "#c078e0", "V": "#8448b8", "s": "#a8b4d0", "S": "#6a7098", "c": "#7ce0ec",
    "u": "#343c78",
}  # fmt: skip


def color(name: str) -> np.ndarray:
    return np.array(ImageColor.getcolor(PALETTE.get(name, name), "RGBA"), np.uint8)


def blank(width: int, height: int) -> np.ndarray:
    return np.zeros((height, width, 4), np.uint8)


def drawn(text: str) -> np.ndarray:
    """Return the picture that rows of the palette's letters spell; a dot is clear."""
    rows = dedent(text).split()
    picture = blank(max(map(len, rows)), len(rows))
    for y, row in enumerate(rows):
        for x, letter in enumerate(row):
            if letter != ".":
                picture[y, x] = color(letter)
    return picture


def paste(canvas: np.ndarray, picture: np.ndarray, x: int, y: int) -> np.ndarray:
    """What passes the right edge comes back at the left, so that backgrounds repeat."""
    ys, xs = np.nonzero(picture[: len(canvas) - y, :, 3])
    canvas[ys + y, (xs + x) % canvas.shape[1]] = picture[ys, xs]
    return canvas


def grown(mask: np.ndarray) -> np.ndarray:
    wide = np.pad(mask, 1)
    return mask | wide[2:, 1:-1] | wide[:-2, 1:-1] | wide[1:-1, 2:] | wide[1:-1, :-2]


def outlined(picture: np.ndarray, ink: str = "k") -> np.ndarray:
    mask = picture[..., 3] > 0
    return np.where((grown(mask) & ~mask)[..., None], color(ink), picture)


def sheet(cells: list[np.ndarray], columns: int) -> np.ndarray:
    cells = cells + [cells[0] * 0] * (-len(cells) % columns)
    return np.vstack([np.hstack(cells[n : n + columns]) for n in range(0, len(cells), columns)])


def foliage(
    width: int, height: int, clumps: list[tuple[int, int, int]], inks: list[str]
) -> np.ndarray:
    """Return ragged discs (x, y, radius) lit from the top left; `inks` go dark to light."""
    picture, (y, x) = blank(width, height), np.indices((height, width))
    for cx, cy, radius in clumps:
        ragged = 0.9 * np.sin(x * 1.3 + cy + 2 * np.sin(y * 0.9))
        inside = np.hypot(x - cx, y - cy) < radius + ragged * 0.7
        for n, ink in enumerate(inks):
            share = n / len(inks)
            distance = np.hypot(x - cx + radius * share * 0.4, y - cy + radius * share * 0.75)
            picture[inside & (distance < radius * (1.15 - share * 0.8) + ragged)] = color(ink)
    return picture


def save(picture: np.ndarray, name: str) -> None:
    Image.fromarray(picture).save(ROOT / "art" / f"{name}.png", optimize=True)
