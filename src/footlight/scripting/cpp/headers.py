"""The API's description as C++."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from footlight.scripting.doriax.model import Class, Function, Signal
from footlight.scripting.doriax.table import CLASSES, NUMBERS

HEADER = "doriax.h"
FORWARDING_HEADER = f'#pragma once\n#include "{HEADER}"\n'
"""The text of each class's own header."""
HEADER_NAMES = frozenset(
    f"{name}.h"
    for name in (
        *CLASSES,
        *(
            "ScriptBase",
            "ScriptProperty",
            "ScriptComponent",
            "FunctionSubscribe",
            "Entity",
            "Export",
            "Doriax",
        ),
    )
)
_HERE = "detail::SourceLocation here"
_DIRECT = {
    "Position": {"Vector3": "POSITION", "float float float": "POSITION"},
    "Rotation": {"Quaternion": "ORIENTATION", "float float float": "ANGLES"},
    "Scale": {"Vector3": "SCALE", "float": "SCALE"},
}
EXTRA_STATICS = {"Input": "getTouches", "System": "instance"}
"""The static members that only C++ has."""
_EXTRAS = {
    "Input": "static std::vector<Touch> getTouches() { return {}; }",
    "Scene": """
    template <class T> T* findComponent(Entity entity, DORIAX_HERE);
    template <class T> T& getComponent(Entity entity, DORIAX_HERE);
    template <class T> void addComponent(Entity entity, DORIAX_HERE);
    template <class T> std::shared_ptr<ComponentArray<T>> getComponentArray(DORIAX_HERE);
    template <class T> std::shared_ptr<T> getSystem();""",
    "Component": "template <class T> T get(const std::string& field, DORIAX_HERE) const;",
    "System": "static System& instance() { static System one; return one; }",
    "Animation": "Entity getEntity() const { return entity; }",
    "RayReturn": "operator bool() const { return hit; }",
    "Log": "\n    ".join(
        f"template <class... A> static void {f.name}(const char* text, A... values) "
        f"{{ {f.name}(detail::format(text, values...)); }}"
        for f in CLASSES["Log"].functions
    ),
}
_RECEIVERS = {"handle": ["entity"], "component": ["entity"], "struct": ["*this"]}
_IN_SDK = ("RotationOrder", "Angle")


@cache
def sdk_files() -> dict[str, str]:
    """Return the headers and the runtime's source, by name."""
    written = sorted(Path(__file__).with_name("sdk").iterdir())
    return {path.name: path.read_text("utf-8") for path in written} | {HEADER: _header()}


def _header() -> str:
    kinds = [k for k in CLASSES.values() if k.kind != "math" and k.name not in _IN_SDK]
    classes = [kind for kind in kinds if kind.kind != "enum"]
    lines = [
        "// Footlight's C++ API. Generated; do not edit.",
        "#ifndef FOOTLIGHT_DORIAX_H\n#define FOOTLIGHT_DORIAX_H",
        '#include "base.h"\n#include "json.h"\n',
        *(
            f"#define {prefix}_{name} {code}"
            for name, code in CLASSES["Input"].constants.items()
            for prefix in "DS"
        ),
        "\nnamespace doriax {\n",
        *(
            f"enum class {k.name} {{ {', '.join(k.constants)} }};"
            for k in kinds
            if k.kind == "enum"
        ),
        *(f"class {kind.name};" for kind in classes),
        "template <class T> class ComponentArray;",
        *(line for number, kind in enumerate(classes) for line in _declaration(kind, number)),
        "\nnamespace detail {",
        *(_marshal(kind) for kind in CLASSES.values() if kind.kind not in ("enum", "static")),
        "}  // namespace detail\n",
        *(line for kind in classes for line in _definitions(kind)),
        '\n}  // namespace doriax\n\n#include "components.h"\n#endif\n',
    ]
    return "\n".join(lines)


def _kind(name: str) -> str:
    return CLASSES[name].kind if name in CLASSES else ""


def _type(name: str, *, parameter: bool = False) -> str:
    kind = _kind(name)
    if kind == "service" or (kind == "handle" and parameter):
        return f"{name}*"
    plain = {"string": "std::string", "any": "detail::Json", "": "void"}.get(name, name)
    if parameter and (name in ("string", "any") or kind in ("math", "struct")):
        return f"const {plain}&"
    return f"{plain}&" if kind == "component" else plain


def _functions(kind: Class) -> list[Function]:
    return [function for function in kind.functions if function.result != "any"]


def _parameters(function: Function, here: str) -> str:
    return ", ".join([*(f"{_type(t, parameter=True)} {n}" for n, t in function.parameters), here])


def _event(signal: Signal) -> str:
    listed = ", ".join(_type(parameter.type) for parameter in signal.parameters)
    return f"FunctionSubscribe<{_type(signal.result)}({listed})>"


