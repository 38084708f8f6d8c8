"""Finding the classes and `DPROPERTY` members of C++ text without compiling it."""

import re
from dataclasses import dataclass, field

from footlight.assets.files import File
from footlight.core.diagnostics import Diagnostics, Location, suggest
from footlight.core.fields import Field
from footlight.core.kinds import ValidationError
from footlight.scripting.foreign import property_field, reference_field

_LITERAL = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|R"(\w{0,16})\(.*?(?:\)\1"|\Z)|"(?:\\.|[^"\\\n])*"?'
    r"|(?<!\w)'(?:\\.|[^'\\\n]){1,8}'|^[ \t]*#(?:\\\n|[^\n])*",
    re.DOTALL | re.MULTILINE,
)
_TOKEN = re.compile(
    r"\bnamespace\s+(?P<space>[\w:]+)\s*\{"
    r"|(?P<enum>\benum\s+)?\b(?:class|struct)\s+(?:[A-Z_]+_API\s+)?(?P<name>\w+)\s*(?:final\s*)?"
    r"(?::(?P<bases>[^;{}()]{0,500}))?\{"
    r"|\b[DS]PROPERTY\s*\((?P<arguments>[^()]{0,500})\)"
    r"|[{}]"
)
_MEMBER = re.compile(
    r"[\s;]*(?P<type>[\w:][\w:<>,\s]{0,200}?)(?P<gap>\s*\*\s*|\s+)(?P<name>\w+)\s*"
    r"(?P<value>[={][^;]{0,2000})?;"
)
_NUMBER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fFuUlL]*")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)
_INTEGER_TYPE = re.compile(r"(?:(?:unsigned|signed|short|long|int) ?)+|u?int\d+_t|size_t")
_KINDS = {"bool": "bool", "float": "float", "double": "float", "string": "string"} | {
    f"Vector{size}": f"vector{size}" for size in (2, 3, 4)
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_CONSTANTS = {"UNIT_SCALE": (1, 1, 1, 1)} | {
    f"UNIT_{axis}": tuple(int(axis == other) for other in "XYZW") for axis in "XYZW"
}


@dataclass
class ClassDeclaration:
    name: str
    """With its namespaces."""
    bases: list[str]
    file: File
    where: Location
    fields: list[Field] = field(default_factory=list)
    faults: Diagnostics = field(default_factory=Diagnostics)

    @property
    def short_name(self) -> str:
        return self.name.rpartition("::")[2]


def includes(text: str) -> list[tuple[str, bool]]:
    """Return each included name, and whether it is in quotes."""
    return [(name, mark == '"') for mark, name in _INCLUDE.findall(text)]


def strip_literals(text: str) -> str:
    """Return the text with spaces for its comments, literals and directives."""
    return _LITERAL.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def parse(file: File, text: str) -> list[ClassDeclaration]:
    """Return the classes that can be named from outside the file, other than templates."""
    code, classes = strip_literals(text), []
    scopes: list[str | ClassDeclaration | None] = []
    line, counted = 1, 0
    for token in _TOKEN.finditer(code):
        line, counted = line + code.count("\n", counted, token.start()), token.start()
        if token["arguments"] is not None:
            if scopes and isinstance(owner := scopes[-1], ClassDeclaration):
                _read_property(owner, text, code, token, file.at(line))
        elif token[0] == "}":
            del scopes[-1:]
        elif token["name"] and not token["enum"] and all(isinstance(s, str) for s in scopes):
            bases = re.findall(r"(\w+)\s*(?:,|$)", token["bases"] or "")
            name = "::".join([*map(str, scopes), token["name"]])
            scopes.append(declared := ClassDeclaration(name, bases, file, file.at(line)))
            if not code[max(token.start() - 200, 0) : token.start()].rstrip().endswith(">"):
                classes.append(declared)
        else:
            scopes.append(token["space"])
    return classes


def _read_property(
    owner: ClassDeclaration, text: str, code: str, token: re.Match[str], where: Location
) -> None:
    member = _MEMBER.match(code, token.end())
    if member is None:
        fix = "put it directly before one member, as in `float speed = 1.0f;`"
        owner.faults.warning(where, "ignored", "this DPROPERTY has no member after it", fix=fix)
        return
    name, pointer = member["name"], "*" in member["gap"]
    type = " ".join(re.sub(r"\w*::", "", member["type"]).split())
    label = _text(text[slice(*token.span("arguments"))])
    if pointer and (target := re.sub(r"^(const|class) ", "", type)) not in (*_KINDS, "char", "int"):
        owner.fields.append(reference_field(name, label, target))
        return
    kind = None if pointer else "int" if _INTEGER_TYPE.fullmatch(type) else _KINDS.get(type)
    if kind is None:
        fix = suggest(
            type, _KINDS, f"use int, {', '.join(_KINDS)} or a pointer to a script or handle"
        )
        owner.faults.warning(
            where, "ignored", f"{name} is a {type}, which cannot be saved", fix=fix
        )
        return
    rest = text[member.start("name") : member.end()] + text[member.end() :][:200].partition("\n")[0]
    hint = re.search(r"@[DS]PROPERTY_TYPE:\s*(\w+)", rest)
    if "Color" in token["arguments"] + (hint[1] if hint else "") and kind[-1] in "34":
        kind = f"color{kind[-1]}"
    span = slice(*member.span("value")) if member["value"] else slice(0)
    default = [_text(text[span])] if kind == "string" else _default(kind, code[span])
    try:
        owner.fields.append(property_field(name, label, kind, default))
    except ValidationError:
        owner.fields.append(property_field(name, label, kind, ()))


def _text(source: str) -> str:
    """Return the string literals in some source, joined."""
    parts = []
    for found in _LITERAL.finditer(source):
        if found[0][0] == '"':
            parts.append(re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), found[0][1:-1]))
    return "".join(parts)


def _default(kind: str, value: str) -> list[object]:
    """Return a literal's parts. The compiled header decides; this is what the editor shows."""
    if kind == "bool":
        return [value.strip("={} \t\n") in ("true", "1")]
    value = re.sub(r"(?:\w*::)?Vector\d", "", value).replace("'", "")
    words = re.findall(r"[^={}(),:\s]+", re.sub(r"-\s+", "-", value))
    if words and all(map(_NUMBER.fullmatch, words)):
        parts: list[object] = [
            int(word.rstrip("uUlL"), 16) if "x" in word.lower() else float(word.rstrip("fFuUlL"))
            for word in words
        ]
        return parts * 4 if len(parts) == 1 else parts
    return list(_CONSTANTS.get("".join(words), (0, 0, 0, 0)))
