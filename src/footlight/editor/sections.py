"""The model behind the Properties panel: the selection's sections, and edits to them."""

import re
import secrets
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from footlight.core.data import resolved
from footlight.core.fields import Nested, Record, Schema, schema_of
from footlight.core.garbage import collection_paused
from footlight.core.kinds import SILENT, Kind, ValidationError
from footlight.core.settings import Form, Setting, merged, shown
from footlight.editor.component_data import (
    PROPERTIES,
    SCRIPTS,
    properties_of,
    respelled,
    script_entries,
    with_scripts,
)
from footlight.editor.edits import SetComponents
from footlight.editor.effective import IN_EFFECT, value_in_effect
from footlight.editor.mixed_values import (
    Editable,
    distinct,
    distinct_transforms,
    representatives,
    values_of,
)
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, CommandError, Components
from footlight.scene.components import Enabled, Environment, Transform
from footlight.scene.properties import fill, packed
from footlight.scene.property import SHARED, Property
from footlight.scene.scripts import ScriptEntry

ENVIRONMENT = "environment"


class Part(NamedTuple):
    """A component; or with `item` a custom property by its id, or a script by its index."""

    key: str
    item: str | int | None = None


@dataclass
class Section:
    """A part that all the selected entities have."""

    part: Part
    title: str
    settings: list[Setting] = field(default_factory=list)
    kept: Mapping[str, object] = field(default_factory=dict)
    """Data that matches no field, as it was read."""
    known: bool = True
    entry: ScriptEntry | None = None
    mixed_parts: dict[str, list[bool]] = field(default_factory=dict)
    """For each mixed vector, which of its numbers differ."""


def title_of(key: str) -> str:
    return re.sub(r"(?<=\w)([23])d$", r" \1D", str(key).replace("_", " ").capitalize())


def targets(editor: Editor) -> Sequence[int]:
    """Return what the panel edits: the selection, or else the scene's own settings."""
    return editor.selection or (TOP,)


def sections(editor: Editor) -> list[Section]:
    """Return a section for each part that every selected entity has, in the last one's order."""
    reader = _Reader(editor)
    entities = list(map(editor.tree.components, reversed(targets(editor))))
    found = []
    for part in _parts(entities[0], top=not editor.selection):
        if all(_has(components, part, entities[0]) for components in entities[1:]):
            # Most of a large selection are alike in all but their transforms.
            placed = part.key == Transform.key and editor.selection
            few = distinct_transforms(editor) if placed else distinct(entities, part.key)
            found.append(reader.section(part, few))
    return found


def change(editor: Editor, part: Part, identifier: str, value: Any, merge: Hashable = None) -> None:
    """Set one setting on all the selected entities. A function is given each one's old value.

    `IN_EFFECT` switches an optional field on, with the value that each entity has without it.
    """

    def edit(editable: Editable, id: int) -> None:
        if identifier not in (old := values_of(editable)):
            raise CommandError(f"There is no setting {identifier!r} here")
        if (new := value(old[identifier]) if callable(value) else value) is IN_EFFECT:
            setting = next(each for each in editable.settings() if each.identifier == identifier)
            new = value_in_effect(editor, id, part.key, setting)
        editable.set_setting(identifier, new)

    _rewrite(editor, f"Change {title_of(identifier)}", part, edit, merge)


def forget(editor: Editor, part: Part, key: str) -> None:
    """Remove a value that matches no field."""
    _rewrite(editor, f"Remove {key}", part, lambda editable, _: editable.kept.pop(key, None), None)


def missing_components(editor: Editor) -> list[str]:
    """Return the keys of the components that some selected entity lacks."""
    own_controls = PROPERTIES, SCRIPTS, Enabled.key
    keys = (key for key in editor.live.world.component_types if key not in own_controls)
    entities = [editor.tree.components(id) for id in editor.selection]
    return [key for key in keys if any(key not in components for components in entities)]


def add_component(editor: Editor, key: str) -> None:
    kind = editor.live.world.component_types[key]
    blank = kind.kind().encode(kind())
    entities = ((id, editor.tree.components(id)) for id in editor.selection)
    edits = (SetComponents(id, {**old, key: blank}) for id, old in entities if key not in old)
    editor.do(f"Add {title_of(key)}", edits)


