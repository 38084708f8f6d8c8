"""Faults that last only while their cause does."""

from footlight.core.diagnostics import Diagnostic, Diagnostics


class StandingFaults:
    """At most one for each key, such as a row."""

    def __init__(self, report: Diagnostics) -> None:
        self._report = report
        self.by_key: dict[object, Diagnostic] = {}

    def set(self, key: object, fault: Diagnostic | None) -> None:
        if (old := self.by_key.get(key)) == fault:
            return
        if fault is None:
            del self.by_key[key]
        else:
            self.by_key[key] = fault
            self._report.add_uncaptured(fault)
        if old is not None:
            self._report.retract([old])

    def clear(self) -> None:
        for key in list(self.by_key):
            self.set(key, None)
