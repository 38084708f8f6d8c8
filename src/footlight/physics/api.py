"""The script API of bodies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal, cast

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object, within_parent
from footlight.api.views import ComponentView
from footlight.core._native import convert, ready_body
from footlight.core.vectors import Numbers, Quat, Vec2, Vec3
from footlight.physics.arguments import TRIPLE_RULE, checked_distance, checked_vector
from footlight.physics.characters import CharacterBody
from footlight.physics.components import Body
from footlight.physics.forces import ZERO
from footlight.physics.space import DYNAMIC, PhysicsBody
from footlight.physics.system import Physics, Physics2D, PhysicsSystem, angular_of
from footlight.scene.cameras import main_camera
from footlight.scene.components import CameraComponent
from footlight.scene.framing import current_view
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.view import View
from footlight.scene.world import World

if TYPE_CHECKING:
    from footlight.physics.dim2.character import Character2D

TURN_RATE = 14.0
"""A walking character's remaining turn shrinks by a factor of e this many times a second."""
_TYPES = {
    "velocity": ("dynamic", "kinematic", "character"),
    "angular_velocity": ("dynamic", "kinematic"),
    "a force or impulse": ("dynamic", "character"),
    **dict.fromkeys(("walk", "jump", "drop", "ground", "grounded"), ("character",)),
}
"""The types of body that each thing needs."""


@dataclass(frozen=True, slots=True)
class Contact:
    """Where a body presses on `other`, whose surface faces along `normal`."""

    other: Any
    """The entity that it touches."""
    point: Vec3
    """In the world."""
    normal: Vec3
    """A unit vector out of `other`."""
    impulse: float
    """Given in the last step."""


class BodyHandle(ComponentView):
    """An entity's `body`. The component's fields are attributes of it too."""

    __slots__ = ()
    _system_type: ClassVar[type[PhysicsSystem]] = Physics

    @property
    def velocity(self) -> Any:
        """In units a second. A character's is relative to what it stands on."""
        if (body := ready_body(self.entity, self._system_type) or self._find()) is None:
            return self._component.velocity
        linear = body.linear_velocity()
        return (
            linear
            if isinstance(body.component, Body)
            else tuple.__new__(Vec2, (linear.x, linear.y))
        )

    @velocity.setter
    def velocity(self, value: Numbers) -> None:
        if (body := ready_body(self.entity, self._system_type) or self._find()) is None:
            self.change(velocity=value)
        elif body.kind == DYNAMIC and not body.system.solving:
            if (triple := convert(TRIPLE_RULE, value)) is NotImplemented:
                body.set_velocities(checked_vector("velocity", value), None)
            else:
                body.set_linear_velocity(triple)
        else:
            system = require_type(self.entity, body, "velocity")
            system.driver.set_velocities(body, checked_vector("velocity", value), None)

    @property
    def angular_velocity(self) -> Any:
        """In degrees a second about each of the world's axes; in 2D, about Z."""
        if (body := ready_body(self.entity, self._system_type) or self._find()) is None:
            return self._component.angular_velocity
        degrees = body.angular_velocity() * math.degrees(1)
        return degrees if self.component_type is Body else degrees.z

    @angular_velocity.setter
    def angular_velocity(self, value: Numbers | float) -> None:
        if (body := ready_body(self.entity, self._system_type) or self._find()) is None:
            self.change(angular_velocity=value)
        else:
            system = require_type(self.entity, body, "angular_velocity")
            system.driver.set_velocities(body, None, angular_of(self._turning(value)))

    @property
    def mass(self) -> Any:
        """What it weighs, whether that was given or comes from its shape."""
        return (self._find() or self._component).mass

    @mass.setter
    def mass(self, value: float | None) -> None:
        self.change(mass=value)

    def apply_impulse(self, impulse: Numbers, at: Numbers | None = None) -> None:
        """Change its momentum at once, through its centre or at a point of the world."""
        self._push(checked_vector("impulse", impulse), ZERO, at, as_impulse=True)

    def apply_force(self, force: Numbers, at: Numbers | None = None) -> None:
        """Push it for this frame, or from `on_fixed_update` for this step."""
        self._push(checked_vector("force", force), ZERO, at, as_impulse=False)

    def apply_angular_impulse(self, impulse: Numbers | float) -> None:
        """Change its angular momentum at once."""
        self._push(ZERO, self._turning(impulse), None, as_impulse=True)

    def apply_torque(self, torque: Numbers | float) -> None:
        """Turn it for this frame, or from `on_fixed_update` for this step."""
        self._push(ZERO, self._turning(torque), None, as_impulse=False)

    @property
    def touching(self) -> list[Any]:
        """The entities that it is in contact with, or overlaps if either is a trigger."""
        return [self.entity.scene.wrap(other.row) for other in self._body().touching]

    @property
    def contacts(self) -> list[Contact]:
        """A contact for each solid body that it touches."""
        body, wrap = self._body(), self.entity.scene.wrap
        body.system.require_idle()
        touches = (body.contact(other) for other, trigger in body.touching.items() if not trigger)
        return [Contact(wrap(touch.row), *touch[1:]) for touch in touches if touch]

    @property
    def grounded(self) -> bool:
        """Whether a character stands on something."""
        return self._character("grounded").ground is not None

    @property
    def ground(self) -> Any:
        """The entity that a character stands on, or None."""
        ground = self._character("ground").ground
        return None if ground is None else self.entity.scene.wrap(ground.row)

    def walk(self, velocity: Sequence[float], face: Literal["+z", "-z"] | None = None) -> None:
        """Have a character head for this velocity until told otherwise.

        Two numbers are right and ahead as the camera sees it; three are in the world's axes.
        `face` turns that side of it, a little each call, the way it walks: glTF's front is "+z".
        """
        character, entity = self._character("walk"), self.entity
        wanted, system = checked_vector("velocity", velocity), character.system
        if len(velocity) == 2:
            right = _right_in_view(system.world)
            wanted = right * wanted.x + Vec3(0, 1, 0).cross(right) * wanted.y
        character.target_velocity = wanted = wanted.replace(y=0)
        character.navigating = False
        if face not in (None, "+z", "-z"):
            raise ValueError(f"face needs '+z', '-z' or None, not {face!r}")
        if face and wanted and isinstance(entity, Object):
            ahead = within_parent(entity, entity.world_position + wanted) - entity.position
            goal = Quat.facing((ahead if face == "-z" else -ahead).replace(y=0))
            share = 1 - math.exp(-TURN_RATE * system.driver.seconds)
            entity.orientation = entity.orientation.slerp(goal, share)

    def jump(self, height: float = 1.0, *, in_air: bool = False) -> bool:
        """Have a character jump so high, if it stands or just stood; tell whether it did."""
        gravity, height = self._world.environment.gravity, checked_distance("height", height)
        return self._character("jump").jump(height, gravity, STEP_SECONDS, in_air=in_air)

    def _find(self) -> PhysicsBody | None:
        """Return its body, or None if it has none or the scene is not running."""
        running = self._row and self._system_type in self._world.systems
        return self._world.system(self._system_type).find(self._row) if running else None

    def _body(self) -> PhysicsBody:
        body: PhysicsBody | None = ready_body(self.entity, self._system_type)
        if body is None:
            self._component  # noqa: B018  Raises if there is none.
            return self._world.system(self._system_type).body(self._row)
        return body

    def _character(self, what: str) -> CharacterBody:
        require_type(self.entity, body := self._body(), what)
        return cast("CharacterBody", body)

    def _turning(self, value: Any) -> Vec3:
        return checked_vector("a turn", value if self.component_type is Body else (0, 0, value))

    def _push(self, linear: Vec3, angular: Vec3, at: Numbers | None, *, as_impulse: bool) -> None:
        system = require_type(self.entity, body := self._body(), "a force or impulse")
        if at is not None:
            system.sync()
        point = None if at is None else checked_vector("at", at)
        if as_impulse:
            body.push(linear, angular, point, as_impulse=True)
        else:
            system.driver.apply_force(body, linear, angular, point)


