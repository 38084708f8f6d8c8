"""A tree of YAML or JSON, analysed by the terms that describe it."""

from collections.abc import Iterable
from contextlib import suppress

from footlight.core.kinds import ColorKind, ValidationError
from footlight.lsp.languages.tree import Node
from footlight.lsp.syntax import UNKNOWN, Analysis, Swatch, Symbol, Term, Token


def analyze_tree(nodes: Iterable[Node], term: Term) -> Analysis:
    analysis = Analysis()
    for node in nodes:
        _visit(analysis, node, term, analysis.symbols)
    return analysis


def _visit(
    analysis: Analysis,
    node: Node,
    term: Term,
    symbols: list[Symbol],
    key: Node | None = None,
    label: str = "",
) -> None:
    """A list is no level of its own: `term` describes each of its items."""
    if node.pairs is not None:
        _mapping(analysis, node, term, symbols, key)
    elif node.items is not None:
        if term.color:
            analysis.add_color(node.items, ", " * node.in_brackets)
        for item in node.items:
            _visit(analysis, item, term, symbols)
    elif node.text is not None:
        token = Token(node.start, node.end, node.text, term, quoted=node.quoted, label=label)
        if node.may_be_key and term.keys:
            token.keys, token.suffix = term.keys, ": "
        analysis.tokens.append(token)
        if term.color and (node.text[:1] == "#" or node.text.lower() in term.choices):
            with suppress(ValidationError):
                color = tuple(ColorKind().convert(node.text))
                analysis.swatches.append(
                    Swatch(node.start - node.quoted, node.end + node.quoted, color)
                )


def _mapping(
    analysis: Analysis, node: Node, term: Term, symbols: list[Symbol], key: Node | None
) -> None:
    pairs = {pair.key.text: pair for pair in node.pairs or () if pair.key.text is not None}
    plain = {k: pair.value.text for k, pair in pairs.items() if pair.value and pair.value.text}
    if term.outlined:
        title = key or (pairs["name"].value if "name" in plain else None)
        span = (title.start, title.end) if title else (node.start, node.start)
        parts = ", ".join(k for k in pairs if k not in ("name", "id", "children"))
        name = ((title and title.text) or "").strip() or "(unnamed)"
        symbols.append(Symbol(name, parts, min(node.start, span[0]), node.end, span))
        symbols = symbols[-1].children
    term = term.refine(plain) if term.refine else term
    for pair in node.pairs or ():
        word = pair.key
        inner = term.keys.get(word.text or "") or term.any_key or UNKNOWN
        if word.text is not None:
            suffix = "" if pair.has_colon or word.quoted else ": "
            analysis.tokens.append(
                Token(
                    word.start,
                    word.end,
                    word.text,
                    inner,
                    True,
                    word.quoted,
                    term.keys,
                    pairs,
                    suffix,
                )
            )
        if pair.value is not None:
            _visit(analysis, pair.value, inner, symbols, word, plain.get("name", ""))
