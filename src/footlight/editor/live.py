"""A `World` as an `EntityTree`: the document's drawn copy, or the game during Play."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from footlight.assets.prefab import Node, Prefab
from footlight.core.diagnostics import Diagnostic, Diagnostics, Location, Revision
from footlight.core.fields import Nested
from footlight.core.kinds import ReadContext
from footlight.editor.tree import TOP, Components, EntityTree
from footlight.scene import prefabs
from footlight.scene.components import Environment
from footlight.scene.overrides import place_children
from footlight.scene.world import ROOT, World


class LiveTree(EntityTree):
    """A component's diagnostics stay in `report` until that component changes."""

    def __init__(self, world: World, report: Diagnostics, file: str) -> None:
        self.world = world
        self._report, self._reading = report, ReadContext(Location(file), report)
        self._faults: dict[int, dict[str, list[Diagnostic]]] = {}

    @property
    def structure(self) -> int:
        return self.world.structure

    @property
    def faulty(self) -> Collection[int]:
        """The entities of which a component has had a fault."""
        return self._faults.keys()

    def row(self, id: int) -> int:
        return ROOT if id == TOP else self.world.rows[id]

    def __contains__(self, id: int) -> bool:
        return id == TOP or id in self.world.rows

    def __len__(self) -> int:
        return len(self.world.rows)

    def name(self, id: int) -> str:
        return self.world.names[self.row(id)]

    def components(self, id: int) -> Components:
        if id == TOP:
            environment = Nested(Environment).encode(self.world.environment)
            return {"environment": environment, **self.world.unknown.get(ROOT, {})}
        return prefabs.component_data(self.world, self.row(id))

    def parent(self, id: int) -> int:
        return self.world.ids[self.world.store.parent(self.row(id))]

    def children(self, id: int) -> list[int]:
        return [self.world.ids[row] for row in self.world.store.children(self.row(id))]

    def has_children(self, id: int) -> bool:
        return bool(self.world.store.count_descendants(self.row(id), 1))

    def place(self, id: int) -> tuple[int, int]:
        parent = self.world.store.parent(row := self.row(id))
        return self.world.ids[parent], self.world.store.children(parent).index(row)

    def node(self, id: int) -> Node:
        return prefabs.capture(self.world, [self.row(id)]).entities[0]

    def new_id(self) -> int:
        return self.world.new_id()

    def rename(self, id: int, name: str) -> None:
        self.world.rename(self.row(id), name)

    def set_components(self, id: int, components: Components) -> None:
        self.change(id, self.components(id), components)

    def change(self, id: int, old: Components, new: Components) -> None:
        """Set the components that differ."""
        self._change(id, old, new)
        self.world.flush()

    def insert(self, node: Node, parent: int, index: int) -> None:
        self.fill([node], parent)
        assert node.id is not None
        self.move(node.id, parent, index)

    def load(self, prefab: Prefab, revision: Revision | None) -> None:
        """Fill an empty world. The places of what later edits bring have no revision."""
        edited = self._reading
        self._reading = ReadContext(edited.where._replace(revision=revision), self._report)
        self.change(TOP, {}, prefab.settings)
        self.fill(prefab.entities)
        self._reading = edited

    def fill(self, entities: Sequence[Node], parent: int = TOP) -> None:
        """Append entities whose nodes all have unused ids."""
        nodes, top = [], self.row(parent)
        pending = [(node, top) for node in reversed(entities)]
        while pending:
            node, above = pending.pop()
            nodes.append(node)
            row = self.world.create(node.name, above, node.id)
            if node.children:
                pending += [(child, row) for child in reversed(node.children)]
        for node in nodes:
            assert node.id is not None
            self._change(node.id, {}, node.components)
        self.world.flush()

    def remove(self, id: int) -> None:
        for gone in (id, *self.walk(id)) if self._faults else ():
            for faults in self._faults.pop(gone, {}).values():
                self._report.retract(faults)
        self.world.destroy(self.row(id))

    def move(self, id: int, parent: int, index: int) -> None:
        row, above = self.row(id), self.row(parent)
        others = self.world.store.children(above)
        if row in others:
            others.remove(row)
        self.world.set_parent(row, above, others[index] if index < len(others) else ROOT)

    def arrange(self, use: int, children: Iterable[int]) -> None:
        """Put a use's children under it, or under the parts that its overrides name."""
        world, row = self.world, self.row(use)
        for child in children:
            world.set_parent(self.row(child), row)
        for each in (row, *world.store.descendants(row)):
            if each in world.instances:
                place_children(world, each)

    def close(self) -> None:
        """Retract its diagnostics."""
        while self._faults:
            for faults in self._faults.popitem()[1].values():
                self._report.retract(faults)

    def _change(self, id: int, old: Components, new: Mapping[str, object]) -> None:
        world, row, reading = self.world, self.row(id), self._reading
        keys = [""] if id == TOP else [*new]
        if old and id != TOP:
            keys = [key for key in keys if key not in old or old[key] != new[key]]
            keys += old.keys() - new.keys()
        with self._report.capture() as faults:
            for key in keys:
                if id == TOP:
                    prefabs.set_settings(world, new, reading)
                elif key in new:
                    prefabs.set_component(world, row, key, new[key], reading.at(key))
                else:
                    world.unknown.get(row, {}).pop(key, None)
                    if key in world.component_types:
                        world.tables[world.component_types[key]].remove(row)
                if id in self._faults:
                    self._report.retract(self._faults[id].pop(key, ()))
                if faults:
                    self._faults.setdefault(id, {})[key] = faults.copy()
                    faults.clear()
