"""Commands that set fields of one entity's component, for handles and brushes."""

from collections.abc import Hashable, Mapping
from typing import cast

from footlight.api.gizmos import Drag, Handle, Values
from footlight.core.fields import schema_of
from footlight.core.kinds import SILENT
from footlight.core.settings import clamped
from footlight.editor.component_data import respelled
from footlight.editor.edits import SetComponents
from footlight.editor.sections import title_of
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError


def drag(editor: Editor, id: int, handle: Handle, to: Drag) -> None:
    """Move one of the handles in `editor.gizmos(id)` onto a ray.

    Pass the same handle throughout a drag, which is then one step of undo.
    """
    set_fields(
        editor, f"Change {title_of(handle.field)}", id, handle.key, handle.dragged(to), handle
    )


def set_fields(
    editor: Editor, name: str, id: int, key: str, values: Values, merge: Hashable = None
) -> None:
    """Numbers are clamped to their ranges, and the other fields keep their spelling."""
    if id not in editor.tree or key not in (components := editor.tree.components(id)):
        return
    component = editor.live.world.component_types[key]
    kind, fields = component.kind(), schema_of(component).fields
    try:
        old = kind.convert(components[key], SILENT)
        limited = {n: clamped(fields[n].kind, v) if n in fields else v for n, v in values.items()}
        data = respelled(components[key], kind.encode(old), kind.encode(old.changed(**limited)))
    except (ValueError, TypeError) as error:
        raise CommandError(str(error)) from None
    editor.do(name, [SetComponents(id, {**components, key: data})], merge=merge)


def set_data(editor: Editor, name: str, id: int, key: str, data: Values, merge: Hashable) -> None:
    """Like `set_fields`, for values that are plain data already, which are not copied or checked.

    An empty one is left out.
    """
    written = (components := editor.tree.components(id))[key]
    if not isinstance(written, Mapping):
        kind = editor.live.world.component_types[key].kind()
        written = cast("Values", kind.encode(kind.convert(written, SILENT)))
    new = {field: value for field, value in {**written, **data}.items() if data.get(field, True)}
    if any(written.get(field) != new.get(field) for field in data):
        editor.do(name, [SetComponents(id, {**components, key: new})], merge=merge)
