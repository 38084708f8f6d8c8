"""Standing errors, shown over the picture until they are mended."""

import textwrap

import numpy as np

from footlight.assets.image import Image
from footlight.assets.material import Material, Pass, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.texture import Texture, TextureStage
from footlight.core.diagnostics import Diagnostics
from footlight.core.state import ALPHA, CLAMPED, State
from footlight.scene.world import Overlay

MAX_SHOWN = 4
TEXT_PIXELS = 16
MARGIN = 10


class Banner:
    """Put it in `world.overlays`."""

    def __init__(self, report: Diagnostics) -> None:
        self._report = report
        self._shown: object = None
        self._overlays: list[Overlay] = []

    def __call__(self, width: int, height: int) -> list[Overlay]:
        errors = self._report.errors
        if (errors, width) != self._shown:
            self._shown = errors, width
            lines = [line for error in errors[-MAX_SHOWN:] for line in str(error).splitlines()[:6]]
            lines += [f"... and {len(errors) - MAX_SHOWN} more"] * (len(errors) > MAX_SHOWN)
            self._overlays = [_notice(lines, width)] if lines else []
        return self._overlays


def _notice(lines: list[str], width: int) -> Overlay:
    from PIL import Image as Pillow
    from PIL import ImageDraw, ImageFont

    columns = max(2 * (width - 2 * MARGIN) // TEXT_PIXELS, 10)
    wrapped = [part for line in lines for part in textwrap.wrap(line, columns, max_lines=4)]
    height = len(wrapped) * (TEXT_PIXELS + 4) + 2 * MARGIN
    canvas = Pillow.new("RGBA", (width, height), (110, 16, 24, 230))
    font = ImageFont.load_default(TEXT_PIXELS)
    for number, line in enumerate(wrapped):
        ImageDraw.Draw(canvas).text((MARGIN, MARGIN + number * (TEXT_PIXELS + 4)), line, font=font)
    corners = [(0, 0), (0, 1), (1, 1), (1, 0)]
    mesh = MeshData(
        [(u * width, v * height, 0) for u, v in corners], [0, 1, 2, 0, 2, 3], uvs=corners
    )
    surface = Surface(
        "unlit", stages=(TextureStage(Texture(Image.from_array(np.asarray(canvas)), CLAMPED)),)
    )
    return Overlay(mesh, Material((Pass(surface, State(ALPHA, depth_test="always", cull="none")),)))
