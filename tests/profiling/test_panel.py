"""The panel's pixels, and the key that shows it."""

import numpy as np
import pytest

import footlight as fl
from footlight.app.banner import Banner
from footlight.assets import system_fonts
from footlight.core.diagnostics import Location
from footlight.profiling import panel
from footlight.profiling.canvas import Atlas
from footlight.profiling.frames import FrameProfile
from footlight.profiling.hotkey import Hotkey
from footlight.profiling.overlay import ProfilerOverlay
from footlight.profiling.painter import MARGIN, PanelPainter, panel_scale

from support import write


class Frames(list):
    def recent(self, count):
        return self[-count:]


@pytest.mark.parametrize("density", [1, 2])
def test_the_graph_stacks_each_frames_categories(density):
    """The top is 1/60 s, so 4 ms are 16.3 of the graph's 68 units."""
    usual = FrameProfile(seconds=0.012, scripts={"A": 0.004}, systems={"b": 0.008})
    spike = FrameProfile(seconds=0.5, gc={"generation 2": 0.5})
    with fl.Engine() as game:
        painter = PanelPainter(game.renderer)
        painter.paint(
            Frames([*[usual] * 118, spike, usual]), (1280 * density, 720 * density), density
        )
        pixels = painter._picture.read() / 255
        assert game.renderer.device.error() == 0
    assert pixels.shape[1] == panel.WIDTH * density

    def at(frames_ago, height):
        x, y = panel.RIGHT - 1.5 - 3 * frames_ago, panel.GRAPH_TOP + panel.GRAPH_HEIGHT - height
        return pytest.approx(pixels[int(y * density), int(x * density)], abs=0.01)

    assert at(0, 1) == panel.COLORS["scripts"] and at(0, 15) == panel.COLORS["scripts"]
    assert at(0, 18) == panel.COLORS["systems"] and at(0, 48) == panel.COLORS["systems"]
    assert at(0, 51) != panel.COLORS["systems"]
    assert at(1, 1) == panel.COLORS["gc"] and at(1, 66) == panel.COLORS["gc"]
    assert at(1, 70) != panel.COLORS["gc"]


@pytest.mark.parametrize("size", [(640, 360), (1280, 720), (3840, 2160), (400, 1000)])
def test_a_crowded_panel_fits_the_window(size):
    many = {f"{'Long' * 30}Name{number}": 0.001 * number for number in range(50)}
    tables = dict.fromkeys(("scripts", "spans", "systems", "passes", "gpu", "engine"), many)
    scale = panel_scale(size, 1)
    layout = panel.lay_out(
        [FrameProfile(seconds=9, **tables)], Atlas(scale), size[1] / scale - 2 * MARGIN
    )
    corners = layout.quads[:, :2] + layout.quads[:, 2:4]
    assert layout.quads[:, :2].min() >= 0
    assert np.all(corners <= np.round((panel.WIDTH * scale, layout.height * scale)))
    assert np.all(corners.max(axis=0) + MARGIN * scale <= size)


def test_the_panel_keeps_below_the_error_banner():
    with fl.Engine(on_diagnostic=None) as game:
        game.scene.world.render.overlays[Banner] = banner = Banner(game.report)
        game.report.error(Location("a.py", 1), "script", "it broke " * 30, fix="mend it")
        game.scene.background, game.scene.profile.visible = (0, 0, 0), True
        game.step()
        covered = np.count_nonzero(game.render(640, 360)[:, 1, 0])
        overlay = ProfilerOverlay(game.runtime)
        picture, (_, top) = overlay.picture(game.renderer, (640, 360), banner.height)
        assert 0 < covered < top and top + picture.size[1] <= 360


@pytest.mark.parametrize("installed", [True, False])
def test_an_accented_letter_is_not_drawn_as_a_box(installed, monkeypatch):
    if not installed:
        monkeypatch.setattr(system_fonts, "_font_with", lambda characters: None)

    def pixels(text):
        (atlas := Atlas(1)).place(text, 13)
        return atlas.pixels

    assert (pixels("é") != pixels("ü")).any()


def press(hotkey, game, *keys):
    events = [("control", key, value, 0) for value in (1.0, 0.0) for key in keys]
    hotkey.follow(events, game.scene)
    return game.scene.profile.visible


PYTHON = "import footlight as fl\nKEYS = {{'f3': 1}}\nclass S(fl.ScriptBase):\n    {}\n"
LUA = """
    local S = {{}}
    function S:init() RegisterEngineEvent(self, "onKeyDown") end
    function S:onKeyDown(key) if key == Input.{} then print(key) end end
    return S
"""


@pytest.mark.parametrize(
    ("name", "text", "taken"),
    [
        ("s.py", "def on_key_down(self, key): self.go = key == 'f4'", False),
        ("s.py", "def on_key_down(self, key): self.go = key in ('f2', 'f3')", True),
        ("s.py", "def on_key_up(self, key): self.go = KEYS.get(key)", True),
        ("s.py", "map: str = 'f3'\n    def on_key_down(self, key): key == self.map", True),
        ("s.py", "def on_update(self): self.scene.input.pressed('f' + str(3))", True),
        ("s.py", "def on_start(self): self.scene.input.bind('map', 'f3')", True),
        ("s.lua", "KEY_F3", True),
        ("s.lua", "KEY_F4", False),
    ],
)
def test_a_game_that_uses_f3_keeps_it(tmp_path, name, text, taken):
    script = (LUA if name.endswith("lua") else PYTHON).format(text)
    write(tmp_path, {"main.scene.yaml": f"entities: [{{scripts: [{name}]}}]", name: script})
    with fl.Engine(tmp_path) as game:
        game.step()
        hotkey = Hotkey()
        assert press(hotkey, game, "f3") == (not taken)
        assert press(hotkey, game, "left_shift", "f3") == taken
        assert game.diagnostics == []


def test_the_key_can_be_changed_or_taken_away():
    with fl.Engine() as game:
        hotkey, game.scene.profile.key = Hotkey(), None
        assert not press(hotkey, game, "f3") and not press(hotkey, game, "left_shift", "f3")
        game.scene.profile.key = "f9"
        assert press(hotkey, game, "f9") and press(hotkey, game, "f3")
        assert not press(hotkey, game, "f9") and game.runtime.probe is None
