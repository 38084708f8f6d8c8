"""The camera that a world is drawn from: its own, or one that frames all there is."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from footlight.assets.model import Model
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.scene.components import CameraComponent
from footlight.scene.view import View, framing_distance
from footlight.scene.world import ROOT, World

MAX_SAMPLED = 100
THREE_QUARTERS = Vec3(-0.5, -0.42, -1.0).normalized()


def active_camera(world: World) -> int:
    """Return the row of the first active camera, or ROOT."""
    cameras = world.table(CameraComponent).rows
    active = (row for row, camera in cameras.items() if camera.active)
    return min(active, key=world.ids.__getitem__, default=ROOT)


def camera_view(world: World, row: int, size: tuple[int, int]) -> View:
    return View.placed(world.table(CameraComponent).rows[row], world.store.matrix(row), size)


def current_view(world: World, size: tuple[int, int]) -> View:
    if row := active_camera(world):
        return camera_view(world, row, size)
    if world.framed is None and (box := bounds(world, world.rows.values())):
        world.framed = *box, _best_direction(world, box[1] - box[0])
    low, high, forward = world.framed or (Vec3(-2, -1, -2), Vec3(2, 2, 2), THREE_QUARTERS)
    return framed((low, high), forward, CameraComponent(fov=40.0), size)


def bounds(world: World, rows: Iterable[int]) -> tuple[Vec3, Vec3] | None:
    """Return the lowest and highest corner of what these entities draw at rest."""
    world.looks.resolve()
    keys: dict[int, list[int]] = {}
    for row in rows:
        if (look := world.store.look(row)) and world.store.shown(row):
            keys.setdefault(look, []).append(world.store.key(row))
    corners: list[Matrix] = []
    for number, group in keys.items():
        found = world.looks.by_id[number]
        box = found.model.bounds()
        if box is not None and not any(material.follow_eye for material in found.materials):
            world.store.read(
                "matrix", np.array(group, np.uint64), placed := np.empty((len(group), 3, 4))
            )
            centres = placed[..., :3] @ box.mean(axis=0) + placed[..., 3]
            halves = np.abs(placed[..., :3]) @ (box[1] - box[0]) / 2
            corners += (centres - halves, centres + halves)
    if not corners:
        return None
    points = np.concatenate(corners)
    return Vec3(*points.min(axis=0)), Vec3(*points.max(axis=0))


def framed(
    box: tuple[Vec3, Vec3], forward: Vec3, camera: CameraComponent, size: tuple[int, int]
) -> View:
    """Return a view of a whole box."""
    extent, centre = box[1] - box[0], (box[0] + box[1]) / 2
    distance = framing_distance(extent, forward, camera.fov, size[0] / size[1])
    camera = replace(camera, near=distance / 100, far=distance * 100, target=centre)
    return View.looking(camera, centre - forward * distance, forward, size)


def _best_direction(world: World, extent: Vec3) -> Vec3:
    """Look at an upright sheet from its front, and at all else from one corner."""
    if extent.z >= 0.15 * min(extent.x, extent.y):
        return THREE_QUARTERS
    facing = 0.0
    for row in itertools.islice(world.rows.values(), MAX_SAMPLED):
        model = look.model if (look := world.look(row)) else Model(())
        for part in model.parts:
            node = model.skeleton.rest[part.node] if part.node >= 0 else np.eye(4)
            facing += (world.matrix(row) @ node)[2, :3] @ part.mesh.normals.sum(axis=0)
    return Vec3(0, 0, 1 if facing < -1e-3 else -1)
