"""The system that plays clips."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

from footlight.animation.components import Animation, AnimationState, ClipEvent
from footlight.animation.group import AnimationGroup
from footlight.animation.names import animated_model, model_in_files, running_model, unknown_names
from footlight.animation.prefabs import PrefabPoser
from footlight.animation.root_motion import RootMotion
from footlight.assets.library import Library
from footlight.assets.model import Model
from footlight.core.diagnostics import Diagnostic
from footlight.scene.components import MeshComponent, PrefabComponent
from footlight.scene.renderables import Renderable
from footlight.scene.world import System, World


class Animator(System):
    """Keeps `world.render.poses` and prefabs' parts up to date with `animation` components."""

    state, components = AnimationState, (Animation,)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table = world.table(Animation)
        self._group_by_model: dict[Model, AnimationGroup] = {}
        self._group_by_row: dict[int, AnimationGroup] = {}
        self._posers: dict[int, PrefabPoser] = {}
        self._diagnostics: dict[int, list[Diagnostic]] = {}
        self._dirty_rows = dict.fromkeys(self._table.rows)
        self._dirty_renderables: set[int] = set()
        self._event_queue: deque[tuple[int, ClipEvent]] = deque()
        """With their entities' ids. Queued, since a handler may save before all are sent."""
        self._table.changed.add(self._changed)

    def woken(self) -> None:
        self.world.table(MeshComponent).changed.add(self._changed)
        self.world.table(PrefabComponent).changed.add(self._changed)
        self.world.renderables.changed.add(self._renderable_changed)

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
        for group in self._group_by_model.values():
            for row, (offset, yaw) in group.root_motion.items():
                if row not in world.disabled and world.store.placed(row):
                    world.system(RootMotion).move(row, offset, yaw, dt)
        if self._posers:  # Not in `prepare`, or the editor would save the pose as overrides.
            self.prepare()
        for row, poser in self._posers.items():
            group = self._group_by_row[row]
            clips = tuple(state.clip for state in group.clip_states(row))
            poser.move(clips, group.posed[row])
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
        for row, poser in self._posers.items():
            poser.deform(self.world.render.poses[row])

    @staticmethod
    def faults_in_assets(world: World, library: Library) -> Iterator[Diagnostic]:
        for row, animation in world.table(Animation).rows.items():
            yield from unknown_names(animation, model_in_files(world, row, library))

    def toggled(self, row: int) -> None:
        self._changed(row)

    def reloaded(self) -> None:
        for row in self.world.table(PrefabComponent).rows.keys() & self._table.rows.keys():
            self._changed(row)

    def save_state(self) -> Mapping[int, AnimationState]:
        self._flush()
        queued: dict[int, list[ClipEvent]] = {}
        for id, event in self._event_queue:
            queued.setdefault(id, []).append(event)
        return {
            row: AnimationState(
                group.clip_states(row),
                tuple(queued.get(self.world.ids[row], ())),
                self._posers[row].clips if row in self._posers else (),
            )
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
            if row in self._posers:
                self._posers[row].clips = state.posed
        self.prepare()

    def close(self) -> None:
        for row in [*self._group_by_row, *self._diagnostics]:
            self._remove(row)
        self._table.changed.remove(self._changed)
        self.world.table(MeshComponent).changed.remove(self._changed)
        self.world.table(PrefabComponent).changed.remove(self._changed)
        self.world.renderables.changed.remove(self._renderable_changed)

    def _changed(self, row: int) -> None:
        if row in self._table.rows:
            self._dirty_rows[row] = None
        elif row in self._dirty_rows or row in self._group_by_row or row in self._diagnostics:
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
            self._apply(row, self._table.rows[row])

    def _apply(self, row: int, animation: Animation) -> None:
        if row in self.world.disabled:
            layers = tuple(replace(layer, speed=0.0) for layer in animation.layers)
            animation = replace(animation, speed=0.0, layers=layers)
        previous = self._group_by_row.get(row)
        group, (model, prefab) = None, animated_model(self.world, row)
        if model.slots[None]:
            if model not in self._group_by_model:
                self._group_by_model[model] = AnimationGroup(model)
            group = self._group_by_row[row] = self._group_by_model[model]
            group.apply(row, animation)
        if group and prefab:
            clips = self._posers[row].clips if row in self._posers else ()
            self._posers[row] = PrefabPoser(self.world, row, prefab, group.evaluator, clips)
            group.posed[row] = group.evaluator.rest
        elif row in self._posers:
            self._posers.pop(row).reset()
        if previous is not None and previous is not group:
            if group is None:
                del self._group_by_row[row]
            else:
                group.copy_progress(row, previous)
            self._remove_from_group(row, previous)
        old_errors = self._diagnostics.pop(row, ())
        if errors := unknown_names(animation, running_model(self.world, row)):
            self._diagnostics[row] = errors
            for error in errors:
                self.library.report.add(error)
        self.library.report.retract(old_errors)

    def _remove(self, row: int) -> None:
        if row in self._posers:
            self._posers.pop(row).reset()
        if (group := self._group_by_row.pop(row, None)) is not None:
            self._remove_from_group(row, group)
        self.library.report.retract(self._diagnostics.pop(row, ()))

    def _remove_from_group(self, row: int, group: AnimationGroup) -> None:
        group.remove(row)
        self.world.render.poses.pop(row, None)
        if not group.entities:
            del self._group_by_model[group.model]
