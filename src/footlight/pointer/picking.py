"""Finding the surface that is drawn at a point of the window.

Triangles are tested on the CPU. The GPU is asked only where a shader decides the shape.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import Pass
from footlight.core._native import Queue
from footlight.core.vectors import Vec2, Vec3
from footlight.pointer.triangles import cast
from footlight.scene.cameras import ancestors, arrange, placed_views
from footlight.scene.framing import default_view
from footlight.scene.renderables import Renderable
from footlight.scene.view import View
from footlight.scene.world import ROOT, World

READBACKS_PER_SECOND = 10.0
READBACK_BURST = 4.0
"""Hovering reads the GPU back at that rate on average, and in so many frames in a row at most."""


class Surface(NamedTuple):
    """A point of what is drawn."""

    distance: float
    id: int
    point: Vec3
    normal: Vec3


class Picker:
    def __init__(self, world: World, library: Library) -> None:
        self._world, self._library, self._queue = world, library, Queue(world.store)
        self._readbacks: dict[int, tuple[object, Surface | None]] = {}
        """By a camera's id: what the GPU was last asked, and its answer."""
        self._rested_at = 0.0
        """When the whole burst of readbacks is available again, by the input's clock."""

    def pick(self, at: Vec2, listeners: Collection[int], *, fresh: bool) -> Surface | None:
        """Return the nearest surface, or None if no listener can be there.

        Unless `fresh`, an answer from the GPU may be a few frames old.
        """
        world, views = self._world, list(self._views_at(at))
        world.renderables.resolve()
        rows = [self._candidates(view, at) for view in views]
        instanced = self._has_instances()
        listening = (each in listeners for r in rows for row in r for each in path(world, row))
        if not (any(listening) or (instanced and not all(map(world.store.renderable, listeners)))):
            return None
        for view, candidates in zip(views, rows, strict=True):
            found, certain = self._cast(view, at, candidates)
            if instanced or not certain:
                drawn = self._read_back(view, at, fresh=fresh)
                row = world.rows.get(drawn.id, ROOT) if drawn else ROOT
                same = certain and found and drawn and found.id == drawn.id
                if not (same or row in self._particles()):
                    found = drawn if row else None
            if found:
                return found
        return None

    def _views_at(self, at: Vec2) -> Iterator[View]:
        """Yield the views that show at a point, from front to back."""
        world, size = self._world, self._world.runtime.size
        window = arrange(world).get(None)
        views = placed_views(world, window, size) if window else [default_view(world, size)]
        for view in reversed([each for base in views for each in (base, *base.stack)]):
            if view.contains(*at):
                yield view
                if not view.overlay:
                    return

    def _candidates(self, view: View, at: Vec2) -> list[int]:
        """Return the shown rows whose bounding spheres reach the pixel."""
        self._queue.cull(view.of_pixel(*at).view_projection)
        layers = view.camera.layers
        return [row for row in self._queue.rows() if self._renderable(row).layer in layers]

    def _renderable(self, row: int) -> Renderable:
        return self._world.renderables.by_id[self._world.store.renderable(row)]

    def _particles(self) -> Collection[int]:
        kind = self._world.component_types.get("particles")
        return self._world.table(kind).rows if kind else ()

    def _has_instances(self) -> bool:
        """Tell whether entities are drawn other than as meshes, particles apart."""
        render, particles = self._world.render, self._particles()
        rows = (batch.row for batch in render.instance_batches.values())
        batched = any(row and row not in particles for row in rows)
        return batched or bool(render.instance_runs or render.extents)

    def _cast(self, view: View, at: Vec2, rows: list[int]) -> tuple[Surface | None, bool]:
        """Return the nearest triangle, and whether that is surely what is drawn."""
        world, (start, way) = self._world, view.ray(*at)
        ray, nearest, solid, shaped = np.array([start, way]), None, True, False
        reach = (view.camera.far - view.camera.near) / way.dot(view.forward)
        for row in rows:
            renderable, matrix = self._renderable(row), world.matrix(row)
            model, palette = renderable.model, world.render.poses.get(row)
            for part, material in zip(model.parts, renderable.materials, strict=True):
                if material.follow_eye or not material.passes:
                    continue
                first = material.passes[0]
                hooked = first.surface.hook and not first.surface.hook_only_shades
                if first.program or hooked or part.mesh.primitive != "triangles":
                    shaped = True
                    continue
                hit = cast(model, part, palette, matrix, ray, first.state.cull)
                if hit and hit[0] <= (nearest.distance if nearest else reach):
                    nearest = Surface(hit[0], world.ids[row], start + way * hit[0], hit[1])
                    solid = not self._has_holes(first)
        return nearest, solid and not shaped

    def _has_holes(self, drawn: Pass) -> bool:
        if not (drawn.surface.alpha_test or drawn.surface.transparency == "cutout"):
            return False
        named = (stage.texture.image for stage in drawn.surface.stages)
        images = (self._library.peek(Image, i) if isinstance(i, str) else i for i in named)
        return any(isinstance(image, Image) and not image.opaque for image in images)

    def _read_back(self, view: View, at: Vec2, *, fresh: bool) -> Surface | None:
        runtime, question = self._world.runtime, (at, view.view_projection.tobytes())
        asked, answer = self._readbacks.get(view.id, (None, None))
        spent = max(self._rested_at - runtime.input.clock, 0) * READBACKS_PER_SECOND
        if fresh or not spent or (question != asked and spent <= READBACK_BURST - 1):
            assert runtime.surface_at is not None
            id, depth, normal = runtime.surface_at(view, *at)
            start, way = view.ray(*at)
            distance = (depth - (start - view.eye).dot(view.forward)) / way.dot(view.forward)
            answer = Surface(distance, id, start + way * distance, normal) if id else None
            self._readbacks[view.id] = question, answer
            spent = min(spent + 1, READBACK_BURST)
            self._rested_at = runtime.input.clock + spent / READBACKS_PER_SECOND
        return answer


def path(world: World, row: int) -> tuple[int, ...]:
    """Return a row and its ancestors, through which its events bubble."""
    return row, *ancestors(world, row)
