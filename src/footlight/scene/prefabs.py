"""Between a world and prefabs: loading, copying and snapshots are all these two steps."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from footlight.assets.prefab import Node, Prefab, mentioned_ids, part_ids, renumber
from footlight.assets.render_texture import private_outputs, with_private_outputs
from footlight.assets.scene_file import STATE
from footlight.core.data import references
from footlight.core.diagnostics import NOWHERE, Diagnostic, Diagnostics, Location, suggest
from footlight.core.fields import Nested, schema_of
from footlight.core.kinds import SILENT, ReadContext, ValidationError
from footlight.scene.components import Component, Environment, MeshComponent
from footlight.scene.overrides import PrefabUses
from footlight.scene.world import ROOT, World

_ENVIRONMENT = Nested(Environment)


def load(world: World, prefab: Prefab, report: Diagnostics) -> dict[int, list[Diagnostic]]:
    """Fill an empty world with a prefab's settings and entities, under their own ids.

    Return the faults that were reported for entities, by their places in `prefab.walk()`.
    """
    set_settings(world, prefab.settings, ReadContext(prefab.where, report))
    reserve_ids(world, nodes := list(prefab.walk()))
    rows, faults = _create_rows(world, prefab, ROOT, keep_ids=True), {}
    with report.capture() as found:
        for number, node in enumerate(nodes):
            earlier = len(found)
            _set_components(world, rows[number], node.components, ReadContext(node.where, report))
            if len(found) > earlier:
                faults[number] = found[earlier:]
    for fault in found:  # Again, for the caller's own capture.
        report.add(fault)
    report.retract(found)
    return faults


def set_settings(world: World, settings: Mapping[str, object], file: ReadContext) -> None:
    """Replace the environment, and the top-level keys that are only kept."""
    world.environment, report = Environment(), file.report
    world.unknown.pop(ROOT, None)
    for key, data in settings.items():
        reading = file.at(key)
        try:
            if key == "environment":
                world.environment = _ENVIRONMENT.convert(data, reading)
                continue
            if key != STATE:  # The engine takes that, when it runs the scene.
                _report_unknown("setting", key, suggest(key, ("environment", "entities")), reading)
        except ValidationError as invalid:
            report.error(reading.where, "bad-value", f"{key} {invalid}", fix=invalid.fix)
        world.unknown.setdefault(ROOT, {})[key] = data
    world.file = file.where.file


def use_components(world: World, kinds: Iterable[type[Component]], reading: ReadContext) -> None:
    """Make a world know these classes, and read the data that it has kept under their keys."""
    for kind in kinds:
        new = kind.key not in world.component_types
        world.use_component(kind)
        for row, kept in list(world.unknown.items()) if new else ():
            for key in [key for key in kept if key == kind.key and row != ROOT]:
                set_component(world, row, key, kept[key], reading.at(key))


def instantiate(world: World, prefab: Prefab, report: Diagnostics, parent: int = ROOT) -> list[int]:
    """Create a prefab's entities and return the rows of its top ones.

    They get new ids, and references among them follow. The caller calls `world.flush()` when
    scripts may start.
    """
    nodes = list(prefab.walk())
    rows = _create_rows(world, prefab, parent, keep_ids=False)
    ids = {node.id: world.ids[row] for node, row in zip(nodes, rows, strict=True) if node.id}
    given = dict.fromkeys(id for node in nodes for id in part_ids(node.components))
    ids |= {id: world.new_id() for id in given if id not in ids}
    private = private_outputs([node.components for node in nodes])
    for node, row in zip(nodes, rows, strict=True):
        data = renumber(node.components, lambda id: ids.get(id, id)) if ids else node.components
        data = with_private_outputs(data, private, world.ids[rows[0]])
        _set_components(world, row, data, ReadContext(node.where, report))
    return [row for row in rows if world.store.parent(row) == parent]


def create_nodes(
    world: World, prefab: Prefab, report: Diagnostics, parent: int = ROOT
) -> list[int]:
    """Like `instantiate`, under their own ids, which have been reserved."""
    rows = _create_rows(world, prefab, parent, keep_ids=True)
    for node, row in zip(prefab.walk(), rows, strict=True):
        _set_components(world, row, node.components, ReadContext(node.where, report))
    return [row for row in rows if world.store.parent(row) == parent]


def _create_rows(world: World, prefab: Prefab, parent: int, *, keep_ids: bool) -> list[int]:
    rows: list[int] = []
    pending = [(node, parent) for node in reversed(prefab.entities)]
    while pending:
        node, above = pending.pop()
        rows.append(world.create(node.name, above, node.id if keep_ids else None))
        if node.children:
            pending += [(child, rows[-1]) for child in reversed(node.children)]
    return rows


def _set_components(
    world: World, row: int, data: Mapping[str, object], reading: ReadContext
) -> None:
    for key, item in data.items():
        set_component(world, row, key, item, reading.at(key))


def reserve_ids(world: World, nodes: Iterable[Node]) -> None:
    """Keep new entities off the nodes' ids, and off those of deleted ones that they refer to."""
    for node in nodes:
        for id in node.id or 0, *mentioned_ids(node.components):
            world.reserve_id(id)


