"""An object that emits particles."""

from typing import Any

from footlight.api.objects import Object
from footlight.core.matrices import Matrix
from footlight.particles.components import ParticlesComponent
from footlight.particles.simulation import EffectInstance
from footlight.particles.system import ParticleSystem


class Particles(Object, component=ParticlesComponent):
    """Runs an effect: a built-in one such as `builtin:fire`, or one from a file.

    The other keywords override the effect's settings for this object only.
    """

    __slots__ = ()
    emitting: bool
    warm_up: float
    seed: int | None

    def __init__(self, source: Any = None, **keywords: Any) -> None:
        super().__init__(**keywords, **({} if source is None else {"source": source}))

    def start(self) -> None:
        """Start emitting. An effect that has ended restarts; one that is running continues."""
        self.emitting = True
        if self._row and self.scene.library and (instance := self._instance).exhausted:
            instance.restart()

    def stop(self) -> None:
        """Stop emitting. Existing particles live out their lifetimes."""
        self.emitting = False

    def reset(self) -> None:
        """Remove all particles, and restart the effect."""
        if self._row and self.scene.library:
            self._world.system(ParticleSystem).reset(self._row)

    def burst(self, count: int = 30) -> None:
        """Emit `count` particles now, whether or not it is emitting."""
        if isinstance(count, bool) or count < 0 or count != int(count):
            raise ValueError(f"burst needs a whole number from 0 up, not {count!r}")
        instance = self._instance
        instance.simulation.burst(instance, int(count))

    @property
    def living(self) -> int:
        """The number of live particles."""
        return self._instance.count

    @property
    def finished(self) -> bool:
        """Whether there are no particles, and no more will be emitted."""
        return self._instance.finished

    @property
    def positions(self) -> Matrix:
        """Where the particles are in the world: a copy, of shape (living, 3)."""
        return self._instance.world_positions().T

    @property
    def _instance(self) -> EffectInstance:
        return self._world.system(ParticleSystem).instance(self._row)
