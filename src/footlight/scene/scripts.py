"""The script component: an ordered list of entries, each with its instance while it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar

from footlight.assets.prefab import Node
from footlight.core.events import Event
from footlight.core.fields import Key, Nested, Record
from footlight.core.kinds import Kind, ListOf, ReadContext
from footlight.scene.components import Component
from footlight.scene.tables import Table


@dataclass(frozen=True)
class ScriptEntry(Record):
    """One script on an entity. Its language follows from the suffix of `path`."""

    shorthand = "path"
    path: str = ""
    header: str = ""
    class_name: Annotated[str, Key("class")] = ""
    enabled: bool = True
    properties: Mapping[str, Annotated[object, Kind()]] = field(default_factory=dict, hash=False)
    """Plain data: only the script's own declarations can give it types."""


class Scripts(Component):
    key = "scripts"
    icon = "code"
    presets: ClassVar = {}
    entries: tuple[ScriptEntry, ...] = ()

    @classmethod
    def kind(cls) -> Kind:
        return _BareList(Nested(ScriptEntry))


@dataclass(frozen=True)
class _BareList(ListOf):
    def convert(self, value: object, reading: ReadContext | None = None) -> Scripts:
        entries = value.entries if isinstance(value, Scripts) else value
        if reading is None and isinstance(entries, list | tuple):
            entries = [_by_field_name(entry) for entry in entries]
        return Scripts(super().convert(entries, reading) or ())

    def encode(self, value: Scripts) -> object:
        return super().encode(value.entries)


def _by_field_name(entry: object) -> object:
    """Let Python write `class`, as a file does."""
    if not isinstance(entry, Mapping):
        return entry
    return {"class_name" if key == "class" else key: value for key, value in entry.items()}


class StartLog:
    """What a script's start did with entities. A loaded game runs that start again."""

    __slots__ = ("_former", "destroyed", "found", "made", "nested")

    def __init__(self, former: Mapping[int, str] | None = None) -> None:
        """`former` is what an earlier start `made`. This one's entities get those ids."""
        self.made: dict[int, str] = {}
        """The names that its entities were created with, by id."""
        self.nested: list[int] = []
        """The ids of the entities that those entities' scripts made as they started."""
        self.destroyed: dict[int, tuple[int, Node]] = {}
        """Of those `found`, each that is gone: its parent's id, and what it was last."""
        self.found: set[int] = set()
        """The ids of those that it looked up by name."""
        self._former: dict[str, list[int]] = {}
        for id, name in reversed(list(former.items())) if former else ():
            self._former.setdefault(name, []).append(id)

    def former_id(self, name: str) -> int | None:
        """Return the id that the next entity of that name had before."""
        return ids.pop() if (ids := self._former.get(name)) else None


@dataclass(eq=False, slots=True)
class Attachment:
    """An entry on one entity. It lasts until the entry is removed or names another script."""

    row: int
    entry: ScriptEntry
    script: Any = None
    """The Python object, or the record of a Lua or C++ one."""
    values: Callable[[Any], Mapping[str, object]] | None = None
    """Given `script`, returns its declared fields now, as plain data."""
    running: Any = None
    """The language that runs it now."""
    loaded: bool = False
    """Whether an engine made `script` from its file; another engine makes its own."""

    original: Any = None
    """The script that this is to be a copy of, until it has been made."""
    start_log: StartLog | None = None
    """If its start made or looked up any entity."""
    initial: Mapping[str, object] | None = None
    """A Python script's attributes as its start left them."""

    def current(self) -> ScriptEntry:
        if self.values is None:
            return self.entry
        return replace(self.entry, properties=self.values(self.script))


def _present(attachment: Attachment) -> ScriptEntry | None:
    try:
        return attachment.current()
    except ValueError:  # The script holds what its field cannot, so it is like no entry.
        return None


class ScriptTable(Table[Scripts]):
    """Setting the component keeps the attachments that differ at most in their properties."""

    def __init__(self) -> None:
        super().__init__()
        self.attached: dict[int, list[Attachment]] = {}
        self.holders = self.attached
        self.classes: dict[tuple[str, str], type] = {}
        """The classes of scripts that Python attached as objects, by path and class name."""
        self.added: Event[[Attachment]] = Event()
        self.edited: Event[[Attachment]] = Event()
        self.removed: Event[[Attachment]] = Event()
        self.by_class: dict[tuple[str, str], dict[Attachment, None]] = {}
        """By the path and class name in their entries."""
        self.has = self.attached.__contains__
        self.added.add(self._index)
        self.removed.add(self._unindex)

    def _index(self, item: Attachment) -> None:
        self.by_class.setdefault((item.entry.path, item.entry.class_name), {})[item] = None

    def _unindex(self, item: Attachment) -> None:
        alike = self.by_class[key := (item.entry.path, item.entry.class_name)]
        del alike[item]
        if not alike:
            del self.by_class[key]

    def attach(self, attachment: Attachment) -> None:
        self.attached.setdefault(attachment.row, []).append(attachment)
        self.added(attachment)

    def get(self, row: int) -> Scripts | None:
        attached = self.attached.get(row)
        return None if attached is None else Scripts(tuple(item.current() for item in attached))

    def set(self, row: int, component: Scripts) -> None:
        old = {item: _present(item) for item in self.attached.get(row, ())}
        attached, fresh, edited = [], [], []
        for entry in component.entries:
            alike = [i for i in old if replace(i.entry, properties=entry.properties) == entry]
            same = next((item for item in alike if old[item] == entry), None)
            if same is None and alike:
                edited.append(same := alike[0])
                same.entry = entry
            elif same is None:
                fresh.append(same := Attachment(row, entry))
            old.pop(same, None)
            attached.append(same)
        self.attached[row] = attached
        for item in old:
            self.removed(item)
        for item in edited:
            self.edited(item)
        for item in fresh:
            self.added(item)
        self.changed(row)

    def remove(self, row: int) -> None:
        if row in self.attached:
            for item in self.attached.pop(row):
                self.removed(item)
            self.changed(row)
