"""Where each kind of file names other files: the exact places, and how a name is spelled there."""

import json
import posixpath
import re
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from html import escape, unescape
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from footlight.assets.glsl import GLSL_SUFFIXES
from footlight.assets.inline import Material
from footlight.assets.material_file import MaterialReader
from footlight.assets.project import PROJECT_FILE
from footlight.assets.scene_file import SceneReader
from footlight.assets.yaml_data import MAX_NESTING, inline_yaml
from footlight.core import kinds
from footlight.core.fields import Nested, schema_of
from footlight.engine import mentions
from footlight.engine.usage import DATA_SUFFIXES, MAX_NAME_LENGTH
from footlight.formats.obj.materials import OPTION
from footlight.formats.ogre.reader import ScriptReader
from footlight.scene.components import Component, Environment

Components = Mapping[str, type[Component]]
Spelling = Callable[[str], str]


class Lookup(Enum):
    """How a name leads to a file."""

    LIBRARY = auto()
    """By its path within a location, or the end of that. `#part` may follow."""
    EXACT = auto()
    SIBLING = auto()
    """From the folder of the file that has it."""
    INCLUDE = auto()
    """As `SIBLING`, or else as `LIBRARY`."""
    NEAR = auto()
    """As `SIBLING`, or else by its base name."""
    GUESS = auto()
    """In any of those ways, or as a pattern with `*`."""


class Mention(NamedTuple):
    """Text that may name a file. `start` and `end` count the characters of `text_of`."""

    name: str
    start: int
    end: int
    lookup: Lookup
    spell: Spelling | None
    """Gives the text that replaces it, for another name. None where that would not be safe."""


def _json(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)[1:-1]


def _from_json(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return text


def _from_url(text: str) -> str:
    return unquote(re.sub("^file:/*", "", unescape(text)))


def _word(name: str) -> str:
    return f'"{name}"' if " " in name else name


_STRING = r'"((?:[^"\\\n]|\\.)*)"'
_QUOTED = re.compile(rf"{_STRING}|'([^'\n]*)'")
_PYTHON = re.compile(rf"#.*|\"{{3}}(?s:.*?)\"{{3}}|{_QUOTED.pattern}")
_LUA = re.compile(rf"--.*|{_QUOTED.pattern}")
_JSON_STRING = re.compile(_STRING)
_ATTRIBUTE = re.compile(r"""=\s*(?:"([^"<]*)"|'([^'<]*)')""")
_URI = re.compile(rf'"uri"\s*:\s*{_STRING}')
INCLUDE_LINE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)')
_WORD = re.compile(rf"{_STRING}|([^\s\"',;:=<>()\[\]{{}}]+)")
_OGRE_LINE = re.compile(
    r"(?m)(?:^|\{)[ \t]*(?:(?:cubic_|anim_)?texture|source|import|mesh_name|set|set_texture_alias)"
    r"[ \t]((?:(?!//)[^\r\n])*)"
)
_MTLLIB = re.compile(r"(?m)^\ufeff?[ \t]*mtllib[ \t]+([^\r\n]*\S)")
_MAP = re.compile(r"(?im)^[ \t]*(?:map_\w+|bump|norm|disp|decal|refl)[ \t]+([^\r\n]*\S)")
_SKELETON = re.compile(r"([\w./\-][\w ./\-]{0,200}\.skeleton)\n")
_INIT_FROM = re.compile(r"<(?:init_from|ref)>\s*([^<\s](?:[^<\r\n]{0,300}[^<\s])?)")
_IMAGE_PATH = re.compile(
    r'(?i)(?:(?<=[\0"])|(?<=texturefile ))([\w.:/\\][\w .:/\\()+\-]{0,250}'
    r"\.(?:png|jpe?g|tga|bmp|gif|webp|dds))"
)
_ANCHOR = re.compile(r"(?:&\S+\s+)?")
_GLB_HEAD = struct.Struct("<4sIII4s")


def text_of(name: str, data: bytes) -> str:
    """Return a file as text that `with_text` turns back into the very bytes; of a GLB, its JSON."""
    if _is_glb(name, data):
        data = data[_GLB_HEAD.size :][: _GLB_HEAD.unpack_from(data)[3]]
    return data.decode("utf-8", "surrogateescape")


def with_text(name: str, data: bytes, text: str) -> bytes:
    """Return a file's bytes with another `text_of`."""
    new = text.encode("utf-8", "surrogateescape")
    if not _is_glb(name, data):
        return new
    magic, version, _, length, chunk = _GLB_HEAD.unpack_from(data)
    new, rest = new + b" " * (-len(new) % 4), data[_GLB_HEAD.size + length :]
    total = _GLB_HEAD.size + len(new) + len(rest)
    return _GLB_HEAD.pack(magic, version, total, len(new), chunk) + new + rest


def _is_glb(name: str, data: bytes) -> bool:
    return name.lower().endswith(".glb") and data[:4] == b"glTF" and len(data) >= _GLB_HEAD.size


