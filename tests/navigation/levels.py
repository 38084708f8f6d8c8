"""Pieces of levels, and measures of paths."""

import math
from itertools import pairwise

import numpy as np

import footlight as fl


def block(scene, low, high, **keywords):
    low, high = fl.Vec3(*low), fl.Vec3(*high)
    keywords.setdefault("body", "static")
    return scene.add(fl.Mesh(position=(low + high) / 2, scale=high - low, **keywords))


def ground(side=20):
    scene = fl.Scene()
    block(scene, (-side / 2, -1, -side / 2), (side / 2, 0, side / 2))
    return scene


def wall_with_doors(scene, *doors, width=1.0, half=10, **keywords):
    """Build a wall along Z at x = 0, with a doorway at each of these places."""
    edges = [-half, *(z + side * width / 2 for z in doors for side in (-1, 1)), half]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        block(scene, (-0.15, 0, start), (0.15, 3, end), **keywords)


def two_storeys():
    """Return a floor, and one 3 above its half where x > 0, with stairs up along z = -8."""
    scene = ground()
    block(scene, (0, 2.8, -10), (10, 3, 10))
    for n in range(15):
        block(scene, (-4.5 + 0.3 * n, 0, -9), (0, 0.2 * (n + 1), -7))
    return scene


def person(scene, x, z, y=0.0, **keywords):
    keywords = {"scale": (0.6, 1.8, 0.6), "body": "character", **keywords}
    return scene.add(fl.Mesh(position=(x, y + 0.9, z), **keywords))


def length(path):
    return sum(a.distance(b) for a, b in pairwise(path))


def samples(path, spacing=0.02):
    parts = [np.linspace(a, b, 2 + int(a.distance(b) / spacing)) for a, b in pairwise(path)]
    return np.concatenate(parts)


def across(entity, point):
    return math.hypot(entity.x - point[0], entity.z - point[2])


def seconds_until(game, condition, limit):
    """Step until the condition holds, which must be within so many seconds."""
    for frame in range(round(limit * 10)):
        if condition():
            return frame / 10
        game.step(6)
    raise AssertionError(f"not within {limit} seconds")


def all_arrived(walkers):
    return lambda: all(walker.body.walk_status == "arrived" for walker in walkers)
