"""Text over the picture, from one small atlas, so that changing it costs no new texture."""

from typing import NamedTuple

import numpy as np

from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.texture import Texture, TextureStage
from footlight.core.render_state import ALPHA, CLAMPED, RenderState
from footlight.core.vectors import Color, Vec3
from footlight.scene.cameras import Size, arrange, placed_views
from footlight.scene.framing import default_view
from footlight.scene.render_data import Overlay
from footlight.scene.world import World

CHARACTERS = "".join(map(chr, range(32, 127)))
FONT_PIXELS, CELL, MARGIN = 15, 20, 6
_SQUARE = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])


class Label(NamedTuple):
    text: str
    position: tuple[float, float, float] | None
    """In the world; None for the picture's corner."""
    color: Color


class LabelPainter:
    def __init__(self) -> None:
        from PIL import Image as Pillow
        from PIL import ImageDraw, ImageFont

        font = ImageFont.load_default(FONT_PIXELS)
        atlas = Pillow.new("RGBA", (CELL * len(CHARACTERS), CELL))
        for number, character in enumerate(CHARACTERS):
            place = number * CELL + 2, 1
            ImageDraw.Draw(atlas).text(
                place, character, "white", font, stroke_width=1, stroke_fill="black"
            )
        self._advances = np.array([round(font.getlength(c)) + 1 for c in CHARACTERS])
        stage = TextureStage(Texture(Image.from_array(np.asarray(atlas)), CLAMPED))
        state = RenderState(ALPHA, depth_test="always", depth_write=False, cull="none")
        self._material = MaterialAsset((Pass(Surface("unlit", stages=(stage,)), state),))

    def overlays(self, world: World, labels: list[Label], size: Size) -> list[Overlay]:
        """Return the labels of the world in each view of the window, and those of its corner."""
        by_camera: dict[int, list[tuple[str, float, float, float, Color]]] = {0: []}
        views = placed_views(world, arrange(world).get(None, []), size)
        for text, position, color in labels:
            if position is None:
                for line in text.splitlines():
                    by_camera[0].append((line, MARGIN, MARGIN + CELL * len(by_camera[0]), 0, color))
                continue
            for view in views or [default_view(world, size)]:
                ahead = view.forward.dot(Vec3(*position) - view.eye) > 0
                if ahead and (at := view.project(position)) is not None and view.contains(*at):
                    lines, rows = text.splitlines(), by_camera.setdefault(view.id or -1, [])
                    for number, line in enumerate(lines):
                        rows.append(
                            (line, at.x, at.y + CELL * (number - len(lines) / 2), 0.5, color)
                        )
        return [
            Overlay(self._mesh(rows), self._material, max(camera, 0))
            for camera, rows in by_camera.items()
            if any(row[0] for row in rows)
        ]

    def _mesh(self, rows: list[tuple[str, float, float, float, Color]]) -> MeshData:
        """A row is a text, its x and top, the share of it that lies left of x, and a colour."""
        cells, corners, colors = [], [], []
        for text, x, top, pivot, color in rows:
            own = [CHARACTERS.find(c if c in CHARACTERS else "?") for c in text]
            rights = np.cumsum([0, *self._advances[own]])
            left = round(x - pivot * rights[-1]) - 2
            cells += own
            corners += [(left + right, round(top)) for right in rights[:-1]]
            colors += [color] * (4 * len(own))
        points = (np.array(corners)[:, None] + _SQUARE * CELL).reshape(-1, 2)
        uvs = np.column_stack([cells, np.zeros(len(cells))])[:, None] + _SQUARE
        return MeshData(
            np.column_stack([points, np.zeros(len(points))]),
            (4 * np.arange(len(cells))[:, None] + (0, 1, 2, 0, 2, 3)).ravel(),
            uvs=uvs.reshape(-1, 2) / (len(CHARACTERS), 1),
            colors=colors,
        )
