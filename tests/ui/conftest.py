import numpy as np
import pytest
from PIL import Image, ImageFont

import footlight as fl


class Screen:
    """A running scene whose view is 200 × 100 units, on black."""

    def __init__(self, folder):
        self.folder = folder
        self.scene = fl.Scene(background=(0, 0, 0))
        self.scene.add(fl.Camera(pipeline="classic"))
        self._game = None

    @property
    def game(self):
        if self._game is None:
            self._game = fl.Engine(self.scene, root=self.folder, on_diagnostic=None)
            self._game.runtime.size = 200, 100
        return self._game

    def add(self, element, parent=None):
        return self.game.scene.add(element, parent)

    def image(self, name, pixels):
        Image.fromarray(np.uint8(pixels)).save(self.folder / name)

    def font(self, name):
        (self.folder / name).write_bytes(ImageFont.load_default(10).font_bytes)

    def overlays(self, scale=1):
        [draw] = self.scene.world.render.overlays.values()
        return draw(200 * scale, 100 * scale)

    def picture(self, scale=1):
        pixels = self.game.render(200 * scale, 100 * scale)[..., :3].astype(int)
        assert self.game.renderer.device.error() == 0
        return pixels

    def ink(self, scale=1):
        """Return the left, top, right and bottom of all that is not black."""
        rows, columns = (self.picture(scale).max(axis=2) > 64).nonzero()
        return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1

    def listen(self, element, *names):
        heard = []
        for name in names:
            element.event(name).add(lambda *_, name=name: heard.append(name))
        return heard

    def keys(self, *names):
        """Press and release keys in turn; `left_control+a` holds the first meanwhile."""
        for name in names:
            for key in name.split("+"):
                self.game.input.hold(key)
            for key in reversed(name.split("+")):
                self.game.input.release(key)
        self.game.step()

    def drag(self, start, *points):
        self.game.input.move_mouse(*start)
        self.game.input.hold("mouse_left")
        for point in points:
            self.game.input.move_mouse(*point)
        self.do("release", "mouse_left")

    def do(self, action, *arguments):
        getattr(self.game.input, action)(*arguments)
        self.game.step(2)


@pytest.fixture
def screen(tmp_path):
    screen = Screen(tmp_path)
    yield screen
    screen.game.close()


@pytest.fixture
def wide(screen):
    """A screen of 800 × 600, in which no handler may fail."""
    screen.game.runtime.size = 800, 600
    yield screen
    assert not screen.game.report.errors
