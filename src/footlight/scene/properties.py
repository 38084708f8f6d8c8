"""The `properties` component: data by id, which becomes an object once its class is known."""

import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar
from weakref import WeakValueDictionary

from footlight.core.data import resolved
from footlight.core.diagnostics import NOWHERE, Diagnostic, Diagnostics, Location, suggest
from footlight.core.kinds import SILENT, Kind, ReadContext, ValidationError
from footlight.scene.components import Component
from footlight.scene.property import SHARED, VERSION, Property, refuse_clash
from footlight.scene.tables import Table


class Properties(Component):
    """Application data, by the id of its type."""

    key = "properties"
    icon = "tag"
    presets: ClassVar = {}
    entries: Mapping[str, Annotated[object, Kind()]] = field(default_factory=dict, hash=False)
    """Plain data; on the way in, `Property` objects too."""

    @classmethod
    def kind(cls) -> Kind:
        return _ById()


class _ById(Kind):
    def convert(self, value: object, reading: ReadContext | None = None) -> Properties:
        if isinstance(value, Properties):
            return value
        given = [value] if isinstance(value, Property) else value
        if isinstance(given, list | tuple) and all(isinstance(p, Property) for p in given):
            value = {id_of(type(item)): item for item in given}
            if len(value) < len(given):
                raise ValidationError("at most one property of a type", given)
        if not isinstance(value, Mapping) and resolved(value) is not None:
            raise ValidationError("data by id, such as {glow: {strength: 2}}", resolved(value))
        entries = dict(value) if isinstance(value, Mapping) else {}
        return Properties(entries, where=reading.where if reading else NOWHERE)

    def encode(self, value: Properties) -> object:
        return dict(value.entries)


def id_of(kind: type[Property]) -> str:
    if not (isinstance(kind, type) and issubclass(kind, Property) and kind is not Property):
        raise TypeError(f"a class derived from fl.Property is needed here, not {kind!r}")
    if not kind.options.id:
        raise TypeError(f'{kind.__name__} needs an id: class {kind.__name__}(..., id="abcd")')
    return kind.options.id


def packed(item: Property) -> dict[str, object]:
    """Return a property as it is saved: with its version, unless that is the first."""
    version = max(item.options.version, getattr(item, "_saved_version", 1))
    return ({VERSION: version} if version > 1 else {}) | item.pack()


def fill(item: Property, data: object, reading: ReadContext) -> None:
    """Migrate saved data to the class's version and unpack it, or raise `ValidationError`."""
    if not isinstance(data, Mapping) and resolved(data) is not None:
        raise ValidationError("keys and values", resolved(data))
    values = dict(data) if isinstance(data, Mapping) else {}
    values.pop(SHARED, None)
    version, present = resolved(values.pop(VERSION, 1)), item.options.version
    if type(version) is not int or version < 1:
        raise ValidationError("a version from 1 up", version)
    if version > present:
        message = f"{item.schema.name} was saved at version {version}, and its class has {present}"
        reading.report.warning(reading.where, "unsupported", message, fix="update the class")
    elif version < present:
        plain: Any = resolved(values)
        for step in range(version, present):
            plain = item.migrate(plain, step)
        # What the migration left alone keeps its spelling and its line.
        same = {k: v for k, v in values.items() if k in plain and plain[k] == resolved(v)}
        values = same | {key: value for key, value in plain.items() if key not in same}
    item.unpack(values, reading)
    item._saved_version = version


@dataclass(eq=False)
class PropertySlot:
    """One property. Entities that share it hold the same slot."""

    id: str
    data: object
    """As it was read; `live` speaks for it once there is one."""
    where: Location = NOWHERE
    group: str = ""
    """What its sharers have in common, in files."""
    live: Property | None = None
    holders: int = 0
    resolve: Callable[[Property], None] | None = None
    """Turns its entity references into wrappers, once a script has asked for it."""
    faults: list[Diagnostic] = field(default_factory=list)

    def current(self) -> object:
        if self.live is None:
            return self.data
        return packed(self.live) | ({SHARED: self.group} if self.group else {})