class Body2DHandle(BodyHandle):
    """An entity's `body2d`. Its vectors have two numbers, and its turns one."""

    __slots__ = ()
    _system_type = Physics2D

    def walk(
        self, velocity: float | Sequence[float], face: Literal["+z", "-z"] | None = None
    ) -> None:
        """Have a character head for this speed along X until told otherwise.

        Of a vector, only x counts. `face` turns that side of a model the way it walks.
        """
        flat = (velocity, 0) if isinstance(velocity, Real) else velocity
        super().walk((checked_vector("velocity", flat).x, 0, 0), face)

    def drop(self) -> bool:
        """Have a character fall through the one-way platform under it; tell whether it did."""
        return cast("Character2D", self._character("drop")).drop()


def require_type(entity: EntityHandle, body: PhysicsBody, what: str) -> PhysicsSystem:
    """Return a body's system, if the body's type allows this and no step is being solved."""
    if (actual := body.component.type) not in _TYPES[what]:
        types = " or ".join(_TYPES[what])
        raise ValueError(f"{what} needs a {types} body, but {entity} has a {actual} one")
    if (system := body.system).solving:
        system.require_idle()
    return system


def _right_in_view(world: World) -> Vec3:
    """Return the level direction that is to the right as the main camera sees it."""
    if row := main_camera(world):
        return _right_of(world.store.matrix(row), world.table(CameraComponent).rows[row].target)
    return Vec3(*current_view(world, (1, 1)).matrix[0, :3]).replace(y=0).normalized()


@lru_cache(1)
def _right_of(matrix: tuple[float, ...], target: Vec3 | None) -> Vec3:
    view = View.from_matrix(CameraComponent(target=target), matrix, (1, 1))
    return Vec3(*view.matrix[0, :3]).replace(y=0).normalized()
