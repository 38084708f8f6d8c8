"""200 walkers beside Panda3D's `chase` frame, and how soon a level of 100 × 100 is navigable.

python benchmarks/navigation.py
"""

import math
import sys
from importlib.util import find_spec
from random import Random

import numpy as np
from measuring import cpu_seconds, interleaved, steady, verdict
from play_entities import panda_chase
from workloads import SIZE

import footlight as fl

WALKERS = 200


def level(rooms=True):
    """Return 100 rooms with doorways, 200 turned crates, and an upper floor over a quarter."""
    scene, random = fl.Scene(), Random(1)
    scene.add(fl.Camera(position=(0, 70, 70), target=(0, 0, 0), pipeline="classic"))

    def solid(position, scale, yaw=0):
        scene.add(fl.Mesh(position=position, scale=scale, rotation=(0, yaw, 0), body="static"))

    solid((0, -0.5, 0), (100, 1, 100))
    if not rooms:
        return scene
    solid((25, 3.1, 25), (50, 0.2, 50))
    for step in range(16):
        solid((-4.65 + 0.3 * step, 0.1 * (step + 1), 2), (0.3, 0.2 * (step + 1), 2))
    for line in range(-40, 50, 10):
        for along in range(-50, 60, 10):
            solid((line, 1.5, along), (0.3, 3, 8))
            solid((along, 1.5, line), (8, 3, 0.3))
    for _ in range(200):
        x, z = (10 * random.randrange(-5, 5) + random.uniform(2.5, 7.5) for _ in range(2))
        solid((x, 0.5, z), 1, random.uniform(0, 90))
    return scene


def hills():
    """Return 100 × 100 of terrain, with slopes of up to 25 degrees."""
    scene, (z, x) = fl.Scene(), np.mgrid[-50:50:129j, -50:50:129j]
    scene.add(fl.Camera(position=(0, 70, 70), target=(0, 0, 0), pipeline="classic"))
    heights = 0.5 + np.sin((x - 5) / 6) * np.cos(z / 5) / 2
    scene.add(fl.Terrain(heights, size=(100, 4, 100), y=-2))
    return scene


def walking(scene, hunting):
    """Each walks to far-off places, or all hunt one who runs. They turn the way that they go."""
    game = fl.Engine(scene)
    random, navigation = Random(2), scene.navigation
    navigation.polygons()
    places = [navigation.random_point((5, 0, -5), 70) for _ in range(WALKERS + 1)]
    lifted = [place + (0, 0.9, 0) for place in places]
    prey, *walkers = scene.spawn(fl.Mesh(scale=(0.6, 1.8, 0.6), body="character"), lifted)

    def wander(walker, speed=3.5):
        def go():
            walker.body.walk_to(random.choice(places), speed, face="-z")

        walker.event("arrive").add(go)
        go()

    wander(prey, 5)
    for walker in walkers:
        walker.body.walk_to(prey, face="-z") if hunting else wander(walker)
    game.step(240)

    def frame():
        game.step()
        game.draw(*SIZE)

    return frame, walkers


def main():
    steady()
    with fl.Engine(scene := level()):
        scene.raycast((0, 9, 0), (0, -1, 0))
        first = cpu_seconds(lambda: scene.navigation.path((-45, 0, -45), (45, 3.2, 45)))
        whole = first + cpu_seconds(scene.navigation.polygons)
        again = cpu_seconds(lambda: scene.navigation.path((-45, 0, -45), (45, 3.2, 45)), 10)
        crate = scene.add(fl.Mesh(position=(5, 0.5, -1), body="static"))
        change = cpu_seconds(lambda: scene.navigation.path((2, 0, -2), crate))
    print(f"path across it: {first:.2f} s at first, then {again * 1e3:.1f} ms")
    print(f"path after a wall is added: {change * 1e3:.1f} ms")
    met = [verdict(f"the whole mesh: {whole:.2f} s", whole < 2)]
    chase = panda_chase() if find_spec("panda3d") else None
    for name in "open ground", "rooms", "rooms, hunting", "terrain":
        scene = hills() if name == "terrain" else level("rooms" in name)
        frame, walkers = walking(scene, "hunting" in name)
        ours, *theirs = interleaved([frame, chase] if chase else [frame], rounds=15, times=18)
        moving = sum(walker.body.velocity.length() > 1 for walker in walkers)
        text = f"{name}: {ours * 1e3:.2f} ms with {moving} of {WALKERS} under way"
        limit = math.inf
        if theirs:
            text, limit = f"{text}; Panda3D's chase {theirs[0] * 1e3:.2f} ms", theirs[0] / 2
        met.append(verdict(text, ours < limit))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
