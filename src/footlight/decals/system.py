"""The system that projects decals, and ages them.

A decal is paint: it is projected once, and its marks then move with what they lie on. It is
projected again only when it is itself moved or changed, or in every frame if it is a `projector`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress, islice
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from footlight.assets.library import Library
from footlight.core._native import Queue
from footlight.core.data import EntityRef
from footlight.core.matrices import Matrix
from footlight.core.vectors import Color
from footlight.decals.components import DecalComponent, DecalState, SavedMark
from footlight.decals.marks import Mark, Painter, reaches
from footlight.decals.material import LOOK
from footlight.decals.motion import MotionWatcher
from footlight.decals.projection import decal_box, overlapping
from footlight.scene.components import DEFAULT_LAYER
from footlight.scene.framing import drawn_boxes
from footlight.scene.renderables import Renderable
from footlight.scene.world import System, World

STILL, MOVING = 0.5, 1.5
"""How far patches reach from the unit cube's middle, at least. A moving decal slides over them."""
NEW_MARKS_PER_FRAME = 12
"""In real time, projectors that need more than these show over the next frames."""
_TO_CLIP = np.diag([2.0, 2.0, 2.0, 1.0])
_projection = attrgetter("size", "depth", "projector", "layers")
_skin = attrgetter("skin")
_patches = attrgetter("max_angle", *LOOK)


@dataclass(eq=False, slots=True)
class _Entry:
    row: int
    decal: DecalComponent
    born: float
    marks: dict[int, Mark] = field(default_factory=dict)
    """By receiver."""
    settled: bool = False
    """Whether a frame has projected it. Until then, as in the editor, it follows every change."""
    carried: bool = False
    """Whether it lies on what it moves with, so that only a move within its parent counts."""
    appearing: bool = True
    """Whether it has been shown, and has yet to get all its marks."""


