"""Reading one world, library, factory or object file into its items."""

import math
import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from footlight.assets.files import normalise
from footlight.assets.xml import Element
from footlight.core.diagnostics import ContentError
from footlight.core.matrices import transform_points
from footlight.core.render_state import Sampler
from footlight.formats.crystal.definitions import (
    Ambient,
    CameraStart,
    CrystalMaterial,
    CrystalTexture,
    DrawOptions,
    Item,
    LibraryRef,
    MeshWrapper,
    ParsedFile,
    Sector,
    SectorLight,
)
from footlight.formats.crystal.options import read_options, read_texture_variable
from footlight.formats.crystal.params import read_factory, read_object
from footlight.formats.crystal.source import RGB, XmlSource, fits_float32, parse, text_of
from footlight.formats.crystal.transforms import read_move

ROOTS = ("world", "library", "meshfact", "meshobj")
FACTORY_PLUGIN = "crystalspace.mesh.loader.factory.genmesh"
OBJECT_PLUGIN = "crystalspace.mesh.loader.genmesh"
DEFAULT_PLUGINS = {
    "genmeshfact": FACTORY_PLUGIN,
    "meshFact": FACTORY_PLUGIN,
    "genmesh": OBJECT_PLUGIN,
    "mesh": OBJECT_PLUGIN,
}
MAX_NESTING = 32
MESH_PARTS = ("plugin", "params", "paramsfile", "move", "lodlevel")
REFERENCE_PARTS = ("factory", "move", "lodlevel")
LIGHT_PARTS = ("center", "color", "radius", "influenceradius", "attenuation", "dynamic", "type")
START_PARTS = ("sector", "position", "forward", "up")
TEXTURE_PARTS = ("file", "color", "transparent", "mipmap", "clamp", "alpha")
ALPHA_MODES = ("none", "binary", "smooth")
NESTED = ("meshobj", "meshfact", "meshref")
MESH_OPTIONS = ("noshadows", "priority", "camera", "shadervar", "zuse", "ztest", "zfill", "znone")
IMPLIED_PRIORITIES = {
    "znone": "sky",
    "camera": "sky",
    "zfill": "wall",
    "zuse": "object",
    "ztest": "alpha",
}
TERMS = {"none": (1.0, 0.0, 0.0), "inverse": (0.0, 1.0, 0.0), "realistic": (0.0, 0.0, 1.0)}


def read_plugins(root: Element) -> dict[str, str]:
    """Return the class id of each short name that a file declares."""
    return {
        element.get("name", ""): (element.findtext("id") or element.text or "").strip()
        for element in root.iterfind("plugins/plugin")
    }


def read_include(source: XmlSource, element: Element) -> LibraryRef:
    path = source.get(element, "file") or source.name(element).text
    if not (folder := source.get(element, "path")):
        return LibraryRef(source.require(element, path), source.folder)
    file = source.require(element, posixpath.join(normalise(folder), normalise(path)))
    depth = 1 if normalise(path).startswith("/") else len(normalise(path).split("/"))
    return LibraryRef(file, "/".join(file.name.split("/")[:-depth]))


