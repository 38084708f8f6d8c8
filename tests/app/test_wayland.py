"""Windows open on whichever of X11 and Wayland answers, whatever the session claims to be."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest
from PIL import Image

from support import eventually, footlight, require, virtual_display, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Wayland is Linux's")
FILES = {
    "main.scene.yaml": "environment: {background: [0, 0, 1]}\nentities: [{scripts: [tell.py]}]",
    "tell.py": """
        import footlight as fl
        class Tell(fl.ScriptBase):
            def on_resize(self, width, height):
                import glfw
                print("wayland" if glfw.get_platform() == glfw.PLATFORM_WAYLAND else "x11")
    """,
}


@pytest.fixture(scope="module")
def weston():
    """Yield the variables of a session with a compositor, and an X display that has gone."""
    require("weston")
    # A socket's path must be short, and GLFW needs a seat, which weston's X11 backend has.
    with TemporaryDirectory() as folder, virtual_display() as display:
        variables = {
            **os.environ,
            "XDG_RUNTIME_DIR": folder,
            "XDG_SESSION_TYPE": "x11",
            "DISPLAY": display,
        }
        # Importing imgui-bundle, as other tests do, sets this to its library for X11.
        variables.pop("PYGLFW_LIBRARY", None)
        command = [
            "weston",
            "--backend=x11-backend.so",
            "--use-pixman",
            "--socket=test",
            "--no-config",
        ]
        with subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL) as server:
            try:
                eventually(lambda: os.path.exists(f"{folder}/test"))
                yield variables | {"WAYLAND_DISPLAY": "test", "DISPLAY": "gone"}
            finally:
                server.terminate()


def window_system(folder, variables):
    done = footlight("run", write(folder, FILES), "--frames", 3, "--size", "64x64", env=variables)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_game_takes_wayland_where_x11_does_not_answer(tmp_path, weston):
    assert window_system(tmp_path, weston) == "wayland"


def test_a_game_takes_x11_where_wayland_does_not_answer(tmp_path):
    with virtual_display() as display:
        claimed = {"XDG_SESSION_TYPE": "wayland", "WAYLAND_DISPLAY": "gone", "DISPLAY": display}
        assert window_system(tmp_path, os.environ | claimed) == "x11"


def test_the_editor_opens_on_wayland(tmp_path, weston):
    words = "--frames", 4, "--size", "800x500", "--screenshot", tmp_path / "shot.png"
    done = footlight("edit", write(tmp_path / "game", FILES), *words, env=weston)
    assert done.returncode == 0, done.stderr
    with Image.open(tmp_path / "shot.png") as shot:
        assert shot.getpixel((300, 122)) == pytest.approx((0, 0, 255), abs=10)
