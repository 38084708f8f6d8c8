"""A real window under Xvfb, driven by real key and mouse events."""

import ctypes
import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image, ImageGrab

import footlight as fl

from support import desktop, eventually, footlight, require, virtual_display, write

SCENE = """
    environment: {background: [0, 0, 1]}
    entities:
      - {transform: {}, camera: {pipeline: classic}}
      - scripts: [echo.py]
"""
ECHO = """
    import footlight as fl
    class Echo(fl.ScriptBase):
        def on_key_down(self, key): print("key", key, flush=True)
        def on_mouse_down(self, button, x, y): print(button, x, y, flush=True)
        def on_resize(self, width, height): print("size", width, height, flush=True)
        def on_shutdown(self): print("shutdown")
"""


class Shown:
    def __init__(self, display, process, log):
        self.display, self.process, self.log = display, process, log
        self.window = eventually(lambda: self.xdotool("search", "--onlyvisible", "--name", "."))
        self.xdotool("windowmove", self.window, 0, 0, "windowfocus", "--sync", self.window)

    def xdotool(self, *words):
        command, variables = ["xdotool", *map(str, words)], {**os.environ, "DISPLAY": self.display}
        return subprocess.run(command, env=variables, capture_output=True, text=True).stdout.strip()

    def pixel(self, x, y):
        return ImageGrab.grab(xdisplay=self.display).getpixel((x, y))

    def printed(self, text):
        return eventually(lambda: text in self.log.read_text())

    def press_close_button(self):
        """Send WM_DELETE_WINDOW, as a window manager does."""
        x11, long = ctypes.CDLL("libX11.so.6"), ctypes.c_long
        x11.XOpenDisplay.restype = ctypes.c_void_p
        link = ctypes.c_void_p(x11.XOpenDisplay(self.display.encode()))
        protocols, delete = (
            x11.XInternAtom(link, n, 0) for n in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
        )
        message = (long * 24)(33, 0, 1, 0, int(self.window), protocols, 32, delete)
        x11.XSendEvent(link, long(int(self.window)), 0, long(0), message)
        x11.XCloseDisplay(link)


@contextmanager
def shown(folder, *words, dpi=None):
    log = folder / ".log"
    command = [sys.executable, "-m", "footlight", *words, "--size", "320x200"]
    with virtual_display() as display, log.open("w") as output:
        # Unbuffered, a line of the log could be read before it is whole.
        variables = {**os.environ, "DISPLAY": display, "PYTHONUNBUFFERED": ""}
        if dpi:
            require("xprop")
            setter = "xprop -root -f RESOURCE_MANAGER 8s -set RESOURCE_MANAGER"
            subprocess.run([*setter.split(), f"Xft.dpi: {dpi}"], env=variables, check=True)
        with subprocess.Popen(
            command, cwd=folder, env=variables, stdout=output, stderr=output
        ) as process:
            try:
                yield Shown(display, process, log)
            finally:
                process.kill()


def test_a_window_takes_input_resizes_reloads_and_closes(tmp_path):
    write(tmp_path, {"main.scene.yaml": SCENE, "echo.py": ECHO})
    with shown(tmp_path, "run") as game:
        game.printed("size 320 200")
        game.xdotool("key", "w", "mousemove", 30, 40, "click", 1)
        game.printed("key w\nmouse_left 30.0 40.0")
        game.xdotool("windowsize", game.window, 500, 300)
        game.printed("size 500 300")
        eventually(lambda: game.pixel(490, 290) == (0, 0, 255))

        write(tmp_path, {"main.scene.yaml": SCENE.replace("0, 0, 1]", "0, 1, 0")})
        game.printed("main.scene.yaml:1: error: broken YAML")
        eventually(lambda: game.pixel(3, 3)[0] > 90)
        assert game.pixel(490, 290) == (0, 0, 255)
        write(tmp_path, {"main.scene.yaml": SCENE.replace("0, 0, 1", "0, 1, 0")})
        eventually(lambda: game.pixel(3, 3) == (0, 255, 0))

        game.press_close_button()
        assert game.process.wait(30) == 0
        assert game.log.read_text().endswith("shutdown\n")


