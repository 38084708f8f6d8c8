"""Preview scenes, which show one asset by itself."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from footlight.animation.poses import PoseEvaluator
from footlight.api.objects import Camera, Mesh, Object
from footlight.api.scene import Scene
from footlight.assets import inline
from footlight.assets.files import File
from footlight.assets.font import Font
from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.particles import ParticleEffect
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab
from footlight.assets.unread_models import unread_model
from footlight.core.diagnostics import ContentError, Location, as_error, suggest
from footlight.core.fields import schema_of
from footlight.core.kinds import Asset
from footlight.engine.engine import Engine
from footlight.engine.showcases import DARK_BACKGROUND, show_font, show_particles
from footlight.scene.framing import MODEL_BACKGROUND

TimeRange = tuple[float, float]
ALWAYS = 0, math.inf
THUMBNAIL_KINDS = (Model, MaterialAsset, Image, Prefab, ParticleEffect)
THUMBNAIL_BACKGROUND = (0.17, 0.18, 0.21)


def _model(name: str, engine: Engine, seconds: TimeRange = (0, 0)) -> Scene:
    scene = Scene(background=MODEL_BACKGROUND)
    model = engine.library.get(Model, name)
    clips = model.skeleton.clips if model and "animation" in engine.components else ()
    scene.add(Mesh(source=name, **{"animation": {"clip": clips[0].name}} if clips else {}))
    if model and clips and (box := PoseEvaluator(model).swept_bounds(0, *seconds)) is not None:
        scene.world.render.boxes[model] = box
    elif model and not any(len(part.mesh.positions) for part in model.parts):
        where, fix = Location(name.partition("#")[0]), "export it again with its meshes"
        engine.library.report.warning(where, "missing-asset", "holds no mesh to show", fix=fix)
    return scene


def _material(name: str, engine: Engine) -> Scene:
    scene = Scene()
    scene.add(Mesh(source="builtin:sphere", material=name, position=(-0.7, 0, 0.2), scale=1.2))
    scene.add(Mesh(source="builtin:cube", material=name, position=(0.7, 0, -0.2)))
    return scene


def _image(name: str, engine: Engine) -> Scene:
    image = engine.library.get(Image, name)
    scene = Scene(background=(0.2, 0.2, 0.22))
    flat = inline.Material(texture=name, shading="unlit", blend="alpha", two_sided=True)
    shape = (image.width / image.height, 1, 1) if image else 1
    scene.add(Mesh(source="builtin:quad", material=flat, scale=shape))
    return scene


def _pipeline(name: str, engine: Engine) -> Scene:
    scene = Scene()
    pipeline = engine.library.get(Pipeline, name)
    use = {"effects": [name]} if pipeline and pipeline.is_effect else {"pipeline": name}
    scene.add(Camera(position=(2.4, 2.2, 4.6), target=(0, 0.5, 0), **use))
    scene.add(Mesh(source="builtin:plane", scale=8, color=(0.6, 0.6, 0.6)))
    scene.add(Mesh(position=(-1.4, 0.5, 0), rotation=(0, 25, 0), color=(0.85, 0.25, 0.2)))
    gold = inline.Material(color=(1, 0.8, 0.35), metallic=1, roughness=0.25)
    scene.add(Mesh(source="builtin:sphere", material=gold, position=(0, 0.6, 0.4), scale=1.2))
    lamp = inline.Material(color=(0, 0, 0), emissive=(0.3, 0.7, 1), emissive_strength=4)
    scene.add(Mesh(source="builtin:capsule", material=lamp, position=(1.4, 0.7, 0), scale=0.7))
    return scene


def component_for(engine: Engine, kind: type) -> str | None:
    """Return the key of the component whose shorthand names an asset of that kind, if any."""
    for key, component in engine.components.items():
        field = schema_of(component).fields.get(component.shorthand)
        if field and isinstance(field.kind, Asset) and field.kind.type is kind:
            return key
    return None


def previews(engine: Engine) -> dict[type, Callable[[str, Engine], Scene]]:
    """Return a function that makes a preview scene, for each kind of asset that has one."""
    found: dict[type, Callable[[str, Engine], Scene]]
    found = {Model: _model, MaterialAsset: _material, Image: _image, Pipeline: _pipeline}
    if component_for(engine, ParticleEffect):
        found[ParticleEffect] = show_particles
    if "text" in engine.components:
        found[Font] = show_font
    return found


def thumbnail(engine: Engine, kind: type, name: str, side: int) -> NDArray[np.uint8] | None:
    """Load an asset's preview and return a square picture, if that kind of asset has one."""
    shown = kind in THUMBNAIL_KINDS and kind in (Prefab, *previews(engine))
    if not shown or engine.library.get(kind, name) is None:
        return None
    engine.load(name if kind is Prefab else previews(engine)[kind](name, engine))
    if kind is not Prefab or engine.scene.camera is None:
        engine.scene.background = THUMBNAIL_BACKGROUND
    return engine.render(side, side)


def show(engine: Engine, file: File, name: str | None = None, seconds: TimeRange = ALWAYS) -> None:
    """Run a file's first asset, or the one of that name; raise `ContentError` if it has none.

    A model that plays a clip is framed so as to stay in view during those seconds.
    """
    library = engine.library
    reader = library.reader_of(file)
    if reader is None:
        if fault := unread_model(file.name):
            raise as_error(fault)
        suffixes = sorted(suffix for reader in library.readers for suffix in reader.suffixes)
        fix = f"name a file that ends in {', '.join(suffixes)}"
        raise ContentError(file.at(), "unsupported", "is in no format that is known", fix=fix)
    scenes = previews(engine)
    contents = [(k, n) for k, n in reader.contents(file) if k in scenes or component_for(engine, k)]
    chosen = next(
        (item for item in contents if name in (None, item[1], item[1].split("#")[-1])), None
    )
    if chosen is None:
        message = f"holds nothing {f'named {name!r} ' if name else ''}to show"
        fix = suggest(name or "", (n for _, n in contents)) if contents else "show another file"
        raise ContentError(file.at(), "missing-asset", message, fix=fix)
    kind, name = chosen
    if kind is Prefab:
        engine.load(name)
    elif kind is Model:
        engine.load(_model(name, engine, seconds))
    elif kind in scenes:
        engine.load(scenes[kind](name, engine))
    else:
        (scene := Scene(background=DARK_BACKGROUND)).use_registry(engine)
        scene.add(Object(**{str(component_for(engine, kind)): name}))
        engine.load(scene)
