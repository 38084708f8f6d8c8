"""Choosing the camera that the game looks through, which is the active one with the lowest id."""

from collections.abc import Mapping

from footlight.editor.edits import SetComponents
from footlight.editor.session import Editor
from footlight.scene.cameras import covers_window
from footlight.scene.components import CameraComponent


def window_cameras(editor: Editor) -> list[int]:
    """Return the entities whose cameras would fill the window, with the one that does first."""
    world = editor.live.world
    cameras = world.enabled_rows(CameraComponent).items()
    ids = (world.ids[row] for row, each in cameras if each.active and covers_window(each))
    return sorted(id for id in ids if id in editor.tree)


def deactivations(editor: Editor, kept: int | None = None) -> list[SetComponents]:
    """Return the edits that switch off those cameras, but for one."""
    edits = []
    for id in window_cameras(editor):
        if id != kept:
            components = editor.tree.components(id)
            data = components.get(CameraComponent.key)
            camera = {**(data if isinstance(data, Mapping) else {}), "active": False}
            edits.append(SetComponents(id, {**components, CameraComponent.key: camera}))
    return edits


def make_main(editor: Editor, id: int) -> None:
    editor.do("Make Main Camera", deactivations(editor, id))
