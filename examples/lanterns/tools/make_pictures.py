"""Writes the game's sky, water and icons."""

from pathlib import Path

import numpy as np
from kit import rgb
from PIL import Image

FOLDER = Path(__file__).parent.parent / "pictures"
random = np.random.default_rng(3)
LATTICE = random.random((64, 64))


def noise(x: np.ndarray, y: np.ndarray, octaves: int = 5) -> np.ndarray:
    """Return cloudy values about 0.5, which repeat every 64 units."""
    total = 0
    for octave in range(octaves):
        (i, u), (j, v) = np.divmod(x * 2**octave + 7 * octave, 1), np.divmod(y * 2**octave, 1)
        for di, across in enumerate((1 - ease(u), ease(u))):
            for dj, down in enumerate((1 - ease(v), ease(v))):
                corner = LATTICE[(i.astype(int) + di) % 64, (j.astype(int) + dj) % 64]
                total = total + corner * across * down / 2**octave
    return total / (2 - 2.0 ** (1 - octaves))


def ease(t: np.ndarray) -> np.ndarray:
    t = t.clip(0, 1)
    return t * t * (3 - 2 * t)


def mix(picture: np.ndarray, color: str, share: np.ndarray) -> np.ndarray:
    return picture + (rgb(color) - picture) * share[..., None]


def sky(width: int = 3072) -> np.ndarray:
    """Dusk above a sea of cloud, as a panorama."""
    bearing, height = np.meshgrid(
        np.linspace(-np.pi, np.pi, width), np.linspace(90, -90, width // 2)
    )
    y = np.sin(np.radians(height))
    x, z = np.sin(bearing) * np.sqrt(1 - y * y), -np.cos(bearing) * np.sqrt(1 - y * y)
    stops = {-90: "#3b3474", -35: "#53468f", -12: "#9566a8", -3: "#e0909f", 0: "#ffbd96"}
    stops |= {3: "#f79c94", 8: "#bd7bb0", 16: "#7566b4", 35: "#4b53a2", 90: "#394488"}
    colors = np.array([rgb(color) for color in stops.values()])
    picture = np.stack([np.interp(height, list(stops), channel) for channel in colors.T], -1)
    from_sun = np.hypot(np.degrees(bearing) + 27, height - 3.2)

    stars = (random.random(y.shape) > 0.9993) * random.random(y.shape) * ease((height - 9) / 20)
    picture = mix(picture, "#ffffff", stars * (1 - y * y))
    u, v = x / (abs(y) + 0.09), z / (abs(y) + 0.09)
    streaks = (
        ease((noise(u * 0.5, v * 1.1) - 0.52) * 5) * ease(height / 4) * ease((45 - height) / 40)
    )
    picture = mix(picture, "#ffb3b0", streaks * 0.6)
    billows = noise(u * 1.7, v * 1.7)
    sunward = billows - noise(u * 1.7 - 0.07, v * 1.7 - 0.14)
    cloud = ease((billows - 0.42) * 5) * ease(-height / 5)
    picture = mix(picture, "#b388c4", cloud * 0.6)
    picture = mix(picture, "#ffc0b4", cloud * ease(sunward * 7 + 0.2) * (0.75 + y * 0.6))
    picture = mix(picture, "#ffc37d", 0.75 * np.exp(-from_sun / 11))
    return mix(picture, "#fff6d8", ease((2.3 - from_sun) * 4) * ease(height * 2 - 1.4))


def water() -> np.ndarray:
    x, y = np.indices((128, 128))[::-1] / 128
    phase = noise(x * 14, 0 * y, 2) * 5
    foam = ease(np.sin(2 * np.pi * (y + phase)) * noise(x * 9 + 20, 0 * y, 2) * 3 - 0.6)
    return mix(np.broadcast_to(rgb("#62c4ec"), (128, 128, 3)), "#f2fbff", foam)


def icon(shape, below: str, above: str) -> np.ndarray:
    """`shape` is negative inside, for x and y from -1 to 1."""
    y, x = np.mgrid[1:-1:384j, -1:1:384j]
    colors = mix(np.broadcast_to(rgb(below), (384, 384, 3)), above, (y + 1) / 2)
    return np.dstack([colors, shape(x, y) < 0]).reshape(96, 4, 96, 4, 4).mean(axis=(1, 3))


def heart(x, y):
    x, y = x * 1.3, y * 1.3 + 0.12
    return (x * x + y * y - 1) ** 3 - x * x * y**3


def flame(x, y):
    return abs(x - 0.12 * y.clip(0) ** 2) - 0.52 * np.sqrt((0.9 - y * y).clip(0)) * (1 - y)


def lamp(x, y):
    return np.minimum(
        (x / 0.78) ** 2 + (y / 0.7) ** 2 - 1, np.maximum(abs(x) - 0.34, abs(y) - 0.88)
    )


if __name__ == "__main__":
    pictures = {
        "dusk.jpg": sky(),
        "water.png": water(),
        "heart.png": icon(heart, "#ff3d6e", "#ff9db0"),
        "ember.png": icon(flame, "#ff7a1f", "#ffe27a"),
        "lantern.png": icon(lamp, "#ffb03d", "#fff3b8"),
    }
    for name, picture in pictures.items():
        Image.fromarray(np.rint(picture.clip(0, 1) * 255).astype(np.uint8)).save(
            FOLDER / name, quality=90
        )
