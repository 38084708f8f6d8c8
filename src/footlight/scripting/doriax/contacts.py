"""The physics system and its events."""

from footlight.core.vectors import Vec3
from footlight.physics.components import Body, Body2D
from footlight.physics.space import PreSolveContact
from footlight.physics.system import Physics, Physics2D, PhysicsSystem
from footlight.scripting.doriax.model import (
    Class,
    Run,
    Signal,
    alias,
    event,
    method,
    parameters,
    pausing,
    value,
)
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.units import PIXELS_PER_METRE, factor

HIT_SPEED = 1.0
_PAIR = "bodyA: Body2D, shapeA: int, bodyB: Body2D, shapeB: int"
_FILTER_NOTE = "Called in each step in which two solid bodies press together; false lets them pass."

Values = tuple[object, ...]


def _contact_event(kind: type[PhysicsSystem], name: str) -> Run:
    return lambda s: getattr(s.world.system(kind).contacts, name)


def _contact(s: Session, a: int, b: int, trigger: bool) -> Values:
    system, bodies = s.world.system(Physics), s.world.table(Physics.component).rows
    solid = not trigger and a in bodies and b in bodies
    touch = system.body(a).contact(system.body(b)) if solid else None
    point, normal = (touch.point, -touch.normal) if touch else (Vec3(), Vec3())
    return s.world.ids[a], s.world.ids[b], (point, normal, trigger)


def _added(s: Session, a: int, b: int, began: bool, trigger: bool) -> Values | None:
    return _contact(s, a, b, trigger) if began else None


def _removed(s: Session, a: int, b: int, began: bool, trigger: bool) -> Values | None:
    return None if began else (s.world.ids[a], s.world.ids[b], 0, 0)


def _collision(s: Session, contact: PreSolveContact) -> Values:
    result = (
        contact.point,
        contact.point - contact.normal * contact.depth,
        contact.normal,
        contact.depth,
    )
    return s.world.ids[contact.first], s.world.ids[contact.second], Vec3(), result


def _activation(name: str, waking: bool) -> list[Signal]:
    def convert(s: Session, row: int, woke: bool) -> Values | None:
        return (s.world.ids[row],) if woke == waking else None

    return event(f"{name}(body: Body3D)", {_contact_event(Physics, "activation_changed"): convert})


def _pair(s: Session, contact: PreSolveContact) -> Values:
    return s.world.ids[contact.first], 0, s.world.ids[contact.second], 0


def _hit(s: Session, contact: PreSolveContact) -> Values | None:
    return (
        (*_pair(s, contact), contact.point, contact.normal, contact.speed)
        if contact.speed > HIT_SPEED
        else None
    )


def _manifold(s: Session, contact: PreSolveContact) -> Values:
    return *_pair(s, contact), (contact.point, contact.normal, contact.depth, contact.speed)


def _contact_2d(name: str, beginning: bool, sensing: bool) -> list[Signal]:
    def convert(s: Session, a: int, b: int, began: bool, trigger: bool) -> Values | None:
        if (began, trigger) != (beginning, sensing):
            return None
        if trigger and s.world.table(Body2D).rows.get(a, Body2D()).type != "trigger":
            a, b = b, a
        return s.world.ids[a], 0, s.world.ids[b], 0

    about = "The sensor comes first." * sensing
    return event(f"{name}({_PAIR})", {_contact_event(Physics2D, "contact_changed"): convert}, about)


def _metre(s: Session) -> float:
    return factor(s, PIXELS_PER_METRE) if s.camera2d else 1


def _set_gravity(s: Session, gravity: Vec3) -> None:
    s.scene.gravity = gravity * _metre(s)


CLASSES = (
    Class(
        "CollideShapeResult3D",
        "struct",
        "Where two bodies are about to collide.",
        [
            value("contactPointOnA: Vector3", "onA", False),
            value("contactPointOnB: Vector3", "onB", False),
            value("penetrationAxis: Vector3", "axis", False, about="From A to B."),
        ],
        fields=parameters("onA onB axis: Vector3, depth: float"),
    ),
    Class(
        "Manifold2D",
        "struct",
        "The deepest point of a 2D contact. Its normal leads from A to B.",
        [
            alias("getNormal() -> Vector2", "normal"),
            value("pointCount: int", lambda s, it: 1),
            method("getManifoldPointPosition(index: int) -> Vector2", lambda s, it, _: it.point),
            method("getManifoldPointSeparation(index: int) -> float", lambda s, it, _: -it.depth),
            method(
                "getManifoldPointNormalVelocity(index: int) -> float", lambda s, it, _: -it.speed
            ),
        ],
        fields=parameters("point normal: Vector2, depth speed: float"),
    ),
    Class(
        "Contact3D",
        "struct",
        "Where two bodies touch. A sensor's contact has no point and no normal.",
        [
            value("baseOffset: Vector3", "point", False),
            value("worldSpaceNormal: Vector3", "normal", False, about="From A to B."),
            alias("isSensor() -> bool", "sensor"),
        ],
        fields=parameters("point normal: Vector3, sensor: bool"),
    ),
    Class(
        "PhysicsSystem",
        "service",
        "`scene:getPhysicsSystem()`; in C++ also `scene->getSystem<PhysicsSystem>()`. "
        "Shape numbers are always 0.",
        [
            pausing("physics"),
            *(
                method(
                    f"loadBody{space}(entity: Entity) -> bool",
                    lambda s, id, kind=kind: s.world.get(s.row(id), kind) is not None,
                    "Whether it has one, since bodies are always loaded.",
                )
                for space, kind in (("2D", Body2D), ("3D", Body))
            ),
            value("gravity: Vector3", lambda s: s.scene.gravity / _metre(s), _set_gravity),
            method(
                "setGravity(x y z?: float)",
                lambda s, x, y, z=0: _set_gravity(s, Vec3(x, y, z)),
            ),
            event(
                "onContactAdded3D(a b: Body3D, contact: Contact3D)",
                {_contact_event(Physics, "contact_changed"): _added},
            ),
            event(
                "onContactPersisted3D(a b: Body3D, contact: Contact3D)",
                {_contact_event(Physics, "contact_persisted"): _contact},
            ),
            event(
                "onContactRemoved3D(a b: Body3D, shapeA shapeB: int)",
                {_contact_event(Physics, "contact_changed"): _removed},
            ),
            _activation("onBodyActivated3D", True),
            _activation("onBodyDeactivated3D", False),
            event(
                "shouldCollide3D(a b: Body3D, offset: Vector3, result: CollideShapeResult3D)"
                " -> bool",
                {_contact_event(Physics, "pre_solve"): _collision},
                _FILTER_NOTE + " `offset` is zero.",
            ),
            _contact_2d("beginContact2D", True, False),
            _contact_2d("endContact2D", False, False),
            _contact_2d("beginSensorContact2D", True, True),
            _contact_2d("endSensorContact2D", False, True),
            event(
                f"hitContact2D({_PAIR}, point normal: Vector2, speed: float)",
                {_contact_event(Physics2D, "hit"): _hit},
                f"They collided at over {HIT_SPEED:g} unit a second.",
            ),
            event(
                f"shouldCollide2D({_PAIR}) -> bool",
                {_contact_event(Physics2D, "pre_solve"): _pair},
                _FILTER_NOTE,
            ),
            event(
                f"preSolve2D({_PAIR}, manifold: Manifold2D) -> bool",
                {_contact_event(Physics2D, "pre_solve"): _manifold},
                _FILTER_NOTE,
            ),
        ],
    ),
)
