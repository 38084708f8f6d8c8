"""An entity's custom properties, as scripts reach them."""

from collections.abc import Iterator
from functools import partial
from typing import Any, TypeVar, cast

from footlight.core.data import EntityRef
from footlight.core.handles import row_of
from footlight.scene.properties import Properties, PropertySlot, PropertyTable, id_of
from footlight.scene.property import Property

P = TypeVar("P", bound=Property)


class PropertySet:
    """`entity.properties`: at most one of each type. It works before `scene.add` too."""

    def __init__(self, entity: Any, description: dict[str, Any]) -> None:
        self._entity, self._description = entity, description

    @property
    def _row(self) -> int:
        return row_of(self._entity)

    @property
    def _table(self) -> PropertyTable:
        table: PropertyTable = self._entity.scene.world.properties
        return table

    def add(self, new: P) -> P:
        """Attach a property. Raises ValueError if there is one of its type, or it is in use."""
        if not isinstance(new, Property):
            hint = f": write {new.__name__}()" if isinstance(new, type) else ""
            raise TypeError(f"a property is needed here, not {new!r}{hint}")
        entity, name, id = self._entity, type(new).__name__, id_of(type(new))
        if id in self.ids:
            raise ValueError(f"{entity} has a {name} already: get it, or remove it first")
        if getattr(new, "_slot", None) is not None and not new.options.shared:
            raise ValueError(f"this {name} belongs to another entity: add its replicate()")
        if self._row:
            self._table.add(self._row, new)
        else:
            self._description[Properties.key] = Properties(self._described() | {id: new})
        return new

    def get(self, kind: type[P]) -> P | None:
        """Return the property of that type: the object itself, so changes to it are kept."""
        if not (row := row_of(self._entity)):
            item = self._described().get(id_of(kind))
            return cast("P", item) if isinstance(item, Property) else None
        table = self._table
        slot = table.slots.get(row, {}).get(table.register_type(kind))
        return None if slot is None else cast("P | None", self._ready(slot))

    def remove(self, kind: type[Property] | str) -> None:
        """Detach the property of that type or id, if there is one."""
        id = kind if isinstance(kind, str) else id_of(kind)
        if self._row:
            self._table.discard(self._row, id)
        else:
            rest = {key: item for key, item in self._described().items() if key != id}
            self._description[Properties.key] = Properties(rest)

    @property
    def ids(self) -> list[str]:
        """Of all that it has, those of unknown types too."""
        row = self._row
        held = self._table.slots.get(row, {}) if row else self._described()
        return list(map(str, held))

    def data(self, id: str) -> Any:
        """Return a copy of a property's values as plain data, or None. It needs no class."""
        return self._table.data(self._row, id)

    def __contains__(self, kind: type[Property] | str) -> bool:
        return (kind if isinstance(kind, str) else id_of(kind)) in self.ids

    def __iter__(self) -> Iterator[Property]:
        """Go over those whose classes are known."""
        row = self._row
        slots = self._table.slots.get(row, {}) if row else {}
        items = [*map(self._ready, slots.values()), *self._described().values()]
        return (item for item in items if isinstance(item, Property))

    def _described(self) -> dict[str, object]:
        return dict(self._description.get(Properties.key, Properties()).entries)

    def _ready(self, slot: PropertySlot) -> Property | None:
        if slot.live is not None and slot.resolve is None:
            slot.resolve = partial(_resolve, self._entity.scene)
            slot.resolve(slot.live)
        return slot.live


def _resolve(scene: Any, item: Property) -> None:
    """Put wrappers and scripts in place of references. A dangling one is None, but is saved."""

    def live(value: Any, kind: Any) -> Any:
        if isinstance(value, EntityRef):
            row = scene.world.rows.get(value.id)
            wanted = kind.target if isinstance(kind.target, type) else None
            found = None if row is None else scene.view_as(row, wanted) or scene.wrap(row)
            return value if found is None and kind is not field.kind else found
        if type(value) is dict and hasattr(kind, "item"):
            value.update({key: live(inner, kind.item) for key, inner in value.items()})
        elif type(value) in (list, tuple) and hasattr(kind, "item"):
            items = [live(inner, kind.item) for inner in value]
            return value if items == list(value) else type(value)(items)
        return value

    for field in item.schema:
        before = getattr(item, field.name)
        vars(item)[field.name] = after = live(before, field.kind)
        if after is None and before is not None:
            item.kept[field.key] = field.kind.encode(before)
