"""The Prefab menu, and the marks and buttons of overrides in Properties."""

from collections.abc import Callable, Sequence
from functools import partial

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.editor import applying, overrides
from footlight.editor.expanded import ExpandedTree
from footlight.editor.overrides import Change
from footlight.editor.references import source_of
from footlight.editor.sections import Part, Section
from footlight.editor.session import Editor
from footlight.editor.unpacking import unpack
from footlight.editor.window import gui, theme, widgets
from footlight.editor.window.actions import MenuItem
from footlight.editor.window.shell import Shell

MAX_MARKED, MAX_UNSHOWN = 100, 5


def prefab_actions(editor: Editor) -> dict[str, MenuItem]:
    def uses() -> list[int]:
        return applying.uses_around(editor, editor.selection[-1]) if editor.selection else []

    def can_unpack() -> bool:
        return uses() == [*editor.selection[-1:]] != []

    def changes() -> list[Change]:
        return overrides.changes_within(editor, editor.selection[-MAX_MARKED:]) if uses() else []

    def added() -> list[int]:
        return applying.added_entities(editor, editor.selection[-1]) if uses() else []

    return {
        "Open Prefab": MenuItem(
            lambda: applying.open_prefab(editor, editor.selection[-1]),
            fa.ICON_FA_ARROW_UP_RIGHT_FROM_SQUARE,
            enabled_if=uses,
        ),
        "Select Use": MenuItem(
            lambda: editor.select(overrides.outwards(editor, id) for id in editor.selection),
            fa.ICON_FA_TURN_UP,
            enabled_if=lambda: any(map(editor.tree.is_part, editor.selection[-1:])),
        ),
        "Apply Overrides": MenuItem(
            lambda: applying.apply_all(editor, editor.selection[-1]),
            fa.ICON_FA_UPLOAD,
            enabled_if=lambda: len(editor.selection) == 1 and (changes() or added()),
        ),
        "Revert Overrides": MenuItem(
            lambda: overrides.revert(editor, overrides.changes_within(editor, editor.selection)),
            fa.ICON_FA_ROTATE_LEFT,
            enabled_if=changes,
        ),
        "Unpack": MenuItem(partial(unpack, editor), fa.ICON_FA_BOX_OPEN, enabled_if=can_unpack),
        "Unpack Completely": MenuItem(partial(unpack, editor, completely=True), "", "", can_unpack),
    }


