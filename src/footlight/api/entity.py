"""The two bases of scripts: an entity's handle, and a script that only refers to one."""

import copy
from collections.abc import Iterable, Mapping
from inspect import isdatadescriptor
from typing import Any, ClassVar, Protocol, Self, TypeGuard, TypeVar, cast, overload
from zlib import crc32

import numpy as np

from footlight.api.behaviour import Script, class_attribute
from footlight.api.properties import PropertySet
from footlight.api.timing import JobOwner
from footlight.assets.library import Library
from footlight.core._native import FieldAttribute, Handle, Placed
from footlight.core.data import EntityRef
from footlight.core.diagnostics import Diagnostics, caller, suggest
from footlight.core.events import Event
from footlight.core.fields import NOTHING, Nested, from_values, migrate, schema_of, with_values
from footlight.core.kinds import ValidationError
from footlight.core.matrices import affine_inverse, decompose
from footlight.core.vectors import Quat
from footlight.scene.components import Component, Enabled, MeshComponent, Transform
from footlight.scene.prefabs import capture, instantiate
from footlight.scene.scripts import Attachment, Scripts
from footlight.scene.tables import C
from footlight.scene.world import ROOT, World

T = TypeVar("T")
E = TypeVar("E", bound="EntityHandle")
_ADDED: Any = NOTHING
_DISABLED = Enabled(False)
_MAY_REFER = frozenset({EntityRef, dict, list, tuple})
TRANSFORM_KEYWORDS = frozenset(
    {"position", "rotation", "orientation", "scale", "visible", "x", "y", "z"}
)
KEYWORD_HINTS = {
    "model": "did you mean 'source'?",
    "collider": "did you mean 'body'?",
    "texture": "write material=fl.Material(texture=...)",
    "pos": "did you mean 'position'?",
    "on_click": "give its script that method, or write entity.event('click').add(function)",
}
"""Other engines' keywords, and what to write here."""


class Owner(Protocol):
    """What entities need of the `Scene` that they are in."""

    world: World
    library: Library | None

    def wrap(self, row: int) -> "EntityHandle": ...
    def view_as(self, row: int, kind: type | None) -> Any: ...
    def row_of(self, entity: "EntityHandle | None") -> int: ...
    def find(self, name: str, kind: Any = None, *, under: "EntityHandle | None" = None) -> Any: ...
    def bind(self, wrapper: "EntityHandle", row: int) -> None: ...
    def started(self, row: int) -> "EntityHandle": ...
    def require_running(self) -> Library: ...


