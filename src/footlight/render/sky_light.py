"""What the sky makes of a scene's environment: its stand-in sun, ambient light and fog colour."""

import math
from dataclasses import replace
from typing import NamedTuple

from footlight.assets.material import PassFog
from footlight.core.vectors import Color, Vec3
from footlight.gpu.gl import floats
from footlight.render.daylight import DAY, daylight
from footlight.render.light_table import DEFAULT_SUN, MAX_FLOAT
from footlight.render.panorama import PanoramaLight
from footlight.render.surfaces import fog_vectors
from footlight.scene.components import Environment, LightComponent

DAY_AMBIENT = (0.42, 0.44, 0.48)
"""The day's sky light as one sRGB colour, for programs that add lights in that colour space."""
STARS_APPEAR, STARS_FULL = math.sin(math.radians(4)), math.sin(math.radians(15))
"""How far the sun is below the horizon."""
# A panorama supplies most of the daylight itself.
_WEAK_SUN = replace(DEFAULT_SUN.component, intensity=0.45)


class SkyLight(NamedTuple):
    ambient: Color
    fog: PassFog
    transmittance: Vec3 | None
    """Multiplies the sun's linear colour, if it is low."""
    stars: bool
    block: bytes
    """fl_Environment."""


def stand_in_sun(
    environment: Environment, panorama: PanoramaLight | None, has_lights: bool, has_sun: bool
) -> LightComponent | None:
    """Return the directional light that a scene gets besides its own lights.

    A panorama's sun is a part of the sky's light, so it shines wherever the rest does. It leaves
    the shadows to a scene that `has_sun`.
    """
    if panorama is None:
        return None if has_lights else DEFAULT_SUN.component
    toward, color = panorama.sun_direction, panorama.sun_color
    direction = _WEAK_SUN.direction if toward is None else -toward
    if color is None:
        return None if has_lights else replace(_WEAK_SUN, direction=direction)
    intensity = max(color) * environment.sky_intensity
    if has_lights and (environment.ambient is not None or not intensity):
        return None
    hue = Color.from_linear(*(color / max(color)))
    return LightComponent("directional", hue, intensity, direction, shadows=not has_sun)


def sky_light(
    environment: Environment,
    panorama: PanoramaLight | None,
    sun: LightComponent | None,
    direction: Vec3,
    drawn: bool,
) -> SkyLight:
    """Return the sky's light, under a sun whose light travels in a `direction` of the world."""
    intensity = environment.sky_intensity
    # A scene or pipeline that hides the built-in sky has no horizon for its sun to set behind.
    follows = drawn and panorama is None and environment.background is None and any(direction)
    sky = daylight(direction) if follows else DAY
    mean, horizon = (sky.mean + sky.ground) / 2, sky.horizon + sky.glow * 0.2
    if panorama is not None:
        mean, horizon = panorama.mean, panorama.horizon
    ambient = environment.ambient or _ambient(mean * intensity)
    fog = _fog(environment, horizon * intensity)
    fog_color, fog_terms = fog_vectors(fog)
    seen = sky.transmittance * (Vec3(*sun.color.linear()[:3]) * sun.intensity if sun else Vec3())
    night = (direction.y - STARS_APPEAR) / (STARS_FULL - STARS_APPEAR) if follows else 0.0
    azimuth = Vec3(-direction.x, 0, -direction.z).normalized()
    values = (
        *ambient[:3], environment.ambient is None,
        *fog_color, *fog_terms,
        *direction, intensity,
        *seen, min(max(night, 0), 1) ** 2 * intensity,
        *sky.zenith * intensity, 0, *sky.horizon * intensity, 0, *sky.glow * intensity, 0,
        *sky.mean * intensity, 0, *sky.ground * intensity,
        *((panorama.scale * intensity, *panorama.size) if panorama else (0, 0, 0)),
        azimuth.x, azimuth.z,
    )  # fmt: skip
    block = floats(*(min(max(value, -MAX_FLOAT), MAX_FLOAT) for value in values))
    return SkyLight(ambient, fog, None if sky is DAY else sky.transmittance, night > 0, block)


def _ambient(mean: Vec3) -> Color:
    by_day = (DAY.mean + DAY.ground) / 2
    terms = zip(DAY_AMBIENT, mean, by_day, strict=True)
    return Color(*(level * (now / day) ** (1 / 2.2) for level, now, day in terms))


def _fog(environment: Environment, horizon: Vec3) -> PassFog:
    if (fog := environment.fog) is None:
        return PassFog()
    color = fog.color or environment.background or Color.from_linear(*horizon)
    return PassFog(fog.mode, color, fog.density, fog.start, fog.end)
