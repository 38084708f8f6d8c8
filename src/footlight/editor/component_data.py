"""Reading and changing an entity's plain data, so that what is not changed keeps its spelling."""

from collections.abc import Mapping, Sequence

from footlight.core.fields import Nested
from footlight.core.kinds import SILENT, ValidationError
from footlight.editor.tree import Components
from footlight.scene.scripts import ScriptEntry, Scripts

PROPERTIES, SCRIPTS = "properties", "scripts"


def respelled(written: object, before: object, after: object) -> object:
    """Return `after`, keeping the `written` form of every value unchanged since `before`."""
    if before == after:
        return written
    if not (isinstance(before, dict) and isinstance(after, dict) and isinstance(written, Mapping)):
        return after
    result = {key: after[key] for key in written} if written.keys() == after.keys() else dict(after)
    for key, value in written.items():
        if (key in before) == (key in after):
            result[key] = respelled(value, before.get(key), after.get(key))
    return result


def script_entries(components: Components) -> list[ScriptEntry] | None:
    """Return an entity's scripts, or None if what it has under that key is not a list of them."""
    try:
        return list(Scripts.kind().convert(components.get(SCRIPTS), SILENT).entries)
    except ValidationError:
        return None


def with_scripts(components: Components, entries: Sequence[ScriptEntry]) -> Components:
    """Return the components with these scripts. Entries that stay keep their spelling."""
    written, old = components.get(SCRIPTS), script_entries(components) or []
    spelled = list(zip(old, written, strict=True)) if isinstance(written, list) else []
    encode = Nested(ScriptEntry).encode
    data = [next((d for e, d in spelled if e == entry), None) or encode(entry) for entry in entries]
    return {**components, SCRIPTS: data}


def properties_of(components: Components) -> Mapping[str, object]:
    data = components.get(PROPERTIES)
    return data if isinstance(data, Mapping) else {}
