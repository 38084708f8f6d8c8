"""Collecting the diagnostics of one script."""

from collections.abc import Collection, Iterator
from itertools import chain

from footlight.core.diagnostics import Diagnostics, suggest

MAX_COMPARISONS = 200_000


class ChainedNames(Collection[str]):
    """Several collections seen as one, without the cost of joining them."""

    def __init__(self, *parts: Collection[str]) -> None:
        self._parts = parts

    def __contains__(self, name: object) -> bool:
        return any(name in part for part in self._parts)

    def __iter__(self) -> Iterator[str]:
        return chain(*self._parts)

    def __len__(self) -> int:
        return sum(map(len, self._parts))


class Suggester:
    """Gives "did you mean" until a budget is spent, so many errors among many names stay fast."""

    def __init__(self) -> None:
        self._left = MAX_COMPARISONS

    def fix(self, word: str, choices: Collection[str], otherwise: str = "") -> str:
        if self._left <= 0:
            return otherwise or "check its spelling"
        self._left -= len(choices)
        return suggest(word, choices, otherwise)


class ScriptReport(Diagnostics):
    """One script's diagnostics, which reach the library only when the script is used."""

    def __init__(self, suggester: Suggester) -> None:
        super().__init__()
        self.suggester = suggester