def _declaration(kind: Class, number: int) -> Iterator[str]:
    name = kind.name
    base = kind.base or {
        "EntityHandle": "detail::HandleBase",
        "Transform": "detail::TransformFields",
    }.get(name)
    yield f"\n// {kind.about}\nclass {name}{f' : public {base}' if base else ''} {{\npublic:"
    members = [f"{_type(field.type)} {field.name}{{}};" for field in kind.fields]
    refresh = ""
    if kind.kind == "handle":
        members += [
            f"using Wrapper = {name};",
            f"{name}(Scene* scene, Entity entity) : {base}(scene, entity) {{}}",
        ]
    elif kind.kind == "component":
        readers = [f for f in kind.functions if f.attribute and f.result]
        refresh = " ".join(f"{f.attribute}_ = {f.name}(here);" for f in readers)
        members += [
            f"static constexpr int KIND = {number};",
            f'static constexpr const char* NAME = "{name}";',
            f"explicit {name}(Entity entity);",
            "Entity entity;",
            *(f"{_type(f.result)} {f.attribute}_{{}};" for f in readers),
            *(f"const {_type(f.result)}& {f.attribute} = {f.attribute}_;" for f in readers),
        ]
    elif kind.kind == "service":
        members += [
            f"{name}();",
            f"static {name}* instance() {{ static {name} one; return &one; }}",
        ]
    elif kind.kind == "struct":
        listed = ", ".join(f"{_type(type)} {field}" for field, type in kind.fields)
        taken = ", ".join(f"{field}({field})" for field, _ in kind.fields)
        marker = "detail::FromFields, " if kind.has_constructors else ""
        members += [f"{name}() = default;", f"{name}({marker}{listed}) : {taken} {{}}"]
    for member, (count, getter) in kind.lists.items():
        [item] = {function.result for function in kind.functions if function.name == getter}
        inner = f" {member}[i].refresh(here);" if item in CLASSES and CLASSES[item].lists else ""
        members.append(f"std::vector<{_type(item)}> {member};")
        refresh += f" {member}.resize({count});"
        refresh += (
            f" for (int i = 0; i < {count}; i++) {{ {member}[i] = {getter}(i, here);{inner} }}"
        )
    if kind.kind == "component" or kind.lists:
        members.append(f"void refresh({_HERE}) {{ {refresh} }}")
    for s in kind.signals:
        bound = f"{{{NUMBERS[s]}, getEntity()}}" * (kind.kind == "handle")
        members.append(f"{'static ' * (kind.kind == 'static')}{_event(s)} {s.name}{bound};")
    for function in _functions(kind):
        members += [f"// {function.about}"] if function.about else []
        listed = _parameters(function, "DORIAX_HERE")
        if function.name == "new":
            members.append(
                f"explicit {name}({'Scene* scene, ' * (kind.kind == 'handle')}{listed});"
            )
        else:
            before, after = ("static ", "") if function.static else ("", " const")
            members.append(f"{before}{_type(function.result)} {function.name}({listed}){after};")
    yield from (f"    {member}" for member in [*members, _EXTRAS.get(name, "").strip()] if member)
    yield "};"


def _marshal(kind: Class) -> str:
    name = type = kind.name
    if kind.kind in ("handle", "component"):
        put = "detail::put(at, value.getEntity());" * (kind.kind == "handle")
        get = f"{name}({'scene(), ' * (kind.kind == 'handle')}Marshal<Entity>::get(at))"
    elif kind.kind == "service":
        type, put, get = f"{name}*", "", f"{name}::instance()"
    else:
        put = " ".join(f"detail::put(at, value.{field.name});" for field in kind.fields)
        parts = (f"Marshal<{_type(field.type)}>::get(at)" for field in kind.fields)
        get = f"{{{'FromFields(), ' * kind.has_constructors}{', '.join(parts)}}}"
    return (
        f"template <> struct Marshal<{type}> {{\n"
        f"    static void put(Slot*& at, {type} const& value) {{ {put} }}\n"
        f"    static {type} get(Slot*& at) {{ return {get}; }}\n}};"
    )


def _definitions(kind: Class) -> Iterator[str]:
    name = kind.name
    if kind.kind == "static":
        yield from (f"inline {_event(s)} {name}::{s.name}({NUMBERS[s]}, 0);" for s in kind.signals)
    elif kind.kind in ("component", "service"):
        given, entity = ("Entity entity", "entity") if kind.kind == "component" else ("", "0")
        own = ["entity(entity)"] if given else []
        events = ", ".join([*own, *(f"{s.name}({NUMBERS[s]}, {entity})" for s in kind.signals)])
        yield f"inline {name}::{name}({given}){events and f' : {events}'} {{}}"
    for function in _functions(kind):
        listed, result = _parameters(function, _HERE), _type(function.result)
        if function.name != "new":
            head = (
                f"{result} {name}::{function.name}({listed}){'' if function.static else ' const'}"
            )
            yield f"inline {head} {{ {_body(kind, function)} }}"
        elif kind.kind == "handle":
            made = f"{name}(scene, {_call(kind, function)})"
            head = f"{name}::{name}(Scene* scene, {listed})"
            yield f"inline {head} : {made} {{ setEntityOwned(true); }}"
        else:
            yield f"inline {name}::{name}({listed}) : {name}({_call(kind, function)}) {{}}"


def _call(kind: Class, function: Function) -> str:
    receiver = [] if function.static else _RECEIVERS.get(kind.kind, [])
    arguments = [
        f"{name} ? {name}->getEntity() : 0" if _kind(type) == "handle" else name
        for name, type in function.parameters
    ]
    listed = ", ".join([str(NUMBERS[function]), "here", *receiver, *arguments])
    return f"detail::invoke<{_type(function.result)}>({listed})"


def _body(kind: Class, function: Function) -> str:
    result, general = function.result, f"return {_call(kind, function)};"
    if (kind.name, function.name) == ("Engine", "getDeltatime"):
        return "return detail::deltatime;"
    if _kind(result) == "component":
        return f"return getComponent<{result}>(here);"
    types = result or " ".join(parameter.type for parameter in function.parameters)
    if kind.name != "Object" or not (part := _DIRECT.get(function.name[3:], {}).get(types)):
        return general
    if result:
        return f"{result} v; if (detail::read(entity, detail::{part}, v)) return v; {general}"
    values = ", ".join(parameter.name for parameter in function.parameters)
    return f"if (!detail::write(entity, detail::{part}, {values})) {general}"