LOOK = """
    import footlight as fl
    class Look(fl.ScriptBase):
        turned = 0
        def on_update(self, dt):
            if self.scene.input.mouse_locked:
                self.turned += self.scene.input.mouse_motion.x
        def on_key_down(self, key):
            if key == "l":
                self.scene.input.mouse_locked ^= True
            elif key == "m":
                self.scene.switch("menu.scene.yaml")
        def on_key_up(self, key): print(key, "turned", self.turned, flush=True)
        def on_resize(self, width, height): print("ready", flush=True)
"""
MENU = "entities: [{button: {text: Again, anchor: top_left}, scripts: [again.py]}]"
AGAIN = """
    import footlight as fl
    class Again(fl.ScriptBase):
        def on_start(self): print("menu", flush=True)
        def on_click(self, x, y): print("clicked", x, y, flush=True)
"""


def test_locking_again_does_not_jerk_and_a_switch_frees_the_pointer(tmp_path):
    files = {"main.scene.yaml": "entities: [{scripts: [look.py]}]", "look.py": LOOK}
    write(tmp_path, files | {"menu.scene.yaml": MENU, "again.py": AGAIN})
    with shown(tmp_path, "run") as game:

        def turned_after(key):
            """Return how far the view has turned, once the frames of all input so far are over."""
            for word in key, "x", "x":
                before = game.log.read_text().count("turned")
                game.xdotool("key", word)
                eventually(lambda before=before: game.log.read_text().count("turned") > before)
            return float(game.log.read_text().split()[-1])

        game.printed("ready")
        game.xdotool("mousemove", 40, 30)
        turned_after("x")
        assert turned_after("l") == 0
        for total in 100, 200, 300:
            game.xdotool("mousemove_relative", 100, 0)
            assert turned_after("x") == total
        turned_after("l")
        assert turned_after("l") == 300
        game.xdotool("mousemove_relative", 7, 0)
        assert turned_after("x") == 307

        game.xdotool("key", "m")
        game.printed("menu")
        eventually(lambda: game.xdotool("getmouselocation").startswith("x:40 y:30"))
        game.xdotool("click", 1)
        game.printed("clicked 40.0 30.0")


FIRST_PERSON = """
    entities:
    - {transform: {position: [0, -0.5, 0], scale: [90, 1, 90]}, mesh: {}, body: static}
    - {transform: {}, camera: {}, first_person: {sensitivity: 0.1}, scripts: [eye.py]}
"""
EYE = """
    import footlight as fl
    class Eye(fl.Camera):
        def on_key_down(self, key): self.scene.paused ^= key == "p"
        def on_key_up(self, key):
            print("seen", round(self.rotation.y), self.scene.window.cursor, self.x > 1, flush=True)
        def on_resize(self, width, height): print("ready", flush=True)
"""


def test_first_person_looks_walks_and_never_jumps_on_capture(tmp_path):
    write(tmp_path, {"main.scene.yaml": FIRST_PERSON, "eye.py": EYE})
    with shown(tmp_path, "run") as game:

        def seen_after(*words):
            game.xdotool(*words)
            for _ in range(3):  # Until the frames of all input so far are over.
                before = game.log.read_text().count("seen")
                game.xdotool("key", "x")
                eventually(lambda before=before: game.log.read_text().count("seen") > before)
            return game.log.read_text().splitlines()[-1].removeprefix("seen ")

        game.printed("ready")
        game.xdotool("windowfocus", game.window)
        assert seen_after("key", "x") == "0 locked False"
        assert seen_after("mousemove_relative", 100, 0) == "-10 locked False"
        assert seen_after("key", "p") == "-10 arrow False"
        assert seen_after("mousemove", 20, 20) == "-10 arrow False"
        assert seen_after("key", "p") == "-10 locked False"
        assert seen_after("key", "Escape") == "-10 arrow False"
        assert seen_after("mousemove", 250, 150, "click", 1) == "-10 locked False"
        assert seen_after("mousemove_relative", 100, 0) == "-20 locked False"
        game.xdotool("keydown", "w")
        eventually(lambda: seen_after("key", "x") == "-20 locked True")


def test_view_turns_the_model_by_dragging(tmp_path):
    write(tmp_path, {"a.obj": "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"})
    with shown(tmp_path, "view", "a.obj", "--pipeline", "classic") as viewer:

        def sees_the_front():
            middle, side = viewer.pixel(160, 150), viewer.pixel(5, 150)
            return sum(middle) - sum(side) > 30

        eventually(sees_the_front)
        viewer.xdotool(
            "mousemove", 5, 100, "sleep", 0.3, "mousedown", 1, "sleep", 0.3, "mousemove", 305, 100
        )
        eventually(lambda: not sees_the_front())
        viewer.xdotool("mouseup", 1, "key", "Escape")
        assert viewer.process.wait(30) == 0


