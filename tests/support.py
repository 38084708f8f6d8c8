"""What tests of several areas share."""

import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import numpy as np

import footlight as fl

FLOCKING = Path(__file__).parent.parent / "examples" / "flocking"


def write(folder, files):
    """Write texts or bytes by name, and return the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else dedent(content).lstrip().encode()
        )
    return folder


def faults(source):
    """Return an engine's or a report's diagnostics as (file, line, code)."""
    return [(d.file, d.line, d.code) for d in getattr(source, "diagnostics", source)]


def flat_scene(*objects, pipeline="classic", **environment):
    """Return a scene whose camera shows x and y from -1 to 1, looking along -Z from z = 5."""
    scene = fl.Scene(**{"background": (0, 0, 0), "ambient": (0, 0, 0), **environment})
    scene.add(fl.Camera(name="Eye", position=(0, 0, 5), size=2, pipeline=pipeline))
    for item in objects:
        scene.add(item)
    return scene


def quad(color=(1, 1, 1), *, material=None, **keywords):
    material = material or fl.Material(color=color, shading="unlit")
    return fl.Mesh(**{"source": "builtin:quad", "material": material, "scale": 2, **keywords})


def picture(scene, size=32, **options):
    """Return a scene's RGB pixels as numbers from 0 to 1; it must have no fault."""
    with fl.Engine(scene, **options) as engine:
        pixels = engine.render(size, size)
        assert engine.diagnostics == []
        assert engine.renderer.device.error() == 0
    return pixels[..., :3] / 255


def to_linear(color):
    color = np.asarray(color, float)
    return np.where(color <= 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)


def to_display(color):
    color = np.asarray(color, float)
    return np.where(color <= 0.0031308, color * 12.92, 1.055 * color ** (1 / 2.4) - 0.055)


def assert_close(got, wanted, levels=2):
    np.testing.assert_allclose(got, np.broadcast_to(wanted, np.shape(got)), atol=levels / 255)


def footlight(*words, **options):
    """Run the command."""
    command = [sys.executable, "-m", "footlight", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@contextmanager
def virtual_display():
    """Start Xvfb and yield its name."""
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def eventually(condition, seconds=30):
    """Return the condition's first true value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never came true"
        time.sleep(0.05)
    return value


def install_flocking(folder):
    """Put the example plug-in into a folder as pip would, and return that, to be put on the path."""
    project = tomllib.loads((FLOCKING / "pyproject.toml").read_text())["project"]
    points = project["entry-points"]["footlight.plugins"].items()
    shutil.copytree(FLOCKING / "footlight_flocking", folder / "footlight_flocking")
    info = f"footlight_flocking-{project['version']}.dist-info"
    lines = "[footlight.plugins]\n" + "".join(f"{name} = {value}\n" for name, value in points)
    metadata = f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n"
    record = f"footlight_flocking/__init__.py,,\n{info}/METADATA,,\n{info}/entry_points.txt,,\n"
    files = {"entry_points.txt": lines, "METADATA": metadata, "RECORD": record}
    return write(folder, {f"{info}/{name}": text for name, text in files.items()})
