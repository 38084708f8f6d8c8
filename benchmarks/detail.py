"""Levels of detail: a field of 10,000 models of 20,000 triangles, and the time to simplify.

python benchmarks/detail.py [--spacing UNITS] [--save FOLDER]

It rasterises, since it compares pictures; with a software driver the full one takes minutes.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
from measuring import cpu_seconds, steady, verdict

import footlight as fl
from footlight.assets.simplify import simplify
from footlight.core.disk_cache import DiskCache

SIZE = 1280, 720
SIDE = 100


def boulder(cells):
    """Return a lumpy ball, about one unit across, of 2 × cells² triangles."""
    side = cells + 1
    v, u = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1)
    ring = np.sin(v * np.pi)
    x, y, z = ring * np.sin(u * 2 * np.pi), np.cos(v * np.pi), ring * np.cos(u * 2 * np.pi)
    radius = 0.5 + 0.04 * (np.sin(7 * x + 1) * np.sin(6 * y) + np.sin(9 * z))
    radius += 0.006 * np.sin(23 * x) * np.sin(19 * y + 2) * np.sin(21 * z)
    corner = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return fl.MeshData(
        np.column_stack([x, y, z]) * radius[:, None],
        (corner + (0, side, side + 1, 0, side + 1, 1)).ravel(),
        uvs=np.column_stack([u, v]),
    )


def boulders(spacing, side=SIDE):
    """Return the scene, its camera and the model."""
    random, half = np.random.default_rng(0), side * spacing / 2
    x, z = np.mgrid[-half : half : side * 1j, -half : half : side * 1j].reshape(2, -1)
    places = np.column_stack([x, 0 * x + 0.4, z])
    places[:, ::2] += random.uniform(-0.3, 0.3, (side**2, 2)) * spacing
    scene = fl.Scene()
    camera = scene.add(fl.Camera(position=(0, 5, half + 4), target=(0, 0, half - 26)))
    scene.add(fl.Light("directional", direction=(-1, -1.5, -0.5), shadows=True))
    scene.add(fl.Mesh(source="builtin:plane", scale=4 * half, color="darkolivegreen"))
    model, rotations = boulder(100), random.uniform(0, 360, (side**2, 3))
    scene.spawn(fl.Mesh(source=model, color="tan"), places, rotations=rotations)
    return scene, camera, model


def field(spacing, folder):
    scene, camera, model = boulders(spacing)
    with fl.Engine(scene) as game:
        reduced, drawn = game.render(*SIZE), game.stats.triangles
        camera.lod_error = 0
        full, whole = game.render(*SIZE), game.stats.triangles
    if folder:
        for name, pixels in (("levels", reduced), ("full", full)):
            PIL.Image.fromarray(pixels).save(Path(folder, f"{name}.png"))
    difference = np.abs(reduced[..., :3].astype(float) - full[..., :3]).mean()
    own = SIDE**2 * len(model.triangles)
    text = (
        f"triangles in all passes: {drawn:,}; {drawn / own:.1%} of the field's, "
        f"{drawn / whole:.1%} of those drawn without levels"
    )
    return [
        verdict(text, drawn < 0.05 * min(own, whole)),
        verdict(f"mean difference from the full picture: {difference:.2f} of 255", difference < 1),
    ]


def simplifying(cells):
    mesh = boulder(cells)
    with tempfile.TemporaryDirectory() as folder:
        arguments = mesh.attributes, mesh.triangles, (), DiskCache(Path(folder))
        first, again = (cpu_seconds(lambda: simplify(*arguments)) for _ in range(2))
    print(f"simplifying {len(mesh.triangles):,}: {first:.2f} s, from the cache {again:.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--spacing", type=float, default=5.0, help="between the models")
    parser.add_argument("--save", help="a folder for the two pictures")
    options = parser.parse_args()
    steady(rasterise=True)
    simplifying(100)
    simplifying(708)
    sys.exit(not all(field(options.spacing, options.save)))
