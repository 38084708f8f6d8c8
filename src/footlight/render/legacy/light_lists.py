"""The lights that a pass gets through auto uniforms, or is repeated for.

A pass with room for every light gets them all, in order, and its objects can be instanced.
Otherwise each object gets a list of its own, as in OGRE: the directional lights, and then the lamps
that reach it, nearest first.
"""

import math
from typing import NamedTuple

import numpy as np

from footlight.assets.material import Pass
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.render.legacy.auto_uniforms import lights_read
from footlight.render.light_table import LightList
from footlight.render.passes import GpuPass
from footlight.scene.renderables import Renderable

DEFAULT_MAX_LIGHTS = 8
"""OGRE's. A program that loops up to `light_count` relies on it, unless its arrays are longer."""
MAX_SHARED_ITERATIONS = 16
"""With more lights, drawing each object for those that reach it beats drawing all for each."""
MAX_REPEATS = 256


class LightQuery(NamedTuple):
    """What one pass of a renderable needs of the lights."""

    capacity: int = 0
    """How many it can use, from the start of a list."""
    lamps_only: bool = False
    sphere: tuple[float, float, float, float] | None = None
    """The model's bounds. Particles have none: they are too many to draw singly."""

    @classmethod
    def of(cls, gpu_pass: GpuPass, renderable: Renderable) -> "LightQuery":
        repeat, surface = gpu_pass.material_pass.repeat, gpu_pass.material_pass.surface
        autos = (auto[1] for auto in gpu_pass.dynamic_uniforms.values() if auto)
        capacity = max(map(lights_read, autos), default=0)
        if repeat and repeat.lights:
            capacity = MAX_SHARED_ITERATIONS
        light_type = repeat.light_type if repeat else None
        if not capacity or light_type == "directional":
            return cls()
        if surface.light_range is not None:
            capacity = surface.light_range[0] + min(capacity, surface.light_range[1])
        sphere = None if renderable.batched else renderable.model.sphere()
        return cls(capacity, light_type is not None, sphere)

    def must_choose(self, suns: int, lights: int) -> bool:
        """Tell whether it has room for some of the lamps, and not for all."""
        suns, lights = (0, lights - suns) if self.lamps_only else (suns, lights)
        return suns < self.capacity < lights

    def lights_for(self, lights: LightList, matrix: Matrix) -> LightList:
        """Return the list for an object, given its world matrix."""
        if not (self.capacity and self.must_choose(lights.directional_count, len(lights))):
            return lights
        if self.sphere is None:
            return lights.reaching(Vec3(*matrix[:3, 3]), math.inf)
        *centre, radius = self.sphere
        scale = float(np.linalg.norm(matrix[:3, :3], axis=0).max())
        return lights.reaching(Vec3(*(matrix @ (*centre, 1.0))[:3]), radius * scale)


class LightReaders:
    """Knows which renderables' objects need lists of their own, and so are drawn singly."""

    def __init__(self) -> None:
        self._queries: dict[Renderable, set[LightQuery]] = {}
        self._counts = 0, 0
        self._counted: object = None

    def add(self, renderable: Renderable, gpu_pass: GpuPass) -> LightQuery:
        query = LightQuery.of(gpu_pass, renderable)
        if query.sphere is not None:
            self._queries.setdefault(renderable, set()).add(query)
        return query

    def discard(self, renderable: Renderable) -> None:
        self._queries.pop(renderable, None)

    def single(self, query: LightQuery) -> bool:
        return query.sphere is not None and query.must_choose(*self._counts)

    def update(self, lights: LightList) -> list[Renderable]:
        """Return the renderables for which `single` has changed."""
        if lights.slots is self._counted:
            return []
        self._counted = lights.slots
        before, self._counts = self._counts, (lights.directional_count, len(lights))
        if before == self._counts:
            return []
        return [
            renderable
            for renderable, queries in self._queries.items()
            if any(query.must_choose(*before) != self.single(query) for query in queries)
        ]


def iteration_lights(
    material_pass: Pass, lights: LightList, capacity: int, iteration: int
) -> tuple[LightList, int]:
    """Return the lights of one iteration of a pass, and how many iterations it has in all."""
    repeat, light_range = material_pass.repeat, material_pass.surface.light_range
    size, repeats = (repeat.lights, min(repeat.count, MAX_REPEATS)) if repeat else (0, 1)
    if repeat and repeat.light_type:
        lights = lights.of_type(repeat.light_type)
    if light_range is not None:
        lights = lights.part(light_range[0], sum(light_range))
    elif not size:
        lights = lights.part(0, max(capacity, DEFAULT_MAX_LIGHTS))
    if not size or repeats < 1:
        return lights, repeats
    first = iteration // repeats * size
    return lights.part(first, first + size), math.ceil(len(lights) / size) * repeats
