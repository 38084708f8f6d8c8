"""The time from starting Python until a cube is on the screen.

python benchmarks/starting.py
"""

import compileall
import mmap
import resource
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from measuring import environment

import footlight as fl

ROUNDS = 15
UNLIT_START = """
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


@contextmanager
def display():
    """Yield an X display's name, and a function that tells whether its centre is orange.

    The screen is a mapped file, so that watching it takes no time from the program that starts.
    """
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "640x360x24", "-fbdir"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([*command, folder], **pipes) as server,
    ):
        try:
            name = f":{int(server.stdout.readline())}"
            with Path(folder, "Xvfb_screen0").open("rb") as file:
                screen = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            # An XWD file: a header, 12 bytes for each colour of a palette, then rows of BGRX.
            header = struct.unpack_from(">20I", screen)
            centre = header[0] + 12 * header[19] + 180 * header[12] + 320 * 4
            yield name, lambda: screen[centre + 2] > screen[centre] + 100
        finally:
            server.terminate()


def children_cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def first_frame():
    # An installed package has its bytecode compiled already.
    compileall.compile_dir(Path(fl.__file__).parent, quiet=1)
    with display() as (name, shows_orange), tempfile.TemporaryDirectory() as folder:
        variables = environment(rasterise=True) | {"DISPLAY": name}

        def start(program):
            Path(folder, "start.py").write_text(program)
            while shows_orange():
                time.sleep(0.01)
            began, cpu_before = time.perf_counter(), children_cpu_seconds()
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(
                [sys.executable, "start.py"], cwd=folder, env=variables, **quiet
            ) as game:
                while not shows_orange():
                    assert game.poll() is None, "it ended without drawing"
                    time.sleep(0.001)
                game.kill()
                wall = time.perf_counter() - began
            return wall, children_cpu_seconds() - cpu_before

        for title, program in (("unlit, on grey", UNLIT_START), ("default", DEFAULT_START)):
            runs = [start(program) for _ in range(ROUNDS)]
            wall, cpu = map(statistics.median, zip(*runs, strict=True))
            print(f"first frame, {title}: {wall:.2f} s of wall time, {cpu:.2f} s of CPU")


if __name__ == "__main__":
    first_frame()
