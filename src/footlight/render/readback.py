"""Reading back what views show: the entity at a point, and whole buffers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from footlight.core.vectors import Vec3
from footlight.render.buffers import Buffers
from footlight.render.builtin_passes import draw_ids, draw_normals
from footlight.render.frame import Frame, Services
from footlight.render.history import ViewHistory
from footlight.render.statistics import Statistics
from footlight.render.targets import DISPLAY, RenderTargetPool
from footlight.scene.view import View
from footlight.scene.world import World


class Readback:
    """It draws into targets of its own, so no view's history changes."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._pixel = RenderTargetPool(services.device)

    def pick(self, world: World, views: Sequence[View], x: float, y: float) -> int:
        """Return the row of what is drawn at a point of the views' picture, or 0."""
        for view in reversed(_flattened(views)):
            if view.contains(x, y) and ((id := self._id_at(world, view, x, y)) or not view.overlay):
                return id and world.rows[id]
        return 0

    def surface_at(self, world: World, view: View, x: float, y: float) -> tuple[int, float, Vec3]:
        """Return the id of what one view draws at a point, or 0, with its depth and normal."""
        if not (id := self._id_at(world, view, x, y)):
            return 0, 0.0, Vec3()
        pixel = replace(view.of_pixel(x, y), size=(1, 1), corner=(0, 0), stack=())
        with self._pixel_frame(world, pixel, pixel) as frame:
            *normal, depth = draw_normals(frame).read_floats()[0, 0].tolist()
        return id, depth, Vec3(*normal)

    def buffers(self, world: World, views: Sequence[View], color: NDArray[np.uint8]) -> Buffers:
        """Return the buffers that go with the views' picture."""
        normals, rows = np.zeros(color.shape, np.float32), np.zeros(color.shape[:2], np.uint32)
        pool = RenderTargetPool(self._services.device)
        for view in _flattened(views):
            with self._frame(world, view, pool) as frame:
                draw_ids(frame, ids := pool.get("", "ids", DISPLAY, view.size))
                own_rows = ids.read().view("<u4")[..., 0] & 0xFFFFFF
                own_normals = draw_normals(frame).read_floats()
            (left, top), (width, height) = view.corner, view.size
            area = np.s_[top : top + height, left : left + width]
            covered = (own_rows > 0) | (not view.overlay)
            rows[area][covered], normals[area][covered] = own_rows[covered], own_normals[covered]
        found, places = np.unique(rows, return_inverse=True)
        ids_found = np.array([_id_of(world, row) for row in found], np.int64)
        entity = ids_found[places].reshape(rows.shape)
        depth = np.where(normals[..., 3] > 0, normals[..., 3], np.float32(np.inf))
        return Buffers(color, depth, normals[..., :3].copy(), entity)

    def _id_at(self, world: World, view: View, x: float, y: float) -> int:
        with self._pixel_frame(world, view, pixel := view.of_pixel(x, y)) as frame:
            target = self._pixel.get("", "pick", DISPLAY, (1, 1))
            draw_ids(frame, target, view=pixel)
        return _id_of(world, int.from_bytes(target.read()[0, 0, :3].tobytes(), "little"))

    @contextmanager
    def _pixel_frame(self, world: World, view: View, pixel: View) -> Iterator[Frame]:
        with self._frame(world, view, self._pixel) as frame:
            frame.draw_context.size = 1, 1  # Wide lines are culled with a margin in pixels.
            with frame.geometry.planning_only(frame.draw_context, pixel):
                yield frame

    @contextmanager
    def _frame(self, world: World, view: View, pool: RenderTargetPool) -> Iterator[Frame]:
        yield (frame := Frame(self._services, world, view, ViewHistory(pool), Statistics()))
        frame.release()


def _id_of(world: World, row: int) -> int:
    """Return the id of a row's entity, or 0: a material's own picking pass may write any colour."""
    id = world.ids[row] if row < len(world.ids) else 0  # An internal row has its entity's id.
    return id if id in world.rows else 0


def _flattened(views: Sequence[View]) -> list[View]:
    return [each for view in views for each in (view, *view.stack)]