def test_a_first_frame_loads_little_and_leaves_the_process_as_it_was(tmp_path):
    program = """
import gc, os, sys
before = dict(os.environ), gc.isenabled()
import footlight as fl
scene = fl.Scene()
scene.add(fl.Mesh())
assert fl.run(scene, size=(64, 64), frames=1)
assert (dict(os.environ), gc.isenabled()) == before
unneeded = "PIL uharfbuzz yaml lupa rapier3d pymunk miniaudio".split()
assert not (loaded := sys.modules.keys() & unneeded), loaded
"""
    with desktop() as variables:
        command = [sys.executable, "-c", program]
        assert subprocess.run(command, cwd=tmp_path, env=variables).returncode == 0


def test_a_game_with_sound_files_opens_the_device_before_its_first_sound(tmp_path):
    program = """
import miniaudio
import footlight as fl
opened = []
def refuse(*arguments, **options):
    opened.append(True)
    raise miniaudio.MiniaudioError
miniaudio.PlaybackDevice = refuse
assert fl.run(fl.Scene(), size=(64, 64), frames=1) and opened == [True]
"""
    (tmp_path / "jump.wav").touch()
    with desktop() as variables:
        command = [sys.executable, "-c", program]
        assert subprocess.run(command, cwd=tmp_path, env=variables).returncode == 0


def test_f3_shows_and_hides_the_profiler_and_still_reaches_the_game(tmp_path):
    write(tmp_path, {"main.scene.yaml": SCENE, "echo.py": ECHO})
    with shown(tmp_path, "run") as game:
        game.printed("size 320 200")
        eventually(lambda: game.pixel(312, 20) == (0, 0, 255))
        game.xdotool("key", "F3")
        game.printed("key f3")
        # The panel's background, at 93% over the blue.
        eventually(lambda: game.pixel(312, 20) == pytest.approx((17, 20, 44), abs=1))
        assert game.pixel(20, 20) == (0, 0, 255)
        game.xdotool("key", "F3")
        eventually(lambda: game.pixel(312, 20) == (0, 0, 255))


OPTIONS = """
    import footlight as fl
    class Options(fl.ScriptBase):
        def on_start(self):
            self.scene.window.title, self.scene.window.vsync = "Höhle", False
        def on_resize(self, width, height): print("size", width, height, flush=True)
        def on_key_down(self, key):
            window = self.scene.window
            if key == "s":
                window.size, window.title, window.cursor = (400, 240), "Cave", "hand"
            elif key == "f":
                window.fullscreen ^= True
                window.cursor = "hidden"
            elif key == "p":
                print("shot", self.scene.screenshot("shot.png").shape, flush=True)
"""


def test_a_script_changes_the_window(tmp_path):
    write(tmp_path, {"main.scene.yaml": SCENE, "echo.py": OPTIONS})
    with shown(tmp_path, "run") as game:
        game.printed("size 320 200")
        game.xdotool("key", "s")
        eventually(lambda: "400x240" in game.xdotool("getwindowgeometry", game.window))
        assert game.xdotool("getwindowname", game.window) == "Cave"
        game.xdotool("key", "f")
        eventually(lambda: game.pixel(1399, 899) == (0, 0, 255))
        game.xdotool("windowfocus", "--sync", game.window, "key", "f")
        game.printed("size 1400 900\nsize 400 240\n")
        game.xdotool("windowfocus", "--sync", game.window, "key", "p")
        game.printed("shot (240, 400, 4)")
    with Image.open(tmp_path / "shot.png") as shot:
        assert shot.getcolors() == [(400 * 240, (0, 0, 255))]


def test_with_no_display_the_window_keeps_its_values_and_resizes_the_view(tmp_path):
    (scene := fl.Scene()).window.title = "Cave"
    with fl.Engine(root=tmp_path, size=(64, 64)) as game:
        game.load(scene)
        window, sizes = scene.window, []
        scene.events.resize.add(lambda *size: sizes.append(size))
        window.size, window.cursor = [32, 16], "locked"
        assert (window.size, window.title, game.input.mouse_locked) == ((32, 16), "Cave", True)
        game.step()
        assert sizes == [(32, 16)] and scene.screenshot().shape == (16, 32, 4)
        for name, bad in ("size", (0, 5)), ("size", 7), ("cursor", "hnad"):
            with pytest.raises(ValueError, match=name):
                setattr(window, name, bad)
        with pytest.raises(ValueError, match=r"\.png"):
            scene.screenshot("main.py")
        assert not list(tmp_path.iterdir())


