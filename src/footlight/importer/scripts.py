"""Script entries, and the names in scripts that Footlight lacks."""

import posixpath
import re

from footlight.core.diagnostics import ContentError, Location
from footlight.importer.document import Fields
from footlight.importer.folders import Original
from footlight.importer.model import Data, Document, Entity
from footlight.scripting.cpp.headers import EXTRA_STATICS, HEADER_NAMES
from footlight.scripting.doriax.table import CLASSES

_KINDS = (
    *("bool", "int", "float", "string", "vector2", "vector3", "vector4"),
    *("color3", "color4", "entityreference"),
)
"""Older files give a kind by its place here."""
_SOURCES = (".lua", ".cpp", ".h", ".hpp")
_TEXT = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
_LUA_PROSE = re.compile(rf"--\[\[(?s:.*?)(?:\]\]|\Z)|--.*|{_TEXT}")
_CPP_PROSE = re.compile(rf"/\*(?s:.*?)(?:\*/|\Z)|//.*|{_TEXT}")
_INCLUDE = re.compile(r'[ \t]*#[ \t]*include[ \t]*"([^"]+)"')
_INERT = {
    re.compile(r"Input(?:\.|::)(?:isTouch|numTouches|getTouches)"): (
        "scripts ask for touches, but none ever arrive",
        "handle the mouse or keys too",
    ),
    re.compile(r"SceneManager(?:\.|::)holdLoading"): (
        "holdLoading does nothing: the loading scene goes when the next scene starts",
        "raise `loading_delay`, or cover the new scene with a child scene",
    ),
}
"""Calls that exist and have no effect. Each is reported once."""
_STATICS = {
    kind.name: {
        EXTRA_STATICS.get(kind.name),
        *kind.constants,
        *(signal.name for signal in kind.signals),
    }
    | {name for function in kind.functions for name in (function.name, function.attribute)}
    for kind in CLASSES.values()
    if kind.kind in ("static", "enum")
}
_MEMBER = re.compile(rf"(?<![\w.>])({'|'.join(_STATICS)})(?:\.|::)(\w+)")


def _reference(document: Document, fields: Fields, lenient: bool) -> Data | None:
    id, scene = fields.whole("value"), document.project.scenes.get(fields.whole("sceneId"))
    if not id:
        return None
    if scene is None or scene is document or document.is_bundle:
        if found := document.reference(id):
            return found
    elif (holder := document.child_scenes.get(scene)) and (part := scene.by_id.get(id)):
        return holder.expose(part, document)
    if not lenient:
        message = f"{fields.text('name')} refers to entity {id}, which this scene does not hold"
        fields.lose("value", message, "set it again, or use findEntity in the script")
    return None


def _value(document: Document, fields: Fields, lenient: bool) -> object:
    kind = fields.choice("type", [*_KINDS, *map(str, range(len(_KINDS)))])
    kind = _KINDS[int(kind)] if kind.isdigit() else kind
    if kind == "entityreference":
        return _reference(document, fields, lenient)
    if kind[-1].isdigit():
        return fields.vector("value", *[0.0] * int(kind[-1]))
    read = {"bool": fields.flag, "int": fields.whole, "float": fields.number}.get(kind, fields.text)
    return read("value")


def script(document: Document, entity: Entity, fields: Fields) -> None:
    original, entries = document.original, []
    for entry in fields.each("scripts"):
        folders = [document.project.lua_root] if "lua" in entry.text("type") else []
        path = original.find(entry.text("path"), entry.at("path"), *folders)
        header = original.find(entry.text("headerPath"), entry.at("headerPath"))
        if not (path or header):
            continue
        made: Data = {"path": path or header, "class": entry.text("className")}
        if path and header and header != posixpath.splitext(path)[0] + ".h":
            made["header"] = header
        # In an override, a part of the bundle has an id that no file records.
        lenient = entity.parent is None
        values = {p.text("name"): _value(document, p, lenient) for p in entry.each("properties")}
        made["enabled"] = entry.flag("enabled", True)
        made["properties"] = {name: value for name, value in values.items() if value is not None}
        entries.append(made)
    if entries:
        entity.made["scripts"] = entries


def check_names(original: Original) -> None:
    """Report the engine headers and static members that scripts use and Footlight lacks."""
    own = {posixpath.basename(name) for name in original.files}
    fix = "see the scripting API reference for what there is"
    inert: dict[tuple[str, str], Location] = {}
    for name in (name for name in original.files if name.endswith(_SOURCES)):
        try:
            text = original.text(name)
        except ContentError as error:
            original.report.add(error.diagnostic)
            continue
        prose = _LUA_PROSE if name.endswith(".lua") else _CPP_PROSE
        code = prose.sub(lambda found: "\n" * found[0].count("\n"), text)
        for number, (line, bare) in enumerate(
            zip(text.split("\n"), code.split("\n"), strict=True), 1
        ):
            lacking = [
                f"{kind}.{member}"
                for kind, member in _MEMBER.findall(bare)
                if member not in _STATICS[kind]
            ]
            for call, advice in _INERT.items():
                if call.search(bare):
                    inert.setdefault(advice, Location(name, number))
            if "#" in bare and (include := _INCLUDE.match(line)):
                header = posixpath.basename(include[1])
                lacking += [header] * (
                    header not in own and header not in HEADER_NAMES and header[:1].isupper()
                )
            for word in lacking:
                original.report.warning(
                    Location(name, number), "not-imported", f"Footlight has no {word}", fix=fix
                )
    for (message, fix), where in inert.items():
        original.report.warning(where, "not-imported", message, fix=fix)
