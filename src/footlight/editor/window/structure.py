"""The Structure panel. Only the rows on the screen are drawn."""

from collections.abc import Callable

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.editor import commands
from footlight.editor.expanded import ExpandedTree
from footlight.editor.outliner import Outliner, Row
from footlight.editor.overrides import changes_within
from footlight.editor.tree import TOP
from footlight.editor.window import gui, theme
from footlight.editor.window.assets import drop_asset
from footlight.editor.window.shell import ASSET, ENTITIES, Shell

# The top and bottom of a row mean before and after it; the rest, inside it.
EDGE_SHARE = 0.27


class StructurePanel:
    def __init__(
        self, shell: Shell, menu: Callable[[], None], create: Callable[[int], None]
    ) -> None:
        self._shell, self._editor = shell, shell.editor
        self._menu, self._create = menu, create
        self._outline = Outliner()
        self._anchor = self._renaming = TOP
        self._name: str | None = None
        self._seen: object = None
        self._states: tuple[object, dict[int, tuple[bool, bool, bool]]] = None, {}
        self._selected: frozenset[int] = frozenset()

    def rename(self) -> None:
        """Begin to rename the last selected entity, in its row."""
        self._renaming, self._name, self._seen = self._editor.selection[-1], None, None
        self._shell.focus = "Structure"

    def draw(self) -> None:
        editor, outline = self._editor, self._outline
        outline.search = gui.search(
            "Search entities", outline.search, -imgui.get_frame_height() * 1.3
        )
        imgui.same_line(0, imgui.get_style().item_inner_spacing.x)
        if gui.icon_button(fa.ICON_FA_PLUS, "Create"):
            imgui.open_popup("create")
        if gui.begin_popup("create"):
            self._create(TOP)
            gui.end_popup()
        imgui.begin_child("rows")
        height = imgui.get_frame_height()
        self._reveal(height)
        rows, menu = outline.rows(editor.tree, throttle=editor.running), False
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (0, 0))
        for index in gui.visible(len(rows), height):
            with gui.scope(rows[index]):
                menu |= self._row(outline.row(editor.tree, rows[index]), height)
        if not rows:
            gui.write(
                "No match." if outline.search else "Empty. Add an entity with +.", theme.FAINT
            )
        rest = imgui.get_content_region_avail()
        imgui.invisible_button("rest", (max(rest.x, 1), max(rest.y, height)))
        imgui.pop_style_var()
        if imgui.is_item_clicked(0) or imgui.is_item_clicked(1):
            editor.select(())
            menu |= imgui.is_item_clicked(1)
        self._accept_drops(TOP, TOP, None, outlined=True)
        if imgui.is_window_focused() and not imgui.is_any_item_active():
            self._arrows(rows)
        if menu:
            imgui.open_popup("menu")
        if gui.begin_popup("menu"):
            self._menu()
            gui.end_popup()
        imgui.end_child()

    def _reveal(self, height: float) -> None:
        """Open the way to a selection that was made or moved elsewhere, and scroll to it."""
        editor, outline = self._editor, self._outline
        above = [*editor.tree.ancestors(editor.selection[-1])] if editor.selection else []
        if (editor.selection, above) == self._seen:
            return
        self._seen, self._selected = (editor.selection, above), frozenset(editor.selection)
        if editor.selection:
            outline.set_open(above, True)
            outline.rows(editor.tree)
            last = editor.selection[-1]
            self._anchor = self._anchor if self._anchor in self._selected else last
            if (place := outline.place(last)) is not None:
                lowest = (place + 1) * height - imgui.get_window_height()
                imgui.set_scroll_y(min(max(imgui.get_scroll_y(), lowest), place * height))

    def _row(self, row: Row, height: float) -> bool:
        """Draw a row, and tell whether it was asked for its menu."""
        shell, editor, id = self._shell, self._editor, row.id
        corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
        left = corner.x + gui.em(0.9) * row.depth
        if id not in editor.tree:
            imgui.dummy((width, height))
            return False
        if id == self._renaming:
            self._name_field(id, left - corner.x + gui.em(2))
            return False
        pressed = imgui.invisible_button("row", (max(width, 1), height))
        menu, on_arrow = imgui.is_item_clicked(1), 0 <= imgui.get_mouse_pos().x - left < gui.em(1.2)
        self._paint(row, corner, left, width, height)
        # Selecting on release leaves Properties as it is while an entity is dragged onto a field.
        if pressed and imgui.get_drag_drop_payload_py_id() is None:
            if row.branch and on_arrow:
                self._outline.set_open([id], not self._outline.is_open(id))
            else:
                self._click(id)
        elif menu and id not in self._selected:
            editor.select([id])
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(0) and not on_arrow:
            self._renaming, self._name = id, None
        group = editor.selection if id in self._selected else (id,)
        shell.drag_source(
            ENTITIES, group, f"{len(group)} entities" if group[1:] else editor.tree.label(id)
        )
        self._drop_on(row, corner, left, width, height)
        return menu

    def _paint(
        self, row: Row, corner: imgui.ImVec2, left: float, width: float, height: float
    ) -> None:
        tree, live, canvas = self._editor.tree, self._editor.live, imgui.get_window_draw_list()
        if (selected := row.id in self._selected) or imgui.is_item_hovered():
            fill = imgui.get_color_u32(imgui.Col_.header if selected else imgui.Col_.header_hovered)
            canvas.add_rect_filled(corner, (corner.x + width, corner.y + height), fill, 4)
        top, faint = corner.y + imgui.get_style().frame_padding.y, theme.packed(theme.FAINT)
        if row.branch:
            opened = self._outline.is_open(row.id)
            arrow = fa.ICON_FA_CARET_DOWN if opened else fa.ICON_FA_CARET_RIGHT
            canvas.add_text((left + 1, top), faint, arrow)
        components = tree.components(row.id)
        icon, tint = theme.icon_of(components, live.world)
        canvas.add_text((left + gui.em(1.1), top), theme.packed(tint), icon)
        badges = " ".join(
            theme.component_icon(k, live.world)
            for k in ("properties", "scripts")
            if components.get(k)
        )
        part, added, changed = self._prefab_state(row.id)
        if changed:
            bar = (corner.x, corner.y + 2), (corner.x + gui.em(0.2), corner.y + height - 2)
            canvas.add_rect_filled(*bar, theme.packed(theme.OVERRIDE), 1)
        if added:
            with gui.font(self._shell.fonts.text, 0.85):
                spot = left + gui.em(2.0), top + gui.em(0.55)
                canvas.add_text(spot, theme.packed(theme.GOOD), fa.ICON_FA_PLUS)
        end = corner.x + width - imgui.calc_text_size(badges).x - gui.em(0.3)
        canvas.add_text((end, top), faint, badges)
        shown = live.world.store.shown(live.row(row.id))
        name = gui.shortened(gui.plain(tree.label(row.id)), end - left - gui.em(2.6))
        ink = theme.packed(theme.PREFAB if part else theme.TEXT) if shown else faint
        canvas.add_text((left + gui.em(2.5), top), ink, name)

    def _prefab_state(self, id: int) -> tuple[bool, bool, bool]:
        """Tell whether an entity is a part, is added to a use, and has or holds overrides."""
        editor, tree = self._editor, self._editor.tree
        if not isinstance(tree, ExpandedTree) or not tree.world.instances:
            return False, False, False
        if self._states[0] != editor.version:
            self._states = editor.version, {}
        if id not in (known := self._states[1]):
            part = tree.is_part(id)
            added = not part and tree.holds_parts(tree.parent(id))
            known[id] = part, added, tree.holds_parts(id) and bool(changes_within(editor, [id]))
        return known[id]

    def _click(self, id: int) -> None:
        editor, io = self._editor, imgui.get_io()
        if io.key_shift:
            editor.select(self._outline.between(self._anchor, id))
            return
        others = [other for other in editor.selection if other != id] if io.key_ctrl else []
        editor.select(others if io.key_ctrl and id in self._selected else [*others, id])
        self._anchor = id

    def _arrows(self, rows: list[int]) -> None:
        editor, key = self._editor, imgui.Key
        way = imgui.is_key_pressed(key.down_arrow) - imgui.is_key_pressed(key.up_arrow)
        if way and rows:
            place = self._outline.place(editor.selection[-1]) if editor.selection else None
            self._click(rows[0 if place is None else min(max(place + way, 0), len(rows) - 1)])
        if imgui.is_key_pressed(key.right_arrow) or imgui.is_key_pressed(key.left_arrow):
            self._outline.set_open(editor.selection, imgui.is_key_pressed(key.right_arrow))

    def _name_field(self, id: int, indent: float) -> None:
        editor = self._editor
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + indent)
        if self._name is None:
            self._name = editor.tree.name(id)
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        flags = imgui.InputTextFlags_.auto_select_all
        self._name = imgui.input_text("##name", self._name, flags)[1]
        if imgui.is_item_deactivated():
            self._shell.defer(commands.rename, editor, id, self._name)
            self._renaming = TOP

    def _drop_on(
        self, row: Row, corner: imgui.ImVec2, left: float, width: float, height: float
    ) -> None:
        tree, share = self._editor.tree, (imgui.get_mouse_pos().y - corner.y) / height
        if imgui.get_drag_drop_payload_py_id() is None or not 0 <= share < 1:
            return
        above = share < EDGE_SHARE
        below = share > 1 - EDGE_SHARE and not self._outline.is_open(row.id)
        if self._shell.dragging(ASSET) or not (above or below):
            self._accept_drops(row.id, row.id, None, outlined=True)
            return
        parent, index = tree.place(row.id)
        before = next(iter(tree.children(parent)[index + below :]), None)
        if imgui.is_item_hovered(imgui.HoveredFlags_.allow_when_blocked_by_active_item):
            y, accent = corner.y + height * below, theme.packed(theme.ACCENT)
            imgui.get_window_draw_list().add_line((left, y), (corner.x + width, y), accent, 2)
        self._accept_drops(row.id, parent, before, outlined=False)

    def _accept_drops(self, id: int, parent: int, before: int | None, outlined: bool) -> None:
        shell = self._shell
        if (ids := shell.dropped(ENTITIES, outlined=outlined)) and id not in ids:
            shell.defer(commands.reparent, self._editor, ids, parent, before)
        if item := shell.dropped(ASSET):
            shell.defer(drop_asset, self._editor, item, id, parent)
