"""The system that runs each entity's effect."""

from typing import TYPE_CHECKING

import numpy as np

from footlight.assets.library import Library
from footlight.assets.memo import Handle
from footlight.assets.particles import ParticleEffect
from footlight.core.diagnostics import caller
from footlight.core.matrices import Floats
from footlight.particles.component import ParticlesComponent
from footlight.scene.view import View
from footlight.scene.world import Swarm, System, World

if TYPE_CHECKING:
    from footlight.particles.simulation import Simulation


class Running:
    """One entity's effect. It starts when first needed, so that the entity can be placed first."""

    def __init__(self, world: World, row: int, seed: int) -> None:
        self._world, self._row, self._seed = world, row, seed
        self.handle: Handle[ParticleEffect | None] | None = None
        self.source: ParticleEffect | None = None
        self.component = ParticlesComponent()
        self.effect = ParticleEffect()
        self.ended = True
        self._simulation: Simulation | None = None
        self._matrix: tuple[float, ...] = ()

    @property
    def simulation(self) -> "Simulation":
        """The effect as it runs, at the entity's present place."""
        starting = self._simulation is None
        if self._simulation is None:
            from footlight.particles.simulation import Simulation

            seed = self._seed if self.component.seed is None else self.component.seed
            self._simulation = Simulation(self.effect, seed)
        simulation = self._simulation
        if simulation.effect is not self.effect or starting:
            simulation.change(self.effect)
            self._matrix = ()
        if (matrix := self._world.store.matrix(self._row)) != self._matrix:
            self._matrix = matrix
            simulation.place(np.reshape(matrix, (3, 4)))
        if self.component.emitting and not simulation.emitting:
            simulation.restart()
        simulation.emitting = self.component.emitting
        self.ended = self.ended and simulation.finished
        if starting:
            simulation.warm_up(self.component.warm_up)
        return simulation

    def reset(self) -> None:
        self._simulation, self._seed = None, self._world.runtime.random.getrandbits(64)

    def instances(self, view: View) -> Floats:
        from footlight.particles.drawing import instances

        simulation = self.simulation
        return instances(simulation.particles.live, self.effect, simulation.space, view)


class ParticleSystem(System):
    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.running: dict[int, Running] = {}
        self._table = world.table(ParticlesComponent)
        self._table.changed.add(self._changed)
        for row in self._table.rows:
            self._changed(row)

    def update(self, dt: float) -> None:
        if not self.running:
            return
        for row, running in list(self.running.items()):
            if self.running.get(row) is not running:
                continue
            simulation = running.simulation
            simulation.advance(dt)
            if simulation.finished and not running.ended:
                running.ended = True
                self.world.emit(row, "particles_end")
                gone = self.running.get(row) is not running
                if running.component.destroy_at_end and not gone:
                    self.world.destroy(row)

    def reloaded(self) -> None:
        for row, running in self.running.items():
            if running.handle is not None and running.handle.value is not running.source:
                running.source = running.handle.value
                self._apply(row, running)
                if running.simulation.finished:
                    running.reset()

    def close(self) -> None:
        self._table.changed.remove(self._changed)
        for row in self.running:
            self._drop_swarm(row)
        self.running.clear()

    def _changed(self, row: int) -> None:
        component, running = self._table.get(row), self.running.get(row)
        if component is None:
            del self.running[row]
            self._drop_swarm(row)
            return
        if running is None or running.component.source != component.source:
            seed = self.world.runtime.random.getrandbits(64)
            running = self.running[row] = running or Running(self.world, row, seed)
            running.handle, source = None, component.source
            if isinstance(source, str):
                where = component.where if component.where.file else caller()
                running.handle = self.library.handle(ParticleEffect, source, where)
                source = running.handle.value
            running.source = source
        running.component = component
        self._apply(row, running)

    def _apply(self, row: int, running: Running) -> None:
        component, source = running.component, running.source
        effect = running.effect = component.applied(source) if source else ParticleEffect()
        where = component.where if component.where.file else effect.where
        solid = effect.model is not None
        look = self.world.looks.acquire(
            effect.model or "builtin:quad", effect.material, False, tinted=solid, where=where
        )
        self._drop_swarm(row)
        self.world.swarms[ParticleSystem, row] = Swarm(row, look, running.instances)

    def _drop_swarm(self, row: int) -> None:
        if (swarm := self.world.swarms.pop((ParticleSystem, row), None)) is not None:
            self.world.looks.release(swarm.look)
