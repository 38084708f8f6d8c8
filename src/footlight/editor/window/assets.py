"""The Assets panel."""

from pathlib import Path

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.assets.scene_file import SceneReader
from footlight.core.diagnostics import display_name
from footlight.core.vectors import Numbers
from footlight.editor import commands, materials, scripts
from footlight.editor.asset_index import AssetEntry
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, CommandError
from footlight.editor.window import gui, theme
from footlight.editor.window.asset_folders import Folders
from footlight.editor.window.material_view import MaterialView, preview_texture
from footlight.editor.window.shell import ASSET, Shell
from footlight.engine.previews import component_for
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import GpuTexture
from footlight.scene.scripts import ScriptEntry

THUMBNAIL_PIXELS = 128
MAX_THUMBNAILS = 512
SCAN_SECONDS = 0.01
ICONS = {
    Model: fa.ICON_FA_CUBE,
    MaterialAsset: fa.ICON_FA_PALETTE,
    Image: fa.ICON_FA_IMAGE,
    Prefab: fa.ICON_FA_CUBES,
    ScriptEntry: fa.ICON_FA_FILE_CODE,
}


def drop_asset(
    editor: Editor, item: AssetEntry, on: int, parent: int = TOP, at: Numbers = (0, 0, 0)
) -> None:
    """Apply a dropped material, image or script to the entity `on`, or else create an entity."""
    if item.kind is File:
        raise CommandError(f"{item.caption} is nothing that a scene can show")
    if item.kind not in (MaterialAsset, Image, ScriptEntry):
        commands.place(editor, item.kind, item.name, parent, at, on_ground=parent == TOP)
    elif on == TOP:
        raise CommandError(f"Drop {item.caption} on an entity")
    elif item.kind is ScriptEntry:
        editor.select([on])
        scripts.add_script(editor, item.name)
    else:
        commands.apply_material(
            editor, on, {"texture": item.name} if item.kind is Image else item.name
        )


