"""The interface that the physics system needs of a backend (rapier or pymunk)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Vec3
from footlight.physics.chunks import ChunkLoader
from footlight.physics.components import BodyComponent, Shape
from footlight.physics.fitting import Geometry
from footlight.physics.poses import FULL_POSE, PASSIVE, Pose
from footlight.physics.state import CharacterState
from footlight.scene.colliders import Hit

if TYPE_CHECKING:
    from footlight.physics.joints.link import Constraint, Link
    from footlight.physics.system import PhysicsSystem

MAX_SPEED = 1e6
DISABLED, STATIC, TRIGGER, KINEMATIC, DYNAMIC = range(5)
"""A body's type as a number, for arrays. A character is dynamic."""
_KINDS = {"static": STATIC, "trigger": TRIGGER, "kinematic": KINEMATIC}

TUNING = {"mass", "density", "friction", "bounce", "gravity_scale", "damping", "angular_damping"}
TUNING |= {"velocity", "angular_velocity", "fast", "max_slope", "acceleration", "air_control"}
"""The fields that change neither a body's shape nor what it can meet."""

ContactEvent = tuple["PhysicsBody", "PhysicsBody", bool]
"""Two bodies, and whether they began (True) or ceased to touch."""


class ContactPoint(NamedTuple):
    """A point and the outward normal on the surface of the body in `row`."""

    row: int
    point: Vec3
    normal: Vec3
    amount: float
    """How far a ray went, or the impulse that a contact gave in the last step."""


@dataclass(slots=True)
class PreSolveContact:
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


class PhysicsBody(ABC):
    """One body of a space. Vectors are in the world's axes, and angles in radians."""

    component: Any = None
    """The component that it was last given."""
    geometry: Geometry
    system: "PhysicsSystem"
    index: int
    """Its row in the system's per-body arrays."""

    def __init__(self, row: int) -> None:
        self.row = row
        self.touching: dict[PhysicsBody, bool] = {}
        """For each, whether one of the two is a trigger."""
        self.joints: dict[object, None] = {}
        """The backend's joints that hold it."""
        self.joined: list[PhysicsBody] = []
        """The bodies that it passes through, since a joint links it to them."""
        self._driven = False
        """Whether it is a kinematic body that is moved by its velocity."""

    def configure(self, component: Any, layer: int, mask: int) -> None:
        """Apply a component's settings, with its layer bit and collision mask."""
        self.component, self.layers = component, (layer, mask)
        self.kind = _KINDS.get(component.type, DYNAMIC) if component.enabled else DISABLED

    @abstractmethod
    def tune(self, component: Any) -> None:
        """Apply a component that differs only in `TUNING`, which needs no `fit`."""

    @abstractmethod
    def fit(self, stretch: Matrix) -> None:
        """Make its shape from `component` and `geometry`, with this scale and shear."""

    @abstractmethod
    def place(self, pose: Pose, *, sweep: bool) -> None:
        """Teleport it; or, with `sweep`, have it travel there in the next step, however far.

        Only kinematic bodies and triggers are swept. Queries find a trigger there at once.
        """

    def turn(self, pose: Pose) -> None:
        """Teleport it to a pose that differs from its own only in rotation."""
        self.place(pose, sweep=False)

    @property
    def sync_mode(self) -> int:
        return FULL_POSE if self._driven or self.component.type == "dynamic" else PASSIVE

    @property
    @abstractmethod
    def mass(self) -> float: ...

    @abstractmethod
    def moment(self, axis: Vec3, point: Vec3) -> float:
        """Return its moment of inertia about a line in its own axes."""

    @abstractmethod
    def linear_velocity(self) -> Vec3: ...

    @abstractmethod
    def angular_velocity(self) -> Vec3: ...

    @abstractmethod
    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None: ...

    def set_linear_velocity(self, triple: Any) -> None:
        """Set a dynamic body's or a character's velocity from a tuple of three floats."""
        self.set_velocities(Vec3(*triple), None)

    @abstractmethod
    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, as_impulse: bool) -> None:
        """Apply an impulse, or a force that lasts for the next step."""

    @abstractmethod
    def contact(self, other: Any) -> ContactPoint | None:
        """Return its contact with another body of its space, if they touch."""

    def chunks_changed(self) -> None:  # noqa: B027  Few need to know.
        """Note that the bounds of its supplied collider may have changed."""

    def retrace(self, start: Pose) -> bool:
        """Have the next step's sweep begin back at the start of its last teleport, if it can."""
        return False

    def save_character(self) -> CharacterState | None:
        """Return a character's state, for a saved game."""
        return None

    def load_character(self, gait: CharacterState) -> None:  # noqa: B027  Only characters have one.
        """Restore what `save_character` gave."""


