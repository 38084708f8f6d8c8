"""`.material.json` and `.material.xml` as written, with their references resolved."""

import posixpath
from dataclasses import dataclass, field
from typing import Any, get_args

from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.assets.material import Shading
from footlight.core.diagnostics import Location, closest
from footlight.core.vectors import Color
from footlight.formats.horde.elements import (
    OPTIONAL,
    REQUIRED,
    VECTOR,
    AttributeTable,
    boolean,
    known_children,
    load_tag,
    read_attributes,
)
from footlight.formats.horde.located_json import Checker, Value, parse_json
from footlight.formats.horde.paths import Paths
from footlight.formats.horde.shaders import FLAG

Vector = tuple[float, ...]
ZERO: Vector = (0.0, 0.0, 0.0, 0.0)
SURFACE = ""
"""The context under which a material's `surface` composes like any other."""
MAX_SPELLING_CHECKS = 64
MAX_FRAMES = 1000

TOP_KEYS = ("inputs", "shaders", "materials", "samplers", "surface")
INPUT_KEYS = ("name", "default")
BINDING_KEYS = (*INPUT_KEYS, "bind_to_material_input")
INCLUDE_KEYS = ("name", "inputs")
CONTEXT_KEYS = ("state", "shader", "inputs")
SAMPLER_KEYS = ("name", "map", "sRGB", "mipmaps", "numAnimationFrames", "frameRate")
_SURFACE_NUMBERS = ("metallic", "roughness", "emissive_strength")
SURFACE_KEYS = (
    "shading",
    "color",
    "emissive",
    *_SURFACE_NUMBERS,
    "depth_first",
    "hook",
    "state",
    "inputs",
)


@dataclass(frozen=True, slots=True)
class Binding:
    """An entry of a context's or an included material's `inputs`."""

    name: str
    default: Vector | None
    input: str | None
    where: Location


@dataclass(frozen=True, slots=True)
class MaterialRef:
    file: File | None
    bindings: tuple[Binding, ...]
    where: Location


@dataclass(frozen=True, slots=True)
class ContextDefinition:
    shader: File | None
    """For a surface, its hook."""
    state: File | None
    bindings: tuple[Binding, ...]
    where: Location
    surface: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class MaterialSampler:
    frames: tuple[File, ...]
    """One file unless it is animated; none if it is missing."""
    where: Location
    srgb: bool = False
    mipmaps: bool = True
    frame_count: int = 0
    frame_rate: float = 24.0


@dataclass(slots=True)
class MaterialFile:
    inputs: dict[str, Vector] = field(default_factory=dict)
    samplers: dict[str, MaterialSampler] = field(default_factory=dict)
    # JSON only
    includes: list[MaterialRef] = field(default_factory=list)
    contexts: dict[str, ContextDefinition] = field(default_factory=dict)
    # XML only
    xml: bool = False
    category: str = ""
    link: MaterialRef | None = None
    shader: MaterialRef | None = None
    flags: set[int] = field(default_factory=set)
    uniform_places: dict[str, Location] = field(default_factory=dict)


@derived
def load_material_file(paths: Paths, file: File) -> MaterialFile:
    text = paths.library.text(file)
    if text.lstrip().startswith("<") or file.name.lower().endswith(".xml"):
        return _read_xml(paths, file)
    return _JsonReader(paths).read(parse_json(text, file, paths.report))


