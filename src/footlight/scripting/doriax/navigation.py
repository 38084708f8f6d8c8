"""Paths, and characters that walk them. Doriax has neither."""

from typing import Any

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.navigation.api import Navigation
from footlight.navigation.components import NavAgent
from footlight.physics.api import BodyHandle
from footlight.physics.components import Body
from footlight.scripting.doriax.model import Class, Run, event, method, value
from footlight.scripting.doriax.session import Session


def _walk_to(s: Session, body: Any, target: object, speed: float | None = None) -> None:
    body.walk_to(target, speed)


def _follow(s: Session, body: Any, id: int, speed: float | None = None) -> None:
    body.walk_to(s.wrap(id, EntityHandle), speed)


def _find_path(s: Session, start: Any, goal: Any) -> int:
    s.path = Navigation(s.scene).path(start, goal) or []
    return len(s.path)


def _path_point(s: Session, index: int) -> object:
    if not 0 <= index < len(s.path):
        raise ValueError(f"the last path has {len(s.path)} points, and none with index {index}")
    return s.path[index]


def _or_given(query: str) -> Run:
    def run(s: Session, point: object, *rest: float) -> object:
        found = getattr(Navigation(s.scene), query)(point, *rest)
        return point if found is None else found

    return run


CLASSES = (
    Class(
        "Navigation",
        "static",
        "[Paths](navigation.md) over the static bodies.",
        [
            method(
                "findPath(start goal: Vector3) -> int",
                _find_path,
                "Returns how many points it has, or 0 if there is no way.",
            ),
            method("getPathPoint(index: int) -> Vector3", _path_point, "Of that path, from 0."),
            method(
                "nearest(point: Vector3) -> Vector3",
                _or_given("nearest"),
                "The point itself if there is nowhere to stand.",
            ),
            method(
                "randomPoint(start: Vector3, distance: float) -> Vector3",
                _or_given("random_point"),
                "`start` if that is not on the mesh.",
            ),
            value("debug: bool", "scene.navigation.debug"),
        ],
    ),
    Class(
        "NavAgent",
        "handle",
        "A character that [walks to things](navigation.md#walking).",
        [
            method("walkTo(point: Vector3, speed?: float)", _walk_to),
            method("follow(target: Entity, speed?: float)", _follow),
            method("stop()", "stop"),
            value("status: string", "walk_status", False, "idle, walking, arrived or blocked"),
            event("onArrive()", "arrive"),
            event("onBlocked()", "blocked"),
        ],
        base="EntityHandle",
        needs=(Body, NavAgent),
        find=lambda s, id: BodyHandle(s.wrap(id, EntityHandle), Body),
        make=lambda s: Object(body="character"),
    ),
)
