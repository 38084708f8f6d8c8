"""Which gizmos the viewport shows. Their cost in a frame is bounded, however large the scene."""

from collections import deque
from dataclasses import dataclass
from heapq import nsmallest

import numpy as np

from footlight.api.gizmos import Gizmos
from footlight.core.vectors import Vec3
from footlight.editor.session import Editor
from footlight.scene.world import World

MAX_SELECTED, MAX_OTHERS = 64, 256
DRAWN_PER_FRAME = 16
FOCUS_CELL = 8.0
"""The nearest entities are chosen again when the focus has moved so far."""
SCENE = 0
"""Stands for the gizmos of the whole scene, among the ids of entities."""


@dataclass(frozen=True, eq=False)
class Drawn:
    gizmos: Gizmos
    selected: bool
    matrix: tuple[float, ...]
    """Its entity's, when it was drawn."""


class ShownGizmos:
    """Those of the selection, and those of the groups that are on for the nearest entities."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.switches: dict[str, bool] = {}
        """The groups that the user has switched on or off."""
        self.drawn: dict[int, Drawn] = {}
        """By the id in the drawn world, the selected first and then the nearest."""
        self._waiting: deque[int] = deque()
        self._wanted: list[int] = []
        self._others: list[int] = []
        self._world: World | None = None
        self._state: object = None
        self._searched: object = None

    @property
    def groups(self) -> dict[str, bool]:
        """Whether each group is on."""
        entries = self._editor.engine.gizmo_entries
        first = {entry.group for entry in entries if entry.shown}
        names = sorted({entry.group for entry in entries} - {""})
        return {name: self.switches.get(name, name in first) for name in names}

    @property
    def complete(self) -> bool:
        """False while further updates have more to draw."""
        return not self._waiting

    def update(self, focus: Vec3, *, dragging: bool = False) -> None:
        """During a drag only the selection, and what has moved with it, is drawn again."""
        editor, world = self._editor, self._editor.live.world
        if world is not self._world:
            self._world, self.drawn, self._others, self._searched = world, {}, [], None
        groups = {name for name, on in self.groups.items() if on}
        selected = editor.selection[: -MAX_SELECTED - 1 : -1]
        scene = world, editor.version, groups, world.runtime.size
        search = scene, [round(along / FOCUS_CELL) for along in focus]
        # In a running game every frame differs, so a round is finished before the next.
        if search != self._searched and not dragging and (self.complete or not editor.running):
            self._searched, self._others = search, self._nearest(groups, focus)
            self._waiting, self._state = deque([*selected, SCENE, *self._others]), None
        if (state := (scene, selected)) != self._state:
            self._state = state
            self._queue_changed(selected)
        for _ in range(min(DRAWN_PER_FRAME, len(self._waiting))):
            if (id := self._waiting.popleft()) == SCENE or id in world.rows:
                self._draw(id, None if id in selected else groups, focus)
        self.drawn = {id: self.drawn[id] for id in self._wanted if id in self.drawn}

    def _queue_changed(self, selected: tuple[int, ...]) -> None:
        """Put the last selected entity first in the queue, and add those that have moved."""
        world = self._editor.live.world
        others = filter(world.rows.__contains__, self._others)
        self._wanted = list(dict.fromkeys([*selected, SCENE, *others]))
        moved = (
            id
            for id, drawn in self.drawn.items()
            if id in world.rows
            and (drawn.selected or drawn.matrix != world.store.matrix(world.rows[id]))
        )
        self._waiting = deque(dict.fromkeys([*selected[:1], *self._waiting, *selected, *moved]))

    def _nearest(self, groups: set[str], focus: Vec3) -> list[int]:
        engine, world, rows = self._editor.engine, self._editor.live.world, set[int]()
        for entry in engine.gizmo_entries:
            if entry.group in groups and (kind := world.component_types.get(entry.key or "")):
                held, where = world.table(kind).rows, entry.where
                try:
                    rows.update(held if where is None else (r for r in held if where(held[r])))
                except Exception as error:
                    self._editor.report_hook(error)
        matrix = world.store.matrix
        near = nsmallest(
            MAX_OTHERS, rows - world.disabled, lambda row: focus.distance(matrix(row)[3::4])
        )
        return [world.ids[row] for row in near]

    def _draw(self, id: int, groups: set[str] | None, focus: Vec3) -> None:
        editor, world, gizmos = self._editor, self._editor.live.world, Gizmos(focus)
        engine, row = editor.engine, world.rows.get(id, 0)
        try:
            if id != SCENE:
                gizmos = engine.draw_gizmos(engine.scene.wrap(row), groups, focus)
            for entry in engine.gizmo_entries if id == SCENE else ():
                if entry.key is None and entry.group in (groups or ()):
                    entry.draw(engine.scene, gizmos)
        except Exception as error:
            editor.report_hook(error)
        new = Drawn(gizmos, groups is None, world.store.matrix(row) if row else ())
        old = self.drawn.get(id)
        # An equal one stays, so that its lines need no upload. Handles know more than they show.
        if old is None or (new.selected and gizmos.handles) or not _alike(old, new):
            self.drawn[id] = new


def _alike(old: Drawn, new: Drawn) -> bool:
    lines = old.gizmos.lines, new.gizmos.lines
    own = [(each.selected, each.matrix, len(each.gizmos.handles)) for each in (old, new)]
    return (
        own[0] == own[1]
        and len(lines[0]) == len(lines[1])
        and all(a[1] == b[1] and np.array_equal(a[0], b[0]) for a, b in zip(*lines, strict=True))
    )
