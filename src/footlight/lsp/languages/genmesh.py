"""Crystal Space worlds, libraries and genmesh files, from their reader's lists of tags."""

import posixpath
from collections.abc import Iterable
from dataclasses import replace
from xml.sax.saxutils import escape

from footlight.assets.files import File, normalise
from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.formats.crystal import animcontrol, buffers, document, options, params, transforms
from footlight.formats.crystal.definitions import FLAGS
from footlight.formats.crystal.reader import CrystalReader
from footlight.formats.crystal.source import RGB, XmlSource
from footlight.lsp.languages.xml import analyze_xml
from footlight.lsp.syntax import Analysis, Language, Names, Term, Token

_TEXTURES = Names("texture")
_MATERIALS, _FACTORIES = Names(MaterialAsset), Names(Model)
_SECTORS = Names("sector")
_GROUPS, _SCRIPTS = (Names(kind, local=True) for kind in ("vertex group", "animation script"))
_NUMBER, _TEXT = Term("number"), Term("text")
_BOOLEAN = Term("yes or no", choices=("yes", "no"))
_FILE = Term("file", names=Names("file", True, (".xml", *CrystalReader.suffixes)))
_IMAGE = Term("image", names=Names(Image, files=True))


def _choice(words: Iterable[str]) -> Term:
    return Term(" | ".join(choices := tuple(words)), choices=choices)


def _numbers(keys: Iterable[str], **others: Term) -> Term:
    attributes = dict.fromkeys(keys, _NUMBER) | others
    return Term(" ".join(attributes), attributes=attributes)


def _named(names: Names | None, **attributes: Term) -> Term:
    name = Term("name", names=names, defines=True)
    return Term(attributes={"name": name, **attributes}, outlined=True)


def _holding(term: Term, tags: Iterable[str], **own: Term) -> Term:
    """Give an element these children: each as in `own`, or else as it is in most places."""
    term.keys = {tag: own.get(tag) or _USUAL.get(tag) or Term() for tag in (*tags, *own)}
    return term


_XYZ = _numbers("xyz")
_COLOR = replace(_numbers(RGB), channels=RGB)
_RGBA = replace(_numbers(params.COLOR), channels=tuple(params.COLOR))
_VARIABLE = Term("shader variable", attributes={"name": _TEXT, "type": _TEXT})
_SAMPLER = replace(_VARIABLE, names=_TEXTURES)
_USUAL: dict[str, Term] = {
    **dict.fromkeys((*FLAGS, "back2front", "camera", "mipmap", "clamp", "dynamic"), _BOOLEAN),
    **dict.fromkeys(("autonormals", "normalnocompress"), _BOOLEAN),
    **dict.fromkeys(("lodlevel", "numvt", "numtri", "radius", "influenceradius"), _NUMBER),
    **dict.fromkeys((*transforms.ENTRIES, *transforms.PLANES), _NUMBER),
    **dict.fromkeys(("v", "n", "min", "max", "center", "position", "forward", "up"), _XYZ),
    **dict.fromkeys(("color", "defaultcolor", "ambient", "transparent"), _COLOR),
    "material": Term("material", names=_MATERIALS),
    "factory": Term("mesh factory", names=_FACTORIES),
    "texture": Term("texture", names=_TEXTURES),
    "shadervar": replace(
        _VARIABLE, refine=lambda held: _SAMPLER if held.get("type") == "texture" else _VARIABLE
    ),
    "priority": _choice(options.PRIORITIES),
    "paramsfile": _FILE,
    "library": replace(_FILE, attributes={"file": _FILE, "path": _TEXT}),
    "plugin": _choice((*document.DEFAULT_PLUGINS, document.FACTORY_PLUGIN, document.OBJECT_PLUGIN)),
}


def _buffer(**attributes: Term) -> Term:
    known = {"type": _choice(buffers.TYPES), "components": _NUMBER, "file": _FILE}
    flags = dict.fromkeys(("normalized", "checkelementcount", "indices"), _BOOLEAN)
    row = _numbers(f"c{column}" for column in range(4))
    return Term(attributes={**attributes, **known, **flags}, keys={"e": row}, outlined=True)


def _animation() -> Term:
    weights, group = ("weight", "col_weight"), _named(_GROUPS)
    spans = {"vertex": _numbers(("idx", *weights)), "range": _numbers(("from", "to", *weights))}
    steps = {
        tag: _numbers(("duration", *keys), group=Term("vertex group", names=_GROUPS))
        for tag, keys in animcontrol.STEP_ATTRIBUTES.items()
    }
    return _holding(
        Term(attributes={"plugin": _choice([animcontrol.PLUGIN])}, outlined=True),
        (),
        group=_holding(group, (), group=group, **spans),
        script=_holding(_named(_SCRIPTS), ["repeat"], delay=_numbers(["time"]), **steps),
        run=Term(attributes={"script": Term("script", names=_SCRIPTS)}),
    )