def remove(editor: Editor, part: Part) -> None:
    """Take a component, a custom property or a script off the selected entities."""

    def without(components: Components) -> Components:
        rest: object = None
        if isinstance(part.item, int):
            entries = script_entries(components) or []
            del entries[part.item : part.item + 1]
            rest = with_scripts(components, entries)[SCRIPTS]
        elif part.item is not None:
            rest = {id: data for id, data in properties_of(components).items() if id != part.item}
        changed = {**components, part.key: rest}
        return {key: data for key, data in changed.items() if key != part.key or rest}

    what = "Script" if isinstance(part.item, int) else "Property" if part.item else part.key
    edits = (SetComponents(id, without(editor.tree.components(id))) for id in targets(editor))
    editor.do(f"Remove {title_of(what)}", edits)


def missing_properties(editor: Editor) -> list[type[Property]]:
    """Return the titled types that every selected entity may take and some lack, by title."""
    kinds = (k for k in editor.property_types().values() if k.options.title and k.options.saved)
    entities = [properties_of(editor.tree.components(id)) for id in editor.selection]
    lacking = (k for k in kinds if any(k.options.id not in held for held in entities))
    return sorted((k for k in lacking if _valid(editor, k)), key=lambda k: k.options.title)


def add_property(editor: Editor, id: str) -> None:
    kind = next((k for k in missing_properties(editor) if k.options.id == id), None)
    if kind is None:
        raise CommandError(f"The selection cannot take a property {id!r}")
    edits = []
    for entity in editor.selection:
        old = editor.tree.components(entity)
        if not properties_of(old) and resolved(old.get(PROPERTIES)):
            raise CommandError(f"Fix or remove the properties of {editor.tree.label(entity)} first")
        group = {SHARED: f"g{secrets.token_hex(4)}"} if kind.options.shared else {}
        held = dict(properties_of(old))
        held.setdefault(id, packed(kind()) | group)
        edits.append(SetComponents(entity, {**old, PROPERTIES: held}))
    editor.do(f"Add {kind.options.title}", edits)


def replicated(editor: Editor, components: Components) -> Components:
    """Return components as a copy of their entity gets them."""
    if PROPERTIES not in components:
        return components
    copies: dict[str, object] = {}
    for id, data in properties_of(components).items():
        item = _Reader(editor).property(id, data)
        if item is None or (item.options.shared and item.options.copied):
            copies[id] = data
        elif (twin := item.replicate()) is not None:
            copies[id] = data if twin == item else packed(twin)
    if copies == properties_of(components):
        return components
    return {k: v for k, v in {**components, PROPERTIES: copies}.items() if v or k != PROPERTIES}


def _valid(editor: Editor, kind: type[Property]) -> bool:
    scene, live = editor.engine.scene, editor.live
    try:
        return all(kind.valid_node(scene.wrap(live.row(id))) for id in editor.selection)
    except Exception as error:
        editor.report_hook(error)
        return False


def _parts(components: Components, top: bool) -> Iterator[Part]:
    if top:
        yield from map(Part, dict.fromkeys([ENVIRONMENT, *components]))
        return
    last: list[Part] = []
    for key, data in components.items():
        if key == PROPERTIES and (isinstance(data, Mapping) or resolved(data) is None):
            last[:0] = (Part(key, id) for id in properties_of(components))
        elif key == SCRIPTS and (entries := script_entries(components)) is not None:
            last += (Part(key, index) for index in range(len(entries)))
        elif key != Enabled.key or not isinstance(resolved(data), bool):
            yield Part(key)
    yield from last


def _has(components: Components, part: Part, model: Components) -> bool:
    if not isinstance(part.item, int):
        return part.item in properties_of(components) if part.item else part.key in components
    mine, theirs = (
        [(entry.path, entry.class_name) for entry in (script_entries(c) or [])[part.item :][:1]]
        for c in (components, model)
    )
    return mine == theirs


@collection_paused()
def _rewrite(
    editor: Editor, name: str, part: Part, edit: Callable[[Editable, int], object], merge: Hashable
) -> None:
    reader, tree = _Reader(editor), editor.tree
    changed: dict[int, Components] = {}
    for id in _with_sharers(editor, part):
        components = tree.components(id)
        if (editable := reader.editable(part, components)) is None:
            continue
        try:
            before = editable.pack()
            edit(editable, id)
            if (after := editable.pack()) == before:
                continue
            if part.item is None:
                data = respelled(components.get(part.key), before, after)
                changed[id] = {**components, part.key: data}
            else:
                changed[id] = reader.stored(part, components, editable)
        except (ValueError, TypeError) as error:
            raise CommandError(str(error)) from None
    editor.do(name, (SetComponents(*pair) for pair in changed.items()), merge=merge)