class DocumentReader:
    """Reads on after an error, which drops only the factory, object or other item that it is in."""

    def __init__(
        self, source: XmlSource, plugins: Mapping[str, str], elsewhere: Callable[[str], str | None]
    ) -> None:
        """`plugins` are the including files'; `elsewhere` finds a name that none of them has."""
        self.source, self.plugins, self.elsewhere = source, dict(plugins), elsewhere
        self.items: list[Item] = []

    def read(self) -> ParsedFile:
        source = self.source
        root = parse(source.library, source.file)
        if root.tag not in ROOTS:
            message = f"the root element is <{root.tag}>"
            raise source.error(
                root, "unknown-key", message, "include a file whose root is <library>"
            )
        declared = read_plugins(root)
        self.plugins |= declared
        for element in root if root.tag in ("world", "library") else [root]:
            with self._reporting(element):
                self._read_item(element)
        source.report_unused(root)
        return ParsedFile(source.file, tuple(self.items), declared, source.ignored)

    @contextmanager
    def _reporting(self, element: Element) -> Iterator[None]:
        try:
            yield
        except ContentError as error:
            self.source.library.report.add(error.diagnostic)
            self.source.skip(element)

    def _read_item(self, element: Element) -> None:
        source, tag = self.source, element.tag
        if tag in ("meshfact", "meshobj"):
            mesh = self._mesh(element, 0)
            self.items.append(mesh if mesh.is_factory else Sector(None, meshes=[mesh]))
        elif tag == "library":
            self.items.append(read_include(source, element))
        elif tag == "sector":
            self.items.append(self._sector(element))
        elif tag == "start":
            self.items.append(_start(source, element))
        elif tag == "settings":
            for ambient in source.children(element, "ambient").values():
                self.items.append(Ambient(source.triple(ambient, RGB)))
        elif tag in ("textures", "materials"):
            source.children(element, many=[tag[:-1]])
            for child in element.iterchildren(tag[:-1]):
                with self._reporting(child):
                    self.items.append((_texture if tag == "textures" else _material)(source, child))
        elif tag == "shaders":
            source.skip(element)
            for child in element:
                _shader(source, child)
        elif tag == "plugins":
            source.children(element, many=["plugin"])
            for plugin in element.iterchildren("plugin"):
                source.get(plugin, "name")
                source.children(plugin, "id")
        else:
            source.ignore(element)

    def _sector(self, element: Element) -> Sector:
        sector = Sector(self.source.attribute(element, "name"))
        for child in element:
            with self._reporting(child):
                if child.tag == "ambient":
                    sector.ambient = self.source.triple(child, RGB)
                elif child.tag == "light":
                    sector.lights.append(_light(self.source, child))
                elif child.tag in ("meshobj", "meshref"):
                    sector.meshes.append(self._mesh(child, 0))
                else:
                    self.source.ignore(child)
        return sector

    def _mesh(self, element: Element, depth: int) -> MeshWrapper:
        source = self.source
        if depth == MAX_NESTING:
            message = f"meshes are nested more than {MAX_NESTING} deep"
            raise source.error(element, "limit", message, "flatten the hierarchy")
        name = source.get(element, "name")
        if name is None:
            name = "" if depth else posixpath.basename(source.file.name)
        mesh = MeshWrapper(name, source.at(element), is_factory=element.tag == "meshfact")
        with self._reporting(element):
            if element.tag == "meshref":
                parts = source.children(element, *REFERENCE_PARTS, many=(*NESTED, *MESH_OPTIONS))
                mesh = _reference(source, element, parts, _placed(source, parts, mesh, depth))
            else:
                parts = source.children(
                    element, *MESH_PARTS, many=("hardmove", *NESTED, *MESH_OPTIONS)
                )
                mesh = _placed(source, parts, mesh, depth)
                mesh = self._drawable(element, parts, mesh)
        children = []
        for child in element.iterchildren(*NESTED):
            with self._reporting(child):
                children.append(self._mesh(child, depth + 1))
        return replace(mesh, children=tuple(children))

    def _drawable(
        self, element: Element, parts: Mapping[str, Element], mesh: MeshWrapper
    ) -> MeshWrapper:
        source = self.source
        wanted = FACTORY_PLUGIN if mesh.is_factory else OBJECT_PLUGIN
        if "plugin" not in parts:
            if not parts.keys() & {"params", "paramsfile"}:
                for unused in element.iterchildren("hardmove", *MESH_OPTIONS):
                    source.ignore(unused, f"<{unused.tag}> of a mesh that has no plugin")
                return replace(mesh, foreign_plugin="none")
            message = f"{element.tag} {mesh.name!r} has no plugin"
            raise source.error(element, "missing-key", message, f"add <plugin>{wanted}</plugin>")
        if (plugin := self._class_id(text_of(parts["plugin"]))) != wanted:
            message = f"{element.tag} {mesh.name!r} is skipped: its plugin is {plugin!r}"
            source.warn(parts["plugin"], "unsupported", message, f"only {wanted} is drawn")
            for unused in element.iterchildren("params", "hardmove", *MESH_OPTIONS):
                source.skip(unused)
            return replace(mesh, foreign_plugin=plugin)
        mesh = (read_factory if mesh.is_factory else read_object)(
            *self._params(element, parts), mesh
        )
        mesh = replace(mesh, options=_mesh_options(source, element).over(mesh.options))
        for hardmove in element.iterchildren("hardmove"):
            if mesh.geometry is None:
                source.ignore(hardmove, "<hardmove> of an object")
                continue
            matrix = read_move(source, hardmove)
            positions = transform_points(matrix, mesh.geometry.positions)
            normals = mesh.geometry.normals @ matrix[:3, :3].T
            mesh = replace(
                mesh, geometry=replace(mesh.geometry, positions=positions, normals=normals)
            )
            if not (fits_float32(positions) and fits_float32(normals)):
                raise source.error(hardmove, "limit", "the mesh grows past 3e38", "scale it less")
        return mesh

    def _class_id(self, name: str) -> str:
        known = self.plugins.get(name) or DEFAULT_PLUGINS.get(name)
        return known or (name if "." in name else self.elsewhere(name) or name)

    def _params(self, element: Element, parts: Mapping[str, Element]) -> tuple[XmlSource, Element]:
        source = self.source
        if (params := parts.get("params")) is not None:
            if "paramsfile" in parts:
                source.ignore(parts["paramsfile"], "<paramsfile> beside <params>")
            return source, params
        if (reference := parts.get("paramsfile")) is None:
            message = f"<{element.tag}> has no <params>"
            raise source.error(element, "missing-key", message, "add <params> or <paramsfile>")
        source = replace(source, file=source.require(reference, source.name(reference).text))
        params = parse(source.library, source.file)
        if params.tag != "params":
            message = f"the root element is <{params.tag}>"
            raise source.error(params, "unknown-key", message, "a paramsfile starts with <params>")
        source.report_unused(params)
        return source, params


