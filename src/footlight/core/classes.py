"""`dataclass`, for a program that has hundreds of them and must start at once.

The standard decorator compiles six methods for each class as it is declared. That would be a
quarter of the time to a game's first frame, which calls a tenth of them. Here it still makes the
class, but constructing, comparing and hashing are each compiled when first used. `InitVar` and
`field(init=False)` are not supported.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import MISSING, fields
from reprlib import recursive_repr
from typing import Any, TypeVar, dataclass_transform, overload

T = TypeVar("T")


@overload
def dataclass(cls: type[T], /) -> type[T]: ...
@overload
def dataclass(
    *, frozen: bool = False, eq: bool = True, slots: bool = False, kw_only: bool = False
) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(field_specifiers=(dataclasses.field,))
def dataclass(
    cls: Any = None,
    /,
    *,
    frozen: bool = False,
    eq: bool = True,
    slots: bool = False,
    kw_only: bool = False,
) -> Any:
    def declare(cls: Any) -> Any:
        cls.__doc__ = cls.__doc__ or cls.__name__  # Or one is made from its signature, slowly.
        cls = dataclasses.dataclass(
            cls, init=False, repr=False, eq=False, frozen=frozen, slots=slots, kw_only=kw_only
        )
        methods: dict[str, object] = {
            "__init__": _Unwritten(cls, "__init__", lambda: _init(cls, frozen)),
            "__repr__": _repr,
        }
        if eq:
            methods["__eq__"] = _Unwritten(cls, "__eq__", lambda: _eq(cls))
            methods["__hash__"] = (
                _Unwritten(cls, "__hash__", lambda: _hash(cls)) if frozen else None
            )
        for name, method in methods.items():
            if vars(cls).get(name) is None:
                setattr(cls, name, method)
        return cls

    return declare if cls is None else declare(cls)


class _Unwritten:
    """Stands in for a method, until someone asks for that."""

    def __init__(self, owner: type, name: str, write: Callable[[], Any]) -> None:
        self._owner, self._name, self._write = owner, name, write

    def __get__(self, instance: object, owner: type) -> Any:
        method = self._write()
        method.__name__ = self._name
        method.__qualname__ = f"{self._owner.__qualname__}.{self._name}"
        setattr(self._owner, self._name, method)
        return method.__get__(instance, owner)


class _Factory:
    def __repr__(self) -> str:
        return "<factory>"


def _compiled(cls: type, parameters: list[str], lines: list[str], **names: Any) -> Any:
    names["__name__"] = cls.__module__
    exec("\n ".join([f"def _method({', '.join(parameters)}):", *lines]), names)
    return names["_method"]


def _init(cls: Any, frozen: bool) -> Any:
    names: dict[str, Any] = {"_put": object.__setattr__, "_factory": _Factory()}
    positional: list[str] = []
    keywords: list[str] = []
    lines = []
    for field in fields(cls):
        name = value = parameter = field.name
        if field.default_factory is not MISSING:
            names[f"_new_{name}"], parameter = field.default_factory, f"{name}=_factory"
            value = f"_new_{name}() if {name} is _factory else {name}"
        elif field.default is not MISSING:
            names[f"_usual_{name}"], parameter = field.default, f"{name}=_usual_{name}"
        (keywords if field.kw_only else positional).append(parameter)
        lines.append(f"_put(self, {name!r}, {value})" if frozen else f"self.{name} = {value}")
    lines.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    method = _compiled(cls, ["self", *positional, *"*" * bool(keywords), *keywords], lines, **names)
    method.__annotations__ = {field.name: field.type for field in fields(cls)} | {"return": None}
    return method


def _eq(cls: Any) -> Any:
    own, others = (
        "".join(f"{whose}.{field.name}, " for field in fields(cls) if field.compare)
        for whose in ("self", "other")
    )
    line = f"return ({own}) == ({others}) if other.__class__ is self.__class__ else NotImplemented"
    return _compiled(cls, ["self", "other"], [line])


def _hash(cls: Any) -> Any:
    hashed = (f for f in fields(cls) if (f.compare if f.hash is None else f.hash))
    values = "".join(f"self.{field.name}, " for field in hashed)
    return _compiled(cls, ["self"], [f"return hash(({values}))"])


@recursive_repr()
def _repr(self: Any) -> str:
    values = (f"{field.name}={getattr(self, field.name)!r}" for field in fields(self) if field.repr)
    return f"{type(self).__qualname__}({', '.join(values)})"
