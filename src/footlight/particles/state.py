"""What a saved game keeps of an effect: its emitters' clocks, and a summary of its particles."""

from dataclasses import dataclass
from typing import Annotated

from footlight.assets.particles import MAX_PARTICLES
from footlight.core.fields import Range, Record
from footlight.core.vectors import Vec2
from footlight.scene.world import SavedState

Seconds = Annotated[float, Range(0)]


@dataclass(frozen=True)
class ClockState(Record):
    """Where one emitter is in its cycle. A time of None is infinite."""

    emitter: Annotated[int, Range(0)] = 0
    wait: Annotated[float | None, Range(0)] = 0.0
    time: Seconds = 0.0
    duration: Annotated[float | None, Range(0)] = None
    accumulator: Annotated[float, Range(-1, 2)] = 1.0
    """The fraction of a particle carried over to the next step."""
    bursts_done: Annotated[int, Range(0)] = 0


@dataclass(frozen=True)
class AgeGroup(Record):
    """Particles of one emitter and of about one age."""

    emitter: Annotated[int, Range(0)] = 0
    count: Annotated[int, Range(1, MAX_PARTICLES)] = 1
    ages: Vec2 = Vec2()
    lifetimes: Vec2 = Vec2()
    """Each of these two is a minimum and a maximum."""
    remaining: Seconds = 0.0
    """Until the last of them dies."""
    mean: tuple[float, ...] = ()
    """Of their positions and velocities."""
    slope: tuple[float, ...] = ()
    """How that changes with age, as in the trail of an emitter that moves."""


@dataclass(frozen=True)
class ParticlesState(SavedState):
    key = "particles"
    emitting: bool = True
    end_sent: bool = False
    """False while `particles_end` has yet to be sent."""
    in_end_event: bool = False
    """Whether it was saved during `particles_end`, before `destroy_at_end` could act."""
    clocks: tuple[ClockState, ...] = ()
    age_groups: tuple[AgeGroup, ...] = ()
