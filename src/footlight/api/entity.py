"""The two bases of scripts: an entity's handle, and a script that only refers to one."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast, overload
from zlib import crc32

from footlight.api.behaviour import Script
from footlight.api.properties import PropertySet
from footlight.api.registry import COMPONENTS
from footlight.api.timing import Timed
from footlight.core._native import Handle, Placed
from footlight.core.data import EntityRef
from footlight.core.diagnostics import Diagnostics, caller, suggest
from footlight.core.events import Event
from footlight.core.fields import schema_of
from footlight.core.kinds import ValidationError
from footlight.scene.components import Component, MeshComponent, Transform
from footlight.scene.prefabs import capture, instantiate
from footlight.scene.scripts import Attachment, Scripts
from footlight.scene.tables import C
from footlight.scene.world import ROOT, World

if TYPE_CHECKING:
    from footlight.api.scene import Scene

T = TypeVar("T")
PLACING = frozenset({"position", "rotation", "orientation", "scale", "visible", "x", "y", "z"})
ELSEWHERE = {
    "model": "did you mean 'source'?",
    "collider": "did you mean 'body'?",
    "texture": "write material=fl.Material(texture=...)",
    "enabled": "did you mean 'visible'?",
    "pos": "did you mean 'position'?",
    "on_click": "fl.Button has that; for a mesh, ask scene.pick()",
}
"""Keywords that other engines have taught."""


class EntityHandle(Handle, Script, Timed):
    """An entity. Made by its constructor, it is only a description until `scene.add` takes it.

    Keywords are `name`, `parent`, a scene file's component keys, and a script's own fields.
    Its own component's main field may come first, as in `Mesh("ship.glb")`.
    """

    __slots__ = ("__weakref__", "_first", "_hash", "_parts", "_scene")
    _primary: ClassVar[type[Component] | None] = None
    """The component that makes it what it is, whose fields are keywords too."""
    _scene: "Scene | None"
    _first: "EntityHandle | None"
    _hash: int
    _parts: dict[Any, Any]
    """Until it is added: components by class, and `name`, `parent` and `scripts`."""

    def __init__(self, main: Any = None, /, **keywords: Any) -> None:
        self._scene = self._first = None
        self._parts = {}
        behaviour, primary = self._behaviour, self._primary
        if main is not None:
            if primary is None or not primary.shorthand:
                raise TypeError(f"{type(self).__name__} takes keywords only, such as name=")
            keywords[primary.shorthand] = main
        if behaviour is not None:
            keywords = {**behaviour.presets, **keywords} if behaviour.presets else keywords
            declared = behaviour.schema.fields
            behaviour.initialise(self, {k: keywords.pop(k) for k in declared if k in keywords})
        schema = None if primary is None else schema_of(primary)
        own = {}
        for key, value in keywords.items():
            if schema and key in schema.fields:
                own[key] = schema.convert(key, value)
            elif key in PLACING and isinstance(self, Placed):
                setattr(self, key, value)
            else:
                self._take_keyword(key, value)
        if primary is not None:
            given = self._parts.get(primary)
            made = primary(**own) if given is None else given.changed(**own)
            self._parts[primary] = made if primary is MeshComponent else _placed(made)

    def _take_keyword(self, key: str, value: Any) -> None:
        if key == "scripts":
            self._parts[key] = list(value) if isinstance(value, list | tuple) else [value]
        elif key in COMPONENTS:
            if value is not None:
                self.set(_converted(COMPONENTS[key], value))
        elif key in ("name", "parent"):
            setattr(self, key, value)
        else:
            known = ["name", "parent", *COMPONENTS, *(PLACING if isinstance(self, Placed) else ())]
            known += schema_of(self._primary).fields if self._primary else ()
            known += self._behaviour.schema.fields if self._behaviour else ()
            declaring = f"declare it, as in `{key}: float = 0.0`" if self._behaviour else ""
            hint = ELSEWHERE.get(key) or suggest(key, known, declaring)
            raise TypeError(f"{type(self).__name__} has no keyword {key!r}: {hint}")

    @property
    def scene(self) -> "Scene":
        if self._scene is None:
            raise RuntimeError(f"this {type(self).__name__} is in no scene yet: call scene.add(it)")
        return self._scene

    @property
    def _world(self) -> World:
        return self.scene.world

    @property
    def id(self) -> int:
        """The number that stays the same through saving and loading."""
        return self._world.ids[self._row]

    @property
    def name(self) -> str:
        return self._world.names[self._row] if self._row else str(self._parts.get("name", ""))

    @name.setter
    def name(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"name needs text, not {name!r}")
        if self._row:
            self._world.rename(self._row, name)
        else:
            self._parts["name"] = name

    @property
    def parent(self) -> "EntityHandle | None":
        """Setting it keeps the local transform."""
        if not self._row:
            return self._parts.get("parent")
        above = self._world.store.parent(self._row)
        return None if above == ROOT else self.scene.wrap(above)

    @parent.setter
    def parent(self, parent: "EntityHandle | None") -> None:
        if self._row:
            self._world.set_parent(self._row, self.scene.row_of(parent))
        else:
            self._parts["parent"] = parent

    @property
    def children(self) -> "list[EntityHandle]":
        return [self.scene.wrap(row) for row in self._world.store.children(self._row)]

    @property
    def properties(self) -> PropertySet:
        """Its custom properties."""
        return PropertySet(self)

    @overload
    def find(self, name: str, kind: None = None) -> Any: ...
    @overload
    def find(self, name: str, kind: type[T]) -> T: ...
    def find(self, name: str, kind: type | None = None) -> Any:
        """Return the descendant of that name; see `Scene.find`."""
        return self.scene.find(name, kind, under=self)

    def destroy(self) -> None:
        """Remove it and its descendants. Destroying it again does nothing."""
        if self.alive or self._scene is None:
            self._world.destroy(self._row)

    def duplicate(self) -> "EntityHandle":
        """Return a copy beside it, with its descendants and its scripts' present fields."""
        world, scene = self._world, self.scene
        parent = world.store.parent(self._row)
        prefab = capture(world, [self._row], copying=True)
        [row] = instantiate(world, prefab, Diagnostics(), parent)
        for node, copy in zip(prefab.walk(), [row, *world.store.descendants(row)], strict=True):
            scripts = world.scripts.attached
            originals = scripts.get(world.rows[node.id or 0], ())
            for original, attachment in zip(originals, scripts.get(copy, ()), strict=False):
                attachment.original = original.script
        return scene.started(row)

    def get(self, kind: type[C]) -> C | None:
        """Return its component of that class: a value, which `set` replaces."""
        return self._world.get(self._row, kind) if self._row else self._parts.get(kind)

    def set(self, component: Component) -> None:
        """Add a component, or replace the one of its class."""
        self._set(_converted(type(component), component))
        if self.alive:
            self._world.settled()

    def _set(self, component: Component) -> None:
        if self._row:
            self._world.set(self._row, component)
        elif isinstance(component, Transform) and isinstance(self, Placed):
            for field in schema_of(Transform):
                setattr(self, field.name, getattr(component, field.name))
        else:
            self._parts[type(component)] = component

    def remove(self, kind: type[Component]) -> None:
        if self._row:
            self._world.table(kind).remove(self._row)
        else:
            self._parts.pop(kind, None)

    def attach(self, script: T) -> T:
        """Append a script: a `ScriptBase`, a file's name, or an entry as in a scene file."""
        if not self._row:
            self._parts.setdefault("scripts", []).append(script)
        else:
            self._attach([script])
            self._world.settled()
        return script

    def _attach(self, scripts: Iterable[object]) -> None:
        table = self._world.scripts
        for script in scripts:
            if isinstance(script, type):
                raise TypeError(f"a script is an object, not a class: write {script.__name__}()")
            if not (script is self or isinstance(script, ScriptBase)):
                [entry] = _converted(Scripts, [script]).entries
                table.attach(Attachment(self._row, entry))
                continue
            assert isinstance(script, Script)
            if isinstance(script, ScriptBase):
                script._join(self)
            if (behaviour := script._behaviour) is not None:
                entry = behaviour.entry
                table.classes[entry.path, entry.class_name] = behaviour.type
                table.attach(Attachment(self._row, entry, script, behaviour.values))

    def script(self, kind: type[T]) -> T | None:
        """Return its first Python script of that class."""
        attached = self._world.scripts.attached.get(self._row, ())
        return next((item.script for item in attached if is_a(item.script, kind)), None)

    def event(self, name: str) -> Event[...]:
        """Return one of its own events, to add a function to; a script would define `on_NAME`."""
        return self._world.signal(self._row, name)

    def _home(self) -> tuple[World, int]:
        return self._world, self._row

    def _reference(self) -> EntityRef | None:
        return EntityRef(self.id) if self.alive or self._scene is None else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EntityHandle):
            return NotImplemented
        return self._original() is other._original()

    def __hash__(self) -> int:
        """Not by its address, so that a set of entities has one order in every run."""
        first = self._original()
        if not hasattr(first, "_hash"):  # It is not added yet, and so has no id.
            place = tuple(first.position) if isinstance(first, Placed) else ()
            first._hash = hash((crc32(first.name.encode(errors="replace")), *place))
        return first._hash

    def _original(self) -> "EntityHandle":
        """Return the first wrapper that its entity had."""
        return self if self._first is None else self._first

    def __repr__(self) -> str:
        state = f"#{self.id}" if self.alive else "destroyed" if self._scene else "not added"
        name = f" {self.name!r}" if (self.alive or not self._scene) and self.name else ""
        return f"<{type(self).__name__}{name} {state}>"


