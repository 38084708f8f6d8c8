"""The handles of meshes and models, and a model's clips."""

from types import SimpleNamespace
from typing import Any, cast

from footlight.animation.actions import Action
from footlight.animation.api import Animated
from footlight.animation.components import Animation
from footlight.api.entity import EntityHandle
from footlight.api.objects import Mesh, Object
from footlight.core.diagnostics import suggest
from footlight.scene.components import MeshComponent
from footlight.scripting.doriax.actions import TIMELINE, action_field
from footlight.scripting.doriax.model import (
    Class,
    Run,
    alias,
    method,
    parameters,
    value,
)
from footlight.scripting.doriax.session import Session


def _clips(s: Session, it: Animated) -> list[str]:
    s.require(Animation)
    return list(it.clip_lengths())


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
