"""A game's icon: the picture that its project names, or else a footlight."""

import numpy as np
from numpy.typing import NDArray

from footlight.assets.image import Image
from footlight.engine.engine import Engine


def game_icon(engine: Engine, side: int) -> NDArray[np.uint8]:
    """Return a square of RGBA pixels. A project's icon that cannot be read is reported."""
    settings = engine.settings
    image = engine.library.require(Image, settings.icon, settings.where) if settings.icon else None
    if not isinstance(image, Image):
        return default_icon(side)
    from PIL import Image as Pillow
    from PIL import ImageOps

    picture = Pillow.fromarray(image.to_srgb()[0])
    # Pixel art stays sharp when it is enlarged.
    method = (
        Pillow.Resampling.NEAREST if max(picture.size) <= 64 < side else Pillow.Resampling.LANCZOS
    )
    return np.asarray(ImageOps.pad(picture, (side, side), method, color=(0, 0, 0, 0)))


def default_icon(side: int) -> NDArray[np.uint8]:
    """Draw a lamp at the edge of a stage, which lights a cube."""
    y, x = (np.mgrid[:side, :side, :1][:2] + 0.5) / side * 2 - 1

    def inside(distance: np.ndarray) -> np.ndarray:
        return np.asarray(0.5 - distance * side / 2).clip(0, 1)

    rgb = (40, 30, 84) + (y + 1) / 2 * (-16, -12, -36)
    lamp = np.hypot(x, y - 0.6)
    beam = np.maximum((abs(x) - 0.2) * 0.87 + (y - 0.6) * 0.5, y - 0.6)
    across, down = abs(x), y + 0.2
    cube = np.maximum(across, across * 0.5 + abs(down) * 0.866) - 0.36
    sides = inside(across * -0.5 - down * 0.866)
    for color, coverage in (
        ((255, 176, 64), inside(beam) * np.clip(1.0 - lamp * 0.66, 0, 1)),
        ((84, 52, 110), inside(cube)),
        ((255, 244, 214), inside(cube) * sides),
        ((255, 200, 104), inside(cube) * sides * inside(-x)),
        ((255, 250, 232), inside(lamp - 0.2)),
        ((14, 10, 30), inside(0.6 - y)),
    ):
        rgb += (color - rgb) * coverage
    tile = np.hypot(np.maximum(abs(x) - 0.58, 0), np.maximum(abs(y) - 0.58, 0)) - 0.36
    return np.asarray(np.dstack([rgb, inside(tile) * 255]).round(), np.uint8)
