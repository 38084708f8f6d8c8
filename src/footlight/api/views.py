"""Attributes such as `entity.body`, which read and change one component."""

from typing import Any, Self

from footlight.api.behaviour import KeyAttribute, describes
from footlight.api.entity import (
    ComponentField,
    EntityHandle,
    converted,
    put,
    read_field,
    stored,
    with_entities,
    write_field,
)
from footlight.api.objects import Object
from footlight.core._native import View, ViewAttribute
from footlight.core.diagnostics import is_built_in, suggest
from footlight.core.fields import schema_of
from footlight.core.handles import row_of
from footlight.scene.components import Component
from footlight.scene.world import World


class ComponentView(View):
    """An entity's component, with its fields and methods. It is false while the entity has none.

    A subclass adds methods; its own `__slots__` must be empty.
    """

    __slots__ = ()
    entity: EntityHandle
    """The entity that has the component."""
    component_type: type[Component]
    """The component's class."""

    def __bool__(self) -> bool:
        return stored(self.entity, self.component_type) is not None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.entity, self.component_type)

    def __repr__(self) -> str:
        return f"<{self.component_type.key} of {self.entity}>"

    def change(self, **values: object) -> None:
        """Set several fields at once."""
        put(self.entity, self._component.changed(**values))

    @classmethod
    def _fields_of(cls, kind: type[Component]) -> dict[str, ComponentField]:
        plain = cls.change is ComponentView.change
        names = (name for name in schema_of(kind).fields if plain and not hasattr(cls, name))
        fields = kind.__views__[cls] = {name: ComponentField(kind, name) for name in names}
        return fields

    def _read(self, name: str) -> Any:
        kind = self.component_type
        if name in schema_of(kind).fields:
            if (value := read_field(self.entity, kind, name)) is not NotImplemented:
                return value
        elif hasattr(Component, name) or not hasattr(kind, name):
            self._check(name)
        return with_entities(self.entity, getattr(self._component, name))

    def _write(self, name: str, value: object) -> None:
        self._check(name)
        if type(self).change is not ComponentView.change or not write_field(
            self.entity, self.component_type, name, value
        ):
            self.change(**{name: value})

    @property
    def _row(self) -> int:
        return row_of(self.entity)

    @property
    def _world(self) -> World:
        return self.entity.scene.world

    @property
    def _component(self) -> Any:
        if (component := stored(self.entity, self.component_type)) is None:
            key = self.component_type.key
            raise LookupError(f"{self.entity} has no {key}: give it one with {key}=...")
        return component

    def _check(self, name: str) -> None:
        if name not in (fields := schema_of(self.component_type).fields):
            fix = suggest(name, [*fields, *(n for n in dir(type(self)) if n[0] != "_")])
            raise AttributeError(f"a {self.component_type.key} has no {name!r}: {fix}")


class ComponentAttribute(ViewAttribute):
    """Reading gives a view; writing takes what the constructor's keyword takes, or None."""

    def __new__(cls, key: str, view: type[ComponentView]) -> Self:
        return super().__new__(cls, key, view, not issubclass(cls, KeyAttribute))

    def read(self, entity: EntityHandle) -> Any:
        return self.view(entity, self._type(entity))

    def write(self, entity: EntityHandle, value: object) -> None:
        if value is None:
            entity.remove(self._type(entity))
        else:
            entity.set(converted(self._type(entity), value))

    def _type(self, entity: EntityHandle) -> type[Component]:
        known = entity.scene.world.component_types.get(self.key) if entity.alive else None
        return known or Component.declared[self.key]


class PluginAttribute(ComponentAttribute, KeyAttribute):
    """Classes serve every engine of the process, so it leaves alone a script's own attribute of
    this name: one that it had before it was added, or in a scene without this component."""

    def read(self, entity: EntityHandle) -> Any:
        if self.key in (own := getattr(entity, "__dict__", {})):
            return own[self.key]
        if not self._applies(entity, None):
            raise AttributeError(f"{type(entity).__name__} has no attribute {self.key!r}")
        return super().read(entity)

    def write(self, entity: EntityHandle, value: object) -> None:
        own = getattr(entity, "__dict__", None)
        if own is not None and (self.key in own or not self._applies(entity, value)):
            own[self.key] = value
        else:
            super().write(entity, value)

    def _applies(self, entity: EntityHandle, value: object) -> bool:
        if isinstance(value, Component):
            return value.key == self.key
        if entity.alive:
            return self.key in entity.scene.world.component_types
        kind = Component.declared.get(self.key)
        return kind is not None and entity.get(kind) is not None


class SharedNameAttribute(ComponentAttribute, KeyAttribute):
    """For a key that scripts also want for an entity of their own, as in `self.vehicle = car`."""

    def read(self, entity: EntityHandle) -> Any:
        own = getattr(entity, "__dict__", {})
        return own[self.key] if self.key in own else super().read(entity)

    def write(self, entity: EntityHandle, value: object) -> None:
        given = None if value is False else value
        if (behaviour := entity.__behaviour__) is None:
            return super().write(entity, given)
        kind = self._type(entity)
        meant = describes(kind, value) or entity.get(kind) is not None
        if self.key in behaviour.schema.fields or not meant:
            vars(entity)[self.key] = value
            return None
        vars(entity).pop(self.key, None)
        return super().write(entity, given)


def add_attribute(owner: type[EntityHandle], key: str, view: type[ComponentView]) -> None:
    """Make a component's key an attribute of a wrapper class. Doing that again changes nothing."""
    present = getattr(owner, key, getattr(Object, key, None))
    if present is not None and not isinstance(present, ComponentAttribute):
        raise ValueError(f"entities have a {key!r} already: give the component another key")
    if present is None or view is not ComponentView:
        kind = Component.declared[key]
        usual = ComponentAttribute if is_built_in(kind) else PluginAttribute
        setattr(owner, key, (SharedNameAttribute if kind.shared_name else usual)(key, view))
