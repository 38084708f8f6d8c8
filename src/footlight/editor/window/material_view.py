"""A shared material in Properties: a preview above its fields."""

import numpy as np
from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui
from numpy.typing import NDArray

from footlight.assets.inline import Material
from footlight.core.diagnostics import ContentError, Location
from footlight.core.settings import Form, shown
from footlight.editor import materials
from footlight.editor.tree import CommandError
from footlight.editor.window import gui, theme, widgets
from footlight.editor.window.shell import Shell
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import GpuTexture

PREVIEW_EM = 11


def preview_texture(device: GpuDevice, pixels: NDArray[np.uint8]) -> GpuTexture:
    device.begin()
    texture = GpuTexture(device, "2d", (pixels.shape[1], pixels.shape[0], 1), "RGBA8", pixels[None])
    texture.read_as_opaque()
    return texture


class MaterialView:
    """Shows `shell.inspected`, until other entities are selected."""

    def __init__(self, shell: Shell, device: GpuDevice) -> None:
        self._shell, self._editor, self._device = shell, shell.editor, device
        self._controls = widgets.Controls(shell)
        self._selection: object = None
        self._read: object = None
        self._form: Form | None = None
        self._fault = ""
        self._picture: GpuTexture | None = None
        self._size = 0, 0
        self._drawn: object = None

    def wanted(self) -> bool:
        """Tell whether it takes the place of the selection."""
        shell, editor = self._shell, self._editor
        if self._selection != (selection := (editor.tab, editor.selection)):
            self._selection, shell.inspected = selection, ""
        state = shell.inspected, editor.library.version, editor.project_history.revision
        if shell.inspected and state != self._read:
            self._read, self._form, self._fault = state, None, ""
            try:
                self._form = materials.form(editor, shell.inspected)
            except ContentError as error:
                self._fault = str(error)
            except (CommandError, OSError):
                shell.inspected = ""
        return bool(shell.inspected)

    def invalidate(self) -> None:
        """Read and draw it again, as its file or one of its images may have changed."""
        self._read = self._drawn = None

    def work(self) -> None:
        """Between frames: draw the preview again if it is out of date."""
        form, wanted = self._form, (self._read, self._size)
        if self._shell.inspected and form and all(self._size) and wanted != self._drawn:
            self._drawn, self._shell.busy = wanted, True
            pixels = self._shell.asset_index.material_preview(Material(**form.values), self._size)
            self._picture = preview_texture(self._device, pixels)

    def draw(self) -> None:
        shell, name = self._shell, self._shell.inspected
        if gui.icon_button(fa.ICON_FA_ARROW_LEFT, "Back to the selection"):
            shell.defer(setattr, shell, "inspected", "")
        widgets.same_line()
        with gui.font(shell.fonts.bold):
            title = name.rpartition("/")[2].removesuffix(materials.SUFFIX)
            gui.write(gui.shortened(f"{fa.ICON_FA_PALETTE}  {title}", widgets.free_width(1)))
        gui.tip(name)
        gui.right_aligned(imgui.get_frame_height() * 1.1)
        if gui.icon_button(fa.ICON_FA_FILE_CODE, "Open as text"):
            shell.defer(shell.opening, Location(name, 1))
        if self._form is None:
            gui.write(self._fault, theme.ERROR, wrap=True)
            return
        self._preview()
        gui.write("Changes are saved at once, for all that use it.", theme.FAINT, wrap=True)
        imgui.push_item_flag(imgui.ItemFlags_.live_edit_on_input_scalar, True)
        imgui.begin_child("fields")
        with gui.scope(name):
            for setting in shown(self._form.settings()):
                if change := self._controls.row(setting):
                    field = setting.identifier
                    shell.defer(materials.change, self._editor, name, field, change, (name, field))
        for key in self._form.kept:
            gui.write(f"No field takes {key}. It is kept as it was read.", theme.WARNING, wrap=True)
        imgui.end_child()
        imgui.pop_item_flag()

    def _preview(self) -> None:
        low, size = imgui.get_cursor_screen_pos(), (widgets.free_width(), gui.em(PREVIEW_EM))
        density = imgui.get_io().display_framebuffer_scale.x
        self._size = round(size[0] * density), round(size[1] * density)
        imgui.dummy(size)
        if self._picture is not None:
            picture, high = imgui.ImTextureRef(self._picture.name), imgui.get_item_rect_max()
            canvas = imgui.get_window_draw_list()
            canvas.add_image_rounded(picture, low, high, (0, 0), (1, 1), 0xFFFFFFFF, 5)
