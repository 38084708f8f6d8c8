"""Preview scenes, which show one asset by itself."""

import math
from collections.abc import Callable

from footlight.animation.poses import Poser
from footlight.api.objects import Camera, Mesh, Object
from footlight.api.registry import DEFAULTS
from footlight.api.scene import Scene
from footlight.assets import inline
from footlight.assets.files import File
from footlight.assets.font import Font
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.particles import ParticleEffect
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.core.fields import schema_of
from footlight.core.kinds import Asset
from footlight.engine.engine import Engine
from footlight.engine.showcases import show_font, show_particles

TimeRange = tuple[float, float]
ALWAYS = 0, math.inf
# Untextured models are light grey, as the sky is at the horizon.
MODEL_BACKGROUND = (0.24, 0.27, 0.32)


def _model(name: str, library: Library, seconds: TimeRange = (0, 0)) -> Scene:
    scene = Scene(background=MODEL_BACKGROUND)
    model = library.get(Model, name)
    clips = model.skeleton.clips if model else ()
    scene.add(Mesh(source=name, animation={"clip": clips[0].name} if clips else None))
    if model and clips and (box := Poser(model).sweep(0, *seconds)) is not None:
        scene.world.render.boxes[model] = box
    elif model and not any(len(part.mesh.positions) for part in model.parts):
        where, fix = Location(name.partition("#")[0]), "export it again with its meshes"
        library.report.warning(where, "missing-asset", "holds no mesh to show", fix=fix)
    return scene


def _material(name: str, library: Library) -> Scene:
    scene = Scene()
    scene.add(Mesh(source="builtin:sphere", material=name, position=(-0.7, 0, 0.2), scale=1.2))
    scene.add(Mesh(source="builtin:cube", material=name, position=(0.7, 0, -0.2)))
    return scene


def _image(name: str, library: Library) -> Scene:
    image = library.get(Image, name)
    scene = Scene(background=(0.2, 0.2, 0.22))
    flat = inline.Material(texture=name, shading="unlit", blend="alpha", two_sided=True)
    shape = (image.width / image.height, 1, 1) if image else 1
    scene.add(Mesh(source="builtin:quad", material=flat, scale=shape))
    return scene


def _pipeline(name: str, library: Library) -> Scene:
    scene = Scene()
    pipeline = library.get(Pipeline, name)
    use = {"effects": [name]} if pipeline and pipeline.is_effect else {"pipeline": name}
    scene.add(Camera(position=(2.4, 2.2, 4.6), target=(0, 0.5, 0), **use))
    scene.add(Mesh(source="builtin:plane", scale=8, color=(0.6, 0.6, 0.6)))
    scene.add(Mesh(position=(-1.4, 0.5, 0), rotation=(0, 25, 0), color=(0.85, 0.25, 0.2)))
    gold = inline.Material(color=(1, 0.8, 0.35), metallic=1, roughness=0.25)
    scene.add(Mesh(source="builtin:sphere", material=gold, position=(0, 0.6, 0.4), scale=1.2))
    lamp = inline.Material(color=(0, 0, 0), emissive=(0.3, 0.7, 1), emissive_strength=4)
    scene.add(Mesh(source="builtin:capsule", material=lamp, position=(1.4, 0.7, 0), scale=0.7))
    return scene


def _components_for(kind: type) -> list[str]:
    """Return the keys of the components that are set by naming an asset of that kind."""
    fields = {key: schema_of(c).fields.get(c.shorthand) for key, c in DEFAULTS.components.items()}
    return [k for k, f in fields.items() if f and isinstance(f.kind, Asset) and f.kind.type is kind]


PREVIEWS: dict[type, Callable[[str, Library], Scene]] = {
    Model: _model,
    MaterialAsset: _material,
    Image: _image,
    Pipeline: _pipeline,
    ParticleEffect: show_particles,
    Font: show_font,
}


def show(engine: Engine, file: File, name: str | None = None, seconds: TimeRange = ALWAYS) -> None:
    """Run a file's first asset, or the one of that name; raise `ContentError` if it has none.

    A model that plays a clip is framed so as to stay in view during those seconds.
    """
    library = engine.library
    reader = library.reader_of(file)
    if reader is None:
        suffixes = sorted(suffix for reader in library.readers for suffix in reader.suffixes)
        fix = f"name a file that ends in {', '.join(suffixes)}"
        raise ContentError(file.at(), "unsupported", "is in no format that is known", fix=fix)
    contents = [(k, n) for k, n in reader.contents(file) if k in PREVIEWS or _components_for(k)]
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
        engine.load(_model(name, library, seconds))
    elif kind in PREVIEWS:
        engine.load(PREVIEWS[kind](name, library))
    else:
        scene = Scene(background=(0.09, 0.1, 0.13))
        scene.add(Object(**{_components_for(kind)[0]: name}))
        engine.load(scene)
