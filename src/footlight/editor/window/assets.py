"""The Assets panel."""

from itertools import accumulate, chain
from pathlib import Path

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.assets.scene_file import SceneReader
from footlight.core.vectors import Numbers
from footlight.editor import commands, scripts
from footlight.editor.asset_index import AssetEntry
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, CommandError
from footlight.editor.window import gui, theme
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
        self._words, self._folder = "", ""
        self._shown: object = None
        self._items: list[AssetEntry] = []
        self._folders: list[str] = []
        self._pictures: dict[AssetEntry, GpuTexture | None] = {}
        self._stale: set[AssetEntry] = set()
        self._wanted: AssetEntry | None = None

    def reload(self) -> None:
        if self._shell.asset_index.reload():
            self._stale = set(self._pictures)

    def work(self) -> None:
        """Between frames: list some more files, or draw one thumbnail."""
        asset_index, item = self._shell.asset_index, self._wanted
        self._shell.busy |= asset_index.scan(SCAN_SECONDS) or item is not None
        if item is not None:
            self._wanted = self._pictures[item] = None
            self._stale.discard(item)
            pixels = asset_index.thumbnail(item, THUMBNAIL_PIXELS)
            self._device.begin()
            size = THUMBNAIL_PIXELS, THUMBNAIL_PIXELS, 1
            if pixels is not None:
                texture = GpuTexture(self._device, "2d", size, "RGBA8", pixels[None])
                texture.read_as_opaque()
                self._pictures[item] = texture
            if len(self._pictures) > MAX_THUMBNAILS:
                del self._pictures[next(iter(self._pictures))]

    def draw(self) -> None:
        imgui.begin_child("folders", (gui.em(11), 0))
        self._words = gui.search("Search assets", self._words)
        self._refresh()
        imgui.spacing()
        for folder in self._folders:
            icon = fa.ICON_FA_FOLDER_OPEN if self._folder.startswith(folder) else fa.ICON_FA_FOLDER
            name = gui.plain(folder[:-1].rpartition("/")[2]) or "All"
            text = f"{' ' * 2 * folder.count('/')}{icon}  {name}###/{folder}"
            if imgui.selectable(text, folder == self._folder)[0]:
                self._folder = folder
        imgui.end_child()
        imgui.same_line(0, gui.em())
        imgui.begin_child("items")
        side, gap = gui.em(5), imgui.get_style().item_spacing
        columns = max(int((imgui.get_content_region_avail().x + gap.x) / (side + gap.x)), 1)
        for line in gui.visible(-(-len(self._items) // columns), side + gui.em(1.5) + gap.y):
            for column, item in enumerate(self._items[line * columns : (line + 1) * columns]):
                if column:
                    imgui.same_line()
                self._tile(item, side)
        imgui.end_child()

    def _refresh(self) -> None:
        everything = self._shell.asset_index.items
        if (wanted := (id(everything), self._words, self._folder)) != self._shown:
            self._shown = wanted
            whole = {item.name: item for item in self._shell.asset_index.top_level()}
            # The chosen folder's ancestors and direct subfolders.
            paths = {item.folder for item in whole.values()}
            depth = self._folder.count("/") + 1
            within = {path for path in paths if path.startswith(self._folder)}
            ways = (
                ["", *accumulate(f"{part}/" for part in p.split("/")[:-1][:depth])] for p in within
            )
            self._folders = sorted({"", *chain.from_iterable(ways)}, key=str.casefold)
            named = (whole[name] for name in gui.matching(list(whole), self._words))
            self._items = [item for item in named if item.folder in within]

    def _tile(self, item: AssetEntry, side: float) -> None:
        shell, world, canvas = (
            self._shell,
            self._shell.editor.live.world,
            imgui.get_window_draw_list(),
        )
        imgui.invisible_button(gui.plain(item.name), (side, side + gui.em(1.5)))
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
        if hovered:
            canvas.add_rect(low, high, theme.packed(theme.ACCENT), 5, 1.5)
        with gui.font(shell.fonts.text, 0.9):
            caption = gui.shortened(gui.plain(item.caption), side)
            left = low.x + (side - imgui.calc_text_size(caption).x) / 2
            canvas.add_text((left, high[1] + gui.em(0.25)), theme.packed(theme.TEXT), caption)
        gui.tip(f"{item.name}\n{'Script' if item.kind is ScriptEntry else item.kind.__name__}")
        shell.drag_source(ASSET, item, item.caption)
        if hovered and imgui.is_mouse_double_clicked(0):
            shell.defer(self._open, item)

    def _open(self, item: AssetEntry) -> None:
        shell, editor = self._shell, self._shell.editor
        if item.name.lower().endswith(SceneReader.suffixes) and item.file is not None:
            path = Path(item.file.path)
            editor.open(path)
        elif component_for(editor.engine, item.kind):
            commands.place(editor, item.kind, item.name)
        elif item.file is not None:
            shell.opening(item.file.at(1))
