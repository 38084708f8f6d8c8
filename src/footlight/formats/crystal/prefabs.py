"""Lowering a world to entities, and a hierarchy of meshes to one model."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from footlight.assets.model import Joint, Model, Part, Skeleton
from footlight.assets.prefab import Node, Prefab
from footlight.core.matrices import decompose, look_to
from footlight.formats.crystal.definitions import (
    FLIP_Z,
    ZERO,
    CameraStart,
    MeshWrapper,
    Sector,
    SectorLight,
)
from footlight.formats.crystal.lighting import SectorLighting
from footlight.formats.crystal.models import (
    CHANNELS,
    ModelBuilder,
    chain_animations,
    channels,
    precompute,
)
from footlight.formats.crystal.transforms import decompose_move
from footlight.formats.crystal.world import placed_meshes

FIELD_OF_VIEW = 53.13
NEAR_PLANE = 0.1
MIN_FAR_PLANE = 1000.0


def prefab(builder: ModelBuilder, *, alone: bool) -> Prefab:
    """Return a node for each sector, whose lights reach only its own objects, and each start.

    With `alone`, as for a world, it turns off the default sun and sky of an empty scene.
    """
    world, nodes, reach = builder.world, [], 0.0
    for number, sector in enumerate(world.sectors.values(), 1):
        if sector.name is None:
            nodes += _sector_nodes(builder, sector, 0)
        else:
            children = _sector_nodes(builder, sector, number)
            nodes.append(Node(sector.name, {"transform": {}}, tuple(children)))
        for mesh, matrix in placed_meshes(sector):
            size = np.abs(mesh.data.positions).max(initial=0)
            reach = max(reach, np.linalg.norm(np.abs(matrix[:3]) @ (size, size, size, 1)).item())
    for start in world.starts:
        far = max(MIN_FAR_PLANE, reach + float(np.linalg.norm(start.position)))
        nodes.append(_camera(start, far, active=start is world.starts[0]))
    if alone and not any(sector.lights for sector in world.sectors.values()):
        nodes.append(Node("No light", {"light": {"intensity": 0.0, "baked": True}}))
    settings = {"environment": {"ambient": world.ambient, "background": ZERO}} if alone else {}
    return Prefab(tuple(nodes), settings, world.documents[0].file.at())


def hierarchy_model(builder: ModelBuilder, root: MeshWrapper) -> Model:
    """Return a mesh and those nested in it as one model, without the root's own `move`."""
    if root.geometry and not root.children:
        return builder.model(root)
    joints: list[Joint] = []
    parts: list[Part] = []
    calls = []

    def add(mesh: MeshWrapper, node: int) -> None:
        if mesh.geometry:
            model = builder.model(mesh)
            parts.extend(replace(part, node=node) for part in model.parts)
            calls.append(model.animate)
        for child in mesh.children:
            parent = node
            for pose in decompose_move(child.move):
                joints.append(Joint(child.name, parent, *pose))
                parent = len(joints) - 1
            add(child, parent)

    add(root, -1)
    animate = chain_animations(filter(None, calls)) if any(calls) else None
    return Model(tuple(parts), Skeleton(tuple(joints)), animate)


def _sector_nodes(builder: ModelBuilder, sector: Sector, zone: int) -> list[Node]:
    objects = placed_meshes(sector)
    receivers = [(mesh, matrix) for mesh, matrix in objects if builder.needs_bake(mesh)]
    numbers = channels(sector.lights)
    results = precompute(SectorLighting(sector.lights, objects), receivers, numbers)
    bakes = {mesh: result for (mesh, _), result in zip(receivers, results, strict=True)}
    ambient = sector.ambient or ZERO
    models = {mesh: builder.model(mesh, bakes.get(mesh), ambient, zone) for mesh, _ in objects}
    nodes = [_object(mesh, models) for mesh in sector.meshes if mesh.geometry or mesh.children]
    for light, channel in zip(sector.lights, numbers, strict=True):
        nodes.append(_light(light, zone, channel))
        if light.dynamic and not channel and receivers:
            message = f"only {CHANNELS} dynamic lights of a sector change precomputed lighting"
            fix = "remove <dynamic> from a light that keeps its colour"
            builder.library.report.warning(light.where, "limit", message, fix=fix)
    return nodes


def _object(mesh: MeshWrapper, models: Mapping[MeshWrapper, Model]) -> Node:
    *outer, pose = decompose_move(mesh.move)
    components: dict[str, object] = {"transform": pose._asdict()}
    if mesh in models:
        components["mesh"] = {"source": models[mesh]}
    children = tuple(_object(child, models) for child in mesh.children)
    node = Node(mesh.name, components, children, where=mesh.where)
    for pose in outer:
        node = Node(
            f"{mesh.name} (shear)", {"transform": pose._asdict()}, (node,), where=mesh.where
        )
    return node


def _light(light: SectorLight, zone: int, channel: int) -> Node:
    linear = light.attenuation == "linear"
    reach = min(light.influence, light.radius) if linear else light.influence
    fields = {
        "type": "point",
        "color": light.color,
        "intensity": 1.0 if reach else 0.0,
        "range": reach or 1.0,
        "falloff": "linear" if linear else "polynomial",
        "falloff_terms": (light.radius or 1.0,) if linear else light.terms,
        "shadows": False,
        "zone": zone,
        "baked": True,
        "bake_channel": channel,
    }
    transform = {"position": tuple((FLIP_Z * light.center).tolist())}
    return Node(light.name, {"transform": transform, "light": fields}, where=light.where)


def _camera(start: CameraStart, far: float, *, active: bool) -> Node:
    eye, forward, up = (np.array([start.position, start.forward, start.up]) * FLIP_Z).tolist()
    rotation = decompose(look_to(ZERO, forward, up).T)[1]
    components = {
        "transform": {"position": tuple(eye), "rotation": tuple(rotation.tolist())},
        "camera": {
            "fov": FIELD_OF_VIEW,
            "near": NEAR_PLANE,
            "far": far,
            "pipeline": "classic",
            "active": active,
        },
    }
    return Node(start.name, components, where=start.where)
