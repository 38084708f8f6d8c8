"""Script text as a tree of objects and attributes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from typing import Any

from footlight.core.diagnostics import ContentError, Diagnostic, Location

MAX_DEPTH = 64
MAX_CHARACTERS = 64 << 20

# Comments and quotes start only between words, because a word takes in `/` and `"`.
_TOKEN = re.compile(
    r'\n|[{}:]|//[^\n]*|/(?=\*).*?(?:\*/|\Z)|".*?(?<!\\)"|"|[^ \t\n{}:]+', re.DOTALL
)
_MARKS = frozenset('\n{}:/"$')
# Old font files were read line by line, so a glyph's name may be one of these marks.
_MARK_AS_GLYPH = re.compile(r'^([ \t]*glyph[ \t]+)([{}:"])(?=[ \t]+[\d.])', re.MULTILINE)
_written = attrgetter("keyword", "id", "values", "file", "line")
_header = attrgetter("name", "bases", "abstract", "variables")
_DIRECTIVES = frozenset({"set", "import"})
_NUMERIC = re.compile(r"[-+.\d$]")
# Inside these blocks, the word after the keyword is a type and not a name.
TYPED_INSIDE = {
    "emitter": ("particle_system",),
    "affector": ("particle_system",),
    "pass": ("target", "target_output"),
    "texture_source": ("texture_unit",),
}


class VariableRef(str):
    """A `$name` that was not in quotes."""

    __slots__ = ()


class _Quoted(str):
    __slots__ = ()


@dataclass(slots=True, eq=False)
class Attribute:
    """A line such as `diffuse 1 0 0`. `id` is that of its keyword, or 0 if not registered."""

    keyword: str
    id: int
    values: Sequence[str]
    file: str
    line: int

    @property
    def where(self) -> Location:
        return Location(self.file, self.line)


@dataclass(slots=True, eq=False)
class Object:
    """A block: `[abstract] keyword [name] [values] [: bases] { children }`."""

    keyword: str
    id: int
    name: str
    values: Sequence[str]
    file: str
    line: int
    children: "list[Attribute | Object]"
    variables: dict[str, str]
    bases: Sequence[str] = ()
    abstract: bool = False
    parent: "Object | None" = field(default=None, repr=False)
    """The block around this one."""
    context: Any = field(default=None, repr=False)
    """What this block's translator is building, for the translators of the blocks inside."""

    @property
    def where(self) -> Location:
        return Location(self.file, self.line)

    @property
    def owner(self) -> Any:
        """The `context` of the block around this one, or None at the top level."""
        return self.parent.context if self.parent else None

    @property
    def attributes(self) -> list[Attribute]:
        return [child for child in self.children if isinstance(child, Attribute)]

    @property
    def objects(self) -> "list[Object]":
        return [child for child in self.children if isinstance(child, Object)]


@dataclass(frozen=True, slots=True)
class Import:
    target: str
    source: str
    where: Location


@dataclass(slots=True, eq=False)
class ParsedScript:
    """One parsed file, with nothing inherited or expanded yet."""

    objects: list[Object] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    bases: dict[Object, list[str]] = field(default_factory=dict)
    """For a top-level object, the parents that are named anywhere inside it."""
    uses_variables: bool = False
    faults: list[Diagnostic] = field(default_factory=list)


def parse(text: str, file: str, ids: Mapping[str, int]) -> ParsedScript:
    """Return what can be parsed of a text whose lines end in LF, with its diagnostics."""
    if len(text) > MAX_CHARACTERS:
        message = f"has more than {MAX_CHARACTERS:,} characters"
        error = ContentError(Location(file, 1), "limit", message, fix="split it into several files")
        return ParsedScript(faults=[error.diagnostic])
    if file.lower().endswith(".fontdef"):
        text = _MARK_AS_GLYPH.sub(lambda match: f"{match[1]}u{ord(match[2])}", text)
    parser = _Parser(file, ids)
    try:
        parser.read(text)
    except _Malformed as error:
        return ParsedScript(faults=[error.diagnostic])
    except ContentError as error:
        parser.script.faults += [*parser.suspects, error.diagnostic]
    return parser.script


