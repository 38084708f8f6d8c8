"""Gizmos in the viewport: their lines, the handles to drag, and the Gizmos menu."""

import cmath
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
from footlight.scene.view import View

RADIUS_EM, REACH_EM = 0.27, 0.5
CLEARANCE_EM = 1.0
"""Between a handle and the transform gizmo: both their reaches."""
END_ON_COSINE = 0.998
MAX_COMPARED = 32
_WAYS = [
    cmath.rect(far, eighths * cmath.pi / 4)
    for far in (1.1, 1.6, 2.4)
    for eighths in (0, -1, 1, -2, 2, -3, 3, 4)
]
"""Where a handle looks for room, in clearances: first outwards from the gizmo, then sideways."""


class _Grip(NamedTuple):
    id: int
    handle: Handle
    offset: complex
    """From the mouse to the handle's middle, so that it does not jump."""


class HandleTool(Tool):
    """Only the last selected entity has handles."""

    def __init__(self, shell: Shell, picture: ScenePicture, gizmo: TransformGizmo) -> None:
        self._shell, self._editor = shell, shell.editor
        self._picture, self._gizmo = picture, gizmo
        self.shown = ShownGizmos(shell.editor)
        self._lines = {True: GizmoLines(2.0, 0.4), False: GizmoLines(1.0, 0.2)}
        self._grip: _Grip | None = None
        self.dots: dict[Handle, complex] = {}
        """Where in the window each handle is grabbed, which may be beside its place."""
        self._places: dict[Handle, complex] = {}
        self._lit: Handle | None = None

    def update(self, focus: Vec3) -> None:
        """Put the lines into the scene, before its picture is drawn."""
        self.dots = {}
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
        editor, mouse = self._editor, complex(*imgui.get_mouse_pos())
        drawn = self.shown.drawn.get(editor.selection[-1]) if editor.selection else None
        if drawn is None or self._picture.through_camera:
            self._grip = None
            return False
        self._places = places = {
            handle: point
            for handle in drawn.gizmos.handles
            if (point := area.point(handle.position)) is not None
            and not _is_end_on(handle, area.view)
        }
        self.dots = _spread(places, self._gizmo.arms(area))
        gaps = {handle: abs(dot - mouse) for handle, dot in self.dots.items()}
        near = [handle for handle, gap in gaps.items() if gap < gui.em(REACH_EM)]
        under = min(near, key=gaps.__getitem__) if near and has_mouse and not self._grip else None
        self._lit = under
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
        for handle, spot in self.dots.items():
            dot, place, lit = (spot.real, spot.imag), self._places[handle], handle is self._lit
            red, green, blue, _ = theme.TEXT if lit else handle.color or theme.ACCENT
            radius, color = gui.em(RADIUS_EM) * (1.4 if lit else 1), (red, green, blue, 1.0)
            canvas.add_line((place.real, place.imag), dot, theme.packed(color))
            canvas.add_circle_filled(dot, radius + 1.5, theme.packed(theme.DARKEST))
            canvas.add_circle_filled(dot, radius, theme.packed(color))

    def _drag(self, area: ViewportArea, grip: _Grip) -> None:
        io, steps = imgui.get_io(), self._gizmo.steps
        if io.mouse_drag_max_distance_sqr[LEFT] > 0:
            point = area.mouse + imgui.ImVec2(grip.offset.real, grip.offset.imag) * area.zoom
            snap = (steps["Move"], steps["Rotate"]) if self._gizmo.snapping != io.key_ctrl else ()
            to = Drag(*area.view.ray(point.x, point.y), *snap)
            self._shell.defer(handles.drag, self._editor, grip.id, grip.handle, to)
        if not imgui.is_mouse_down(LEFT):
            self._grip = None


def _is_end_on(handle: Handle, view: View) -> bool:
    """Tell whether it moves along the line of sight, where the mouse cannot lead it."""
    sight = view.forward if view.camera.size else (handle.position - view.eye).normalized()
    return handle.along is not None and abs(handle.along.dot(sight)) > END_ON_COSINE


def _spread(
    places: dict[Handle, complex], arms: list[tuple[complex, complex]]
) -> dict[Handle, complex]:
    """Move each handle aside that would cover the transform gizmo, or lie under a later handle.

    Where there is no room nearby, it is left out until the view comes nearer.
    """
    dots, taken = {}, list[complex]()
    gap, clearance = gui.em(2 * RADIUS_EM), gui.em(CLEARANCE_EM)

    def is_clear(spot: complex) -> bool:
        return all(_distance(spot, *arm) >= clearance for arm in arms)

    for handle, place in reversed(places.items()):
        shifts = [0, gap * (-1 + 1j)]
        if not is_clear(place):
            outwards = cmath.rect(clearance, cmath.phase(place - arms[0][0]))
            shifts = [way * outwards for way in _WAYS]
        for spot in filter(is_clear, (place + shift for shift in shifts)):
            if all(abs(spot - other) >= gap for other in taken[-MAX_COMPARED:]):
                dots[handle] = spot
                taken.append(spot)
                break
    return dots


def _distance(point: complex, start: complex, end: complex) -> float:
    """Return how far a point is from a line segment."""
    share = ((point - start) / (end - start)).real if end != start else 0
    return abs(start + (end - start) * min(max(share, 0), 1) - point)