class EntityHandle(Handle, Script, JobOwner):
    """An entity. Made by its constructor, it is only a description until `scene.add` takes it.

    Keywords are `name`, `parent`, a scene file's component keys, and a script's own fields.
    Its own component's main field may come first, as in `Mesh("ship.glb")`.
    """

    __slots__ = ("__weakref__", "_first", "_hash", "_parts", "_scene")
    __shared_names__: ClassVar[tuple[str, ...]] = ("enabled",)
    __component__: ClassVar[type[Component] | None] = None
    """The component that makes it what it is, whose fields are keywords too."""
    _scene: Owner | None
    _first: "EntityHandle | None"
    _hash: int | None
    _parts: dict[str, Any]
    """Until it is added: components by key, `name`, `parent`, and `attached` for its scripts."""

    def __init_subclass__(cls, *, component: type[Component] | None = None) -> None:
        """With a `component`, the class is no script but the wrapper of entities that have it."""
        if component is not None:
            cls.__component__ = component
            for name in schema_of(component).fields:
                inherited = class_attribute(cls, name)
                taken = isdatadescriptor(inherited) and not isinstance(inherited, ComponentField)
                if name not in vars(cls) and not taken:
                    setattr(cls, name, ComponentField(component, name))
        super().__init_subclass__(wrapper=component is not None)

    def __init__(self, main: Any = None, /, **keywords: Any) -> None:
        self._scene = self._first = self._hash = None
        self._parts = {}
        behaviour, primary = self.__behaviour__, self.__component__
        if main is not None:
            if primary is None or not primary.shorthand:
                raise TypeError(f"{type(self).__name__} takes keywords only, such as name=")
            keywords[primary.shorthand] = main
        if behaviour is not None:
            _unshare_keys(self)
            keywords = {**behaviour.presets, **keywords} if behaviour.presets else keywords
            declared = behaviour.schema.fields
            behaviour.initialise(self, {k: keywords.pop(k) for k in declared if k in keywords})
        schema = None if primary is None else schema_of(primary)
        own = {}
        for key, value in keywords.items():
            if schema and key in schema.fields:
                own[key] = schema.convert(key, value)
            elif key in TRANSFORM_KEYWORDS and isinstance(self, Placed):
                setattr(self, key, value)
            else:
                self._take_keyword(key, value)
        if primary is not None:
            given = self._parts.get(primary.key)
            made = from_values(primary, own) if given is None else given.changed(**own)
            self._parts[primary.key] = made if primary is MeshComponent else _placed(made, new=True)

    def _take_keyword(self, key: str, value: Any) -> None:
        if key == "scripts":
            self._parts["attached"] = list(value) if isinstance(value, list | tuple) else [value]
        elif key == Enabled.key:
            self.enabled = converted(Enabled, value).value
        elif (kind := Component.declared.get(key)) is not None:
            if value is not None and not (value is False and kind.shared_name):
                self._set(converted(kind, value))
        elif key in ("name", "parent"):
            setattr(self, key, value)
        else:
            known = ["name", "parent", *Component.declared]
            known += TRANSFORM_KEYWORDS if isinstance(self, Placed) else ()
            known += schema_of(self.__component__).fields if self.__component__ else ()
            known += self.__behaviour__.schema.fields if self.__behaviour__ else ()
            declaring = f"declare it, as in `{key}: float = 0.0`" if self.__behaviour__ else ""
            hint = KEYWORD_HINTS.get(key) or suggest(key, known, declaring)
            raise TypeError(f"{type(self).__name__} has no keyword {key!r}: {hint}")

    @property
    def scene(self) -> Owner:
        """The scene that it is in. Raises RuntimeError before it is added."""
        if self._scene is None:
            raise RuntimeError(f"this {type(self).__name__} is in no scene yet: call scene.add(it)")
        return self._scene

    @property
    def _world(self) -> World:
        return (self.scene if self._scene is None else self._scene).world

    @property
    def id(self) -> int:
        """The number that stays the same through saving and loading."""
        return self._world.ids[self._row]

    @property
    def name(self) -> str:
        """Any text; it need not be unique."""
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
    def parent(self) -> Any:
        """The entity above it, or None. Setting it keeps the local transform."""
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

    def set_parent(self, parent: "EntityHandle | None", keep_world: bool = True) -> None:
        """Move it under another entity, or with None to the top, and leave it where it is.

        Without `keep_world` it keeps its local transform instead. Any shear is lost.
        """
        if not keep_world:
            self.parent = parent
            return
        world, row, above = self._world, self._row, self.scene.row_of(parent)
        old, new = world.matrix(world.store.parent(row)), world.matrix(above)
        inverse = affine_inverse(new)
        if not inverse.dot(new).trace() > 3.5:  # That is its rank.
            raise ValueError(f"{parent} has a scale of 0, so nothing can keep its place under it")
        position, orientation, scale = decompose(inverse.dot(world.matrix(row)))
        with world.deferring_destruction():  # An `on_disable` or `on_enable` may destroy it.
            world.set_parent(row, above)
            world.store.bind(place := Placed(), row)
            if old.tolist() != new.tolist():
                place.position = position
            if old[:3, :3].tolist() != new[:3, :3].tolist():  # Else it keeps its own numbers.
                place.orientation, place.scale = Quat(*orientation.tolist()), scale

    @property
    def enabled(self) -> bool:
        """False stops its scripts, timers, body, sound and drawing, and its descendants'."""
        own = stored(self, Enabled)
        return own is None or own.value

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        if enabled:
            self.remove(Enabled)
        else:
            self._set(_DISABLED)

    @property
    def enabled_in_hierarchy(self) -> bool:
        """Whether it and all its ancestors are enabled."""
        return self._row not in self._world.disabled if self._row else self.enabled

    @property
    def children(self) -> list[Any]:
        """The entities whose parent it is, in order."""
        return list(map(self.scene.wrap, self._world.store.children(self._row)))

    @property
    def properties(self) -> PropertySet:
        """Its custom properties."""
        return PropertySet(self, self._parts)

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

    def duplicate(self) -> Self:
        """Return a copy beside it, with its descendants and its scripts' present fields."""
        world, scene = self._world, self.scene
        parent = world.store.parent(self._row)
        prefab = capture(world, [self._row], copying=True)
        [row] = instantiate(world, prefab, Diagnostics(), parent)
        for node, twin in zip(prefab.walk(), [row, *world.store.descendants(row)], strict=True):
            scripts = world.scripts.attached
            originals = scripts.get(world.rows[node.id or 0], ())
            for original, attachment in zip(originals, scripts.get(twin, ()), strict=False):
                attachment.original = original.script
        return cast("Self", scene.started(row))

    def get(self, kind: type[C]) -> C | None:
        """Return its component of that class: a value, which `set` replaces."""
        component = stored(self, kind)
        if component is not None and (names := schema_of(kind).references):
            values = {name: with_entities(self, getattr(component, name)) for name in names}
            return with_values(component, values | {"kept": component.kept})
        return component

    def set(self, component: Component) -> None:
        """Add a component, or replace the one of its class."""
        self._set(converted(type(component), component))
        if self.alive:
            self._world.flush()

    def _set(self, component: Component) -> None:
        if self._row:
            self._world.set(self._row, component)
        elif isinstance(component, Transform) and isinstance(self, Placed):
            for field in schema_of(Transform):
                setattr(self, field.name, getattr(component, field.name))
        else:
            self._parts[component.key] = component

    def remove(self, kind: type[Component]) -> None:
        """Remove its component of that class."""
        if self._row:
            self._world.table(kind).remove(self._row)
        else:
            self._parts.pop(kind.key, None)

    def attach(self, script: T) -> T:
        """Append a script: a `ScriptBase`, a file's name, or an entry as in a scene file."""
        if not self._row:
            self._parts.setdefault("attached", []).append(script)
        else:
            self._attach([script])
            self._world.flush()
        return script

    def _attach(self, scripts: Iterable[object]) -> None:
        table = self._world.scripts
        for script in scripts:
            if isinstance(script, type):
                raise TypeError(f"a script is an object, not a class: write {script.__name__}()")
            if not (script is self or isinstance(script, ScriptBase)):
                [entry] = converted(Scripts, [script]).entries
                table.attach(Attachment(self._row, entry))
                continue
            assert isinstance(script, Script)
            if isinstance(script, ScriptBase):
                join(script, self)
            if (behaviour := script.__behaviour__) is not None:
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

    def __entity_row__(self) -> tuple[World, int]:
        return self._world, self._row

    def __reference__(self) -> EntityRef | None:
        return EntityRef(self.id) if self.alive or self._scene is None else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EntityHandle):
            return NotImplemented
        return self._original() is other._original()

    def __hash__(self) -> int:
        """Not by its address, so that a set of entities has one order in every run."""
        first = self._original()
        if getattr(first, "_hash", None) is None:  # It is not added yet, and so has no id.
            place = tuple(first.position) if isinstance(first, Placed) else ()
            first._hash = hash((crc32(first.name.encode(errors="replace")), *place))
        return cast("int", first._hash)

    def _original(self) -> "EntityHandle":
        """Return the first wrapper that its entity had."""
        return self if self._first is None else self._first

    def __repr__(self) -> str:
        state = f"#{self.id}" if self.alive else "destroyed" if self._scene else "not added"
        name = f" {self.name!r}" if (self.alive or not self._scene) and self.name else ""
        return f"<{type(self).__name__}{name} {state}>"