class DecalSystem(System):
    state, components = DecalState, (DecalComponent,)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table, self._time = world.table(DecalComponent), 0.0
        self._entries: dict[int, _Entry] = {}
        self._mortal: dict[_Entry, None] = {}
        self._due: dict[_Entry, None] = {}
        """Those to project again: the changed, the unsettled and the projectors."""
        self._unlanded: dict[_Entry, Matrix] = {}
        """Those that have found nothing to lie on, each with the lowest and highest corner around
        its box. They try again when an entity is added there."""
        self._structure = world.structure
        self._arriving: list[int] = []
        """The ids of new entities whose models were still loading."""
        self._on: dict[int, dict[_Entry, None]] = {}
        """By receiver."""
        self._stale: dict[tuple[_Entry, int], None] = {}
        """The marks, by receiver, on shapes that have changed."""
        self._reshaped: set[int] = set()
        """The numbers of renderables that have changed."""
        self._motion = MotionWatcher(world.store)
        self._table.changed.add(self._changed, self)
        for row in self._table.rows:
            self._changed(row)

    def woken(self) -> None:
        world = self.world
        self._painter, self._queue = Painter(world), Queue(world.store)
        world.destroying.add(self._receiver_destroyed, self)
        world.moved.add(self._reparented, self)
        world.meshes.changed.add(self._receiver_changed, self)
        world.renderables.changed.add(self._renderable_changed, self)
        world.colliders.changed.add(self._ground_changed, self)
        world.colliders.chunks_changed.add(self._ground_changed, self)

    def receivers(self, row: int) -> list[int]:
        self.prepare()
        if (entry := self._entries[row]).decal.projector and row not in self.world.disabled:
            self._project([entry])  # It may be hidden.
        return [mark.receiver for mark in entry.marks.values() if mark.patches]

    def update(self, dt: float) -> None:
        self._time += dt
        if self._entries:
            self._refresh(settle=True)
        for entry in list(self._mortal):
            left = entry.born + (entry.decal.lifetime or 0.0) - self._time
            if entry.row in self.world.disabled:
                entry.born += dt
            elif left < 1e-9 and entry in self._mortal:
                self.world.destroy(entry.row)
            elif left < entry.decal.fade:
                for mark in entry.marks.values():
                    self._painter.tint(mark, self._color(entry))

    def prepare(self) -> None:
        if self._entries:
            self._refresh(settle=False)
            self._painter.pose()

    def save_state(self) -> Mapping[int, DecalState]:
        def marks(entry: _Entry) -> tuple[SavedMark, ...] | None:
            if entry in self._due or entry in self._unlanded:
                return None
            return tuple(
                SavedMark(EntityRef(ids[m.receiver]), tuple(m.present_box[:3].ravel().tolist()))
                for m in entry.marks.values()
                if m.patches
            )

        ids = self.world.ids
        self._take_up_moves()
        return {row: DecalState(self._time - e.born, marks(e)) for row, e in self._entries.items()}

    def load_state(self, states: Mapping[int, DecalState]) -> None:
        self._time, rows = 0.0, self.world.rows
        self._take_up_moves()
        for row, entry in self._entries.items():
            state = states.get(row, DecalState())
            self._keep_marks(entry, {})
            entry.born, entry.settled, self._due[entry] = -state.age, False, None
            marks = {}
            for saved in state.marks or ():
                if saved.receiver and saved.receiver.id in rows and len(saved.box) == 12:
                    box = np.reshape((*saved.box, 0, 0, 0, 1), (4, 4))
                    if _inverted(box[None])[1][0]:
                        marks[rows[saved.receiver.id]] = Mark(rows[saved.receiver.id], box, STILL)
            if state.marks is not None and not entry.decal.projector:
                self._keep_marks(entry, marks)
                self._stale |= {(entry, receiver): None for receiver in marks}
                entry.settled = True
                del self._due[entry]
                self._unlanded.pop(entry, None)

    def close(self) -> None:
        world = self.world
        for entry in self._entries.values():
            self._keep_marks(entry, {})
        self._entries.clear()
        for event in (
            *(self._table.changed, world.destroying, world.moved, world.meshes.changed),
            *(world.renderables.changed, world.colliders.changed, world.colliders.chunks_changed),
        ):
            event.remove(self)

    def _changed(self, row: int) -> None:
        decal, entry = self._table.get(row), self._entries.get(row)
        if decal is None:
            self._motion.remove(row)
            self._keep_marks(entry := self._entries.pop(row), {})
            for group in self._mortal, self._due, self._unlanded:
                group.pop(entry, None)
            return
        if entry is None:
            entry = self._entries[row] = _Entry(row, decal, self._time)
            self._motion.add(row)
        old, entry.decal = entry.decal, decal
        if not entry.settled or _projection(old) != _projection(decal):
            self._due[entry] = None
        if decal.lifetime is None:
            self._mortal.pop(entry, None)
        elif entry not in self._mortal:
            self._mortal[entry], entry.born = None, self._time
        if _patches(old) != _patches(decal):
            for mark in entry.marks.values():
                self._painter.cut(mark, decal)
        self._style(entry)

    def _reparented(self, row: int, former_parent: int) -> None:
        if row in self._entries:
            self._due[self._entries[row]] = None

    def _receiver_destroyed(self, row: int) -> None:
        for entry in list(self._on.get(row, ())):
            self._keep_marks(entry, {r: mark for r, mark in entry.marks.items() if r != row})

    def _receiver_changed(self, row: int) -> None:
        for entry in self._on.get(row, ()):
            self._stale[entry, row] = None

    def _renderable_changed(self, renderable: Renderable) -> None:
        if self._on and not renderable.inputs.slots.get("moved"):
            self._reshaped.add(renderable.id)

    def _ground_changed(self, row: int, chunks: list[int] | None = None) -> None:
        self._painter.chunk.cache_clear()
        if chunks is None:
            self._receiver_changed(row)
        elif row in self._on:
            bounds = self.world.colliders.supplied[row].bounds[chunks]
            for entry in self._on[row]:
                if len(overlapping(bounds, entry.marks[row].box, entry.marks[row].reach)):
                    self._stale[entry, row] = None
        self._due |= dict.fromkeys(self._unlanded)

    def _retry_unlanded(self) -> None:
        world, entries = self.world, list(self._unlanded)
        # Each new entity adds to `structure`, so all of them are among so many of the latest.
        ids = [*self._arriving, *islice(reversed(world.rows), world.structure - self._structure)]
        rows = {id: world.rows[id] for id in ids if id in world.rows}
        self._arriving = [
            id for id, row in rows.items() if (drawn := world.renderable(row)) and drawn.loading
        ]
        if len(rows) > len(entries):
            self._due |= dict.fromkeys(entries)
            return
        corners = np.array(list(self._unlanded.values()))
        for low, high in zip(*drawn_boxes(world, rows.values()).in_world(), strict=True):
            near = ((corners[:, 0] <= high) & (corners[:, 1] >= low)).all(axis=1)
            self._due |= dict.fromkeys(compress(entries, near.tolist()))

    def _refresh(self, *, settle: bool) -> None:
        world = self.world
        world.renderables.resolve()
        if self._unlanded and (self._arriving or self._structure != world.structure):
            self._retry_unlanded()
        self._structure = world.structure
        if self._reshaped:
            for row in self._on:
                if world.store.renderable(row) in self._reshaped:
                    self._receiver_changed(row)
            self._reshaped.clear()
        for entry, row in self._stale:
            if entry.decal.projector:  # It is cut again when it is next drawn.
                self._keep_marks(entry, {r: mark for r, mark in entry.marks.items() if r != row})
            elif row in entry.marks:
                self._painter.cut(entry.marks[row], entry.decal)
                self._style(entry)
        self._stale.clear()
        self._take_up_moves()
        due = [
            entry
            for entry in self._due
            if entry.row not in world.disabled
            and (not entry.decal.projector or (not settle and world.store.shown(entry.row)))
        ]
        if due:
            gradual = self._time and self.library.workers.real_time and not world.render.whole
            self._project(due, NEW_MARKS_PER_FRAME if gradual else math.inf)
        for entry in due:
            # What it is meant for may be a model that has yet to arrive.
            entry.settled |= settle and not world.renderables.any_loading
            if entry.settled and not entry.decal.projector:
                del self._due[entry]

    def _take_up_moves(self) -> None:
        for row, shown, in_parent, in_world in self._motion.changes():
            entry = self._entries[row]
            if in_parent if entry.carried else in_world:
                self._due[entry] = None
            if shown:
                entry.appearing = True
                self._style(entry)

    def _project(self, entries: list[_Entry], budget: float = math.inf) -> None:
        """Give decals their marks, and appearing projectors at most `budget` new ones."""
        matrix = self.world.store.matrix
        placed = np.array([decal_box(entry.decal, matrix(entry.row)) for entry in entries])
        to_boxes, valid = _inverted(placed)
        volumes = _TO_CLIP @ to_boxes
        pairs = [
            (number, row)
            for number in np.flatnonzero(valid).tolist()
            for row in self._candidates(entries[number], volumes[number])
        ]
        receivers = np.reshape([(*matrix(row), 0, 0, 0, 1) for _, row in pairs], (-1, 4, 4))
        from_receivers = to_boxes[[number for number, _ in pairs]] @ receivers
        boxes, valid = _inverted(from_receivers)
        known = [entries[number].marks.get(row) for number, row in pairs]
        cut = [boxes[index] if mark is None else mark.box for index, mark in enumerate(known)]
        moves = from_receivers @ np.reshape(cut, (-1, 4, 4))
        needed = reaches(_inverted(moves)[0]).tolist()
        marks: list[dict[int, Mark]] = [{} for _ in entries]
        changed, waiting = set[_Entry](), set[_Entry]()
        for index in np.flatnonzero(valid).tolist():
            (number, row), mark = pairs[index], known[index]
            entry = entries[number]
            if mark is None or not needed[index] <= mark.reach:
                if entry.appearing and entry.decal.projector and (budget := budget - 1) < 0:
                    waiting.add(entry)
                    continue
                moving = entry.decal.projector or (entry.settled and entry.marks)
                # Reaches vary, so that a crowd that moves as one is not cut again in one frame.
                reach = MOVING + self.world.ids[entry.row] % 11 / 10 if moving else STILL
                mark = Mark(row, boxes[index].copy(), reach)
                self._painter.cut(mark, entry.decal)
                changed.add(entry)
            elif mark.moved.tobytes() != moves[index].tobytes():
                mark.moved = moves[index].copy()
                changed.add(entry)
            marks[number][row] = mark
        for entry, kept, box in zip(entries, marks, placed, strict=True):
            self._keep_marks(entry, kept)
            entry.appearing = entry in waiting
            if entry in changed:
                self._style(entry)
            if entry.decal.projector or any(mark.patches for mark in kept.values()):
                self._unlanded.pop(entry, None)
            else:
                half = np.abs(box[:3, :3]).sum(axis=1) * STILL
                self._unlanded[entry] = np.array([box[:3, 3] - half, box[:3, 3] + half])

    def _candidates(self, entry: _Entry, volume: Matrix) -> list[int]:
        """Return the entities whose bounds reach into a decal's box, and that may receive it."""
        world, store, decal = self.world, self.world.store, entry.decal
        self._queue.cull(volume)
        by_id, ids = world.renderables.by_id, world.ids
        found = [row for row in self._queue.rows() if world.rows[ids[row]] == row]
        numbers = list(map(store.renderable, found))
        receiving = {
            number
            for number in set(numbers)
            if (drawn := by_id[number]).layer in decal.layers
            and not drawn.loading
            and not (decal.projector and all(map(_skin, drawn.model.parts)))
        }
        rows = list(compress(found, map(receiving.__contains__, numbers)))
        if DEFAULT_LAYER in decal.layers:
            grounds = (row for row, each in world.colliders.supplied.items() if each.axes == 3)
            rows += (row for row in grounds if store.shown(row) and not store.renderable(row))
        if decal.projector:
            rows = [row for row in rows if not self._moves_with(entry, row)]
        return rows

    def _moves_with(self, entry: _Entry, row: int) -> bool:
        """Tell whether a row is the decal's own, its parent, or under that parent."""
        top = self.world.store.parent(entry.row) or entry.row
        return row == top or self.world.descends(row, top)

    def _keep_marks(self, entry: _Entry, marks: dict[int, Mark]) -> None:
        if marks == entry.marks:
            return
        for row, mark in entry.marks.items():
            if marks.get(row) is not mark:
                self._painter.erase(mark)
            if row not in marks:
                del self._on[row][entry]
                if not self._on[row]:
                    del self._on[row]
        for row in marks:
            self._on.setdefault(row, {})[entry] = None
        entry.marks = marks
        entry.carried = any(
            mark.patches and (self._moves_with(entry, row) or self.world.descends(entry.row, row))
            for row, mark in marks.items()
        )

    def _style(self, entry: _Entry) -> None:
        for mark in entry.marks.values():
            if mark.patches:
                shown = self.world.store.shown(entry.row)
                self._painter.style(mark, entry.decal, self._color(entry), shown)

    def _color(self, entry: _Entry) -> Color:
        color, lifetime = entry.decal.color, entry.decal.lifetime
        if not lifetime or not (fade := min(entry.decal.fade, lifetime)):
            return color
        return Color(*color[:3], color.a * min((entry.born + lifetime - self._time) / fade, 1))


def _inverted(matrices: Matrix) -> tuple[Matrix, NDArray[np.bool_]]:
    """Return the inverses of 4×4 matrices, and which have one. The others give the identity."""
    sizes = np.abs(np.linalg.det(matrices))
    valid = (sizes > 1e-30) & (sizes < math.inf)
    inverses = np.linalg.inv(np.where(valid[:, None, None], matrices, np.eye(4)))
    return np.asarray(inverses, float), valid