class ScriptBase(Script, Timed):
    """A script that is not its entity, such as a manager. Keywords are its declared fields."""

    def __init__(self, **fields: Any) -> None:
        self._entity: EntityHandle | None = None
        if self._behaviour is not None:
            self._behaviour.initialise(self, fields)

    @property
    def scene(self) -> "Scene":
        scene: Scene = self.entity.scene
        return scene

    @property
    def entity(self) -> Any:
        """The narrowest wrapper of the entity that it is attached to."""
        if self._entity is None:
            raise RuntimeError(f"this {type(self).__name__} is on no entity yet: use on_start")
        return self._entity

    def __hash__(self) -> int:
        """Not by its address, so that a set of scripts has one order in every run."""
        return cast("int", vars(self).setdefault("_hash", hash(vars(self).get("_entity") or 0)))

    def _join(self, entity: EntityHandle) -> None:
        if getattr(self, "_entity", self) is not None:
            raise ValueError(
                f"this {type(self).__name__} is attached already, or its __init__ does not call "
                "super().__init__()"
            )
        self._entity = entity

    def _home(self) -> tuple[World, int]:
        return self.scene.world, self.entity._row

    def _reference(self) -> EntityRef | None:
        reference: EntityRef | None = self.entity._reference()
        return reference


class ComponentField(Generic[T]):
    """An attribute that reads and writes one field of a component, adding that if need be."""

    def __init__(self, kind: type[Component]) -> None:
        self._kind = kind

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, entity: None, owner: type) -> Self: ...
    @overload
    def __get__(self, entity: EntityHandle, owner: type) -> T: ...
    def __get__(self, entity: EntityHandle | None, owner: type) -> Any:
        return (
            self if entity is None else getattr(entity.get(self._kind) or self._kind(), self._name)
        )

    def __set__(self, entity: EntityHandle, value: object) -> None:
        entity._set((entity.get(self._kind) or self._kind()).changed(**{self._name: value}))


def is_a(value: object, kind: type) -> bool:
    """Like `isinstance`, but each engine's copy of a script class counts as that class."""
    wanted = vars(kind).get("_behaviour")
    if isinstance(value, kind) or wanted is None:
        return isinstance(value, kind)
    behaviours = (vars(base).get("_behaviour") for base in type(value).__mro__)
    return any(behaviour and behaviour.entry == wanted.entry for behaviour in behaviours)


def _converted(kind: type[C], value: object) -> C:
    try:
        component: C = kind.kind().convert(value)
    except ValidationError as invalid:
        raise ValueError(f"{kind.key} {invalid}") from None
    return _placed(component)


def _placed(component: C) -> C:
    """Return it with the line that made it, for its faults. (A mesh's look has its own.)"""
    return component if component.where.file else replace(component, where=caller())
