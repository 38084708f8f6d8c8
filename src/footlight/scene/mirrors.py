"""Planar mirrors: an off-axis frustum from the reflected eye, through the mirror's rectangle."""

from dataclasses import replace

import numpy as np

from footlight.core.matrices import look_to, orthographic, perspective, transform_points
from footlight.core.vectors import Vec3
from footlight.scene.components import CameraComponent
from footlight.scene.view import View
from footlight.scene.world import World

_SQUARE = np.array([(-0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0), (0.5, -0.5, 0)])
# The near plane lies this share of the eye's distance in front of the glass, and so of its wall.
_CLEARANCE = 1e-4


def mirror_view(world: World, row: int, viewer: View) -> View | None:
    """Return what a viewer sees in a mirror camera's unit square, or None if it sees no glass.

    The picture covers exactly that square, so a quad shows it by its ordinary UVs.
    """
    camera, placed = world.table(CameraComponent).rows[row], world.matrix(row)
    across, up, front, centre = (Vec3(*column) for column in placed[:3].T)
    normal, corners = across.cross(up).normalized(), transform_points(placed, _SQUARE)
    normal = -normal if normal.dot(front) < 0 else normal
    if camera.output is None or not normal or not viewer.sees(corners):
        return None
    parallel = viewer.camera.size is not None
    direction = viewer.forward - normal * (2 * viewer.forward.dot(normal))
    if parallel:
        eye = centre - direction * (centre - viewer.eye).dot(viewer.forward)
    else:
        eye = viewer.eye - normal * (2 * (viewer.eye - centre).dot(normal))
    distance = (centre - eye).dot(normal)
    if distance < 1e-6 or (parallel and direction.dot(normal) < 1e-6):
        return None
    matrix = look_to(eye, normal, up.normalized())
    (x0, y0, _), (x1, y1, _) = transform_points(matrix, corners[:2])
    width, height = abs(x1 - x0), y1 - y0
    near = max(distance * (1 + _CLEARANCE), viewer.camera.near / 10)
    far = near + camera.far
    if parallel:
        x, y, z = matrix[:3, :3] @ tuple(direction)
        shear = np.eye(4)
        shear[:2, 2] = -x / z, -y / z
        projection = orthographic(-width / 2, width / 2, -height / 2, height / 2, near, far) @ shear
    else:
        projection = perspective(90, 1, near, far)
        projection[0, ::2] = 2 * distance / width, (x0 + x1) / width
        projection[1, 1:3] = 2 * distance / height, (y0 + y1) / height
    fov = min(np.degrees(2 * np.arctan(height / 2 / distance)), 179)
    lens = replace(camera, near=near, far=far, fov=fov, size=height if parallel else None)
    lens = replace(lens, tone_map=viewer.camera.tone_map)
    size = camera.output.width, camera.output.height
    return View(eye, normal, matrix, projection, size, lens, id=world.ids[row], mirrored=x1 < x0)
