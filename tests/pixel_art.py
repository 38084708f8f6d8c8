"""Images whose every pixel differs, and scenes that show them pixel for pixel."""

import io

import numpy as np
from PIL import Image

import footlight as fl


def noise(width, height, seed=0):
    return np.random.default_rng(seed).integers(1, 256, (height, width, 3), np.uint8)


def png(pixels):
    Image.fromarray(pixels).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def enlarged(pixels, times):
    return pixels.repeat(times, axis=0).repeat(times, axis=1)


def stage(*objects, height=16, at=(0, 0), pipeline="classic", **camera):
    """Return a black scene whose 2D camera shows so many pixels, at 4 to the unit."""
    scene = fl.Scene(background="black")
    camera2d = fl.Camera2D(height=height, pixels_per_unit=4, **camera)
    scene.add(fl.Camera(name="Eye", position=(*at, 0), pipeline=pipeline, camera2d=camera2d))
    for each in objects:
        scene.add(each)
    return scene


def shot(game, width=16, height=None):
    return game.render(width, height or width)[..., :3]


def drawn(scene, width=16, height=None, **options):
    with fl.Engine(scene, **options) as game:
        pixels = shot(game, width, height)
        assert game.diagnostics == []
    return pixels