def _placed(
    source: XmlSource, parts: Mapping[str, Element], mesh: MeshWrapper, depth: int
) -> MeshWrapper:
    if (level := parts.get("lodlevel")) is not None:
        mesh = replace(mesh, detail=source.integer(level, None, 0, 1 << 31))
        if not depth:
            source.ignore(level, "<lodlevel> of a mesh that has no parent")
    if (move := parts.get("move")) is None:
        return mesh
    matrix = read_move(source, move)
    if mesh.is_factory and not depth:
        source.ignore(move, "<move> of a factory that has no parent")
    elif mesh.is_factory:
        # Unlike an object's, a nested factory's matrix leads from its parent's space to its own.
        matrix[:3, :3] = np.linalg.pinv(matrix[:3, :3])
        if not fits_float32(matrix):
            raise source.error(move, "limit", "the mesh grows past 3e38", "use larger scales")
    return replace(mesh, move=matrix)


def _reference(
    source: XmlSource, element: Element, parts: Mapping[str, Element], mesh: MeshWrapper
) -> MeshWrapper:
    if "factory" not in parts:
        message = f"meshref {mesh.name!r} has no factory"
        raise source.error(element, "missing-key", message, "add <factory>NAME</factory>")
    options = _mesh_options(source, element)
    return replace(mesh, factory=source.name(parts["factory"]), options=options, is_reference=True)


def _mesh_options(source: XmlSource, element: Element) -> DrawOptions:
    """An object that names no priority takes the one that its first depth or camera tag implies."""
    options = read_options(source, element.iterchildren(*MESH_OPTIONS))
    if options.priority is None and element.tag != "meshfact":
        for child in element.iterchildren(*IMPLIED_PRIORITIES):
            if child.tag != "camera" or options.camera:
                return replace(options, priority=IMPLIED_PRIORITIES[child.tag])
    return options


