"""A camera's view and projection."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from footlight.core.matrices import Matrix, look_to, orthographic, perspective
from footlight.core.vectors import Numbers, Vec2, Vec3
from footlight.scene.components import CameraComponent


@dataclass(frozen=True, eq=False)
class View:
    """View and projection matrices, for a viewport of `size`."""

    eye: Vec3
    forward: Vec3
    matrix: Matrix
    """The view matrix: world space to view space."""
    projection: Matrix
    size: tuple[int, int]
    camera: CameraComponent

    @classmethod
    def look_to(
        cls,
        camera: CameraComponent,
        eye: Vec3,
        forward: Vec3,
        size: tuple[int, int],
        up: Sequence[float] = (0.0, 1.0, 0.0),
    ) -> "View":
        aspect, near = size[0] / size[1], camera.near
        far = max(camera.far, near * 1.001)
        if camera.size is None:
            projection = perspective(camera.fov, aspect, near, far)
        else:
            half = camera.size / 2
            projection = orthographic(-half * aspect, half * aspect, -half, half, near, far)
        forward = forward.normalized() or Vec3(0, 0, -1)
        return cls(eye, forward, look_to(eye, forward, up), projection, size, camera)

    @classmethod
    def from_matrix(
        cls, camera: CameraComponent, rows: Sequence[float], size: tuple[int, int]
    ) -> "View":
        """Return the view of a camera, given the top three rows of its world matrix."""
        eye = Vec3(*rows[3::4])
        if camera.target is not None:
            return cls.look_to(camera, eye, camera.target - eye, size)
        return cls.look_to(camera, eye, -Vec3(*rows[2::4]), size, rows[1::4])

    @cached_property
    def view_projection(self) -> Matrix:
        product: Matrix = self.projection.dot(self.matrix)  # Twice as quick as `@`, at this size.
        return product

    def ray(self, x: float, y: float) -> tuple[Vec3, Vec3]:
        """Return the start and direction of the ray through a point, counted from the top left."""
        across, down = 2 * x / self.size[0] - 1, 1 - 2 * y / self.size[1]
        clipped = np.array([[across, across], [down, down], [-1.0, 0.0], [1.0, 1.0]])
        ends = np.linalg.solve(self.view_projection, clipped)
        start, further = (Vec3(*end) for end in (ends[:3] / ends[3]).T)
        return start, (further - start).normalized()

    def project(self, point: Numbers) -> Vec2 | None:
        """Return where a point of the world shows, from the top left; None if it is behind."""
        x, y, _, w = self.view_projection @ (*point, 1.0)
        if w <= 0:
            return None
        return Vec2(float(x / w + 1) * self.size[0] / 2, float(1 - y / w) * self.size[1] / 2)


def framing_distance(extent: Vec3, forward: Vec3, fov: float, aspect: float) -> float:
    """Return how far from the centre of a box of that size an eye sees all of it, with a margin."""
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * np.asarray(extent)
    x, y, z = look_to((0, 0, 0), forward, (0, 1, 0))[:3, :3] @ corners.T
    slope = math.tan(math.radians(fov) / 2) * 0.9
    return float((np.maximum(abs(x) / aspect, abs(y)) / slope + z).max()) or 1.0