class OverrideMarks:
    """What Properties shows of prefabs. `menu` draws the items of the Prefab menu."""

    def __init__(self, shell: Shell, menu: Callable[[], None]) -> None:
        self._shell, self._editor, self._prefab_menu = shell, shell.editor, menu
        self._uses: list[int] = []
        """Those around the last selected entity."""
        self._changes: dict[tuple[Part, str | None], list[Change]] = {}
        self._unshown: list[tuple[str, Change]] = []
        self._count = 0

    def read(self, sections: Sequence[Section]) -> None:
        """Call it whenever the sections have been read again."""
        editor, selection = self._editor, self._editor.selection
        self._uses, self._changes, self._unshown, self._count = [], {}, [], 0
        if not 0 < len(selection) <= MAX_MARKED or not isinstance(editor.tree, ExpandedTree):
            return
        self._uses = applying.uses_around(editor, selection[-1])
        changed = [id for id in selection if overrides.override_of(editor, id)]
        for section in sections if changed else ():
            if whole := overrides.changes_of(editor, changed, section.part):
                self._changes[section.part, None] = whole
                for name in (setting.identifier for setting in section.settings):
                    self._changes[section.part, name] = overrides.changes_of(
                        editor, changed, section.part, name
                    )
        if self._uses and len(selection) == 1:
            self._unshown = overrides.without_section(editor, selection[0])
            self._count = len(overrides.changes_within(editor, selection))

    def head(self) -> None:
        """Draw which prefab the selection is from, and the overrides that have no section."""
        shell, editor = self._shell, self._editor
        if not self._uses or len(editor.selection) != 1 or self._uses[-1] not in editor.tree:
            return
        [id], use = editor.selection, self._uses[-1]
        part = use != id
        text = f"Part of {self._file(use)}" if part else self._file(use)
        if self._count and not part:
            text = f"{self._count} changed part{'s' * (self._count > 1)} of {text}"
        imgui.align_text_to_frame_padding()
        width = widgets.free_width(2 + part) - gui.em(1.6)
        gui.write(f"{fa.ICON_FA_CUBES}  {gui.shortened(text, width)}", theme.PREFAB)
        gui.tip(text)
        gui.right_aligned(imgui.get_frame_height() * 1.1 * (2 + part))
        if part:
            if gui.icon_button(fa.ICON_FA_TURN_UP, "Select Use"):
                shell.defer(editor.select, [use])
            imgui.same_line(0, 0)
        if gui.icon_button(fa.ICON_FA_ARROW_UP_RIGHT_FROM_SQUARE, "Open Prefab"):
            shell.defer(applying.open_prefab, editor, id)
        imgui.same_line(0, 0)
        if gui.icon_button(fa.ICON_FA_ELLIPSIS_VERTICAL, "Prefab"):
            imgui.open_popup("prefab")
        if gui.begin_popup("prefab"):
            self._prefab_menu()
            gui.end_popup()
        for number, (what, change) in enumerate(self._unshown[:MAX_UNSHOWN]):
            with gui.scope(f"unshown {number}"):
                _bar()
                imgui.align_text_to_frame_padding()
                gui.write(gui.shortened(gui.plain(what), widgets.free_width(1)), theme.FAINT)
                gui.right_aligned(imgui.get_frame_height() * 1.1)
                self._button([change])
        if (more := len(self._unshown) - MAX_UNSHOWN) > 0:
            gui.write(f"and {more} more", theme.FAINT)

    def section(self, part: Part) -> None:
        """Mark the section whose header is drawn next."""
        if (part, None) in self._changes:
            _bar()

    def section_menu(self, part: Part) -> None:
        if changes := self._changes.get((part, None)):
            self._items(changes)
            imgui.separator()

    def setting(self, part: Part, identifier: str) -> bool:
        """Mark the next row with a button at the end of its title, if it is overridden; say if."""
        if changes := self._changes.get((part, identifier)):
            _bar()
            start = imgui.get_cursor_pos()
            column = imgui.get_window_width() * widgets.LABEL_SHARE
            imgui.set_cursor_pos_x(column - imgui.get_frame_height() * 1.15)
            with gui.scope(identifier):
                self._button(changes)
            imgui.set_cursor_pos(start)
        return bool(changes)

    def _button(self, changes: list[Change]) -> None:
        name = "Revert; right-click to apply"
        if gui.icon_button(fa.ICON_FA_ROTATE_LEFT, name, tint=theme.OVERRIDE):
            self._shell.defer(overrides.revert, self._editor, changes)
        if imgui.is_item_clicked(imgui.MouseButton_.right):
            imgui.open_popup("override")
        if gui.begin_popup("override"):
            self._items(changes)
            gui.end_popup()

    def _items(self, changes: list[Change]) -> None:
        shell, editor = self._shell, self._editor
        if gui.item("Revert", fa.ICON_FA_ROTATE_LEFT):
            shell.defer(overrides.revert, editor, changes)
        for use in self._uses if len(editor.selection) == 1 else ():
            if gui.item(f"Apply to {self._file(use)}##{use}", fa.ICON_FA_UPLOAD):
                shell.defer(applying.apply, editor, use, changes)

    def _file(self, use: int) -> str:
        source = source_of(self._editor.tree.components(use))
        return gui.plain(source.rpartition("/")[2]) if isinstance(source, str) else "a prefab"


def _bar() -> None:
    """Draw the mark of an override, in the margin beside the line that begins here."""
    x, y = imgui.get_cursor_screen_pos()
    canvas = imgui.get_window_draw_list()
    canvas.push_clip_rect((x - gui.em(), canvas.get_clip_rect_min().y), canvas.get_clip_rect_max())
    low, high = (x - gui.em(0.4), y + 2), (x - gui.em(0.2), y + imgui.get_frame_height() - 2)
    canvas.add_rect_filled(low, high, theme.packed(theme.OVERRIDE), 1)
    canvas.pop_clip_rect()
