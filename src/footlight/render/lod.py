"""Levels of detail: which triangles a renderable draws, at which distances and errors on screen."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.model import Model, Part
from footlight.assets.program import ShaderSource
from footlight.assets.simplify import SimplifiedLevel
from footlight.render import hooks
from footlight.render.lod_builder import SETTLE_FRAMES, LodBuilder
from footlight.render.selection import UNBOUNDED
from footlight.scene.renderables import Renderable

HEAVY_MODEL_TRIANGLES = 2500
MIN_PART_TRIANGLES = 128
VERTEX_SHADING_PIXELS = 8.0
"""The size on screen up to which a triangle that is shaded at its corners is taken for right."""
CROWD = 100
"""For so many entities, a frame waits for the levels: drawing without them would take longer."""

Span = tuple[float, float]
ALWAYS: Span = (0.0, 0.0)


class PartLevel(NamedTuple):
    """One way to draw a part, and when; see `DrawItem`."""

    triangles: NDArray[np.uint32] | None = None
    """None: the part's own."""
    distances: Span = ALWAYS
    errors: Span = ALWAYS


FULL = (PartLevel(),)


def overlap(a: Span, b: Span) -> Span | None:
    """Return what two spans have in common, or None."""
    if ALWAYS in (a, b):
        return b if a == ALWAYS else a
    start, end = max(a[0], b[0]), min(a[1], b[1])
    return (start, end) if start < end else None


class LodPlanner:
    """Knows the levels of one store's renderables. Automatic ones arrive through `update`."""

    def __init__(self, library: Library, builder: LodBuilder) -> None:
        self._library, self._builder = library, builder
        self._automatic: dict[Renderable, dict[int, Sequence[PartLevel]]] = {}
        self._waiting: dict[Renderable, list[int]] = {}
        """With the numbers of the parts to simplify."""
        self._new: dict[Renderable, tuple[Model, int]] = {}
        """Those whose heavy model code has made lately, each with that model's first frame."""
        self._distrusted_until = 0

    def add(self, renderable: Renderable) -> None:
        """Take up a renderable that is new or has changed."""
        self.remove(renderable)
        model = renderable.model
        if model.levels or model.animate or renderable.batched:
            return
        if sum(len(part.run) for part in model.parts) < HEAVY_MODEL_TRIANGLES:
            return
        pairs = enumerate(zip(model.parts, renderable.materials, strict=True))
        if numbers := [n for n, (part, material) in pairs if self._simplifiable(part, material)]:
            self._waiting[renderable] = numbers

    def remove(self, renderable: Renderable) -> None:
        self._automatic.pop(renderable, None)
        self._waiting.pop(renderable, None)

    def update(self) -> list[Renderable]:
        """Start the work that is due, and return the renderables that have gained levels."""
        if not (self._waiting or self._new):
            return []
        self._watch_new_models()
        trusted, started = self._builder.frame >= self._distrusted_until, {}
        for renderable, numbers in self._waiting.items():
            parts = [renderable.model.parts[number] for number in numbers]
            from_file = isinstance(renderable.source, str)
            if not renderable.users:
                continue
            if not from_file:
                self._new.setdefault(renderable, (renderable.model, self._builder.frame))
            if jobs := self._builder.request(parts, lasting=trusted or from_file):
                started[renderable] = jobs
        wait = not self._library.workers.real_time
        ready = [
            renderable
            for renderable, jobs in started.items()
            if wait or renderable.users >= CROWD or all(job.done() for job in jobs)
        ]
        for renderable in ready:
            model, scales = renderable.model, renderable.model.skeleton.reach()[1]
            self._automatic[renderable] = {
                n: _automatic(model.parts[n], renderable.materials[n], job.result(), scales)
                for n, job in zip(self._waiting.pop(renderable), started[renderable], strict=True)
            }
        return ready

    def levels(self, renderable: Renderable) -> list[Sequence[PartLevel]]:
        """Return the levels of each of the model's `all_parts`."""
        model = renderable.model
        if model.levels and renderable.batched:
            # A batch has one place for all its instances, which says nothing of their distances.
            return [FULL if n < len(model.parts) else () for n in range(len(model.all_parts))]
        if model.levels:
            return _authored(model)
        found = self._automatic.get(renderable, {})
        return [found.get(number, FULL) for number in range(len(model.parts))]

    def _watch_new_models(self) -> None:
        """While a game throws away the meshes that it has just made, new ones must settle first."""
        frame = self._builder.frame
        for renderable, (model, born) in list(self._new.items()):
            discarded = not renderable.users or renderable.model is not model
            if discarded:
                self._distrusted_until = frame + SETTLE_FRAMES
            if discarded or frame >= born + SETTLE_FRAMES:
                del self._new[renderable]

    def _simplifiable(self, part: Part, material: MaterialAsset) -> bool:
        # One material's passes must all draw the same triangles, or their depths would differ.
        return (
            part.mesh.primitive == "triangles"
            and part.order is None
            and len(part.run) >= MIN_PART_TRIANGLES
            and not material.follow_eye
            and not any(map(self._needs_every_vertex, material.every_pass()))
        )

    def _needs_every_vertex(self, material_pass: Pass) -> bool:
        """Whether it shows the vertices themselves, or may move them in ways unknown."""
        hook = material_pass.surface.hook
        if isinstance(hook, str):
            hook = self._library.get(ShaderSource, hook)
        return (
            material_pass.program is not None
            or material_pass.state.polygons != "solid"
            or (hook is not None and hooks.for_stage(hook, "vertex") is not None)
        )


