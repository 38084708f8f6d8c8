"""What the simulation asks of a physics library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.components import Physical
from footlight.physics.fitting import Geometry
from footlight.physics.state import Gait

MAX_LAYERS = 32
EVERY_LAYER = (1 << MAX_LAYERS) - 1
LONGEST_SWEEP = 5.0
"""A lone move of a transform that is longer is a teleport. `kinematic.Path` decides that."""


class Touch(NamedTuple):
    """A place on the body in `row`, whose surface faces along `normal` there."""

    row: int
    point: Vec3
    normal: Vec3
    amount: float
    """How far a ray went, or the impulse that a contact gave in the last step."""


@dataclass(slots=True)
class Approach:
    """Two solid bodies, by row, that a step is about to keep apart."""

    first: int
    second: int
    point: Vec3
    """On the first."""
    normal: Vec3
    """From the first to the second."""
    depth: float
    speed: float
    """At which they close along the normal."""
    allowed: bool = True
    """Set to False, they pass through each other in this step, and do not count as touching."""


class Actor(ABC):
    """One body of a space. Vectors are in the world's axes, and angles in radians."""

    body: Any = None
    """The component that it was last given."""
    geometry: Geometry
    index: int
    """Its place in the simulation's arrays."""

    def __init__(self, row: int) -> None:
        self.row = row
        self.touching: dict[Actor, bool] = {}
        """For each, whether one of the two is a trigger."""

    @abstractmethod
    def configure(self, body: Any, layer: int, meets: int) -> None:
        """Take a component's settings, with its layers as bits."""

    @abstractmethod
    def fit(self, stretch: Matrix) -> None:
        """Make its shape from `body` and `geometry`, with this scale and shear."""

    @abstractmethod
    def place(self, pose: Sequence[float], *, sweep: bool) -> None:
        """Teleport it; or, with `sweep`, have it travel there in the next step, however far.

        Only kinematic bodies and triggers are swept. Queries find a trigger there at once.
        """

    @property
    @abstractmethod
    def freedom(self) -> int: ...

    @property
    @abstractmethod
    def mass(self) -> float: ...

    @abstractmethod
    def velocities(self) -> tuple[Vec3, Vec3]:
        """Return the linear and the angular."""

    @abstractmethod
    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None: ...

    @abstractmethod
    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, sudden: bool) -> None:
        """Apply an impulse, or a force that lasts for the next step."""

    @abstractmethod
    def contact(self, other: Any) -> Touch | None:
        """Return where it presses on another actor of its space."""

    def retrace(self, start: Sequence[float]) -> bool:
        """Have the next step's sweep begin back at the start of its last teleport, if it can."""
        return False

    def save_gait(self) -> Gait | None:
        """Return a character's progress."""
        return None

    def load_gait(self, gait: Gait) -> None:  # noqa: B027  Only characters have one.
        """Go on from what `save_gait` gave."""


class Space(ABC):
    """The bodies that can meet each other."""

    judge: Callable[[Approach], None] | None = None

    def consult(self, judge: Callable[[Approach], None] | None) -> None:
        """Have a function called inside each step, once for each pair that presses together."""
        self.judge = judge

    @abstractmethod
    def add(self, row: int, body: Physical) -> Actor: ...

    @abstractmethod
    def remove(self, actor: Any) -> None: ...

    @abstractmethod
    def step(self, dt: float, gravity: Vec3, actors: Sequence[Any], poses: Matrix) -> bool:
        """Advance, and write the moving actors' `poses`; tell whether there were any."""

    @abstractmethod
    def meetings(self) -> Iterable[tuple[Actor, Actor, bool]]:
        """Return the pairs that began (True) or ceased to touch in the last step."""

    def awake(self) -> Iterable[Actor]:
        """Return the bodies that are being simulated, if the space lets others sleep."""
        return ()

    def happenings(self) -> Iterable[tuple[Actor, str, float]]:
        """Return the last step's further events, each with its one argument."""
        return ()

    @abstractmethod
    def raycast(
        self, start: Vec3, direction: Vec3, reach: float, layers: int, triggers: bool, ignore: Any
    ) -> Touch | None:
        """Return the first thing along a unit direction, other than the actor to ignore."""

    @abstractmethod
    def overlap(self, center: Vec3, radius: float, layers: int, triggers: bool) -> list[int]:
        """Return the rows of the bodies within a radius."""
