"""The Assets panel's folders, and what it does to files."""

from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.diagnostics import Location
from footlight.editor import materials
from footlight.editor.asset_commands import NEW_KINDS
from footlight.editor.asset_import import import_files
from footlight.editor.window import asset_dialogs, gui
from footlight.editor.window.shell import ASSET, Shell

FOLDER = "folder"
NEW_ICONS = {
    "Folder": fa.ICON_FA_FOLDER,
    "Scene": fa.ICON_FA_CLAPPERBOARD,
    "Prefab": fa.ICON_FA_CUBES,
    "Material": fa.ICON_FA_PALETTE,
    "Shader": fa.ICON_FA_WAND_MAGIC_SPARKLES,
}


class Folders:
    """A folder's name has a slash at its end, but for the top one, which is empty."""

    def __init__(self, shell: Shell) -> None:
        self._shell, self._editor = shell, shell.editor
        self._importing = asset_dialogs.ImportDialog(shell)
        self.current = ""
        self.chosen: list[str] = []
        """The selected files of the project."""
        self._rows: list[str] = []
        self._shown: object = None

    @property
    def destination(self) -> str:
        """Where new files go."""
        return self.current if self._is_own(self.current) else ""

    def take_dropped(self, paths: Sequence[str]) -> None:
        """Import files that were dropped on the window."""
        self._shell.defer(import_files, self._editor, [*map(Path, paths)], self.destination)
        self._shell.focus = "Assets"

    def buttons(self) -> None:
        size = (imgui.get_content_region_avail().x - imgui.get_style().item_spacing.x) / 2, 0
        with gui.enabled(self._editor.game is None):
            if imgui.button(f"{fa.ICON_FA_PLUS}  New###new asset", size):
                imgui.open_popup("new")
            imgui.same_line()
            if imgui.button(f"{fa.ICON_FA_FILE_IMPORT}  Import###import", size):
                self._importing.open(self.destination)
        if gui.begin_popup("new"):
            self._new_items()
            gui.end_popup()

    def draw(self) -> None:
        self._refresh()
        shell = self._shell
        for folder in self._rows:
            icon = fa.ICON_FA_FOLDER_OPEN if self.current.startswith(folder) else fa.ICON_FA_FOLDER
            name = gui.plain(folder[:-1].rpartition("/")[2]) or "All"
            text = f"{' ' * 2 * folder.count('/')}{icon}  {name}###/{folder}"
            pressed = imgui.selectable(text, folder == self.current)[0]
            if (menu := imgui.is_item_clicked(imgui.MouseButton_.right)) or pressed:
                self.current, self.chosen = folder, []
            if self._is_own(folder):
                if folder:
                    shell.drag_source(FOLDER, folder, name)
                if names := self._dropped():
                    shell.defer(asset_dialogs.move_into, shell, names, folder)
            if menu:
                imgui.open_popup("files")
        self.menu(self._current_folder())

    def menu(self, names: Sequence[str]) -> None:
        """Draw the popup `files`, and take F2 and Delete while this part has the focus."""
        shell, stopped = self._shell, self._editor.game is None
        typing = imgui.get_io().want_text_input
        renaming, deleting = (
            not typing and imgui.shortcut(key) for key in (imgui.Key.f2, imgui.Key.delete)
        )
        if gui.begin_popup("files"):
            if imgui.internal.begin_menu_ex("New", fa.ICON_FA_PLUS, stopped):
                self._new_items()
                imgui.end_menu()
            if gui.item("Import…", fa.ICON_FA_FILE_IMPORT, enabled_if=stopped):
                shell.defer(self._importing.open, self.destination)
            imgui.separator()
            renaming = gui.item("Rename…", fa.ICON_FA_PEN, "F2", stopped and len(names) == 1)
            deleting = gui.item("Delete…", fa.ICON_FA_TRASH, "Delete", stopped and names)
            gui.end_popup()
        if renaming and len(names) == 1:
            shell.defer(asset_dialogs.rename, shell, names[0])
        elif deleting and names:
            shell.defer(asset_dialogs.delete, shell, list(names))

    def _is_own(self, folder: str) -> bool:
        return not folder or folder in self._shell.asset_index.folders

    def _current_folder(self) -> list[str]:
        return [self.destination[:-1]] if self.destination else []

    def _dropped(self) -> list[str]:
        if folder := self._shell.dropped(FOLDER):
            return [folder[:-1]]
        item = self._shell.dragging(ASSET)
        if not (name := item and item.path_within(self._editor.root)):
            return []
        return (self.chosen if name in self.chosen else [name]) * bool(self._shell.dropped(ASSET))

    def _new_items(self) -> None:
        for kind in NEW_KINDS:
            if gui.item(f"{kind}…", NEW_ICONS.get(kind, fa.ICON_FA_FILE_CODE)):
                self._shell.defer(
                    asset_dialogs.new, self._shell, kind, self.destination, self._made
                )

    def _made(self, name: str) -> None:
        shell, editor = self._shell, self._editor
        if materials.is_shared(name):
            shell.inspected = name
        elif name.endswith(".yaml"):
            editor.open(Path(name))
        elif (editor.root / name).is_file():
            shell.opening(Location(name, 1))

    def _refresh(self) -> None:
        index = self._shell.asset_index
        if (wanted := (index, index.version, self.current)) == self._shown:
            return
        paths = {*index.folders, *(item.folder for item in index.items)}
        while self.current and not any(path.startswith(self.current) for path in paths):
            self.current = self.current[: self.current.rfind("/", 0, -1) + 1]
        self._shown = wanted
        self.chosen = [name for name in self.chosen if (self._editor.root / name).exists()]
        # The folders within the current one, and within each of its ancestors.
        ways = (accumulate(f"{part}/" for part in path.split("/")[:-1]) for path in paths)
        rows = {*chain.from_iterable(ways)}
        open_ = (row for row in rows if self.current.startswith(row[: row.rfind("/", 0, -1) + 1]))
        self._rows = sorted({"", *open_}, key=lambda row: row.casefold().split("/"))
