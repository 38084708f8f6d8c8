"""What tests of several areas share."""

import os
import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent

import numpy as np
import pytest

import footlight as fl

FLOCKING = Path(__file__).parent.parent / "examples" / "flocking"
WINDOWS, LINUX = sys.platform == "win32", sys.platform == "linux"
USER_FOLDER_VARIABLES = {
    "win32": (
        "APPDATA",
        "LOCALAPPDATA",
        "WIN_PD_OVERRIDE_APPDATA",
        "WIN_PD_OVERRIDE_LOCAL_APPDATA",
    ),
    "darwin": ("HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
}.get(sys.platform, ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"))


def _can_make_symlinks():
    with TemporaryDirectory() as folder:
        with suppress(OSError):
            Path(folder, "link").symlink_to("target")
        return Path(folder, "link").is_symlink()


SYMLINKS = _can_make_symlinks()
needs_symlinks = pytest.mark.skipif(not SYMLINKS, reason="this user cannot make symbolic links")
needs_rlimit = pytest.mark.skipif(WINDOWS, reason="Windows cannot limit a file's size")
needs_signals = pytest.mark.skipif(WINDOWS, reason="Windows cannot send a process signals")
needs_egl = pytest.mark.skipif(not LINUX, reason="only Linux draws through EGL")


def require(*programs):
    """Skip the test unless these are installed. In CI, test_systems.py fails on the lack."""
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"needs {' and '.join(missing)}")


def require_x11():
    if not LINUX:
        pytest.skip("it drives a window through X11")
    require("Xvfb", "xdotool")


def bare_environment():
    """Return the least that a program starts with, and where the user's folders are for tests."""
    names = "SYSTEMROOT", "TEMP", *USER_FOLDER_VARIABLES
    return {name: os.environ[name] for name in names if name in os.environ}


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
    options.setdefault("encoding", "utf-8")
    return subprocess.run(command, capture_output=True, timeout=600, **options)


@contextmanager
def virtual_display():
    """Start Xvfb and yield its name."""
    require_x11()
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


@contextmanager
def desktop():
    """Yield the variables with which a program opens windows: on Xvfb, or the system's desktop."""
    variables = {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"}
    if LINUX:
        with virtual_display() as display:
            yield variables | {"DISPLAY": display}
    else:
        yield variables


def eventually(condition, seconds=30):
    """Return the condition's first true value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never came true"
        time.sleep(0.05)
    return value


def install_flocking(folder):
    """Put the example plug-in into a folder as pip would, and return that, to be put on the path."""
    project = tomllib.loads((FLOCKING / "pyproject.toml").read_text("utf-8"))["project"]
    points = project["entry-points"]["footlight.plugins"].items()
    shutil.copytree(FLOCKING / "footlight_flocking", folder / "footlight_flocking")
    info = f"footlight_flocking-{project['version']}.dist-info"
    lines = "[footlight.plugins]\n" + "".join(f"{name} = {value}\n" for name, value in points)
    metadata = f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n"
    record = f"footlight_flocking/__init__.py,,\n{info}/METADATA,,\n{info}/entry_points.txt,,\n"
    files = {"entry_points.txt": lines, "METADATA": metadata, "RECORD": record}
    return write(folder, {f"{info}/{name}": text for name, text in files.items()})
