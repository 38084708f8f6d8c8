"""Creating entities, their memory, and how cost grows with their number.

python benchmarks/scaling.py
"""

import dataclasses
import sys

from measuring import cpu_seconds, interleaved, resident_bytes, steady, verdict
from workloads import SIDE, WORKLOADS, Footlight, Panda, panda

import footlight as fl

STATIC = WORKLOADS["static"]


def add_each(workload=STATIC):
    scene = fl.Scene()
    materials = [fl.Material(color=workload.color(n), shading="vertex") for n in range(4)]
    for index, position in enumerate(workload.positions.tolist()):
        scene.add(fl.Mesh(position=position, scale=SIDE, material=materials[index % 4]))
    return scene


def spawn_all():
    scene = fl.Scene()
    for number in range(4):
        material = fl.Material(color=STATIC.color(number), shading="vertex")
        scene.spawn(fl.Mesh(scale=SIDE, material=material), STATIC.positions[number::4])
    return scene


def creation():
    theirs = Panda(STATIC)

    def fill():
        return theirs.fill(panda()[0].NodePath("root"))

    each, spawned, other = interleaved([add_each, spawn_all, fill], rounds=5, times=1)
    text = (
        f"creating 10,000: add {each * 1e3:.0f} ms, spawn {spawned * 1e3:.0f} ms, "
        f"Panda3D {other * 1e3:.0f} ms"
    )
    return verdict(text, each <= other)


def memory():
    """Runs first, while the process holds no freed memory to reuse."""
    Footlight(dataclasses.replace(STATIC, columns=2, rows=2)).frame()
    large = dataclasses.replace(STATIC, columns=500, rows=200, distance=390)
    count, before = len(large.positions), resident_bytes()
    kept = Footlight(large)
    kept.frame()
    each = (resident_bytes() - before) / count
    return verdict(f"memory: {each:.0f} bytes an entity, drawn and with its wrapper", each <= 1024)


def growth():
    met = []
    for name in ("static", "scripted", "bulk"):
        sizes = [
            dataclasses.replace(WORKLOADS[name], columns=c, rows=r, distance=390)
            for c, r in ((125, 80), (500, 200))
        ]
        small, large = interleaved([Footlight(size).frame for size in sizes], rounds=5, times=5)
        text = (
            f"{name} frame: 100,000 cost {large / small:.1f}x what 10,000 do ({large * 1e3:.1f} ms)"
        )
        met.append(verdict(text, large <= 12 * small))
    small, large = (
        min(cpu_seconds(lambda size=size: add_each(size)) for _ in range(3)) for size in sizes
    )
    met.append(
        verdict(f"creating: 100,000 cost {large / small:.1f}x what 10,000 do", large <= 12 * small)
    )
    return all(met)


if __name__ == "__main__":
    steady()
    sys.exit(int(not all([memory(), creation(), growth()])))
