"""The script API of bodies, and a scene's physics queries."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, cast

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object, within_parent
from footlight.api.scene import Scene
from footlight.api.views import ComponentView
from footlight.core.kinds import Number, ValidationError, Vector
from footlight.core.vectors import Numbers, Quat, Vec2, Vec3
from footlight.physics.components import Body
from footlight.physics.layers import EVERY_LAYER
from footlight.physics.space import PhysicsBody, PreSolveContact
from footlight.physics.system import Physics, Physics2D, PhysicsSystem, angular_of
from footlight.scene.framing import current_view
from footlight.scene.runtime import STEP_SECONDS

if TYPE_CHECKING:
    from footlight.physics.dim3.character import Character

FARTHEST = 1e6
TURN_RATE = 14.0
"""A walking character's remaining turn shrinks by a factor of e this many times a second."""


@dataclass(frozen=True, slots=True)
class Hit:
    """Where a ray met a body."""

    entity: Any
    """The entity whose body was hit."""
    point: Vec3
    """In the world."""
    normal: Vec3
    """The surface's unit normal there."""
    distance: float
    """From the ray's start."""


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
        if not self._running:
            return self._component.velocity
        linear = self._body.velocities()[0]
        return linear if self.component_type is Body else Vec2(linear.x, linear.y)

    @velocity.setter
    def velocity(self, value: Numbers) -> None:
        if self._running:
            body = self._moving("velocity", "dynamic", "kinematic", "character")
            self._system.set_velocities(body, _vector("velocity", value), None)
        else:
            self.change(velocity=value)

    @property
    def angular_velocity(self) -> Any:
        """In degrees a second about each of the world's axes; in 2D, about Z."""
        if not self._running:
            return self._component.angular_velocity
        degrees = self._body.velocities()[1] * math.degrees(1)
        return degrees if self.component_type is Body else degrees.z

    @angular_velocity.setter
    def angular_velocity(self, value: Numbers | float) -> None:
        if self._running:
            body = self._moving("angular_velocity", "dynamic", "kinematic")
            self._system.set_velocities(body, None, angular_of(self._turning(value)))
        else:
            self.change(angular_velocity=value)

    @property
    def mass(self) -> Any:
        """What it weighs, whether that was given or comes from its shape."""
        return self._body.mass if self._running else self._component.mass

    @mass.setter
    def mass(self, value: float | None) -> None:
        self.change(mass=value)

    def apply_impulse(self, impulse: Numbers, at: Numbers | None = None) -> None:
        """Change its momentum at once, through its centre or at a point of the world."""
        self._push(_vector("impulse", impulse), Vec3(), at, as_impulse=True)

    def apply_force(self, force: Numbers, at: Numbers | None = None) -> None:
        """Push it for this frame, or from `on_fixed_update` for this step."""
        self._push(_vector("force", force), Vec3(), at, as_impulse=False)

    def apply_angular_impulse(self, impulse: Numbers | float) -> None:
        """Change its angular momentum at once."""
        self._push(Vec3(), self._turning(impulse), None, as_impulse=True)

    def apply_torque(self, torque: Numbers | float) -> None:
        """Turn it for this frame, or from `on_fixed_update` for this step."""
        self._push(Vec3(), self._turning(torque), None, as_impulse=False)

    @property
    def touching(self) -> list[Any]:
        """The entities that it is in contact with, or overlaps if either is a trigger."""
        return [self.entity.scene.wrap(other.row) for other in self._body.touching]

    @property
    def contacts(self) -> list[Contact]:
        """A contact for each solid body that it touches."""
        self._system.require_idle()
        body, wrap = self._body, self.entity.scene.wrap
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
        wanted, world = _vector("velocity", velocity), self._world
        if len(velocity) == 2:
            right = Vec3(*current_view(world, (1, 1)).matrix[0, :3]).replace(y=0).normalized()
            wanted = right * wanted.x + Vec3(0, 1, 0).cross(right) * wanted.y
        character.target_velocity = wanted = wanted.replace(y=0)
        if face not in (None, "+z", "-z"):
            raise ValueError(f"face needs '+z', '-z' or None, not {face!r}")
        if face and wanted and isinstance(entity, Object):
            ahead = within_parent(entity, entity.world_position + wanted) - entity.position
            goal = Quat.facing((ahead if face == "-z" else -ahead).replace(y=0))
            share = 1 - math.exp(-TURN_RATE * self._system.seconds)
            entity.orientation = entity.orientation.slerp(goal, share)

    def jump(self, height: float = 1.0, *, in_air: bool = False) -> bool:
        """Have a character jump so high, if it stands or just stood; tell whether it did."""
        gravity, height = self._world.environment.gravity, _distance("height", height)
        return self._character("jump").jump(height, gravity, STEP_SECONDS, in_air=in_air)

    @property
    def _running(self) -> bool:
        return bool(self._row) and self._system_type in self._world.systems

    @property
    def _system(self) -> PhysicsSystem:
        return self._world.system(self._system_type)

    @property
    def _body(self) -> PhysicsBody:
        self._component  # noqa: B018  Raises if there is none.
        return self._system.body(self._row)

    def _moving(self, what: str, *types: str) -> PhysicsBody:
        if (actual := self._component.type) not in types:
            raise ValueError(
                f"{what} needs a {' or '.join(types)} body, but {self.entity} has a {actual} one"
            )
        self._system.require_idle()
        return self._body

    def _character(self, what: str) -> "Character":
        return cast("Character", self._moving(what, "character"))

    def _turning(self, value: Any) -> Vec3:
        return _vector("a turn", value if self.component_type is Body else (0, 0, value))

    def _push(self, linear: Vec3, angular: Vec3, at: Numbers | None, *, as_impulse: bool) -> None:
        body = self._moving("a force or impulse", "dynamic", "character")
        if at is not None:
            self._system.sync()
        point = None if at is None else _vector("at", at)
        if as_impulse:
            body.push(linear, angular, point, as_impulse=True)
        else:
            self._system.apply_force(body, linear, angular, point)


