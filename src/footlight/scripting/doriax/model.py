"""The data model of the API's description.

A member's `run` is a function, or the name of an attribute or method of the Python wrapper. A
dotted name, such as `scene.gravity`, starts at the `Session`. A function is given the session,
then the handle's wrapper or the struct if there is one, and then the arguments.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from footlight.api.entity import EntityHandle, fits
from footlight.scene.components import Component
from footlight.scripting.doriax.session import Session

Run = Callable[..., Any]
_SIGNATURE = re.compile(r"(static )?(\w+)\((.*)\)(?: -> (\w+))?")


class Parameter(NamedTuple):
    name: str
    type: str


@dataclass(eq=False)
class Function:
    """One overload. `new` is a constructor; the math types' functions have no `run`."""

    name: str
    parameters: tuple[Parameter, ...]
    result: str
    run: Run | None
    about: str = ""
    static: bool = False
    attribute: str = ""
    """The Lua property that it reads or writes."""


@dataclass(eq=False)
class Signal:
    """An event, and the engine's events that it stands for.

    A source is the name of one of the scene's or entity's events, or a function from the session
    to an `Event`. Its function gets the session and that event's arguments, and returns this
    one's, or None to skip it.
    """

    name: str
    parameters: tuple[Parameter, ...]
    sources: Mapping[str | Run, Run]
    about: str = ""
    result: str = ""
    """`bool` if a handler may return false, which clears `allowed` on the source's argument."""


@dataclass(eq=False)
class Class:
    name: str
    kind: Literal["handle", "component", "service", "static", "struct", "math", "enum"]
    """Handles and components are an entity's id. A service, such as `Scene`, is an object of
    which there is one. Structs are plain values; the math types are written in each language."""
    about: str
    members: Iterable[Iterable[Function | Signal]] = ()
    base: str = ""
    wrapper: type[EntityHandle] = EntityHandle
    needs: tuple[type[Component], ...] = ()
    """The components, one of which an entity must have. Without them the wrapper decides."""
    fields: tuple[Parameter, ...] = ()
    constants: Mapping[str, int] = field(default_factory=dict)
    find: Run | None = None
    """Given the session and an id, returns what its functions get in place of the wrapper."""
    make: Run | None = None
    """Given the session, returns the description of a handle's new entity."""
    lists: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """C++ members that are lists: the attribute with each one's length, and its items' getter."""

    def __post_init__(self) -> None:
        members = [member for group in self.members for member in group]
        self.functions = [member for member in members if isinstance(member, Function)]
        self.signals = [member for member in members if isinstance(member, Signal)]
        self._component = self.needs[0] if self.needs else self.wrapper.__component__
        if self.kind == "handle":
            self.functions += method("static new() -> Entity", self._new)
        if self.kind == "component":
            self.functions += method("static has(entity: Entity) -> bool", self.fits)
            self.functions += method("static add(entity: Entity)", self._add)
            self.functions += method("static gather() -> int", self._gather)
            self.functions += method(
                "static gathered(at: int) -> Entity", lambda s, at: s.found[at]
            )
        for function in self.functions:
            function.static |= self.kind == "static" or function.name == "new"

    @property
    def has_constructors(self) -> bool:
        """Whether a struct has constructors of its own, in place of one from its fields."""
        return any(function.name == "new" and function.run for function in self.functions)

    def fits(self, s: Session, id: int) -> bool:
        """Tell whether an entity has what this handle or component needs."""
        if (row := s.world.rows.get(id)) is None:
            return False
        if self.needs:
            known = (kind for kind in self.needs if kind.key in s.world.component_types)
            return any(s.world.get(row, kind) is not None for kind in known)
        return fits(self.wrapper, s.world, row)

    def resolve(self, s: Session, id: int) -> Any:
        """Return what this handle's or component's functions get for an entity."""
        s.require(self._component)
        return self.find(s, id) if self.find else s.wrap(id, self.wrapper)

    def _new(self, s: Session) -> EntityHandle:
        s.require(self._component)
        return s.scene.add(self.make(s) if self.make else self.wrapper())

    def _gather(self, s: Session) -> int:
        s.found = [id for id in s.world.rows if self.fits(s, id)]
        return len(s.found)

    def _add(self, s: Session, id: int) -> None:
        s.require(self._component)
        if not self.fits(s, id):
            s.world.set(s.row(id), self.needs[0]())


