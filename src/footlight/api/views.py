"""Attributes such as `entity.body`, which read and change one component."""

from typing import Any

from footlight.api.behaviour import KeyAttribute
from footlight.api.entity import EntityHandle, converted, put, stored, with_entities
from footlight.api.objects import Object
from footlight.core.diagnostics import is_built_in, suggest
from footlight.core.fields import schema_of
from footlight.core.handles import row_of
from footlight.scene.components import Component
from footlight.scene.world import World


class ComponentView:
    """An entity's component, with its fields and methods. It is false while the entity has none.

    A subclass adds methods; its own `__slots__` must be empty.
    """

    __slots__ = ("component_type", "entity")
    entity: EntityHandle
    """The entity that has the component."""
    component_type: type[Component]
    """The component's class."""

    def __init__(self, entity: EntityHandle, component_type: type[Component]) -> None:
        object.__setattr__(self, "entity", entity)
        object.__setattr__(self, "component_type", component_type)

    def __bool__(self) -> bool:
        return stored(self.entity, self.component_type) is not None

    def __getattr__(self, name: str) -> Any:
        if hasattr(Component, name) or not hasattr(self.component_type, name):
            self._check(name)
        return with_entities(self.entity, getattr(self._component, name))

    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(type(self), name):
            object.__setattr__(self, name, value)
        else:
            self._check(name)
            self.change(**{name: value})

    def __repr__(self) -> str:
        return f"<{self.component_type.key} of {self.entity}>"

    def change(self, **values: object) -> None:
        """Set several fields at once."""
        put(self.entity, self._component.changed(**values))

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


class ComponentAttribute:
    """Reading gives a view; writing takes what the constructor's keyword takes, or None."""

    def __init__(self, key: str, view: type[ComponentView]) -> None:
        self._key, self.view = key, view

    def __get__(self, entity: EntityHandle | None, owner: type) -> Any:
        return self if entity is None else self.view(entity, self._type(entity))

    def __set__(self, entity: EntityHandle, value: object) -> None:
        if value is None:
            entity.remove(self._type(entity))
        else:
            entity.set(converted(self._type(entity), value))

    def _type(self, entity: EntityHandle) -> type[Component]:
        known = entity.scene.world.component_types.get(self._key) if entity.alive else None
        return known or Component.declared[self._key]


class PluginAttribute(ComponentAttribute, KeyAttribute):
    """Classes serve every engine of the process, so it leaves alone a script's own attribute of
    this name: one that it had before it was added, or in a scene without this component."""

    def __get__(self, entity: EntityHandle | None, owner: type) -> Any:
        if self._key in (own := getattr(entity, "__dict__", {})):
            return own[self._key]
        if entity is not None and not self._applies(entity, None):
            raise AttributeError(f"{type(entity).__name__} has no attribute {self._key!r}")
        return super().__get__(entity, owner)

    def __set__(self, entity: EntityHandle, value: object) -> None:
        own = getattr(entity, "__dict__", None)
        if own is not None and (self._key in own or not self._applies(entity, value)):
            own[self._key] = value
        else:
            super().__set__(entity, value)

    def _applies(self, entity: EntityHandle, value: object) -> bool:
        if isinstance(value, Component):
            return value.key == self._key
        if entity.alive:
            return self._key in entity.scene.world.component_types
        kind = Component.declared.get(self._key)
        return kind is not None and entity.get(kind) is not None


def add_attribute(owner: type[EntityHandle], key: str, view: type[ComponentView]) -> None:
    """Make a component's key an attribute of a wrapper class. Doing that again changes nothing."""
    present = getattr(owner, key, getattr(Object, key, None))
    if present is not None and not isinstance(present, ComponentAttribute):
        raise ValueError(f"entities have a {key!r} already: give the component another key")
    if present is None or view is not ComponentView:
        plugin = not is_built_in(Component.declared[key])
        setattr(owner, key, (PluginAttribute if plugin else ComponentAttribute)(key, view))
