"""Horde3D's and Stonehearth's XML and JSON, from their reader's tables."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import get_args
from xml.sax.saxutils import escape

from footlight.assets.files import File, normalise
from footlight.assets.glsl import GLSL_SUFFIXES
from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset, Shading
from footlight.assets.pipeline import PREVIOUS, Pipeline
from footlight.formats.horde import cubemitter, material_files, pipelines, scenes
from footlight.formats.horde.elements import OPTIONAL, REQUIRED, AttributeTable, Choice, boolean
from footlight.formats.horde.entities import linked_path
from footlight.formats.horde.materials import load_material
from footlight.formats.horde.paths import GAME_FOLDER, Paths
from footlight.formats.horde.reader import HordeReader
from footlight.formats.horde.shaders import load_shader
from footlight.lsp.languages.data import analyze_tree
from footlight.lsp.languages.tree import parse_json
from footlight.lsp.languages.xml import analyze_xml
from footlight.lsp.syntax import CURSOR, UNKNOWN, Analysis, Language, Names, Term, Token

IMAGE = Term("image", names=Names(Image, files=True))
_MATERIAL = Term("material", names=Names(MaterialAsset, files=True))
_BOOLEAN = Term("true or false", choices=("true", "false"))
_NUMBER = Term("number")
_TARGETS = Names("render target", local=True)
# Shaders, pipelines and scripts know these too, so one file cannot rename them.
_INPUTS, _UNIFORMS, _CONTEXTS = (
    Names(kind, local=True, renamable=False) for kind in ("input", "uniform", "context")
)
_UNIFORM = Term("uniform", names=_UNIFORMS)
_DRAWN_CONTEXT = re.compile(r'<(?:DrawGeometry|Do\w+)\b[^<>]*?\bcontext="(\w+)"')
_COLOR_NAME = re.compile(r"(?i:colou?r|tint)|Col\b")


def _files(what: str, *suffixes: str) -> Term:
    return Term(what, names=Names(what, True, suffixes))


_SHADER, _STATE = _files("shader", ".shader"), _files("state", ".state")


def table_terms(table: AttributeTable, **own: Term) -> dict[str, Term]:
    """Return a term for each attribute. Its converter tells what it takes by refusing a word."""
    terms = {}
    for name, (convert, default) in table.items():
        if name in own:
            term = own[name]
        elif isinstance(convert, Choice):
            term = Term(" | ".join(convert.words), choices=convert.words)
        elif convert is boolean:
            term = _BOOLEAN
        else:
            try:
                convert(CURSOR)
                term = Term("text")
            except ValueError as error:
                term = Term(str(error).removeprefix("write "))
        shown = str(default).lower() if isinstance(default, bool) else default
        tail = "" if default in (OPTIONAL, None, "") else f" = {shown}"
        terms[name] = replace(
            term, detail=term.detail + (", required" if default is REQUIRED else tail)
        )
    return terms


def _elements(tables: Mapping[str, AttributeTable], **own: Term) -> dict[str, Term]:
    return {
        tag: Term(
            " ".join(table),
            attributes=table_terms(table, **own),
            channels=("col_R", "col_G", "col_B", "col_A"),
            outlined=True,
        )
        for tag, table in tables.items()
    }


def _pipeline(commands: Iterable[str]) -> Term:
    target = Term("render target", names=_TARGETS)
    setup = _elements(
        pipelines.SETUP,
        id=replace(target, defines=True),
        name=Term("effect", names=Names(Pipeline, files=True)),
    )
    source = replace(target, choices=[PREVIOUS])
    known = _elements(
        pipelines.COMMANDS,
        material=_MATERIAL,
        target=target,
        sourceRT=source,
        context=Term("context", names=_CONTEXTS),
    )
    own = {name: Term("the application's command", outlined=True) for name in commands}
    stage = Term(
        keys=known | own, attributes=table_terms(pipelines.STAGE, link=_MATERIAL), outlined=True
    )
    parts = {"Setup": Term(keys=setup, outlined=True), "CommandQueue": Term(keys={"Stage": stage})}
    return Term(keys={"Pipeline": Term(keys=parts, attributes=table_terms(pipelines.PIPELINE))})


def _xml_material() -> Term:
    parts = _elements(material_files.XML_CHILDREN, source=_SHADER, map=IMAGE)
    for tag in "Uniform", "Sampler":
        parts[tag].attributes = {**parts[tag].attributes, "name": _UNIFORM}
    plain, tinted = replace(parts["Uniform"]), replace(parts["Uniform"], channels="abcd")
    parts["Uniform"].refine = lambda held: tinted if _is_color(held) else plain
    attributes = table_terms(material_files.XML_ROOT, link=_MATERIAL)
    return Term(keys={"Material": Term(keys=parts, attributes=attributes)})


def _scene_graph() -> Term:
    nodes = _elements(
        {tag: {**scenes.PLACEMENT, **table} for tag, table in scenes.NODES.items()},
        material=_MATERIAL,
        sceneGraph=_files("scene", ".scene.xml"),
        geometry=_files("geometry", ".geo"),
        pipeline=Term("pipeline", names=Names(Pipeline, files=True)),
    )
    for node in nodes.values():
        node.keys = nodes
    return Term(keys=nodes)


def _is_color(held: Mapping[str, str]) -> bool:
    """Inputs have no types, so their names have to tell."""
    return bool(_COLOR_NAME.search(held.get("name", "")))


def _object(keys: Iterable[str], **own: Term) -> Term:
    terms = {key: own.get(key) or Term() for key in keys}
    return Term(f"{{{', '.join(terms)}}}", keys=terms, outlined=True)


def _input(keys: Iterable[str], **own: Term) -> Term:
    default = Term("up to four numbers")
    plain = _object(keys, default=default, **own)
    tinted = _object(keys, default=replace(default, color=True), **own)
    return replace(plain, refine=lambda held: tinted if _is_color(held) else plain)


def _json_material() -> Term:
    bound = Term("input", "The material's input that sets it.", names=_INPUTS)
    inputs = _input(material_files.BINDING_KEYS, bind_to_material_input=bound)
    color = Term("three or four numbers", color=True)
    uniforms = _input(material_files.BINDING_KEYS, name=_UNIFORM, bind_to_material_input=bound)
    context = _object(material_files.CONTEXT_KEYS, state=_STATE, shader=_SHADER, inputs=uniforms)
    context.key_names = _CONTEXTS
    include = _object(material_files.INCLUDE_KEYS, name=_MATERIAL, inputs=inputs)
    top = _object(
        material_files.TOP_KEYS,
        inputs=_input(material_files.INPUT_KEYS, name=Term("name", names=_INPUTS, defines=True)),
        shaders=Term("contexts by name", any_key=context, outlined=True),
        materials=Term("included materials by name", any_key=include, outlined=True),
        samplers=_object(
            material_files.SAMPLER_KEYS, name=_UNIFORM, map=IMAGE, sRGB=_BOOLEAN, mipmaps=_BOOLEAN
        ),
        surface=_object(
            material_files.SURFACE_KEYS,
            shading=Term(" | ".join(get_args(Shading)), choices=get_args(Shading)),
            color=color,
            emissive=color,
            depth_first=_BOOLEAN,
            hook=_files("hook", *GLSL_SUFFIXES),
            state=_STATE,
            inputs=inputs,
        ),
    )
    return replace(top, outlined=False)


def _cubemitter() -> Term:
    forms = "\n".join(f"- `{kind}`: `{form}`" for kind, form in cubemitter.FORMS.items())
    kind, values = Term("kind of channel", forms, choices=cubemitter.FORMS), Term("list", forms)
    channel = _object(cubemitter.CHANNEL_KEYS, kind=kind, values=values)
    tinted = _object(cubemitter.CHANNEL_KEYS, kind=kind, values=replace(values, color=True))
    color = replace(
        channel, refine=lambda held: channel if "CURVE" in held.get("kind", "") else tinted
    )
    groups = {
        group: _object(keys, **dict.fromkeys(keys, color if group == "color" else channel))
        for group, keys in cubemitter.PARTICLE.items()
    }
    surface = Term(" | ".join(cubemitter.SURFACES), choices=cubemitter.SURFACES)
    emission = dict.fromkeys(cubemitter.EMISSION, channel)
    emission["origin"] = _object(cubemitter.ORIGIN_KEYS, surface=surface, shape=surface)
    top = _object(
        cubemitter.TOP_KEYS,
        duration=Term("milliseconds"),
        loops=_BOOLEAN,
        material=_MATERIAL,
        max_particles=_NUMBER,
        mesh=_object(
            cubemitter.MESH_KEYS, file=_files("voxel model", ".qb"), offset=_object("xyz")
        ),
        emission=_object(emission, **emission),
        particle=_object(groups, **groups),
    )
    return replace(top, outlined=False)


_XML = {".material.xml": _xml_material(), ".scene.xml": _scene_graph()}
_JSON = {".material.json": _json_material(), ".cubemitter.json": _cubemitter()}


class HordePaths(Language):
    """The base of the languages whose paths start at a location or at a mod."""

    names_builtins = True

    @property
    def paths(self) -> Paths:
        return self.library.reader(HordeReader).paths

    def find(self, owner: File, path: str) -> File | None:
        return self.paths.resolve(path)

    def known(self, names: Names, owner: File, analysis: Analysis) -> Iterable[str]:
        """Return the uniforms of the shaders in a file, or the contexts that it may mean."""
        named = [
            token for token in analysis.tokens if token.names in (_SHADER.names, _MATERIAL.names)
        ]
        files = {file for token in named if (file := self.paths.resolve(token.text))}
        found: set[str] = set()
        for file in files if names in (_UNIFORMS, _CONTEXTS) else ():
            if not file.name.lower().endswith(".shader"):
                material = load_material(self.paths, file) if names is _CONTEXTS else None
                found.update(material.contexts if material else ())
            elif names is _UNIFORMS and (shader := load_shader(self.paths, file)):
                found.update(shader.declared, shader.uniforms, shader.samplers)
        if names is _CONTEXTS:
            builtin = self.library.files.builtin.ending_in((".pipeline.xml",))
            for file in (*self.library.listing(".pipeline.xml"), *builtin):
                found.update(_DRAWN_CONTEXT.findall(self.library.text(file)))
        return found - {""}

    def is_redirected(self, path: str) -> bool:
        name = normalise(path).casefold()
        return any(
            key in self.paths.mods.overrides for key in (name.lstrip("/"), GAME_FOLDER + name)
        )

    def path_of(self, owner: File, file: File) -> str:
        path = file.name if file.root is self.library.files.builtin else self.paths.mod_path(file)
        return path if path == file.name else f"/{path}"


class HordeXmlLanguage(HordePaths):
    def claims(self, file: File) -> bool:
        is_xml = file.name.lower().endswith(".xml")
        return is_xml and isinstance(self.library.reader_of(file), HordeReader)

    def analyze(self, file: File, text: str) -> Analysis:
        roots = next((term for end, term in _XML.items() if file.name.lower().endswith(end)), None)
        return analyze_xml(text, roots or _pipeline(self.library.reader(HordeReader).commands))

    def spell(self, word: str, token: Token) -> str:
        return escape(word, {'"': "&quot;"})


class HordeJsonLanguage(HordePaths):
    """Materials and cubemitters; and in a mod's other files, the paths."""

    def claims(self, file: File) -> bool:
        return file.name.lower().endswith(".json")

    def analyze(self, file: File, text: str) -> Analysis:
        top = _JSON.get(self.library.reader(HordeReader).suffix_of(file, text), UNKNOWN)
        return analyze_tree(parse_json(text), top)

    def find(self, owner: File, path: str) -> File | None:
        found = self.paths.resolve(linked_path(self.paths, owner, path))
        if found or self.library.reader_of(owner):
            return found
        # A game's own data, which its scripts read.
        return self.library.find(owner.sibling(path), exact=True) or self.library.find(path)

    def spell(self, word: str, token: Token) -> str:
        written = json.dumps(word, ensure_ascii=False)
        return written[1:-1] if token.quoted or word in _BOOLEAN.choices else written
