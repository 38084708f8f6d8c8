"""`.shader` and `.state` files, and the includes of plain GLSL."""

import re
from dataclasses import replace

from footlight.assets.files import File
from footlight.assets.glsl import COMMENT, GLSL_SUFFIXES
from footlight.engine.reference_syntax import INCLUDE_LINE
from footlight.formats.horde import shaders, states
from footlight.formats.ogre.sources import find_near
from footlight.lsp.languages.horde import IMAGE, HordePaths, table_terms
from footlight.lsp.syntax import PLAIN, Analysis, Names, Symbol, Term, Token

_SECTIONS = Term("section", names=Names("section", local=True))
_INCLUDED = Term("file", names=Names("include", True, (*GLSL_SUFFIXES, ".shader")))
_SECTION = re.compile(r"\[\[ *(\w+) *\]\]")
_TOKEN = re.compile(r'"([^"\n]*)"?|<[^<>{}]*>|[\w.+-]+|\S')
_ASSIGNMENT = re.compile(r"[ \t]*=")
_FUNCTION = re.compile(r"^\w+[ \t]+(\w+)[ \t]*\([^;{}()]*\)\s*\{", re.MULTILINE)
_STATE_KEYS = table_terms(states.STATE_KEYS)
_SAMPLER_KEYS = table_terms(shaders.SAMPLER_KEYS, Texture=IMAGE)
_STAGE = Term("compile GLSL SECTION")
_CONTEXT_KEYS = {
    key: _STAGE if key in shaders.STAGES else _STATE_KEYS.get(key, PLAIN)
    for key in shaders.CONTEXT_KEYS
}
_DECLARATIONS = dict.fromkeys(shaders.DECLARATIONS, PLAIN)
_FACTOR = Term("blend factor", choices=states.FACTORS)
_FIXED_WORDS = {"=": "compile", "compile": "GLSL"}


class ShaderLanguage(HordePaths):
    def claims(self, file: File) -> bool:
        return file.name.lower().endswith((".shader", ".state", *GLSL_SUFFIXES))

    def analyze(self, file: File, text: str) -> Analysis:
        analysis, code = Analysis(), COMMENT.sub(_blanked, text)
        if file.name.lower().endswith(".state"):
            _statements(analysis, code, 0, len(code), _STATE_KEYS, analysis.symbols)
            return analysis
        headers = list(_SECTION.finditer(code))
        ends = [*(header.start() for header in headers), len(code)]
        _glsl(analysis, code, 0, ends[0], analysis.symbols)
        for header, end in zip(headers, ends[1:], strict=True):
            section = Symbol(header[1], "section", header.start(), end, header.span(1))
            analysis.symbols.append(section)
            if header[1] == "FX":
                _statements(analysis, code, header.end(), end, _DECLARATIONS, section.children)
            else:
                # Without a context, the reader looks for the sections by these names.
                term = replace(_SECTIONS, defines=True) if "compile" in code else PLAIN
                analysis.tokens.append(Token(*header.span(1), header[1], term))
                _glsl(analysis, code, header.end(), end, section.children)
        return analysis

    def find(self, owner: File, path: str) -> File | None:
        if owner.name.lower().endswith(".shader"):
            return self.paths.resolve(path)
        beside = self.library.find(owner.sibling(path), exact=True)
        return beside or self.paths.resolve(path) or find_near(self.library, path, owner.name)

    def spell(self, word: str, token: Token) -> str:
        return f'"{word}"' if token.names and token.names.files and not token.quoted else word


def _blanked(match: re.Match[str]) -> str:
    """Return a comment as spaces, which keeps all offsets."""
    return match[0] if match[0][0] == '"' else re.sub(r"[^\n]", " ", match[0])


def _glsl(analysis: Analysis, code: str, start: int, end: int, symbols: list[Symbol]) -> None:
    for match in INCLUDE_LINE.finditer(code, start, end):
        analysis.tokens.append(Token(*match.span(1), match[1], _INCLUDED, quoted=True))
    for match in _FUNCTION.finditer(code, start, end):
        close = code.find("\n}", match.end(), end)
        last = match.end() if close < 0 else close + 2
        symbols.append(Symbol(match[1], "function", match.start(), last, match.span(1)))


def _statements(
    analysis: Analysis, code: str, start: int, end: int, top: dict[str, Term], symbols: list[Symbol]
) -> None:
    """Add the tokens of declarations and `key = value;` statements, in blocks or not."""
    blocks: list[tuple[dict[str, Term], Symbol | None]] = [(top, None)]
    words: list[str] = []
    term, symbol, in_value = PLAIN, None, False
    for match in _TOKEN.finditer(code, start, end):
        word, keys = match[0], blocks[-1][0]
        if word == "{" and (in_value := words[-1:] == ["="]):
            term = _FACTOR if words[0].lower() == "blendmode" else PLAIN
        elif word == "}" and in_value:
            in_value = False
        elif word == "{":
            opener = "".join(words[:1]).lower()
            inner = {"context": PLAIN} if opener.startswith("opengl") else _SAMPLER_KEYS
            blocks.append((_CONTEXT_KEYS if opener == "context" else inner, symbol))
            words, symbol = [], None
        elif word in (";", "}"):
            if word == "}" and len(blocks) > 1:
                symbol = blocks.pop()[1]
            if symbol:
                symbol.end = match.end()
            words, symbol, in_value = [], None, False
        elif word[0] == '"':
            analysis.tokens.append(Token(*match.span(1), match[1], term, quoted=True))
        elif not (word[0].isalnum() or word[0] in "_.+-"):
            words += [word] if word == "=" else []
        elif not words or (len(words) > 2 and not in_value and _starts_line(code, match.start())):
            term = next((t for key, t in keys.items() if key.lower() == word.lower()), PLAIN)
            complete = "context" in keys or _ASSIGNMENT.match(code, match.end())
            suffix = "" if complete else " = $1;"
            analysis.tokens.append(Token(*match.span(), word, term, True, keys=keys, suffix=suffix))
            words = [word]
        else:
            if "context" in keys and len(words) == 1:
                symbol = Symbol(word, words[0], match.start(), match.end(), match.span())
                symbols.append(symbol)
            analysis.tokens.append(Token(*match.span(), word, _value_term(term, words)))
            words.append(word)


def _starts_line(code: str, offset: int) -> bool:
    """A word there begins a statement, though the one before it lacks its `;`."""
    return code[max(0, offset - 80) : offset].rstrip(" \t").endswith("\n")


def _value_term(term: Term, before: list[str]) -> Term:
    if term is _STAGE:
        return Term(choices=[_FIXED_WORDS[before[-1]]]) if before[-1] in _FIXED_WORDS else _SECTIONS
    if before[0].startswith("sampler") and before[-1] == "=":
        return Term(choices=["sampler_state"])
    return term
