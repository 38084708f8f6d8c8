"""XML, analysed by the terms that describe it. Tags need not be closed or matched."""

import re
from dataclasses import dataclass
from html import unescape

from footlight.lsp.syntax import CURSOR, PLAIN, UNKNOWN, Analysis, Symbol, Term, Token

MAX_DEPTH = 64
_ELEMENT = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[?!][^>]*+"
    # Long runs of vertices and triangles hold nothing to point at.
    rf"|(?:<[vten] [^<>{CURSOR}]*+(?<=/)>\s*+){{64,}}+"
    r"""|<(?P<closing>/?)(?P<name>[\w:.-]*+)(?P<attributes>(?:"[^"\n<]*+"|'[^'\n<]*+'|[^<>])*+)"""
    r"(?P<end>>?)\s*+(?P<text>[^<]*+)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(
    r"""([\w:.-]++)(\s*+=\s*+(?:"([^"\n<]*+)"|'([^'\n<]*+)'|["']([^\s>]*+))?)?"""
)


@dataclass(slots=True)
class _Open:
    tag: Token
    term: Term
    symbols: list[Symbol]
    """Where the symbols inside it go."""
    symbol: Symbol | None = None


def analyze_xml(text: str, roots: Term) -> Analysis:
    analysis = Analysis()
    stack = [_Open(Token(0, 0, "", roots), roots, analysis.symbols)]
    for match in _ELEMENT.finditer(text):
        if (name := match["name"]) is None:
            continue
        around = stack[-1]
        if match["closing"]:
            closes = {around.tag.text: PLAIN} if around.tag.text else {}
            suffix = "" if match["end"] else ">"
            tag = Token(*match.span("name"), name, PLAIN, True, keys=closes, suffix=suffix)
            analysis.tokens.append(tag)
            depth = next((n for n in range(len(stack) - 1, 0, -1) if stack[n].tag.text == name), 0)
            stack[depth].tag.closing = tag
            while 0 < depth < len(stack):
                _close(stack.pop(), match.end("end"))
            continue
        term = around.term.keys.get(name, PLAIN)
        analysis.tokens.append(
            tag := Token(*match.span("name"), name, term, True, keys=around.term.keys)
        )
        attributes = list(_ATTRIBUTE.finditer(text, *match.span("attributes")))
        if term.refine:
            term = term.refine({a[1]: a[3] or a[4] or "" for a in attributes})
        values = _add_attributes(analysis, attributes, term)
        element = _Open(tag, term, around.symbols)
        if term.outlined:
            title = values.get("name") or values.get("id")
            label = title.text.strip() if title else ""
            span = (title.start, title.end) if title else match.span("name")
            element.symbol = Symbol(label or name, name if label else "", match.start(), 0, span)
            around.symbols.append(element.symbol)
            element.symbols = element.symbol.children
        if match["end"] and not match["attributes"].endswith("/") and len(stack) < MAX_DEPTH:
            stack.append(element)
            if (content := match["text"].rstrip()) and "\n" not in content:
                start = match.start("text")
                analysis.tokens.append(
                    Token(
                        start,
                        start + len(content),
                        unescape(content),
                        UNKNOWN if term is PLAIN else term,
                    )
                )
        else:
            _close(element, match.end("end"))
    for element in stack:
        _close(element, len(text))
    return analysis


def _add_attributes(
    analysis: Analysis, attributes: list[re.Match[str]], term: Term
) -> dict[str, Token]:
    """Add the tokens of a tag's attributes, and return those of their values by name."""
    values: dict[str, Token] = {}
    taken = [match[1] for match in attributes]
    for match in attributes:
        inner, suffix = term.attributes.get(match[1], UNKNOWN), "" if match[2] else '="$1"'
        analysis.tokens.append(
            Token(*match.span(1), match[1], inner, True, False, term.attributes, taken, suffix)
        )
        if group := next((n for n in (3, 4, 5) if match[n] is not None), None):
            values[match[1]] = Token(*match.span(group), unescape(match[group]), inner, quoted=True)
            analysis.tokens.append(values[match[1]])
    if term.channels and all(name in values for name in term.channels[:3]):
        analysis.add_color([values[name] for name in term.channels if name in values])
    return values


def _close(element: _Open, end: int) -> None:
    if element.symbol:
        element.symbol.end = end
