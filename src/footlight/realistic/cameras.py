"""A view as the block `fl_Indirect` of glsl/camera.glsl has it."""

from footlight.core.vectors import Vec3
from footlight.gpu.gl import floats
from footlight.scene.view import View


def clip_matrices(view: View, origin: Vec3) -> bytes:
    """Return the affine matrix from positions to clip x, clip y and depth, and its inverse."""
    right, up, back = (Vec3(x, y, z) for x, y, z, _ in view.matrix.tolist()[:3])
    (across, _, lean_x, shift_x), (_, high, lean_y, shift_y), *_ = view.projection.tolist()
    eye = view.eye - origin
    x, y = right * across + back * lean_x, up * high + back * lean_y
    right, up = right / across, up / high
    return floats(
        x.x, y.x, -back.x, 0, x.y, y.y, -back.y, 0, x.z, y.z, -back.z, 0,
        shift_x - x.dot(eye), shift_y - y.dot(eye), back.dot(eye), 1,
        *right, 0, *up, 0, *right * lean_x + up * lean_y - back, 0,
        *eye - right * shift_x - up * shift_y, 1,
    )  # fmt: skip


def lens(view: View, height: int) -> bytes:
    """Return the projection's terms for depth, whether it has perspective, and a pixel's spread."""
    item = view.projection.item
    return floats(item(2, 2), item(2, 3), view.camera.size is None, 2 / abs(item(1, 1) * height))
