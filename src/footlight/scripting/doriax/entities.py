"""The scene, and the handle of any entity."""

from typing import Any

from footlight.api.entity import EntityHandle
from footlight.api.objects import Camera
from footlight.core.data import referenced_id
from footlight.core.diagnostics import suggest
from footlight.core.handles import row_of
from footlight.scene.world import ROOT
from footlight.scripting.doriax.components import padded
from footlight.scripting.doriax.model import (
    Class,
    alias,
    method,
    value,
)
from footlight.scripting.doriax.session import Session


def _find(s: Session, name: str, parent: int = 0) -> int:
    if parent and parent not in s.world.rows:
        return 0
    rows = s.world.named(name, s.row(parent) if parent else ROOT)
    return s.world.ids[next(iter(rows))] if rows else 0


def destroy(s: Session, id: int) -> bool:
    if exists := id in s.world.rows:
        s.world.destroy(s.row(id))
    return exists


def _oldest(s: Session, id: int) -> int:
    row = s.row(id)
    while above := s.world.store.parent(row):
        row = above
    return s.world.ids[row]


def _field(s: Session, it: EntityHandle, id: str, name: str) -> Any:
    try:
        return s.world.properties.value(row_of(it), id, name)
    except KeyError:
        data = s.world.properties.data(row_of(it), id)
    if data is None:
        raise LookupError(f"{it} has no property {id!r}: test hasProperty first")
    raise LookupError(f"property {id!r} has no field {name!r}: {suggest(name, data)}")


CLASSES = (
    Class(
        "Scene",
        "service",
        "The running scene: `self.scene` in Lua, `getScene()` in C++.",
        [
            method(
                "findEntity(name: string, parent?: Entity) -> Entity",
                _find,
                "The lowest id with that name, below `parent` if given; else `NULL_ENTITY`.",
            ),
            method("createEntity() -> Entity", lambda s: s.scene.add(EntityHandle())),
            method("destroyEntity(entity: Entity)", destroy, "With its descendants."),
            method("isEntityCreated(entity: Entity) -> bool", lambda s, id: id in s.world.rows),
            method(
                "getEntityName(entity: Entity) -> string", lambda s, id: s.world.names[s.row(id)]
            ),
            method(
                "setEntityName(entity: Entity, name: string)",
                lambda s, id, name: s.world.rename(s.row(id), name),
            ),
            method(
                "isParentOf(parent child: Entity) -> bool",
                lambda s, a, b: (
                    {a, b} <= s.world.rows.keys() and s.world.descends(s.row(b), s.row(a))
                ),
                "At any depth.",
            ),
            method("findOldestParent(entity: Entity) -> Entity", _oldest),
            method(
                "addEntityChild(parent child: Entity)",
                lambda s, a, b: s.world.set_parent(s.row(b), a and s.row(a)),
            ),
            method(
                "addEntityChild(parent child: Entity, changeTransform: bool)",
                lambda s, a, b, keep: s.wrap(b, EntityHandle).set_parent(
                    s.wrap(a, EntityHandle) if a else None, keep_world=keep
                ),
                "With `changeTransform` the child stays where it is in the world.",
            ),
            value(
                "camera: Entity",
                lambda s: s.scene.camera,
                lambda s, id: setattr(s.scene, "camera", s.wrap(id, Camera)),
            ),
            alias("setCamera(camera: Camera)", "scene.camera"),
            value("backgroundColor: Vector4", "scene.background", unset=(0, 0, 0, 1)),
            alias("setBackgroundColor(r g b: float)", "scene.background"),
            method("getPhysicsSystem() -> PhysicsSystem", lambda s: None),
            method("getAudioSystem() -> AudioSystem", lambda s: None),
            method("getActionSystem() -> ActionSystem", lambda s: None),
        ],
    ),
    Class(
        "EntityHandle",
        "handle",
        "`Type(scene, entity)` wraps an entity. `Type(scene)` makes a new one, which is destroyed "
        "with the handle unless `entityOwned` is set to false.",
        [
            value("name: string", "name"),
            value("enabled: bool", "enabled", about="False stops it and its descendants."),
            method(
                "hasProperty(id: string) -> bool",
                lambda s, it, id: id in s.world.properties.slots.get(row_of(it), ()),
                "Whether it has the custom property with that id.",
            ),
            method(
                "getProperty(id: string) -> any",
                lambda s, it, id: s.world.properties.data(row_of(it), id),
                "Lua only: a copy of its fields, or nil.",
            ),
            method("getPropertyBool(id field: string) -> bool", _field),
            method("getPropertyNumber(id field: string) -> float", _field),
            method("getPropertyString(id field: string) -> string", _field),
            method(
                "getPropertyVector(id field: string) -> Vector4",
                lambda *given: padded(_field(*given)),
                "Colours too.",
            ),
            method(
                "getPropertyEntity(id field: string) -> Entity",
                lambda *given: referenced_id(_field(*given)),
            ),
        ],
    ),
)