def may_mention(name: str) -> bool:
    """Tell whether a file of that name can name others."""
    return name.lower().endswith(_SUFFIXES)


def mentions_in(name: str, text: str, components: Components) -> list[Mention]:
    """Return all that may name a file, in the text of the file of that name."""
    lower = name.lower()
    if lower.endswith((*SceneReader.suffixes, *MaterialReader.suffixes)):
        found = _yaml(text, None if lower.endswith(MaterialReader.suffixes) else components)
    elif lower == PROJECT_FILE:
        found = _project(text)
    elif lower.endswith((".py", ".lua")):
        found = _script(name, text)
    else:
        found = next((scan for ends, scan in _SCANNERS if lower.endswith(ends)), _words)(text)
    return [each for each in found if "." in each.name and len(each.name) <= MAX_NAME_LENGTH]


def _matches(
    syntax: re.Pattern[str],
    text: str,
    lookup: Lookup,
    spell: Spelling | None = str,
    read: Spelling = str,
) -> Iterator[Mention]:
    for match in syntax.finditer(text):
        if group := match.lastindex:
            yield Mention(read(match[group]), *match.span(group), lookup, spell)


def _words(text: str) -> Iterator[Mention]:
    return _matches(_WORD, text, Lookup.GUESS, None)


def _gltf(text: str) -> Iterator[Mention]:
    return _matches(_URI, text, Lookup.SIBLING, quote, lambda uri: unquote(_from_json(uri)))


def _obj(text: str) -> Iterator[Mention]:
    for line in _matches(_MTLLIB, text, Lookup.NEAR):
        words = list(re.finditer(r"\S+", line.name))
        if all(word[0].lower().endswith(".mtl") for word in words):
            for word in words:
                start, end = line.start + word.start(), line.start + word.end()
                yield Mention(word[0], start, end, Lookup.NEAR, str if len(words) == 1 else None)
        else:
            yield line._replace(name=line.name.strip('"'))


def _mtl(text: str) -> Iterator[Mention]:
    for line in _matches(_MAP, text, Lookup.NEAR):
        start = 0
        while option := OPTION.match(line.name, start):
            start = option.end()
        yield line._replace(name=line.name[start:].strip('"'), start=line.start + start)


def _ogre(text: str) -> Iterator[Mention]:
    for line in _OGRE_LINE.finditer(text):
        for word in _WORD.finditer(text, *line.span(1)):
            spell = _word if word[2] else '"{}"'.format
            yield Mention(word[2] or word[1], *word.span(), Lookup.LIBRARY, spell)


def _horde(found: Iterator[Mention]) -> Iterator[Mention]:
    """A path that starts at a mod depends on manifests, and is only listed."""
    for each in found:
        in_mod = each.name.startswith("/")
        yield each._replace(lookup=Lookup.GUESS, spell=None) if in_mod else each


def _cpp(text: str) -> Iterator[Mention]:
    includes = list(_matches(INCLUDE_LINE, text, Lookup.INCLUDE))
    taken = {each.start for each in includes}
    yield from includes
    yield from (m for m in _matches(_QUOTED, text, Lookup.GUESS, None) if m.start not in taken)


def _project(text: str) -> Iterator[Mention]:
    setting = (
        rf"(?m)^\ufeff?[ \t]*(?:scene|icon|modules)[ \t]*=[ \t]*(\[[^\]]*\]|{_QUOTED.pattern})"
    )
    for value in re.finditer(setting, text):
        for match in _QUOTED.finditer(text, *value.span(1)):
            name = match[2] or _from_json(match[1] or "")
            yield Mention(name, *match.span(), Lookup.LIBRARY, lambda new: f'"{_json(new)}"')


def _script(name: str, text: str) -> Iterator[Mention]:
    """Its strings, the names that it puts together as patterns, and its imports."""
    folder = posixpath.dirname(name)
    if name.lower().endswith(".py"):
        found = mentions.python_mentions(text.encode("utf-8", "surrogateescape"), folder)
    else:
        found = mentions.lua_mentions(text, "")
    syntax = _PYTHON if name.lower().endswith(".py") else _LUA
    quoted = list(_matches(syntax, text, Lookup.GUESS, None))
    yield from quoted
    for pattern in sorted(found.names - {each.name for each in quoted}):
        pieces = re.split("[*/]", pattern)
        # The string that has the most of it, without being a name of its own.
        nearest = max(
            quoted if "." in pattern else (),
            key=lambda m: (sum(len(p) for p in pieces if p in m.name), m.name not in found.names),
            default=None,
        )
        if nearest and re.search(r"[^\W\d]", pattern):
            yield nearest._replace(name=pattern)
    for path in found.modules:
        stem = posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]
        place = re.search(rf"(?:import|from|require)\b.*?\b({re.escape(stem)})\b", text)
        if place and "*" not in path:
            beside = bool(folder) and path.startswith(f"{folder}/")
            lookup = Lookup.SIBLING if beside else Lookup.EXACT
            yield Mention(path[len(folder) + 1 :] if beside else path, *place.span(1), lookup, None)


