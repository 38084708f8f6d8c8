"""Faults that last only while their cause does."""

from footlight.core.diagnostics import Diagnostic, Diagnostics


class StandingFaults:
    """At most one for each row."""

    def __init__(self, report: Diagnostics) -> None:
        self._report = report
        self.by_row: dict[int, Diagnostic] = {}

    def set(self, row: int, fault: Diagnostic | None) -> None:
        if (old := self.by_row.pop(row, None)) is not None and old == fault:
            self.by_row[row] = old
            return
        if fault is not None:
            self._report.add(self.by_row.setdefault(row, fault))
        if old is not None:
            self._report.retract([old])

    def clear(self) -> None:
        for row in list(self.by_row):
            self.set(row, None)
