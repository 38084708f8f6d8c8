"""The system that runs each entity's effect. Entities whose effects are alike run together."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.particles import ParticleEffect
from footlight.core.diagnostics import caller
from footlight.core.matrices import Floats
from footlight.particles.component import ParticlesComponent
from footlight.particles.state import Cohort, ParticlesState
from footlight.scene.render_data import InstanceBatch
from footlight.scene.view import View
from footlight.scene.world import System, World

if TYPE_CHECKING:
    from footlight.particles.simulation import Simulation, Use


@dataclass(eq=False)
class _Group:
    """The entities that have one effect."""

    key: Hashable
    simulation: "Simulation"
    members: dict[int, "_Running"] = field(default_factory=dict)
    view: View | None = None
    instances: Sequence[Floats] = ()
    """By slot, as seen in `view`."""


@dataclass(eq=False)
class _Running:
    """One entity's effect. It starts when first needed, so that the entity can be placed first."""

    row: int
    seed: int
    component: ParticlesComponent
    handle: CacheHandle[ParticleEffect | None] | None = None
    source: ParticleEffect | None = None
    group: _Group | None = None
    use: "Use | None" = None
    matrix: tuple[float, ...] = ()
    ended: bool = True
    ending: bool = False
    """From `particles_end` until `destroy_at_end` has had its turn."""


