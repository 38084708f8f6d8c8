"""Runs each entity's effect. Those that look and move alike are simulated together."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.particles import ParticleEffect
from footlight.core.diagnostics import caller
from footlight.core.fields import schema_of
from footlight.core.matrices import Floats
from footlight.core.vectors import Vec3
from footlight.particles.age_groups import recreate, summarise
from footlight.particles.components import LAUNCH, TIMING, ParticlesComponent
from footlight.particles.drawing import instance_data
from footlight.particles.simulation import EffectInstance, ParticleSimulation
from footlight.particles.state import AgeGroup, ParticlesState
from footlight.scene.render_data import InstanceBatch
from footlight.scene.view import View
from footlight.scene.world import System, World

_PER_ENTITY = "source", "emitting", "warm_up", "destroy_at_end", "color", *TIMING, *LAUNCH
_launch = attrgetter(*LAUNCH)
_overrides = attrgetter(
    "gradient", *(f.name for f in schema_of(ParticlesComponent) if f.name not in _PER_ENTITY)
)


@dataclass(eq=False)
class _Group:
    """The entities that have the same effect, apart from its emitters' settings."""

    key: Hashable
    simulation: ParticleSimulation
    members: dict[int, "_Entry"] = field(default_factory=dict)
    view: View | None = None
    instance_data: Sequence[Floats] = ()
    """By slot, as seen in `view`."""
    eye: Vec3 = Vec3()
    """What `instance_data` is relative to."""


@dataclass(eq=False)
class _Entry:
    """One entity's effect. It starts when first needed, so that the entity can be placed first."""

    row: int
    seed: int
    component: ParticlesComponent
    handle: CacheHandle[ParticleEffect | None] | None = None
    source: ParticleEffect | None = None
    group: _Group | None = None
    instance: EffectInstance | None = None
    matrix: tuple[float, ...] = ()
    end_sent: bool = True
    in_end_event: bool = False
    """From `particles_end` until `destroy_at_end` has been applied."""


