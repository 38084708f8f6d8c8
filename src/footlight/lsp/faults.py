"""The reader's faults with exact ranges, and those of their fixes that are edits."""

import ast
import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple

from lsprotocol import types

from footlight.assets.files import normalise
from footlight.core.diagnostics import Diagnostic
from footlight.core.spans import span_in_line
from footlight.lsp.document import Document
from footlight.lsp.project import Project
from footlight.lsp.syntax import Analysis, Token

NEARBY_LINES = 12
"""A tag or a value may go on for some lines, of which a fault gives only one."""
_REPR = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NAMED = re.compile(rf"(?<!\w)({_REPR})|`(\w+)'|<([\w:-]+)>|\[\[(\w+)\]\]")
_MEANT = re.compile(rf"did you mean ({_REPR})")
_ANY_OF = re.compile(r"(?:use|write) one of (.+)")
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_TAGS = {
    "ignored": [types.DiagnosticTag.Unnecessary],
    "deprecated": [types.DiagnosticTag.Deprecated],
}
_PLAIN = {"ZERO WIDTH": "", "JOINER": "", "SPACE": " ", "DOUBLE": '"', "QUOTATION": "'"}


class Located(NamedTuple):
    fault: Diagnostic
    start: int
    end: int
    token: Token | None = None
    """The word that the message names, if it is written there."""


class Fix(NamedTuple):
    title: str
    start: int
    end: int
    text: str
    preferred: bool = False


def locate(project: Project, document: Document, fault: Diagnostic) -> Located:
    """Narrow a fault from its line to the word that it is about."""
    line = max(fault.line, 1) - 1
    start, end = document.line_span(line)
    exact = fault.where.column or fault.code == "syntax"
    analysis = Analysis() if exact else project.analysis(document)
    # A statement of GLSL has no tokens, and its words are no other line's.
    if own := analysis.between(start, end):
        first, last = (document.line_span(line + n) for n in (-NEARBY_LINES, NEARBY_LINES))
        near = [t for t in analysis.between(first[0], last[1]) if not _is_innocent(t, fault)]
        for tokens, word in product((own, near), _named_words(fault)):
            if found := [token for token in tokens if _is_word(token, word)]:
                token = min(
                    found,
                    key=lambda t: (_is_innocent(t, fault), t.start < start, abs(t.start - start)),
                )
                return Located(fault, token.start, token.end, token)
        named = [token for token in own if token.names and not token.term.defines]
        if fault.code in ("missing-asset", "cycle") and len(named) == 1:
            return Located(fault, named[0].start, named[0].end)
    left, right = span_in_line(document.text[start:end], fault)
    return Located(fault, start + min(left, right), min(start + right, end))


def to_protocol(document: Document, located: Located) -> types.Diagnostic:
    fault = located.fault
    return types.Diagnostic(
        document.range(located.start, located.end),
        f"{fault.message}\nfix: {fault.fix}" if fault.fix else fault.message,
        _SEVERITIES[fault.severity],
        fault.code,
        source="footlight",
        tags=_TAGS.get(fault.code),
    )


def fixes(project: Project, document: Document, located: Located) -> Iterator[Fix]:
    """Yield the edits that a fault's fix describes."""
    yield from _respellings(project, document, located)
    (fault, start, end, token), text, newline = located, document.text, document.newline
    line_start, line_end = document.line_span(document.line_of(start))
    whole_line = (
        token and token.is_key and _is_whole_line(text[line_start:start], text[end:line_end])
    )
    if fault.code == "lookalike":
        name = unicodedata.name(text[start : start + 1] or " ", "")
        plain = next((mark for part, mark in _PLAIN.items() if part in name), "-")
        yield Fix(f"Change to {plain!r}" if plain else "Remove it", start, start + 1, plain, True)
    elif found := re.fullmatch(r'add (import \S+ from "(?!FILE").+")', fault.fix):
        yield Fix(f"Add {found[1]}", 0, 0, found[1] + newline, True)
    elif found := re.match(r"add (\d+) more '}'", fault.fix):
        braces = f"}}{newline}" * int(found[1])
        yield Fix("Close the block", len(text), len(text), newline * (text[-1:] != "\n") + braces)
    elif fault.fix == 'add the closing "':
        yield Fix("Close the quote", line_end, line_end, '"')
    elif token and token.is_key and (found := re.fullmatch(r'add (\w+)="\.\.\."', fault.fix)):
        yield Fix(f"Add {found[1]}", end, end, f' {found[1]}=""', True)
    elif whole_line and fault.fix.startswith("remove it"):
        yield Fix("Remove the line", line_start, min(line_end + 1, len(text)), "")


def _respellings(project: Project, document: Document, located: Located) -> Iterator[Fix]:
    fault, start, end, token = located
    if not (token or document.text[start:end] in _named_words(fault)):
        return
    language, words = project.language_of(document.file), _replacements(fault)
    for word in words:
        new, last = language.spell(word, token) if token and language else word, end
        if token and token.closing:
            content = document.text[end : token.closing.start].replace("\n", document.newline)
            new, last = new + content + new, token.closing.end
        yield Fix(f"Change to {word}", start, last, new, len(words) == 1)


def _is_whole_line(before: str, after: str) -> bool:
    """Tell whether a key is all of its line, with its values: an attribute or an empty element."""
    if before.strip() == "<":
        return after.rstrip().endswith("/>") and "<" not in after
    return not before.strip() and re.fullmatch(r"[ \t]+[^{}<>:=]*\w\s*", after) is not None


def _replacements(fault: Diagnostic) -> list[str]:
    if meant := _MEANT.match(fault.fix):
        return [ast.literal_eval(meant[1])]
    if listed := _ANY_OF.fullmatch(fault.fix):
        return [word for word in listed[1].split(", ") if word != "..."]
    if fault.code == "ambiguous-name":
        return [ast.literal_eval(name) for name in re.findall(_REPR, fault.fix)]
    return ["true", "false"] if fault.fix == "write true or false" else []


def _named_words(fault: Diagnostic) -> list[str]:
    """Return the words that a message names, the likeliest to be at fault first."""
    found = [quoted[1:-1] or "".join(others) for quoted, *others in _NAMED.findall(fault.message)]
    words = [word for word in reversed(found) if word]
    if meant := _MEANT.match(fault.fix):
        # In `did you mean 'source' for 'sorce'?` only the fix has the word.
        words += [word[1:-1] for word in re.findall(_REPR, fault.fix)[1:]]
        words.sort(
            key=lambda word: -SequenceMatcher(None, word[:200].lower(), meant[1].lower()).ratio()
        )
    elif fault.code == "missing-key":
        words.reverse()
    return words


def _is_word(token: Token, word: str) -> bool:
    """A path may be named with the folder that it starts in, or without its own."""
    own, named = (f"/{normalise(text).lstrip('/')}".lower() for text in (token.text, word))
    if token.names and "." in word:
        return own.endswith(named) or named.endswith(own)
    return own == named


def _is_innocent(token: Token, fault: Diagnostic) -> bool:
    """Tell whether a token is unlikely to be the one at fault, though it is spelt the same."""
    if fault.code == "unknown-key":
        return not token.is_key or token.text in (token.keys or ())
    if token.is_key:
        return fault.code not in ("missing-key", "ignored")
    return token.text in token.term.choices or token.term.detail == "text"