class Space(ABC):
    """A physics world: the bodies that can collide with each other."""

    contact_filter: Callable[[PreSolveContact], None] | None = None
    chunks: ChunkLoader

    def set_contact_filter(self, contact_filter: Callable[[PreSolveContact], None] | None) -> None:
        """Have a function called inside each step, once for each pair that presses together."""
        self.contact_filter = contact_filter

    @abstractmethod
    def add(self, row: int, component: BodyComponent) -> PhysicsBody: ...

    @abstractmethod
    def add_chunked(self, row: int, component: BodyComponent) -> Any:
        """Return a new body that is a `ChunkHolder` too."""

    @abstractmethod
    def remove(self, body: Any) -> None: ...

    @abstractmethod
    def join(self, link: "Link", body: Any, other: Any) -> "Constraint":
        """Return a new constraint between a body and another, or the world."""

    @abstractmethod
    def step(self, dt: float, gravity: Vec3, bodies: Sequence[Any], poses: Matrix) -> bool:
        """Advance, and write the moving bodies' `poses`; tell whether there were any."""

    @abstractmethod
    def contact_events(self) -> Iterable[ContactEvent]:
        """Return the last step's contact events, in order."""

    def awake(self) -> Iterable[PhysicsBody]:
        """Return the bodies that are being simulated, if the space lets others sleep."""
        return ()

    def landings(self) -> Iterable[tuple[PhysicsBody, float]]:
        """Return the characters that landed in the last step, each with its speed."""
        return ()

    @abstractmethod
    def raycast(
        self,
        start: Numbers,
        direction: Numbers,
        reach: float,
        layers: int,
        triggers: bool,
        ignore: Any,
        wrap: Callable[[int], object],
    ) -> Hit | None:
        """Check a script's vectors, and return the first body along them but the one to ignore."""

    @abstractmethod
    def raycasts(self, rays: Matrix, layers: int, triggers: bool, ignore: Iterable[Any]) -> Matrix:
        """Do `raycast` for rows of a start, a unit direction and a reach, and bodies to ignore.

        Return a row for each hit: the ray's index, the body's row, the distance and the normal.
        """

    @abstractmethod
    def shapecast(
        self,
        shape: Shape,
        start: Vec3,
        direction: Vec3,
        reach: float,
        layers: int,
        triggers: bool,
        ignore: Any,
    ) -> ContactPoint | None:
        """Return the first body that a shape meets as it moves along a unit direction."""

    @abstractmethod
    def velocities(self, bodies: Sequence[Any], *, angular: bool) -> NDArray[np.floating]:
        """Return the bodies' (n, 3) velocities, in the precision in which it keeps them."""

    @abstractmethod
    def set_velocities(self, bodies: Sequence[Any], values: Matrix, *, angular: bool) -> None:
        """Set the velocities of bodies whose type is `dynamic`."""

    @abstractmethod
    def overlap(self, center: Vec3, radius: float, layers: int, triggers: bool) -> list[int]:
        """Return the rows of the bodies within a radius."""
