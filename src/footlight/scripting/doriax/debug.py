"""Debug drawing."""

from typing import cast

from footlight.debug.api import SceneDebug
from footlight.scripting.doriax.model import Class, Function, method, value
from footlight.scripting.doriax.session import Session


def _drawing(name: str, parameters: str) -> list[Function]:
    count = len(parameters.split(":")) - 1

    def draw(s: Session, *given: object) -> None:
        seconds = given[count + 1] if len(given) > count + 1 else 0.0
        getattr(cast("SceneDebug", s.scene).debug, name)(*given[: count + 1], seconds=seconds)

    return method(f"{name}({parameters}, color?: Vector4, seconds?: float)", draw)


CLASSES = (
    Class(
        "Debug",
        "static",
        "[Debug drawing](game.md#debug-drawing), for one frame or for `seconds`.",
        [
            _drawing("line", "start: Vector3, finish: Vector3"),
            _drawing("arrow", "start: Vector3, finish: Vector3"),
            _drawing("box", "center: Vector3, size: Vector3"),
            _drawing("sphere", "center: Vector3, radius: float"),
            _drawing("text", "text: string, position: Vector3"),
            method(
                "text(text: string)", lambda s, text: s.scene.debug.text(text), "In the corner."
            ),
            value("colliders: bool", "scene.debug.colliders"),
        ],
    ),
)