def _with_sharers(editor: Editor, part: Part) -> Sequence[int]:
    """Return the targets, and for a shared property every other entity that shares it."""

    def group(id: int) -> object:
        data = properties_of(editor.tree.components(id)).get(str(part.item))
        return str(data.get(SHARED, "")) if isinstance(data, Mapping) else ""

    groups = set(map(group, targets(editor))) - {""} if part.key == PROPERTIES else set()
    others = (id for id in editor.tree.walk() if group(id) in groups) if groups else ()
    return list(dict.fromkeys([*targets(editor), *others]))


class _Reader:
    """Converts between an entity's plain data and `Editable` objects."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def section(self, part: Part, entities: Sequence[Components]) -> Section:
        first = entities[0]
        entry = (script_entries(first) or [])[part.item] if isinstance(part.item, int) else None
        editables = [self.editable(part, components) for components in entities]
        section = Section(part, self._title(part, entry), entry=entry)
        if editables[0] is None:
            data = properties_of(first)[str(part.item)] if part.item else first.get(part.key)
            section.known = False
            section.kept = data if isinstance(data, Mapping) else {"value": data}
            return section
        known: list[Any] = [editable for editable in editables if editable is not None]
        try:
            section.settings = shown(merged(representatives(known)))
            section.kept = editables[0].kept
        except Exception as error:
            self._editor.report_hook(error)
        if part.key == "prefab":  # Its overrides are edited on the parts.
            section.settings = [each for each in section.settings if each.identifier != "overrides"]
        # The shorthand field comes first, even before those of a base class.
        main = getattr(self._editor.live.world.component_types.get(part.key), "shorthand", "")
        section.settings.sort(key=lambda setting: not main or setting.identifier != main)
        for setting in section.settings:
            if setting.mixed and setting.kind == "vector":
                name = setting.identifier
                values = (each[name] for each in map(values_of, known) if name in each)
                section.mixed_parts[name] = [len(set(p)) > 1 for p in zip(*values, strict=True)]
        section.known = entry is None or self._schema(entry) is not None
        return section

    def editable(self, part: Part, components: Components) -> Editable | None:
        if isinstance(part.item, int):
            entry = (script_entries(components) or [])[part.item]
            schema = self._schema(entry) or Schema("", ())
            return Form(schema, entry.properties, defaults=True)
        if part.item is not None:
            return self.property(part.item, properties_of(components).get(part.item))
        if (kind := self._kind(part.key)) is None:
            return None
        data = components.get(part.key)
        if type(data) is dict and type(kind) is Nested and schema_of(kind.type).copyable:
            return Form(schema_of(kind.type), data)
        try:
            record: Record = kind.convert(data, SILENT)
        except ValidationError:
            return None
        return Form(schema := schema_of(type(record)), schema.encode(record, record.kept))

    def property(self, id: str, data: object) -> Property | None:
        kind = self._editor.live.world.properties.types.get(id)
        if kind is None:
            return None
        try:
            fill(item := kind(), data, SILENT)
        except Exception:
            # The drawn world has reported it.
            return None
        return item

    def stored(self, part: Part, components: Components, editable: Editable) -> Components:
        """Return the components with the edited values in that script or property."""
        if isinstance(part.item, int):
            entries = script_entries(components) or []
            entries[part.item] = replace(entries[part.item], properties=editable.pack())
            return with_scripts(components, entries)
        assert isinstance(editable, Property)
        held = properties_of(components)
        old = held[str(part.item)]
        group = {SHARED: old[SHARED]} if isinstance(old, Mapping) and SHARED in old else {}
        return {**components, PROPERTIES: {**held, str(part.item): packed(editable) | group}}

    def _kind(self, key: str) -> Kind | None:
        if not self._editor.selection:
            return Nested(Environment) if key == ENVIRONMENT else None
        component = self._editor.live.world.component_types.get(key)
        return None if component is None else component.kind()

    def _schema(self, entry: ScriptEntry) -> Schema | None:
        return self._editor.catalog.schema(entry) if entry.path else None

    def _title(self, part: Part, entry: ScriptEntry | None) -> str:
        if entry is not None:
            return entry.class_name or entry.path.rpartition("/")[2] or "No script chosen"
        if part.item is None:
            return title_of(part.key)
        kind = self._editor.live.world.properties.types.get(str(part.item))
        return str(part.item) if kind is None else kind.options.title or kind.__name__
