"""Replacing each `$name` among values by its text."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace

from footlight.core.diagnostics import ContentError, Location
from footlight.formats.ogre.diagnostics import ScriptReport
from footlight.formats.ogre.syntax import MAX_DEPTH, Attribute, Object, VariableRef, split_words

MAX_WORDS = 4096
"""The most words that one line's variables may expand to, counting nested variables."""
FILE_WORDS, FILE_WORDS_PER_LINE = 500_000, 64
Scope = ChainMap[str, str]


class Expander:
    """Expands the objects of one file, whose top-level variables are the fallback."""

    def __init__(self, fallback: Sequence[dict[str, str]], faults: ScriptReport) -> None:
        self._fallback, self._faults = ChainMap(*fallback), faults
        self._words: dict[str, list[str]] = {}
        self._left, self._spare = 0, FILE_WORDS

    def expand(self, node: Object, scope: Scope | None = None) -> Object:
        """Return a copy without variables. A line that they leave unusable is dropped."""
        scope = self._fallback if scope is None else scope
        if node.variables:
            scope = scope.new_child(node.variables)
        children: list[Attribute | Object] = []
        for child in node.children:
            if isinstance(child, Object):
                if not child.abstract:
                    children.append(self.expand(child, scope))
            elif VariableRef not in map(type, child.values):
                children.append(child)
            elif values := self._line(child.values, scope, child.where):
                children.append(replace(child, values=values))
        words = self._line(node.values, scope, node.where) if node.values else ()
        return Object(
            node.keyword, node.id, node.name, words, node.file, node.line, children, {}, node.bases
        )

    def _line(self, values: Sequence[str], scope: Scope, where: Location) -> list[str]:
        self._spare += FILE_WORDS_PER_LINE
        self._left = allowed = min(MAX_WORDS, self._spare)
        try:
            return self._replace(values, scope, where, ())
        except ContentError as error:
            self._faults.add(error.diagnostic)
            return []
        finally:
            self._spare -= allowed - max(self._left, 0)

    def _replace(
        self, values: Sequence[str], scope: Scope, where: Location, inside: tuple[str, ...]
    ) -> list[str]:
        words: list[str] = []
        for value in values:
            if type(value) is not VariableRef:
                words.append(value)
            elif value in inside:
                chain = " > ".join((*inside[inside.index(value) :], value))
                message = f"the variable {value} stands for itself: {chain}"
                raise ContentError(where, "cycle", message, fix="give one of them a plain value")
            elif (text := scope.get(value)) is None:
                fix = self._faults.suggester.fix(value, scope, f"add set {value} VALUE to a block")
                self._faults.error(where, "unknown-value", f"{value} is not set here", fix=fix)
            else:
                if text not in self._words:
                    self._words[text] = split_words(text)
                self._left -= len(self._words[text])
                if self._left < 0 or len(inside) == MAX_DEPTH:
                    message = (
                        f"{(*inside, value)[0]} expands past {MAX_WORDS:,} words "
                        f"or {MAX_DEPTH} levels, or takes the file past its limit of expanded words"
                    )
                    raise ContentError(where, "limit", message, fix="write the values out")
                words += self._replace(self._words[text], scope, where, (*inside, value))
        return words
