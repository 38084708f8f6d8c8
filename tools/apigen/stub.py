"""Writes `footlight/__init__.pyi`.

A class whose source says all that there is to know is exported as it is. The others, which get
attributes and keywords from schemas and features, are declared again.
"""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator

from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase
from footlight.api.scene import Scene
from footlight.api.views import ComponentView
from footlight.core.fields import Record
from footlight.engine.engine import Engine
from footlight.navigation.api import Navigation
from footlight.scene.components import Component
from tools.apigen.fields import ALIASES
from tools.apigen.members import Member, Signature
from tools.apigen.names import Names, origin
from tools.apigen.surface import Class, Surface, footlight, keyword_signature, parameter

HEADER = '''\
# {notice}
# mypy: disable-error-code="assignment, misc, override"
# pyright: basic, reportIncompatibleMethodOverride=false, reportIncompatibleVariableOverride=false
"""{doc}"""

from dataclasses import InitVar, field
from typing import Generic, TypeAlias, TypeVar, dataclass_transform, overload, type_check_only

from footlight import features as features
from footlight import genmesh as genmesh
from {components} import Component as _BuiltIn
'''
PRELUDE = """
_Get = TypeVar("_Get")
_Set = TypeVar("_Set")

class _Converting(Generic[_Get, _Set]):
    def __get__(self, instance: object, owner: object = None, /) -> _Get: ...
    def __set__(self, instance: object, value: _Set, /) -> None: ...

# A script's class body may say `body = "character"`. pyright allows that only with `Any` here.
# mypy, for which `MYPY` is true, allows it because the name is an `InitVar` of a base class.
MYPY = False
if not MYPY:
    _Attribute: TypeAlias = _Converting[_Get, _Set] | Any
else:
    _Attribute: TypeAlias = _Converting[_Get, _Set]

@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
class _Script: ...
"""
REDECLARED = EntityHandle, ScriptBase, Scene, Engine, Crowd, ComponentView, Record
MOST_TYPED_COMPONENTS = 4
"""`Scene.each` has an overload for each number of components up to this."""


def write_stub(surface: Surface, notice: str) -> str:
    names = surface.names
    classes = [
        described
        for kind, described in surface.classes.items()
        if issubclass(kind, REDECLARED) and getattr(footlight, described.name, None) is kind
    ]
    classes.sort(key=lambda described: (len(described.source.__mro__), described.name))
    declarations = "\n".join(
        [
            *(line for described in classes for line in _declare(described)),
            *(line for view in surface.views for line in _view(view)),
            # It takes entities, which must be the stub's classes and not the source's.
            *_view(surface.classes[Navigation]),
            *(line for function in surface.functions for line in _member(function)),
        ]
    )
    variables = names.variables | {
        f"_C{n}": f'TypeVar("_C{n}", bound=Component)' for n in _numbers()
    }
    preamble = [f"{alias}: TypeAlias = {meaning}" for alias, meaning in ALIASES.items()]
    for name in sorted(variables.keys() & _used_names(ast.parse(declarations))):
        preamble.append(_or_built_in(f"{name} = {variables[name]}"))
    text = "\n".join([*preamble, PRELUDE, declarations])
    header = HEADER.format(notice=notice, doc=footlight.__doc__, components=Component.__module__)
    return "\n".join([header, *_imports(text, names), f"__all__ = {footlight.__all__!r}", text])


def _used_names(tree: ast.Module) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _or_built_in(line: str) -> str:
    """The components that `footlight` does not export derive from the source's `Component`."""
    return re.sub(r"(: |\[|bound=)Component\b", r"\1Component | _BuiltIn", line)


def _imports(body: str, names: Names) -> Iterator[str]:
    tree = ast.parse(body)
    declared = {n.name for n in tree.body if isinstance(n, ast.ClassDef | ast.FunctionDef)}
    for name in sorted({*footlight.__all__} - declared):
        yield f"from {origin('footlight', name)[0]} import {name} as {name}"
    for name in sorted(_used_names(tree) & names.origins.keys() - {*footlight.__all__} - declared):
        (module, original), *others = sorted(names.origins[name])
        if others and module.startswith("footlight"):
            raise ValueError(f"the public API uses two things that are called {name}")
        if original:
            yield f"from {module} import {original}" + f" as {name}" * (original != name)
        else:
            yield f"import {module} as {name}"
    for name, module in sorted(_record_bases(tree)):
        yield f"from {module} import {name} as _{name}"


