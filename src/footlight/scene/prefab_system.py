"""The system that fills entities with the prefabs that they name, and keeps them up to date."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.prefab import MAX_DEPTH, Node, Prefab, overrides_of
from footlight.core.data import EntityRef, resolved
from footlight.core.diagnostics import Diagnostic, Diagnostics, suggest
from footlight.core.kinds import ReadContext, ValidationError
from footlight.scene.components import PrefabComponent
from footlight.scene.instances import (
    OWN_KEYS,
    PrefabInstance,
    PrefabParts,
    overridden,
)
from footlight.scene.merging import ComponentTypes, fields_of
from footlight.scene.overrides import destroy_parts, place_children
from footlight.scene.patching import WorldPatcher
from footlight.scene.prefab_edits import PrefabEdit, with_overrides
from footlight.scene.prefabs import create_nodes
from footlight.scene.world import SavedState, System, World

MAX_NESTED_ENTITIES = 2_000_000
Within = tuple[object, ...]
"""The sources of the prefabs that have made an entity, outermost first."""


@dataclass
class _Use:
    source: str | Prefab | None
    handle: CacheHandle[Prefab | None] | None
    within: Within
    filled: Prefab | None = None
    size: int = 0
    reports: list[Diagnostic] = field(default_factory=list)

    @property
    def prefab(self) -> Prefab | None:
        named = self.handle.value if self.handle else None
        return self.source if isinstance(self.source, Prefab) else named


@dataclass(frozen=True)
class ChildOrder(SavedState):
    """Of a use or a part, where that is not the order of the prefab's file."""

    key = "prefab"
    children: tuple[EntityRef, ...] = ()