def _factory_params() -> Term:
    sphere = _numbers(
        ("rimvertices", "radius"), cylindrical=_BOOLEAN, toponly=_BOOLEAN, reversed=_BOOLEAN
    )
    return _holding(
        Term(),
        (*params.GEOMETRY_TAGS, *params.FACTORY_TAGS, *params.SHARED_TAGS),
        v=_numbers(params.VERTEX),
        t=_numbers(("v1", "v2", "v3")),
        color=_RGBA,
        vertices=Term("numbers", attributes={"format": _choice(params.FORMATS)}),
        box=_holding(Term(), ("min", "max")),
        sphere=_holding(sphere, ["center"], radius=_XYZ),
        submesh=_holding(_named(None), params.SUBMESH_TAGS, t=_NUMBER, indexbuffer=_buffer()),
    )


def _add_meshes() -> None:
    """Add the elements that hold others, each before those that hold it."""
    factor = _choice(options.FACTORS)
    matrix = _holding(
        Term(), (*transforms.PLANES, *transforms.ENTRIES), scale=_numbers(("all", *"xyz"))
    )
    _USUAL["move"] = _USUAL["hardmove"] = _holding(Term(), ["v"], matrix=matrix)
    _USUAL["mixmode"] = _holding(
        Term(),
        options.BLENDS,
        transparent=Term(),
        alpha=_NUMBER,
        alphatest=_choice(options.ALPHA_TESTS),
        blendop=Term(attributes={"src": factor, "dst": factor}),
    )
    _USUAL["submesh"] = _holding(_named(None), params.SUBMESH_TAGS, t=_NUMBER)
    _USUAL["renderbuffer"] = _buffer(name=_choice(buffers.STANDARD_BUFFERS))
    _USUAL["animcontrol"] = _animation()
    _USUAL.update(meshfact=_named(_FACTORIES), meshobj=_named(None), meshref=_named(None))
    inside = (*document.NESTED, *document.MESH_OPTIONS)
    own = _holding(Term(), ("factory", *params.OBJECT_TAGS, *params.SHARED_TAGS))
    for tag, held in ("meshfact", _factory_params()), ("meshobj", own):
        _holding(_USUAL[tag], (*document.MESH_PARTS, "hardmove", *inside), params=held)
    _holding(_USUAL["meshref"], (*document.REFERENCE_PARTS, *inside))


def _roots() -> Term:
    _add_meshes()
    falloff = replace(
        _choice(("linear", "clq", *document.TERMS)), attributes=_numbers("clq").attributes
    )
    light = _holding(_named(None), (*document.LIGHT_PARTS, "move"), attenuation=falloff)
    alpha = _holding(Term(), document.ALPHA_MODES)
    texture = _named(_TEXTURES, file=_IMAGE)
    _holding(texture, document.TEXTURE_PARTS, file=_IMAGE, color=_RGBA, alpha=alpha)
    material = _holding(_named(_MATERIALS), ("texture", "color", "shader", "shadervar"))
    plugin = replace(_USUAL["plugin"], attributes={"name": _TEXT}, keys={"id": _USUAL["plugin"]})
    world = _holding(
        Term(),
        ("library", "meshfact", "meshobj"),
        plugins=Term(keys={"plugin": plugin}),
        settings=_holding(Term(), ["ambient"]),
        textures=Term(keys={"texture": texture}, outlined=True),
        materials=Term(keys={"material": material}, outlined=True),
        sector=_holding(_named(_SECTORS), ("ambient", "meshobj", "meshref"), light=light),
        start=_holding(_named(None), document.START_PARTS, sector=Term("sector", names=_SECTORS)),
    )
    # A `<paramsfile>` may be a factory's or an object's.
    either = {**_USUAL["meshobj"].keys["params"].keys, **_USUAL["meshfact"].keys["params"].keys}
    return _holding(Term(), document.ROOTS, world=world, library=world, params=Term(keys=either))


ROOTS = _roots()


class GenmeshLanguage(Language):
    defines_names = True

    def claims(self, file: File) -> bool:
        # Most of these files have no suffix, or only `.xml`.
        suffix = posixpath.splitext(file.name)[1].lower()
        possible = suffix in ("", ".xml", ".lib", ".world", *CrystalReader.suffixes)
        return possible and isinstance(self.library.reader_of(file), CrystalReader)

    def analyze(self, file: File, text: str) -> Analysis:
        return analyze_xml(text, ROOTS)

    def find(self, owner: File, path: str) -> File | None:
        found = XmlSource(self.library, owner, self.base_of(owner)).find(path)
        return found or self.library.find(posixpath.basename(normalise(path)))

    def known(self, names: Names, owner: File, analysis: Analysis) -> Iterable[str]:
        defined = self.library.reader(CrystalReader).catalog.index().definers
        return [name for tag, name in defined if names == _TEXTURES and tag == "texture"]

    def path_of(self, owner: File, file: File) -> str:
        return file.name.removeprefix(f"{self.base_of(owner)}/")

    def spell(self, word: str, token: Token) -> str:
        return escape(word, {'"': "&quot;"})

    def base_of(self, owner: File) -> str:
        return self.library.reader(CrystalReader).catalog.context(owner).folder