class ScriptBase(Script, JobOwner):
    """A script that is not its entity, such as a manager. Keywords are its declared fields."""

    def __init__(self, **fields: Any) -> None:
        _unshare_keys(self)
        self._entity: EntityHandle | None = None
        if self.__behaviour__ is not None:
            self.__behaviour__.initialise(self, fields)

    @property
    def scene(self) -> Owner:
        """The scene that its entity is in."""
        scene: Owner = self.entity.scene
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

    def __entity_row__(self) -> tuple[World, int]:
        return self.scene.world, self.entity._row

    def __reference__(self) -> EntityRef | None:
        reference: EntityRef | None = self.entity.__reference__()
        return reference


def _unshare_keys(script: object) -> None:
    """After `vars` has seen an object, CPython reaches its attributes quickly only in this way."""
    if hasattr(script, "__dict__"):
        object.__setattr__(script, "__dict__", dict(vars(script).items()))


class ComponentField(FieldAttribute):
    """Reads and writes one field of a wrapper's component, adding that if need be."""

    __slots__ = ()

    def __new__(cls, kind: type[Component], name: str) -> Self:
        schema, color = schema_of(kind), (kind, name) == (MeshComponent, "color")
        direct = schema.copyable and not kind.__restarts__
        return super().__new__(cls, kind, name, schema.rules[name], direct, color)

    def read(self, entity: Any) -> Any:
        value = read_field(entity, kind := entity.__component__, self.name)
        return getattr(kind(), self.name) if value is NotImplemented else value

    def write(self, entity: Any, value: object) -> None:
        if not write_field(entity, kind := entity.__component__, self.name, value):
            entity._set(kind().changed(**{self.name: value}))


