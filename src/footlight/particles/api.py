"""An object that gives off particles."""

from typing import TYPE_CHECKING, Any

from footlight.api.objects import Object
from footlight.core.matrices import Matrix
from footlight.particles.component import ParticlesComponent
from footlight.particles.system import ParticleSystem

if TYPE_CHECKING:
    from footlight.particles.simulation import Use


class Particles(Object, component=ParticlesComponent):
    """Runs an effect: a built-in one such as `builtin:fire`, or one from a file.

    The other keywords change the effect for this object alone.
    """

    __slots__ = ()
    emitting: bool
    warm_up: float
    seed: int | None

    def __init__(self, source: Any = None, **keywords: Any) -> None:
        super().__init__(**keywords, **({} if source is None else {"source": source}))

    def start(self) -> None:
        """Begin to emit. An effect that has run out begins again; one under way goes on."""
        self.emitting = True
        if self._row and self.scene.library and (use := self._use).spent:
            use.restart()

    def stop(self) -> None:
        """Emit no more; the particles that are out live on."""
        self.emitting = False

    def reset(self) -> None:
        """Remove all particles, and go back to the beginning."""
        if self._row and self.scene.library:
            self._world.system(ParticleSystem).reset(self._row)

    def burst(self, count: int = 30) -> None:
        """Emit so many particles now, whether or not it is emitting."""
        if isinstance(count, bool) or count < 0 or count != int(count):
            raise ValueError(f"burst needs a whole number from 0 up, not {count!r}")
        use = self._use
        use.simulation.burst(use, int(count))

    @property
    def living(self) -> int:
        """How many particles there are."""
        return self._use.count

    @property
    def finished(self) -> bool:
        """Whether there are no particles, and none will come."""
        return self._use.finished

    @property
    def positions(self) -> Matrix:
        """Where the particles are in the world: a copy, of shape (living, 3)."""
        return self._use.world_positions().T

    @property
    def _use(self) -> "Use":
        return self._world.system(ParticleSystem).use(self._row)
