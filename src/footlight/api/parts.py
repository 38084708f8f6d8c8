"""Attributes such as `entity.body`, which stand for one component and what can be done with it."""

from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from footlight.api.entity import EntityHandle, _converted
from footlight.core.diagnostics import suggest
from footlight.core.fields import schema_of
from footlight.scene.components import Component

P = TypeVar("P", bound="ComponentView")


class ComponentView:
    """A view of an entity's component. It is false while the entity has none."""

    __slots__ = ("entity",)
    _kind: ClassVar[type[Component]]
    entity: EntityHandle

    def __init__(self, entity: EntityHandle) -> None:
        object.__setattr__(self, "entity", entity)

    def __bool__(self) -> bool:
        return self.entity.get(self._kind) is not None

    def __getattr__(self, name: str) -> Any:
        self._check(name)
        return getattr(self._component, name)

    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(type(self), name):
            object.__setattr__(self, name, value)
        else:
            self._check(name)
            self._change(**{name: value})

    def __repr__(self) -> str:
        return f"<{self._kind.key} of {self.entity}>"

    @property
    def _component(self) -> Any:
        if (component := self.entity.get(self._kind)) is None:
            key = self._kind.key
            raise LookupError(f"{self.entity} has no {key}: give it one with {key}=...")
        return component

    def _change(self, **values: object) -> None:
        self.entity._set(self._component.changed(**values))

    def _check(self, name: str) -> None:
        if name not in (fields := schema_of(self._kind).fields):
            fix = suggest(name, [*fields, *(n for n in dir(type(self)) if n[0] != "_")])
            raise AttributeError(f"a {self._kind.key} has no {name!r}: {fix}")


class ComponentAttribute(Generic[P]):
    """Reading gives the part; writing takes what the constructor's keyword takes, or None."""

    def __init__(self, part: type[P]) -> None:
        self._part = part

    @overload
    def __get__(self, entity: None, owner: type) -> Self: ...
    @overload
    def __get__(self, entity: EntityHandle, owner: type) -> P: ...
    def __get__(self, entity: EntityHandle | None, owner: type) -> Any:
        return self if entity is None else self._part(entity)

    def __set__(self, entity: EntityHandle, value: object) -> None:
        if value is None:
            entity.remove(self._part._kind)
        else:
            entity.set(_converted(self._part._kind, value))
