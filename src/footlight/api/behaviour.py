"""What makes a Python class a script: its declared fields and its handlers."""

import inspect
import os
import typing
from collections.abc import Iterable, Mapping, MutableMapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from footlight.api.timing import J, JobOwner
from footlight.core import kinds
from footlight.core.annotations import annotations_of, signature_of
from footlight.core.diagnostics import defining_frame, is_built_in
from footlight.core.fields import MISSING, Field, Schema, declare, evaluate, schema_of
from footlight.scene.components import Component
from footlight.scene.runtime import Events
from footlight.scene.scripts import ScriptEntry
from footlight.timing.scheduler import Job

SCENE_EVENTS = tuple(Events().by_name())
WORDLIKE_HANDLERS = ("on_arrive", "on_blocked", "on_change", "on_disable", "on_enable", "on_submit")
"""Their near misses, such as `on_charge` and `on_locked`, may well be methods of a game's own."""
BOOKKEEPING = frozenset({"_entity", "_hash", "_jobs", "_kept", "_unresolved"})


class KeyAttribute:
    """Marks a plug-in's attribute of entities, whose name a script may use for itself."""


def class_attribute(kind: type, name: str) -> object:
    """Return a class's attribute, or MISSING. A field hides a method or a plug-in's attribute."""
    member = getattr(kind, name, MISSING)
    return MISSING if isinstance(member, KeyAttribute | FunctionType) else member


def event_names() -> tuple[str, ...]:
    """Return the events of scenes, and of all the components that have been declared."""
    own = (name for kind in Component.declared.values() for name in kind.events)
    return tuple(dict.fromkeys((*SCENE_EVENTS, *own)))


@dataclass(eq=False)
class Behaviour:
    """A script class as the engine sees it."""

    type: type
    presets: Mapping[str, object]
    """Constructor keywords that the class body gives, such as `source = "coin.glb"`."""
    namespace: Mapping[str, Any]
    """The globals of the file that defines it."""

    @cached_property
    def entry(self) -> ScriptEntry:
        file = self.namespace.get("__file__")
        path = os.path.realpath(file) if file else f"<{self.type.__module__}>"
        return ScriptEntry(path=path, class_name=self.type.__qualname__)

    @cached_property
    def handlers(self) -> tuple[str, ...]:
        """The names of the scene's and the entity's events that it handles."""
        return tuple(name for name in event_names() if hasattr(self.type, f"on_{name}"))

    @cached_property
    def schema(self) -> Schema:
        """Public annotated attributes of a type that can be saved. Others are plain attributes."""
        fields: dict[str, Field] = {}
        for base in reversed(self.type.__mro__):
            if "__behaviour__" not in vars(base) or is_built_in(base):
                continue
            for name, annotation in annotations_of(base).items():
                default = class_attribute(self.type, name)
                if name.startswith("_"):
                    continue
                if not inspect.isdatadescriptor(default):
                    fields |= _declared(base, name, annotation, default)
                elif _refers(base, name, annotation):
                    raise TypeError(
                        f"{base.__name__}.{name} cannot refer to an entity, since its base class "
                        f"has a {name} of its own: give the field another name"
                    )
        return Schema(self.type.__name__, fields.values())

    @cached_property
    def needs_arguments(self) -> bool:
        """Whether its constructor cannot be called with none."""
        try:
            signature_of(self.type).bind()
        except TypeError:
            return True
        return False

    def attributes(self, script: object) -> dict[str, Any]:
        """Return what a script's own code has put on it, its declared fields apart."""
        own = self.schema.fields.keys() | BOOKKEEPING
        return {name: value for name, value in vars(script).items() if name not in own}

    def initialise(self, script: object, values: Mapping[str, object]) -> None:
        """Give a new script its own copy of each default, and these values."""
        for field in self.schema:
            default = field.default
            setattr(
                script, field.name, deepcopy(default) if type(default) in (list, dict) else default
            )
        for name, value in values.items():
            setattr(script, name, self.schema.convert(name, value))

    def invalid_values(self, script: object) -> dict[str, Any]:
        """Return the values that lie outside their fields' types or ranges, by name."""
        invalid = {}
        for field in self.schema:
            if (value := getattr(script, field.name)) is not field.default:
                try:
                    self.schema.convert(field.name, value)
                except ValueError:
                    invalid[field.name] = value
        return invalid

    def values(self, script: Any) -> Mapping[str, object]:
        """Return a script's fields as plain data, with the saved values that it could not take.

        In a running game an invalid value gives its default, since a saved game's `state` has it.
        """
        kept = getattr(script, "_kept", {})
        try:
            values = self.schema.encode(script, kept, defaults=True)
        except ValueError:
            if script.scene.library is None:
                raise
            invalid = self.invalid_values(script)
            valid = {
                f.name: f.default if f.name in invalid else getattr(script, f.name)
                for f in self.schema
            }
            values = self.schema.encode(valid, kept, defaults=True)
        for name, (standing_in, meant) in getattr(script, "_unresolved", {}).items():
            if (field := self.schema.fields.get(name)) and getattr(script, name) == standing_in:
                values[field.key] = field.kind.encode(meant)
        return values


