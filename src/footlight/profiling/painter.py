"""Draws the panel into a picture of its own, in one draw call."""

from pathlib import Path
from time import perf_counter

import numpy as np

from footlight.core.render_state import Blend, RenderState
from footlight.gpu.shaders import GpuProgram
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.profiling import panel
from footlight.profiling.api import Profile
from footlight.profiling.canvas import Atlas, Quads
from footlight.render.fullscreen import NEAREST
from footlight.render.renderer import Renderer

PREMULTIPLIED = RenderState(
    Blend("one", "one_minus_src_alpha"), depth_test="always", depth_write=False, cull="none"
)
TEXT_SECONDS, GRAPH_SECONDS = 1 / 3, 1 / 30
"""How often each is drawn anew. A software driver draws the graph only with the text."""
MARGIN = 10
QUADS_IN_A_ROW = 64


def panel_scale(size: tuple[int, int], density: float) -> float:
    """Return pixels to a unit: more on a dense display or in a large window, less in a small."""
    wanted = max(density, size[1] / 900, 1.0)
    fits = min(size[0] / (panel.WIDTH + 2 * MARGIN), size[1] / (panel.MIN_HEIGHT + 2 * MARGIN))
    return max(int(min(wanted, fits, 4.0) * 8) / 8, 0.5)


class PanelPainter:
    """The game's own picture is never touched, so no screenshot or effect can see the panel."""

    def __init__(self, renderer: Renderer) -> None:
        self.renderer, self._device = renderer, renderer.device
        self._device.begin()
        files = {"vertex": "panel.vert", "fragment": "panel.frag"}
        stages = {
            stage: Path(__file__).with_name(n).read_text("utf-8") for stage, n in files.items()
        }
        self._program = GpuProgram(self._device, stages)
        self._atlas = Atlas(1.0)
        self._glyphs: GpuTexture | None = None
        self._picture: Framebuffer | None = None
        self._layout: panel.Layout | None = None
        self._fitted_to: object = None
        self._text_due = self._graph_due = 0.0

    def paint(self, profile: Profile, size: tuple[int, int], density: float) -> GpuTexture:
        """Return the panel for a view of that many pixels, with premultiplied alpha."""
        now, scale = perf_counter(), panel_scale(size, density)
        if (size, scale) != self._fitted_to:
            self._fitted_to, self._layout = (size, scale), None
        if self._picture is not None and self._layout is not None and now < self._graph_due:
            return self._picture.colors[0]
        frames = profile.recent(panel.GRAPH_FRAMES)
        self._graph_due = now + (TEXT_SECONDS if self._device.software else GRAPH_SECONDS)
        if self._layout is None or now >= self._text_due:
            if self._atlas.scale != scale or self._atlas.crowded:
                self._atlas = Atlas(scale)
            self._layout = panel.lay_out(frames, self._atlas, size[1] / scale - 2 * MARGIN)
            self._text_due = now + TEXT_SECONDS if frames else now
        bars = panel.graph(frames, self._atlas, self._layout.graph_seconds)
        pixels = round(panel.WIDTH * scale), round(self._layout.height * scale)
        return self._draw(np.concatenate([self._layout.quads, bars]), pixels)

    def corner(self, size: tuple[int, int]) -> tuple[int, int]:
        """Return where the top left of the last panel belongs, from that of the view."""
        margin = round(MARGIN * self._atlas.scale)
        return size[0] - margin - round(panel.WIDTH * self._atlas.scale), margin

    def present(self, picture: GpuTexture, corner: tuple[int, int], size: tuple[int, int]) -> None:
        """Blend the panel over what the window holds."""
        (left, top), (width, height, _) = corner, picture.size
        self._device.bind_window((width, height), (left, size[1] - top - height))
        self.renderer.fullscreen.draw("copy", picture, sampler=NEAREST, state=PREMULTIPLIED)

    def _draw(self, quads: Quads, size: tuple[int, int]) -> GpuTexture:
        device, atlas, program = self._device, self._atlas, self._program
        device.begin()
        if atlas.changed or self._glyphs is None:
            self._glyphs, atlas.changed = self._texture(atlas.pixels, "RGBA8"), False
        padded = np.pad(quads, ((0, -len(quads) % QUADS_IN_A_ROW), (0, 0)))
        table = self._texture(padded.reshape(-1, 3 * QUADS_IN_A_ROW, 4), "RGBA32F")
        if self._picture is None or self._picture.size != size:
            self._picture = Framebuffer(device, size, depth=False)
        self._picture.bind()
        self._picture.clear((0,), (0.0, 0.0, 0.0, 0.0), None, None)
        program.use()
        device.set_state(PREMULTIPLIED)
        for unit, (name, texture) in enumerate({"quads": table, "atlas": self._glyphs}.items()):
            texture.bind(unit, NEAREST)
            program.set(name, unit)
        program.set("picture", size)
        device.draw_triangles(2 * len(quads))
        return self._picture.colors[0]

    def _texture(self, pixels: np.ndarray, format: str) -> GpuTexture:
        height, width, _ = pixels.shape
        return GpuTexture(self._device, "2d", (width, height, 1), format, pixels[None])
