"""Light culling, and the uniform block of lights, ambient and fog for generated programs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from footlight.assets.material import PassFog
from footlight.core.vectors import Color, Vec3
from footlight.gpu.buffers import UniformBuffer
from footlight.gpu.device import GpuDevice
from footlight.gpu.gl import floats
from footlight.render.sources import BLOCKS, LIGHT_BYTES, MAX_LIGHTS, SKY_AMBIENT, SKY_HORIZON
from footlight.render.surfaces import fog_vectors
from footlight.scene.components import Environment, LightComponent
from footlight.scene.view import View
from footlight.scene.world import ROOT, World

TYPES = {"directional": 0, "point": 1, "spot": 2}
FALLOFFS = {"smooth": 0, "linear": 1, "polynomial": 2}


@dataclass(frozen=True, slots=True)
class LightInstance:
    row: int
    """ROOT for the sun of a scene that has no light."""
    component: LightComponent
    position: Vec3
    direction: Vec3
    """The direction in which the light travels."""

    def pack(self, first_map: int, maps: int) -> bytes:
        light = self.component
        inner, outer = (math.cos(math.radians(a)) for a in (light.inner_angle, light.outer_angle))
        scale = 1 / max(inner - outer, 1e-4)
        cone = (scale, -outer * scale) if light.type == "spot" else (0.0, 1.0)
        default_terms = (light.range,) if light.falloff == "linear" else (1.0,)
        terms = (*(light.falloff_terms or default_terms), 0.0, 0.0)[:3]
        display = (channel * light.intensity for channel in light.color[:3])
        linear = (channel * light.intensity for channel in light.color.linear()[:3])
        return floats(
            *self.position, TYPES[light.type],
            *self.direction, light.range,
            *display, light.zone,
            *linear, light.bake_channel if light.baked else -1,
            *cone, first_map, maps,
            *terms, FALLOFFS[light.falloff],
        )  # fmt: skip


DEFAULT_SUN = LightInstance(
    ROOT,
    LightComponent("directional", Color(1.0, 0.96, 0.89), intensity=0.95),
    Vec3(),
    Vec3(0.56, -0.7, -0.44).normalized(),
)


# An environment map supplies most of the daylight itself.
WEAK_SUN = replace(DEFAULT_SUN, component=replace(DEFAULT_SUN.component, intensity=0.45))


@dataclass(frozen=True, slots=True)
class ViewLighting:
    lights: tuple[LightInstance, ...]
    """Directional lights first. Over the limit, the nearest of the others are kept."""
    environment: Environment

    @property
    def ambient(self) -> Color:
        """The ambient light as one sRGB colour, approximated when it comes from the sky."""
        ambient, scale = self.environment.ambient, self.environment.sky_intensity ** (1 / 2.2)
        return Color(*(channel * scale for channel in SKY_AMBIENT)) if ambient is None else ambient

    @property
    def fog(self) -> PassFog:
        environment, fog = self.environment, self.environment.fog
        if fog is None:
            return PassFog()
        horizon = Color.from_linear(
            *(channel * environment.sky_intensity for channel in SKY_HORIZON)
        )
        color = fog.color or environment.background or horizon
        return PassFog(fog.mode, color, fog.density, fog.start, fog.end)

    def pack(self, maps: Mapping[int, tuple[int, int]]) -> bytes:
        """Return the fl_Environment block. `maps` has each light's first shadow map and count."""
        environment, (fog_color, fog) = self.environment, fog_vectors(self.fog)
        ambient = (*self.ambient[:3], environment.ambient is None)
        default_sun = bool(self.lights) and self.lights[0].row == ROOT
        counts = len(self.lights), environment.sky_intensity, min(maps, default=-1), default_sun
        lights = (light.pack(*maps.get(n, (-1, 0))) for n, light in enumerate(self.lights))
        packed = b"".join(lights).ljust(MAX_LIGHTS * LIGHT_BYTES, b"\0")
        return floats(*ambient, *fog_color, *fog, *counts) + packed


class LightBuffers:
    """The lights of the view being drawn, on the GPU."""

    def __init__(self, device: GpuDevice) -> None:
        self._block = UniformBuffer(device, *BLOCKS["fl_Environment"])
        self._uploaded: object = None

    def gather(self, world: World, view: View, origin: Vec3) -> ViewLighting:
        """Return a view's lights, and make them those that shaders read."""
        self.upload(lighting := _gather_lights(world, view), {})
        return lighting

    def upload(self, lighting: ViewLighting, shadow_maps: Mapping[int, tuple[int, int]]) -> None:
        if (lighting, shadow_maps) != self._uploaded:
            self._uploaded = lighting, shadow_maps
            self._block.replace(lighting.pack(shadow_maps))


def _gather_lights(world: World, view: View) -> ViewLighting:
    components = world.table(LightComponent).rows
    if not components:
        return ViewLighting(
            (WEAK_SUN if world.environment.sky else DEFAULT_SUN,), world.environment
        )
    suns: list[LightInstance] = []
    lamps: list[LightInstance] = []
    for row, light in components.items():
        if world.store.shown(row):
            m = world.store.matrix(row)
            axes = Vec3(m[0], m[4], m[8]), Vec3(m[1], m[5], m[9]), Vec3(m[2], m[6], m[10])
            x, y, z = light.direction
            direction = (axes[0] * x + axes[1] * y + axes[2] * z).normalized() or Vec3(0, -1, 0)
            placed = LightInstance(row, light, Vec3(m[3], m[7], m[11]), direction)
            (suns if light.type == "directional" else lamps).append(placed)
    if lamps:
        lamps = _cull_lights(
            lamps, view, MAX_LIGHTS - len(suns), bool(world.renderables.needs_all_lights)
        )
    return ViewLighting((*suns, *lamps)[:MAX_LIGHTS], world.environment)


@np.errstate(invalid="ignore")
def _cull_lights(
    lamps: list[LightInstance], view: View, limit: int, keep_outside: bool
) -> list[LightInstance]:
    clip = view.view_projection
    planes = np.concatenate([clip[3] + clip[:3], clip[3] - clip[:3]])
    spheres = np.array([(*lamp.position, lamp.component.range) for lamp in lamps])
    radii = spheres[:, 3:] * np.linalg.norm(planes[:, :3], axis=1)
    visible = (spheres[:, :3] @ planes[:, :3].T + planes[:, 3] >= -radii).all(axis=1) | keep_outside
    distances = np.linalg.norm(spheres[:, :3] - view.eye, axis=1) - spheres[:, 3]
    nearest = [index for index in np.argsort(distances, kind="stable") if visible[index]][
        : max(limit, 0)
    ]
    return [lamps[index] for index in sorted(nearest)]
