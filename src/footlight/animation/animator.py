"""The system that plays clips."""

from collections import deque
from collections.abc import Mapping

from footlight.animation.components import Animation, AnimationState, ClipEvent
from footlight.animation.troupe import Troupe
from footlight.assets.library import Library
from footlight.assets.model import Model
from footlight.core.diagnostics import Diagnostic, suggest
from footlight.scene.components import MeshComponent
from footlight.scene.renderables import PLACEHOLDER, Renderable
from footlight.scene.world import System, World


class Animator(System):
    """Keeps `world.render.poses` in step with the `animation` components."""

    state = AnimationState

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table = world.table(Animation)
        self._troupes: dict[Model, Troupe] = {}
        self._cast: dict[int, Troupe] = {}
        self._reports: dict[int, list[Diagnostic]] = {}
        self._pending = dict.fromkeys(self._table.rows)
        self._renderables: set[int] = set()
        self._unsent: deque[tuple[int, ClipEvent]] = deque()
        """Events with their entities' ids. A handler may save the game while others wait."""
        self._table.changed.add(self._changed)
        world.table(MeshComponent).changed.add(self._changed)
        world.renderables.changed.add(self._renderable_changed)

    def troupe(self, row: int) -> Troupe | None:
        """Return the troupe that the entity is in, with every change so far taken up."""
        if row in self._pending or self._renderables:
            self._settle()
        return self._cast.get(row)

    def update(self, dt: float) -> None:
        if not self._table.rows and not self._unsent:
            return
        world = self.world
        self._settle()
        events = [
            (world.ids[row], event)
            for troupe in self._troupes.values()
            for row, event in troupe.advance(dt)
        ]
        self._unsent += sorted(events, key=lambda pair: (pair[0], pair[1].name, pair[1].clip))
        while self._unsent:
            id, event = self._unsent.popleft()
            if id in world.rows:
                world.emit(world.rows[id], event.name, event.clip)
        self.prepare()

    def prepare(self) -> None:
        """Bring `world.render.poses` up to date without letting time pass."""
        if not self._table.rows:
            return
        self._settle()
        for troupe in self._troupes.values():
            if troupe.moved:
                self.world.render.poses.update(troupe.palettes())

    def save_state(self) -> Mapping[int, AnimationState]:
        self._settle()
        unsent: dict[int, list[ClipEvent]] = {}
        for id, event in self._unsent:
            unsent.setdefault(id, []).append(event)
        return {
            row: AnimationState(troupe.clip_states(row), tuple(unsent.get(self.world.ids[row], ())))
            for row, troupe in self._cast.items()
        }

    def load_state(self, states: Mapping[int, AnimationState]) -> None:
        for row in list(self._cast):
            self._leave(row, self._cast.pop(row))
        self._pending = dict.fromkeys(self._table.rows)
        self._settle()
        self._unsent.clear()
        for row, state in states.items():
            if row in self._cast:
                self._cast[row].restore(row, state.clips)
                self._unsent += ((self.world.ids[row], event) for event in state.unsent)
        self.prepare()

    def close(self) -> None:
        for row in [*self._cast, *self._reports]:
            self._dismiss(row)
        self._table.changed.remove(self._changed)
        self.world.table(MeshComponent).changed.remove(self._changed)
        self.world.renderables.changed.remove(self._renderable_changed)

    def _changed(self, row: int) -> None:
        if row in self._table.rows:
            self._pending[row] = None
        else:
            self._pending.pop(row, None)
            self._dismiss(row)

    def _renderable_changed(self, renderable: Renderable) -> None:
        self._renderables.add(renderable.id)

    def _settle(self) -> None:
        world = self.world
        world.renderables.resolve()
        if self._renderables:
            rows = (
                row for row in self._table.rows if world.store.renderable(row) in self._renderables
            )
            self._pending |= dict.fromkeys(rows)
            self._renderables.clear()
        pending, self._pending = self._pending, {}
        for row in pending:
            self._direct(row, self._table.rows[row], world.renderable(row))

    def _direct(self, row: int, animation: Animation, renderable: Renderable | None) -> None:
        former = self._cast.get(row)
        troupe = None
        if renderable is not None and renderable.model.slots[None]:
            if renderable.model not in self._troupes:
                self._troupes[renderable.model] = Troupe(renderable.model)
            troupe = self._cast[row] = self._troupes[renderable.model]
            troupe.direct(row, animation)
        if former is not None and former is not troupe:
            if troupe is None:
                del self._cast[row]
            else:
                troupe.inherit(row, former)
            self._leave(row, former)
        earlier = self._reports.pop(row, ())
        if faults := unknown_names(animation, renderable):
            self._reports[row] = faults
            for fault in faults:
                self.library.report.add(fault)
        self.library.report.retract(earlier)

    def _dismiss(self, row: int) -> None:
        if (troupe := self._cast.pop(row, None)) is not None:
            self._leave(row, troupe)
        self.library.report.retract(self._reports.pop(row, ()))

    def _leave(self, row: int, troupe: Troupe) -> None:
        troupe.leave(row)
        self.world.render.poses.pop(row, None)
        if not troupe.members:
            del self._troupes[troupe.model]


def unknown_names(animation: Animation, renderable: Renderable | None) -> list[Diagnostic]:
    """Return a fault for each clip and morph that the component names and the model lacks."""
    model = renderable.model if renderable else Model(())
    if any(part.material is PLACEHOLDER for part in model.parts):
        return []  # The model is missing, which is reported already.
    owner = renderable.source if renderable and isinstance(renderable.source, str) else "the entity"
    named = [("clip", layer.clip) for layer in (animation, *animation.layers) if layer.clip]
    named += [("morph", name) for name in animation.morphs]
    known = {
        "clip": [clip.name for clip in model.skeleton.clips],
        "morph": [morph.name for part in model.parts for morph in part.mesh.morphs],
    }
    faults = []
    for what, name in named:
        if name not in known[what]:
            fix = suggest(
                name, set(known[what]), "" if known[what] else f"use a model with {what}s"
            )
            message = f"{owner} has no {what} {name!r}"
            faults.append(Diagnostic("error", animation.where, "unknown-value", message, fix))
    return faults