def _automatic(
    part: Part,
    material: MaterialAsset,
    simplified: Sequence[SimplifiedLevel],
    node_scales: NDArray[np.float64],
) -> Sequence[PartLevel]:
    errors = [level.error for level in simplified]
    if any(map(_shades_by_vertex, material.every_pass())):
        errors = [max(s.error, s.longest_edge / VERTEX_SHADING_PIXELS) for s in simplified]
    scale = node_scales[part.node]
    if part.skin is not None:
        binds = np.linalg.norm(part.skin.inverse_binds[:, :3, :3], 2, axis=(1, 2))
        scale = (node_scales[list(part.skin.nodes)] * binds).max(initial=0)
    if not simplified or not scale > 0:
        return FULL
    choices = (None, *(level.triangles for level in simplified))
    spans = _spans([error * float(scale) for error in errors])
    return [PartLevel(t, errors=span) for t, span in zip(choices, spans, strict=True) if span]


def _shades_by_vertex(material_pass: Pass) -> bool:
    """Whether its look depends on the size of the triangles, even where the surface is flat."""
    surface = material_pass.surface
    generated = any(not stage.texture.coordinates.startswith("uv") for stage in surface.stages)
    return surface.shading == "vertex" or surface.flat or generated


def _authored(model: Model) -> list[Sequence[PartLevel]]:
    by_pixels = any(level.pixel_size for level in model.levels)
    starts = [level.pixel_size if by_pixels else level.distance for level in model.levels]
    first, *spans = _spans(starts)

    def drawn(triangles: NDArray[np.uint32] | None, span: Span | None) -> list[PartLevel]:
        if span is None or (triangles is not None and not len(triangles)):
            return []
        return [PartLevel(triangles, errors=span) if by_pixels else PartLevel(triangles, span)]

    levels = [drawn(None, first) for _ in model.parts]
    for level, span in zip(model.levels, spans, strict=True):
        for number, triangles in enumerate(level.triangles):
            levels[number] += drawn(triangles, span)
        levels += (drawn(None, span) for _ in level.parts)
    return [*levels]


def _spans(starts: Sequence[float]) -> Iterator[Span | None]:
    """Yield the full mesh's span and then each level's; None for one that is never reached."""
    ordered = np.maximum.accumulate([0.0, *starts]).clip(max=UNBOUNDED).tolist()
    for start, end in pairwise([*ordered, UNBOUNDED]):
        yield (start, end) if start < end else None
