"""What Lua and C++ scripts have in common: their kinds of property, and keeping their values."""

import struct
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.core import kinds
from footlight.core.data import EntityRef
from footlight.core.fields import Field, Label, Schema
from footlight.core.vectors import Vec2, Vec3, Vec4
from footlight.scene.scripts import Attachment, ScriptEntry
from footlight.scripting.doriax.bridge import Flat, Runs
from footlight.scripting.doriax.saving import load_session, save_session
from footlight.scripting.doriax.session import Session
from footlight.scripting.faults import ScriptErrors
from footlight.scripting.language import Language

KINDS: dict[str, kinds.Kind] = {
    "bool": kinds.Boolean(),
    "int": kinds.Number(whole=True, low=-(2**53), high=2**53),
    "float": kinds.Number(),
    "string": kinds.String(),
    "vector2": kinds.Vector(Vec2, 2),
    "vector3": kinds.Vector(Vec3, 3),
    "vector4": kinds.Vector(Vec4, 4),
    "color3": kinds.ColorKind(),
    "color4": kinds.ColorKind(),
}
_FLOAT32 = struct.Struct("f")


@dataclass(frozen=True, slots=True)
class Parts:
    """Marks a vector or colour with the number of parts that the script's own type has."""

    count: int


def property_field(name: str, label: str, kind: str, default: Sequence[object]) -> Field:
    """Return a field of one of `KINDS`; raise `ValidationError` if the default does not fit it."""
    given: Any = default[0] if default else KINDS[kind].zero()
    marks: tuple[object, ...] = (Label(label or name),)
    if kind[-1].isdigit():
        size = int(kind[-1])
        given, marks = [*default, *(0, 0, 0, 1)[len(default) :]][:size], (*marks, Parts(size))
    elif kind == "int" and isinstance(given, float) and abs(given) < 2**53:
        given = int(given)
    return Field(name, KINDS[kind], KINDS[kind].convert(given), marks)


def reference_field(name: str, label: str, target: str | None) -> Field:
    return Field(name, kinds.Reference(target), None, (Label(label or name),))


def float32(number: float) -> float:
    return float(_FLOAT32.unpack(_FLOAT32.pack(number))[0])


def parts_of(declared: Field) -> int:
    return next((mark.count for mark in declared.marks if isinstance(mark, Parts)), 1)


@dataclass(eq=False, slots=True)
class Instance:
    """A script that lives in another language, which knows it by its number."""

    number: int
    class_name: str
    schema: Schema
    values: dict[str, Any] = field(default_factory=dict)
    """What its fields were last given."""
    seen: dict[str, Flat] = field(default_factory=dict)
    """How they then read. One that still reads so is saved as it was given, digit for digit."""
    kept: Mapping[str, object] = field(default_factory=dict)

    def value_fields(self) -> list[Field]:
        """Return the declared fields that are not references to entities."""
        return [each for each in self.schema if not isinstance(each.kind, kinds.Reference)]


