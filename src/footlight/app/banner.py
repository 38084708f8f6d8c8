"""An overlay that shows the current errors until they are fixed."""

import textwrap

import numpy as np

from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.system_fonts import tool_font
from footlight.assets.texture import Texture, TextureStage
from footlight.core.diagnostics import Diagnostic, Diagnostics
from footlight.core.render_state import ALPHA, CLAMPED, RenderState
from footlight.scene.render_data import Overlay

DISMISS_KEY = "f8"
TEXT_PIXELS, LINE_PIXELS = 16, 20
MARGIN = 10


class Banner:
    """An overlay source, for `world.render.overlays`."""

    def __init__(self, report: Diagnostics) -> None:
        self._report = report
        self._shown: object = None
        self._dismissed: set[Diagnostic] = set()
        self._overlays: list[Overlay] = []

    def __call__(self, width: int, height: int) -> list[Overlay]:
        errors = self._report.errors
        if (errors, width, height) != self._shown:
            self._shown = errors, width, height
            visible = [error for error in reversed(errors) if error not in self._dismissed]
            self._overlays = [_overlay(_lines(visible, width, height), width)] if visible else []
        return self._overlays

    @property
    def height(self) -> int:
        """How many pixels it covered at the top of the last picture."""
        return int(self._overlays[0].mesh.positions[:, 1].max()) if self._overlays else 0

    def dismiss(self) -> None:
        """Hide the current errors; new ones still show."""
        self._dismissed, self._shown = set(self._report.errors), None


def _lines(errors: list[Diagnostic], width: int, height: int) -> list[str]:
    """Return as much of the errors as fits in a third of the picture."""
    columns = max(2 * (width - 2 * MARGIN) // TEXT_PIXELS, 10)
    room = max(height // 3 // LINE_PIXELS - 1, 3)
    lines: list[str] = []
    shown = 0
    for error in errors:
        own = [part for line in str(error).splitlines() for part in textwrap.wrap(line, columns)]
        if shown and len(lines) + len(own) > room:
            break
        lines, shown = lines + own[:room], shown + 1
    more = f"{len(errors) - shown} more are in the terminal. " * (shown < len(errors))
    return [*lines, f"{more}{DISMISS_KEY.upper()} hides this."]


def _overlay(lines: list[str], width: int) -> Overlay:
    from PIL import Image as Pillow
    from PIL import ImageDraw

    height = len(lines) * LINE_PIXELS + 2 * MARGIN
    canvas = Pillow.new("RGBA", (width, height), (110, 16, 24, 230))
    for number, line in enumerate(lines):
        font, text = tool_font(line, TEXT_PIXELS)
        ImageDraw.Draw(canvas).text((MARGIN, MARGIN + number * LINE_PIXELS), text, font=font)
    corners = [(0, 0), (0, 1), (1, 1), (1, 0)]
    mesh = MeshData(
        [(u * width, v * height, 0) for u, v in corners], [0, 1, 2, 0, 2, 3], uvs=corners
    )
    surface = Surface(
        "unlit", stages=(TextureStage(Texture(Image.from_array(np.asarray(canvas)), CLAMPED)),)
    )
    return Overlay(
        mesh, MaterialAsset((Pass(surface, RenderState(ALPHA, depth_test="always", cull="none")),))
    )
