"""CPU for a frame with point clouds, trails and decals: python benchmarks/effects.py"""

import math
from collections.abc import Callable
from itertools import cycle

import numpy as np
from measuring import cpu_seconds, interleaved, steady

import footlight as fl

RANDOM = np.random.default_rng(1)


def stage() -> fl.Scene:
    scene = fl.Scene()
    scene.add(fl.Camera(position=(0, 30, 40), target=(0, 0, 0), pipeline="classic"))
    scene.add(fl.Mesh(y=-0.5, scale=(200, 1, 200)))
    return scene


def frame_ms(scene: fl.Scene, change: Callable[[], object] = tuple, warm_up: int = 3) -> float:
    with fl.Engine(scene) as game:

        def frame() -> None:
            change()
            game.step()
            game.draw(320, 180)

        cpu_seconds(frame, warm_up)
        [seconds] = interleaved([frame], rounds=5, times=12)
        assert not game.diagnostics
    return seconds * 1000


def points() -> None:
    places = RANDOM.normal(size=(2, 1_000_000, 3)).astype(np.float32)
    cloud = fl.MeshData(places[0], colors=RANDOM.random((1_000_000, 3)), primitive="points")
    scene, turns = stage(), cycle(places)
    scene.add(fl.Mesh(cloud, material=fl.Material(shading="unlit", point_size=2)))
    print(f"a million points, still: {frame_ms(scene):.2f} ms")
    moving = frame_ms(scene, lambda: cloud.update(positions=next(turns)))
    copy = interleaved([lambda: next(turns).copy()])[0] * 1000
    print(f"a million points, moving: {moving:.2f} ms; one copy of their positions: {copy:.2f} ms")


def circling(scene: fl.Scene, objects: list[fl.Object]) -> Callable[[], None]:
    def move() -> None:
        for n, each in enumerate(objects):
            each.position = 5 * math.cos(scene.time + n), 0.1, 5 * math.sin(scene.time + n) - n / 9

    return move


def trails() -> None:
    scene = stage()
    move = circling(scene, [scene.add(fl.Trail()) for _ in range(100)])
    print(f"100 trails: {frame_ms(scene, move, 70):.2f} ms")


def decals() -> None:
    def add(lifetime: float | None = None) -> None:
        x, z = RANDOM.uniform(-20, 20, 2)
        scene.add(fl.Decal(position=(x, 0, z), size=0.3, lifetime=lifetime))

    scene = stage()
    for _ in range(500):
        add()
    print(f"500 decals: {frame_ms(scene):.2f} ms")
    print(f"500 decals, and one more a frame: {frame_ms(scene, lambda: add(0.5), 40):.2f} ms")
    scene = stage()
    move = circling(scene, [scene.add(fl.Decal(projector=True)) for _ in range(20)])
    print(f"20 moving blob shadows: {frame_ms(scene, move):.2f} ms")


if __name__ == "__main__":
    steady()
    print(f"the floor alone: {frame_ms(stage()):.2f} ms")
    points()
    trails()
    decals()
