"""Icons and lines in the viewport for cameras, lights and particle effects."""

import math
from itertools import islice

import numpy as np
from imgui_bundle import imgui

from footlight.core.matrices import Matrix, looking, transform_points
from footlight.core.vectors import Vec3
from footlight.editor.session import Editor
from footlight.editor.window import gui, theme
from footlight.particles.component import ParticlesComponent
from footlight.scene.components import CameraComponent, LightComponent
from footlight.scene.framing import camera_view
from footlight.scene.view import View

MAX_ICONS = 64
_TURN = np.linspace(0, 2 * math.pi, 49)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN), 0 * _TURN])


class Markers:
    def __init__(self, editor: Editor, view: View, corner: imgui.ImVec2, zoom: float) -> None:
        self._editor, self._world, self._view = editor, editor.live.world, view
        self._corner, self._zoom = np.array([corner.x, corner.y]), zoom
        self._canvas = imgui.get_window_draw_list()

    def draw(self) -> int:
        """Return the row of the icon that the mouse is on, or 0. Parts of prefabs have none."""
        world, selected = self._world, self._editor.selection[-MAX_ICONS:]
        under, mouse = 0, imgui.get_mouse_pos()
        for kind in ParticlesComponent, LightComponent, CameraComponent:
            icon, tint = theme.icon_of([kind.key])
            half = imgui.calc_text_size(icon) * 0.5
            for row in islice(world.table(kind).rows, MAX_ICONS):
                if world.ids[row] not in self._editor.tree:
                    continue
                chosen = world.ids[row] in selected
                if kind is ParticlesComponent and (chosen or world.store.renderable(row)):
                    continue
                if chosen:
                    (self._camera if kind is CameraComponent else self._light)(row)
                if (point := self._view.project(world.store.matrix(row)[3::4])) is not None:
                    x, y = (self._corner + np.array(point) / self._zoom).tolist()
                    back = theme.ACCENT if chosen else (*theme.DARKEST[:3], 0.8)
                    self._canvas.add_circle_filled((x, y), gui.em(0.9), theme.packed(back))
                    ink = theme.packed(theme.DARKEST if chosen else tint)
                    self._canvas.add_text((x - half.x, y - half.y), ink, icon)
                    under = row if math.hypot(mouse.x - x, mouse.y - y) < gui.em() else under
        return under

    def _camera(self, row: int) -> None:
        view = camera_view(self._world, row, self._editor.engine.runtime.size)
        width, height = view.size
        rays = (
            view.ray(x, y) for x, y in ((0, 0), (width, 0), (width, height), (0, height), (0, 0))
        )
        rim = np.array([start + direction * 2 for start, direction in rays])
        self._line(rim)
        for point in rim[:4]:
            self._line(np.array([view.eye, point]))

    def _light(self, row: int) -> None:
        light, matrix = self._world.table(LightComponent).rows[row], self._world.matrix(row)
        way = Vec3(*(matrix[:3, :3] @ light.direction))
        aimed = np.linalg.inv(looking(Vec3(*matrix[:3, 3]), way, (0, 1, 0)))
        if light.type == "point":
            shapes = [np.roll(_CIRCLE, n, axis=1) * light.range + matrix[:3, 3] for n in range(3)]
        else:
            spot, angle = light.type == "spot", math.radians(light.outer_angle)
            radius, depth = (
                (math.sin(angle) * light.range, math.cos(angle) * light.range)
                if spot
                else (0.25, 2)
            )
            rim = _CIRCLE * radius - (0, 0, depth)
            sides = [np.array([(0, 0, 0) if spot else end * (1, 1, 0), end]) for end in rim[:-1:12]]
            shapes = [
                transform_points(aimed, s) for s in (rim if spot else _CIRCLE * radius, *sides)
            ]
        for shape in shapes:
            self._line(shape)

    def _line(self, points: Matrix) -> None:
        clipped = np.column_stack([points, np.ones(len(points))]) @ self._view.view_projection.T
        ahead = clipped[:, 3] > 1e-3
        flat = clipped[:, :2] / np.where(ahead, clipped[:, 3], 1)[:, None]
        screen = (self._corner + (flat * (1, -1) + 1) * self._view.size / 2 / self._zoom).tolist()
        for index in np.flatnonzero(ahead[:-1] & ahead[1:]):
            self._canvas.add_line(screen[index], screen[index + 1], theme.packed(theme.ACCENT), 1.2)
