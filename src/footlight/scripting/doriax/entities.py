"""The scene, and the handles of objects, cameras, lights, meshes and models."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from footlight.animation.actions import Action
from footlight.animation.api import Animated
from footlight.animation.components import Animation
from footlight.api.entity import EntityHandle
from footlight.api.objects import Camera, Light, Mesh, Object
from footlight.core.data import referenced_id
from footlight.core.diagnostics import suggest
from footlight.core.handles import row_of
from footlight.core.vectors import Vec3
from footlight.scene.cameras import ancestors, camera_view
from footlight.scene.components import CameraComponent, LightComponent, MeshComponent, Transform
from footlight.scene.world import ROOT
from footlight.scripting.doriax.actions import TIMELINE, action_field
from footlight.scripting.doriax.components import padded
from footlight.scripting.doriax.model import (
    Class,
    Run,
    alias,
    enum,
    event,
    method,
    parameters,
    value,
)
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.units import FALLOFF, IRRADIANCE, scaled
from footlight.ui.api import Widget

_HIDDEN = " (hidden)"
_LIGHT_TYPES = ("directional", "point", "spot")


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


def _release(s: Session, parent: Object, child: EntityHandle) -> None:
    if child.parent == parent:
        child.parent = None


def _field(s: Session, it: EntityHandle, id: str, name: str) -> Any:
    data = s.world.properties.data(row_of(it), id)
    if data is None:
        raise LookupError(f"{it} has no property {id!r}: test hasProperty first")
    if name not in data:
        raise LookupError(f"property {id!r} has no field {name!r}: {suggest(name, data)}")
    return data[name]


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


def _new_light(s: Session) -> Light:
    return Light(intensity=1 / IRRADIANCE, **FALLOFF) if s.settings.doriax else Light()


def _show_alone(s: Session, it: Object, visible: bool) -> None:
    """Move the mesh to a layer that no camera draws, and back."""
    if (mesh := it.get(MeshComponent)) is not None:
        it.set(mesh.changed(layer=mesh.layer.removesuffix(_HIDDEN) + ("" if visible else _HIDDEN)))


def _clips(s: Session, it: Animated) -> list[str]:
    s.require(Animation)
    return list(it.clip_lengths())


def _screen_ray(s: Session, it: Camera, x: float, y: float) -> tuple[Vec3, Vec3]:
    view = camera_view(s.world, row_of(it), s.scene.size)
    start, direction = view.ray(x * s.canvas_scale, y * s.canvas_scale)
    return start, direction * ((it.far - it.near) / direction.dot(view.forward))


def _model(s: Session, clip: SimpleNamespace) -> Animated:
    return cast("Animated", s.wrap(clip.entity, Mesh))


def _clip(it: Animated, clip: int | str) -> str:
    names = list(it.clip_lengths())
    if isinstance(clip, str) and clip not in names:
        raise LookupError(f"the model has no clip {clip!r}: {suggest(clip, names)}")
    if isinstance(clip, int) and clip not in range(len(names)):
        raise LookupError(f"the model has no clip {clip}: it has {len(names)}, counted from 0")
    return clip if isinstance(clip, str) else names[clip]


def _play(s: Session, it: Animated, clip: int | str, fade: float = 0.0) -> None:
    s.require(Animation)
    name, note = _clip(it, clip), s.note(it)
    it.play(
        name,
        fade=fade,
        loop=note.get(f"loop of {name}", False),
        speed=note.get(f"speed of {name}", 1),
    )


def _stop(s: Session, it: Animated, fade: float = 0.0) -> None:
    s.require(Animation)
    it.stop(fade=fade)


def _bone(s: Session, it: Animated, name: str) -> Object:
    s.require(Animation)
    return it.node(name)


def _set_morph(s: Session, it: Animated, name: str, weight: float) -> None:
    s.require(Animation)
    it.set_morph(name, weight)


def _timeline(s: Session, clip: SimpleNamespace) -> EntityHandle | None:
    """Return the entity, if an `Animation` stands for its `action`."""
    entity = s.wrap(clip.entity, EntityHandle)
    return entity if not clip.name and entity.get(Action) else None


def _duration(s: Session, clip: SimpleNamespace) -> object:
    if timeline := _timeline(s, clip):
        return action_field("seconds")[0](s, timeline)
    return _model(s, clip).clip_lengths()[clip.name]


def _clip_setting(declaration: str, default: object) -> Any:
    key = declaration.partition(":")[0]
    get_field, set_field = action_field(key)

    def put(s: Session, clip: SimpleNamespace, new: object) -> None:
        if timeline := _timeline(s, clip):
            set_field(s, timeline, new)
            return
        model = _model(s, clip)
        s.note(model)[f"{key} of {_clip(model, clip.name)}"] = new
        if model.playing() == clip.name:
            _play(s, model, clip.name)

    def get(s: Session, clip: SimpleNamespace) -> object:
        if timeline := _timeline(s, clip):
            return get_field(s, timeline)
        return s.note(_model(s, clip)).get(f"{key} of {clip.name}", default)

    return value(declaration, get, put)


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


def _runs(s: Session, clip: SimpleNamespace) -> bool:
    return bool(_model(s, clip).playing() == clip.name)


def _replay(s: Session, clip: SimpleNamespace) -> None:
    _stop(s, _model(s, clip))
    _play(s, _model(s, clip), clip.name)


def _clip_method(signature: str, on_clip: Run) -> Any:
    on_action = TIMELINE[signature.partition("(")[0]]

    def run(s: Session, it: SimpleNamespace) -> object:
        return on_action(s, timeline) if (timeline := _timeline(s, it)) else on_clip(s, it)

    return method(signature, run)


def _load(s: Session, it: Mesh, name: str) -> bool:
    it.source = name
    return s.library.find(name) is not None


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
    Class(
        "Camera",
        "handle",
        "A point of view.",
        [
            value(
                "target: Vector3",
                lambda s, it: it.world_position + it.forward if it.target is None else it.target,
                lambda s, it, point: setattr(it, "target", point),
            ),
            alias("setTarget(x y z: float)", "target"),
            alias("setView(target: Vector3)", "target"),
            alias("setView(x y z: float)", "target"),
            alias("disableTarget()", "target"),
            method("isUsingTarget() -> bool", lambda s, it: it.target is not None),
            alias("activate()", "scene.camera"),
            value("yFov: float", "fov"),
            value("nearClip: float", "near"),
            value("farClip: float", "far"),
            value("worldDirection: Vector3", lambda s, it: -it.forward, about="From its target."),
            method(
                "screenToRay(x y: float) -> Ray",
                _screen_ray,
                "From the near to the far plane, through a point such as the mouse's.",
            ),
        ],
        base="Object",
        wrapper=Camera,
    ),
    enum("LightType", "The shape of a light.", "DIRECTIONAL POINT SPOT"),
    Class(
        "Light",
        "handle",
        "A light.",
        [
            value(
                "type: LightType",
                lambda s, it: _LIGHT_TYPES.index(it.type),
                lambda s, it, kind: setattr(it, "type", _LIGHT_TYPES[kind]),
            ),
            value("color: Vector3", "color"),
            alias("setColor(r g b: float)", "color"),
            scaled("intensity: float", "intensity", IRRADIANCE),
            value("range: float", "range"),
            value("direction: Vector3", "direction"),
            alias("setDirection(x y z: float)", "direction"),
            value("shadows: bool", "shadows"),
        ],
        base="Object",
        wrapper=Light,
        make=_new_light,
    ),
    Class(
        "Mesh",
        "handle",
        "An object that is drawn. A new one is a cube.",
        [
            value("color: Vector4", "color"),
            alias("setColor(r g b a: float)", "color"),
            alias("setColor(r g b: float)", "color"),
            value(
                "alpha: float",
                lambda s, it: it.color.a,
                lambda s, it, alpha: setattr(it, "color", it.color._replace(a=alpha)),
            ),
            value("castShadows: bool", "cast_shadows"),
            alias(
                "setMaterial(name: string)",
                "material",
                "Any material that Footlight can read, by name.",
            ),
            method("getMeshComponent() -> MeshComponent", lambda s, it: it),
        ],
        base="Object",
        wrapper=Mesh,
    ),
    Class(
        "Model",
        "handle",
        "A mesh from a file, with its clips.",
        [
            *(
                method(f"{name}(file: string) -> bool", _load)
                for name in ("loadModel", "loadGLTF", "loadOBJ")
            ),
            method(
                "getAnimation(index: int) -> Animation", lambda s, it, clip: (it, _clip(it, clip))
            ),
            method(
                "findAnimation(name: string) -> Animation",
                lambda s, it, clip: (it, _clip(it, clip)),
            ),
            method("playAnimation(index: int, fade?: float)", _play),
            method("playAnimation(name: string, fade?: float)", _play),
            method("stopAnimations(fade?: float)", _stop),
            method("getBone(name: string) -> Object", _bone, "A child that stays at that bone."),
            method("setMorphWeight(name: string, weight: float)", _set_morph),
        ],
        base="Mesh",
        wrapper=Mesh,
    ),
    Class(
        "Animation",
        "struct",
        "One clip of a model. It plays once unless `loop` is set. A script's property of this "
        "type is an entity's `action`, to start and stop.",
        [
            _clip_setting("loop: bool", False),
            _clip_setting("speed: float", 1.0),
            value("duration: float", _duration),
            _clip_method("start()", lambda s, clip: _play(s, _model(s, clip), clip.name)),
            _clip_method("restart()", _replay),
            _clip_method("stop()", lambda s, c: _model(s, c).stop() if _runs(s, c) else None),
            _clip_method("isRunning() -> bool", _runs),
        ],
        fields=parameters("entity: Entity, name: string"),
    ),
    Class(
        "ModelComponent",
        "component",
        "Its fields can only be read. C++ has the list `animations` too.",
        [
            value("numAnimations: int", lambda s, it: len(_clips(s, it))),
            method("getAnimation(index: int) -> Animation", lambda s, it, at: (it, _clip(it, at))),
        ],
        wrapper=Mesh,
        needs=(MeshComponent,),
        lists={"animations": ("numAnimations", "getAnimation")},
    ),
)
