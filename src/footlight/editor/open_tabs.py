"""Which tabs were open, and their cameras, kept from one start of the editor to the next."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from footlight.core.diagnostics import ContentError
from footlight.core.vectors import Vec3
from footlight.editor.camera import ViewportCamera
from footlight.editor.private_files import read_private, write_private
from footlight.editor.session import Editor
from footlight.editor.tab import Tab
from footlight.editor.tree import CommandError

FILE = "tabs.json"
_UNUSABLE = ValueError, LookupError, TypeError, AttributeError


def remember_tabs(editor: Editor) -> None:
    cameras = {tab.name: tab.camera and _camera_data(tab.camera) for tab in editor.tabs if tab.name}
    write_private(editor.root, FILE, {"current": editor.name, "tabs": cameras})


def reopen_tabs(editor: Editor, *, keep_current: bool) -> None:
    """Open the remembered tabs in an editor that has just started, as far as they can be read."""
    data, first, tabs = read_private(editor.root, FILE), editor.tab, list[Tab]()
    cameras = data.get("tabs")
    for name, camera in cameras.items() if isinstance(cameras, dict) else ():
        try:
            if not (editor.root / name).is_file():
                continue
            tab = editor.find_tab(Path(name)) or editor.read_tab(Path(name))
        except (CommandError, ContentError, OSError) as error:
            editor.notice = str(error).partition("\n")[0]
            continue
        if tab not in tabs:
            tabs.append(tab)
            editor.tabs[:] = dict.fromkeys([*tabs, first])
            with suppress(*_UNUSABLE):
                tab.camera = _camera(camera)
    if tabs and not keep_current:
        editor.switch(next((tab for tab in tabs if tab.name == data.get("current")), tabs[0]))
        if first not in tabs:
            editor.close_tab(first)


def _camera_data(camera: ViewportCamera) -> dict[str, object]:
    return {name: [*v] if isinstance(v, Vec3) else v for name, v in vars(camera).items()}


def _camera(data: dict[str, Any]) -> ViewportCamera:
    camera = ViewportCamera()
    for name, usual in vars(camera).items():
        value = data.get(name, usual)
        setattr(camera, name, Vec3(*value) if isinstance(usual, Vec3) else type(usual)(value))
    return camera