class Foreign(Language):
    def __init__(self, library: Library, faults: ScriptErrors, session: Session) -> None:
        super().__init__(library, session.settings, faults)
        self.session = session
        self.runs = Runs(session, self._dispatch, self._drop_run)
        self._numbers = count(1)

    def begin(self, scene: Scene) -> None:
        super().begin(scene)
        self.runs.begin(scene)

    def class_name(self, attachment: Attachment) -> str:
        return str(attachment.script.class_name)

    def save_globals(self) -> object:
        """Return, as plain data, what the API keeps outside components."""
        return save_session(self.session)

    def load_globals(self, data: object) -> list[str]:
        load_session(self.session, data)
        return []

    def resolve(self, attachment: Attachment) -> Collection[int]:
        instance: Instance = attachment.script
        missing = []
        for declared in instance.schema:
            if not isinstance(declared.kind, kinds.Reference):
                continue
            name = declared.name
            target = instance.values[name] = self._current(instance, declared)
            id = target.id if target and target.id in self.world.rows else 0
            problem = self._point(attachment, declared, id)
            instance.seen[name] = self._read(instance, declared)
            if target and (problem or not id):
                self._warn_of_reference(
                    attachment.entry, name, target.id, problem or "does not exist"
                )
                missing.append(target.id)
        return missing

    def apply(self, attachment: Attachment) -> None:
        self._take(attachment.script, attachment.entry.properties, attachment.entry)
        self._write_all(attachment.script)

    def _seat(self, attachment: Attachment, instance: Instance) -> None:
        attachment.script, attachment.values = instance, self._saved
        self._take(instance, attachment.entry.properties, attachment.entry)

    def _unseat(self, attachment: Attachment) -> None:
        """Leave the instance's values in its entry, for saving and for a later engine."""
        attachment.entry = attachment.current()
        attachment.script = attachment.values = None

    def _restore(self, attachment: Attachment, values: Mapping[str, object]) -> None:
        with self.faults.of(attachment, attachment.entry.where):
            self._take(attachment.script, values, attachment.entry)
            self._write_all(attachment.script)
        with self.faults.of((attachment, "references"), attachment.entry.where):
            self.resolve(attachment)

    def _take(
        self, instance: Instance, properties: Mapping[str, object], entry: ScriptEntry
    ) -> None:
        reading = kinds.ReadContext(entry.where, self.library.report)
        values, instance.kept = instance.schema.decode(properties, reading)
        instance.values = {f.name: values.get(f.name, f.default) for f in instance.schema}
        instance.seen = {}

    def _write_all(self, instance: Instance) -> None:
        for declared in instance.value_fields():
            self._give(instance, declared)

    def _give(self, instance: Instance, declared: Field) -> None:
        flat = _flat(declared, instance.values[declared.name])
        instance.seen[declared.name] = self._write(instance, declared, flat)

    def _saved(self, instance: Instance) -> Mapping[str, object]:
        values = {declared.name: self._current(instance, declared) for declared in instance.schema}
        return instance.schema.encode(values, instance.kept, defaults=True)

    def _current(self, instance: Instance, declared: Field) -> Any:
        """Return a field's value now; what it was given, if it holds nothing that can be saved."""
        name, kind = declared.name, declared.kind
        if (
            name in instance.seen
            and (flat := self._read(instance, declared)) != instance.seen[name]
        ):
            with suppress(kinds.ValidationError):
                if isinstance(kind, kinds.Reference):
                    return EntityRef(int(flat[0])) if flat[0] in self.world.rows else None
                return _converted(declared, flat)
        return instance.values[name]

    def _invalid_fields(self, instance: Instance) -> list[Field]:
        """Return the fields whose values lie outside their types or ranges."""
        invalid = []
        for declared in instance.value_fields():
            try:
                _converted(declared, self._read(instance, declared))
            except kinds.ValidationError:
                invalid.append(declared)
        return invalid

    @abstractmethod
    def _read(self, instance: Instance, declared: Field) -> Flat:
        """Return a field flat, as a tuple; a reference is its entity's id, or 0."""

    @abstractmethod
    def _write(self, instance: Instance, declared: Field, flat: Flat) -> Flat:
        """Set a field, and return it as `_read` would."""

    @abstractmethod
    def _point(self, attachment: Attachment, declared: Field, id: int) -> str:
        """Set a reference, to nothing if `id` is 0; return what is wrong with the target."""

    @abstractmethod
    def _dispatch(self, run: int, arguments: Flat) -> bool:
        """Call a run of handlers; tell whether none of them returned false."""

    @abstractmethod
    def _drop_run(self, run: int) -> None: ...


def _converted(declared: Field, flat: Flat) -> Any:
    parts = [_plain(part) for part in flat]
    return declared.kind.convert(parts[0] if len(parts) == 1 else parts)


def _flat(declared: Field, value: Any) -> Flat:
    if isinstance(value, str):
        return (value.encode(errors="replace"),)
    return (value,) if isinstance(value, int | float) else (*value,)[: parts_of(declared)]


def _plain(part: object) -> object:
    if isinstance(part, float) and abs(part) < kinds.MAX_MAGNITUDE and float32(part) == part:
        return part if part.is_integer() else float(str(np.float32(part)))
    return part.decode(errors="replace") if isinstance(part, bytes) else part
