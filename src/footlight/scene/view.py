"""A camera's view and projection."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from footlight.core.matrices import CORNERS, Matrix, look_to, orthographic, perspective
from footlight.core.vectors import Numbers, Vec2, Vec3
from footlight.scene.components import CameraComponent


@dataclass(eq=False, slots=True)
class View:
    """View and projection matrices, for a viewport of `size`. Use `replace` for a changed one."""

    eye: Vec3
    forward: Vec3
    matrix: Matrix
    """The view matrix: world space to view space."""
    projection: Matrix
    size: tuple[int, int]
    camera: CameraComponent
    corner: tuple[int, int] = (0, 0)
    """The viewport's top left, in pixels of the whole picture."""
    id: int = 0
    """Of the camera's entity; 0 if it has none."""
    stack: "tuple[View, ...]" = ()
    """The overlay cameras' views that lie within it, from back to front."""
    overlay: bool = False
    """Whether it draws over what is below it, with no background."""
    mirrored: bool = False
    """Whether its picture is to be flipped left to right."""
    flat: bool = False
    """Whether it is a 2D view, in which depth only says what is in front."""
    view_projection: Matrix = field(init=False)

    def __post_init__(self) -> None:
        self.view_projection = self.projection.dot(self.matrix)  # Twice as quick as `@`, here.

    @classmethod
    def look_to(
        cls,
        camera: CameraComponent,
        eye: Vec3,
        forward: Vec3,
        size: tuple[int, int],
        up: Sequence[float] = (0.0, 1.0, 0.0),
        corner: tuple[int, int] = (0, 0),
        id: int = 0,
    ) -> "View":
        projection = _projection(camera.fov, camera.size, camera.near, camera.far, size)
        forward = forward.normalized() or Vec3(0, 0, -1)
        return cls(eye, forward, look_to(eye, forward, up), projection, size, camera, corner, id)

    @classmethod
    def from_matrix(
        cls,
        camera: CameraComponent,
        rows: Sequence[float],
        size: tuple[int, int],
        corner: tuple[int, int] = (0, 0),
        id: int = 0,
    ) -> "View":
        """Return the view of a camera, given the top three rows of its world matrix."""
        eye = Vec3(rows[3], rows[7], rows[11])
        if camera.target is not None:
            return cls.look_to(camera, eye, camera.target - eye, size, corner=corner, id=id)
        forward = Vec3(-rows[2], -rows[6], -rows[10])
        return cls.look_to(camera, eye, forward, size, rows[1::4], corner, id)

    def contains(self, x: float, y: float) -> bool:
        """Tell whether a point of the picture is in its viewport."""
        return 0 <= x - self.corner[0] < self.size[0] and 0 <= y - self.corner[1] < self.size[1]

    def of_pixel(self, x: float, y: float) -> "View":
        """Return it with its frustum narrowed to the pixel at a point of the picture."""
        (left, top), (width, height) = self.corner, self.size
        zoom = np.diag([width, height, 1.0, 1.0])
        zoom[:2, 3] = width - 2 * math.floor(x - left) - 1, 2 * math.floor(y - top) + 1 - height
        return replace(self, projection=zoom @ self.projection)

    def sees(self, points: Matrix) -> bool:
        """Tell whether the convex hull of points of the world may reach into its frustum."""
        clipped = points @ self.view_projection[:, :3].T + self.view_projection[:, 3]
        xyz, w = clipped[:, :3], clipped[:, 3:]
        return not ((xyz > w).all(axis=0).any() or (xyz < -w).all(axis=0).any())

    def ray(self, x: float, y: float) -> tuple[Vec3, Vec3]:
        """Return the start and direction of the ray through a point, counted from the top left."""
        x, y = x - self.corner[0], y - self.corner[1]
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
        (left, top), (width, height) = self.corner, self.size
        return Vec2(left + float(x / w + 1) * width / 2, top + float(1 - y / w) * height / 2)


@lru_cache(maxsize=64)
def _projection(
    fov: float, height: float | None, near: float, far: float, size: tuple[int, int]
) -> Matrix:
    aspect, far = size[0] / size[1], max(far, near * 1.001)
    if height is None:
        projection = perspective(fov, aspect, near, far)
    else:
        half = height / 2
        projection = orthographic(-half * aspect, half * aspect, -half, half, near, far)
    projection.flags.writeable = False
    return projection


def framing_distance(extent: Vec3, forward: Vec3, fov: float, aspect: float) -> float:
    """Return how far from the centre of a box of that size an eye sees all of it, with a margin."""
    corners = (CORNERS - 0.5) * np.asarray(extent)
    x, y, z = look_to((0, 0, 0), forward, (0, 1, 0))[:3, :3] @ corners.T
    slope = math.tan(math.radians(fov) / 2) * 0.9
    return float((np.maximum(abs(x) / aspect, abs(y)) / slope + z).max()) or 1.0