class PropertyTable(Table[Properties]):
    """Each scene has its own property classes, so that scenes cannot disturb each other."""

    def __init__(self) -> None:
        super().__init__()
        self.slots: dict[int, dict[str, PropertySlot]] = {}
        self.holders = self.slots
        self.types: dict[str, type[Property]] = {}
        self._report = Diagnostics()
        self._complete = False
        self._groups: WeakValueDictionary[tuple[str, str], PropertySlot] = WeakValueDictionary()

    def register(self, kinds: Iterable[type[Property]], report: Diagnostics) -> None:
        """Take a project's classes, moving live properties to reloaded ones in place.

        From now on the data's faults, unknown ids too, stand in `report` as warnings.
        Raises ValueError, and changes nothing, if two classes have one id.
        """
        given: dict[str, type[Property]] = {}
        for kind in kinds:
            refuse_clash(given.setdefault(kind.options.id, kind), kind)
        stale = {id for id, kind in given.items() if self.types.get(id) is not kind}
        moved = report is not self._report
        if stale or moved:
            slots = self._every_slot()
            for slot in slots if moved else ():
                self._retract(slot)
            self._report, self._complete = report, True
            self.types |= given
            for slot in slots:
                if moved or slot.id in stale:
                    self._read(slot, slot.current())
            self._join_groups()

    def register_type(self, kind: type[Property]) -> str:
        """Return a class's id, knowing the class from now on; raise ValueError if it is taken."""
        id = id_of(kind)
        if id in self.types:
            refuse_clash(self.types[id], kind)
        else:
            self.types[id] = kind
            for slot in self._every_slot():
                if slot.id == id:
                    self._read(slot, slot.data)
            self._join_groups()
        return id

    def data(self, row: int, id: str) -> Any:
        """Return a property's present values as dicts, lists, numbers and text, or None."""
        slot = self.slots.get(row, {}).get(id)
        if slot is None:
            return None
        data = resolved(slot.data if slot.live is None else slot.live.pack())
        return {} if data is None else data

    def value(self, row: int, id: str, name: str) -> Any:
        """Return one value of `data`, or raise KeyError."""
        slot = self.slots[row][id]
        if (live := slot.live) is None:
            return resolved((slot.data if isinstance(slot.data, Mapping) else {})[name])
        if type(live).pack is Property.pack and name in live.schema.fields and not live.kept:
            return resolved(live.schema.fields[name].kind.encode(getattr(live, name)))
        return resolved(live.pack()[name])

    def get(self, row: int) -> Properties | None:
        slots = self.slots.get(row)
        if not slots:
            return None
        saved = (s for s in slots.values() if s.live is None or s.live.options.saved)
        entries = {slot.id: slot.current() for slot in saved}
        return Properties(entries) if entries else None

    def changes(self, row: int, data: object) -> dict[str, object]:
        """Return an entity's properties that differ from this data; False for one that is gone."""
        before, slots = data if isinstance(data, Mapping) else {}, self.slots.get(row, {})
        now = (self.get(row) or Properties()).entries
        changes: dict[str, object] = {id: False for id in before if id not in slots}
        for id, value in now.items():
            was, live = before.get(id), slots[id].live
            if live is not None and id in before:
                with suppress(Exception):  # The class's own hooks may raise anything.
                    fill(fresh := type(live)(), was, SILENT)
                    was = replace(slots[id], live=fresh).current()
            if id not in before or was != value:
                changes[id] = value
        return changes

    def replica(self, row: int) -> Properties | None:
        entries: dict[str, object] = {}
        for id, slot in self.slots.get(row, {}).items():
            if slot.live is None or (slot.group and slot.live.options.copied):
                entries[id] = slot.current()
            elif (twin := slot.live.replicate()) is not None:
                entries[id] = packed(twin)
        return Properties(entries) if entries else None

    def set(self, row: int, component: Properties) -> None:
        old, slots = self.slots.get(row, {}), {}
        for id, value in component.entries.items():
            if isinstance(value, Property):
                slot = self._own(value)
            else:
                where = ReadContext(component.where, self._report).at(id).where
                slot = self._slot(id, value, where, old.get(id))
            if slot is not None:
                slots[id] = slot
        self._hold(row, slots)

    def add(self, row: int, item: Property) -> None:
        if (slot := self._own(item)) is not None:
            self._hold(row, self.slots.get(row, {}) | {slot.id: slot})

    def discard(self, row: int, id: str) -> None:
        self._hold(row, {key: slot for key, slot in self.slots.get(row, {}).items() if key != id})

    def remove(self, row: int) -> None:
        if row in self.slots:
            self._hold(row, {})

    def _every_slot(self) -> list[PropertySlot]:
        return list(dict.fromkeys(s for slots in self.slots.values() for s in slots.values()))

    def _join_groups(self) -> None:
        """Unite the slots that have turned out to be shared, now that their class is known."""
        for row, slots in list(self.slots.items()) if self._groups else ():
            joined = {id: self._groups.get((id, slot.group), slot) for id, slot in slots.items()}
            if joined != slots:
                self._hold(row, joined)

    def _hold(self, row: int, slots: dict[str, PropertySlot]) -> None:
        for slot in slots.values():
            slot.holders += 1
        for slot in self.slots.pop(row, {}).values():
            slot.holders -= 1
            if not slot.holders:
                self._retract(slot)
                if self._groups.get((slot.id, slot.group)) is slot:
                    del self._groups[slot.id, slot.group]
                if slot.live is not None:
                    slot.live._slot = None
        if slots:
            self.slots[row] = slots
        self.changed(row)

    def _own(self, item: Property) -> PropertySlot | None:
        """Return a slot for an object; a further entity that is given it gets a replica."""
        id = self.register_type(type(item))
        held: PropertySlot | None = getattr(item, "_slot", None)
        if held is not None and self._groups.get((id, held.group)) is held:
            return held
        live = item if held is None else item.replicate()
        if live is None:
            return None
        live._slot = slot = PropertySlot(id, {}, live=live)
        self._share(slot)
        return slot

    def _slot(
        self, id: str, data: object, where: Location, old: PropertySlot | None
    ) -> PropertySlot:
        group = str(data.get(SHARED, "")) if isinstance(data, Mapping) else ""
        if old is not None and old.group == group:
            if where.file:
                old.where = where
            if old.current() != data:
                self._read(old, data)
            return old
        if (slot := self._groups.get((id, group))) is None:
            slot = PropertySlot(id, data, where, group)
            if group:
                self._groups[id, group] = slot
            self._read(slot, data)
            return self._groups.get((id, slot.group), slot)
        return slot

    def _share(self, slot: PropertySlot) -> None:
        if slot.live is not None and slot.live.options.shared and not slot.group:
            # Every instance of a prefab comes from the same line, and so finds the same group.
            written = f"{zlib.crc32(str(slot.where).encode()):08x}" if slot.where.line else ""
            slot.group = f"g{written or os.urandom(4).hex()}"
            self._groups.setdefault((slot.id, slot.group), slot)

    def _retract(self, slot: PropertySlot) -> None:
        self._report.retract(slot.faults)
        slot.faults = []

    def _read(self, slot: PropertySlot, data: object) -> None:
        """Give a slot new data, keeping the identity of its object."""
        found, kind = Diagnostics(), self.types.get(slot.id)
        slot.data = data
        if kind is not None:
            self._unpack(slot, kind, ReadContext(slot.where, found))
        elif self._complete:
            message = f"no property type has the id {str(slot.id)!r}; its data is kept"
            fix = suggest(slot.id, self.types, "name its file in `modules` of footlight.toml")
            found.warning(slot.where, "unknown-key", message, fix=fix)
        outdated = slot.faults
        with self._report.capture() as slot.faults:
            for fault in found:
                self._report.warning(fault.where, fault.code, fault.message, fix=fault.fix)
        self._report.retract(outdated)

    def _unpack(self, slot: PropertySlot, kind: type[Property], reading: ReadContext) -> None:
        try:
            fill(fresh := kind(), slot.data, reading)
        except Exception as error:
            # The class's own hooks may raise anything, and the data must outlive that.
            cause = error if isinstance(error, ValidationError) else f"raised {error!r}"
            message = f"{kind.__name__} {cause}; its data is kept"
            reading.report.warning(slot.where, "bad-value", message, fix="mend the data or class")
            slot.live = None
            return
        if slot.live is None:
            slot.live = fresh
        else:
            slot.live.__class__, slot.live.__dict__ = kind, vars(fresh)
        slot.live._slot = slot
        self._share(slot)
        if slot.resolve is not None:
            slot.resolve(slot.live)
