"""The public API: which classes and members belong to it, and what features add to them."""

import dataclasses
import inspect
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.api.preload import Preload
from footlight.api.properties import PropertySet
from footlight.api.registry import DEFAULTS
from footlight.api.scene import Scene
from footlight.api.views import ComponentAttribute, ComponentView
from footlight.assets.library import Library
from footlight.audio.api import OneShot
from footlight.audio.components import Sound
from footlight.audio.output import Bus
from footlight.core.fields import Nested, Record, schema_of
from footlight.debug.api import Debug
from footlight.navigation.api import Navigation
from footlight.navigation.walking import Walk
from footlight.profiling.api import Profile
from footlight.profiling.frames import FrameProfile
from footlight.render.buffers import Buffers
from footlight.render.frame import Frame
from footlight.render.statistics import Statistics
from footlight.scene.components import Component, Environment, Transform
from footlight.scene.input import Input
from footlight.scene.runtime import Events
from footlight.scene.window import Window
from footlight.timing.scheduler import Job
from footlight.ui.api import ThemedField
from footlight.user_data.settings import UserSettings
from footlight.user_data.slots import SavedGame
from tools.apigen.fields import accepted, read_fields
from tools.apigen.members import Member, Signature, class_doc, read_function, read_members
from tools.apigen.names import Names, union

footlight: Any = import_module("footlight")
"""Untyped, so that checking this program does not depend on the stub that it writes."""

REACHED = (
    *(Input, Events, PropertySet, OneShot, Job, Statistics, Library, Frame, Buffers),
    *(Preload, Profile, FrameProfile),
    *(Window, Bus, UserSettings, SavedGame, Debug, Navigation, Walk),
)
"""Classes whose instances users are given, though `footlight` does not export them."""
INTERNAL = {
    "Record": "checks_itself kept where",
    "Component": "__init_subclass__ declared kind",
    "ScriptBase": "__init_subclass__",
    "Scene": "origin registry with_registry use_registry started require_running row_of wrap "
    "wrapped "
    "wrapper_class unbind view_as preloads bind",
    "Registry": "components wrappers systems render_passes values run_setup replace_classes",
    "Drawing": "runtime preloader context submit",
    "Engine": "report settings",
    "Hits": "__init__",
    "ParticlesComponent": "gradient tint",
    "Crowd": "__init__ read write member_rows",
    "ComponentView": "__new__",
    "Input": "__init__ dragging begin_frame begin_step end_step forget_cursor begin_scene "
    "end_scene adopt_bindings actions queue filter asked keys_held key_labels copied",
    "Events": "__init__ by_name",
    "Event": "suspend last_tag items callbacks watcher",
    "Job": "__init__ definition define progress resume run delay seconds scripted owner due "
    "scheduler ticket held_since unscaled postpone hold release",
    "Timer": "__init__",
    "Task": "__init__ begin",
    "Tween": "__init__ progress_at apply give_up",
    "PropertySet": "__init__",
    "OneShot": "__init__",
    "Bus": "__init__",
    "Debug": "__init__",
    "Navigation": "__init__",
    "Walk": "__init__ number",
    "Window": "__init__ changes pixels set_defaults adopt",
    "UserSettings": "__init__ write",
    "SavedGame": "read",
    "Profile": "__init__ recent",
    "Frame": "__init__ services device geometry pool history world draw_context features layers "
    "caster_layers targets declared picture scene below overlays last_overlays overlay_contexts "
    "contexts geometry_requested geometry_found resume release run_shader draw_meshes draw_below",
    "Library": "reader_of readers version missing_file workers prefetch peek_handle",
    "Preload": "__init__ preloads",
    "Image": "coverage",
    "Model": "slots palette rest_palette rest_positions",
    "MeshData": "morphs_tangents version has_own_normals",
    "Number": "whole low high step",
    "_Genmesh": "get state",
    "Material": "lower",
    "Theme": "fault",
    "Valued": "current fault constrained fraction",
    "Kind": "convert encode zero rule",
}
"""The members, by class, that only the engine's own modules use. Subclasses hide them too."""
SCRIPTS = Member(
    "scripts",
    "Its scripts: `ScriptBase` objects, files' names, or entries as in a scene file.",
    accepts="ScriptBase | str | Fields | Sequence[ScriptBase | str | Fields]",
)
PROPERTIES = Member(
    "properties", "Its custom properties.", accepts="Property | Sequence[Property] | Fields"
)


