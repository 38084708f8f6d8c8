"""`body.walk_to`, and what goes with it."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from footlight.api.entity import EntityHandle
from footlight.api.gizmos import Gizmos
from footlight.api.views import ComponentView
from footlight.core.data import EntityRef
from footlight.core.vectors import Numbers, Vec3
from footlight.navigation.api import Navigation, checked_point
from footlight.navigation.components import NavAgent, Order
from footlight.navigation.drawing import PATH_COLOR
from footlight.navigation.system import NavigationSystem
from footlight.navigation.walker import Walker
from footlight.physics.api import BodyHandle
from footlight.physics.components import Body
from footlight.rigs.components import target_reference
from footlight.timing.tasks import Wait


@dataclass(frozen=True)
class Walk:
    """What `walk_to` returns. Awaiting it waits until it is `done`, and gives `arrived`."""

    entity: Any
    """The character."""
    number: int

    @property
    def arrived(self) -> bool:
        """Whether the character has reached this target."""
        walker = _walker(self.entity)
        return walker is not None and walker.reached == self.number

    @property
    def done(self) -> bool:
        """Whether it has arrived, is blocked, or has been stopped, sent elsewhere or destroyed."""
        walker = _walker(self.entity)
        walking = walker and walker.number == self.number and walker.status == "walking"
        return not walking or self.arrived

    def __await__(self) -> Generator[object, bool, bool]:
        # It always waits a frame, so that a loop of walks that end at once cannot hang the game.
        return (yield Wait(condition=self._is_done, result=self._has_arrived))

    def _has_arrived(self) -> bool:
        return self.arrived

    def _is_done(self) -> bool:
        return self.done


class BodyWalking(BodyHandle):
    """Members of an entity's `body`."""

    __slots__ = ()

    def walk_to(
        self,
        target: EntityHandle | Numbers,
        speed: float | None = None,
        *,
        stop_distance: float | None = None,
        face: Literal["+z", "-z"] | None = None,
    ) -> Walk:
        """Have a character walk to a point, or follow an entity, until `stop` or `walk`.

        What is not given comes from its `nav_agent`; the speed is otherwise 3.5.
        """
        entity, scene = self.entity, self.entity.scene
        system = scene.world.system(NavigationSystem)
        system.walker(self._row)  # A new `nav_agent` may have a body to add.
        if (kind := self._component.type if self.component_type is Body else "2D") != "character":
            raise ValueError(f"walk_to needs a 3D character body, but {entity} has a {kind} one")
        if face not in (None, "+z", "-z"):
            raise ValueError(f"face needs '+z', '-z' or None, not {face!r}")
        if not isinstance(target, EntityHandle):
            followed, point = None, checked_point("target", target)
        elif scene.row_of(target) != self._row:
            followed, point = EntityRef(target.id), Vec3()
        else:
            raise ValueError(f"{entity} cannot walk to itself")
        amounts = _amount("speed", speed), _amount("stop_distance", stop_distance)
        return Walk(
            entity, system.walk_to(self._row, Order(followed, point, *amounts, face)).number
        )

    def stop(self) -> None:
        """Have a character stand, whether it was told to `walk` or to `walk_to`."""
        _walker(self.entity)  # So that a new `nav_agent` does not start it afterwards.
        self.walk((0, 0, 0))

    @property
    def walk_status(self) -> Literal["idle", "walking", "arrived", "blocked"]:
        """How its last `walk_to` is going."""
        return walker.status if (walker := _walker(self.entity)) else "idle"

    @property
    def path(self) -> list[Vec3]:
        """The corners that it has still to walk to, ending with its goal."""
        return list(walker.corners) if (walker := _walker(self.entity)) else []


def _walker(entity: EntityHandle) -> Walker | None:
    system = entity.scene.world.systems.get(NavigationSystem) if entity.alive else None
    if isinstance(system, NavigationSystem):
        return system.walker(entity.scene.row_of(entity))
    return None


def _amount(name: str, value: object) -> float | None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise ValueError(f"{name} needs a number from 0 up, not {value!r}")
    return None if value is None else float(value)


def draw_route(entity: Any, agent: ComponentView, gizmos: Gizmos) -> None:
    """Draw an agent's way to its target, or a red line if there is none."""
    world = entity.scene.world
    target = world.table(NavAgent).rows[row := entity.scene.row_of(entity)].target
    if target is not None and (goal := world.rows.get(target_reference(target).id)):
        if path := Navigation(entity.scene).path(entity, entity.scene.wrap(goal)):
            gizmos.line(*path, color=PATH_COLOR)
        else:
            gizmos.polyline([world.matrix(it)[:3, 3] for it in (row, goal)], color="red")