class Body2DHandle(BodyHandle):
    """An entity's `body2d`. Its vectors have two numbers, and its turns one."""

    __slots__ = ()
    _system_type = Physics2D


class PhysicsQueries(Scene):
    """The physics queries of `Scene`. A point of two numbers queries the 2D bodies."""

    def raycast(
        self,
        start: Numbers,
        direction: Numbers,
        distance: float = FARTHEST,
        *,
        layers: str | Iterable[str] | None = None,
        ignore: EntityHandle | None = None,
        triggers: bool = False,
    ) -> Hit | None:
        """Return the first body along a ray. One that holds `start` is hit at distance 0."""
        system = self._system_type(start)
        way, space = _vector("direction", direction).normalized(), system.space()
        if not way:
            raise ValueError("a ray needs a direction that is not zero")
        row = self.row_of(ignore)
        ignored = system.body(row) if self.world.get(row, system.component) else None
        ray = _vector("start", start), way, _distance("distance", min(distance, FARTHEST))
        bits = _bits(system, layers)
        touch = space.raycast(*ray, bits, triggers, ignored) if space else None
        return None if touch is None else Hit(self.wrap(touch.row), *touch[1:])

    def overlap(
        self,
        center: Numbers,
        radius: float,
        *,
        layers: str | Iterable[str] | None = None,
        triggers: bool = False,
    ) -> list[Any]:
        """Return the entities whose bodies reach into a sphere, oldest first."""
        system = self._system_type(center)
        space, ball = system.space(), (_vector("center", center), _distance("radius", radius))
        bits = _bits(system, layers)
        rows = space.overlap(*ball, bits, triggers) if space else []
        return [self.wrap(row) for row in sorted(rows, key=self.world.ids.__getitem__)]

    def filter_contacts(self, allow: Callable[[Any, Any, Vec3], object] | None) -> None:
        """Ask a function in each step about each pair of solid bodies that press together.

        It gets both entities and the normal from the first to the second, and returns False to
        let them pass through each other. It replaces the last such function.
        """

        def ask(contact: PreSolveContact) -> None:
            result = allow and allow(
                self.wrap(contact.first), self.wrap(contact.second), contact.normal
            )
            contact.allowed &= result is None or bool(result)

        for system in map(self.world.system, (Physics, Physics2D)):
            system.contacts.pre_solve.on_error = self.events.update.on_error
            system.contacts.pre_solve.remove(self)
            system.refilter()
            if allow is not None:
                system.contacts.pre_solve.add(ask, self)

    def _system_type(self, point: Numbers) -> PhysicsSystem:
        return self.world.system(Physics2D if len(point) == 2 else Physics)


def _bits(system: PhysicsSystem, layers: str | Iterable[str] | None) -> int:
    if layers is None:
        return EVERY_LAYER
    return system.layers.of_query([layers] if isinstance(layers, str) else layers)


def _vector(name: str, value: Any) -> Vec3:
    try:
        flat = hasattr(value, "__len__") and len(value) == 2
        return cast("Vec3", Vector(Vec3, 2 if flat else 3).convert(value))
    except ValidationError as invalid:
        raise ValueError(f"{name} {invalid}") from None


def _distance(name: str, value: float) -> float:
    try:
        return Number(low=0, high=FARTHEST).convert(value)
    except ValidationError as invalid:
        raise ValueError(f"{name} {invalid}") from None