def parameters(text: str) -> tuple[Parameter, ...]:
    """Read `x y: float, name: string`."""
    groups = (group.split(": ") for group in text.split(", ") if group)
    return tuple(Parameter(name, type) for names, type in groups for name in names.split())


def method(signature: str, run: Run | str | None = None, about: str = "") -> list[Function]:
    """Describe `play(clip: int, fade?: float) -> bool`; `?` marks what may be left out."""
    match = _SIGNATURE.fullmatch(signature)
    assert match, signature
    static, name, listed, result = match.groups()
    given = parameters(listed)
    plain = tuple(Parameter(p.name.rstrip("?"), p.type) for p in given)
    required = sum(not p.name.endswith("?") for p in given)
    if isinstance(word := run, str):
        run = lambda s, it, *arguments: getattr(it, word)(*arguments)  # noqa: E731
    assert not isinstance(run, str)
    return [
        Function(name, plain[:count], result or "", run, about, bool(static))
        for count in range(required, len(given) + 1)
    ]


def value(
    declaration: str, get: Run | str, put: Run | bool = True, about: str = "", unset: object = None
) -> list[Function]:
    """Describe `color: Vector4`: a Lua property, and `getColor` and `setColor` in both languages.

    It can be written if `put` is a function, or if `get` names an attribute and `put` is True.
    `unset` is returned in place of an attribute's None.
    """
    [(name, type)] = parameters(declaration)
    word = name[0].upper() + name[1:]
    read = _getter(get, unset) if isinstance(get, str) else get
    if put is True and isinstance(get, str):
        put = _setter(get)
    reader = ("is" if type == "bool" else "get") + word
    functions = [Function(reader, (), type, read, about, attribute=name)]
    if callable(put):
        functions.append(Function(f"set{word}", (Parameter(name, type),), "", put, attribute=name))
    return functions


def alias(signature: str, attribute: str, about: str = "") -> list[Function]:
    """Describe a method that only returns an attribute, or only sets it.

    Several arguments are set as one vector, and no argument as None.
    """
    return method(signature, (_getter if "->" in signature else _setter)(attribute), about)


def _getter(attribute: str, unset: object = None) -> Run:
    get = attrgetter(attribute)

    def read(s: Session, it: object = None) -> object:
        found = get(s if "." in attribute else it)
        return unset if found is None else found

    return read


def _setter(attribute: str) -> Run:
    path, _, name = attribute.rpartition(".")

    def write(s: Session, *given: object) -> None:
        owner, new = (attrgetter(path)(s), given) if path else (given[0], given[1:])
        setattr(owner, name, new[0] if len(new) == 1 else new or None)

    return write


def pausing(group: str) -> list[Function]:
    """Describe the `paused` property of a group of systems."""
    return value("paused: bool", lambda s: s.paused(group), lambda s, on: s.pause(group, on))


def event(signature: str, source: str | Mapping[Any, Run], about: str = "") -> list[Signal]:
    """Describe an event. A lone name passes on as many of its arguments as are declared."""
    [declared] = method(signature)
    count = len(declared.parameters)
    sources: Any = {source: lambda s, *given: given[:count]} if isinstance(source, str) else source
    return [Signal(declared.name, declared.parameters, sources, about, declared.result)]


def enum(name: str, about: str, words: str) -> Class:
    return Class(name, "enum", about, constants={w: n for n, w in enumerate(words.split())})
