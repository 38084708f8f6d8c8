"""Which settings differ within a selection, found by reading only a few of its entities whole."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from footlight.core.settings import Form, Setting
from footlight.editor.poses import Poses, column, keys_of
from footlight.editor.session import Editor
from footlight.editor.tree import Components


class Editable(Protocol):
    """One entity's values for a section."""

    kept: dict[str, object]

    def settings(self) -> Sequence[Setting]: ...
    def set_setting(self, identifier: str, value: Any) -> None: ...
    def pack(self) -> dict[str, object]: ...


def values_of(editable: Editable) -> Mapping[str, Any]:
    """Return the value of each setting. A form has them without making its settings."""
    if isinstance(editable, Form):
        return editable.values
    return {setting.identifier: setting.value for setting in editable.settings()}


def _unused(editable: Editable) -> set[str]:
    if isinstance(editable, Form):
        return set(editable.unused())
    return {setting.identifier for setting in editable.settings() if setting.unused}


def representatives(editables: list[Any]) -> list[Any]:
    """Return the first, and enough of the others to show which settings are mixed, or apply."""
    chosen, first = editables[:1], values_of(editables[0])
    alike, unused = list(first), _unused(editables[0])
    for editable in editables[1:]:
        values = values_of(editable)
        still = [name for name in alike if name in values and values[name] == first[name]]
        applying = unused and unused - _unused(editable)
        if len(still) < len(alike) or values.keys() != first.keys() or applying:
            chosen.append(editable)
            unused = unused - applying
            alike = [name for name in alike if name in still or name not in values]
    return chosen


def distinct(entities: list[Components], key: str) -> list[Components]:
    if len(entities) == 1:
        return entities
    return list({repr(components.get(key)): components for components in entities}.values())


def distinct_transforms(editor: Editor) -> list[Components]:
    """Return the last selected entity, and enough others to show which numbers are mixed."""
    live, store, last = editor.live, editor.live.world.store, editor.selection[-1]
    rows = [live.row(last), *filter(store.placed, map(live.row, editor.selection))]
    keys = keys_of(store, rows)
    values = np.hstack([*Poses.read(store, keys), column(store, "visible", keys, 1)])
    numbers = sorted({0, *(values != values[0]).argmax(axis=0).tolist()})
    # During a drag, only the drawn world has the new values.
    read = live.components if editor.drag_step else editor.tree.components
    return [read(live.world.ids[rows[number]]) for number in numbers]
