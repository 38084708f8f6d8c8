"""Pictures for notebooks, through IPython's `_repr_png_`."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from footlight.api.objects import Mesh
from footlight.api.scene import Scene
from footlight.assets.image import Image
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model
from footlight.assets.project import project_root
from footlight.core._native import StaleEntityError
from footlight.core.fields import schema_of
from footlight.engine.engine import Engine
from footlight.scene.components import CameraComponent, Component, MeshComponent, PrefabComponent
from footlight.scene.framing import MODEL_BACKGROUND
from footlight.scene.scripts import Scripts
from footlight.scene.world import ROOT

Png = tuple[bytes, dict[str, int]]
"""A file's content, and the size to show it at."""
LONGEST_SIDE = 640
SHORTEST_IMAGE, LONGEST_IMAGE = 128, 1280


def add_notebook_pictures() -> None:
    """Give the classes their method, since those below the engine cannot draw by themselves."""
    methods: dict[Any, Callable[[Any], Png | None]] = {
        Engine: _engine_png,
        Scene: _scene_png,
        Mesh: _mesh_png,
        MeshData: _model_png,
        Model: _model_png,
        Image: _image_png,
    }
    for kind, method in methods.items():
        kind._repr_png_ = method


def _engine_png(engine: Engine) -> Png | None:
    return _scene_png(engine.scene) if engine.scene.library is engine.library else None


def _scene_png(scene: Scene) -> Png:
    world = scene.world
    if scene.library is None:
        # An engine would leave its marks on the scene, so it gets a copy.
        copy = _copy(scene, world.store.children(ROOT))
        copy.world.environment = world.environment
        return _draw(copy, scene)
    # A scene with no camera is framed when it is first drawn, which must not be now.
    framed = world.render.framed
    try:
        return _png(scene.screenshot())
    finally:
        world.render.framed = framed


def _mesh_png(mesh: Mesh) -> Png | None:
    if mesh.alive:
        scene = cast("Scene", mesh.scene)
        copy = _copy(scene, [scene.row_of(mesh)], CameraComponent)
        copy.background = MODEL_BACKGROUND
        return _draw(copy, scene)
    try:
        alone = Mesh(mesh=mesh.get(MeshComponent), orientation=mesh.orientation, scale=mesh.scale)
    except StaleEntityError:
        return None
    (copy := Scene(background=MODEL_BACKGROUND)).add(alone)
    return _draw(copy, copy)


def _model_png(source: MeshData | Model) -> Png | None:
    return _mesh_png(Mesh(source))


def _image_png(image: Image) -> Png:
    from PIL.Image import fromarray

    pixels = np.hstack(list(image.to_srgb()))
    zoom = max(SHORTEST_IMAGE // max(pixels.shape[:2]), 1)
    picture = fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    picture.thumbnail((LONGEST_IMAGE, LONGEST_IMAGE))
    return _png(np.asarray(picture))


def _copy(scene: Scene, tops: list[int], *left_out: type[Component]) -> Scene:
    """Return a scene of these entities and their descendants, with their ids and no scripts.

    It shares their meshes, which a prefab would hold as lists of numbers, once for each entity.
    """
    copy = Scene.with_registry(scene.registry)
    world, twins = scene.world, dict[int, int]()
    copy.world.next_id = world.next_id
    for row in (row for top in tops for row in (top, *world.store.descendants(top))):
        above = twins.get(world.store.parent(row), ROOT)
        twins[row] = copy.world.create(world.names[row], above, world.ids[row])
        if row in world.unknown:
            copy.world.unknown[twins[row]] = dict(world.unknown[row])
    for kind in (kind for kind in world.tables if kind not in (Scripts, *left_out)):
        table, codec = world.tables[kind], kind.kind()
        for row in filter(table.has, twins):
            if kind is PrefabComponent and row in world.instances:
                continue  # Its parts have been copied.
            value: Any = table.get(row)
            if table.in_rows and _holds_entities(value):  # They must become the copy's own.
                value = codec.convert(codec.encode(value))
            copy.world.set(twins[row], value)
    return copy


def _holds_entities(component: Component) -> bool:
    schema = schema_of(type(component))
    values = (getattr(component, field.name) for field in schema)
    return bool(schema.references) or any(hasattr(value, "__reference__") for value in values)


def _draw(copy: Scene, original: Scene) -> Png:
    """Return a picture of a scene in an engine of its own, which finds the original's files."""
    if original.library is not None:
        root, *assets = (root.path for root in original.library.files.roots)
    else:
        root, assets = project_root(original.path or Path.cwd()), []
    with Engine(copy, root=root, assets=assets, scripts=False, modules=True) as engine:
        return _png(engine.render(*_fitted(*copy.size)))


def _fitted(width: int, height: int) -> tuple[int, int]:
    scale = min(LONGEST_SIDE / max(width, height), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _png(pixels: NDArray[np.uint8]) -> Png:
    from PIL.Image import fromarray

    (picture := fromarray(pixels)).save(data := BytesIO(), "PNG")
    width, height = _fitted(*picture.size)
    return data.getvalue(), {"width": width, "height": height}