class AssetsPanel:
    def __init__(self, shell: Shell, device: GpuDevice) -> None:
        self._shell, self._device = shell, device
        self.folders, self.material = Folders(shell), MaterialView(shell, device)
        self._words = ""
        self._outdated, self._revision = False, 0
        self._shown: object = None
        self._items: list[AssetEntry] = []
        self._paths: dict[AssetEntry, str] = {}
        self._pictures: dict[AssetEntry, GpuTexture | None] = {}
        self._stale: set[AssetEntry] = set()
        self._wanted: AssetEntry | None = None

    def reload(self) -> None:
        self._outdated = self._shell.busy = True

    def work(self) -> None:
        """Between frames: list some more files, or draw one thumbnail."""
        asset_index, item = self._shell.asset_index, self._wanted
        if self._revision != (revision := self._shell.editor.project_history.revision):
            self._revision, self._outdated = revision, True
        # Dragging a material's value writes its file at each step.
        if self._outdated and not imgui.is_mouse_down(0):
            self._outdated = False
            if asset_index.reload():
                self._stale = set(self._pictures)
                self.material.invalidate()
        self.material.work()
        self._shell.busy |= asset_index.scan(SCAN_SECONDS) or item is not None
        if item is not None:
            self._wanted = self._pictures[item] = None
            self._stale.discard(item)
            pixels = asset_index.thumbnail(item, THUMBNAIL_PIXELS)
            if pixels is not None:
                self._pictures[item] = preview_texture(self._device, pixels)
            if len(self._pictures) > MAX_THUMBNAILS:
                del self._pictures[next(iter(self._pictures))]

    def draw(self) -> None:
        imgui.begin_child("side", (gui.em(11), 0))
        self.folders.buttons()
        self._words = gui.search("Search assets", self._words)
        imgui.begin_child("folders")
        self.folders.draw()
        imgui.end_child()
        imgui.end_child()
        self._refresh()
        imgui.same_line(0, gui.em())
        imgui.begin_child("items")
        if not self._shell.asset_index.version:
            gui.write("Reading the project's files…", theme.FAINT)
        elif not self._items and not self._words:
            gui.write("Nothing here yet. Use New or Import, or drop files here.", theme.FAINT)
        side, gap = gui.em(5), imgui.get_style().item_spacing
        columns = max(int((imgui.get_content_region_avail().x + gap.x) / (side + gap.x)), 1)
        for line in gui.visible(-(-len(self._items) // columns), side + gui.em(1.5) + gap.y):
            for column, item in enumerate(self._items[line * columns : (line + 1) * columns]):
                if column:
                    imgui.same_line()
                self._tile(item, side)
        if imgui.is_window_hovered():
            if not imgui.is_any_item_hovered() and any(map(imgui.is_mouse_clicked, (0, 1))):
                self.folders.chosen = []
            if imgui.is_mouse_released(imgui.MouseButton_.right):
                imgui.open_popup("files")
        self.folders.menu(self.folders.chosen)
        imgui.end_child()

    def _refresh(self) -> None:
        index, folder = self._shell.asset_index, self.folders.current
        if (wanted := (index, index.version, self._words, folder)) != self._shown:
            self._shown = wanted
            whole = {item.name: item for item in index.top_level()}
            named = (whole[name] for name in gui.matching(list(whole), self._words))
            self._items = [item for item in named if item.folder.startswith(folder)]
            self._paths = {item: item.path_within(self._shell.editor.root) for item in self._items}

    def _choose(self, item: AssetEntry) -> None:
        folders, paths = self.folders, [path for path in self._paths.values() if path]
        path = self._paths[item]
        folders.chosen = gui.clicked(paths, folders.chosen, path) if path else []
        single = materials.is_shared(item.name) and len(folders.chosen) <= 1
        self._shell.inspected = item.name if single else ""

    def _tile(self, item: AssetEntry, side: float) -> None:
        shell, world, canvas = (
            self._shell,
            self._shell.editor.live.world,
            imgui.get_window_draw_list(),
        )
        pressed = imgui.invisible_button(gui.plain(item.name), (side, side + gui.em(1.5)))
        chosen = self._paths[item] in self.folders.chosen
        if pressed or (imgui.is_item_clicked(imgui.MouseButton_.right) and not chosen):
            self._choose(item)
        low, hovered = imgui.get_item_rect_min(), imgui.is_item_hovered()
        high = low.x + side, low.y + side
        if item not in self._pictures or item in self._stale:
            self._wanted = self._wanted or item
        if (texture := self._pictures.get(item)) is not None:
            canvas.add_image_rounded(
                imgui.ImTextureRef(texture.name), low, high, (0, 0), (1, 1), 0xFFFFFFFF, 5
            )
        else:
            canvas.add_rect_filled(low, high, theme.packed(theme.rgba(0x2B2E36)), 5)
            with gui.font(shell.fonts.text, 2.4):
                key = component_for(shell.editor.engine, item.kind) or ""
                icon = ICONS.get(item.kind) or theme.component_icon(key, world, fa.ICON_FA_FILE)
                size = imgui.calc_text_size(icon)
                centred = low.x + (side - size.x) / 2, low.y + (side - size.y) / 2
                canvas.add_text(centred, theme.packed(theme.FAINT), icon)
        if hovered or chosen:
            canvas.add_rect(low, high, theme.packed(theme.ACCENT), 5, 3 if chosen else 1.5)
        with gui.font(shell.fonts.text, 0.9):
            caption = gui.shortened(gui.plain(item.caption), side)
            left = low.x + (side - imgui.calc_text_size(caption).x) / 2
            canvas.add_text(
                (left, high[1] + gui.em(0.25)),
                theme.packed(theme.ACCENT if chosen else theme.TEXT),
                caption,
            )
        what = "script" if item.kind is ScriptEntry else display_name(item.kind)
        gui.tip(f"{item.name}\n{what.capitalize()}")
        shell.drag_source(ASSET, item, item.caption)
        if hovered and imgui.is_mouse_double_clicked(0):
            shell.defer(self._open, item)

    def _open(self, item: AssetEntry) -> None:
        shell, editor = self._shell, self._shell.editor
        if item.name.lower().endswith(SceneReader.suffixes) and item.file is not None:
            path = Path(item.file.path)
            editor.open(path)
        elif materials.is_shared(item.name):
            shell.inspected = item.name
        elif component_for(editor.engine, item.kind):
            commands.place(editor, item.kind, item.name)
        elif item.file is not None:
            shell.opening(item.file.at(1))
