"""Which cameras draw, into what, and in which order."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from footlight.assets.render_texture import RenderTexture
from footlight.core.vectors import Vec4
from footlight.scene.components import DEFAULT_LAYER, WHOLE_VIEWPORT, CameraComponent
from footlight.scene.view import View
from footlight.scene.world import ROOT, World

Size = tuple[int, int]
_EPSILON = 1e-6


@dataclass(slots=True)
class Placement:
    """Where a camera draws. It may have its viewport and its output from another camera."""

    row: int
    camera: CameraComponent
    viewport: Vec4
    output: RenderTexture | None
    stack: "list[Placement]" = field(default_factory=list)
    """The overlay cameras that lie within its viewport, from back to front."""
    overlay: bool = False
    """Whether it draws over what is below it, with no background."""

    def contains(self, size: Size, x: float, y: float) -> bool:
        """Tell whether its viewport has a point of a picture of that size."""
        (left, top), (width, height) = pixel_rect(self.viewport, size)
        return 0 <= x - left < width and 0 <= y - top < height


def is_overlay(camera: CameraComponent) -> bool:
    return DEFAULT_LAYER not in camera.layers


def covers_window(camera: CameraComponent) -> bool:
    """Tell whether it is of the kind of which only one is drawn from."""
    return camera.viewport is None and camera.output is None and not is_overlay(camera)


def arrange(world: World) -> dict[str | None, list[Placement]]:
    """Return the cameras from back to front, by the name of their output; None is the window."""
    cameras = world.table(CameraComponent).rows
    active = [
        row for row, c in world.enabled_rows(CameraComponent).items() if c.active and not c.mirror
    ]
    if len(active) == 1 and covers_window(camera := cameras[active[0]]):
        return {None: [Placement(active[0], camera, WHOLE_VIEWPORT, None)]}
    active.sort(key=lambda row: (cameras[row].order, world.ids[row]))
    main = min(
        (row for row in active if covers_window(cameras[row])),
        key=world.ids.__getitem__,
        default=ROOT,
    )
    bases = [
        Placement(row, camera, camera.viewport or WHOLE_VIEWPORT, camera.output)
        for row, camera in ((row, cameras[row]) for row in active)
        if row == main or not (covers_window(camera) or is_overlay(camera))
    ]
    # The larger first, so that an inset shows whenever it was added.
    bases.sort(key=lambda base: (base.camera.order, -round(base.viewport.z * base.viewport.w, 6)))
    pictures: dict[str | None, list[Placement]] = {}
    for base in bases:
        pictures.setdefault(base.output.name if base.output else None, []).append(base)
    for row in active:
        if is_overlay(cameras[row]):
            _place_overlay(world, row, cameras, pictures, main)
    return pictures


def _place_overlay(
    world: World,
    row: int,
    cameras: Mapping[int, CameraComponent],
    pictures: dict[str | None, list[Placement]],
    main: int,
) -> None:
    camera, viewport, output = cameras[row], cameras[row].viewport, cameras[row].output
    above = (other for other in ancestors(world, row) if other in cameras)
    parent = next((other for other in above if not is_overlay(cameras[other])), ROOT)
    base = None
    if output is None and (parent or viewport is None):
        placed = (each for each in every(pictures) if each.row == (parent or main))
        base = next(placed, None)
        if parent and base is None:
            return
        base = base or next(iter(pictures.get(None, ())), None)
        if base is not None:
            viewport, output = viewport or base.viewport, base.output
    placement = Placement(row, camera, viewport or WHOLE_VIEWPORT, output, overlay=True)
    below = pictures.setdefault(output.name if output else None, [])
    holders = (
        each
        for each in filter(None, (base, *reversed(below)))
        if not each.overlay and _contains(each.viewport, placement.viewport)
    )
    if (holder := next(holders, None)) is not None:
        holder.stack.append(placement)
    else:
        placement.overlay = any(_overlap(each.viewport, placement.viewport) for each in below)
        below.append(placement)


def ancestors(world: World, row: int) -> Iterator[int]:
    """Yield an entity's parent, and then that one's ancestors."""
    while (row := world.store.parent(row)) != ROOT:
        yield row


def every(pictures: Mapping[str | None, list[Placement]]) -> Iterator[Placement]:
    """Yield all the placements, each picture's from back to front."""
    for placements in pictures.values():
        for placement in placements:
            yield placement
            yield from placement.stack


def _contains(outer: Vec4, inner: Vec4) -> bool:
    return all(
        outer[axis] - _EPSILON <= inner[axis]
        and inner[axis] + inner[axis + 2] <= outer[axis] + outer[axis + 2] + _EPSILON
        for axis in (0, 1)
    )


def _overlap(a: Vec4, b: Vec4) -> bool:
    return all(
        max(a[axis], b[axis]) + _EPSILON < min(a[axis] + a[axis + 2], b[axis] + b[axis + 2])
        for axis in (0, 1)
    )


def main_camera(world: World) -> int:
    """Return the row of the camera without a viewport, else of the window's first, or ROOT."""
    window = arrange(world).get(None, ())
    whole = (each.row for each in window if covers_window(each.camera))
    return next(whole, window[0].row if window else ROOT)


def pixel_rect(viewport: Vec4, size: Size) -> tuple[Size, Size]:
    """Return a viewport's top left corner and its size. Neighbours share their rounded edges."""
    if viewport is WHOLE_VIEWPORT:
        return (0, 0), size
    (x, y, width, height), (across, down) = viewport, size
    edges = x * across, y * down, (x + width) * across, (y + height) * down
    left, top, right, bottom = (math.floor(edge + 0.5 + 1e-4) for edge in edges)
    return (left, top), (min(right, across) - left, min(bottom, down) - top)


def view_from(
    world: World, row: int, camera: CameraComponent, size: Size, corner: Size = (0, 0)
) -> View:
    """Return an entity's view, for a viewport of that size."""
    view = View.from_matrix(camera, world.store.matrix(row), size, corner, world.ids[row])
    return world.render.view_filters[row](view) if row in world.render.view_filters else view


def placed_views(world: World, placements: list[Placement], size: Size) -> list[View]:
    """Return the views in a picture of that size, but for those too small to have a pixel."""
    views = []
    for each in placements:
        corner, own_size = pixel_rect(each.viewport, size)
        if min(own_size) > 0:
            view = view_from(world, each.row, each.camera, own_size, corner)
            if each.stack or each.overlay:
                stack = tuple(placed_views(world, each.stack, size))
                view = replace(view, stack=stack, overlay=each.overlay)
            views.append(view)
    return views


def camera_view(world: World, row: int, size: Size) -> View:
    """Return a camera's view in a window of that size, or in its output, even if it is inactive."""
    camera = world.table(CameraComponent).rows[row]
    viewport, output = camera.viewport or WHOLE_VIEWPORT, camera.output
    if is_overlay(camera):
        for placed in (each for each in every(arrange(world)) if each.row == row):
            viewport, output = placed.viewport, placed.output
    corner, (width, height) = pixel_rect(
        viewport, (output.width, output.height) if output else size
    )
    own_size = max(width, 1), max(height, 1)
    return view_from(world, row, camera, own_size, corner)


def camera_at(world: World, size: Size, x: float, y: float) -> int:
    """Return the row of the frontmost camera at a point of the window, overlays apart, or ROOT."""
    placed = reversed(arrange(world).get(None, ()))
    return next(
        (each.row for each in placed if not each.overlay and each.contains(size, x, y)), ROOT
    )
