"""The index of entities by name."""

from collections.abc import Collection, Sequence


class NameIndex:
    def __init__(self, ids: Sequence[int]) -> None:
        """`ids` has each row's id."""
        self._ids = ids
        self._rows: dict[str, dict[int, None]] = {}
        self._unsorted: set[str] = set()

    def add(self, name: str, row: int) -> None:
        if (rows := self._rows.get(name)) is None:
            self._rows[name] = {row: None}
            return
        if self._ids[next(reversed(rows))] > self._ids[row]:
            self._unsorted.add(name)
        rows[row] = None

    def remove(self, name: str, row: int) -> None:
        del self._rows[name][row]
        if not self._rows[name]:
            del self._rows[name]
            self._unsorted.discard(name)

    def rows(self, name: str) -> Collection[int]:
        """Return the rows of that name, lowest id first. It holds until the next change."""
        if name in self._unsorted:
            self._unsorted.remove(name)
            self._rows[name] = dict.fromkeys(sorted(self._rows[name], key=self._ids.__getitem__))
        return self._rows.get(name, ())
