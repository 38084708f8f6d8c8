"""The state that auto uniforms are computed from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.material import MaterialAsset, Pass
from footlight.core.matrices import Floats, Matrix
from footlight.core.render_state import Sampler, Stencil
from footlight.core.vectors import Vec3
from footlight.gpu.textures import GpuTexture
from footlight.render.light_table import LightList
from footlight.render.lights import ViewLighting
from footlight.render.statistics import Statistics
from footlight.scene.view import View
from footlight.scene.world import World


class ShadowMap(NamedTuple):
    """A light's depth map, from 0 to 1, for users' programs."""

    depth: GpuTexture
    matrix: Matrix
    """From the world to x and y from 0 to 1, and z from -1 to 1."""
    near: float
    far: float


@dataclass(slots=True)
class DrawContext:
    world: World
    camera: View
    """The frame's own view, also while a quad or a shadow map is drawn."""
    view: View
    size: tuple[int, int]
    """The size of the bound render target."""
    lighting: ViewLighting
    buffer: Callable[[str, int], GpuTexture | None]
    """Returns a buffer of one of the running pipeline's targets."""
    origin: Vec3
    """A point near the camera. Positions reach the GPU relative to it, to keep their precision."""
    statistics: Statistics
    """Where draws are counted."""
    visible: int = 0
    """The entities that the camera's culling kept."""
    visible_in_runs: int = 0
    """Besides those, the entities with `InstanceRuns` in its view, such as sprites."""
    flipped: bool = False
    """Whether the target holds the picture upside down."""
    links: tuple[MaterialAsset, ...] = ()
    """The stage's link, then the light's material. Their inputs and textures apply to all draws."""
    bound_textures: dict[str | int, GpuTexture] = field(default_factory=dict)
    """Overrides of textures, by name or unit."""
    stencil: Stencil | None = None
    shadow_maps: Mapping[int, ShadowMap] = field(default_factory=dict)
    """By the row of the light's entity."""
    values: Mapping[str, ArrayLike] = field(default_factory=dict)
    """Overrides of uniform values, by the name of an auto uniform or a uniform."""
    textures: Mapping[str, tuple[GpuTexture, Sampler]] = field(default_factory=dict)
    """Overrides of textures and their samplers, by the name of the sampler uniform.

    `NAME:cube` wins for a sampler of that shape.
    """

    @property
    def time(self) -> float:
        return self.world.runtime.time


@dataclass
class DrawCall:
    """What is being drawn. `matrix`, `row`, `color` and `palette` are its first instance's."""

    material_pass: Pass
    number: int
    """The index of the pass in its material."""
    inputs: Mapping[str, tuple[float, ...]]
    textures: list[GpuTexture]
    """By unit."""
    lights: LightList
    """This iteration's."""
    iteration: int
    matrix: Matrix
    color: tuple[float, ...]
    row: int
    palette: Floats
    """The part's joint matrices, 12 floats each; empty unless it is skinned."""


class UniformProvider(NamedTuple):
    """Computes an auto uniform. A `per_object` one prevents instancing."""

    value: Callable[[DrawContext, DrawCall, tuple[float, ...]], ArrayLike]
    per_object: bool = False


def instance_matrix(rows: tuple[float, ...]) -> Matrix:
    return np.array((*rows[:12], 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)
