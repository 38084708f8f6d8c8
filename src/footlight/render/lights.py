"""The lights that can touch a view, and the surroundings, as generated programs read them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from footlight.assets.material import PassFog
from footlight.core.vectors import Color, Vec3
from footlight.gpu.gl import floats
from footlight.render.sources import MAX_LIGHTS, SKY_AMBIENT, SKY_HORIZON
from footlight.render.surfaces import fog_vectors
from footlight.scene.components import Environment, LightComponent
from footlight.scene.view import View
from footlight.scene.world import ROOT, World

TYPES = {"directional": 0, "point": 1, "spot": 2}
FALLOFFS = {"smooth": 0, "linear": 1, "polynomial": 2}
LIGHT_BYTES = 96


@dataclass(frozen=True, slots=True)
class PlacedLight:
    row: int
    """ROOT for the sun of a scene that has no light."""
    component: LightComponent
    position: Vec3
    direction: Vec3
    """The way it travels."""

    def pack(self, first_map: int, maps: int) -> bytes:
        light = self.component
        inner, outer = (math.cos(math.radians(a)) for a in (light.inner_angle, light.outer_angle))
        scale = 1 / max(inner - outer, 1e-4)
        cone = (scale, -outer * scale) if light.type == "spot" else (0.0, 1.0)
        usual = (light.range,) if light.falloff == "linear" else (1.0,)
        terms = (*(light.falloff_terms or usual), 0.0, 0.0)[:3]
        display = (channel * light.intensity for channel in light.color[:3])
        linear = (channel * light.intensity for channel in light.color.linear()[:3])
        values = (
            *(
                *self.position,
                TYPES[light.type],
                *self.direction,
                light.range,
                *display,
                light.zone,
            ),
            *(*linear, light.bake_channel if light.baked else -1, *cone, first_map, maps),
            *(*terms, FALLOFFS[light.falloff]),
        )
        return floats(*values)


DEFAULT_SUN = PlacedLight(
    ROOT,
    LightComponent("directional", Color(1.0, 0.96, 0.89), intensity=0.95),
    Vec3(),
    Vec3(0.56, -0.7, -0.44).normalized(),
)


# A panorama brings most of its own daylight.
WEAK_SUN = replace(DEFAULT_SUN, component=replace(DEFAULT_SUN.component, intensity=0.45))


@dataclass(frozen=True, slots=True)
class Lighting:
    lights: tuple[PlacedLight, ...]
    """Directional ones first; of too many others, the nearest."""
    environment: Environment

    @property
    def ambient(self) -> Color:
        """As one sRGB colour, also where the sky gives it."""
        ambient, scale = self.environment.ambient, self.environment.sky_intensity ** (1 / 2.2)
        return Color(*(channel * scale for channel in SKY_AMBIENT)) if ambient is None else ambient

    @property
    def fog(self) -> PassFog:
        environment, haze = self.environment, self.environment.fog
        if haze is None:
            return PassFog()
        horizon = Color.from_linear(
            *(channel * environment.sky_intensity for channel in SKY_HORIZON)
        )
        color = haze.color or environment.background or horizon
        return PassFog(haze.mode, color, haze.density, haze.start, haze.end)

    def pack(self, maps: Mapping[int, tuple[int, int]]) -> bytes:
        """Return the Surroundings block, given the first shadow map and count by light number."""
        environment, (fog_color, fog) = self.environment, fog_vectors(self.fog)
        ambient = (*self.ambient[:3], environment.ambient is None)
        standing_in = bool(self.lights) and self.lights[0].row == ROOT
        counts = len(self.lights), environment.sky_intensity, min(maps, default=-1), standing_in
        lights = (light.pack(*maps.get(n, (-1, 0))) for n, light in enumerate(self.lights))
        packed = b"".join(lights).ljust(MAX_LIGHTS * LIGHT_BYTES, b"\0")
        return floats(*ambient, *fog_color, *fog, *counts) + packed


def gather(world: World, view: View) -> Lighting:
    components = world.table(LightComponent).rows
    if not components:
        return Lighting((WEAK_SUN if world.environment.sky else DEFAULT_SUN,), world.environment)
    suns: list[PlacedLight] = []
    lamps: list[PlacedLight] = []
    for row, light in components.items():
        if world.store.shown(row):
            m = world.store.matrix(row)
            axes = Vec3(m[0], m[4], m[8]), Vec3(m[1], m[5], m[9]), Vec3(m[2], m[6], m[10])
            x, y, z = light.direction
            direction = (axes[0] * x + axes[1] * y + axes[2] * z).normalized() or Vec3(0, -1, 0)
            placed = PlacedLight(row, light, Vec3(m[3], m[7], m[11]), direction)
            (suns if light.type == "directional" else lamps).append(placed)
    if lamps:
        lamps = _in_view(lamps, view, MAX_LIGHTS - len(suns), bool(world.renderables.lit_from_afar))
    return Lighting((*suns, *lamps)[:MAX_LIGHTS], world.environment)


@np.errstate(invalid="ignore")
def _in_view(
    lamps: list[PlacedLight], view: View, most: int, keep_unseen: bool
) -> list[PlacedLight]:
    clip = view.view_projection
    planes = np.concatenate([clip[3] + clip[:3], clip[3] - clip[:3]])
    spheres = np.array([(*lamp.position, lamp.component.range) for lamp in lamps])
    reaches = spheres[:, 3:] * np.linalg.norm(planes[:, :3], axis=1)
    seen = (spheres[:, :3] @ planes[:, :3].T + planes[:, 3] >= -reaches).all(axis=1) | keep_unseen
    gaps = np.linalg.norm(spheres[:, :3] - view.eye, axis=1) - spheres[:, 3]
    nearest = [index for index in np.argsort(gaps, kind="stable") if seen[index]][: max(most, 0)]
    return [lamps[index] for index in sorted(nearest)]
