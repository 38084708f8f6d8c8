"""The options and the cursor of the scattering brush."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from imgui_bundle import imgui

from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.core.vectors import Vec3
from footlight.editor.brushes.scatter import ScatterBrush, ScatterStroke, ground_near, ground_of
from footlight.editor.surfaces import Surfaces
from footlight.editor.window import gui, theme
from footlight.editor.window.brushes.base import RoundBrush, Stroke, label, outline, slider
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import ViewportArea

_ANGLES = np.linspace(0, 2 * np.pi, 25)


class ScatterTool(RoundBrush):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.brush, self._search = ScatterBrush(), ""
        self._ground: tuple[object, Surfaces] | None = None

    def draw_options(self) -> None:
        self._source()
        self.size_slider()
        brush, clamped = self.brush, imgui.SliderFlags_.always_clamp
        density = slider("Density", brush.density, 0.001, 20, logarithmic=True)
        gui.tip("Copies to a square unit")
        label("Scale")
        _, low, high = imgui.drag_float_range2(
            "##Scale", *brush.scale, 0.01, 0.01, 100, "%.2f", None, clamped
        )
        turn = slider("Rotation", brush.turn, 0, 180)
        gui.tip("Each is turned by up to so many degrees, either way")
        lean = slider("Lean", brush.lean, 0, 1)
        gui.tip("0 stands upright, and 1 leans with the ground")
        label("Seed")
        seed = imgui.drag_int("##Seed", brush.seed, 0.1, 0, 1_000_000, "%d", clamped)[1]
        erase = imgui.checkbox("Erase (or hold Ctrl)", brush.erase)[1]
        self.brush = replace(
            brush, density=density, scale=(low, high), turn=turn, lean=lean, seed=seed, erase=erase
        )

    def raycast(self, start: Vec3, direction: Vec3) -> Vec3 | None:
        return self._surfaces().raycast(start, direction)

    def draw_cursor(self, area: ViewportArea, center: Vec3) -> None:
        ring = np.column_stack([np.cos(_ANGLES), 0 * _ANGLES, np.sin(_ANGLES)]) * self.radius
        ring, surfaces = ring + center, self._surfaces()
        for point in ring:
            height = ground_near(surfaces, point[0], center.y, point[2], self.radius)
            point[1] = center.y if height is None else height
        outline(area, ring, theme.ERROR if self._erasing else theme.ACCENT)

    def new_stroke(self) -> Callable[[], Stroke]:
        brush = replace(self.brush, radius=self.radius, erase=self._erasing)
        return partial(ScatterStroke, self.editor, brush)

    @property
    def _erasing(self) -> bool:
        return self.brush.erase != imgui.get_io().key_ctrl

    def _surfaces(self) -> Surfaces:
        """A stroke changes only what is no surface to it."""
        if self._ground is None or not (self.stroking or self._ground[0] == self.editor.version):
            self._ground = self.editor.version, ground_of(self.editor)
        return self._ground[1]

    def _source(self) -> None:
        imgui.set_next_item_width(-1)
        if imgui.begin_combo(
            "##Source", gui.plain(self.brush.source), imgui.ComboFlags_.height_large
        ):
            self._search = gui.search("Search models and prefabs", self._search)
            for kind in Prefab, Model:
                names = gui.matching(self.shell.asset_index.names(kind), self._search)
                names = [name for name in names if name != self.editor.name]
                for name in map(names.__getitem__, gui.visible(len(names))):
                    text = f"{gui.plain(name)}##{kind.__name__}"
                    if imgui.selectable(text, (name, kind) == (self.brush.source, self.brush.kind))[
                        0
                    ]:
                        self.brush = replace(self.brush, source=name, kind=kind)
            imgui.end_combo()
        gui.tip("Choose a model or a prefab, or drop one here")
        for kind in Prefab, Model:
            if dropped := self.shell.dropped_asset(kind):
                self.brush = replace(self.brush, source=dropped, kind=kind)
