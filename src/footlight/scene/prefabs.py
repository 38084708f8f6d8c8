"""Between a world and prefabs: loading, copying and snapshots are all these two steps."""

from collections.abc import Iterable, Mapping

from footlight.assets.prefab import Node, Prefab
from footlight.core.data import references, retarget
from footlight.core.diagnostics import NOWHERE, Diagnostics, Location, suggest
from footlight.core.fields import Nested, schema_of
from footlight.core.kinds import Misfit, Reading
from footlight.scene.components import Environment
from footlight.scene.world import ROOT, World

_ENVIRONMENT = Nested(Environment)
_WITHOUT_REFERENCES = frozenset({"transform", "mesh", "light", "camera"})
# A stray reference must not use up the ids that a file can hold.
_MAX_RESERVED = 1 << 30


def load(world: World, prefab: Prefab, report: Diagnostics) -> list[int]:
    """Fill an empty world with a prefab's settings and entities, under their own ids."""
    set_settings(world, prefab.settings, Reading(prefab.where, report))
    return instantiate(world, prefab, report, keep_ids=True)


def set_settings(world: World, settings: Mapping[str, object], file: Reading) -> None:
    """Replace the environment, and the top-level keys that are only kept."""
    world.environment, report = Environment(), file.report
    world.unknown.pop(ROOT, None)
    for key, data in settings.items():
        reading = file.at(key)
        try:
            if key == "environment":
                world.environment = _ENVIRONMENT.convert(data, reading)
                continue
            _report_unknown("setting", key, suggest(key, ("environment", "entities")), reading)
        except Misfit as misfit:
            report.error(reading.where, "bad-value", f"{key} {misfit}", fix=misfit.fix)
        world.unknown.setdefault(ROOT, {})[key] = data


def instantiate(
    world: World, prefab: Prefab, report: Diagnostics, parent: int = ROOT, *, keep_ids: bool = False
) -> list[int]:
    """Create a prefab's entities and return the rows of its top ones.

    Unless `keep_ids`, they get new ids, and references among them follow. The caller calls
    `world.settled()` when scripts may start.
    """
    nodes = list(prefab.walk())
    if keep_ids:
        reserve_ids(world, nodes)
    rows: list[int] = []
    pending = [(node, parent) for node in reversed(prefab.entities)]
    while pending:
        node, above = pending.pop()
        rows.append(world.create(node.name, above, node.id if keep_ids else None))
        pending += ((child, rows[-1]) for child in reversed(node.children))
    pairs = list(zip(nodes, rows, strict=True))
    ids = {node.id: world.ids[row] for node, row in pairs if node.id not in (None, world.ids[row])}
    for node, row in pairs:
        for key, data in node.components.items():
            moved = retarget(data, lambda id: ids.get(id, id)) if ids else data
            set_component(world, row, key, moved, Reading(node.where, report).at(key))
    return [row for row in rows if world.store.parent(row) == parent]


def reserve_ids(world: World, nodes: Iterable[Node]) -> None:
    """Keep new entities off the nodes' ids, and off those of deleted ones that they refer to."""
    highest = world.next_id - 1
    for node in nodes:
        highest = max(highest, node.id or 0)
        for key, data in node.components.items():
            if key not in _WITHOUT_REFERENCES:
                highest = max([highest, *(id for id in references(data) if id < _MAX_RESERVED)])
    world.next_id = highest + 1


def set_component(world: World, row: int, key: str, data: object, reading: Reading) -> None:
    """Set a component from plain data. What cannot be read is reported, and kept for saving."""
    kind = world.component_types.get(key)
    try:
        if kind is not None:
            world.set(row, kind.kind().convert(data, reading))
            world.unknown.get(row, {}).pop(key, None)
            return
        types = world.component_types
        owner = next((word for word, kind in types.items() if key in schema_of(kind).fields), None)
        fix = f"put it in its component, as in `{owner}: {{{key}: ...}}`" if owner else ""
        _report_unknown(
            "component", key, fix or suggest(key, [*types, "name", "children"]), reading
        )
    except Misfit as misfit:
        reading.report.error(reading.where, "bad-value", f"{key} {misfit}", fix=misfit.fix)
    world.unknown.setdefault(row, {})[key] = data


def _report_unknown(what: str, key: str, fix: str, reading: Reading) -> None:
    message = f"no {what} is named {str(key)!r}; it is kept but has no effect"
    reading.report.warning(reading.where, "unknown-key", message, fix=fix)


def component_data(world: World, row: int, *, copying: bool = False) -> Mapping[str, object]:
    """Return all of an entity's components as plain data, by key."""
    data = {
        kind.key: kind.kind().encode(component)
        for kind, table in world.tables.items()
        if (component := table.replica(row) if copying else table.get(row)) is not None
    }
    return data | {key: kept for key, kept in world.unknown.get(row, {}).items() if key not in data}


def capture(world: World, tops: Iterable[int], *, copying: bool = False) -> Prefab:
    """Return these entities with their descendants."""
    entities = []
    for top in tops:
        nodes: dict[int, Node] = {}
        for row in reversed([top, *world.store.descendants(top)]):
            children = (nodes[c] for c in world.store.children(row) if c not in world.generated)
            data = component_data(world, row, copying=copying)
            nodes[row] = Node(
                world.names[row], data, tuple(children), world.ids[row], _origin(world, row)
            )
        entities.append(nodes[top])
    return Prefab(tuple(entities))


def _origin(world: World, row: int) -> Location:
    """Return where an entity was written, as far as what may be at fault in it knows."""
    scripts, look = world.scripts.attached.get(row), world.looks.by_id.get(world.store.look(row))
    return scripts[0].entry.where if scripts else look.where if look else NOWHERE


def settings_data(world: World) -> dict[str, object]:
    """Return what `set_settings` takes."""
    settings = dict(world.unknown.get(ROOT, {}))
    if environment := _ENVIRONMENT.encode(world.environment):
        settings = {"environment": None} | settings | {"environment": environment}
    return settings


def snapshot(world: World) -> Prefab:
    """Return the whole world, as `load` takes it."""
    tops = (row for row in world.store.children(ROOT) if row not in world.generated)
    return Prefab(capture(world, tops).entities, settings_data(world))