FORM = """
    entities:
      - {text_input: {anchor: top_left}, scripts: [form.py]}
      - {slider: {anchor: bottom_left}, scripts: [form.py]}
"""
REPORT = """
    import footlight as fl
    class Report(fl.ScriptBase):
        def on_key_down(self, key): print("key", key, flush=True)
        def on_submit(self, text):
            print("submit", ascii(text), flush=True)
            self.scene.input.clipboard = "日本"
        def on_drag_end(self, x, y): print("value", self.entity.value, flush=True)
        def on_resize(self, width, height): print("ready", flush=True)
"""


def test_a_form_takes_typing_pasting_and_a_drag_and_replays_them(tmp_path):
    write(tmp_path, {"main.scene.yaml": FORM, "form.py": REPORT})
    with shown(tmp_path, "run", "--record", "run.log") as game:
        game.printed("ready")
        game.xdotool("mousemove", 100, 40, "click", 1, "type", "We go")
        game.xdotool("key", "ctrl+shift+Left", "ctrl+x", "Home", "ctrl+v", "Return")
        game.printed("submit 'goWe '")
        game.xdotool("key", "ctrl+a", "ctrl+v", "Return")
        game.printed(r"submit '\u65e5\u672c'")
        game.xdotool("mousemove", 100, 170, "mousedown", 1, "mousemove", 900, 600, "mouseup", 1)
        game.printed("value 1.0")
        game.press_close_button()
        assert game.process.wait(30) == 0
    replayed = footlight("run", "--headless", "--replay", "run.log", cwd=tmp_path).stdout
    assert replayed == game.log.read_text() and "key" not in replayed


BADGE = """
    environment: {background: [0, 0, 1]}
    entities:
      - {panel: {anchor: top_left, width: 50, height: 20, color: [1, 0, 0], radius: 0, border: 0}}
      - {transform: {}, camera: {pipeline: classic}}
      - scripts: [echo.py]
"""


def test_at_double_scaling_the_game_keeps_its_units_and_gets_more_pixels(tmp_path):
    write(tmp_path, {"main.scene.yaml": BADGE, "echo.py": ECHO})
    with shown(tmp_path, "run", dpi=192) as game:
        game.printed("size 320 200")
        assert "640x400" in game.xdotool("getwindowgeometry", game.window)
        eventually(lambda: game.pixel(630, 390) == (0, 0, 255))
        red = (np.array(ImageGrab.grab(xdisplay=game.display)) == (255, 0, 0)).all(axis=2)
        assert (red.any(axis=0).sum(), red.any(axis=1).sum()) == (100, 40)
        game.xdotool("mousemove", 400, 300, "click", 1)
        game.printed("mouse_left 200.0 150.0")


def test_scaling_takes_no_window_past_the_desktop(tmp_path):
    write(tmp_path, {"main.scene.yaml": SCENE, "echo.py": ECHO})
    with shown(tmp_path, "run", dpi=480) as game:
        game.printed("size 280 175")
        assert "1400x875" in game.xdotool("getwindowgeometry", game.window)


TICKING = """
    import footlight as fl
    class Ticking(fl.ScriptBase):
        hidden = 0
        def on_pause(self): self.hidden = 1
        def on_resume(self): print("resumed", flush=True)
        def on_update(self, dt):
            self.hidden += bool(self.hidden)
            if self.hidden == 20: print("still running", flush=True)
"""


def test_a_minimised_game_runs_on(tmp_path):
    require("openbox")
    write(tmp_path, {"main.scene.yaml": SCENE, "echo.py": TICKING})
    with shown(tmp_path, "run") as game:
        variables = {**os.environ, "DISPLAY": game.display, "HOME": str(tmp_path)}
        with subprocess.Popen(["openbox"], env=variables, stderr=subprocess.DEVNULL) as manager:
            try:
                eventually(
                    lambda: (
                        game.xdotool("windowminimize", game.window)
                        or "still running" in game.log.read_text()
                    )
                )
                game.xdotool("windowactivate", game.window)
                game.printed("resumed")
            finally:
                manager.kill()
