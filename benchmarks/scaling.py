"""Creating entities, their memory, the first frame, and how cost grows with their number.

python benchmarks/scaling.py
"""

import compileall
import dataclasses
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from measuring import cpu_seconds, environment, interleaved, resident_bytes, steady, verdict
from workloads import SIDE, WORKLOADS, Footlight, Panda, panda

import footlight as fl

STATIC = WORKLOADS["static"]
FOOTLIGHT_START = """
import footlight as fl
scene = fl.Scene()
scene.add(fl.Mesh(color="orange"))
fl.run(scene, frames=1, size=(640, 360))
"""
URSINA_START = """
import ursina
app = ursina.Ursina(size=(640, 360))
ursina.Entity(model="cube", color=ursina.color.orange)
app.step()
"""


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


@contextmanager
def display():
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    with server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def first_frame():
    # As installing does, and has done for Ursina.
    compileall.compile_dir(Path(fl.__file__).parent, quiet=1)
    with display() as name, tempfile.TemporaryDirectory() as folder:
        variables = environment(rasterise=True) | {"DISPLAY": name}

        def start(program):
            Path(folder, "start.py").write_text(program)
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "start.py"],
                cwd=folder,
                env=variables,
                check=True,
                capture_output=True,
            )
            return time.perf_counter() - began

        runs = [[start(FOOTLIGHT_START), start(URSINA_START)] for _ in range(7)]
    own, other = (statistics.median(column) for column in zip(*runs, strict=True))
    return verdict(f"first frame in a window: {own:.2f} s, Ursina {other:.2f} s", own <= other)


if __name__ == "__main__":
    steady()
    sys.exit(int(not all([memory(), creation(), growth(), first_frame()])))
