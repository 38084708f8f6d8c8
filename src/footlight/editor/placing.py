"""Commands that place the selection by its surroundings: on the floor, or where the view is."""

import math
from itertools import chain

import numpy as np

from footlight.core.garbage import collection_paused
from footlight.core.matrices import compose, decompose
from footlight.core.vectors import Numbers, Quat, Vec3
from footlight.editor.camera import ViewportCamera, facing_axis
from footlight.editor.commands import set_world_matrices
from footlight.editor.dragging import TransformDrag, own_axes, with_target
from footlight.editor.grid import grid_normal
from footlight.editor.poses import column, keys_of
from footlight.editor.session import Editor
from footlight.editor.surfaces import Surfaces
from footlight.editor.transforms import rounded
from footlight.editor.tree import CommandError
from footlight.scene.components import CameraComponent, LightComponent
from footlight.scene.view import View
from footlight.scene.world import World

FORWARD = Vec3(0, 0, -1)
LEAST_FLOOR_NORMAL = 0.2
"""A surface whose normal points less upwards is a wall."""


def point_under(editor: Editor, view: View, pixel: Numbers, step: float, distance: float) -> Vec3:
    """Return where to place something at a pixel, snapped by `step` along what it rests on.

    That is on the surface drawn there; or else on the grid, if that is not far beyond the pivot,
    which is at `distance`. In a 2D view it is always on the grid.
    """
    x, y = (math.floor(part) + 0.5 for part in pixel)
    (start, way), world, axis = view.ray(x, y), editor.live.world, grid_normal(view)
    id, depth, normal = 0, 0.0, Vec3()
    if not view.flat:
        id, depth, normal = editor.engine.renderer.surface_at(world, view, x, y)
    if id:
        reach = (depth - (start - view.eye).dot(view.forward)) / way.dot(view.forward)
        axis = 1 if normal.y > LEAST_FLOOR_NORMAL else int(np.argmax(np.abs(normal)))
    else:
        reach = -start[axis] / way[axis] if way[axis] * start[axis] < 0 else math.inf
        level = distance if view.camera.size is None else view.camera.far / 2
        far = level + 3 * distance if facing_axis(view) is None else view.camera.far
        reach = reach if reach < far else level
    point = start + way * reach
    snapped = [part if n == axis else round(part / step) * step for n, part in enumerate(point)]
    if id and normal.y > LEAST_FLOOR_NORMAL:
        # Snapping has moved it up or down a slope, and a far terrain is drawn coarser than it is.
        clearance = step * math.hypot(normal.x, normal.z) / normal.y + distance / 100
        height = Surfaces(editor.engine.scene).floor(Vec3(*snapped) + (0, clearance, 0))
        snapped[1] = point.y if height is None or height > point.y + 2 * clearance else height
    return rounded(snapped)


@collection_paused()
def drop_to_floor(editor: Editor) -> None:
    """Set each selected entity's lowest point on the surface under its middle.

    The lowest goes first, so a stack stays one. What is buried comes up.
    """
    drag, world, surfaces = TransformDrag(editor), editor.live.world, Surfaces(editor.engine.scene)
    bodies = [[top, *world.store.descendants(top)] for top in drag.rows]
    surfaces.ignore(chain.from_iterable(bodies))
    origins = column(world.store, "matrix", keys_of(world.store, drag.rows), 3, 4)[..., 3]
    middles, bottoms = surfaces.extents(bodies, origins)
    offsets, stranded = np.zeros((len(bodies), 3)), 0
    for number in bottoms.argsort(kind="stable").tolist():
        if (height := surfaces.floor(middles[number].tolist())) is None:
            stranded += 1
        else:
            offsets[number, 1] = height - bottoms[number]
        surfaces.settle(bodies[number], offsets[number, 1])
    if stranded == len(bodies):
        raise CommandError("There is no mesh or terrain under the selection")
    drag.move_each(offsets)
    drag.commit("Drop to Floor")
    if stranded:
        editor.notice = f"{stranded:,} of them had no mesh or terrain below, and stayed"


def align_to_view(editor: Editor, camera: ViewportCamera) -> None:
    """Put the last selected entity at the eye, facing as the view does. It keeps its scale.

    A camera's `target` becomes the view's pivot, and a light shines along the view.
    """
    world, (id, row) = editor.live.world, _leader(editor)
    step = object()
    if (own := world.get(row, CameraComponent)) is not None and own.target is not None:
        editor.do("Align to View", with_target(editor, id, camera.pivot), merge=step)
    rotation = camera.rotation * _facing(world, row).inverse()
    matrix = compose(camera.position, rotation, decompose(world.matrix(row))[2])
    set_world_matrices(editor, "Align to View", {id: matrix}, merge=step)


def align_view(editor: Editor, camera: ViewportCamera) -> None:
    """Look from the last selected entity, the way that it faces or shines."""
    world, (_, row) = editor.live.world, _leader(editor)
    eye, own = Vec3(*world.store.matrix(row)[3::4]), world.get(row, CameraComponent)
    if own is not None and own.target is not None and own.target != eye:
        camera.distance = eye.distance(own.target)
    camera.look_from(eye, Vec3(*own_axes(world, row) @ (_facing(world, row) * FORWARD)))


def _leader(editor: Editor) -> tuple[int, int]:
    """Return the id and row of the last selected entity."""
    row = editor.live.row(editor.selection[-1]) if editor.selection else 0
    if not (row and editor.live.world.store.placed(row)):
        raise CommandError("Select something that has a transform")
    return editor.selection[-1], row


def _facing(world: World, row: int) -> Quat:
    """Return the rotation from an entity's -Z to the way that its light shines."""
    light = world.get(row, LightComponent)
    if light is None or light.type == "point" or world.get(row, CameraComponent) is not None:
        return Quat()
    return Quat.facing(light.direction)
