"""The math types. Each language has its own, for speed; the tests check both against this list."""

from footlight.scripting.doriax.model import Class, Function, enum, method, parameters

_OPERATORS = "Has `+ - ==`, negation, `/` by a number, and `*` by a number or part by part."


def _vector(name: str) -> list[list[Function]]:
    return [
        method("length() -> float"),
        method("squaredLength() -> float"),
        method(f"normalize() -> {name}", about="Makes it 1 long, in place."),
        method(f"normalized() -> {name}"),
        method(f"dotProduct(other: {name}) -> float"),
        method(f"distance(other: {name}) -> float"),
        method(f"squaredDistance(other: {name}) -> float"),
        method("toString() -> string"),
    ]


VALUE_CONSTANTS = {
    "Vector2": ("ZERO", "UNIT_X", "UNIT_Y", "UNIT_SCALE"),
    "Vector3": ("ZERO", "UNIT_X", "UNIT_Y", "UNIT_Z", "UNIT_SCALE"),
    "Vector4": ("ZERO", "UNIT_X", "UNIT_Y", "UNIT_Z", "UNIT_W", "UNIT_SCALE"),
    "Quaternion": ("IDENTITY",),
}

CLASSES = (
    enum("RotationOrder", "`ZYX` is qz·qy·qx, so X acts first.", "XYZ XZY YXZ YZX ZXY ZYX"),
    Class("Vector2", "math", _OPERATORS, _vector("Vector2"), fields=parameters("x y: float")),
    Class(
        "Vector3",
        "math",
        _OPERATORS,
        [
            *_vector("Vector3"),
            method("crossProduct(other: Vector3) -> Vector3"),
            method("reflect(normal: Vector3) -> Vector3"),
        ],
        fields=parameters("x y z: float"),
    ),
    Class("Vector4", "math", _OPERATORS, _vector("Vector4"), fields=parameters("x y z w: float")),
    Class(
        "Quaternion",
        "math",
        "A rotation. `a * b` turns by b and then by a; `a * vector` turns the vector.",
        [
            method(
                "new(x y z: float, order?: RotationOrder) -> Quaternion",
                about="Degrees. Only C++ takes an order here.",
            ),
            method("new(angle: float, axis: Vector3) -> Quaternion"),
            method("fromEulerAngles(x y z: float, order?: RotationOrder)"),
            method("fromAngleAxis(angle: float, axis: Vector3)"),
            method("getEulerAngles(order?: RotationOrder) -> Vector3"),
            method("inverse() -> Quaternion"),
            method("normalize() -> Quaternion"),
            method("normalized() -> Quaternion"),
            method("dot(other: Quaternion) -> float"),
            method("xAxis() -> Vector3"),
            method("yAxis() -> Vector3"),
            method("zAxis() -> Vector3"),
            method("toString() -> string"),
            method("static slerp(t: float, a b: Quaternion) -> Quaternion"),
        ],
        fields=parameters("w x y z: float"),
    ),
    Class(
        "Angle",
        "static",
        "The default unit is the degree.",
        [
            method(f"{name}(angle: float) -> float")
            for name in (
                *("radToDefault", "defaultToRad", "degToDefault"),
                *("defaultToDeg", "radToDeg", "degToRad"),
            )
        ],
    ),
)