def _yaml(text: str, components: Components | None) -> Iterator[Mention]:
    """`components` is None for a material."""
    import yaml

    skipped, found = int(text.startswith("\ufeff")), []
    # For each open collection: its present key; or for a list, "".
    keys: list[str] = []
    awaits_key: list[bool | None] = []
    try:
        for event in yaml.parse(text[skipped:], yaml.CSafeLoader):
            node: Any = event
            if isinstance(event, yaml.CollectionStartEvent):
                if len(keys) > MAX_NESTING:
                    return _words(text)
                keys.append("")
                awaits_key.append(isinstance(event, yaml.MappingStartEvent) or None)
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                del keys[-1], awaits_key[-1]
            elif not keys or not isinstance(event, yaml.NodeEvent):
                continue
            elif awaits_key[-1]:
                keys[-1] = getattr(event, "value", "?")
            elif _SUFFIXED.search(getattr(event, "value", "")):
                start, end = node.start_mark.index + skipped, node.end_mark.index + skipped
                start = _ANCHOR.match(text, start).end()  # type: ignore[union-attr]
                if (is_text := _is_text(keys, components)) is not None:
                    spell = None if is_text else _YAML_STYLES.get(node.style or "")
                    found.append(Mention(node.value, start, end, Lookup.LIBRARY, spell))
            if keys and awaits_key[-1] is not None:
                awaits_key[-1] = not awaits_key[-1]
    except (yaml.YAMLError, UnicodeError):
        return _words(text)
    return iter(found)


_YAML_STYLES: Mapping[str, Spelling] = {
    "": inline_yaml,
    '"': lambda name: f'"{_json(name)}"',
    "'": lambda name: "'" + name.replace("'", "''") + "'",
}
_SUFFIXED = re.compile(r"\.[0-9]*[^\W\d]")


def _is_text(keys: Sequence[str], components: Components | None) -> bool | None:
    """Tell whether the field at these keys is declared as plain text; None for an entity's name."""
    kind: Any = Nested(Material)
    if components is not None:
        while len(keys) > 2 and (
            keys[0] in ("entities", "children") or tuple(keys[:2]) == ("prefab", "overrides")
        ):
            keys = keys[3 if keys[0] == "prefab" else 2 :]
        if list(keys) == ["name"]:
            return None
        if keys and keys[0] == "environment":
            kind = Nested(Environment)
        elif keys and keys[0] != "scripts" and keys[0] in components:
            kind = components[keys[0]].kind()
        else:
            return False
        keys = keys[1:]
    rest = [key for key in reversed(keys) if key]
    while kind is not None and not isinstance(kind, kinds.String):
        if isinstance(kind, Nested):
            key = rest.pop() if rest else kind.type.shorthand
            kind = next((field.kind for field in schema_of(kind.type) if field.key == key), None)
        elif isinstance(kind, kinds.Asset):
            kind = kind.inline if rest else None
        else:
            del rest[len(rest) - isinstance(kind, kinds.DictOf) :]
            kind = getattr(kind, "item", None)
    return kind is not None


_SCANNERS: tuple[tuple[tuple[str, ...], Callable[[str], Iterator[Mention]]], ...] = (
    ((".gltf", ".glb"), _gltf),
    ((".obj",), _obj),
    ((".mtl",), _mtl),
    ((".dae",), lambda text: _matches(_INIT_FROM, text, Lookup.NEAR, quote, _from_url)),
    ((".fbx", ".ply"), lambda text: _matches(_IMAGE_PATH, text, Lookup.NEAR, None)),
    ((".tmx", ".tsx", ".tx"), lambda t: _matches(_ATTRIBUTE, t, Lookup.SIBLING, escape, unescape)),
    (
        (".tmj", ".tsj", ".tj"),
        lambda t: _matches(_JSON_STRING, t, Lookup.SIBLING, _json, _from_json),
    ),
    ((*GLSL_SUFFIXES, ".shader"), lambda text: _matches(INCLUDE_LINE, text, Lookup.INCLUDE)),
    ((".cpp", ".h", ".hpp"), _cpp),
    (ScriptReader.suffixes, _ogre),
    ((".mesh.xml",), lambda text: _matches(_ATTRIBUTE, text, Lookup.LIBRARY, escape, unescape)),
    ((".mesh",), lambda text: _matches(_SKELETON, text, Lookup.LIBRARY, None)),
    (
        (".material.json", ".cubemitter.json"),
        lambda text: _horde(_matches(_JSON_STRING, text, Lookup.EXACT, _json, _from_json)),
    ),
    (
        (".material.xml", ".pipeline.xml", ".scene.xml"),
        lambda text: _horde(_matches(_ATTRIBUTE, text, Lookup.EXACT, escape, unescape)),
    ),
)
_SUFFIXES = (
    *(*DATA_SUFFIXES, ".py", ".lua", ".cslib", ".meshfact", ".meshobj"),
    *(suffix for suffixes, _ in _SCANNERS for suffix in suffixes),
)