class PrefabSystem(System):
    state, components = ChildOrder, (PrefabComponent,)

    while_paused = True
    assign_ids: Callable[[World, int, Sequence[str], dict[int, int]], dict[int, int]] | None = None
    """Chooses ids for a use's parts, from its id, their keys and the ids they have, by number."""

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table = world.table(PrefabComponent)
        self._uses: dict[int, _Use] = {}
        self._pending: OrderedDict[int, Within] = OrderedDict.fromkeys(self._table.rows, ())
        self._making: Within = ()
        self._size = 0
        self._table.changed.add(self._changed)
        world.flush.add(self.fill_pending)
        self.fill_pending()

    def update(self, dt: float) -> None:
        if self._pending:
            self.world.flush()

    def reloaded(self) -> None:
        for row, entry in self._uses.items():
            if entry.prefab is not entry.filled or entry.reports:
                self._pending[row] = entry.within
        self.update(0.0)

    def save_state(self) -> dict[int, ChildOrder]:
        world, states = self.world, {}
        for use, instance in world.instances.items():
            parts = set(instance.ids)
            for row in (use, *filter(None, map(world.rows.get, instance.ids))):
                ids = [world.ids[child] for child in world.store.children(row)]
                if len(ids) > 1 and not (parts.issuperset(ids) and ids == sorted(ids)):
                    states[row] = ChildOrder(tuple(map(EntityRef, ids)))
        return states

    def load_state(self, states: Mapping[int, ChildOrder]) -> None:
        world = self.world
        for row, order in states.items():
            for child in (world.rows.get(child.id) for child in order.children if child):
                if child is not None and world.store.parent(child) == row:
                    world.set_parent(child, row)

    def close(self) -> None:
        for row in list(self._uses):
            self._forget(row)
        self._table.changed.remove(self._changed)
        self.world.flush.remove(self.fill_pending)

    def fill_pending(self) -> None:
        """Fill the uses that are new, and carry into the others what has changed about them."""
        sizes: dict[Prefab, int] = {}
        parts: dict[Prefab, PrefabParts] = {}
        edits: dict[tuple[Prefab, Prefab], PrefabEdit] = {}
        while self._pending:
            row, within = self._pending.popitem(last=False)
            use, report, entry = (
                self._table.rows[row],
                self.library.report,
                self._uses.get(row),
            )
            if entry is None or entry.source != use.source:
                self._forget(row)
                named = isinstance(source := use.source, str)
                handle = self.library.handle(Prefab, str(source), use.where) if named else None
                entry = self._uses[row] = _Use(source, handle, within)
            self._size -= entry.size
            prefab, outdated = entry.prefab, entry.reports
            entry.filled, entry.size = prefab, 0
            with report.capture() as entry.reports:
                if prefab is None or not self._allowed(use, prefab, entry.within, sizes):
                    self._empty(row)
                else:
                    old = self.world.instances.get(row)
                    same = old if old is not None and old.parts.prefab is prefab else None
                    if prefab not in parts:
                        parts[prefab] = same.parts if same else PrefabParts(prefab)
                    entry.size = len(parts[prefab].nodes)
                    self._size += entry.size
                    around, self._making = self._making, (*entry.within, use.source)
                    intact = None if outdated else same
                    if new := intact and with_overrides(self.world, intact, use.overrides, report):
                        self._keep(row, new, old)
                    else:
                        edit = None
                        if old and (edit := edits.get(key := (old.parts.prefab, prefab))) is None:
                            edit = edits[key] = PrefabEdit(old.parts, parts[prefab], self.world)
                        self._fill(row, use, parts[prefab], edit, bool(outdated))
                    self._making = around
            report.retract(outdated)

    def _changed(self, row: int) -> None:
        self._pending[row] = self._making
        if row not in self._table.rows:
            del self._pending[row]
            self._forget(row)

    def _forget(self, row: int) -> None:
        if (entry := self._uses.pop(row, None)) is not None:
            self._size -= entry.size
            self.library.report.retract(entry.reports)
            self._empty(row)

    def _empty(self, use: int) -> None:
        if (instance := self.world.instances.get(use)) is not None:
            destroy_parts(self.world, use, set(instance.ids))
            del self.world.instances[use]

    def _allowed(
        self, use: PrefabComponent, prefab: Prefab, within: Within, sizes: dict[Prefab, int]
    ) -> bool:
        report = self.library.report
        if use.source in within:
            message = f"prefab {use.source!r} contains itself"
            report.error(use.where, "cycle", message, fix="remove this reference")
        elif self._size + self._expansion(prefab, sizes) > MAX_NESTED_ENTITIES:
            message = f"prefabs expand to more than {MAX_NESTED_ENTITIES:,} entities"
            report.error(use.where, "limit", message, fix="nest fewer of them")
        else:
            return True
        return False

    def _fill(
        self,
        row: int,
        use: PrefabComponent,
        parts: PrefabParts,
        edit: PrefabEdit | None,
        faulty: bool,
    ) -> None:
        """`edit` is given for a use that is filled already, and `faulty` if it had faults then."""
        world, report, old = self.world, self.library.report, self.world.instances.get(row)
        overrides = parts.overrides(use.overrides)
        if use.overrides:
            _report_unused(use, parts, reading := ReadContext(use.where, report))
            if old and edit:
                _report_redirected(use, old, parts, edit.matches, reading)
        kept = {n: old.ids[was] for n, was in edit.matches.items()} if old and edit else {}
        if self.assign_ids is not None:
            kept = self.assign_ids(world, world.ids[row], parts.keys, kept)
        ids = self._ids(use, parts, overrides, old, kept)
        new = PrefabInstance(parts, ids, overrides, world.component_types, world.ids[row])
        if old is None or edit is None:
            create_nodes(world, new.expected(), report, row)
        elif not faulty and edit.suffices(old, new):
            edit.apply(row, old, new, report)
        else:
            create_nodes(World(world.tables), expected := new.expected(), report)  # For its faults.
            destroy_parts(world, row, {*old.ids} - {node.id for node in expected.walk()})
            WorldPatcher(world, old.expected(), under=row).patch(expected)
        self._keep(row, new, old)

    def _keep(self, row: int, new: PrefabInstance, old: PrefabInstance | None) -> None:
        """Note what a use holds now, and put its children in their places."""
        world = self.world
        if row not in self._uses:  # A script that the edit stopped has destroyed it.
            return
        world.instances[row] = new
        place_children(world, row, old)
        # A part that is new may be one that a nested use puts under one of its own.
        for inner in world.store.descendants(row) if old and new.parts.referring else ():
            if inner in world.instances:
                place_children(world, inner)

    def _ids(
        self,
        use: PrefabComponent,
        parts: PrefabParts,
        overrides: Mapping[int, Mapping[str, Any]],
        old: PrefabInstance | None,
        ids: dict[int, int],
    ) -> tuple[int, ...]:
        """Return each part's id: the one that its override gives, that in `ids`, or a new one."""
        world, names = self.world, parts.names
        if not overrides:
            return tuple([ids.get(n) or world.new_id(name) for n, name in enumerate(names)])
        given: dict[int, Any] = {n: resolved(o["id"]) for n, o in overrides.items() if "id" in o}
        own, removed, used = {*(old.ids if old else ())}, parts.removed(overrides), set[int]()
        for number, id in given.items():
            created = number < len(parts.nodes) and number not in removed
            if id in used or (created and id in world.rows and id not in own):
                key = next(key for key in overrides[number] if key == "id")
                where = ReadContext(use.where, self.library.report).at(key).where
                message, fix = f"id {id} is already used", "remove it to be given one"
                self.library.report.error(where, "duplicate-name", message, fix=fix)
                given[number] = 0
            used.add(id)
            world.reserve_id(id)
        ids = {n: id for n, id in ids.items() if id not in used}
        return tuple([given.get(n) or ids.get(n) or world.new_id(k) for n, k in enumerate(names)])

    def _expansion(self, prefab: Prefab, sizes: dict[Prefab, int], depth: int = 0) -> int:
        """Return how many entities a prefab makes, with those that it names, and make none."""
        if prefab not in sizes and depth < MAX_DEPTH:
            sizes[prefab] = size = 0  # What a cycle leads back to counts as nothing.
            for node in prefab.walk():
                source = node.components.get(PrefabComponent.key)
                source = source.get("source") if isinstance(source, Mapping) else source
                if isinstance(source, str):
                    source = self.library.peek(Prefab, str(source))
                size += 1 + (
                    isinstance(source, Prefab) and self._expansion(source, sizes, depth + 1)
                )
            sizes[prefab] = size
        return sizes.get(prefab, 0)


