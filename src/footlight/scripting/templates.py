"""Templates for new scripts."""

import keyword
import posixpath
import re
from dataclasses import dataclass

from footlight.api.scene import Scene
from footlight.scene.scripts import ScriptEntry
from footlight.scripting.doriax.table import CLASSES

BASES = ("Camera", "Mesh", "Light", "Object", "EntityHandle", "ScriptBase")

_PYTHON = """\
import footlight as fl


class {name}(fl.{base}):
    speed: float = 90.0
    partner: fl.Object | None = None

    def on_start(self) -> None:
        print({entity}.name, "starts")

    def on_update(self, dt: float) -> None:
        {work}
"""

_PYTHON_TRIGGER = """\
import footlight as fl


class {name}(fl.{base}):
    def on_trigger_enter(self, other: fl.Object) -> None:
        print(other.name, "entered", {entity}.name)
"""

_LUA = """\
local {name} = {{
    properties = {{
        {{ name = "speed", displayName = "Speed", type = "float", default = 90 }},
        {{ name = "partner", displayName = "Partner", type = "Object" }},
    }},
}}

function {name}:init()
    self.handle = {base}(self.scene, self.entity)
    print(self.handle.name .. " starts")
    RegisterEngineEvent(self, "onUpdate")
end

function {name}:onUpdate()
    {work}
end

return {name}
"""

_HEADER = """\
#pragma once

#include "{base}.h"
#include "Object.h"
#include "ScriptProperty.h"

class {name} : public doriax::{base} {{
public:
    DPROPERTY("Speed")
    float speed = 90.0f;

    DPROPERTY("Partner")
    doriax::Object* partner = nullptr;

    {name}(doriax::Scene* scene, doriax::Entity entity);
    ~{name}();

    void onUpdate();
}};
"""

_SOURCE = """\
#include "{name}.h"

using namespace doriax;

{name}::{name}(Scene* scene, Entity entity) : {base}(scene, entity) {{
    Log::print("%s starts", scene->getEntityName(entity).c_str());
    REGISTER_ENGINE_EVENT(onUpdate);
}}

{name}::~{name}() {{
    UNREGISTER_ENGINE_EVENT(onUpdate);
}}

void {name}::onUpdate() {{
    {work}
}}
"""

_TURNING = {
    "python": "self.rotate(y=self.speed * dt)",
    "lua": (
        "self.handle.rotation = self.handle.rotation"
        " * Quaternion(0, self.speed * Engine.deltatime, 0)"
    ),
    "cpp": "setRotation(getRotation() * Quaternion(0, speed * Engine::getDeltatime(), 0));",
}
_IDLE = {
    "python": '"""Runs every frame; `dt` is its length in seconds."""',
    "lua": "-- Runs every frame; Engine.deltatime is its length in seconds.",
    "cpp": "// Runs every frame; Engine::getDeltatime() is its length in seconds.",
}


@dataclass(frozen=True)
class NewScript:
    files: dict[str, str]
    """Text by file name."""
    entry: ScriptEntry


def base_for(scene: Scene, row: int) -> str:
    """Return the base of a subclass script for an entity."""
    return next(
        kind.__name__ for kind in scene.wrapper_class(row).__mro__ if kind.__name__ in BASES
    )


def new_script(
    language: str,
    name: str,
    base: str = "ScriptBase",
    folder: str = "scripts",
    *,
    trigger: bool = False,
) -> NewScript:
    """Return a `python`, `lua` or `cpp` script; raise ValueError if the name is invalid.

    One for a `trigger` does not turn its entity, and in Python handles what enters it.
    """
    if language not in _TURNING or base not in BASES:
        raise ValueError(f"there is no template for a {base} in {language}")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name):
        raise ValueError("a script's name needs a letter first, then letters, digits or _")
    name = name[0].upper() + name[1:]
    if keyword.iskeyword(name) or name in BASES or (language != "python" and name in CLASSES):
        raise ValueError(f"{name} is one of the engine's own names: choose another")
    work = (_IDLE if trigger or base in ("EntityHandle", "ScriptBase") else _TURNING)[language]
    stem = posixpath.join(folder, name)
    if language == "python":
        path = posixpath.join(folder, re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower() + ".py")
        entity = "self.entity" if base == "ScriptBase" else "self"
        text = _PYTHON_TRIGGER if trigger else _PYTHON
        files = {path: text.format(name=name, base=base, entity=entity, work=work)}
    elif language == "lua":
        handle = "EntityHandle" if base == "ScriptBase" else base
        files = {(path := f"{stem}.lua"): _LUA.format(name=name, base=handle, work=work)}
    else:
        files = {
            f"{stem}.h": _HEADER.format(name=name, base=base),
            (path := f"{stem}.cpp"): _SOURCE.format(name=name, base=base, work=work),
        }
    header = f"{stem}.h" if language == "cpp" else ""
    return NewScript(files, ScriptEntry(path=path, header=header, class_name=name))