@dataclass
class Class:
    name: str
    source: type
    doc: str
    members: dict[str, Member]
    """Without those of `base`."""
    base: "Class | None" = None
    constructor: Member | None = None
    keywords: dict[str, Member] = field(default_factory=dict)
    """What a wrapper's constructor takes, with its bases' keywords, or a record's fields."""
    main: str = ""
    """The keyword of a wrapper that may be given by position."""


class Surface:
    """Every public class and function."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.classes: dict[type, Class] = {}
        self.views: list[Class] = []
        """The type of each attribute such as `entity.body`: its view's members with its fields."""
        exported = [getattr(footlight, name) for name in footlight.__all__]
        self._public = [kind for kind in (*exported, *REACHED) if isinstance(kind, type)]
        self.functions = [read_function(f, names) for f in exported if inspect.isfunction(f)]
        genmesh = [getattr(footlight.genmesh, name) for name in footlight.genmesh.__all__]
        self.genmesh_functions = [read_function(f, names) for f in genmesh if inspect.isfunction(f)]
        for kind in (*self._public, *DEFAULTS.components.values(), *genmesh):
            if isinstance(kind, type):
                self.describe(kind)

    def undocumented(self) -> list[str]:
        """Return the names of the public classes, functions and members that have no docstring."""
        missing = [f.name for f in (*self.functions, *self.genmesh_functions) if not f.doc]
        for described in (*self.classes.values(), *self.views):
            missing += [] if described.doc else [described.name]
            for member in (described.keywords | described.members).values():
                if not (member.doc or member.name.startswith("__")):
                    missing.append(f"{described.name}.{member.name}")
        return missing

    def describe(self, kind: type) -> Class:
        if kind in self.classes:
            return self.classes[kind]
        parent = next((base for base in kind.__mro__[1:] if base in self._public), None)
        members = self._members(kind, parent)
        self.classes[kind] = described = Class(kind.__name__, kind, class_doc(kind), members)
        described.base = None if parent is None else self.describe(parent)
        constructors = members.pop("__init__", None), members.pop("__new__", None)
        described.constructor = constructors[0] or constructors[1]
        if issubclass(kind, EntityHandle):
            self._add_keywords(described, kind)
        elif issubclass(kind, Record) and kind is not Component:
            described.keywords = self._fields(kind)
            shared = [*dir(Component), "key"] if issubclass(kind, Component) else ["shorthand"]
            described.members = {
                name: member
                for name, member in members.items()
                if name not in (*described.keywords, *shared)
            }
        elif kind is Scene:
            self._add_environment(described)
        elif described.constructor is None and _has_generated_constructor(kind):
            described.constructor = _constructor_of_fields(kind, members)
        return described

    def _members(self, kind: type, parent: type | None) -> dict[str, Member]:
        hidden = {name for b in kind.__mro__ for name in INTERNAL.get(b.__name__, "").split()}
        members: dict[str, Member] = {}
        for base in reversed(kind.__mro__):
            own = parent is None or base not in parent.__mro__
            for name, member in read_members(base, hidden, self.names if own else Names()).items():
                if (old := members.get(name)) and not (member.type or member.signatures):
                    continue
                member.doc = member.doc or (old.doc if old else "")
                members[name] = member
        inherited = {} if parent is None else self._members(parent, None)
        return {name: m for name, m in members.items() if m != inherited.get(name)}

    def _fields(self, record: type[Record]) -> dict[str, Member]:
        for declared in schema_of(record):
            kind = getattr(declared.kind, "item", declared.kind)
            if isinstance(kind, Nested):
                self.describe(kind.type)
        return read_fields(record, self.names)

    def _component_keyword(self, component: type[Component]) -> Member:
        takes = union([accepted(component.kind(), self.names), "None"])
        return Member(component.key, class_doc(component), accepts=takes)

    def _add_keywords(self, wrapper: Class, kind: type[EntityHandle]) -> None:
        members, keywords = wrapper.members, wrapper.keywords
        if wrapper.base is not None:
            keywords |= wrapper.base.keywords
        else:
            keywords |= {"name": members["name"], "parent": members["parent"]}
            keywords |= {"scripts": SCRIPTS, "properties": PROPERTIES}
            keywords |= {k: self._component_keyword(c) for k, c in DEFAULTS.components.items()}
        if kind is Object:
            for name in (*schema_of(Transform).fields, "orientation", "x", "y", "z"):
                keywords[name] = members[name]
        if component := vars(kind).get("__component__"):
            wrapper.main = component.shorthand
            for name, member in self._fields(component).items():
                if isinstance(attribute := inspect.getattr_static(kind, name), ThemedField):
                    member = replace(member, type=member.type.removesuffix(" | None"))
                if not isinstance(attribute, property):
                    members.pop(name, None)
                    if member != keywords.get(name):
                        members[name] = member
                keywords[name] = member
        if (constructor := wrapper.constructor) is not None:
            for place, text in enumerate(constructor.signatures[0].parameters[1:]):
                name, _, takes = text.removesuffix(" = None").partition(": ")
                # A typed first parameter that is no field stands for several, as `TileMap`'s does.
                is_main = place == 0 and takes not in ("", "Any") and name not in keywords
                if is_main or name.startswith("on_"):
                    keywords[name] = Member(name, constructor.doc, accepts=takes)
                    wrapper.main = name if is_main else wrapper.main
            wrapper.constructor = None
        for key, attribute in vars(kind).items():
            if isinstance(attribute, ComponentAttribute) and key in DEFAULTS.components:
                view = self._view(DEFAULTS.components[key], attribute.view)
                members[key] = replace(keywords[key], type=view.name)

    def _view(self, component: type[Component], view: type[ComponentView]) -> Class:
        members = self._fields(component)
        for name, member in self._members(view, None).items():
            if member.type == "Any" and name in members and "None" not in members[name].type:
                member.type = members[name].type
            members[name] = member
        del members["component_type"]
        doc = f"An entity's `{component.key}`. It is false while the entity has none."
        self.views.append(Class(f"{component.__name__}View", view, doc, members))
        return self.views[-1]

    def _add_environment(self, scene: Class) -> None:
        fields = self._fields(Environment)
        scene.members |= fields
        scene.constructor = Member("__init__", signatures=[keyword_signature(fields)])
        settings = {k: m for k, m in self._fields(Sound).items() if k not in ("source", "spatial")}
        parameters = scene.members["play_sound"].signatures[0].parameters
        parameters[-1:] = keyword_signature(settings).parameters[2:]


def parameter(member: Member) -> str:
    return f"{member.name}: {member.accepts} = {member.default or '...'}"


def keyword_signature(fields: dict[str, Member], main: str = "") -> Signature:
    """Return a constructor's signature, in which only `main` can be given by position."""
    first = [parameter(fields[main])] if main else []
    rest = [parameter(member) for name, member in fields.items() if name != main]
    return Signature(["self", *first, "*", *rest], "None")


def _has_generated_constructor(kind: type) -> bool:
    return issubclass(kind, tuple) or (dataclasses.is_dataclass(kind) and kind is not Component)


def _constructor_of_fields(kind: type, members: dict[str, Member]) -> Member:
    parameters = ["self"]
    for name, given in inspect.signature(kind).parameters.items():
        if member := members.get(name):
            default = "" if given.default is given.empty else f" = {member.default or '...'}"
            parameters.append(f"{name}: {member.type}{default}")
    return Member("__init__", signatures=[Signature(parameters, "None")])