def read_field(entity: EntityHandle, kind: type[Component], name: str) -> Any:
    """Return a field of an entity's component, or NotImplemented if it has no such component."""
    if (row := entity._row) and (table := entity._world.tables.get(kind)) is not None:
        value = table.read(row, name)
    else:
        value = getattr(stored(entity, kind), name, NotImplemented)
    return with_entities(entity, value) if type(value) in _MAY_REFER else value


def write_field(entity: EntityHandle, kind: type[Component], name: str, value: object) -> bool:
    """Check a value and set the field. Return whether the entity has such a component."""
    if (row := entity._row) and (table := (world := entity._world).tables.get(kind)) is not None:
        world.check_thread()
        return table.write(row, name, schema_of(kind).convert(name, value))
    if (component := stored(entity, kind)) is not None:
        entity._set(component.changed(**{name: value}))
    return component is not None


def stored(entity: EntityHandle, kind: type[C]) -> C | None:
    """Like `entity.get`, but references that a file gave are still `EntityRef`s."""
    row = entity._row
    found: C | None = entity._world.get(row, kind) if row else entity._parts.get(kind.key)
    return found if found is None or isinstance(found, kind) else migrate(found, kind)


def with_entities(entity: EntityHandle, value: Any) -> Any:
    """Return a field's value with the entities of this one's scene in place of `EntityRef`s."""
    if isinstance(value, EntityRef) and entity.alive:
        return entity._world.wrap(value.id)
    if type(value) is dict and any(isinstance(item, EntityRef) for item in value.values()):
        return {key: with_entities(entity, item) for key, item in value.items()}
    if type(value) in (tuple, list) and any(isinstance(item, EntityRef) for item in value):
        return type(value)(with_entities(entity, item) for item in value)
    return value


def put(entity: EntityHandle, component: Component) -> None:
    """Like `entity.set`, for a component whose values are of their fields' types already."""
    entity._set(component)


def description(new: object) -> Mapping[str, Any]:
    """Return what an entity that is not added yet will be made of; raise if it is no such thing."""
    if not isinstance(new, EntityHandle):
        hint = f": write {new.__name__}()" if isinstance(new, type) else ""
        raise TypeError(f"a scene takes an object such as fl.Mesh(...), not {new!r}{hint}")
    if not hasattr(new, "_parts"):
        raise TypeError(f"{type(new).__name__}.__init__ must call super().__init__(...)")
    if new._scene is not None:
        raise ValueError(f"{new} has been added already; duplicate() makes another")
    return new._parts


