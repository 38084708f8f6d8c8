"""A control for each kind of setting. None of them knows what it is editing.

A control returns None, or the edit as a function of the old value: in a multiple selection,
dragging X then leaves each entity its own Y and Z.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.assets.inline import Material
from footlight.assets.inputs import InputKind
from footlight.assets.render_texture import RenderTexture, RenderTextureKind
from footlight.assets.yaml_data import inline_yaml, parse_yaml
from footlight.core import kinds
from footlight.core.data import EntityRef
from footlight.core.diagnostics import ContentError, display_name
from footlight.core.fields import Nested, Record, schema_of
from footlight.core.settings import Setting, clamped, field_settings, shown
from footlight.core.vectors import Color
from footlight.editor.effective import IN_EFFECT, neutral_value, own_copy, record_value
from footlight.editor.materials import is_shared
from footlight.editor.window import gui, theme
from footlight.editor.window.chooser import Chooser
from footlight.editor.window.numbers import MAX_INT, MIXED, NumberFields
from footlight.editor.window.shell import ENTITIES, Shell
from footlight.engine.declarations import field_doc
from footlight.scene.components import CameraComponent

Change = Callable[[Any], Any] | None
LABEL_SHARE = 0.36
MAX_DATA_CHARACTERS = 2000


def to(value: object) -> Change:
    return lambda old: value


def label(
    text: str,
    color: theme.Rgba = theme.FAINT,
    spare: float = 0.0,
    doc: Callable[[], str] | None = None,
) -> None:
    """Begin a row with its title, and leave the rest of the line to the next item."""
    column = max(imgui.get_window_width() * LABEL_SHARE, imgui.get_cursor_pos_x() + gui.em(2))
    imgui.align_text_to_frame_padding()
    shown = gui.shortened(text, column - imgui.get_cursor_pos_x() - gui.em(0.3) - spare)
    gui.write(shown, color)
    if doc or shown != text:
        gui.wrapped_tip(text, doc or str)
    imgui.same_line(column)


def _unused_label(setting: Setting) -> bool:
    """Begin the row of a setting that is set but does not apply. Tell whether it is to be reset."""
    tip = f"This has no effect while {setting.unused.replace('_', ' ')}. Click to reset it."
    pressed = gui.icon_button(fa.ICON_FA_TRIANGLE_EXCLAMATION, tip, tint=theme.WARNING)
    imgui.same_line(0, 0)
    label(setting.title, theme.WARNING)
    return pressed


def _asks_reset(setting: Setting) -> bool:
    """Offer the default in the menu of the label that was just drawn."""
    if imgui.is_item_clicked(imgui.MouseButton_.right):
        imgui.open_popup("reset")
    if not imgui.is_popup_open("reset") or not gui.begin_popup("reset"):
        return False
    differs = setting.mixed or setting.value != setting.default
    chosen = gui.item("Reset to Default", fa.ICON_FA_ROTATE_LEFT, enabled_if=differs)
    gui.end_popup()
    return chosen


def free_width(buttons: int = 0) -> float:
    """Return the width that is left on the line for a control, before so many icon buttons."""
    each = imgui.get_frame_height() * 1.1 + imgui.get_style().item_inner_spacing.x
    return max(imgui.get_content_region_avail().x - buttons * each, gui.em())


def same_line() -> None:
    imgui.same_line(0, imgui.get_style().item_inner_spacing.x)


def field_button(text: str, width: float, *, faint: bool = False) -> bool:
    """Draw a button that looks like a field, for a value that is chosen and not typed."""
    hovered = theme.rgba(0x1C2027)
    imgui.push_style_var(imgui.StyleVar_.button_text_align, (0, 0.5))
    with gui.colored(
        button=theme.FIELD, button_hovered=hovered, text=theme.FAINT if faint else theme.TEXT
    ):
        shown = gui.shortened(gui.plain(text), width - gui.em())
        pressed = imgui.button(f"{shown}###value", (width, 0))
    imgui.pop_style_var()
    return pressed


class Controls:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.chooser = Chooser()
        self.sharing: tuple[Setting | None, Callable[[], object]] = None, tuple
        """The setting whose own material may be saved as a file, and what does that."""
        self._numbers, self._typed = NumberFields(shell), ""

    def row(
        self,
        setting: Setting,
        mixed_parts: Sequence[bool] = (),
        overridden: bool = False,
        owner: type | None = None,
    ) -> Change:
        """`owner` is the class that declares it, which has its description and its default."""
        if setting.type is None:
            imgui.separator_text(gui.plain(setting.title))
            return None
        with gui.scope(setting.identifier):
            doc = owner and partial(field_doc, owner, setting.identifier)
            if overridden:
                label(setting.title, theme.TEXT, imgui.get_frame_height() * 0.8, doc)
            elif not setting.unused:
                label(setting.title, doc=doc)
            elif _unused_label(setting):
                return to(setting.default)
            if owner and _asks_reset(setting):
                return to(setting.default)
            if setting.kind == "vector" and mixed_parts:
                return self._vector(setting, mixed_parts)
            return self._control(setting)

    def _control(self, setting: Setting) -> Change:
        imgui.set_next_item_width(free_width())
        method = {"check_color": "optional", "resource_list": "list"}.get(setting.kind)
        change: Change = getattr(self, f"_{method or setting.kind}")(setting)
        return change

    def _boolean(self, setting: Setting) -> Change:
        return to(not setting.value or setting.mixed) if _checkbox("##value", setting) else None

    def _integer(self, setting: Setting) -> Change:
        kind: Any = setting.type
        low, high = int(max(kind.low, -MAX_INT)), int(min(kind.high, MAX_INT))
        speed = 0.08 * (kind.step or 1)
        value = self._numbers.whole("##value", setting.value, speed, (low, high), setting.mixed)
        return None if value is None else to(clamped(kind, value))

    def _power_of_two(self, setting: Setting) -> Change:
        kind: Any = setting.type
        powers = [1 << n for n in range(31) if kind.low <= 1 << n <= kind.high]
        return _menu(setting, {str(power): power for power in powers})

    def _float(self, setting: Setting) -> Change:
        kind: Any = setting.type
        span = kind.high - kind.low
        speed = kind.step or (span / 300 if span < 1e4 else max(abs(setting.value) / 200, 0.01))
        value = self._numbers.real("##value", setting.value, speed, setting.mixed)
        return None if value is None else to(clamped(kind, value))

    def _vector(self, setting: Setting, mixed: Sequence[bool] = ()) -> Change:
        value, gap = setting.value, imgui.get_style().item_inner_spacing.x
        width = (free_width() - gap * (len(value) - 1)) / len(value)
        speed = 0.5 if "rotation" in setting.identifier else 0.02
        edit: dict[int, float] = {}
        for axis, number in enumerate(value):
            if axis:
                same_line()
            imgui.set_next_item_width(width)
            differs = mixed[axis] if mixed else setting.mixed
            if (new := self._numbers.real(f"##{'xyzw'[axis]}", number, speed, differs)) is not None:
                edit[axis] = new
            corner, bottom = imgui.get_item_rect_min(), imgui.get_item_rect_max().y
            imgui.get_window_draw_list().add_rect_filled(
                (corner.x, corner.y + 4), (corner.x + 2, bottom - 4), theme.packed(theme.AXES[axis])
            )
        if not edit:
            return None
        return lambda old: [edit.get(n, x) for n, x in enumerate(value if old is None else old)]

    def _text(self, setting: Setting) -> Change:
        shown, hint = ("", MIXED) if setting.mixed else (setting.value, "")
        if "\n" in shown:
            changed, text = imgui.input_text_multiline(
                "##value", shown, (free_width(), gui.em(4.5))
            )
        else:
            changed, text = imgui.input_text_with_hint("##value", hint, shown)
        return to(text) if changed else None

    def _menu(self, setting: Setting) -> Change:
        kind: Any = setting.type
        return _menu(
            setting, {n.replace("_", " ").capitalize(): v for n, v in kind.options.items()}
        )

    def _color(self, setting: Setting) -> Change:
        value, flags = list(setting.value), imgui.ColorEditFlags_
        style = flags.alpha_preview_half | flags.no_tooltip
        if setting.mixed:
            pressed = field_button(MIXED, free_width())
        else:
            pressed = imgui.color_button("##value", imgui.ImVec4(*value), style, (free_width(), 0))
        if pressed:
            imgui.open_popup("picker")
        if not gui.begin_popup("picker"):
            return None
        with gui.font(self._shell.fonts.bold):
            gui.write(setting.picker_title or setting.title)
        imgui.set_next_item_width(gui.em(16))
        style |= flags.alpha_bar | flags.no_side_preview | flags.no_small_preview
        changed, value = imgui.color_picker4("##picker", value, style)
        gui.end_popup()
        return to(Color(*(round(channel, 3) for channel in value))) if changed else None

    def _resource(self, setting: Setting) -> Change:
        kind: Any = setting.type
        if isinstance(kind, InputKind) and isinstance(setting.value, tuple):
            return self._list(replace(setting, type=kind.inline))
        value, own = setting.value, f"Own {display_name(kind.type)}"
        text = value if isinstance(value, str) else own if value else "None"
        text = _output_label(value) if isinstance(value, RenderTexture) else text
        text = MIXED if setting.mixed else text
        inline = isinstance(value, Record) and not isinstance(value, RenderTexture)
        sharable = isinstance(value, Material) and setting is self.sharing[0] and not setting.mixed
        shared = is_shared(value) and not setting.mixed
        if field_button(text, free_width(inline + sharable + shared), faint=value is None):
            blank = [(own, kind.inline.zero())] if isinstance(kind.inline, Nested) else []
            if isinstance(kind.inline, RenderTextureKind):
                cameras = self._shell.editor.live.world.table(CameraComponent).rows.values()
                outputs = dict.fromkeys(camera.output for camera in cameras if camera.output)
                blank = [(_output_label(output), output) for output in outputs]
            names = [(name, name) for name in self._shell.asset_index.names(kind.type)]
            self.chooser.open([("None", None), *blank, *names])
        dropped = self._shell.dropped_asset(kind.type)
        change = self.chooser.draw(typed=True) or (to(dropped) if dropped else None)
        if change and isinstance(kind.inline, Nested) and type(change(None)) is kind.inline.type:
            change = lambda old: own_copy(self._shell.editor, old, kind.inline)  # noqa: E731
        storage, key = imgui.get_state_storage(), imgui.get_id("unfolded")
        unfolded = storage.get_bool(key) or change is not None
        if shared:
            same_line()
            if gui.icon_button(fa.ICON_FA_PEN, "Edit this shared material"):
                self._shell.defer(setattr, self._shell, "inspected", value)
        if sharable:
            same_line()
            if gui.icon_button(fa.ICON_FA_FLOPPY_DISK, "Save it for others to use"):
                self._shell.defer(self.sharing[1])
        if inline:
            same_line()
            arrow = fa.ICON_FA_CHEVRON_DOWN if unfolded else fa.ICON_FA_CHEVRON_RIGHT
            unfolded ^= gui.icon_button(arrow, "Show its fields")
        storage.set_bool(key, unfolded)
        return change or (self._fields(setting) if inline and unfolded else None)

    def _entity(self, setting: Setting) -> Change:
        tree, target = self._shell.editor.tree, setting.value
        id = target.id if isinstance(target, EntityRef) else None
        text = MIXED if setting.mixed else "None" if id is None else tree.label(id)
        if field_button(f"{fa.ICON_FA_CROSSHAIRS}  {text}", free_width(1), faint=id is None):
            self.chooser.open([(tree.label(each), EntityRef(each)) for each in tree.walk()])
        gui.tip("Click to choose, or drag an entity here from Structure")
        dropped = self._shell.dropped(ENTITIES)
        change = to(EntityRef(dropped[-1])) if dropped else self.chooser.draw()
        same_line()
        return to(None) if gui.icon_button(fa.ICON_FA_XMARK, "Clear", tint=theme.FAINT) else change

    def _optional(self, setting: Setting) -> Change:
        kind: Any = setting.type
        if isinstance(kind.item, kinds.Boolean):
            return _menu(setting, {"Automatic": None, "Yes": True, "No": False})
        present = setting.value is not None
        if _checkbox("##present", replace(setting, value=present)):
            if present and not setting.mixed:
                return to(None)
            return lambda old: IN_EFFECT if old is None else old
        same_line()
        if not present:
            gui.write(MIXED if setting.mixed else " Not set", theme.FAINT)
            return None
        return self._control(replace(setting, type=kind.item))

    def _record(self, setting: Setting) -> Change:
        imgui.new_line()
        return self._fields(setting)

    def _fields(self, setting: Setting) -> Change:
        record, found = setting.value, None
        imgui.indent()
        for inner in shown(field_settings(schema_of(type(record)), vars(record))):
            if change := self.row(inner, owner=type(record)):
                found = inner, change
        imgui.unindent()
        if found is None:
            return None
        edited, edit = found

        def changed(old: Any) -> Record:
            base: Record = old if type(old) is type(record) else record
            if (new := edit(getattr(base, edited.identifier))) is IN_EFFECT:
                new = record_value(self._shell.editor, base, edited)
            return base.changed(**{edited.identifier: new})

        return changed

    def _list(self, setting: Setting) -> Change:
        items = self._items(setting, dict(enumerate(setting.value)))
        return None if items is None else to(list(items.values()))

    def _mapping(self, setting: Setting) -> Change:
        items = self._items(setting, dict(setting.value))
        return None if items is None else to(items)

    def _items(self, setting: Setting, items: dict[Any, Any]) -> dict[Any, Any] | None:
        """Draw the rows of a list or mapping, and return them if they were changed."""
        kind: Any = setting.type
        result = None
        gui.write(
            MIXED if setting.mixed else f"{len(items) or 'No'} item{'s' * (len(items) != 1)}",
            theme.FAINT,
        )
        gui.right_aligned(imgui.get_frame_height() * 1.1)
        adding = gui.icon_button(fa.ICON_FA_PLUS, "Add", tint=theme.FAINT)
        if isinstance(kind, kinds.ListOf):
            result = items | {len(items): kind.item.zero()} if adding else None
        elif name := _ask_name(adding):
            result = {**items, name: items.get(name, kind.item.zero())}
        imgui.indent()
        for key, value in items.items():
            with gui.scope(key):
                if gui.icon_button(fa.ICON_FA_XMARK, "Remove", tint=theme.FAINT):
                    result = {other: item for other, item in items.items() if other != key}
                same_line()
                title = str(key + 1) if isinstance(key, int) else str(key)
                if change := self.row(Setting("item", title, kind.item, value)):
                    new = change(value)
                    result = {**items, key: neutral_value(kind.item) if new is IN_EFFECT else new}
        imgui.unindent()
        return result

    def _data(self, setting: Setting) -> Change:
        """Edit a value that has no dedicated control, as YAML text."""
        kind: Any = setting.type
        if isinstance(kind, kinds.BulkData):
            return _summary(setting, kind)
        text = yaml_text(kind.encode(setting.value))
        flags = imgui.InputTextFlags_.read_only if len(text) > MAX_DATA_CHARACTERS else 0
        changed, text = imgui.input_text("##value", MIXED if setting.mixed else text, flags)
        # Half-typed data is seldom valid, so it is taken when the field is left.
        self._typed = text if changed else self._typed
        entered = imgui.is_item_deactivated_after_edit()
        gui.tip("As in the scene file")
        try:
            return to(parse_yaml(self._typed, "")) if entered else None
        except ContentError:
            return None


def _summary(setting: Setting, kind: kinds.BulkData) -> Change:
    with gui.enabled(False):
        field_button(MIXED if setting.mixed else kind.summary(setting.value), free_width(1))
    same_line()
    return to(kind.zero()) if gui.icon_button(fa.ICON_FA_XMARK, "Clear") else None


def _output_label(texture: RenderTexture) -> str:
    return f"Camera output: {texture.name}"


def yaml_text(data: object) -> str:
    try:
        return inline_yaml(data)[: MAX_DATA_CHARACTERS + 1]
    except TypeError:
        return f"<{type(data).__name__}>"


def _checkbox(name: str, setting: Setting) -> bool:
    imgui.push_item_flag(imgui.ItemFlags_.mixed_value, setting.mixed)
    clicked = imgui.checkbox(name, bool(setting.value))[0]
    imgui.pop_item_flag()
    return clicked


def _menu(setting: Setting, options: dict[str, Any]) -> Change:
    current = next((name for name, value in options.items() if value == setting.value), "")
    change = None
    with gui.colored(button=theme.FIELD):
        opened = imgui.begin_combo("##value", MIXED if setting.mixed else current)
    if opened:
        for name, value in options.items():
            if imgui.selectable(f"{name}##option", name == current and not setting.mixed)[0]:
                change = to(value)
        imgui.end_combo()
    return change


def _ask_name(begin: bool) -> str:
    if begin:
        imgui.open_popup("name")
    if not gui.begin_popup("name"):
        return ""
    if imgui.is_window_appearing():
        imgui.set_keyboard_focus_here()
    flags = imgui.InputTextFlags_.enter_returns_true
    entered, name = imgui.input_text_with_hint("##name", "Name, then Enter", "", flags)
    if entered:
        imgui.close_current_popup()
    gui.end_popup()
    return name.strip() if entered else ""