def _light(source: XmlSource, element: Element) -> SectorLight:
    parts = source.children(element, *LIGHT_PARTS, "move")
    center = source.triple(parts.get("center"))
    if "move" in parts:
        center = source.triple(source.children(parts["move"], "v").get("v"), default=center)
    color = source.triple(parts.get("color"), RGB, (1.0, 1.0, 1.0))
    if "type" in parts and text_of(parts["type"]).lower() not in ("point", "pointlight"):
        source.ignore(parts["type"], "<type> of a light, which is always a point,")
    radius = 1.0
    if "radius" in parts:
        radius = source.between(parts["radius"], None, 0, math.inf) or max(0.0, *color)
        if source.get(parts["radius"], "brightness"):
            source.ignore_part(parts["radius"], "brightness of <radius>")
    influence = radius
    if "influenceradius" in parts:
        influence = source.between(parts["influenceradius"], None, 0, math.inf)
    kind, terms = "linear", TERMS["none"]
    if (attenuation := parts.get("attenuation")) is not None:
        kind = source.choice(attenuation, text_of(attenuation) or "clq", ("linear", "clq", *TERMS))
        terms = source.triple(attenuation, "clq") if kind == "clq" else TERMS.get(kind, terms)
        if min(terms) < 0 or not any(terms):
            message = "c, l and q must not be negative, nor all 0"
            raise source.error(attenuation, "bad-value", message, 'start from c="1" l="0" q="0"')
    return SectorLight(
        source.get(element, "name") or "",
        center,
        color,
        radius,
        influence,
        kind,
        terms,
        "dynamic" in parts and source.boolean(parts["dynamic"]),
        source.at(element),
    )


def _start(source: XmlSource, element: Element) -> CameraStart:
    parts = source.children(element, *START_PARTS)
    return CameraStart(
        source.get(element, "name") or "Start",
        text_of(parts["sector"]) if "sector" in parts else "room",
        source.triple(parts.get("position")),
        source.triple(parts.get("forward"), default=(0.0, 0.0, 1.0)),
        source.triple(parts.get("up"), default=(0.0, 1.0, 0.0)),
        source.at(element),
    )


def _texture(source: XmlSource, element: Element) -> CrystalTexture:
    name = source.attribute(element, "name")
    parts = source.children(element, *TEXTURE_PARTS)
    sampler = Sampler()
    if "mipmap" in parts and not source.boolean(parts["mipmap"]):
        sampler = replace(sampler, mipmap=None)
    if "clamp" in parts and source.boolean(parts["clamp"]):
        sampler = replace(sampler, wrap=("clamp", "clamp", "clamp"))
    texture = CrystalTexture(name, source.at(element), sampler=sampler)
    if "alpha" in parts:
        modes = source.children(parts["alpha"], *ALPHA_MODES)
        texture = replace(texture, alpha=next(reversed(modes), None))
    path = source.name(parts["file"]).text if "file" in parts else source.get(element, "file")
    if "color" in parts and not path:
        alpha = source.number(parts["color"], "alpha", 1.0)
        return replace(texture, color=(*source.triple(parts["color"], RGB), alpha))
    if "color" in parts:
        source.ignore(parts["color"], "<color> of a texture that has a file")
    if not path and (plugin := element.find("type")) is not None:
        message = f"texture {name!r} is drawn as a checkerboard: its plugin is {text_of(plugin)!r}"
        source.warn(plugin, "unsupported", message, "give it a <file> or a <color>")
        return texture
    path = path or name
    bare = posixpath.basename(normalise(path))
    file = source.find(path) or source.library.find(bare)
    if file is None:
        where = source.at(parts.get("file", element))
        source.library.report.add(source.library.missing_file(bare, where, "warning", "image"))
    key = source.triple(parts["transparent"], RGB) if "transparent" in parts else None
    return replace(texture, file=file, key_color=key)


def _material(source: XmlSource, element: Element) -> CrystalMaterial:
    material = CrystalMaterial(source.attribute(element, "name"), source.at(element))
    for child in element:
        variable = child.get("name", "") if child.tag == "shadervar" else None
        if child.tag == "texture":
            material = replace(material, texture=source.name(child))
        elif variable == "tex diffuse":
            material = replace(material, texture=read_texture_variable(source, child))
        elif child.tag == "color":
            material = replace(material, color=source.triple(child, RGB))
        elif child.tag == "shader" and text_of(child) == "lighting_fullbright":
            source.get(child, "type")
            material = replace(material, fullbright=True)
        else:
            source.ignore(child, "" if variable is None else f"shadervar {variable!r}")
    for color in element.iterchildren("color") if material.texture else ():
        source.ignore(color, "<color> of a material that has a texture")
    return material


def _shader(source: XmlSource, element: Element) -> None:
    source.ignore(element)
    file = element.find("file")
    if file is not None and source.find(text_of(file)) is None:
        message = f"no shader file is named {text_of(file)!r}"
        source.warn(file, "missing-asset", message, "remove it: shader files are not drawn")
