"""Gizmos in the viewport: their lines, the handles to drag, and the Gizmos menu."""

import math
from typing import NamedTuple

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.api.gizmos import Drag, Handle
from footlight.core.vectors import Vec3
from footlight.editor import handles
from footlight.editor.gizmo_lines import GizmoLines
from footlight.editor.sections import title_of
from footlight.editor.shown_gizmos import ShownGizmos
from footlight.editor.window import gui, theme
from footlight.editor.window.gizmo import TransformGizmo
from footlight.editor.window.scene_picture import ScenePicture
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import LEFT, Tool, ViewportArea, is_cancelled

RADIUS_EM, REACH_EM = 0.27, 0.5
MAX_COMPARED = 32


class _Grip(NamedTuple):
    id: int
    handle: Handle
    offset: imgui.ImVec2
    """From the mouse to the handle's middle, so that it does not jump."""


class HandleTool(Tool):
    """Only the last selected entity has handles."""

    def __init__(self, shell: Shell, picture: ScenePicture, gizmo: TransformGizmo) -> None:
        self._shell, self._editor = shell, shell.editor
        self._picture, self._gizmo = picture, gizmo
        self.shown = ShownGizmos(shell.editor)
        self._lines = {True: GizmoLines(2.0, 0.4), False: GizmoLines(1.0, 0.2)}
        self._grip: _Grip | None = None
        self._dots: list[tuple[imgui.ImVec2, Handle, bool]] = []

    def update(self, focus: Vec3) -> None:
        """Put the lines into the scene, before its picture is drawn."""
        if self._picture.through_camera:
            return
        self.shown.update(focus, dragging=imgui.is_mouse_down(LEFT))
        self._shell.busy |= not self.shown.complete
        for selected, lines in self._lines.items():
            drawn = [each for each in self.shown.drawn.values() if each.selected == selected]
            if lines.show(self._editor.live.world, drawn):
                self._picture.redraw()

    def draw_toolbar(self) -> None:
        if gui.icon_button(fa.ICON_FA_EYE, "Gizmos"):
            imgui.open_popup("show")
        if gui.begin_popup("show"):
            gui.write("Show for all entities", theme.FAINT)
            for name, on in self.shown.groups.items():
                if imgui.checkbox(gui.plain(name), on)[0]:
                    self.shown.switches[name] = not on
            gui.end_popup()
        imgui.same_line(0, gui.em())

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        editor, mouse = self._editor, imgui.get_mouse_pos()
        drawn = self.shown.drawn.get(editor.selection[-1]) if editor.selection else None
        if drawn is None or self._picture.through_camera:
            self._grip = None
            return False
        places = {
            handle: area.corner + imgui.ImVec2(*point) / area.zoom
            for handle in drawn.gizmos.handles
            if (point := area.view.project(handle.position)) is not None
        }
        dots = _spread(places)
        gaps = {h: math.hypot(dot.x - mouse.x, dot.y - mouse.y) for h, dot in dots.items()}
        near = [handle for handle, gap in gaps.items() if gap < gui.em(REACH_EM)]
        under = min(near, key=gaps.__getitem__) if near and has_mouse and not self._grip else None
        self._dots = [(dot, handle, handle is under) for handle, dot in dots.items()]
        if under is not None:
            imgui.set_tooltip(f"{title_of(under.key)}: {title_of(under.field)}")
            if imgui.is_mouse_clicked(LEFT):
                self._grip = _Grip(editor.selection[-1], under, places[under] - mouse)
        if self._grip is not None and is_cancelled():
            self._grip = None
            self._shell.defer(editor.history.cancel_merge)
        if self._grip is None:
            return under is not None
        self._drag(area, self._grip)
        return True

    def draw_dots(self) -> None:
        """Draw the handles, over what the other tools have drawn."""
        canvas = imgui.get_window_draw_list()
        for dot, handle, lit in self._dots:
            red, green, blue, _ = theme.TEXT if lit else handle.color or theme.ACCENT
            radius, color = gui.em(RADIUS_EM) * (1.4 if lit else 1), (red, green, blue, 1.0)
            canvas.add_circle_filled(dot, radius + 1.5, theme.packed(theme.DARKEST))
            canvas.add_circle_filled(dot, radius, theme.packed(color))
        self._dots = []

    def _drag(self, area: ViewportArea, grip: _Grip) -> None:
        io, steps = imgui.get_io(), self._gizmo.steps
        if io.mouse_drag_max_distance_sqr[LEFT] > 0:
            point = area.mouse + grip.offset * area.zoom
            snap = (steps["Move"], steps["Rotate"]) if self._gizmo.snapping != io.key_ctrl else ()
            to = Drag(*area.view.ray(point.x, point.y), *snap)
            self._shell.defer(handles.drag, self._editor, grip.id, grip.handle, to)
        if not imgui.is_mouse_down(LEFT):
            self._grip = None


def _spread(places: dict[Handle, imgui.ImVec2]) -> dict[Handle, imgui.ImVec2]:
    """Move a handle that a later one would cover, as a hinge does a door's side, beside it.

    Where that place is taken too, it is left out until the view comes nearer.
    """
    dots, taken, gap = {}, list[complex](), gui.em(2 * RADIUS_EM)
    for handle, place in reversed(places.items()):
        for spot in complex(place.x, place.y), complex(place.x - gap, place.y + gap):
            if all(abs(spot - other) >= gap for other in taken[-MAX_COMPARED:]):
                dots[handle] = imgui.ImVec2(spot.real, spot.imag)
                taken.append(spot)
                break
    return dots