def _record_bases(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and f"_{node.name}" in map(ast.unparse, node.bases):
            yield node.name, getattr(footlight, node.name).__module__


def _declare(described: Class) -> Iterator[str]:
    kind, name, members = described.source, described.name, dict(described.members)
    constructor = described.constructor
    if issubclass(kind, EntityHandle):
        yield from _wrapper(described)
        return
    bases, more = "", list[str]()
    if kind is Component:
        yield "@dataclass_transform(eq_default=False, field_specifiers=(field,))"
    elif issubclass(kind, Record):
        fields = described.keywords.values()
        signature = Signature(["self", *map(parameter, fields)], "None")
        constructor = Member("__init__", signatures=[signature])
        if issubclass(kind, Component):
            bases = "Component"
            more = [line for member in fields for line in _field(member, "_Converting", " = ...")]
        else:
            bases, members = f"_{name}", {}
    elif kind is ScriptBase:
        bases, constructor = "_Script", None
    elif kind is Crowd:
        bases = "Generic[E]"
    elif kind is ComponentView:
        more = [
            "def __getattr__(self, name: str) -> Any: ...",
            "def __setattr__(self, name: str, value: object) -> None: ...",
        ]
    elif kind is Scene:
        members["each"] = _each(members["each"])
    shown = [*([constructor] if constructor else []), *members.values()]
    yield from _class(name, bases, described.doc, [*_members(shown), *more])


def _wrapper(wrapper: Class) -> Iterator[str]:
    """A checker takes each script for a dataclass, so that its fields become keywords.

    The keywords that scripts inherit are `InitVar`s of one base. Another, which is no dataclass and
    comes first, has the attributes of the same names.
    """
    name, base = wrapper.name, wrapper.base
    inherited = {} if base is None else base.keywords
    changed = {wrapper.main, base.main} if base and base.main != wrapper.main else set()
    fields, members = list[str](), list[str]()
    for key, keyword in wrapper.keywords.items():
        new = keyword != inherited.get(key) or key in changed or key in wrapper.members
        # A script may have a method such as `on_click` or `follow`, which a field would forbid.
        if not new or key.startswith("on_") or _is_only_a_subclass_attribute(key, wrapper):
            continue
        default = "field(default=..., kw_only=False)" if key == wrapper.main else "..."
        fields.append(f"{key}: InitVar[{keyword.accepts}] = {default}")
        if not hasattr(wrapper.source, key):
            members += f"{key}: Any", '"""Only a keyword. A script may use the name for itself."""'
    for key, member in wrapper.members.items():
        if key in wrapper.keywords and member.accepts not in (None, member.type):
            members += _field(member, "_Attribute")
        else:
            members += _member(member)
    signature = keyword_signature(wrapper.keywords, wrapper.main)
    signature.parameters.append("**components: Component | Fields")
    yield from _class(f"_{name}Keywords", base.name if base else "_Script", "", fields)
    yield from _class(f"_{name}Members", "", "", map(_or_built_in, members))
    constructor = _member(Member("__init__", signatures=[signature]))
    yield from _class(name, f"_{name}Members, _{name}Keywords", wrapper.doc, constructor)


def _is_only_a_subclass_attribute(key: str, wrapper: Class) -> bool:
    kinds = (getattr(footlight, name) for name in footlight.__all__)
    below = (k for k in kinds if isinstance(k, type) and issubclass(k, wrapper.source))
    views = (getattr(vars(kind).get(key), "view", None) for kind in below)
    return not hasattr(wrapper.source, key) and any(views)


def _view(view: Class) -> Iterator[str]:
    yield "@type_check_only"
    yield from _class(view.name, "", view.doc, _members(view.members.values()))


def _numbers() -> range:
    return range(1, MOST_TYPED_COMPONENTS + 1)


def _each(each: Member) -> Member:
    """A view has its component's fields, so to a checker it is the component."""
    signatures = []
    for count in _numbers():
        kinds = [f"_C{n}" for n in _numbers()[:count]]
        parameters = [f"{kind[1:].lower()}: type[{kind}]" for kind in kinds]
        returns = f"Iterator[tuple[Any, {', '.join(kinds)}]]"
        signatures.append(Signature(["self", *parameters, "/"], returns, ["overload"]))
    [general] = each.signatures
    signatures.append(Signature(general.parameters, general.returns, ["overload"]))
    return Member(each.name, each.doc, signatures)


def _class(name: str, bases: str, doc: str, body: Iterable[str]) -> Iterator[str]:
    yield f"class {name}({bases}):" if bases else f"class {name}:"
    yield textwrap.indent("\n".join([*_docstring(doc), *body]) or "...", "    ")


def _members(members: Iterable[Member]) -> Iterator[str]:
    return (line for member in members for line in _member(member))


def _member(member: Member) -> Iterator[str]:
    name, body = member.name, textwrap.indent("".join(_docstring(member.doc)) or "...", "    ")
    if member.signatures:
        for signature in member.signatures:
            yield from (f"@{decorator}" for decorator in signature.decorators)
            yield f"def {name}({', '.join(signature.parameters)}) -> {signature.returns}:\n{body}"
    elif not member.type:
        raise TypeError(f"the public attribute {name} needs an annotation")
    elif member.accepts == member.type:
        yield f"{name}: {member.type}"
        yield from _docstring(member.doc)
    else:
        yield f"@property\ndef {name}(self) -> {member.type}:\n{body}"
        if member.accepts:
            yield f"@{name}.setter\ndef {name}(self, value: {member.accepts}) -> None: ..."


def _field(member: Member, descriptor: str, default: str = "") -> Iterator[str]:
    yield f"{member.name}: {descriptor}[{member.type}, {member.accepts}]{default}"
    yield from _docstring(member.doc)


def _docstring(doc: str) -> list[str]:
    end = "\n" if "\n" in doc or doc.endswith('"') else ""
    return [f'"""{doc}{end}"""'] if doc else []
