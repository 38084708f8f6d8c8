"""The cost of a frame with 1,000 bodies, beside rapier's bare step, and of other typical scenes.

Run it as `python benchmarks/physics.py`. Times are process CPU, with the two stepped in turn.
"""

import math
import time
from pathlib import Path

import numpy as np
import rapier3d as rp

import footlight as fl

FRAMES = 240
FOX = Path(__file__).parent.parent / "examples/lanterns/models/fox.glb"


def bare_world(positions: np.ndarray) -> rp.PhysicsWorld:
    world = rp.PhysicsWorld(gravity=(0, -9.81, 0))
    world.set_num_threads(1)
    world.add_body(
        rp.RigidBody.fixed().translation((0, -0.5, 0)), [rp.Collider.cuboid(50, 0.5, 50)]
    )
    for position in positions.tolist():
        body = rp.RigidBody.dynamic().translation(position).angular_damping(0.05)
        world.add_body(body, [rp.Collider.cuboid(0.5, 0.5, 0.5)])
    return world


def compare(name: str, positions: np.ndarray, frame_seconds: float = 1 / 60) -> None:
    scene, world = fl.Scene(), bare_world(positions)
    scene.add(fl.Mesh(y=-0.5, scale=(100, 1, 100), body="static"))
    scene.spawn(fl.Mesh(body="dynamic"), positions)
    ours = bare = 0.0
    with fl.Engine(scene) as game:
        game.step()
        world.step()
        for _ in range(FRAMES):
            start = time.process_time()
            game.advance(frame_seconds)
            middle = time.process_time()
            world.step()
            ours, bare = ours + middle - start, bare + time.process_time() - middle
    ours, bare = ours / FRAMES * 1e3, bare / FRAMES * 1e3
    print(f"{name:24} {ours:6.2f} ms, bare {bare:6.2f} ms: {ours / bare:.2f}×")


def overlapping_models(shape: str) -> float:
    """Return the milliseconds of a frame in which 20 dynamic foxes are put into kinematic ones."""
    scene, places = fl.Scene(gravity=(0, 0, 0)), np.arange(20)[:, None] * (5.0, 0, 0)
    scene.spawn(fl.Mesh(FOX.name, body=fl.Body("kinematic", shape=shape)), places)
    foxes = scene.spawn(fl.Mesh(FOX.name, body=fl.Body(shape=shape)), places)
    with fl.Engine(scene, root=FOX.parent) as game:
        game.step()
        start = time.process_time()
        for frame in range(FRAMES):
            foxes.positions = places + (0.2, 0, frame % 2 / 10)
            game.step()
        return (time.process_time() - start) / FRAMES * 1e3


def tiles() -> fl.Scene:
    scene, cells = fl.Scene(), np.indices((100, 1, 100)).reshape(3, -1).T
    scene.spawn(fl.Mesh(body="static"), cells - (0, 0.5, 0))
    box = fl.Mesh(scale=0.8, body=fl.Body(velocity=(5, 0, 0), friction=0))
    scene.spawn(box, np.indices((10, 1, 20)).reshape(3, -1).T * 2 + (0, 0.4, 0))
    return scene


def bullets() -> fl.Scene:
    scene, random = fl.Scene(gravity=(0, 0, 0)), np.random.default_rng(1)
    scene.spawn(fl.Mesh(scale=(1, 99, 99), body="static"), [(-20, 0, 0), (20, 0, 0)])
    for n, (x, speed) in enumerate(random.uniform((-19, 50), (19, 150), (300, 2))):
        body = fl.Body(velocity=(speed * (-1) ** n, 0, 0), bounce=1)
        scene.add(fl.Mesh("builtin:sphere", position=(x, *divmod(n, 17)), scale=0.1, body=body))
    return scene


def characters() -> fl.Scene:
    scene = fl.Scene()
    scene.add(fl.Mesh(y=-0.5, scale=(400, 1, 400), body="static"))
    places = np.indices((10, 1, 20)).reshape(3, -1).T * 3 + (0, 1, 0)
    walkers = list(scene.spawn(fl.Mesh("builtin:capsule", body="character"), places))

    def walk(dt: float) -> None:
        way = fl.Vec3(math.cos(scene.time), 0, math.sin(scene.time))
        for walker in walkers:
            walker.body.walk(way)

    scene.events.update.add(walk)
    return scene


