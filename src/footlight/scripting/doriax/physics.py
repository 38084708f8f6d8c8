"""Bodies. As in Doriax, they turn in radians a second."""

import math
from collections.abc import Callable
from typing import Any, cast

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.core.vectors import Quat, Vec2, Vec3
from footlight.physics.api import Body2DHandle, BodyHandle
from footlight.physics.components import Body, Body2D, Shape
from footlight.scripting.doriax.filters import category_of, layer_of
from footlight.scripting.doriax.model import (
    Class,
    Function,
    Run,
    enum,
    method,
    parameters,
    value,
)
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.units import DENSITY_2D, PIXELS_PER_METRE, factor, scaled

_TYPES = ("static", "kinematic", "dynamic")
_DEGREES = math.degrees(1)


def _present(s: Session, body: BodyHandle) -> BodyHandle:
    """Return the body, which is made, static, if the entity has none."""
    if not body:
        body.entity.set(body.component_type().changed(type="static"))
        if s.settings.doriax and isinstance(body, Body2DHandle):
            body.density = 1 / DENSITY_2D
    return body


def _field(declaration: str, name: str) -> list[Function]:
    return value(declaration, name, lambda s, body, new: setattr(_present(s, body), name, new))


def _type(s: Session, body: BodyHandle) -> int:
    if body.type == "trigger":
        return int(s.note(body.entity).get("body type", 0))
    return _TYPES.index("kinematic" if body.type == "character" else body.type)


def _set_type(s: Session, body: BodyHandle, number: int) -> None:
    s.note(body.entity)["body type"] = number
    if _present(s, body).type != "trigger":
        body.type = _TYPES[number]


def _is_sensor(s: Session, body: BodyHandle) -> bool:
    return bool(body.type == "trigger")


def _set_sensor(s: Session, body: BodyHandle, sensor: bool) -> None:
    s.note(body.entity)["body type"] = number = _type(s, _present(s, body))
    body.type = "trigger" if sensor else _TYPES[number]


class _Drift:
    """Moves a trigger, which has no velocity of its own, as Doriax moves a kinematic sensor."""

    def __init__(self, s: Session, body: BodyHandle) -> None:
        self._session, self._body, self._steps = s, body, s.world.events.fixed_update
        self.velocity = Vec3()
        self._steps.add(self._step, self)

    def _step(self, dt: float) -> None:
        body = self._body
        if body and body.type == "trigger" and body.enabled and not self._session.paused("physics"):
            _placed(body).world_position += self.velocity * dt

    def close(self) -> None:
        self._steps.remove(self)


def _velocity(s: Session, body: BodyHandle) -> Any:
    drift = s.note(body.entity).get(_Drift) if body.type == "trigger" else None
    return drift.velocity if drift else body.velocity


def _set_velocity(s: Session, body: BodyHandle, velocity: Any) -> None:
    if body.type not in ("static", "trigger"):
        body.velocity = velocity
    elif body.type == "trigger" and (note := s.note(body.entity)).get("body type") != 0:
        note[_Drift] = drift = note.get(_Drift) or _Drift(s, body)
        drift.velocity = Vec3(*(*velocity, 0)[:3])


def _set_spin(s: Session, body: BodyHandle, spin: Any) -> None:
    if body.type in ("dynamic", "kinematic"):
        body.angular_velocity = spin * _DEGREES


def _push(name: str, vectors: int = 2) -> Run:
    """Return a push that does nothing to a body that cannot be pushed, as in Doriax."""

    def push(s: Session, body: BodyHandle, *given: object) -> None:
        if body.type in ("dynamic", "character"):
            getattr(body, name)(*given[:vectors])

    return push


def _twist(name: str) -> Run:
    """Like `_push`, for a 2D body, whose lever is in metres in Doriax and in pixels here."""
    push = _push(name)
    return lambda s, body, amount, *_: push(s, body, amount * factor(s, PIXELS_PER_METRE))


def _common(vector: str, spin: str) -> list[list[Function]]:
    return [
        value("type: BodyType", _type, _set_type),
        value("sensor: bool", _is_sensor, _set_sensor),
        value(f"linearVelocity: {vector}", _velocity, _set_velocity),
        value(f"angularVelocity: {spin}", lambda s, b: b.angular_velocity / _DEGREES, _set_spin),
        _field("enabled: bool", "enabled"),
        _field("linearDamping: float", "damping"),
        _field("angularDamping: float", "angular_damping"),
        value(
            "categoryBitsFilter: int",
            lambda s, body: category_of(body.layer),
            lambda s, body, bits: setattr(_present(s, body), "layer", layer_of(bits)),
            "The layer `category_N`; 1 is `default`.",
        ),
        method("getCategoryBitsFilter(shape: int) -> int", lambda s, b, _: category_of(b.layer)),
        method("load()", lambda s, body: _present(s, body)),
        method("getAttachedObject() -> Object", lambda s, body: body.entity),
    ]


