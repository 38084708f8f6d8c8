"""Undo and redo, in named steps."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from footlight.editor.edits import DeleteFile, Edit, Put
from footlight.editor.tree import Tree


@dataclass(eq=False)
class Step:
    name: str
    edits: list[Edit]
    """What takes it back, or once it is undone what does it again; the last comes first."""
    before: Sequence[int]
    after: Sequence[int]
    """The selection."""


class History:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self.revision = 0
        """Grows with every change, undoing too."""
        self._open: Hashable = None

    @property
    def state(self) -> Step | None:
        """Is the same again when undo or redo returns here. Call `seal` before remembering it."""
        return self.done[-1] if self.done else None

    def record(self, step: Step, merge: Hashable = None) -> None:
        """Make a step's edits, all or none. Until `seal`, steps with one `merge` key become one."""
        step.edits = self._apply(step.edits)
        self.undone.clear()
        if merge is None or merge != self._open:
            self.done.append(step)
        else:
            last = self.done[-1]
            restored = {edit.id for edit in last.edits if isinstance(edit, Put)}
            last.edits += (e for e in step.edits if not (isinstance(e, Put) and e.id in restored))
            last.after = step.after
        self._open = merge

    def seal(self) -> None:
        """End a drag: the next change is a step of its own."""
        self._open = None

    def keep_files(self) -> None:
        """Let no undo delete the files made so far, as a saved scene may need them."""
        for step in self.done:
            step.edits = [edit for edit in step.edits if not isinstance(edit, DeleteFile)]

    def undo(self) -> Step | None:
        return self._shift(self.done, self.undone)

    def redo(self) -> Step | None:
        return self._shift(self.undone, self.done)

    def _shift(self, source: list[Step], target: list[Step]) -> Step | None:
        self.seal()
        if not source:
            return None
        source[-1].edits = self._apply(reversed(source[-1].edits))
        target.append(source.pop())
        return target[-1]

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
