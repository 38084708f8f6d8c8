"""Editing `footlight.toml`. What is not edited keeps its layout and comments."""

from collections.abc import MutableMapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Literal

import tomlkit
from tomlkit.exceptions import TOMLKitError

from footlight.assets.library import decode_text
from footlight.assets.project import MAX_CHARACTERS, PROJECT_FILE, ProjectSettings, parse_toml
from footlight.assets.scene_source import spelled_like
from footlight.core.fields import schema_of
from footlight.core.settings import Form, Setting
from footlight.editor.edits import Edit
from footlight.editor.file_edits import CreateFile, WriteFile
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError
from footlight.scene.input import DEFAULT_ACTIONS, Action, Input

Axis = Literal["x", "y"]
INPUT = "input"


class SettingsDraft(Form):
    """A project's settings and input bindings, as edited. Raises `ContentError` for broken TOML."""

    def __init__(self, root: Path) -> None:
        self._path = root / PROJECT_FILE
        super().__init__(schema_of(ProjectSettings), parse_toml(self._read()[1]))
        bindings: Any = self.values.pop(INPUT)
        self.bindings = {name: Action(each.x, each.y) for name, each in bindings.items()}
        """The project's own actions, which take the place of built-in ones."""
        self._values_before, self._bindings_before = dict(self.values), dict(self.bindings)

    @property
    def actions(self) -> dict[str, Action]:
        return DEFAULT_ACTIONS | self.bindings

    @property
    def changed(self) -> bool:
        return (self.values, self.bindings) != (self._values_before, self._bindings_before)

    def settings(self) -> list[Setting]:
        fields = (field for field in self._schema if field.name not in (INPUT, "doriax"))
        return [Setting(f.name, f.label, f.kind, self.values[f.name]) for f in fields]

    def add_action(self, name: str) -> None:
        if not name or name in self.actions:
            raise CommandError(f"There is an action {name!r} already" if name else "Give it a name")
        _check(name)
        self.bindings[name] = Action()

    def remove_action(self, name: str) -> None:
        """A built-in action gets its usual controls back."""
        self.bindings.pop(name, None)

    def bind(self, name: str, control: str, axis: Axis = "x") -> None:
        """Add a control, in place of its opposite. A `-` before its name subtracts it."""
        _check(name, control)
        held, bare = getattr(self.actions[name], axis), control.removeprefix("-")
        controls = [control if each.removeprefix("-") == bare else each for each in held]
        self._set_axis(name, axis, [*dict.fromkeys([*controls, control])])

    def unbind(self, name: str, control: str, axis: Axis = "x") -> None:
        held = getattr(self.actions[name], axis)
        self._set_axis(name, axis, [each for each in held if each != control])

    def save(self, editor: Editor) -> None:
        """Write it as one undo step, and have the editor take it up."""
        if self.changed:
            editor.do_in_project("Project Settings", [self.file_edit()])
            self._values_before, self._bindings_before = dict(self.values), dict(self.bindings)
            editor.reload()

    def file_edit(self) -> Edit:
        """Return the edit that puts the changed keys into the file as it is now."""
        data, text = self._read()
        parse_toml(text)
        try:
            self._edit(document := tomlkit.parse(text))
        except TOMLKitError as error:
            raise CommandError(f"{PROJECT_FILE} must be edited as text: {error}") from None
        if len(text := document.as_string()) > MAX_CHARACTERS:
            raise CommandError(f"{PROJECT_FILE} may have {MAX_CHARACTERS:,} characters at most")
        if not self._path.is_file():
            return CreateFile(self._path, text.encode())
        return WriteFile(self._path, data, spelled_like(data, text))

    def _read(self) -> tuple[bytes, str]:
        data = self._path.read_bytes() if self._path.is_file() else b""
        return data, decode_text(data, PROJECT_FILE, strict=True)

    def _set_axis(self, name: str, axis: Axis, controls: Sequence[str]) -> None:
        self.bindings[name] = replace(self.actions[name], **{axis: tuple(controls)})

    def _edit(self, document: MutableMapping[str, Any]) -> None:
        for name, value in self.values.items():
            if value != self._values_before[name]:
                _put(document, name, value)
        before = self._bindings_before
        if self.bindings == before:
            return
        if not isinstance(document.get(INPUT), MutableMapping):
            document[INPUT] = tomlkit.table(is_super_table=False)
        for name in before.keys() - self.bindings.keys():
            document[INPUT].pop(name, None)
        for name, action in self.bindings.items():
            if action != before.get(name):
                _put_action(document[INPUT], name, action)


def could_start(editor: Editor) -> bool:
    """Tell whether the current tab is a saved scene, other than the one that the game begins in."""
    start = editor.root / editor.editing.settings.scene
    return ".scene." in editor.name.lower() and editor.path != start


def set_start_scene(editor: Editor) -> None:
    """Have the game begin in the current tab's scene."""
    draft = SettingsDraft(editor.root)
    draft.set_setting("scene", editor.name)
    draft.save(editor)
    editor.notice = f"The game now starts with {editor.name}"


def _check(action: str, *controls: str) -> None:
    try:
        Input().bind(action, *controls)
    except ValueError as error:
        raise CommandError(str(error)) from None


def _put_action(table: MutableMapping[str, Any], name: str, action: Action) -> None:
    if isinstance(axes := table.get(name), MutableMapping):
        for axis, controls in ("x", action.x), ("y", action.y):
            if controls or axis in axes:
                _put(table[name], axis, controls)
    elif action.y:
        (axes := tomlkit.inline_table()).update(x=[*action.x], y=[*action.y])
        table[name] = axes
    else:
        _put(table, name, action.x)


def _put(table: MutableMapping[str, Any], key: str, value: object) -> None:
    """A list is changed item by item, as its items may have lines and comments of their own."""
    if not isinstance(value, tuple):
        table[key] = value
    elif not isinstance(items := table.get(key), list):
        table[key] = [*value]
    else:
        changes = SequenceMatcher(None, [*map(str, items)], value, autojunk=False).get_opcodes()
        for kind, start, end, new_start, new_end in reversed(changes):
            if kind != "equal":
                for _ in range(start, end):
                    del items[start]
                for offset, item in enumerate(value[new_start:new_end]):
                    items.insert(start + offset, item)
