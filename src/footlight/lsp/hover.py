"""What a word means, as Markdown."""

import re
from textwrap import dedent
from typing import NamedTuple

from footlight.assets.files import File
from footlight.lsp.document import Document
from footlight.lsp.names import Name, definitions, target_of
from footlight.lsp.project import Project
from footlight.lsp.syntax import ANY_FILE, Symbol, Token

MAX_EXCERPT_LINES = 14


class Hover(NamedTuple):
    markdown: str
    asset: tuple[type, str] | None = None
    """The kind and name of the asset that it names."""


def hover(project: Project, document: Document, token: Token) -> Hover | None:
    target, term = target_of(project, document, token), token.term
    kind = token.names.kind if token.names else None
    if isinstance(target, File):
        if token.names == ANY_FILE:
            kind = next((each for each, _ in project.contents(target)), None)
        origin = " (built in)" * (target.root is project.library.files.builtin)
        language = project.language_of(document.file)
        name = language.path_of(document.file, target) if language and origin else target.name
        return Hover(_code(target.name) + origin, (kind, name) if isinstance(kind, type) else None)
    if isinstance(target, Name):
        name = f"{token.within}#{token.text}" if token.within else token.text
        parts = [f"{_code(name)}: {_escaped(term.detail)}" if term.detail else _code(name)]
        for place in [] if term.defines else definitions(project, document, token)[:1]:
            line = place.document.line_of(place.token.start) + 1
            parts += _excerpt(project, *place), _code(f"{place.document.file.name}:{line}")
        return Hover("\n\n".join(parts), (kind, name) if isinstance(kind, type) else None)
    if not (term.detail or term.doc):
        return None
    title = f"{_code(token.text)}: " if token.is_key else ""
    return Hover(f"{title}{_escaped(term.detail)}\n\n{term.doc}".strip())


def _excerpt(project: Project, document: Document, token: Token) -> str:
    """Return the start of the block that defines a name, or else its line."""
    start, end = document.line_span(document.line_of(token.start))
    pending: list[Symbol] = list(project.analysis(document).symbols)
    while pending:
        if (symbol := pending.pop()).selection[0] == token.start:
            end = max(end, symbol.end)
        elif symbol.start <= token.start <= symbol.end:
            pending += symbol.children
    lines = document.text[start:end].split("\n", MAX_EXCERPT_LINES)
    shown = [line[:120] for line in lines[:MAX_EXCERPT_LINES]] + ["..."] * (
        len(lines) > MAX_EXCERPT_LINES
    )
    return "```\n{}\n```".format(dedent("\n".join(shown)).expandtabs(4).replace("```", "'''"))


def _code(text: str) -> str:
    return "`{}`".format(text.replace("`", "'"))


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*\[\]<])", r"\\\1", text)
