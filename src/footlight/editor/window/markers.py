"""The viewport's icons for entities that have no mesh."""

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np
from imgui_bundle import imgui

from footlight.core.vectors import Numbers
from footlight.editor.session import Editor
from footlight.editor.window import gui, theme
from footlight.editor.window.ui_handles import is_element_type
from footlight.physics.components import Body, Body2D
from footlight.scene.components import (
    CameraComponent,
    Component,
    LightComponent,
    MeshComponent,
    Transform,
)
from footlight.scene.view import View

MAX_ICONS = 64


class Markers:
    def __init__(self, editor: Editor, view: View, corner: imgui.ImVec2, zoom: float) -> None:
        self._editor, self._world, self._view = editor, editor.live.world, view
        self._corner, self._zoom = np.array([corner.x, corner.y]), zoom
        self._canvas = imgui.get_window_draw_list()

    def draw(self, outlined: Iterable[int]) -> int:
        """Return the row of the icon that the mouse is on, or 0.

        A body has one only if it is among the entities whose gizmos show, as a trigger is.
        """
        world, selected = self._world, self._editor.selection[-MAX_ICONS:]
        outlined_rows = [world.rows[id] for id in outlined if id in world.rows]
        under, mouse = 0, imgui.get_mouse_pos()
        for kind in filter(has_marker, reversed(world.component_types.values())):
            icon, tint = theme.icon_of([kind.key], world)
            half = imgui.calc_text_size(icon) * 0.5
            rows = world.table(kind).rows
            listed = filter(rows.__contains__, outlined_rows) if kind in (Body, Body2D) else rows
            for row in islice(listed, MAX_ICONS):
                chosen = world.ids[row] in selected
                # An icon must not cover a mesh, or an effect that is being edited.
                drawn = world.store.renderable(row) or row in world.render.extents
                covers = chosen or drawn or not world.store.placed(row)
                if covers and kind not in (CameraComponent, LightComponent):
                    continue
                point = self._view.project(place := world.store.matrix(row)[3::4])
                if point is not None and world.ids[row] in self._editor.tree:
                    x, y = (self._corner + np.array(point) / self._zoom).tolist()
                    back = theme.ACCENT if chosen else (*theme.DARKEST[:3], 0.8)
                    scale = self._scale(place)
                    self._canvas.add_circle_filled((x, y), gui.em(0.9 * scale), theme.packed(back))
                    ink = theme.packed(theme.DARKEST if chosen else tint)
                    corner = x - half.x * scale, y - half.y * scale
                    self._canvas.add_text(imgui.get_font(), gui.em(scale), corner, ink, icon)
                    under = row if math.hypot(mouse.x - x, mouse.y - y) < gui.em(scale) else under
        return under

    def _scale(self, place: Numbers) -> float:
        """Icons beyond the point that the view orbits shrink, so as not to bury a large level."""
        eye, camera = self._view.eye, self._view.camera
        if camera.size is not None or camera.target is None:
            return 1.0
        share = eye.distance(camera.target) / max(eye.distance(place), 1e-9)
        return 1.0 if share > 0.75 else 0.8 if share > 0.5 else 0.6


def has_marker(kind: type[Component]) -> bool:
    """Markers are for what the Create menu makes, other than meshes and interface elements."""
    creatable = (kind.presets != {} or kind is Body2D) and kind not in (Transform, MeshComponent)
    return creatable and not is_element_type(kind)
