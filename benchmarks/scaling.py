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
from PIL import ImageGrab
from workloads import SIDE, WORKLOADS, Footlight, Panda, panda

import footlight as fl

STATIC = WORKLOADS["static"]
# The picture that Ursina draws by default: unlit, on grey, with no shadows or multisampling.
FOOTLIGHT_START = """
import footlight as fl
scene = fl.Scene(background=(0.25, 0.25, 0.25))
scene.add(fl.Camera(z=20, pipeline="classic"))
scene.add(fl.Mesh(material=fl.Material(color=(1, 0.5, 0), shading="unlit")))
fl.run(scene, size=(640, 360))
"""
DEFAULT_START = """
import footlight as fl
scene = fl.Scene()
scene.add(fl.Mesh(color=(1, 0.5, 0)))
fl.run(scene, size=(640, 360))
"""
URSINA_START = """
import ursina
app = ursina.Ursina(size=(640, 360), position=(0, 0))
ursina.Entity(model="cube", color=ursina.color.orange)
app.run()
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
        ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "640x360x24"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    with server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def shows_orange(name):
    red, _, blue = ImageGrab.grab(xdisplay=name).getpixel((320, 180))
    return red > blue + 100


def first_frame():
    # As installing does, and has done for Ursina.
    compileall.compile_dir(Path(fl.__file__).parent, quiet=1)
    with display() as name, tempfile.TemporaryDirectory() as folder:
        variables = environment(rasterise=True) | {"DISPLAY": name}

        def start(program):
            """Return the seconds from starting Python until the orange cube is on the screen."""
            Path(folder, "start.py").write_text(program)
            while shows_orange(name):
                time.sleep(0.01)
            began = time.perf_counter()
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(
                [sys.executable, "start.py"], cwd=folder, env=variables, **quiet
            ) as game:
                while not shows_orange(name):
                    assert game.poll() is None, "it ended without drawing"
                    time.sleep(0.005)
                game.kill()
                return time.perf_counter() - began

        runs = [list(map(start, (FOOTLIGHT_START, DEFAULT_START, URSINA_START))) for _ in range(9)]
    own, default, other = (statistics.median(column) for column in zip(*runs, strict=True))
    print(f"first frame with the default sky, shadows and multisampling: {default:.2f} s")
    return verdict(
        f"first frame of Ursina's picture: {own:.3f} s, Ursina {other:.3f} s", own <= other
    )


if __name__ == "__main__":
    steady()
    sys.exit(int(not all([memory(), creation(), growth(), first_frame()])))