def _solid(signature: str, shape: str, size: Callable[..., tuple[float, ...]]) -> list[Function]:
    def add(s: Session, body: BodyHandle, center: Vec3, turn: Quat, *measures: float) -> int:
        piece = {
            "shape": shape,
            "size": size(*measures),
            "center": center,
            "rotation": turn.euler(),
        }
        body.shapes = [*_present(s, body).shapes, Shape().changed(**piece)]
        return len(body.shapes) - 1

    name = f"create{shape.title()}Shape"
    return [
        *method(f"{name}({signature}) -> int", lambda s, b, *m: add(s, b, Vec3(), Quat(), *m)),
        *method(f"{name}(position: Vector3, rotation: Quaternion, {signature}) -> int", add),
    ]


def _reshape(s: Session, body: BodyHandle, **shape: object) -> int:
    _present(s, body).change(**shape)
    return 0


def _allow(s: Session, body: BodyHandle, *free: bool) -> None:
    locks = ([axis for axis, on in zip("xyz", free[at:], strict=False) if not on] for at in (0, 3))
    _present(s, body).change(lock_position=next(locks), lock_rotation=next(locks))


def _placed(body: BodyHandle) -> Object:
    scene: Any = body.entity.scene
    return cast("Object", scene.wrap(scene.row_of(body.entity), Object))


def _turn_to(s: Session, body: BodyHandle, turn: Quat) -> None:
    it = _placed(body)
    it.orientation = it.orientation * it.world_orientation.inverse() * turn


def _activate(body: BodyHandle, active: bool) -> None:
    if body.type == "trigger":
        body.enabled = active
    elif not active and body.type in ("dynamic", "kinematic"):
        body.velocity = body.angular_velocity = Vec3()


def _move_2d(s: Session, body: BodyHandle, point: Vec2) -> None:
    it = _placed(body)
    it.world_position = Vec3(*point, it.world_position.z)


def _corners(body: Body2D) -> list[Vec2]:
    """Return the corners of its polygon or box; a round shape has none."""
    if body.points or body.shape != "box":
        return list(body.points)
    (x, y), (width, height) = body.center or (0, 0), body.size or (1, 1)
    signs = (-1, -1), (1, -1), (1, 1), (-1, 1)
    return [Vec2(x + across * width / 2, y + up * height / 2) for across, up in signs]


def _body2d(s: Session, id: int) -> Body2D:
    return s.wrap(id, EntityHandle).get(Body2D) or Body2D()


def _shape(s: Session, it: EntityHandle, index: int) -> tuple[object, ...]:
    body = _body2d(s, it.id)
    if corners := _corners(body):
        low, high = (Vec2(*map(end, zip(*corners, strict=True))) for end in (min, max))
        return it.id, low, high, 0, len(corners)
    center = body.center or Vec2(0, 0)
    return it.id, center, center, min(body.size or (1, 1)) / 2, 0


def _body(s: Session, id: int) -> BodyHandle:
    return BodyHandle(s.wrap(id, EntityHandle), Body)


