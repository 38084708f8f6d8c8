"""A document's symbols and colours in the protocol's terms."""

from collections.abc import Iterable

from lsprotocol import types

from footlight.lsp.document import Document
from footlight.lsp.syntax import Swatch, Symbol


def symbols(
    document: Document, found: Iterable[Symbol], top: bool = True
) -> list[types.DocumentSymbol]:
    return [
        types.DocumentSymbol(
            symbol.name,
            types.SymbolKind.Function
            if symbol.detail == "function"
            else types.SymbolKind.Class
            if top
            else types.SymbolKind.Object,
            document.range(
                min(symbol.start, symbol.selection[0]), max(symbol.end, symbol.selection[1])
            ),
            document.range(*symbol.selection),
            symbol.detail or None,
            children=symbols(document, symbol.children, False),
        )
        for symbol in found
    ]


def color_of(document: Document, swatch: Swatch) -> types.ColorInformation:
    channels = (min(max(channel, 0.0), 1.0) for channel in (*swatch.color, 1.0)[:4])
    return types.ColorInformation(document.range(swatch.start, swatch.end), types.Color(*channels))


def presentation(document: Document, swatch: Swatch, color: types.Color) -> types.ColorPresentation:
    """Return a picked colour in the form in which the old one is written."""
    channels = color.red, color.green, color.blue, color.alpha
    if swatch.numbers:
        numbers = [f"{round(channel, 3):g}" for channel in channels]
        text, at = "", swatch.start
        for (start, end), number in sorted(zip(swatch.numbers, numbers, strict=False)):
            text, at = text + document.text[at:start] + number, end
        if len(swatch.numbers) == 3 and swatch.separator and color.alpha < 1:
            text += swatch.separator + numbers[3]
    else:
        digits = "".join(
            f"{round(channel * 255):02x}" for channel in channels[: 3 + (color.alpha < 1)]
        )
        text = f'"#{digits}"'
    edit = types.TextEdit(
        document.range(swatch.start, swatch.end), text.replace("\n", document.newline)
    )
    return types.ColorPresentation(" ".join(text.split()), edit)
