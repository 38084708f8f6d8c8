"""What thousands of lights cost.

python benchmarks/lights.py                CPU for 4,000 moving lights, against Panda3D's `chase`
python benchmarks/lights.py --rasterise    with software drawing, against the lights at each pixel
"""

import argparse
import math
import sys

import numpy as np
from measuring import interleaved, steady, verdict
from workloads import SIZE, Panda, Workload

import footlight as fl

COUNT, PITCH, HEIGHT, DT = 4000, 2.0, 1.0, 1 / 60


class Lamps:
    """Lamps on a square grid over a floor. The camera sees them all, or about `side` across."""

    def __init__(self, count, ranges=3.0, side=None):
        columns = math.ceil(math.sqrt(count)) or 1
        half = (side or columns) * PITCH / 2
        scene = fl.Scene(background="black", ambient="black")
        scene.add(fl.Camera(position=(0, 2.2 * half, 0.5 * half), target=(0, 0, 0), far=20 * half))
        scene.add(fl.Mesh(source="builtin:plane", scale=20 * half))
        scene.add(fl.Light(type="directional", direction=(-1, -2, -3), shadows=False))
        random, places = np.random.default_rng(1), np.divmod(np.arange(count), columns)
        self.places = (np.column_stack(places) - columns / 2) * PITCH
        self.lamps = [
            scene.add(fl.Light(position=(x, HEIGHT, z), range=reach, color=random.random(3)))
            for (x, z), reach in zip(self.places, np.broadcast_to(ranges, count), strict=True)
        ]
        self.crowd, self.engine = scene.crowd(self.lamps), fl.Engine(scene)
        self.step = random.uniform(-0.2, 0.2, (count, 3)) * (1, 0, 1)
        self.steps = [fl.Vec3(*step) for step in self.step]
        self.frames = 0

    def still(self):
        self.frames += 1
        self.engine.step()
        self.engine.draw(*SIZE)
        self.engine.renderer.finish()

    def by_crowd(self):
        self.crowd.positions += self.step * math.cos(self.frames / 8)
        self.still()

    def by_loop(self):
        swing = math.cos(self.frames / 8)
        for lamp, step in zip(self.lamps, self.steps, strict=True):
            lamp.position += step * swing
        self.still()

    def one_moves(self):
        self.lamps[0].x = math.sin(self.frames)
        self.still()

    def one_flickers(self):
        self.lamps[0].intensity = 1 + math.sin(self.frames)
        self.still()


class Chase(Panda):
    """2,000 cubes turn toward a target and move on, in a plain loop."""

    def __init__(self):
        super().__init__(Workload(50, 40, 80, 0))
        self.target = self.camera.get_parent().attach_new_node("")

    def frame(self):
        self.frames += 1
        self.target.set_pos(30 * math.sin(self.frames / 40), 30 * math.cos(self.frames / 40), 0)
        goal = self.target.get_pos()
        for node in self.nodes:
            position = node.get_pos()
            if (goal - position).length() > 1:
                node.look_at(goal)
                node.set_pos(position + node.get_quat().get_forward() * DT)
        self.graphics.render_frame()


def time_cpu():
    mixed = np.random.default_rng(2).uniform(1, 12, COUNT)
    cases = {
        "moved by crowd.positions": (Lamps(COUNT), Lamps.by_crowd, True),
        "the same, with ranges from 1 to 12": (Lamps(COUNT, mixed), Lamps.by_crowd, True),
        "the same, each reaching everywhere": (Lamps(COUNT, 1e4), Lamps.by_crowd, True),
        "moved by a plain loop": (Lamps(COUNT), Lamps.by_loop, False),
        "one of them moving": (Lamps(COUNT), Lamps.one_moves, False),
        "one of them flickering": (Lamps(COUNT), Lamps.one_flickers, False),
        "all still": (Lamps(COUNT), Lamps.still, False),
    }
    frames = [frame.__get__(lamps) for lamps, frame, _ in cases.values()]
    chase, unlit, *times = interleaved([Chase().frame, Lamps(0, side=64).still, *frames], times=20)
    print(f"Panda3D's chase {chase * 1e3:.2f} ms; a frame with no lamps {unlit * 1e3:.2f} ms")
    met = []
    for (name, (lamps, _, has_target)), seconds in zip(cases.items(), times, strict=True):
        added, lit = seconds - unlit, lamps.engine.stats.lights - 1
        text = f"{lit:,} lamps, {name:35} +{added * 1e3:.2f} ms, {added / chase:.2f} of chase"
        if has_target:
            met.append(verdict(f"{text}, target 0.33", lit == COUNT and added <= chase / 3))
        else:
            print(text)
    return all(met)


def time_rasterising():
    """The floor is lit alike in the first three, by ever more and smaller lamps on the screen."""
    cases = [(250, 3.0), (1000, 3.0), (4000, 3.0), (4000, 1.5), (4000, 6.0)]
    scenes = [Lamps(count, reach, side=math.sqrt(count) / 3) for count, reach in cases]
    unlit, *times = interleaved([s.still for s in (Lamps(0, side=20), *scenes)], rounds=5, times=2)
    for (count, reach), lamps, seconds in zip(cases, scenes, times, strict=True):
        reaching = math.pi * (reach**2 - HEIGHT**2) / PITCH**2
        print(
            f"{count:5,} lamps, {lamps.engine.stats.lights - 1:5,} in view, "
            f"{reaching:4.1f} at a pixel: +{(seconds - unlit) * 1e3:5.1f} ms"
        )
    growth = (times[2] - unlit) / (times[0] - unlit)
    return verdict(f"16 times the lamps cost {growth:.2f} times as much, target 1.5", growth <= 1.5)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rasterise", action="store_true")
    options = parser.parse_args()
    steady(rasterise=options.rasterise)
    return int(not (time_rasterising() if options.rasterise else time_cpu()))


if __name__ == "__main__":
    sys.exit(main())
