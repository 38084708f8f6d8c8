"""Works the editor's real window with real mouse and key events, which xdotool sends to X.

It runs in the editor's own process, one frame at a time. To learn where things are, it notes the
place of each control that imgui is asked to draw.
"""

import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from imgui_bundle import imgui
from PIL import Image

from footlight.editor.session import Editor
from footlight.editor.window.app import App
from footlight.engine.engine import Engine

CONTROLS = (
    "button invisible_button selectable checkbox radio_button drag_float drag_int input_text "
    "input_text_with_hint begin_menu collapsing_header color_button begin_combo "
    "begin_tab_item tab_item_button color_picker4"
)


class Driver:
    def __init__(self, app):
        self.app, self.editor = app, app.editor
        self.places, self._scopes = {}, []
        self._submit = Engine.submit
        for name in CONTROLS.split():
            self._watch(imgui, name)
        self._watch(imgui.internal, "menu_item_ex")
        self._watch(imgui.internal, "begin_menu_ex")
        push, pop = imgui.push_id, imgui.pop_id
        imgui.push_id = lambda id: (self._scopes.append(str(id)), push(id))
        imgui.pop_id = lambda: (self._scopes.pop(), pop())
        # In software, painting the panels takes most of a frame, and only screenshots need it.
        self._paint = app._paint
        app._paint = app.window.swap = lambda: None
        self.frames(5)
        [window] = self._xdotool("search", "--onlyvisible", "--name", "Footlight").split()
        self._window = window
        self._xdotool("windowfocus", "--sync", window)
        self.frames()

    def _watch(self, module, name):
        draw = getattr(module, name)

        def noting(*arguments, **keywords):
            result = draw(*arguments, **keywords)
            low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
            self.places["/".join([*self._scopes, arguments[0]])] = low.x, low.y, high.x, high.y
            return result

        setattr(module, name, noting)

    def _xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def send(self, *words, frames=2):
        self._xdotool(*words)
        self.frames(frames)

    def frames(self, count=2):
        for _ in range(count):
            self.places = {}
            self.app.frame()
        # imgui spreads a burst of input over several frames.
        while len(imgui.get_current_context().input_events_queue):
            self.places = {}
            self.app.frame()

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it did not happen"
            self.frames(1)

    def find(self, *words):
        """Return the middle of the last control drawn whose scopes and label hold these words."""
        found = [box for key, box in self.places.items() if all(word in key for word in words)]
        assert found, f"no control has {words}: {list(self.places)}"
        left, top, right, bottom = found[-1]
        return (left + right) / 2, (top + bottom) / 2

    def row(self, name):
        tree = self.editor.tree
        [id] = [id for id in tree.walk() if tree.name(id) == name]
        left, top, right, bottom = self.places[f"{id}/row"]
        return (left + right) / 2, (top + bottom) / 2

    def handle(self, field):
        """Return where the selection's handle for a field is drawn; of several, furthest in X."""
        dots = self.app.workspace.viewport.handles.dots
        dot = dots[max((h for h in dots if h.field == field), key=lambda h: h.position.x)]
        return dot.real, dot.imag

    def tab(self, name):
        box = imgui.internal.find_window_by_name(f"###{name}").dc.dock_tab_item_rect
        return box.get_center().x, box.get_center().y

    def seen(self, point):
        """Return where the viewport shows a point of the world."""
        viewport = self.app.workspace.viewport
        x, y = viewport.view.project(point)
        return viewport.corner.x + x, viewport.corner.y + y

    def move(self, point):
        self.send("mousemove", "--window", self._window, round(point[0]), round(point[1]))

    def click(self, *where, button=1):
        self.move(self.find(*where) if isinstance(where[0], str) else where[0])
        self.send("mousedown", button)
        self.send("mouseup", button, frames=4)

    def double_click(self, *words):
        io = imgui.get_io()
        self.move(self.find(*words))
        io.mouse_double_click_max_dist, io.mouse_single_click_delay = 6.0, 60.0
        io.mouse_double_click_time = 30.0
        self.send("click", "--repeat", 2, "--delay", 1, 1, frames=6)
        io.mouse_double_click_max_dist = 0.0

    def drag(self, start, end, button=1):
        self.move(start)
        self.send("mousedown", button)
        for share in 0.3, 0.6, 1, 1:
            self.move([a + (b - a) * share for a, b in zip(start, end, strict=True)])
        self.send("mouseup", button, frames=4)

    def slide(self, grip, start, end):
        """Drag from a point of the window by as far as two points of the world are apart there."""
        (x, y), (to_x, to_y) = self.seen(start), self.seen(end)
        self.drag(grip, (grip[0] + to_x - x, grip[1] + to_y - y))

    def key(self, *chords):
        for chord in chords:
            self.send("keydown", chord)
            # Modifiers go up last, or on a slow machine X would repeat the bare letter.
            self.send("keyup", *reversed(chord.split("+")), frames=3)

    def type(self, text):
        self.send("type", "--delay", 1, "--", text, frames=3)

    def menu(self, *labels):
        for label in labels:
            self.click(label)

    def enter(self, text):
        self.type(str(text))
        self.key("Return")

    def skip_scene(self):
        """Draw each world only once, and for screenshots: software takes long to shade one."""
        drawn = {}

        def submit(engine, *arguments, **keywords):
            if engine is not self.editor.engine or drawn.get(engine) is not engine.scene:
                drawn[engine] = engine.scene
                self._submit(engine, *arguments, **keywords)

        Engine.submit = submit

    def shot(self, name):
        """Save a picture, if the tour was given a folder for them after its project."""
        if sys.argv[2:]:
            self.app.workspace.viewport.redraw()
            with patch.object(Engine, "submit", self._submit):
                self.screenshot(Path(sys.argv[2], f"{name}.png"))

    def screenshot(self, path):
        with patch.object(self.app, "_paint", self._paint):
            Image.fromarray(self.app.pixels()).save(path)


@contextmanager
def driving(project, size=(1280, 800), prompt=None):
    with (
        Editor(Path(project), on_stall=prompt) as editor,
        closing(App(editor, size, prompt)) as app,
    ):
        # Frames come slowly and unevenly here, and must not turn a press into several, or two
        # clicks into a double click.
        io = imgui.get_io()
        io.key_repeat_delay, io.mouse_double_click_max_dist = 60.0, 0.0
        yield Driver(app)
