"""GPU time for a frame, from the profiler's timer queries. It is for a machine that has a GPU.

python benchmarks/gpu.py [SCENE ...] [--passes]
python benchmarks/gpu.py --size 160x90 --share 0.01 --frames 5    to try it with a software driver
"""

import argparse
import math
import statistics
from pathlib import Path

import detail
import lights
import million

import footlight as fl

EXAMPLES = Path(__file__).parent.parent / "examples"


def example(name, scene, pipeline=None):
    """The player runs in circles."""
    game = fl.Engine(EXAMPLES / name / scene)
    game.pipeline = pipeline

    def move():
        game.input.hold("move", (math.sin(game.scene.time), math.cos(game.scene.time)))

    return game, move


def cubes(share):
    game = million.Game(million.field(round(million.COUNT * share)))

    def move():
        game.camera.position = fl.Vec3(math.sin(game.engine.scene.time) / 10, 2.4, 3.4) * game.reach
        game.crowd.positions += game.step

    return game.engine, move


def lamps(share):
    game = lights.Lamps(round(lights.COUNT * share))

    def move():
        game.crowd.positions += game.step * math.cos(game.engine.scene.time * 60 / 8)

    return game.engine, move


def boulders(share):
    scene, _, _ = detail.boulders(5.0, math.ceil(detail.SIDE * math.sqrt(share)))
    return fl.Engine(scene), lambda: None


SCENES = {
    "lanterns": lambda share: example("lanterns", "level.scene.yaml"),
    "realistic": lambda share: example("lanterns", "level.scene.yaml", "realistic"),
    "bumpers": lambda share: example("bumpers", "main.scene.yaml"),
    "million": cubes,
    "lights": lamps,
    "detail": boulders,
}


def measure(game, move, size, count):
    """Return the profiles of so many frames, after as many again to warm up."""
    profile, frames = game.scene.profile, []
    profile.enabled = True
    for _ in range(2 * count + 1):
        move()
        game.step()
        frames.append(profile.last)
        # Waiting for each frame makes the GPU's answers come with the next.
        game.draw(*size)
    return frames[-count:]


def report(name, frames, passes):
    times, counts = sorted(frame.gpu_seconds * 1e3 for frame in frames), frames[-1].counts
    print(
        f"{name:9} {statistics.median(times):8.2f} {times[len(times) * 95 // 100]:8.2f} "
        f"{counts['draw_calls']:11,} {counts['triangles']:13,}",
        flush=True,
    )
    for each in frames[-1].gpu if passes else ():
        median = statistics.median(frame.gpu.get(each, 0) for frame in frames)
        print(f"{'':9} {median * 1e3:8.2f}   {each}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--share", type=float, default=1.0, help="of the cubes, lamps and models")
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--passes", action="store_true", help="print each pass's median too")
    options = parser.parse_args()
    if unknown := set(options.scenes) - SCENES.keys():
        parser.error(f"no scene is named {min(unknown)!r}: use {', '.join(SCENES)}")
    size = tuple(map(int, options.size.split("x")))
    with fl.Engine() as game:
        device = game.renderer.device
        print(f"{device.name}, {options.size}, {options.share:.0%} of the objects")
        if device.software:
            print("This driver draws in software, so these times say nothing about a GPU.")
    print("scene    median ms   95% ms  draw calls     triangles")
    for name in options.scenes or SCENES:
        game, move = SCENES[name](options.share)
        with game:
            report(name, measure(game, move, size, options.frames), options.passes)


if __name__ == "__main__":
    main()