def _declared(owner: type, name: str, annotation: object, default: object) -> dict[str, Field]:
    names = {**vars(owner)["__behaviour__"].namespace, owner.__name__: owner}
    try:
        hint = evaluate(annotation, names)
        if default is None and typing.get_origin(hint) is not ClassVar:
            hint = hint | None if typing.get_origin(hint) is not typing.Annotated else hint
        return {name: declare(name, hint, default)}
    except (TypeError, AttributeError):
        return {}
    except ValueError as error:
        raise ValueError(f"{owner.__name__}: {error}") from None


def _refers(owner: type, name: str, annotation: object) -> bool:
    declared = _declared(owner, name, annotation, MISSING).get(name)
    built_in = next(base for base in owner.__mro__ if name in vars(base))
    theirs = is_built_in(built_in) and name not in ("entity", "parent")
    return theirs and declared is not None and isinstance(declared.kind, kinds.Reference)


def describes(kind: type[Component], value: object) -> bool:
    """Tell whether a value that a script gives a component's key is meant as that component."""
    if isinstance(value, Component) or not kind.shared_name:
        return isinstance(value, Component | dict | str) or value is True
    fields = schema_of(kind).fields
    if isinstance(value, dict):
        return not fields.keys().isdisjoint(value)
    # Free text, as in `terrain = "swamp"`, is the script's own; `joint = "hinge"` is a choice.
    choice = kind.shorthand and isinstance(fields[kind.shorthand].kind, kinds.Choice)
    if value is True or isinstance(value, str if choice else kinds.Referable):
        with suppress(TypeError, ValueError):
            kind.kind().convert(value)
            return True
    return False


def describe_script(script: "type[Script]") -> Behaviour:
    """Check a newly defined script class and return its behaviour."""
    inherited = getattr(script, "__behaviour__", None)
    presets = dict(inherited.presets) if inherited else {}
    handlers = [f"on_{name}" for name in ("start", "destroy", *event_names())]
    strict = [handler for handler in handlers if handler not in WORDLIKE_HANDLERS]
    annotated = annotations_of(script)
    for name, value in list(vars(script).items()):
        if callable(value) and name not in handlers and (meant := near_miss(name, strict)):
            raise TypeError(
                f"{script.__name__}.{name} would never be called: did you mean {meant!r}?"
            )
        if name in handlers and inspect.isgeneratorfunction(value):
            raise TypeError(
                f"{script.__name__}.{name} has a `yield`, so it would never run: "
                "write `async def`, and `await fl.wait(seconds)`"
            )
        built_in = next((vars(b)[name] for b in script.__mro__[1:] if name in vars(b)), None)
        keyword = inspect.isdatadescriptor(built_in) and not isinstance(built_in, KeyAttribute)
        if hasattr(script, "_parts") and (component := Component.declared.get(name)):
            plain = is_built_in(component) and name not in annotated
            keyword |= describes(component, value) if plain else isinstance(value, Component)
        if name in annotated and name in script.__shared_names__:
            keyword = False
        if keyword and not name.startswith("_") and not hasattr(value, "__get__"):
            presets[name] = value
            delattr(script, name)
    frame = defining_frame(script)
    return Behaviour(script, presets, {} if frame is None else frame.f_globals)


def near_miss(name: str, handlers: Iterable[str]) -> str | None:
    """Return the handler that `name` is, but for case, underscores or one typing error."""
    word = name.lower().replace("_", "")
    if not word.startswith("on") or name.startswith("_"):
        return None
    for handler in handlers:
        meant = handler.replace("_", "")
        start = next(
            (i for i, pair in enumerate(zip(word, meant, strict=False)) if len({*pair}) > 1), None
        )
        start = min(len(word), len(meant)) if start is None else start
        a, b = word[start:], meant[start:]
        if a[1:] in (b, b[1:]) or a == b[1:] or (a[1::-1] == b[:2] and a[2:] == b[2:]):
            return handler
    return None


class Script(kinds.Referable, JobOwner):
    """The base of both kinds of script. Footlight's own subclasses are no scripts."""

    __slots__ = ()
    __behaviour__: ClassVar[Behaviour | None] = None
    __shared_names__: ClassVar[tuple[str, ...]] = ()
    """The attributes that give way to a field which a script declares under the same name."""

    def __init_subclass__(cls, *, wrapper: bool = False) -> None:
        super().__init_subclass__()
        if not (wrapper or is_built_in(cls)):
            cls.__behaviour__ = describe_script(cls)

    def _start(self, job: J) -> J:
        if self.__behaviour__ is not None:
            jobs_of(self)[job] = None
        return super()._start(job)


def cancel_jobs(script: Script) -> None:
    for job in list(vars(script).pop("_jobs", ())):
        job.cancel()


def jobs_of(script: Script) -> MutableMapping[Job, str | None]:
    """Return the jobs that end with a script; a task that runs a handler has its event's name."""
    jobs: MutableMapping[Job, str | None] = vars(script).setdefault("_jobs", WeakKeyDictionary())
    return jobs
