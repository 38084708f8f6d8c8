"""The camera that a world is drawn from: its own, or one that frames all there is."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.scene.components import CameraComponent
from footlight.scene.view import View, framing_distance
from footlight.scene.world import ROOT, World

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
    world.framed = world.framed or bounds(world, world.rows.values())
    return framed(world.framed, CameraComponent(fov=40.0), size)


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


def framed(box: tuple[Vec3, Vec3] | None, camera: CameraComponent, size: tuple[int, int]) -> View:
    """Return a view of a whole box: square on if it is an upright sheet, else from one corner."""
    low, high = box or (Vec3(-2, -1, -2), Vec3(2, 2, 2))
    extent, centre = high - low, (low + high) / 2
    forward = Vec3(0, 0, -1) if extent.z < 0.15 * min(extent.x, extent.y) else THREE_QUARTERS
    distance = framing_distance(extent, forward, camera.fov, size[0] / size[1])
    camera = replace(camera, near=distance / 100, far=distance * 100, target=centre)
    return View.looking(camera, centre - forward * distance, forward, size)
