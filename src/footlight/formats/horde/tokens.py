"""The tokens of `.state` files and of a shader's [[FX]] section."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.formats.horde.elements import Converter

_TOKEN = re.compile(r'"[^"\n]*"|[\w.+-]+|\S')


class Token(NamedTuple):
    text: str
    where: Location

    def convert(self, what: str, convert: Converter) -> Any:
        try:
            return convert(self.text)
        except ValueError as error:
            message = f"{what} cannot be {self.text[:60]!r}"
            raise ContentError(self.where, "bad-value", message, fix=str(error)) from None


class Tokens:
    """A cursor whose methods raise `ContentError` at the offending word."""

    def __init__(self, source: ShaderSource) -> None:
        self._tokens = [
            Token(word, where)
            for line, where in zip(source.text.split("\n"), source.lines, strict=True)
            for word in _TOKEN.findall(line)
        ]
        self._next = 0

    def __bool__(self) -> bool:
        return self._next < len(self._tokens)

    def take(self, wanted: str) -> Token:
        if not self:
            where = self._tokens[-1].where
            raise ContentError(where, "syntax", f"ends before {wanted}", fix=f"add {wanted}")
        self._next += 1
        return self._tokens[self._next - 1]

    def accept(self, word: str) -> bool:
        """Consume the next token if it is this word, in any letter case."""
        found = bool(self) and self._tokens[self._next].text.lower() == word.lower()
        self._next += found
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            before, token = self._tokens[self._next - 1], self.take(repr(word))
            message = f"found {token.text[:60]!r} where {word!r} belongs"
            fix = f"write {word!r} after {before.text[:60]!r} on line {before.where.line}"
            raise ContentError(token.where, "syntax", message, fix=fix)

    def keyword(self, words: Collection[str]) -> Token:
        """Return the next token, one of these words in any letter case, in its given spelling."""
        token = self.take("a keyword or '}'")
        for word in words:
            if word.lower() == token.text.lower():
                return Token(word, token.where)
        message = f"{token.text[:60]!r} is not a keyword here"
        raise ContentError(token.where, "unknown-key", message, fix=suggest(token.text, words))

    def name(self) -> Token:
        """Return a declared name, and skip the annotations after it."""
        token = self.take("a name")
        if not re.fullmatch(r"\w+", token.text):
            message = f"{token.text[:60]!r} is not a name"
            raise ContentError(token.where, "syntax", message, fix="use letters, digits and _")
        if self.accept("<"):
            while self.take("'>'").text != ">":
                pass
        return token