def same_block(old: "Attribute | Object", new: "Attribute | Object") -> bool:
    """Tell whether two have the same words on the same lines, at any depth."""
    if _written(old) != _written(new):
        return False
    if isinstance(old, Object) and isinstance(new, Object):
        return (
            _header(old) == _header(new)
            and len(old.children) == len(new.children)
            and all(map(same_block, old.children, new.children))
        )
    return type(old) is type(new)


def split_words(text: str) -> list[str]:
    """Return the values that a variable's text stands for."""
    tokens = _TOKEN.findall(text)
    return [_word(token) for token in tokens if token != "\n" and token[:2] not in ("//", "/*")]


def _word(token: str) -> str:
    if len(token) > 1 and token[0] == '"':
        return _Quoted(token[1:-1].replace('\\"', '"'))
    return VariableRef(token) if len(token) > 1 and token[0] == "$" else token


def _is_colon(word: str) -> bool:
    return word == ":" and type(word) is str


class _Malformed(ContentError):
    """An error that discards the whole file."""


class _Parser:
    def __init__(self, file: str, ids: Mapping[str, int]) -> None:
        self.file, self.ids = file, ids
        self.script = ParsedScript()
        self.open: list[Object] = []
        self.suspects: list[Diagnostic] = []
        """Quotes that span lines: the likely cause if the braces do not match."""
        self.outermost_brace = 0
        self.continued: tuple[int, int] | None = None
        """Where, in the words and in the file, a statement went on after a colon at a line end."""

    def read(self, text: str) -> None:
        words: list[str] = []
        line = start = 1
        ended = False
        for token in _TOKEN.findall(text):
            word = token
            if token[0] in _MARKS:
                if token == "\n":
                    line += 1
                    ended = True
                    continue
                if token == "{":
                    self._open(words, start if words else line, line)
                    words = []
                    continue
                if token == "}":
                    if words:
                        self._statement(words, start)
                        words = []
                    self._close(line)
                    continue
                if token[:2] in ("//", "/*"):
                    line += self._comment(token, line)
                    continue
                word = self._special(token, line)
            # Only the next word tells whether a line was an attribute or a block's header.
            if ended and words:
                if words[-1] == ":" and self._awaits_parent(words):
                    self.continued = len(words), line
                else:
                    self._statement(words, start)
                    words = []
            if not words:
                start = line
            ended = False
            words.append(word)
            if word is not token:
                line += token.count("\n")
        if words:
            self._statement(words, start)
        if self.open:
            outer = self.open[0]
            message = f"this '{{' of {outer.keyword} {outer.name} is never closed"
            fix = f"add {len(self.open)} more '}}', or look for one that is commented out"
            raise self._error(self.outermost_brace, "syntax", message, fix)

    def _awaits_parent(self, words: list[str]) -> bool:
        return _is_colon(words[-1]) and self.continued is None

    def _comment(self, token: str, line: int) -> int:
        if token[1] == "*" and not token.endswith("*/"):
            message, fix = "this comment runs to the end of the file", "close it with */"
            self.script.faults.append(Diagnostic("warning", self._at(line), "syntax", message, fix))
        return token.count("\n")

    def _special(self, token: str, line: int) -> str:
        if token == '"':
            raise self._error(line, "syntax", "this quote is never closed", 'add the closing "')
        if "\n" in token and not self.suspects:
            message = f"this quote runs on to line {line + token.count(chr(10))}"
            self.suspects.append(self._error(line, "syntax", message, "close it").diagnostic)
        word = _word(token)
        self.script.uses_variables |= type(word) is VariableRef
        return word

    def _statement(self, words: list[str], line: int) -> None:
        if ":" in words:
            self._statement_with_colon(words, line)
        else:
            self._attribute(words, line)

    def _statement_with_colon(self, words: list[str], line: int) -> None:
        """With no block after it, a colon is plain text: `caption Score: 10`."""
        if self.continued:
            (cut, next_line), self.continued = self.continued, None
            self._attribute(_glue_colons(words[:cut]), line)
            words, line = words[cut:], next_line
        elif _is_colon(words[-1]) and words[0] != "caption":
            raise self._no_parent(line)
        self._attribute(_glue_colons(words), line)

    def _attribute(self, words: list[str], line: int) -> None:
        if words[0] in _DIRECTIVES and not (words := self._directives(words, line)):
            return
        if self.open:
            keyword = words[0]
            attribute = Attribute(keyword, self.ids.get(keyword, 0), words[1:], self.file, line)
            self.open[-1].children.append(attribute)

    def _directives(self, words: list[str], line: int) -> list[str]:
        """Take each `set` and `import` off the front of a line, and return the rest."""
        rest = iter(words)
        for word in rest:
            if word == "set":
                self._set(next(rest, ""), next(rest, None), line)
            elif word == "import":
                self._import([*islice(rest, 3)], line)
            elif self.open and _NUMERIC.match(word):
                fix = 'put several values in quotes: set $name "1 0 0"'
                self._report(line, "bad-value", "set takes one word or quoted string", fix)
                break
            else:
                return [word, *rest]
        return []

    def _set(self, name: str, value: str | None, line: int) -> None:
        if type(name) is not VariableRef or value is None or type(value) is VariableRef:
            message = "set needs a $name, then one word or quoted string"
            fix = 'write set $name value, or set $name "$other and more"'
            raise _Malformed(self._at(line), "syntax", message, fix=fix)
        if self.open:
            self.open[-1].variables[name] = value
        else:
            self.script.variables.setdefault(name, value)

    def _import(self, words: list[str], line: int) -> None:
        if len(words) < 3 or VariableRef in map(type, words):
            fix = 'write import * from "file", or import Name from "file"'
            raise _Malformed(self._at(line), "syntax", "this import is incomplete", fix=fix)
        if self.open:
            self._report(line, "syntax", "import stands inside a block", "move it to the top level")
        else:
            self.script.imports.append(Import(str(words[0]), str(words[2]), self._at(line)))

    def _open(self, words: list[str], line: int, brace_line: int) -> None:
        if len(self.open) == MAX_DEPTH:
            message = f"blocks nest more than {MAX_DEPTH} deep"
            raise self._error(brace_line, "limit", message, "look for missing '}' above")
        if words and words[0] in _DIRECTIVES:
            words = self._directives(words, line)
        bases: Sequence[str] = ()
        if ":" in words and (colons := [n for n, word in enumerate(words) if _is_colon(word)]):
            if _is_colon(words[-1]):
                raise self._no_parent(line)
            bases = [str(word) for word in words[colons[0] :] if not _is_colon(word)]
            words, self.continued = words[: colons[0]], None
        if abstract := bool(words) and words[0] == "abstract":
            words = words[1:]
        if not words:
            fix = "write a keyword before it, or remove the block"
            self._report(line, "syntax", "this block has no keyword", fix)
            words, abstract = [""], True
        keyword = words[0]
        named = len(words) > 1 and not (keyword in TYPED_INSIDE and self._typed(keyword))
        name, values = (str(words[1]), words[2:]) if named else ("", words[1:])
        identity = self.ids.get(keyword, 0)
        node = Object(keyword, identity, name, values, self.file, line, [], {}, bases, abstract)
        if self.open:
            self.open[-1].children.append(node)
        else:
            self.outermost_brace = brace_line
        self.open.append(node)
        if bases:
            self.script.bases.setdefault(self.open[0], []).extend(bases)

    def _typed(self, keyword: str) -> bool:
        return any(block.keyword in TYPED_INSIDE[keyword] for block in self.open)

    def _close(self, line: int) -> None:
        if not self.open:
            fix = "remove it, or add the '{' that is missing above"
            raise self._error(line, "syntax", "this '}' closes no block", fix)
        node = self.open.pop()
        if not self.open:
            self.script.objects.append(node)

    def _no_parent(self, line: int) -> _Malformed:
        fix = "name a parent after it, remove it, or put the name in quotes"
        return _Malformed(self._at(line), "syntax", "nothing follows this ':'", fix=fix)

    def _at(self, line: int) -> Location:
        return Location(self.file, line)

    def _error(self, line: int, code: str, message: str, fix: str) -> ContentError:
        return ContentError(self._at(line), code, message, fix=fix)

    def _report(self, line: int, code: str, message: str, fix: str) -> None:
        self.script.faults.append(Diagnostic("error", self._at(line), code, message, fix))


def _glue_colons(words: list[str]) -> list[str]:
    glued = words[:1]
    for word in words[1:]:
        if _is_colon(word) and len(glued) > 1 and type(glued[-1]) is str and glued[-1][-1] != ":":
            glued[-1] += word
        else:
            glued.append(word)
    return glued