def set_component(world: World, row: int, key: str, data: object, reading: ReadContext) -> None:
    """Set a component from plain data. What cannot be read is reported, and kept for saving."""
    kind = world.component_types.get(key)
    try:
        if kind is not None:
            world.set(row, component := kind.kind().convert(data, reading))
            if kind is MeshComponent:
                world.mesh_places.note(row, component)
            if row in world.unknown:
                world.unknown[row].pop(key, None)
            return
        _report_unknown("component", key, _component_fix(world, key, data), reading)
    except ValidationError as invalid:
        reading.report.error(reading.where, "bad-value", f"{key} {invalid}", fix=invalid.fix)
    world.unknown.setdefault(row, {})[key] = data


def _component_fix(world: World, key: str, data: object) -> str:
    for owner, kind in world.component_types.items():
        if (field := schema_of(kind).fields.get(key)) is not None:
            with suppress(ValidationError):
                field.kind.convert(data, SILENT)
                return f"put it in its component, as in `{owner}: {{{key}: ...}}`"
    plugin = "name its plug-in in `plugins` or `modules` of footlight.toml; `setup` must add it"
    return suggest(key, [*world.component_types, "name", "children"], plugin)


def _report_unknown(what: str, key: str, fix: str, reading: ReadContext) -> None:
    message = f"no {what} is named {str(key)!r}; it is kept but has no effect"
    reading.report.warning(reading.where, "unknown-key", message, fix=fix)


def component_data(world: World, row: int, *, copying: bool = False) -> Mapping[str, object]:
    """Return all of an entity's components as plain data, by key."""
    return components_by_row(world, [row], copying=copying)[row]


def components_by_row(
    world: World, rows: Iterable[int], *, copying: bool = False
) -> dict[int, dict[str, object]]:
    """Like `component_data`, and quicker for many."""
    data: dict[int, dict[str, object]] = {row: {} for row in rows}
    for kind, table in world.tables.items():
        for row, encoded in table.encoded(kind, data.keys(), copying=copying):
            data[row][kind.key] = encoded
    for row in world.unknown.keys() & data.keys():
        data[row] |= {key: kept for key, kept in world.unknown[row].items() if key not in data[row]}
    return data


def capture(
    world: World, tops: Iterable[int], *, copying: bool = False, every_id: bool = False
) -> Prefab:
    """Return these entities with their descendants. Parts of prefabs become overrides.

    A part's id is kept if something refers to it, or with `every_id`.
    """
    tops = list(tops)
    rows = [row for top in tops for row in (top, *world.store.descendants(top))]
    uses = PrefabUses(world, rows)
    data = components_by_row(world, (r for r in rows if r not in uses.use_of), copying=copying)
    if changes := {row: uses.changes(row) for row in world.instances if row in data}:
        wanted = {*references([*data.values(), *changes.values()])}
        wanted.update(world.rows if every_id else ())
        for row, overrides in changes.items():
            uses.give_ids(row, overrides, wanted)
            data[row]["prefab"] = uses.component(row, overrides)
    children: dict[int, list[int]] = {}
    for row in data:
        children.setdefault(uses.holder(row), []).append(row)
    nodes: dict[int, Node] = {}
    for row in reversed(data):
        below = tuple([nodes[child] for child in children[row]]) if row in children else ()
        nodes[row] = Node(world.names[row], data[row], below, world.ids[row], _origin(world, row))
    return Prefab(tuple([nodes[top] for top in tops]))


def _origin(world: World, row: int) -> Location:
    """Return where an entity was written, as far as what may be at fault in it knows."""
    scripts, renderable = (
        world.scripts.attached.get(row),
        world.renderables.by_id.get(world.store.renderable(row)),
    )
    return scripts[0].entry.where if scripts else renderable.where if renderable else NOWHERE


def settings_data(world: World) -> dict[str, object]:
    """Return what `set_settings` takes."""
    settings = dict(world.unknown.get(ROOT, {}))
    if environment := _ENVIRONMENT.encode(world.environment):
        settings = {"environment": None} | settings | {"environment": environment}
    return settings


def snapshot(world: World, *, every_id: bool = False) -> Prefab:
    """Return the whole world, as `load` takes it."""
    entities = capture(world, world.store.children(ROOT), every_id=every_id).entities
    return Prefab(entities, settings_data(world))
