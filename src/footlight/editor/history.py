"""Undo and redo, in named steps."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from footlight.core.garbage import collection_paused
from footlight.editor.edits import Edit, SetComponents
from footlight.editor.file_edits import DeleteFile
from footlight.editor.tree import EntityTree


@dataclass(eq=False)
class UndoStep:
    name: str
    edits: list[Edit]
    """The edits that undo it, or after an undo those that redo it. Applied in reverse."""
    before: Sequence[int]
    after: Sequence[int]
    """The selection before and after the step."""
    number: int = field(default_factory=count().__next__)
    """Orders the steps of different histories."""


class Turn(NamedTuple):
    """A step, and the direction in which it is taken."""

    number: int
    undoing: bool


class History:
    def __init__(self, tree: EntityTree) -> None:
        self.tree = tree
        self.done: list[UndoStep] = []
        self.undone: list[UndoStep] = []
        self.revision = 0
        """Grows with every change, undoing too."""
        self.turn = Turn(0, False)
        """The step that is being applied, or was last."""
        self._open: Hashable = None

    @property
    def state(self) -> UndoStep | None:
        """Identifies this point in the history. Call `end_merge` before storing it."""
        return self.done[-1] if self.done else None

    def record(self, step: UndoStep, merge: Hashable = None) -> None:
        """Apply a step atomically. Steps with equal `merge` keys combine until `end_merge`."""
        self.turn = Turn(step.number, False)
        step.edits = self._apply(step.edits)
        self.undone.clear()
        if merge is None or merge != self._open:
            self.done.append(step)
        else:
            last = self.done[-1]
            restored = {edit.id for edit in last.edits if isinstance(edit, SetComponents)}
            last.edits += (
                e for e in step.edits if not (isinstance(e, SetComponents) and e.id in restored)
            )
            last.after = step.after
        self._open = merge

    def follow(self, turn: Turn, step: UndoStep) -> None:
        """Apply the step that goes with another history's, in place of an earlier version of it."""
        self.end_merge()
        source, target = (self.done, self.undone) if turn.undoing else (self.undone, self.done)
        step.edits, step.number = self._apply(step.edits), turn.number
        if source and source[-1].number == turn.number:
            source.pop()
        target.append(step)

    def end_merge(self) -> None:
        """End a drag: the next change is a step of its own."""
        self._open = None

    def cancel_merge(self) -> None:
        """Abandon a drag: undo what it has done, with nothing to redo."""
        if self._open is not None:
            self.undo()
            self.undone.pop()

    def keep_files(self) -> None:
        """Let no undo delete the files made so far, as a saved scene may need them."""
        for step in self.done:
            step.edits = [edit for edit in step.edits if not isinstance(edit, DeleteFile)]

    def undo(self) -> UndoStep | None:
        return self._shift(self.done, self.undone)

    def redo(self) -> UndoStep | None:
        return self._shift(self.undone, self.done)

    def _shift(self, source: list[UndoStep], target: list[UndoStep]) -> UndoStep | None:
        self.end_merge()
        if not source:
            return None
        self.turn = Turn(source[-1].number, source is self.done)
        source[-1].edits = self._apply(reversed(source[-1].edits))
        target.append(source.pop())
        return target[-1]

    @collection_paused()
    def _apply(self, edits: Iterable[Edit]) -> list[Edit]:
        inverses: list[Edit] = []
        self.revision += 1
        try:
            for edit in edits:
                inverses.append(edit.apply(self.tree))
        except BaseException:
            for inverse in reversed(inverses):
                inverse.apply(self.tree)
            raise
        return inverses