def overridden_parts(
    use: PrefabComponent, library: Library, types: ComponentTypes, report: Diagnostics
) -> Iterator[Node]:
    """Yield the parts that a use's own overrides change, at any depth, for checking them."""
    source = library.get(Prefab, use.source) if isinstance(use.source, str) else use.source
    if source is None or not use.overrides:
        return
    _report_unused(use, parts := PrefabParts(source), reading := ReadContext(use.where, report))
    for key in filter(parts.by_order, use.overrides) if source.text else ():
        message = f"{str(key)!r} names a part by its order, so reordering the prefab redirects it"
        fix = _naming_by_id(parts, parts.numbers[key])
        report.warning(reading.at(key).where, "ambiguous-name", message, fix=fix)
    for number, override in parts.overrides(use.overrides).items():
        if number >= len(parts.nodes) or not override.keys() - {*OWN_KEYS}:
            continue
        data = dict(overridden(node := parts.nodes[number], override, types))
        if (
            nested := fields_of(PrefabComponent, data.pop("prefab", None))
        ) and "prefab" in override:
            data["prefab"] = {key: item for key, item in nested.items() if key == "source"}
            with suppress(ValidationError):
                own = {**data["prefab"], "overrides": overrides_of(override)}
                inner = PrefabComponent.kind().convert(own, reading)
                yield from overridden_parts(inner, library, types, report)
        yield Node(node.name, data, where=node.where)


def _report_unused(use: PrefabComponent, parts: PrefabParts, reading: ReadContext) -> None:
    """Warn of the overrides that would change a part which the prefab does not have."""
    for key, override in use.overrides.items():
        if key not in parts.numbers and override.keys() - {"id"} and "removed" not in override:
            name = repr(use.source) if isinstance(use.source, str) else "the prefab"
            message = f"{name} has no part {str(key)!r}; its override is kept but has no effect"
            fix = suggest(key, parts.numbers, "name a part by its id or its path of names")
            reading.report.warning(reading.at(key).where, "missing-entity", message, fix=fix)


def _report_redirected(
    use: PrefabComponent,
    old: PrefabInstance,
    parts: PrefabParts,
    matches: Mapping[int, int],
    reading: ReadContext,
) -> None:
    """Warn of the overrides whose paths lead to other parts since the prefab was edited."""
    moved = {was: number for number, was in matches.items()}
    for key, override in use.overrides.items():
        was, now = old.parts.numbers.get(key, -1), parts.numbers.get(key)
        if now is None or old.overrides.get(was) != override or moved.get(was) == now:
            continue
        if was in moved or now in matches:
            message = f"{str(key)!r} names another part, since its prefab has been edited"
            fix = _naming_by_id(parts, moved[was]) if was in moved else "remove this override"
            reading.report.warning(reading.at(key).where, "ambiguous-name", message, fix=fix)


def _naming_by_id(parts: PrefabParts, number: int) -> str:
    if id := parts.file_ids[number]:
        return f"write its id here, which is {id}"
    return f"give the part at {parts.nodes[number].where} an `id`, and write that here"
