"""A terrain of 4096 × 4096 samples under a moving camera: CPU for a frame, load time and memory."""

import math
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import cpu_seconds, resident_bytes, steady, verdict
from PIL import Image

import footlight as fl
from footlight.terrain.noise import fractal_noise

SIDE, RELIEF = 4096, 500
SPEED = 30
"""Units a second, with a sample to each unit."""
FRAMES = 900
TARGET_MS = 9 / 5
"""A fifth of Panda3D's frame in `chase`."""
PLANTS = [fl.Scatter(layer="grass"), fl.Scatter("builtin:pine", layer="grass", collider=0.3)]


def measure(folder: Path, name: str, size: tuple[int, int], pipeline: str, **fields) -> float:
    """Print a case's figures, and return its mean milliseconds for a frame."""
    before, start, scene = resident_bytes(), time.process_time(), fl.Scene()
    land = scene.add(fl.Terrain("heights.png", size=(SIDE, RELIEF, SIDE), **fields))
    camera = scene.add(fl.Camera(far=6000, pipeline=pipeline))
    scene.add(fl.Light("directional", direction=(-1, -1, -0.5)))
    with fl.Engine(scene, root=folder) as game:
        loaded = time.process_time()

        def frame() -> None:
            angle = scene.time * SPEED / 600
            x, z = 600 * math.cos(angle), 600 * math.sin(angle)
            camera.position = x, land.height_at(x, z) + 3, z
            camera.rotation = 0, 180 - math.degrees(angle), 0
            game.step()
            game.draw(*size)

        first = cpu_seconds(frame)
        times = [cpu_seconds(frame) * 1000 for _ in range(FRAMES)]
        memory, triangles = (resident_bytes() - before) / 2**20, game.stats.triangles

        def edit() -> None:
            land.sculpt(camera.x, camera.z, 5, -0.1)
            frame()

        edited = cpu_seconds(edit, 20) * 1000
        assert not game.diagnostics, game.diagnostics
    print(
        f"{name}: mean {statistics.mean(times):.2f} ms, median {statistics.median(times):.2f}, "
        f"worst {max(times):.0f}; with a crater {edited:.1f}; {triangles:,} triangles; "
        f"load {loaded - start:.2f} s and first frame {first:.2f} s; {memory:.0f} MB"
    )
    return statistics.mean(times)


def main() -> bool:
    steady()
    with tempfile.TemporaryDirectory() as name:
        heights = (fractal_noise(SIDE, 2.15, 3, seed=1) * 65535).astype(np.uint16)
        Image.fromarray(heights).save((folder := Path(name)) / "heights.png", compress_level=1)
        mean = measure(folder, "classic, 320×180", (320, 180), "classic")
        measure(folder, "forward, 1280×720", (1280, 720), "forward")
        measure(
            folder, "forward, 1280×720, grass and trees", (1280, 720), "forward", scatter=PLANTS
        )
    return verdict(f"{mean:.2f} ms a frame, against {TARGET_MS:.1f}", mean < TARGET_MS)


if __name__ == "__main__":
    sys.exit(not main())
