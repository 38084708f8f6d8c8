"""The camera that a world is drawn from: its own, or one that frames all there is."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.scene.cameras import arrange, camera_view, main_camera, placed_views
from footlight.scene.components import DEFAULT_LAYER, CameraComponent
from footlight.scene.view import View, framing_distance
from footlight.scene.world import World

MAX_SAMPLED = 300
"""The most entities, parts and triangles per part sampled to find a flat scene's front."""
FLAT_RATIO = 0.15
"""A scene is flat if its thickness is below this fraction of its other sides."""
THREE_QUARTERS = Vec3(-0.5, -0.42, -1.0).normalized()
MODEL_BACKGROUND = (0.24, 0.27, 0.32)
"""For a model that is shown alone. Untextured ones are light grey, as the sky is at the horizon."""


def current_view(world: World, size: tuple[int, int]) -> View:
    """Return the main camera's view in a window of that size."""
    row = main_camera(world)
    return camera_view(world, row, size) if row else default_view(world, size)


def coming_views(world: World) -> list[View]:
    """Return the views of the picture that is about to be drawn, with those of render textures."""
    what, pictures = world.render.picture, arrange(world)
    window = pictures.pop(None, None)
    if isinstance(what, View):
        views = [what]
    else:
        views = placed_views(world, window, what) if window else [default_view(world, what)]
    for placements in pictures.values():
        if output := placements[0].output:
            views += placed_views(world, placements, (output.width, output.height))
    return [each for view in views for each in (view, *view.stack)]


def default_view(world: World, size: tuple[int, int]) -> View:
    """Return the view of a scene that has no camera."""
    unframed = world.render.framed is None and (world.renderables.by_id or world.render.extents)
    if unframed and (box := bounds(world, world.rows.values())):
        world.render.framed = *box, _best_direction(world, box[1] - box[0])
    low, high, forward = world.render.framed or (Vec3(-2, -1, -2), Vec3(2, 2, 2), THREE_QUARTERS)
    return framed((low, high), forward, CameraComponent(fov=40.0, layers=all_layers(world)), size)


def all_layers(world: World) -> tuple[str, ...]:
    """Return the `layers` of a camera that sees everything."""
    used = {renderable.layer for renderable in world.renderables.by_id.values()}
    return tuple(sorted({DEFAULT_LAYER, *used}))


class Boxes(NamedTuple):
    """The boxes around what rows draw, each in its row's own axes."""

    rows: list[int]
    centres: Matrix
    halves: Matrix
    matrices: Matrix
    """The top three rows of each world matrix."""

    def in_world(self) -> tuple[Matrix, Matrix]:
        """Return the lowest and highest corners of the boxes around them in the world's axes."""
        bases = self.matrices[..., :3]
        centres = np.einsum("nij,nj->ni", bases, self.centres) + self.matrices[..., 3]
        halves = np.einsum("nij,nj->ni", np.abs(bases), self.halves)
        return centres - halves, centres + halves


def drawn_boxes(world: World, rows: Iterable[int], *, hidden: bool = False) -> Boxes:
    """Return the boxes of those of these entities that draw something, at rest.

    With `hidden`, those that are not visible count too.
    """
    world.renderables.resolve()
    store, meshes = world.store, dict[int, list[int]]()
    groups: list[tuple[list[int], Matrix]] = []
    for row in rows if hidden else filter(store.shown, rows):
        if row in world.render.extents:
            groups.append(([row], world.render.extents[row]))
        if renderable := store.renderable(row):
            meshes.setdefault(renderable, []).append(row)
    for number, group in meshes.items():
        found = world.renderables.by_id[number]
        box = (
            world.render.boxes[found.model]
            if found.model in world.render.boxes
            else found.model.bounds()
        )
        if box is not None and not any(material.follow_eye for material in found.materials):
            groups.append((group, box))
    drawn = [row for group, _ in groups for row in group]
    boxes = np.array([box for _, box in groups], float).reshape(-1, 2, 3)
    low, high = boxes.repeat([len(group) for group, _ in groups], axis=0).swapaxes(0, 1)
    keys = np.fromiter(map(store.key, drawn), np.uint64)
    store.read("matrix", keys, matrices := np.empty((len(drawn), 3, 4)))
    return Boxes(drawn, (low + high) / 2, (high - low) / 2, matrices)


def bounds(world: World, rows: Iterable[int], *, hidden: bool = False) -> tuple[Vec3, Vec3] | None:
    """Return the lowest and highest corner of all the `drawn_boxes`."""
    low, high = drawn_boxes(world, rows, hidden=hidden).in_world()
    return (Vec3(*low.min(axis=0)), Vec3(*high.max(axis=0))) if len(low) else None


def framed(
    box: tuple[Vec3, Vec3], forward: Vec3, camera: CameraComponent, size: tuple[int, int]
) -> View:
    """Return a view of a whole box."""
    extent, centre = box[1] - box[0], (box[0] + box[1]) / 2
    distance = framing_distance(extent, forward, camera.fov, size[0] / size[1])
    camera = replace(camera, near=distance / 100, far=distance * 100, target=centre)
    return View.look_to(camera, centre - forward * distance, forward, size)


def _best_direction(world: World, extent: Vec3) -> Vec3:
    """Return the view direction: head-on for an upright flat scene, else three-quarter."""
    if extent.z < FLAT_RATIO * min(extent.x, extent.y):
        return Vec3(0, 0, 1 if _mean_normal(world).z < -0.5 else -1)
    if extent.y < FLAT_RATIO * min(extent.x, extent.z) and _mean_normal(world).y < -0.5:
        return THREE_QUARTERS * (1, -1, 1)
    return THREE_QUARTERS


def _mean_normal(world: World) -> Vec3:
    """Return the area-weighted plus the unweighted mean normal: a plain back has few triangles."""
    renderables = (
        (row, world.renderable(row)) for row in itertools.islice(world.rows.values(), MAX_SAMPLED)
    )
    parts = (
        (row, renderable.model, part)
        for row, renderable in renderables
        if renderable
        for part in renderable.model.parts
    )
    by_area, by_count, area, count = np.zeros(3), np.zeros(3), 0.0, 0
    for row, model, part in itertools.islice(parts, MAX_SAMPLED):
        if part.mesh.primitive != "triangles":
            continue
        node = model.skeleton.rest[part.node] if part.node >= 0 else np.eye(4)
        basis = (world.matrix(row) @ node)[:3, :3]
        run = part.triangles or range(len(part.mesh.triangles))
        step = len(run) // MAX_SAMPLED + 1
        a, b, c = part.mesh.positions[part.mesh.triangles[run.start : run.stop : step].T] @ basis.T
        normals = np.cross(b - a, c - a) * (-step if np.linalg.det(basis) < 0 else step)
        areas = np.linalg.norm(normals, axis=1, keepdims=True)
        by_area += normals.sum(axis=0)
        by_count += (normals / np.where(areas, areas, 1)).sum(axis=0) * step
        area, count = area + areas.sum(), count + len(run)
    return Vec3(*by_area / area + by_count / count) if area else Vec3()
