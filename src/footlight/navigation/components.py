"""Navigation's settings as a scene file has them, and its part of a saved game."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from footlight.core.conditions import When
from footlight.core.data import EntityRef
from footlight.core.fields import Range, Record
from footlight.core.vectors import Vec2, Vec3
from footlight.scene.components import Component
from footlight.scene.world import SavedState

Length = Annotated[float, Range(0.01, 1000)]
Face = Literal["+z", "-z"]
Status = Literal["idle", "walking", "arrived", "blocked"]


class NavMesh(Component):
    """Whom `scene.navigation` finds paths for. Without one, a scene has these defaults."""

    key = "nav_mesh"
    shared_name = True
    icon = "route"
    presets: ClassVar = {"Navigation Mesh": {}}
    radius: Length = 0.35
    """How far paths stay from walls and ledges."""
    height: Length = 1.8
    """The headroom that they need."""
    step_height: Annotated[float, Range(0, 1000)] = 0.45
    """The highest step that they go up or down."""
    max_slope: Annotated[float, Range(0, 85)] = 46.0
    """The steepest ground that they cross, in degrees."""
    search_range: Annotated[float, Range(1, 1e6)] = 150.0
    """How far beyond its start and its goal any path is looked for, also a character's."""
    debug: bool = False
    """Whether the mesh near the camera, and the characters' paths, are drawn."""


class NavAgent(Component):
    """How a character walks to things. It adds that body if there is none."""

    key = "nav_agent"
    shared_name = True
    icon = "person-walking"
    events = ("arrive", "blocked")
    shorthand = "speed"
    presets: ClassVar = {"Navigation Agent": {}}
    target: EntityRef | None = None
    """The entity that it follows, from the start or from when this is set."""
    speed: Annotated[float, Range(0, 1000)] = 3.5
    """In units a second."""
    stop_distance: Annotated[float | None, Range(0), When("target")] = None
    """How near it goes, along its path. None: onto a point, or up to a solid entity."""
    face: Face | None = None
    """The side of it that turns the way it walks: glTF's front is `+z`."""
    avoid: bool = True
    """Whether it steers around other characters."""


@dataclass(frozen=True)
class Order(Record):
    """The arguments of `walk_to`. What is None is taken from the `NavAgent`."""

    target: EntityRef | None = None
    point: Vec3 = Vec3()
    """Where it goes if there is no `target`."""
    speed: float | None = None
    stop_distance: float | None = None
    face: Face | None = None


@dataclass(frozen=True)
class WalkerState(SavedState):
    """The attributes of a `Walker`, and of its shared record, that have these names."""

    key = "walker"
    order: Order = Order()
    status: Status = "idle"
    number: int = 0
    reached: int = 0
    corners: tuple[Vec3, ...] = ()
    planned_goal: Vec3 = Vec3()
    stale: bool = False
    cooldown: float = 0.0
    remaining: float = 0.0
    progress: float = 0.0
    stalled: float = 0.0
    cruising: bool = False
    intent: Vec2 = Vec2()
    rank: int = 0
    phase: int = 0
    """Which share of the walkers steered last."""
