"""What a saved game keeps of a body, beyond its component and its transform."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from footlight.core.data import EntityRef
from footlight.core.fields import Record
from footlight.core.vectors import Quat, Vec3
from footlight.scene.world import SavedState


@dataclass(frozen=True)
class SavedPose(Record):
    """In the world."""

    position: Vec3 = Vec3()
    orientation: Quat = Quat()

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "SavedPose":
        return cls(Vec3(*numbers[:3]), Quat(*numbers[3:]))

    @property
    def numbers(self) -> tuple[float, ...]:
        length = math.hypot(*self.orientation)
        turn = [part / length for part in self.orientation] if length else Quat()
        return *self.position, *turn


@dataclass(frozen=True)
class CharacterState(Record):
    """A character controller's state."""

    walk: Vec3 | None = None
    grounded: bool = False
    aloft: float | None = None
    """Seconds since it walked off the ground; None if it jumped, or never stood."""
    carried: Vec3 = Vec3()
    """The velocity of what it stands on, or last stood on."""


@dataclass(frozen=True)
class BodyState(SavedState):
    key = "body"
    pose: SavedPose | None = None
    """Where the last step left it, if that is not where it is drawn."""
    heading_for: SavedPose | None = None
    """Where a kinematic body's transform is, if that is not where it is drawn."""
    behind: float = 0.0
    """The seconds that the body will take to get there."""
    velocity: Vec3 = Vec3()
    angular_velocity: Vec3 = Vec3()
    """In radians a second."""
    forces: tuple[Vec3, ...] = ()
    """What the last frame applied, and has yet to act: see `ForceAccumulator.applied`."""
    touching: tuple[EntityRef, ...] = ()
    gait: CharacterState | None = None


@dataclass(frozen=True)
class Body2DState(BodyState):
    key = "body2d"
