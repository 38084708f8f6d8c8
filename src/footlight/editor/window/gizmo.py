"""The handles that move, rotate and scale the selection."""

import numpy as np
from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

from footlight.core.matrices import Matrix, compose, decompose, translation
from footlight.core.vectors import Vec3
from footlight.editor import commands
from footlight.editor.window import gui
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import Tool, ViewportArea
from footlight.editor.window.ui_handles import is_element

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
LENGTH_EM = 5.5


class TransformGizmo(Tool):
    """It sits on the last selected entity, and the others follow as if they were its children."""

    def __init__(self, shell: Shell) -> None:
        self._shell, self._editor = shell, shell.editor
        self.tool = "Move"
        self.local = self.snapping = False
        self.steps = {"Move": 0.5, "Rotate": 15.0, "Scale": 0.25}
        self._matrix = _packed(np.eye(4))
        self._origin = Vec3()
        """What `_matrix` is relative to, since ImGuizmo takes floats: its place before a drag."""
        self._held: dict[int, Matrix] | None = None
        """During a drag: where each entity is, relative to the gizmo."""
        style = im_guizmo.get_style()
        style.translation_line_arrow_size = style.scale_line_circle_size = 7
        style.rotation_line_thickness = 3
        im_guizmo.allow_axis_flip(False)

    def draw_toolbar(self) -> None:
        for tool, (icon, key) in TOOLS.items():
            if gui.icon_button(icon, f"{tool} ({key})", on=self.tool == tool):
                self.tool = tool
            imgui.same_line(0, 2)
        imgui.same_line(0, gui.em())
        self.local ^= gui.icon_button(fa.ICON_FA_CUBE, "Along the entity's own axes", on=self.local)
        imgui.same_line(0, 2)
        self.snapping ^= gui.icon_button(fa.ICON_FA_MAGNET, "Snap (or hold Ctrl)", on=self.snapping)
        imgui.same_line(0, 2)
        imgui.set_next_item_width(gui.em(3.2))
        shape, clamped = "%g°" if self.tool == "Rotate" else "%g", imgui.SliderFlags_.always_clamp
        self.steps[self.tool] = imgui.drag_float(
            "##step", self.steps[self.tool], 0.05, 0.001, 1000, shape, clamped
        )[1]
        gui.tip("The step to snap by")
        imgui.same_line(0, gui.em())

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        view = area.view
        corner = area.corner + imgui.ImVec2(*view.corner) / area.zoom
        size = view.size[0] / area.zoom, view.size[1] / area.zoom
        editor, live = self._editor, self._editor.live
        row = live.row(editor.selection[-1]) if editor.selection else 0
        if not (row and live.world.store.placed(row)) or is_element(live.world, row):
            im_guizmo.enable(False)
            self._held = None
            return False
        # A disabled gizmo is drawn grey, so it is disabled only for the click that is another's.
        im_guizmo.enable(has_mouse or not imgui.is_mouse_clicked(0))
        if self._held is None:
            position, rotation, _ = decompose(live.world.matrix(row))
            self._origin, self._matrix = Vec3(*position), _packed(compose(0, rotation, (1, 1, 1)))
        to_world = translation(self._origin)
        start = to_world @ _unpacked(self._matrix)
        im_guizmo.set_drawlist()
        im_guizmo.set_rect(corner.x, corner.y, *size)
        im_guizmo.set_orthographic(view.camera.size is not None)
        im_guizmo.set_gizmo_size_clip_space(2 * gui.em(LENGTH_EM) / max(size))
        snap = self.snapping != imgui.get_io().key_ctrl
        moved = im_guizmo.manipulate(
            _packed(view.matrix @ to_world),
            _packed(view.projection),
            OPERATIONS[self.tool],
            im_guizmo.MODE.local if self.local else im_guizmo.MODE.world,
            self._matrix,
            snap=im_guizmo.Matrix3([self.steps[self.tool]] * 3) if snap else None,
        )
        if not im_guizmo.is_using():
            self._held = None
            return im_guizmo.is_over()
        if self._held is None:
            rows = {id: live.row(id) for id in editor.tree.tops(editor.selection)}
            placed = {id: row for id, row in rows.items() if live.world.store.placed(row)}
            inverse = np.linalg.inv(start)
            self._held = {id: inverse @ live.world.matrix(row) for id, row in placed.items()}
        if moved and np.isfinite(now := _unpacked(self._matrix)).all():
            places = {
                id: to_world @ now @ held for id, held in self._held.items() if id in editor.tree
            }
            self._shell.defer(commands.set_world_matrices, editor, self.tool, places, merge=self)
        return True


def _packed(matrix: Matrix) -> im_guizmo.Matrix16:
    return im_guizmo.Matrix16(matrix.T.ravel().tolist())


def _unpacked(matrix: im_guizmo.Matrix16) -> Matrix:
    return np.array(matrix.values, np.float64).reshape(4, 4).T