class ParticleSystem(System):
    state = ParticlesState

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._running: dict[int, _Running] = {}
        self._groups: dict[Hashable, _Group] = {}
        self._table = world.table(ParticlesComponent)
        self._table.changed.add(self._changed)
        for row in self._table.rows:
            self._changed(row)

    def use(self, row: int) -> "Use":
        """Return an entity's effect as it runs, at the entity's present place."""
        running = self._running[row]
        assert running.group is not None
        self._follow(running.group, [running])
        assert running.use is not None
        return running.use

    def reset(self, row: int) -> None:
        """Remove an entity's particles, and send its effect back to the beginning."""
        running = self._running[row]
        self._leave(running)
        running.seed = self.world.runtime.random.getrandbits(64)
        self._apply(running)

    def update(self, dt: float) -> None:
        if not self._running:
            return
        self._advance(dt)
        for row, running in list(self._running.items()):
            if not running.ended and running.use is not None and running.use.finished:
                running.ended = running.ending = True
                self.world.emit(row, "particles_end")
            if running.ending:
                running.ending = False
                if running.component.destroy_at_end and self._running.get(row) is running:
                    self.world.destroy(row)

    def rehearse(self, dt: float) -> bool:
        """Run the effects for show: over and over, with no events. Tell whether there are any."""
        self._advance(dt)
        for running in self._running.values():
            if running.use is not None and running.use.finished:
                running.use.restart()
        return bool(self._running)

    def prepare(self) -> None:
        for group in self._groups.values():
            group.view = None

    def reloaded(self) -> None:
        for row, running in self._running.items():
            if running.handle is not None and running.handle.value is not running.source:
                running.source = running.handle.value
                self._apply(running)
                if self.use(row).finished:
                    self.reset(row)

    def save_state(self) -> Mapping[int, ParticlesState]:
        from footlight.particles.cohorts import summarise

        return {
            row: ParticlesState(
                use.emitting, running.ended, running.ending, use.clock_states(), summarise(use)
            )
            for row, running in self._running.items()
            if (use := running.use) is not None
        }

    def load_state(self, states: Mapping[int, ParticlesState]) -> None:
        from footlight.particles.cohorts import recreate

        for running in self._running.values():
            self._leave(running)
        for running in self._running.values():
            running.ended, running.ending = True, False
            self._apply(running)
        for group in self._groups.values():
            cohorts: dict[Use, Sequence[Cohort]] = {}
            for row, running in group.members.items():
                if (state := states.get(row)) is not None:
                    use = running.use = group.simulation.start()
                    use.place(self.world.store.matrix(row))
                    use.restore_clocks(state.clocks)
                    use.emitting, use.last_origin = state.emitting, use.placement[3::4]
                    running.ended, running.ending = state.ended, state.ending
                    cohorts[use] = state.cohorts
            recreate(group.simulation, cohorts)

    def close(self) -> None:
        self._table.changed.remove(self._changed)
        for row in self._running:
            self._drop_swarm(row)
        self._running.clear()
        self._groups.clear()

    def _advance(self, dt: float) -> None:
        for group in self._groups.values():
            self._follow(group, group.members.values())
            group.simulation.advance(dt)

    def _changed(self, row: int) -> None:
        component, running = self._table.get(row), self._running.get(row)
        if component is None:
            self._leave(self._running.pop(row))
            self._drop_swarm(row)
            return
        if running is None or running.component.source != component.source:
            seed = self.world.runtime.random.getrandbits(64)
            running = self._running[row] = running or _Running(row, seed, component)
            running.handle, source = None, component.source
            if isinstance(source, str):
                where = component.where if component.where.file else caller()
                running.handle = self.library.handle(ParticleEffect, source, where)
                source = running.handle.value
            running.source = source
        running.component = component
        self._apply(running)

    def _apply(self, running: _Running) -> None:
        """Put it in the group for its effect."""
        from footlight.particles.simulation import Simulation

        row, component, source = running.row, running.component, running.source
        changes = replace(component, source=None, emitting=True, warm_up=0, destroy_at_end=False)
        # One with a seed must draw its chances alone, or others would change its course.
        key = source, changes, None if component.seed is None else row
        if (group := self._groups.get(key)) is None:
            effect = component.applied(source) if source else ParticleEffect()
            seed = running.seed if component.seed is None else component.seed
            group = self._groups[key] = _Group(key, Simulation(effect, seed))
            if running.use is not None:
                group.simulation.succeed(running.use.simulation)
        if group is running.group:
            return
        if (use := running.use) is not None:
            use.move_to(group.simulation)
        running.use = None
        self._leave(running)
        running.group, running.use, group.members[row], group.view = group, use, running, None
        effect = group.simulation.effect
        where = component.where if component.where.file else effect.where
        solid = effect.model is not None
        renderable = self.world.renderables.acquire(
            effect.model or "builtin:quad", effect.material, False, tinted=solid, where=where
        )
        self._drop_swarm(row)
        self.world.render.instance_batches[ParticleSystem, row] = InstanceBatch(
            row, renderable, partial(self._instances, running)
        )

    def _leave(self, running: _Running) -> None:
        if (group := running.group) is not None:
            if running.use is not None:
                running.use.leave()
            del group.members[running.row]
            running.group, running.use, running.matrix, group.view = None, None, (), None
            if not group.members:
                del self._groups[group.key]

    def _follow(self, group: _Group, members: Iterable[_Running]) -> None:
        """Start those that have not started, and bring all up to date with their entities."""
        cold: dict[float, list[_Running]] = {}
        group.view = None
        for running in members:
            component, use = running.component, running.use
            if use is None:
                use = running.use = group.simulation.start()
                cold.setdefault(component.warm_up, []).append(running)
            if (matrix := self.world.store.matrix(running.row)) != running.matrix:
                running.matrix = matrix
                use.place(matrix)
            if component.emitting and not use.emitting:
                use.restart()
            use.emitting = component.emitting
            running.ended = running.ended and use.finished
        for seconds, alike in cold.items():
            if seconds:
                group.simulation.run_apart([r.use for r in alike if r.use], seconds)

    def _instances(self, running: _Running, view: View) -> Floats:
        group = running.group
        assert group is not None
        if group.view is not view:
            from footlight.particles.drawing import instances

            self._follow(group, group.members.values())
            group.view, group.instances = view, instances(group.simulation, view)
        assert running.use is not None
        return group.instances[running.use.slot]

    def _drop_swarm(self, row: int) -> None:
        if (
            batch := self.world.render.instance_batches.pop((ParticleSystem, row), None)
        ) is not None:
            self.world.renderables.release(batch.renderable)