class _JsonReader:
    def __init__(self, paths: Paths) -> None:
        self.paths, self.check = paths, Checker(paths.report)
        self._bound: dict[str, Location] = {}

    def read(self, root: Value) -> MaterialFile:
        check, material = self.check, MaterialFile()
        top = check.members(root, TOP_KEYS)
        for item in check.items(top.get("inputs")):
            keys = check.members(item, INPUT_KEYS, "name")
            if name := check.text(keys.get("name")):
                material.inputs[name] = check.vector(keys.get("default")) or ZERO
        for item in check.members(top.get("materials")).values():
            keys = check.members(item, INCLUDE_KEYS, "name")
            file, where = self._file(keys.get("name"), "material"), keys.get("name", item).where
            material.includes.append(MaterialRef(file, self._bindings(keys), where))
        for name, item in check.members(top.get("shaders")).items():
            keys = check.members(item, CONTEXT_KEYS, "state shader")
            if name == SURFACE:
                check.report.error(item.where, "bad-value", "a context needs a name", fix="name it")
                continue
            material.contexts[name] = ContextDefinition(
                self._file(keys.get("shader"), "shader"),
                self._file(keys.get("state"), "state"),
                self._bindings(keys),
                keys.get("shader", item).where,
            )
        if "surface" in top:
            material.contexts[SURFACE] = self._surface(top["surface"])
        for item in check.items(top.get("samplers")):
            keys = check.members(item, SAMPLER_KEYS, "name map")
            if name := check.text(keys.get("name")):
                material.samplers[name] = self._sampler(keys, keys.get("map", item).where)
        self._check_spelling(material)
        return material

    def _check_spelling(self, material: MaterialFile) -> None:
        """An input needs no declaration, but a near match of an unused one is likely a typo."""
        unused = material.inputs.keys() - self._bound.keys()
        for name, where in list(self._bound.items())[:MAX_SPELLING_CHECKS] if unused else ():
            if name not in material.inputs and (meant := closest(name, sorted(unused), 0.8)):
                message = f"no input is declared as {name!r}, and {meant!r} is never used"
                fix = f"did you mean {meant!r}?"
                self.paths.report.warning(where, "unknown-value", message, fix=fix)

    def _file(self, value: Value | None, what: str) -> File | None:
        if value is None:
            return None
        if not isinstance(value.data, str):
            self.check.wrong(value, f"the path of a {what} in quotes")
            return None
        return self.paths.require(value.data, value.where, what)

    def _bindings(self, owner: dict[str, Value]) -> tuple[Binding, ...]:
        bindings = []
        for item in self.check.items(owner.get("inputs")):
            keys = self.check.members(item, BINDING_KEYS, "name")
            if name := self.check.text(keys.get("name")):
                bound = self.check.text(keys.get("bind_to_material_input")) or None
                if bound:
                    self._bound.setdefault(bound, keys["bind_to_material_input"].where)
                default = self.check.vector(keys.get("default"))
                bindings.append(Binding(name, default, bound, keys["name"].where))
        return tuple(bindings)

    def _sampler(self, keys: dict[str, Value], where: Location) -> MaterialSampler:
        check = self.check
        count = int(check.number(keys.get("numAnimationFrames"), 0, 0, MAX_FRAMES))
        stem, suffix = posixpath.splitext(reference := check.text(keys.get("map")))
        frames: list[File] = []
        for name in [f"{stem}{frame:02}{suffix}" for frame in range(count)] or [reference]:
            if not name or not (file := self.paths.require(name, where, "texture", "warning")):
                break
            frames.append(file)
        return MaterialSampler(
            tuple(frames),
            where,
            check.flag(keys.get("sRGB"), False),
            check.flag(keys.get("mipmaps"), True),
            count,
            check.number(keys.get("frameRate"), 24, 0),
        )

    def _surface(self, item: Value) -> ContextDefinition:
        keys = self.check.members(item, SURFACE_KEYS)
        fields: dict[str, Any] = {}
        for key, value in keys.items():
            if key in _SURFACE_NUMBERS:
                fields[key] = self.check.number(value, 0, 0)
            elif key in ("color", "emissive") and (color := self.check.vector(value)):
                fields[key] = Color(*color[: max(len(value.data), 3)])
            elif key == "depth_first":
                fields[key] = self.check.flag(value, False)
            elif key == "shading" and value.data in get_args(Shading):
                fields[key] = value.data
            elif key == "shading":
                self.check.wrong(value, f"one of {', '.join(get_args(Shading))}")
        hook, state = self._file(keys.get("hook"), "hook"), self._file(keys.get("state"), "state")
        return ContextDefinition(hook, state, self._bindings(keys), item.where, fields)


def _flag(text: str) -> int:
    if not (match := FLAG.fullmatch(text.strip())):
        raise ValueError("write _F01_Name to _F32_Name")
    return int(match[1])


XML_ROOT: AttributeTable = {"class": (str, ""), "link": (str, "")}
XML_CHILDREN: dict[str, AttributeTable] = {
    "Shader": {"source": (str, REQUIRED)},
    "ShaderFlag": {"name": (_flag, REQUIRED)},
    "Sampler": {
        "name": (str, REQUIRED),
        "map": (str, REQUIRED),
        "sRGB": (boolean, False),
        "mipmaps": (boolean, True),
        "allowCompression": (boolean, OPTIONAL),  # Textures are never compressed.
    },
    "Uniform": {"name": (str, REQUIRED), **VECTOR},
}


def _read_xml(paths: Paths, file: File) -> MaterialFile:
    root = load_tag(paths.library, file, "Material")
    top = read_attributes(root, XML_ROOT, paths.report)
    material = MaterialFile(xml=True, category=top["class"])
    if top["link"]:
        material.link = MaterialRef(
            paths.require(top["link"], root.where, "material"), (), root.where
        )
    for tag in known_children(root, XML_CHILDREN, paths.report):
        keys = read_attributes(tag, XML_CHILDREN[tag.name], paths.report)
        if None in keys.values():
            continue
        if tag.name == "Shader":
            shader = paths.require(keys["source"], tag.where, "shader")
            material.shader = MaterialRef(shader, (), tag.where)
        elif tag.name == "ShaderFlag":
            material.flags.add(keys["name"])
        elif tag.name == "Uniform":
            material.inputs[keys["name"]] = tuple(keys[part] for part in VECTOR)
            material.uniform_places[keys["name"]] = tag.where
        else:
            image = paths.require(keys["map"], tag.where, "texture", "warning")
            material.samplers[keys["name"]] = MaterialSampler(
                (image,) if image else (), tag.where, keys["sRGB"], keys["mipmaps"]
            )
    return material