CLASSES = (
    enum("BodyType", "How a body moves.", "STATIC KINEMATIC DYNAMIC"),
    Class(
        "Body3D",
        "handle",
        "An entity's `body`. Setting anything on an entity without one gives it a static one.",
        [
            *_common("Vector3", "Vector3"),
            _field("mass: float", "mass"),
            _field("shapeDensity: float", "density"),
            method("setIsSensor(sensor: bool)", _set_sensor),
            method("setLinearVelocityClamped(velocity: Vector3)", _set_velocity),
            method("setAngularVelocityClamped(velocity: Vector3)", _set_spin),
            value(
                "position: Vector3",
                lambda s, body: _placed(body).world_position,
                lambda s, body, point: setattr(_placed(body), "world_position", point),
                "In the world. Setting it teleports.",
            ),
            value("rotation: Quaternion", lambda s, b: _placed(b).world_orientation, _turn_to),
            _field("gravityFactor: float", "gravity_scale"),
            _field("friction: float", "friction"),
            _field("restitution: float", "bounce"),
            method("setAllowedDOFs(x y z aboutX aboutY aboutZ: bool)", _allow),
            method(
                "setAllowSleeping(allowed: bool)",
                lambda s, body, allowed: None,
                "Changes nothing: a resting body keeps its contacts anyway.",
            ),
            method("activate()", lambda s, body: _activate(body, True)),
            method(
                "deactivate()",
                lambda s, body: _activate(body, False),
                "A sensor notices nothing until it is activated. Another body comes to rest.",
            ),
            method("walk(velocity: Vector3)", "walk", "For a `character`, until told otherwise."),
            method("jump(height: float) -> bool", "jump", "Whether the character could."),
            method("isGrounded() -> bool", lambda s, body: body.grounded),
            method("applyForce(force point?: Vector3)", _push("apply_force")),
            method("applyImpulse(impulse point?: Vector3)", _push("apply_impulse")),
            method("applyTorque(torque: Vector3)", _push("apply_torque")),
            method("applyAngularImpulse(impulse: Vector3)", _push("apply_angular_impulse")),
            _solid("width height depth: float", "box", lambda *size: size),
            _solid("radius: float", "sphere", lambda r: (2 * r,) * 3),
            _solid("halfHeight radius: float", "capsule", lambda h, r: (2 * r, 2 * (h + r), 2 * r)),
            _solid("halfHeight radius: float", "cylinder", lambda h, r: (2 * r, 2 * h, 2 * r)),
            method("createConvexHullShape() -> int", lambda s, b: _reshape(s, b, shape="hull")),
            method("createMeshShape() -> int", lambda s, b: _reshape(s, b, shape="mesh")),
        ],
        base="EntityHandle",
        needs=(Body,),
        find=_body,
        make=lambda s: Object(body="static"),
    ),
    Class(
        "Body2D",
        "handle",
        "An entity's `body2d`, which has one shape.",
        [
            *_common("Vector2", "float"),
            scaled("mass: float", "mass", PIXELS_PER_METRE, _present),
            scaled("shapeDensity: float", "density", DENSITY_2D, _present),
            value(
                "position: Vector2",
                lambda s, b: _placed(b).world_position,
                _move_2d,
                "In the world.",
            ),
            _field("gravityScale: float", "gravity_scale"),
            _field("shapeFriction: float", "friction"),
            _field("shapeRestitution: float", "bounce"),
            _field("fixedRotation: bool", "lock_rotation"),
            method("walk(speed: float)", "walk", "For a `character`, until told otherwise."),
            method("jump(height: float) -> bool", "jump", "Whether the character could."),
            method("drop() -> bool", "drop", "Through a one-way platform, if it stands on one."),
            method("isGrounded() -> bool", lambda s, body: body.grounded),
            *(
                method(f"setShape{kind}Events(sent: bool)", lambda *_: None, "They always are.")
                for kind in ("Contact", "Sensor", "PreSolve", "EnableHit")
            ),
            method("applyForce(force point: Vector2, wake?: bool)", _push("apply_force")),
            method("applyForceToCenter(force: Vector2, wake?: bool)", _push("apply_force", 1)),
            method("applyTorque(torque: float, wake?: bool)", _twist("apply_torque")),
            method(
                "applyLinearImpulse(impulse point: Vector2, wake?: bool)", _push("apply_impulse")
            ),
            method(
                "applyLinearImpulseToCenter(impulse: Vector2, wake?: bool)",
                _push("apply_impulse", 1),
            ),
            method(
                "applyAngularImpulse(impulse: float, wake?: bool)",
                _twist("apply_angular_impulse"),
            ),
            method(
                "createBoxShape(width height: float) -> int",
                lambda s, b, w, h: _reshape(s, b, shape="box", size=(w, h), center=(w / 2, h / 2)),
                "With a corner at the entity's origin.",
            ),
            method(
                "createCenteredBoxShape(width height: float) -> int",
                lambda s, b, *size: _reshape(s, b, shape="box", size=size, center=(0, 0)),
            ),
            method(
                "createCircleShape(center: Vector2, radius: float) -> int",
                lambda s, b, at, radius: _reshape(s, b, shape="circle", size=2 * radius, center=at),
            ),
        ],
        base="EntityHandle",
        needs=(Body2D,),
        find=lambda s, id: Body2DHandle(s.wrap(id, EntityHandle), Body2D),
        make=lambda s: Object(
            body2d={"type": "static", "density": Body2D.density / factor(s, DENSITY_2D)}
        ),
    ),
    Class(
        "Body3DComponent",
        "component",
        "Its fields can only be read.",
        [value("type: BodyType", _type), value("sensor: bool", _is_sensor)],
        needs=(Body,),
        find=_body,
    ),
    Class(
        "Shape2D",
        "struct",
        "A polygon within the box from A to B, or a circle around A. C++ has `vertices` too.",
        [
            method(
                "getVertex(index: int) -> Vector2",
                lambda s, shape, at: _corners(_body2d(s, shape.entity))[at],
            )
        ],
        fields=parameters(
            "entity: Entity, pointA pointB: Vector2, radius: float, numVertices: int"
        ),
        lists={"vertices": ("numVertices", "getVertex")},
    ),
    Class(
        "Body2DComponent",
        "component",
        "Its fields can only be read. C++ has the list `shapes` too.",
        [
            value("body: Entity", lambda s, it: it),
            value("numShapes: int", lambda s, it: 1),
            method("getShape(index: int) -> Shape2D", _shape),
        ],
        needs=(Body2D,),
        lists={"shapes": ("numShapes", "getShape")},
    ),
)