def copy_description(prototype: E) -> E:
    """Return a description with the same values, and lists and scripts of its own."""
    twin = type(prototype).__new__(type(prototype))
    twin._scene = twin._first = None
    twin._parts = dict(prototype._parts)
    pairs: list[tuple[Any, Any]] = [(prototype, twin)]
    if "attached" in twin._parts:
        twin._parts["attached"] = list(map(copy.copy, prototype._parts["attached"]))
        pairs += zip(prototype._parts["attached"], twin._parts["attached"], strict=True)
    for original, new in (pair for pair in pairs if getattr(pair[0], "__behaviour__", None)):
        _unshare_keys(new)
        vars(new).update({k: own_copy(v) for k, v in vars(original).items() if k != "_hash"})
    for name in schema_of(Transform).fields if issubclass(type(twin), Placed) else ():
        setattr(twin, name, getattr(prototype, name))
    return twin


def own_copy(value: Any) -> Any:
    """Return an attribute as a copy of its script gets it: with a container of its own."""
    return value.copy() if isinstance(value, list | dict | set | np.ndarray) else value


def bind(wrapper: EntityHandle, scene: Owner, row: int, other: EntityHandle | None) -> None:
    """Make a wrapper stand for a row, and equal to that row's `other` wrapper."""
    scene.world.store.bind(wrapper, row)
    wrapper._scene, wrapper._parts = scene, _ADDED
    wrapper._first = None if other is None else other._original()
    if other is None and getattr(wrapper, "_hash", None) is None:
        wrapper._hash = scene.world.ids[row]


def attach_described(entity: EntityHandle, scripts: Iterable[object]) -> None:
    """Attach a newly added entity's scripts: itself, if it is one, and these."""
    entity._attach([entity, *scripts])


def join(script: ScriptBase, entity: EntityHandle) -> None:
    if getattr(script, "_entity", script) is not None:
        raise ValueError(
            f"this {type(script).__name__} is attached already, or its __init__ does not call "
            "super().__init__()"
        )
    script._entity = entity


def is_wrapper(kind: object) -> TypeGuard[type[EntityHandle]]:
    """Tell whether it is a class of entities that is no script."""
    return isinstance(kind, type) and issubclass(kind, EntityHandle) and not kind.__behaviour__


def fits(kind: type[EntityHandle], world: World, row: int) -> bool:
    """Tell whether an entity has what a wrapper class needs."""
    if (component := kind.__component__) is not None:
        known = getattr(component, "key", None) in world.component_types
        return known and bool(world.tables[component].has(row))
    return not issubclass(kind, Placed) or world.store.placed(row)


def is_a(value: object, kind: type) -> bool:
    """Like `isinstance`, but each engine's copy of a script class counts as that class."""
    wanted = vars(kind).get("__behaviour__")
    if isinstance(value, kind) or wanted is None:
        return isinstance(value, kind)
    behaviours = (vars(base).get("__behaviour__") for base in type(value).__mro__)
    return any(behaviour and behaviour.entry == wanted.entry for behaviour in behaviours)


def converted(kind: type[C], value: object) -> C:
    """Return a component from what its keyword takes, or raise ValueError."""
    own = type(value) if isinstance(value, Component) and value.key == kind.key else kind
    try:
        component: C = (reader := own.kind()).convert(value)
    except ValidationError as invalid:
        raise ValueError(f"{kind.key} {invalid}") from None
    return _placed(component, new=component is not value and type(reader) is Nested)


def _placed(component: C, *, new: bool) -> C:
    """Return it with the line that made it, for its faults. (A mesh's renderable has its own.)

    Nobody else has seen one that is `new`, so that needs no copy.
    """
    if component.where.file:
        return component
    if not (new and schema_of(type(component)).copyable):
        return with_values(component, {"where": caller(2)})
    component.__dict__["where"] = caller(2)
    return component
