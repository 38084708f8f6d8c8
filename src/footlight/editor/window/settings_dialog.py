"""Project > Settings and Input Bindings: two pages over one draft of `footlight.toml`."""

from collections.abc import Callable

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.assets.scene_file import SceneReader
from footlight.core.diagnostics import ContentError
from footlight.core.kinds import ValidationError
from footlight.editor.project_settings import Axis, SettingsDraft
from footlight.editor.tree import CommandError
from footlight.editor.window import dialogs, gui, theme, widgets
from footlight.editor.window.chooser import Chooser
from footlight.editor.window.shell import Dialog, Shell
from footlight.scene.controls import CONTROL_NAMES, PAD_AXES
from footlight.scene.input import DEFAULT_ACTIONS, PRESSED

GENERAL, INPUT = "General", "Input"
WIDTH_EM, HEIGHT_EM, NAME_EM = 46, 27, 9
DIRECTIONS: dict[str, tuple[Axis, str]] = {
    "Press, or right": ("x", ""),
    "Left": ("x", "-"),
    "Up": ("y", ""),
    "Down": ("y", "-"),
}
_ARROWS = fa.ICON_FA_ARROW_RIGHT, fa.ICON_FA_ARROW_LEFT, fa.ICON_FA_ARROW_UP, fa.ICON_FA_ARROW_DOWN
ARROWS = dict(zip(DIRECTIONS.values(), _ARROWS, strict=True))


def edit_settings(shell: Shell, page: str) -> None:
    pages = _Pages(shell, page)
    shell.dialog = Dialog("Project Settings", pages.draw, cancellable=False, width_em=WIDTH_EM)


