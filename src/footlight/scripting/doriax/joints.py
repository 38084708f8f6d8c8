"""Joints and vehicles. As in Doriax, anchors and axes are in the world."""

from typing import Any

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.core.data import EntityRef
from footlight.core.matrices import affine_inverse, transform_points
from footlight.core.vectors import Vec3
from footlight.physics.joints.api import JointHandle
from footlight.physics.joints.component import Joint
from footlight.physics.joints.ends import pose_of
from footlight.physics.vehicles.api import VehicleHandle
from footlight.physics.vehicles.components import Vehicle
from footlight.scripting.doriax.model import Class, Function, Signal, event, method, value
from footlight.scripting.doriax.session import Session


def _within(s: Session, row: int, point: Any) -> Vec3:
    return Vec3(*transform_points(affine_inverse(s.world.matrix(row)), [tuple(Vec3(*point))])[0])


def _origin(s: Session, id: int) -> Vec3:
    return Vec3(*s.world.matrix(s.row(id))[:3, 3])


def _join(
    s: Session,
    joint: JointHandle,
    type: str,
    a: int,
    b: int,
    at: Any = None,
    axis: Any = (0, 1, 0),
    **fields: Any,
) -> None:
    """Make a joint that holds `b` to `a`, or to the world if that is NULL_ENTITY."""
    row = s.scene.row_of(joint.entity)
    fields |= {"type": type, "other": EntityRef(a) if a else None, "body": EntityRef(b)}
    fields["anchor"] = _within(s, row, _origin(s, b) if at is None else at)
    fields["axis"] = pose_of(s.world, row, planar=False).orientation.inverse() * Vec3(*axis)
    joint.entity.remove(Joint)
    joint.entity.set(Joint().changed(**fields))


def _distance(
    s: Session,
    joint: JointHandle,
    a: int,
    b: int,
    on_a: Any = None,
    on_b: Any = None,
    rope: bool = False,
) -> None:
    on_a = Vec3(*on_a) if on_a is not None else _origin(s, a) if a else Vec3()
    length = (on_a - (_origin(s, b) if on_b is None else Vec3(*on_b))).length()
    far = _within(s, a and s.row(a), on_a)
    _join(s, joint, "rope", a, b, on_b, other_anchor=far, limits=(0 if rope else length, length))


def _typed(type: str) -> Any:
    return lambda s, joint, a, b, *given: _join(s, joint, type, a, b, *given[:2])


def _joint(name: str, members: list[list[Function]]) -> Class:
    common: list[list[Function] | list[Signal]] = [
        method("setDistanceJoint(bodyA bodyB: Entity)", _distance),
        value("position: float", "position", False, "In degrees or units."),
        value("force: float", "force", False),
        value("torque: float", "torque", False),
        event("onBreak()", "joint_break"),
    ]
    return Class(
        name,
        "handle",
        "An entity's `joint`. `bodyA` may be `NULL_ENTITY`, for the world. "
        "`Component` sets its limits, motor and the rest.",
        [*members, *common],
        base="EntityHandle",
        needs=(Joint,),
        find=lambda s, id: JointHandle(s.wrap(id, EntityHandle), Joint),
        make=lambda s: EntityHandle(),
    )


_PAIR = "bodyA bodyB: Entity"
CLASSES = (
    _joint(
        "Joint3D",
        [
            method(f"setFixedJoint({_PAIR})", _typed("fixed")),
            method(f"setPointJoint({_PAIR}, worldAnchor: Vector3)", _typed("ball")),
            method(f"setHingeJoint({_PAIR}, worldAnchor axis normal?: Vector3)", _typed("hinge")),
            method(
                f"setPrismaticJoint({_PAIR}, sliderAxis: Vector3, limitsMin limitsMax: float)",
                lambda s, j, a, b, axis, *ends: _join(
                    s, j, "slider", a, b, None, axis, limits=ends
                ),
            ),
            method(
                f"setDistanceJoint({_PAIR}, worldAnchorOnBodyA worldAnchorOnBodyB: Vector3)",
                _distance,
            ),
        ],
    ),
    _joint(
        "Joint2D",
        [
            method(f"setWeldJoint({_PAIR}, worldAnchor: Vector2)", _typed("fixed")),
            method(f"setRevoluteJoint({_PAIR}, worldAnchor: Vector2)", _typed("hinge")),
            method(f"setPrismaticJoint({_PAIR}, worldAnchor worldAxis: Vector2)", _typed("slider")),
            method(
                f"setDistanceJoint({_PAIR}, worldAnchorOnBodyA worldAnchorOnBodyB: Vector2, "
                "rope: bool)",
                _distance,
            ),
        ],
    ),
    Class(
        "Vehicle",
        "handle",
        "An entity's `vehicle`. `Component` sets its tuning.",
        [
            *(value(f"{name}: float", name) for name in ("throttle", "steering", "brake")),
            value("handbrake: bool", "handbrake"),
            value("speed: float", "speed", False),
            value("slip: float", "slip", False),
            value("grounded: bool", "grounded", False),
        ],
        base="EntityHandle",
        needs=(Vehicle,),
        find=lambda s, id: VehicleHandle(s.wrap(id, EntityHandle), Vehicle),
        make=lambda s: Object(body="dynamic", vehicle={}),
    ),
)
