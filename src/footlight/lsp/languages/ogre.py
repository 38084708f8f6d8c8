"""OGRE's scripts."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from footlight.assets.files import File
from footlight.engine.engine import Engine
from footlight.formats.ogre.reader import ScriptReader
from footlight.formats.ogre.sources import find_near
from footlight.formats.ogre.syntax import MAX_DEPTH, TYPED_INSIDE
from footlight.lsp.languages.ogre_vocabulary import Block, Header
from footlight.lsp.syntax import (
    ANY_OBJECT,
    CURSOR,
    PLAIN,
    UNKNOWN,
    Analysis,
    Language,
    Names,
    Symbol,
    Term,
    Token,
)

# As the reader's, but a quote ends with its line.
_TOKEN = re.compile(
    r'\n|[{}:]|//[^\n]*|/\*.*?(?:\*/|\Z)|"((?:[^"\n]|(?<=\\)")*+)"?|[^\s{}:]+', re.DOTALL
)
_VARIABLE = Term("variable", names=Names("variable"))
_OBJECT = Term(names=ANY_OBJECT)
_DIRECTIVES = {
    "import": Term('NAME or * from "FILE"', "Makes another script's objects available as parents."),
    "set": Term("$name value", "Sets a variable."),
    "abstract": Term("block", "Makes a block that is only a parent of others."),
}
_IMPORT = (
    Term("object", choices=["*"], names=ANY_OBJECT),
    Term(choices=["from"]),
    Term("script", names=Names("script", True, ScriptReader.suffixes)),
)


class OgreLanguage(Language):
    defines_names = True

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._reader = self.library.reader(ScriptReader)
        self._top = Block(self._reader)

    def claims(self, file: File) -> bool:
        return file.name.lower().endswith(self._reader.suffixes) or self._reader.claims(file)

    def analyze(self, file: File, text: str) -> Analysis:
        analysis = Analysis()
        stack: list[tuple[Block, Symbol]] = [
            (self._top, Symbol("", "", 0, 0, (0, 0), analysis.symbols))
        ]
        for words, mark, end in _statements(text):
            block, around = stack[-1]
            keywords = [symbol.detail for _, symbol in stack]
            if mark == "{" and len(stack) <= MAX_DEPTH:
                stack.append(self._header(analysis, block, words, keywords, end))
                around.children.append(stack[-1][1])
            elif words and words[0].text in (*block.blocks, "abstract"):
                self._header(analysis, block, words, keywords, end)  # Its brace is yet to come.
            elif words:
                _attribute(analysis, block, words, top=len(stack) == 1)
            if mark == "}" and len(stack) > 1:
                stack.pop()[1].end = end
        for _, symbol in stack:
            symbol.end = len(text)
        return analysis

    def find(self, owner: File, path: str) -> File | None:
        return find_near(self.library, path, owner.name)

    def base_of(self, owner: File) -> str:
        return owner.name.rpartition("/")[0]

    def path_of(self, owner: File, file: File) -> str:
        name = file.name.rpartition("/")[2]
        return name if self.find(owner, name) == file else file.name

    def spell(self, word: str, token: Token) -> str:
        return f'"{word}"' if not token.quoted and re.search(r"[\s{}:]", word) else word

    def _header(
        self, analysis: Analysis, block: Block, words: list[Token], around: list[str], end: int
    ) -> tuple[Block, Symbol]:
        """Add the tokens of a block's header, and return the block and its symbol."""
        start = words[0].start if words else end - 1
        keys = _keys(block, top=len(around) == 1)
        abstract = len(words) > 1 and words[0].text == "abstract"
        if abstract:
            _add_key(analysis, words[0], keys)
            words, block = words[1:], block.home_of(words[1].text)
        colon = next((n for n, word in enumerate(words) if n and word.text == ":"), len(words))
        keyword, *values = words[:colon] or [Token(start, start, "", PLAIN)]
        typed = any(word in TYPED_INSIDE.get(keyword.text, ()) for word in around)
        name = values.pop(0) if values and not typed else None
        written = tuple(value.text for value in values)
        inner = block.inner(Header(keyword.text, written, name is not None))
        _add_key(analysis, keyword, keys)
        # A block that is no resource can still be a parent, if it is at the top level.
        names = inner.name.names or Names(keyword.text)
        if name:
            name.term = Term(keyword.text, names=names, defines=True) if abstract else inner.name
            _add_value(analysis, name)
        for index, value in enumerate(values):
            if CURSOR in value.text:
                value.term = Term(choices=inner.header_choices(written[:index]))
            _add_value(analysis, value)
        for base in words[colon + 1 :]:
            base.term = Term("parent", names=names)
            _add_value(analysis, base)
        title = name or next(iter(values), keyword)
        label = title.text.strip() or "(unnamed)"
        return inner, Symbol(label, keyword.text, start, end, (title.start, title.end))


def _statements(text: str) -> Iterator[tuple[list[Token], str, int]]:
    """Yield the words of each statement, the brace that ends it if any, and where that ends."""
    words: list[Token] = []
    ended = False
    for match in _TOKEN.finditer(text):
        word = match[0]
        if word == "\n":
            ended = True
        elif word in "{}":
            yield words, word, match.end()
            words = []
        elif word[:2] not in ("//", "/*"):
            # A parent may stand on the line after its colon.
            if ended and words and (words[-1].text != ":" or words[0].text == "caption"):
                yield words, "", words[-1].end
                words = []
            ended, group = False, int(word[0] == '"')
            words.append(Token(*match.span(group), match[group], PLAIN, quoted=bool(group)))
    yield words, "", len(text)


def _keys(block: Block, top: bool) -> Mapping[str, Term]:
    return {**block.keys, **_DIRECTIVES} if top else {**block.keys, "set": _DIRECTIVES["set"]}


def _add_key(analysis: Analysis, word: Token, keys: Mapping[str, Term]) -> None:
    word.is_key, word.keys = True, keys
    word.term = keys.get(word.text) or _DIRECTIVES.get(word.text, PLAIN)
    analysis.tokens.append(word)


def _add_value(analysis: Analysis, word: Token) -> None:
    if word.text.startswith("$") and not word.quoted and not word.term.defines:
        word.term = _VARIABLE
    analysis.tokens.append(word)


def _attribute(analysis: Analysis, block: Block, words: list[Token], top: bool) -> None:
    keyword, *values = words
    _add_key(analysis, keyword, _keys(block, top))
    for index, value in enumerate(values):
        if keyword.text == "import":
            value.term = _IMPORT[index] if index < len(_IMPORT) and value.text != "*" else PLAIN
            value.within = values[-1].text if index == 0 and len(values) == len(_IMPORT) else ""
        elif keyword.text == "set":
            held = UNKNOWN if "." in value.text else _OBJECT
            value.term = held if index else replace(_VARIABLE, defines=True)
            if value.quoted and "$" in value.text:
                for found in re.finditer(r"\$\S+", value.text):
                    start, end = (value.start + offset for offset in found.span())
                    analysis.tokens.append(Token(start, end, found[0], _VARIABLE, quoted=True))
                continue
        elif not value.text.replace(".", "").isdigit():
            value.term = block.value(keyword.text, index)
            if CURSOR in value.text:
                before = [word.text for word in values[:index]]
                value.term = replace(value.term, choices=block.choices(keyword.text, before))
        _add_value(analysis, value)
    if keyword.term.color:
        shininess = "shininess" in keyword.term.detail
        analysis.add_color(values[:-1] if shininess else values, " ")