class _Pages:
    def __init__(self, shell: Shell, front: str) -> None:
        self._shell, self._front = shell, front
        self._draft = SettingsDraft(shell.editor.root)
        self._controls, self._chooser = widgets.Controls(shell), Chooser()
        self._problem = self._new_name = ""
        self._saved = False
        self._direction, self._held = DIRECTIONS["Press, or right"], ""

    def draw(self) -> bool:
        typing = imgui.get_io().want_text_input or imgui.is_popup_open(
            "", imgui.PopupFlags_.any_popup_id
        )
        escaped = not typing and imgui.is_key_pressed(imgui.Key.escape, False)
        with gui.colored(tab=theme.CLEAR, tab_selected=theme.FIELD):
            self._pages()
        self._front = ""
        gui.write(self._problem, theme.ERROR, wrap=True)
        answer = dialogs.buttons(["Save", "Cancel"], self._draft.changed, enter=False)
        if answer == "Save":
            self._shell.defer(self._save)
        return answer == "Cancel" or escaped or self._saved

    def _save(self) -> None:
        self._saved = self._attempt(self._draft.save, self._shell.editor)

    def _pages(self) -> None:
        if imgui.begin_tab_bar("pages", imgui.TabBarFlags_.draw_selected_overline):
            height = min(gui.em(HEIGHT_EM), imgui.get_main_viewport().size.y - gui.em(14))
            for title, page in (GENERAL, self._general), (INPUT, self._input):
                flags = imgui.TabItemFlags_.set_selected if title == self._front else 0
                if imgui.begin_tab_item(title, None, flags)[0]:
                    imgui.spacing()
                    imgui.begin_child("page", (0, height))
                    page()
                    imgui.end_child()
                    imgui.end_tab_item()
            imgui.end_tab_bar()

    def _attempt(self, command: Callable[..., object], *arguments: object) -> bool:
        """A refusal shows in the dialog, which keeps what was entered."""
        self._problem = ""
        try:
            command(*arguments)
        except (CommandError, ContentError, ValidationError, OSError) as error:
            self._problem = str(error)
        return not self._problem

    def _general(self) -> None:
        for setting in self._draft.settings():
            if setting.identifier == "scene":
                widgets.label(setting.title)
                if widgets.field_button(setting.value, widgets.free_width()):
                    files = self._shell.editor.library.listing(*SceneReader.suffixes)
                    self._chooser.open([(file.name, file.name) for file in files])
                change = self._chooser.draw(typed=True)
            else:
                change = self._controls.row(setting)
            if change:
                self._attempt(self._draft.set_setting, setting.identifier, change(setting.value))

    def _input(self) -> None:
        imgui.set_next_item_width(gui.em(16))
        flags = imgui.InputTextFlags_.enter_returns_true
        entered, name = imgui.input_text_with_hint("##new", "New action", self._new_name, flags)
        widgets.same_line()
        added = (imgui.button("Add") or entered) and self._attempt(
            self._draft.add_action, name.strip()
        )
        self._new_name = "" if added else name
        imgui.begin_child("actions")
        for action in self._draft.actions:
            imgui.separator()
            with gui.scope(action):
                self._action(action)
        if added:
            imgui.set_scroll_here_y(1)
        imgui.end_child()

    def _action(self, name: str) -> None:
        draft, built_in = self._draft, name in DEFAULT_ACTIONS
        action, own = draft.actions[name], name in draft.bindings
        icon = (fa.ICON_FA_ROTATE_LEFT, "Reset") if built_in else (fa.ICON_FA_TRASH, "Remove")
        with gui.enabled(own):
            removed = gui.icon_button(*icon, tint=theme.FAINT)
        widgets.same_line()
        gui.write(gui.shortened(name, gui.em(NAME_EM - 2.5)), theme.TEXT if own else theme.FAINT)
        imgui.same_line(gui.em(NAME_EM))
        imgui.begin_group()
        vector = action.y or any(control.startswith("-") for control in action.x)
        axes: dict[Axis, tuple[str, ...]] = {"x": action.x, "y": action.y}
        for axis, controls in axes.items():
            for control in controls:
                bare = control.removeprefix("-")
                arrow = f"{ARROWS[axis, '-' * (bare != control)]}  " if vector else ""
                label = f"{arrow}{gui.plain(bare)}  {fa.ICON_FA_XMARK}"
                _wrap(imgui.calc_text_size(label).x + gui.em())
                if imgui.button(f"{label}###{axis} {control}"):
                    draft.unbind(name, control, axis)
                gui.tip("Unbind")
                widgets.same_line()
        _wrap(imgui.get_frame_height() * 1.1)
        if gui.icon_button(fa.ICON_FA_PLUS, "Bind a key or button"):
            self._direction, self._held = DIRECTIONS["Press, or right"], ""
            imgui.open_popup("bind")
        imgui.end_group()
        if control := self._ask_control(name):
            axis, sign = self._direction
            self._attempt(draft.bind, name, (sign + control).removeprefix("--"), axis)
        if removed:
            draft.remove_action(name)

    def _ask_control(self, action: str) -> str:
        """Escape can be bound too, so only a click elsewhere closes the popup."""
        if not imgui.begin_popup("bind"):
            return ""
        with gui.font(self._shell.fonts.bold):
            gui.write(f"Press a key, or a gamepad's button or stick, for {action}")
        imgui.spacing()
        for title, direction in DIRECTIONS.items():
            if imgui.radio_button(title, direction == self._direction):
                self._direction = direction
            imgui.same_line(0, gui.em(0.8))
        if imgui.button("Choose…"):
            self._chooser.open([(name, name) for name in CONTROL_NAMES])
        choosing = imgui.is_popup_open("choose")
        chosen = self._chooser.draw()
        control: str = chosen("") if chosen else "" if choosing else self._listen()
        if control:
            imgui.close_current_popup()
        imgui.end_popup()
        return control

    def _listen(self) -> str:
        """Return a key once it is let go, so that the dialog sees nothing of it."""
        self._shell.busy = True  # Gamepads are polled, and wake no one.
        for kind, *values in self._shell.input_events:
            if kind == "control" and values[0] != "mouse_left":
                name, value, _ = values
                if name in PAD_AXES:
                    if abs(value) > PRESSED:
                        return str(name if value > 0 else f"-{name}")
                elif value:
                    self._held = name
                elif name == self._held:
                    return self._held
        return ""


def _wrap(width: float) -> None:
    if imgui.get_content_region_avail().x < width:
        imgui.new_line()
