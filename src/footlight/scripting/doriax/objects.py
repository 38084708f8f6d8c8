"""The handle of an entity with a transform, and the components that tell its kind."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.core.handles import row_of
from footlight.core.vectors import Vec3
from footlight.scene.cameras import ancestors
from footlight.scene.components import CameraComponent, LightComponent, MeshComponent, Transform
from footlight.scripting.doriax.model import (
    Class,
    alias,
    event,
    method,
    value,
)
from footlight.scripting.doriax.session import Session
from footlight.ui.api import Widget

_HIDDEN = " (hidden)"


def _release(s: Session, parent: Object, child: EntityHandle) -> None:
    if child.parent == parent:
        child.parent = None


def _is_visible(s: Session, it: Object) -> bool:
    above = ancestors(s.world, row_of(it)) if s.settings.doriax else ()
    return it.visible and all(each.visible for each in _objects(s, above))


def _set_visible(s: Session, it: Object, visible: bool) -> None:
    """In Doriax, showing a hidden entity shows all that is under it."""
    if s.settings.doriax and visible and not it.visible:
        for below in _objects(s, s.world.store.descendants(row_of(it))):
            below.visible = True
    it.visible = visible


def _objects(s: Session, rows: Iterable[int]) -> list[Object]:
    return [s.scene.wrap(row, Object) for row in rows if row and s.world.get(row, Transform)]


def _world_position(s: Session, it: Object) -> Vec3:
    """In Doriax that of an element is its top left corner on the canvas."""
    if s.settings.doriax and isinstance(element := s.scene.wrap(row_of(it)), Widget):
        return Vec3(element.rect.x, element.rect.y, 0) / s.canvas_scale
    return it.world_position


def _show_alone(s: Session, it: Object, visible: bool) -> None:
    """Move the mesh to a layer that no camera draws, and back."""
    if (mesh := it.get(MeshComponent)) is not None:
        it.set(mesh.changed(layer=mesh.layer.removesuffix(_HIDDEN) + ("" if visible else _HIDDEN)))


def _tween(name: str) -> Any:
    def start(s: Session, it: Object, goal: Vec3, seconds: float, easing: str = "linear") -> None:
        goals: dict[str, Any] = {name: goal}
        tween = it.tween(seconds=seconds, easing=easing, **goals)
        # A new tween replaces the old at the next update, but none runs while actions are paused.
        note, key = s.note(it), ("tween", name, seconds > 0)
        if key in note:
            note[key].cancel()
        note[key] = tween

    return method(f"tween{name.title()}(to: Vector3, seconds: float, easing?: string)", start)


CLASSES = (
    Class(
        "Object",
        "handle",
        "An entity with a transform.",
        [
            value("position: Vector3", "position"),
            alias("setPosition(x y z: float)", "position"),
            method(
                "setPosition(x y: float)", lambda s, it, x, y: setattr(it, "position", (x, y, 0))
            ),
            value("rotation: Quaternion", "orientation"),
            alias("setRotation(x y z: float)", "rotation"),
            value("scale: Vector3", "scale"),
            alias("setScale(factor: float)", "scale"),
            value("visible: bool", _is_visible, _set_visible, "False hides its descendants too."),
            method("setVisibleOnly(visible: bool)", _show_alone, "Its own mesh, not its children."),
            value(
                "worldPosition: Vector3",
                _world_position,
                lambda s, it, point: setattr(it, "world_position", point),
            ),
            value("worldRotation: Quaternion", "world_orientation"),
            value(
                "worldScale: Vector3", lambda s, it: np.linalg.norm(it.world_matrix[:3, :3], axis=0)
            ),
            method(
                "addChild(child: Object)",
                lambda s, it, child: setattr(child, "parent", it),
                "The child keeps its local transform.",
            ),
            method(
                "addChild(child: Object, keepWorld: bool)",
                lambda s, it, child, keep: child.set_parent(it, keep_world=keep),
            ),
            method(
                "addChild(child: Entity)",
                lambda s, it, id: s.world.set_parent(s.row(id), row_of(it)),
            ),
            method("removeChild(child: Object)", _release),
            method(
                "removeChild(child: Entity)", lambda s, it, id: _release(s, it, s.wrap(id, Object))
            ),
            alias("removeParent()", "parent"),
            *map(_tween, ("position", "scale", "rotation")),
            method("updateTransform()", lambda s, it: None, "World values are always current."),
            method("getBody3D() -> Body3D", lambda s, it: it),
            method("getBody2D() -> Body2D", lambda s, it: it),
        ],
        base="EntityHandle",
        wrapper=Object,
    ),
    Class(
        "Transform",
        "component",
        "C++ only: `getComponent<Transform>()` is a live reference with `position`, `rotation` "
        "and `scale`.",
        needs=(Transform,),
    ),
    Class(
        "MeshComponent",
        "component",
        "A mesh's pointer events, with the point hit and the normal there.",
        [
            *(
                event(
                    f"on{name.title().replace('_', '')}(point normal: Vector3)",
                    {name: lambda s, hit: (hit.point, hit.normal)},
                )
                for name in MeshComponent.events
            ),
        ],
        needs=(MeshComponent,),
    ),
    Class("CameraComponent", "component", "Marks a camera.", needs=(CameraComponent,)),
    Class("LightComponent", "component", "Marks a light.", needs=(LightComponent,)),
)
