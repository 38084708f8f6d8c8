"""All that a program's uniforms can depend on, as it stands at one draw."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.model import Model, Part
from footlight.core.matrices import Floats, Matrix
from footlight.core.state import Sampler, Stencil
from footlight.gpu.textures import GpuTexture
from footlight.render.lights import Lighting
from footlight.scene.view import View
from footlight.scene.world import World


class ShadowMap(NamedTuple):
    """For users' programs: depth from 0 to 1 as a light sees it."""

    depth: GpuTexture
    matrix: Matrix
    """From the world to x and y from 0 to 1, and z from -1 to 1."""
    near: float
    far: float


@dataclass
class Scope:
    world: World
    camera: View
    """The frame's own view, also while a quad or a shadow map is drawn."""
    view: View
    size: tuple[int, int]
    """Of the target."""
    lighting: Lighting
    buffer: Callable[[str, int], GpuTexture | None]
    """Returns a buffer of one of the running pipeline's targets."""
    flipped: bool = False
    """Whether the target holds the picture upside down."""
    links: tuple[MaterialAsset, ...] = ()
    """The stage's link and then the light's material, whose inputs and textures feed all draws."""
    bound: dict[str | int, GpuTexture] = field(default_factory=dict)
    """In place of the image of the texture with that name or unit."""
    stencil: Stencil | None = None
    shadow_maps: Mapping[int, ShadowMap] = field(default_factory=dict)
    """By the number of the light."""
    values: Mapping[str, ArrayLike] = field(default_factory=dict)
    """By the name of an auto or of a uniform; they win over both."""
    textures: Mapping[str, tuple[GpuTexture, Sampler]] = field(default_factory=dict)
    """Likewise, by the name of a sampler."""

    @property
    def time(self) -> float:
        return self.world.runtime.time


@dataclass
class Subject:
    """What is being drawn. `matrix`, `row`, `color` and `palette` are its first instance's."""

    material: MaterialAsset
    drawing: Pass
    number: int
    """Of the pass in its material."""
    inputs: Mapping[str, tuple[float, ...]]
    textures: list[GpuTexture]
    """By unit."""
    lights: list[int]
    """Those of `scope.lighting.lights` that this turn is for."""
    turn: int
    model: Model
    part: Part
    matrix: Matrix
    color: tuple[float, ...]
    row: int
    palette: Floats
    """The part's joint matrices, 12 floats each; empty unless it is skinned."""


class Provider(NamedTuple):
    """How an auto gets its value. One that is `per_object` takes its draws out of their batch."""

    value: Callable[[Scope, Subject, tuple[float, ...]], ArrayLike]
    per_object: bool = False


def instance_matrix(rows: tuple[float, ...]) -> Matrix:
    return np.array((*rows[:12], 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)
