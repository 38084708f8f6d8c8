"""The system that fills entities with the prefabs that they name, and refills them on a save."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import field

from footlight.assets.library import Library
from footlight.assets.memo import Handle
from footlight.assets.prefab import MAX_DEPTH, Prefab
from footlight.core.classes import dataclass
from footlight.core.diagnostics import Diagnostic
from footlight.scene.components import PrefabComponent
from footlight.scene.prefabs import instantiate
from footlight.scene.world import System, World

MAX_NESTED_ENTITIES = 2_000_000
Within = tuple[object, ...]
"""The sources of the prefabs that have made an entity, outermost first."""


@dataclass
class _Filling:
    handle: Handle[Prefab | None] | None
    prefab: Prefab | None
    within: Within
    size: int = 0
    reports: list[Diagnostic] = field(default_factory=list)


class Nesting(System):
    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table = world.table(PrefabComponent)
        self._fillings: dict[int, _Filling] = {}
        self._pending: OrderedDict[int, Within] = OrderedDict.fromkeys(self._table.rows, ())
        self._making: Within = ()
        self._size = 0
        self._table.changed.add(self._changed)
        world.settled.add(self._fill_pending)
        self._fill_pending()

    def update(self, dt: float) -> None:
        if self._pending:
            self.world.settled()

    def reloaded(self) -> None:
        for row, filling in self._fillings.items():
            old, new = filling.prefab, filling.handle.value if filling.handle else filling.prefab
            if old and new and not filling.reports and (new is old or new.entities == old.entities):
                filling.prefab = new
            elif new is not old:
                self._pending[row] = filling.within
        self.update(0.0)

    def close(self) -> None:
        for row in list(self._fillings):
            self._empty(row)
        self._table.changed.remove(self._changed)
        self.world.settled.remove(self._fill_pending)

    def _changed(self, row: int) -> None:
        self._pending[row] = self._making
        if row not in self._table.rows:
            del self._pending[row]
            self._empty(row)

    def _empty(self, row: int) -> None:
        if (filling := self._fillings.pop(row, None)) is not None:
            self._size -= filling.size
            self.library.report.retract(filling.reports)
            with self.world.sparing():
                for child in self.world.store.children(row):
                    if child in self.world.generated:
                        self.world.destroy(child)

    def _fill_pending(self) -> None:
        sizes: dict[Prefab, int] = {}
        while self._pending:
            row, within = self._pending.popitem(last=False)
            self._empty(row)
            component, report = self._table.rows[row], self.library.report
            if isinstance(source := component.source, str):
                handle = self.library.handle(Prefab, source, component.where)
                filling = _Filling(handle, handle.value, within)
            else:
                filling = _Filling(None, source, within)
            self._fillings[row] = filling
            if filling.prefab is None:
                continue
            with report.capture() as filling.reports:
                if source in within:
                    message = f"prefab {source!r} contains itself"
                    report.error(component.where, "cycle", message, fix="remove this reference")
                elif self._size + self._expansion(filling.prefab, sizes) > MAX_NESTED_ENTITIES:
                    message = f"prefabs expand to more than {MAX_NESTED_ENTITIES:,} entities"
                    report.error(component.where, "limit", message, fix="nest fewer of them")
                else:
                    filling.size = sum(1 for _ in filling.prefab.walk())
                    self._size += filling.size
                    self._making = (*within, source)
                    tops = instantiate(self.world, filling.prefab, report, row)
                    self._making = ()
                    self.world.generated.update(tops)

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
