"""A million shadowed cubes in the default pipeline, against the NumPy expression that moves them.

python benchmarks/million.py [LAYOUT ...]
"""

import math
import sys
from functools import partial

import numpy as np
from measuring import interleaved, steady, verdict

import footlight as fl

SIZE = (320, 180)
COUNT = 1_000_000


def field(count):
    side = math.isqrt(count)
    x, z = np.divmod(np.arange(count), side)
    return np.column_stack([x, 0 * x, z]) * 2.0 - (side, 0, side)


def cloud(count):
    """No entity lies near those created with it, so the boxes around runs of rows cull nothing."""
    return np.random.default_rng(0).uniform(-1, 1, (count, 3)) * count ** (1 / 3)


LAYOUTS = {"field": field, "cloud": cloud}


class Game:
    """Four materials, and a moving camera that sees every cube."""

    def __init__(self, positions):
        self.reach = np.abs(positions).max()
        scene = fl.Scene()
        self.camera = scene.add(fl.Camera(target=(0, 0, 0), far=10 * self.reach))
        scene.add(fl.Light(type="directional", direction=(-1, -2, -1)))
        self.crowd = scene.spawn(fl.Mesh(), positions)
        materials = [fl.Material(roughness=roughness) for roughness in (0.2, 0.4, 0.6, 0.8)]
        for index, cube in enumerate(self.crowd):
            cube.material = materials[index % len(materials)]
        self.step = np.random.default_rng(1).uniform(-0.001, 0.001, positions.shape)
        self.engine = fl.Engine(scene)

    def still(self):
        sway = math.sin(self.engine.scene.time) / 10
        self.camera.position = fl.Vec3(sway, 2.4, 3.4) * self.reach
        self.engine.step()
        self.engine.draw(*SIZE)
        assert self.engine.stats.visible == len(self.crowd)

    def moving(self):
        self.crowd.positions += self.step
        self.still()


def measure(name):
    large, small = (Game(LAYOUTS[name](count)) for count in (COUNT, COUNT // 10))
    positions = np.array(large.crowd.positions)
    expression = partial(np.add, positions, large.step, out=positions)
    frames = expression, large.moving, large.still, small.moving, small.still
    bare, moving, still, small_moving, small_still = interleaved(frames, times=5)
    print(f"{name}: positions += step takes {bare * 1e3:.2f} ms")
    results = []
    for what, seconds, tenth, most in (
        ("moving", moving, small_moving, 8),
        ("still", still, small_still, 1),
    ):
        ratio, growth = seconds / bare, seconds / tenth
        text = f"  {what:6} {seconds * 1e3:6.2f} ms, {ratio:.2f} times that (at most {most})"
        results.append(verdict(text, ratio <= most))
        text = f"  {what:6} {growth:6.1f} times a tenth as many (at most 12)"
        results.append(verdict(text, growth <= 12))
    return all(results)


if __name__ == "__main__":
    steady()
    results = [measure(name) for name in sys.argv[1:] or LAYOUTS]
    sys.exit(not all(results))
