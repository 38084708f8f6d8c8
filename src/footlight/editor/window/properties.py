"""The Properties panel."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.diagnostics import Location
from footlight.editor import commands, main_camera, scripts, sections
from footlight.editor.sections import Section
from footlight.editor.window import asset_dialogs, dialogs, gui, theme, widgets
from footlight.editor.window.material_view import MaterialView
from footlight.editor.window.prefabs import OverrideMarks
from footlight.editor.window.shell import Shell
from footlight.engine.declarations import own_class
from footlight.scene.components import CameraComponent, Environment, Transform
from footlight.scene.scripts import ScriptEntry

MAX_FOLLOWED = 100


class PropertiesPanel:
    def __init__(
        self, shell: Shell, prefab_menu: Callable[[], None], material: MaterialView
    ) -> None:
        self._material = material
        self._marks = OverrideMarks(shell, prefab_menu)
        self._shell, self._editor = shell, shell.editor
        self._controls = widgets.Controls(shell)
        self._sections: list[Section] = []
        self._shown: tuple[object, object] = None, None

    def draw(self) -> None:
        if self._material.wanted():
            self._material.draw()
            return
        editor = self._editor
        added: set[sections.Part] = set()
        unlike = False
        # Reading thousands of entities again at each step of a drag would halve the frame rate.
        busy = len(editor.selection) > MAX_FOLLOWED and editor.drag_step
        if (
            wanted := (editor.version, (editor.selection, editor.history))
        ) != self._shown and not busy:
            earlier, self._sections = self._sections, sections.sections(editor)
            before, now = ({section.part for section in each} for each in (earlier, self._sections))
            if (editor.selection, editor.history) == self._shown[1]:
                added = now - before
            else:
                unlike = now != before
            self._shown = wanted
            self._marks.read(self._sections)
        gap = imgui.get_style().item_spacing.y
        foot = 2 * imgui.get_frame_height_with_spacing() + gap if editor.selection else 0
        imgui.push_item_flag(imgui.ItemFlags_.live_edit_on_input_scalar, True)
        # A field that is being typed in must not carry its text over to the next selection.
        with gui.scope(editor.selection[-1:]):
            self._head()
        imgui.begin_child("sections", (0, -foot))
        if unlike:
            imgui.set_scroll_y(0)
        for section in self._sections:
            if section.part in added:
                imgui.set_scroll_from_pos_y(imgui.get_cursor_pos_y() - imgui.get_scroll_y(), 0.0)
            with gui.scope(section.part):
                if self._header(section):
                    with gui.scope(editor.selection[-1:]):
                        self._section(section)
        imgui.end_child()
        imgui.pop_item_flag()
        if editor.selection:
            imgui.spacing()
            self._foot()

    def _head(self) -> None:
        editor = self._editor
        imgui.align_text_to_frame_padding()
        if editor.selection:
            enabled = editor.live.world.is_enabled(editor.live.row(editor.selection[-1]))
            if imgui.checkbox("##active", enabled)[0]:
                self._shell.defer(commands.enable, editor, not enabled)
            gui.tip("Enabled")
            imgui.same_line()
        if len(editor.selection) == 1:
            [id] = editor.selection
            gui.write(*theme.icon_of((s.part.key for s in self._sections), editor.live.world))
            imgui.same_line()
            imgui.set_next_item_width(-1)
            with gui.font(self._shell.fonts.bold):
                changed, name = imgui.input_text_with_hint("##name", "Name", editor.tree.name(id))
            if changed:
                self._shell.defer(commands.rename, editor, id, name, merge="name")
        else:
            with gui.font(self._shell.fonts.bold):
                gui.write(f"{len(editor.selection):,} entities" if editor.selection else "Scene")
        self._marks.head()
        if editor.game is not None:
            gui.write("Changes made during Play end with it.", theme.ACCENT, wrap=True)
        imgui.spacing()

    def _section(self, section: Section) -> None:
        shell, editor, part = self._shell, self._editor, section.part
        if section.entry is not None:
            self._files(section.entry)
        elif not section.known:
            note = "Nothing here knows this data. It is kept and saved as it is."
            gui.write(note, theme.WARNING, wrap=True)
        elif part.key == Transform.key and self._looks_at_target():
            note = "This camera faces its Target. Clear that to aim it by Rotation."
            gui.write(note, theme.FAINT, wrap=True)
        elif part.key == CameraComponent.key:
            self._offer_main_camera()
        owner = self._owner(part)
        for setting in section.settings:
            name = setting.identifier
            marked = self._marks.setting(part, name)
            self._controls.sharing = (
                setting,
                partial(asset_dialogs.share_material, shell, part, name),
            )
            mixed = section.mixed_parts.get(name, ())
            if change := self._controls.row(setting, mixed, marked, owner):
                shell.defer(sections.change, editor, part, name, change, merge=(part, name))
        for key, value in section.kept.items():
            with gui.scope(f"kept {key}"):
                widgets.label(f"{fa.ICON_FA_TRIANGLE_EXCLAMATION} {key}", theme.WARNING)
                gui.write(gui.shortened(text := widgets.yaml_text(value), widgets.free_width(1)))
                gui.tip(f"{text[:200]}\nNo field takes this value. It is kept as it was read.")
                if section.known:
                    gui.right_aligned(imgui.get_frame_height() * 1.1)
                    if gui.icon_button(fa.ICON_FA_XMARK, "Remove this value", tint=theme.FAINT):
                        shell.defer(sections.forget, editor, part, key)
        imgui.dummy((0, gui.em(0.3)))

    def _owner(self, part: sections.Part) -> type | None:
        """Return the class of a component or of the environment."""
        if not self._editor.selection:
            return Environment if part.key == sections.ENVIRONMENT else None
        return self._editor.live.world.component_types.get(part.key) if part.item is None else None

    def _offer_main_camera(self) -> None:
        editor, cameras = self._editor, main_camera.window_cameras(self._editor)
        if editor.selection and (id := editor.selection[-1]) in cameras[1:]:
            gui.write(
                f"The game looks through {editor.tree.label(cameras[0])}.", theme.WARNING, wrap=True
            )
            if imgui.button("Make Main Camera", (-1, 0)):
                self._shell.defer(main_camera.make_main, editor, id)

    def _looks_at_target(self) -> bool:
        live, last = self._editor.live, self._editor.selection[-1:]
        cameras = (live.world.get(live.row(id), CameraComponent) for id in last)
        return any(camera is not None and camera.target is not None for camera in cameras)

    def _header(self, section: Section) -> bool:
        """Draw a section's bar, and tell whether the section is open."""
        shell, editor, entry, index = self._shell, self._editor, section.entry, section.part.item
        icon = theme.component_icon(section.part.key, editor.live.world)
        flags = imgui.TreeNodeFlags_.default_open | imgui.TreeNodeFlags_.allow_overlap
        self._marks.section(section.part)
        lit, faded = theme.rgba(0x39404C), entry is not None and not entry.enabled
        with (
            gui.colored(header=theme.RAISED, header_hovered=lit, header_active=lit),
            gui.colored(text=theme.FAINT if faded else theme.TEXT),
            gui.font(shell.fonts.bold),
        ):
            opened = imgui.collapsing_header(f"{icon}  {gui.plain(section.title)}###bar", flags)
        menu = imgui.is_item_clicked(imgui.MouseButton_.right)
        if owner := self._owner(section.part):
            gui.wrapped_tip(section.title, lambda: getattr(own_class(owner), "doc", ""))
        gui.right_aligned(imgui.get_frame_height() * (1.1 if entry is None else 3.3))
        if entry is not None and isinstance(index, int):
            if imgui.checkbox("##enabled", entry.enabled)[0]:
                shell.defer(scripts.enable, editor, index, not entry.enabled)
            gui.tip("Enabled")
            imgui.same_line(0, imgui.get_frame_height() * 0.1)
            if gui.icon_button(fa.ICON_FA_PEN, "Edit Script Details"):
                dialogs.script_details(shell, index, entry)
            imgui.same_line(0, 0)
        if gui.icon_button(fa.ICON_FA_ELLIPSIS_VERTICAL, "More") or menu:
            imgui.open_popup("more")
        if gui.begin_popup("more"):
            self._menu(section)
            gui.end_popup()
        return opened

    def _menu(self, section: Section) -> None:
        shell, editor, index = self._shell, self._editor, section.part.item
        self._marks.section_menu(section.part)
        if isinstance(index, int):
            last = self._sections[-1] is section
            if gui.item("Move Up", fa.ICON_FA_ARROW_UP, enabled_if=index):
                shell.defer(scripts.move, editor, index, -1)
            if gui.item("Move Down", fa.ICON_FA_ARROW_DOWN, enabled_if=not last):
                shell.defer(scripts.move, editor, index, 1)
            imgui.separator()
        if gui.item("Remove", fa.ICON_FA_TRASH):
            shell.defer(sections.remove, editor, section.part)

    def _files(self, entry: ScriptEntry) -> None:
        if not entry.path:
            gui.write("Choose a file with the pencil.", theme.FAINT, wrap=True)
        for title, name in ("Source", entry.path), ("Header", entry.header):
            if name:
                with gui.scope(title):
                    widgets.label(title)
                    if widgets.field_button(
                        f"{fa.ICON_FA_FILE_CODE}  {name}", widgets.free_width()
                    ):
                        self._shell.defer(self._shell.opening, Location(name, 1))
                    gui.tip("Open it")

    def _foot(self) -> None:
        shell, editor, chooser = self._shell, self._editor, self._controls.chooser
        size = (imgui.get_content_region_avail().x - imgui.get_style().item_spacing.x) / 2, 0
        with gui.scope("component"):
            if imgui.button(f"{fa.ICON_FA_PLUS}  New Component", size):
                keys, world = sorted(sections.missing_components(editor)), editor.live.world
                chooser.open(
                    [(f"{theme.component_icon(k, world)}  {sections.title_of(k)}", k) for k in keys]
                )
            if chosen := chooser.draw():
                shell.defer(sections.add_component, editor, chosen(None))
        imgui.same_line()
        with gui.enabled(editor.game is None):
            if imgui.button(f"{fa.ICON_FA_CODE}  New Script", size):
                dialogs.new_script(shell)
        with gui.scope("property"):
            if imgui.button(f"{fa.ICON_FA_TAG}  Add Property", size):
                kinds = sections.missing_properties(editor)
                none = "None fits; declare one in a module of footlight.toml", ""
                chooser.open([(k.options.title, k.options.id) for k in kinds] or [none])
            if (chosen := chooser.draw()) and chosen(None):
                shell.defer(sections.add_property, editor, chosen(None))
        imgui.same_line()
        if imgui.button(f"{fa.ICON_FA_FILE_CODE}  Add Script", size):
            shell.defer(scripts.add_script, editor)
        gui.tip("Append an entry for a script that exists")
