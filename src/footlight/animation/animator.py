"""The system that plays clips."""

from collections import deque
from collections.abc import Mapping

from footlight.animation.components import Animation, AnimationState, ClipEvent
from footlight.animation.group import AnimationGroup
from footlight.assets.library import Library
from footlight.assets.model import Model
from footlight.core.diagnostics import Diagnostic, suggest
from footlight.scene.components import MeshComponent
from footlight.scene.renderables import PLACEHOLDER, Renderable
from footlight.scene.world import System, World


class Animator(System):
    """Keeps `world.render.poses` up to date with the `animation` components."""

    state = AnimationState

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table = world.table(Animation)
        self._group_by_model: dict[Model, AnimationGroup] = {}
        self._group_by_row: dict[int, AnimationGroup] = {}
        self._diagnostics: dict[int, list[Diagnostic]] = {}
        self._dirty_rows = dict.fromkeys(self._table.rows)
        self._dirty_renderables: set[int] = set()
        self._event_queue: deque[tuple[int, ClipEvent]] = deque()
        """With their entities' ids. Queued, since a handler may save before all are sent."""
        self._table.changed.add(self._changed)
        world.table(MeshComponent).changed.add(self._changed)
        world.renderables.changed.add(self._renderable_changed)

    def group(self, row: int) -> AnimationGroup | None:
        """Return the entity's group, after applying pending changes."""
        if row in self._dirty_rows or self._dirty_renderables:
            self._flush()
        return self._group_by_row.get(row)

    def update(self, dt: float) -> None:
        if not self._table.rows and not self._event_queue:
            return
        world = self.world
        self._flush()
        events = [
            (world.ids[row], event)
            for group in self._group_by_model.values()
            for row, event in group.advance(dt)
        ]
        self._event_queue += sorted(events, key=lambda pair: (pair[0], pair[1].name, pair[1].clip))
        while self._event_queue:
            id, event = self._event_queue.popleft()
            if id in world.rows:
                world.emit(world.rows[id], event.name, event.clip)
        self.prepare()

    def prepare(self) -> None:
        """Bring `world.render.poses` up to date without letting time pass."""
        if not self._table.rows:
            return
        self._flush()
        for group in self._group_by_model.values():
            if group.dirty:
                self.world.render.poses.update(group.palettes())

    def save_state(self) -> Mapping[int, AnimationState]:
        self._flush()
        queued: dict[int, list[ClipEvent]] = {}
        for id, event in self._event_queue:
            queued.setdefault(id, []).append(event)
        return {
            row: AnimationState(group.clip_states(row), tuple(queued.get(self.world.ids[row], ())))
            for row, group in self._group_by_row.items()
        }

    def load_state(self, states: Mapping[int, AnimationState]) -> None:
        for row in list(self._group_by_row):
            self._remove_from_group(row, self._group_by_row.pop(row))
        self._dirty_rows = dict.fromkeys(self._table.rows)
        self._flush()
        self._event_queue.clear()
        for row, state in states.items():
            if row in self._group_by_row:
                self._group_by_row[row].restore(row, state.clips)
                self._event_queue += (
                    (self.world.ids[row], event) for event in state.pending_events
                )
        self.prepare()

    def close(self) -> None:
        for row in [*self._group_by_row, *self._diagnostics]:
            self._remove(row)
        self._table.changed.remove(self._changed)
        self.world.table(MeshComponent).changed.remove(self._changed)
        self.world.renderables.changed.remove(self._renderable_changed)

    def _changed(self, row: int) -> None:
        if row in self._table.rows:
            self._dirty_rows[row] = None
        else:
            self._dirty_rows.pop(row, None)
            self._remove(row)

    def _renderable_changed(self, renderable: Renderable) -> None:
        self._dirty_renderables.add(renderable.id)

    def _flush(self) -> None:
        world = self.world
        world.renderables.resolve()
        if self._dirty_renderables:
            changed = self._dirty_renderables
            rows = (row for row in self._table.rows if world.store.renderable(row) in changed)
            self._dirty_rows |= dict.fromkeys(rows)
            self._dirty_renderables.clear()
        dirty, self._dirty_rows = self._dirty_rows, {}
        for row in dirty:
            self._apply(row, self._table.rows[row], world.renderable(row))

    def _apply(self, row: int, animation: Animation, renderable: Renderable | None) -> None:
        previous = self._group_by_row.get(row)
        group = None
        if renderable is not None and renderable.model.slots[None]:
            if renderable.model not in self._group_by_model:
                self._group_by_model[renderable.model] = AnimationGroup(renderable.model)
            group = self._group_by_row[row] = self._group_by_model[renderable.model]
            group.apply(row, animation)
        if previous is not None and previous is not group:
            if group is None:
                del self._group_by_row[row]
            else:
                group.copy_progress(row, previous)
            self._remove_from_group(row, previous)
        old_errors = self._diagnostics.pop(row, ())
        if errors := unknown_names(animation, renderable):
            self._diagnostics[row] = errors
            for error in errors:
                self.library.report.add(error)
        self.library.report.retract(old_errors)

    def _remove(self, row: int) -> None:
        if (group := self._group_by_row.pop(row, None)) is not None:
            self._remove_from_group(row, group)
        self.library.report.retract(self._diagnostics.pop(row, ()))

    def _remove_from_group(self, row: int, group: AnimationGroup) -> None:
        group.remove(row)
        self.world.render.poses.pop(row, None)
        if not group.entities:
            del self._group_by_model[group.model]


def unknown_names(animation: Animation, renderable: Renderable | None) -> list[Diagnostic]:
    """Return an error for each clip and morph that the component names and the model lacks."""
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
    errors = []
    for what, name in named:
        if name not in known[what]:
            fix = suggest(
                name, set(known[what]), "" if known[what] else f"use a model with {what}s"
            )
            message = f"{owner} has no {what} {name!r}"
            errors.append(Diagnostic("error", animation.where, "unknown-value", message, fix))
    return errors
