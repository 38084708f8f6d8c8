"""The handles that move, rotate and scale the selection."""

import math
from collections.abc import Iterable

import numpy as np
from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

from footlight.core.matrices import Matrix, translation
from footlight.core.vectors import Vec3
from footlight.editor.camera import facing_axis
from footlight.editor.dragging import TransformDrag, own_axes
from footlight.editor.window import gui
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import LEFT, Tool, ViewportArea, is_cancelled
from footlight.editor.window.ui_handles import is_element
from footlight.scene.view import View

TOOLS = {
    "Move": (fa.ICON_FA_UP_DOWN_LEFT_RIGHT, "W"),
    "Rotate": (fa.ICON_FA_ROTATE, "E"),
    "Scale": (fa.ICON_FA_MAXIMIZE, "R"),
}
OPERATIONS = {
    "Move": im_guizmo.OPERATION.translate,
    "Rotate": im_guizmo.OPERATION.rotate,
    "Scale": im_guizmo.OPERATION.scale,
}
RINGS = im_guizmo.OPERATION.rotate_x, im_guizmo.OPERATION.rotate_y, im_guizmo.OPERATION.rotate_z
LENGTH_EM = 5.5


class TransformGizmo(Tool):
    """ImGuizmo draws it and follows the mouse, in floats. A `TransformDrag` does the rest."""

    def __init__(self, shell: Shell) -> None:
        self._shell, self._editor = shell, shell.editor
        self.tool = "Move"
        self.suspended = False
        """Whether a brush has its place."""
        self.local = self.snapping = self._shown = False
        self.steps = {"Move": 0.5, "Rotate": 15.0, "Scale": 0.25}
        self._matrix = np.eye(4)
        """Relative to `_origin`, which keeps floats precise far from the world's."""
        self._origin, self._axes = np.zeros(3), np.eye(3)
        """Its place and axes before a drag."""
        self._drag: TransformDrag | None = None
        style = im_guizmo.get_style()
        style.translation_line_arrow_size = style.scale_line_circle_size = 7
        style.rotation_line_thickness = 3
        im_guizmo.allow_axis_flip(False)

    def choose(self, tool: str) -> None:
        self.tool, self.suspended = tool, False

    def draw_toolbar(self) -> None:
        for tool, (icon, key) in TOOLS.items():
            if gui.icon_button(
                icon, f"{tool} ({key})", on=self.tool == tool and not self.suspended
            ):
                self.choose(tool)
            imgui.same_line(0, 2)
        imgui.same_line(0, gui.em())
        self.local ^= gui.icon_button(fa.ICON_FA_CUBE, "Along the entity's own axes", on=self.local)
        imgui.same_line(0, 2)
        self.snapping ^= gui.icon_button(
            fa.ICON_FA_MAGNET, "Snap to the grid and to angles (or hold Ctrl)", on=self.snapping
        )
        imgui.same_line(0, 2)
        imgui.set_next_item_width(gui.em(3.2))
        shape, clamped = "%g°" if self.tool == "Rotate" else "%g", imgui.SliderFlags_.always_clamp
        self.steps[self.tool] = imgui.drag_float(
            "##step", self.steps[self.tool], 0.05, 0.001, 1000, shape, clamped
        )[1]
        gui.tip("The step to snap by")
        imgui.same_line(0, gui.em())

    def arms(self, area: ViewportArea) -> list[tuple[complex, complex]]:
        """Return the ends of the arms that move or scale, as points of the window."""
        view, origin = area.view, Vec3(*self._origin)
        middle = area.point(origin)
        if middle is None or not self._shown or self.tool == "Rotate":
            return []
        side = area.point(origin + Vec3(*view.matrix[0, :3]))
        if side is None or side == middle:
            return []
        length = gui.em(LENGTH_EM) / abs(side - middle)
        tips = (area.point(origin + Vec3(*axis) * length) for axis in self._axes.T)
        return [(middle, tip) for tip in tips if tip is not None]

    def cancel(self) -> None:
        """Abandon the drag, if there is one."""
        im_guizmo.enable(False)
        if self._drag is not None:
            self._drag.cancel()
            self._drag, self._editor.notice = None, ""

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        editor, live = self._editor, self._editor.live
        row = live.row(editor.selection[-1]) if editor.selection else 0
        self._shown = bool(row and live.world.store.placed(row) and not is_element(live.world, row))
        if not self._shown:
            self.cancel()
            return False
        if im_guizmo.is_using() and (
            not has_mouse or is_cancelled() or (self._drag is not None and self._drag.outdated)
        ):
            self.cancel()
        # A disabled gizmo is drawn grey, so it is disabled only for a click that is another's.
        im_guizmo.enable(has_mouse or not (area.hovered and imgui.is_mouse_clicked(LEFT)))
        operation, local = OPERATIONS[self.tool], self.local or self.tool == "Scale"
        if self.tool == "Rotate" and (facing := facing_axis(area.view)) is not None:
            operation, local = RINGS[facing], False  # The others would be seen edge on.
        if not im_guizmo.is_using():
            self._origin, self._matrix = live.world.matrix(row)[:3, 3], np.eye(4)
            self._matrix[:3, :3] = self._axes = own_axes(live.world, row) if local else np.eye(3)
        step = self.steps[self.tool] * (self.snapping != imgui.get_io().key_ctrl)
        self._manipulate(area, operation, step)
        if not im_guizmo.is_using():
            if self._drag is not None:
                self._shell.defer(self._drag.commit)
                self._drag, editor.notice = None, ""
            return im_guizmo.is_over()
        if imgui.is_mouse_dragging(LEFT, 1) and np.isfinite(self._matrix).all():
            # Beginning takes a frame of its own, which a large selection needs.
            if self._drag is None:
                self._drag = TransformDrag(editor)
            else:
                editor.notice = f"{self._follow(self._drag, area.view, step)}    Escape cancels"
        return True

    def _manipulate(self, area: ViewportArea, operation: im_guizmo.OPERATION, step: float) -> None:
        view, matrix = area.view, _packed(self._matrix)
        corner = area.corner + imgui.ImVec2(*view.corner) / area.zoom
        size = view.size[0] / area.zoom, view.size[1] / area.zoom
        im_guizmo.set_drawlist()
        im_guizmo.set_rect(corner.x, corner.y, *size)
        im_guizmo.set_orthographic(view.camera.size is not None)
        im_guizmo.set_gizmo_size_clip_space(2 * gui.em(LENGTH_EM) / max(size))
        im_guizmo.manipulate(
            _packed(view.matrix @ translation(self._origin.tolist())),
            _packed(view.projection),
            operation,
            im_guizmo.MODE.local,
            matrix,
            # Only for the figures that it draws. It cannot snap a move to the grid.
            snap=im_guizmo.Matrix3([step] * 3) if step and self.tool != "Move" else None,
        )
        self._matrix = _unpacked(matrix)

    def _follow(self, drag: TransformDrag, view: View, step: float) -> str:
        """Give the drag what ImGuizmo has made of the matrix, and return that in words."""
        handle = im_guizmo.get_active_handle_type().name.rpartition("_")[2]
        axes = [self._axes[:, "xyz".index(name)] for name in handle if handle != "screen"]
        if self.tool == "Move":
            free = np.delete(np.eye(3), [] if (n := facing_axis(view)) is None else n, axis=0)
            offset = self._matrix[:3, 3] = drag.move(self._matrix[:3, 3], step, axes or free)
            return f"Move by {_words(offset)}"
        if self.tool == "Scale":
            factors = np.linalg.norm(self._matrix[:3, :3], axis=0).round(5)
            return f"Scale by {_words(drag.scale(factors, step))}"
        axis, turn = (
            axes[0] if axes else np.array(view.forward),
            self._matrix[:3, :3] @ self._axes.T,
        )
        sine = axis @ (turn - turn.T)[[2, 0, 1], [1, 2, 0]]
        degrees = math.degrees(math.atan2(sine, np.trace(turn) - 1))
        return f"Rotate by {_words([drag.rotate(axis.tolist(), degrees, step)])}°"


def _words(numbers: Iterable[float]) -> str:
    return ", ".join(f"{round(number, 3) + 0.0:g}" for number in numbers)


def _packed(matrix: Matrix) -> im_guizmo.Matrix16:
    return im_guizmo.Matrix16(matrix.T.ravel().tolist())


def _unpacked(matrix: im_guizmo.Matrix16) -> Matrix:
    return np.array(matrix.values, np.float64).reshape(4, 4).T