def planar_characters() -> fl.Scene:
    scene = fl.Scene()
    scene.spawn(fl.Mesh(body2d="static"), [(x, -0.5, 0) for x in range(120)])
    for walker in scene.spawn(fl.Mesh(body2d="character"), [(x * 5, 0.5, 0) for x in range(20)]):
        scene.events.update.add(lambda dt, body=walker.body2d: body.walk(3))
    return scene


def chains() -> fl.Scene:
    scene = fl.Scene()
    for z in range(10):
        link = None
        for x in range(10):
            joint = fl.Joint("ball", link, anchor=(-0.5, 0, 0))
            link = scene.add(fl.Mesh(x=x, z=z, scale=(1, 0.2, 0.2), body="dynamic", joint=joint))
    return scene


def cars() -> fl.Scene:
    scene, controls = fl.Scene(), fl.Vehicle(throttle=1, steering=0.2)
    scene.add(fl.Mesh(y=-0.5, scale=(900, 1, 900), body="static"))
    car = fl.Mesh(scale=(1.8, 0.7, 4), body="dynamic", vehicle=controls)
    scene.spawn(car, [(x * 9, 0.7, 0) for x in range(10)])
    return scene


def triggers() -> fl.Scene:
    scene, places = fl.Scene(), np.indices((50, 1, 40)).reshape(3, -1).T * 3
    scene.add(fl.Mesh(y=9, body=fl.Body(gravity_scale=0)))
    coins = list(scene.spawn(fl.Mesh(body="trigger"), places))

    def spin(dt: float) -> None:
        for coin in coins:
            coin.rotate(y=90 * dt)

    scene.events.update.add(spin)
    return scene


def rays(*, at_once: bool) -> fl.Scene:
    scene, random = fl.Scene(), np.random.default_rng(1)
    scene.spawn(fl.Mesh(scale=1.4, body="static"), np.indices((40, 25, 1)).reshape(3, -1).T * 2)
    origins = random.uniform((5, 5, 10), (75, 45, 30), (1000, 3))
    directions = random.uniform((-0.2, -0.2, -1), (0.2, 0.2, -1), (1000, 3))
    singly = [(fl.Vec3(*a), fl.Vec3(*b)) for a, b in zip(origins, directions, strict=True)]

    def cast(dt: float) -> object:
        if at_once:
            return scene.raycasts(origins, directions)
        return [scene.raycast(origin, direction) for origin, direction in singly]

    scene.events.update.add(cast)
    return scene


def terrain_rays() -> fl.Scene:
    scene, waves = fl.Scene(), np.sin(np.arange(2049) / 9, dtype=np.float32) / 4
    scene.add(fl.Terrain(np.add.outer(waves, waves) + 0.5, size=(2048, 5, 2048)))
    places = np.random.default_rng(1).uniform(-50, 50, (1000, 2)).tolist()
    scene.events.update.add(lambda dt: [scene.raycast((x, 9, z), (0, -1, 0)) for x, z in places])
    return scene


def measure(name: str, scene: fl.Scene) -> None:
    with fl.Engine(scene) as game:
        start = time.process_time()
        game.step()
        middle = time.process_time()
        game.step(FRAMES)
        frame = (time.process_time() - middle) / FRAMES * 1e3
    print(f"{name:24} {frame:6.2f} ms, first step {middle - start:.2f} s")


def main() -> None:
    grid = np.indices((10, 10, 10)).reshape(3, -1).T * 1.1 + (0, 1, 0)
    heap = grid * 1.4 + np.random.default_rng(1).uniform(-0.25, 0.25, grid.shape) * (2, 1, 2)
    compare("stacks", grid)
    compare("collapsing heap", heap)
    compare("heap, interpolated", heap, 1.0001 / 60)
    compare("free fall", grid * 3 + (0, 200, 0))
    default, box = overlapping_models("auto"), overlapping_models("box")
    print(f"{'overlapping foxes':24} {default:6.2f} ms, boxes {box:5.2f} ms: {default / box:.2f}×")
    measure("boxes on 10,000 tiles", tiles())
    measure("bullets", bullets())
    measure("characters", characters())
    measure("2D characters", planar_characters())
    measure("chains", chains())
    measure("cars", cars())
    measure("spinning triggers", triggers())
    measure("raycast", rays(at_once=False))
    measure("raycasts", rays(at_once=True))
    measure("rays at terrain", terrain_rays())


if __name__ == "__main__":
    main()
