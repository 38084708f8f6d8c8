"""Writes the example's .qb files. Each grid is indexed by x, y, z and holds 0xRRGGBB or 0."""

import struct
from pathlib import Path

import numpy as np

FLAME, CRYSTAL, WOOD = 0xFFB040, 0x50E0FF, 0x6B4528


def save(name, grid, floor=0):
    """Write a grid centred on the origin, with its layer `floor` starting at y = 0."""
    position = -(grid.shape[0] // 2), -floor, -(grid.shape[2] // 2)
    data = struct.pack("<6IB", 257, 1, 1, 1, 0, 1, len(name)) + name.encode()
    words = []
    for layer in np.where(grid, grid | 0xFF000000, 0).T:
        cells = layer.ravel()
        starts = np.flatnonzero(np.diff(cells, prepend=-1))
        runs = np.c_[starts * 0 + 2, np.diff(starts, append=len(cells)), cells[starts]]
        words += [*runs.ravel(), 6]
    data += struct.pack(f"<3I3i{len(words)}I", *grid.shape, *position, *words)
    Path(__file__).with_name(f"{name}.qb").write_bytes(data)


def island():
    x, y, z = np.indices((62, 24, 62)) - np.array([31, 10, 31])[:, None, None, None]
    shore = 28 + 2 * np.sin(5 * np.arctan2(z, x)) - np.hypot(x, z)
    grid = np.where((y < 0) & (shore > 0.2 * y * y), 0x6E5138, 0)
    grid[(y == -1) & (shore > 0)] = 0x5C9444
    grid[(y == -1) & (shore > 0) & (np.sin(x / 3) * np.sin(z / 4 + x / 9) > 0.3)] = 0x6AA34C
    grid[(y == -1) & (abs(np.hypot(x, z) - 20) < 1.6)] = 0xB39A6B
    for a, b in (-8, -10), (2, -13), (10, -6), (-24, 6), (22, -13), (-16, -20), (4, -25), (25, 5):
        crown = np.maximum(abs(x - a), abs(z - b)) < (13 - y) // 3
        grid[(x == a) & (z == b) & (y >= 0) & (y < 3)] = WOOD
        grid[crown & (y >= 3)] = 0x2F6B3C
    for a, b, height in (12, 22, 3), (13, 21, 5), (14, 22, 2), (-14, -4, 4), (-15, -3, 2):
        grid[(x == a) & (z == b) & (y >= 0) & (y < height)] = CRYSTAL
    return grid


def cottage():
    grid = np.zeros((14, 14, 12), int)
    grid[1:13, :7, 1:11] = 0xD8C8A4
    grid[1:13:11, :7, 1:11:9] = WOOD
    for step in range(7):
        grid[step : 14 - step, 7 + step] = 0xA0432F - 0x101008 * (step % 2)
    grid[6:8, :5, 10] = WOOD
    grid[[3, 4, 9, 10], 3:5, 10] = grid[12, 3:5, 5:7] = FLAME
    return grid


def scout():
    grid = np.zeros((10, 14, 8), int)
    grid[[3, 6], :3, 3:5] = WOOD
    grid[2:8, 3:8, 2:6] = 0x3563B5
    grid[3:7, 8:12, 2:6] = 0xE8B890
    grid[2:8, 12, 1:7] = grid[3:7, 13, 2:6] = 0xA0432F
    grid[8, 2:9, 1] = WOOD
    grid[8:10, 9:11, :2] = FLAME
    return grid


if __name__ == "__main__":
    save("island", island(), floor=10)
    save("cottage", cottage())
    save("scout", scout())