class ParticleSystem(System):
    state, components = ParticlesState, (ParticlesComponent,)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._entries: dict[int, _Entry] = {}
        self._groups: dict[Hashable, _Group] = {}
        self._table = world.table(ParticlesComponent)
        self._table.changed.add(self._changed)
        for row in self._table.rows:
            self._changed(row)

    def instance(self, row: int) -> EffectInstance:
        """Return an entity's effect instance, updated to the entity's current transform."""
        entry = self._entries[row]
        assert entry.group is not None
        self._sync(entry.group, [entry])
        assert entry.instance is not None
        return entry.instance

    def reset(self, row: int) -> None:
        """Remove an entity's particles, and restart its effect."""
        entry = self._entries[row]
        self._leave_group(entry)
        entry.seed = self.world.runtime.random.getrandbits(64)
        self._assign_group(entry)

    def toggled(self, row: int) -> None:
        if row in self._entries:
            self.reset(row)

    def update(self, dt: float) -> None:
        if not self._entries:
            return
        self._advance(dt)
        for row, entry in list(self._entries.items()):
            if row in self.world.disabled:
                continue
            if not entry.end_sent and entry.instance is not None and entry.instance.finished:
                entry.end_sent = entry.in_end_event = True
                self.world.emit(row, "particles_end")
            if entry.in_end_event:
                entry.in_end_event = False
                if entry.component.destroy_at_end and self._entries.get(row) is entry:
                    self.world.destroy(row)

    def update_preview(self, dt: float) -> bool:
        """Loop the effects for the editor, with no events. Return whether there are any."""
        self._advance(dt)
        for entry in self._entries.values():
            if entry.instance is not None and entry.instance.finished:
                entry.instance.restart()
        return bool(self._entries)

    def prepare(self) -> None:
        for group in self._groups.values():
            group.view = None

    def reloaded(self) -> None:
        for row, entry in self._entries.items():
            if entry.handle is not None and entry.handle.value is not entry.source:
                entry.source = entry.handle.value
                self._assign_group(entry)
                if self.instance(row).finished:
                    self.reset(row)

    def save_state(self) -> Mapping[int, ParticlesState]:
        return {
            row: ParticlesState(
                instance.emitting,
                entry.end_sent,
                entry.in_end_event,
                instance.clock_states(),
                summarise(instance),
            )
            for row, entry in self._entries.items()
            if (instance := entry.instance) is not None
        }

    def load_state(self, states: Mapping[int, ParticlesState]) -> None:
        for entry in self._entries.values():
            self._leave_group(entry)
        for entry in self._entries.values():
            entry.end_sent, entry.in_end_event = True, False
            self._assign_group(entry)
        for group in self._groups.values():
            age_groups: dict[EffectInstance, Sequence[AgeGroup]] = {}
            for row, entry in group.members.items():
                if (state := states.get(row)) is not None:
                    instance = _start(entry, group.simulation)
                    instance.set_matrix(self.world.store.matrix(row))
                    instance.restore_clocks(state.clocks)
                    instance.emitting = state.emitting
                    instance.last_origin = instance.transform[3::4]
                    entry.end_sent, entry.in_end_event = state.end_sent, state.in_end_event
                    age_groups[instance] = state.age_groups
            recreate(group.simulation, age_groups)

    def close(self) -> None:
        self._table.changed.remove(self._changed)
        for row in self._entries:
            self._remove_batch(row)
        self._entries.clear()
        self._groups.clear()

    def _advance(self, dt: float) -> None:
        for group in self._groups.values():
            self._sync(group, group.members.values())
            group.simulation.advance(dt)

    def _changed(self, row: int) -> None:
        component, entry = self._table.get(row), self._entries.get(row)
        if component is None:
            self._leave_group(self._entries.pop(row))
            self._remove_batch(row)
            return
        if entry is None or entry.component.source != component.source:
            seed = self.world.runtime.random.getrandbits(64)
            entry = self._entries[row] = entry or _Entry(row, seed, component)
            entry.handle, source = None, component.source
            if isinstance(source, str):
                where = component.where if component.where.file else caller()
                entry.handle = self.library.handle(ParticleEffect, source, where)
                source = entry.handle.value
            entry.source = source
        entry.component = component
        self._assign_group(entry)

    def _assign_group(self, entry: _Entry) -> None:
        """Put it in the group for its effect."""
        row, component, source = entry.row, entry.component, entry.source
        overrides = _overrides(component)
        # An entity with a seed needs its own generator, or others would change its sequence.
        key = source, overrides, None if component.seed is None else row
        if (group := self._groups.get(key)) is None:
            effect = component.applied(source) if source else ParticleEffect()
            seed: Any = entry.seed if component.seed is None else component.seed
            if entry.instance is not None:  # Seeding a generator is slow, and it keeps its own.
                seed = entry.instance.simulation.random
            group = self._groups[key] = _Group(key, ParticleSimulation(effect, seed))
            if entry.instance is not None:
                group.simulation.continue_from(entry.instance.simulation)
        if (instance := entry.instance) is not None:
            instance.configure(component.emitters(group.simulation.effect))
            instance.launch, instance.tint = _launch(component), component.tint
        if group is entry.group:
            return
        if instance is not None:
            instance.move_to(group.simulation)
        entry.instance = None
        self._leave_group(entry)
        entry.group, entry.instance, group.members[row], group.view = group, instance, entry, None
        effect = group.simulation.effect
        where = component.where if component.where.file else effect.where
        is_model = effect.model is not None
        renderable = self.world.renderables.acquire(
            effect.model or "builtin:quad",
            effect.material,
            False,
            tinted=is_model,
            where=where,
            layer=component.layer,
            batched=True,
        )
        self._remove_batch(row)
        self.world.render.instance_batches[ParticleSystem, row] = InstanceBatch(
            row, renderable, partial(self._instance_data, entry), lambda: group.eye
        )

    def _leave_group(self, entry: _Entry) -> None:
        if (group := entry.group) is not None:
            if entry.instance is not None:
                entry.instance.detach()
            del group.members[entry.row]
            entry.group, entry.instance, entry.matrix, group.view = None, None, (), None
            if not group.members:
                del self._groups[group.key]

    def _sync(self, group: _Group, members: Iterable[_Entry]) -> None:
        """Start those that have not started, and bring all up to date with their entities."""
        to_warm_up: dict[float, list[_Entry]] = {}
        group.view = None
        for entry in members:
            component, instance = entry.component, entry.instance
            if instance is None:
                instance = _start(entry, group.simulation)
                to_warm_up.setdefault(component.warm_up, []).append(entry)
            if (matrix := self.world.store.matrix(entry.row)) != entry.matrix:
                entry.matrix = matrix
                instance.set_matrix(matrix)
            emitting = component.emitting and entry.row not in self.world.disabled
            if emitting and not instance.emitting:
                instance.restart()
            instance.emitting = emitting
            entry.end_sent = entry.end_sent and instance.finished
        for seconds, entries in to_warm_up.items():
            if seconds:
                group.simulation.warm_up_only([e.instance for e in entries if e.instance], seconds)

    def _instance_data(self, entry: _Entry, view: View) -> Floats:
        group = entry.group
        assert group is not None
        if group.view is not view:
            self._sync(group, group.members.values())
            group.view, group.instance_data = view, instance_data(group.simulation, view)
            group.eye = view.eye
        assert entry.instance is not None
        return group.instance_data[entry.instance.slot]

    def _remove_batch(self, row: int) -> None:
        batch = self.world.render.instance_batches.pop((ParticleSystem, row), None)
        if batch is not None:
            self.world.renderables.release(batch.renderable)


def _start(entry: _Entry, simulation: ParticleSimulation) -> EffectInstance:
    component = entry.component
    instance = entry.instance = simulation.add_instance(component.emitters(simulation.effect))
    instance.launch, instance.tint = _launch(component), component.tint
    return instance
