"""The built-in sky's colours, and the share of the sun's light that arrives, by its elevation."""

import math
from bisect import bisect
from typing import NamedTuple

from footlight.core.vectors import Vec3


class Daylight(NamedTuple):
    """Linear colours. glsl/sky.glsl and glsl/skybox.frag draw the sky from them."""

    zenith: Vec3
    horizon: Vec3
    glow: Vec3
    """Added to the horizon on the sun's side."""
    mean: Vec3
    """The radiance with which the upper half lights a scene."""
    ground: Vec3
    """That of the lower half."""
    transmittance: Vec3
    """Multiplies the sun's light."""


def _key(*colors: tuple[float, float, float]) -> Daylight:
    return Daylight(*(Vec3(*color) for color in colors))


# By degrees. The colours are chosen by eye, and night is far brighter than it is in nature, since
# the exposure does not adapt.
_KEYS = {
    -18: _key((0.0008, 0.0014, 0.0045), (0.004, 0.0065, 0.014), (0, 0, 0),
              (0.007, 0.011, 0.024), (0.002, 0.003, 0.006), (0, 0, 0)),
    -11: _key((0.002, 0.005, 0.02), (0.011, 0.018, 0.048), (0.035, 0.02, 0.02),
              (0.013, 0.021, 0.05), (0.004, 0.006, 0.013), (0, 0, 0)),
    -6: _key((0.007, 0.019, 0.08), (0.04, 0.052, 0.135), (0.34, 0.095, 0.03),
             (0.035, 0.05, 0.115), (0.012, 0.016, 0.033), (0, 0, 0)),
    -2: _key((0.02, 0.052, 0.18), (0.17, 0.14, 0.25), (0.85, 0.2, 0.03),
             (0.09, 0.105, 0.19), (0.035, 0.036, 0.06), (0, 0, 0)),
    0: _key((0.03, 0.075, 0.24), (0.29, 0.215, 0.3), (0.95, 0.27, 0.035),
            (0.125, 0.14, 0.235), (0.054, 0.052, 0.077), (0.6, 0.19, 0.05)),
    3: _key((0.045, 0.115, 0.34), (0.41, 0.34, 0.39), (0.8, 0.33, 0.05),
            (0.175, 0.195, 0.295), (0.083, 0.08, 0.105), (0.88, 0.45, 0.17)),
    9: _key((0.075, 0.19, 0.5), (0.52, 0.53, 0.59), (0.4, 0.22, 0.04),
            (0.26, 0.295, 0.4), (0.13, 0.135, 0.165), (0.98, 0.77, 0.53)),
    20: _key((0.1, 0.26, 0.64), (0.56, 0.66, 0.79), (0, 0, 0),
             (0.33, 0.39, 0.5), (0.17, 0.19, 0.23), (1, 1, 1)),
}  # fmt: skip
_ELEVATIONS = list(_KEYS)
DAY, NIGHT = _KEYS[_ELEVATIONS[-1]], _KEYS[_ELEVATIONS[0]]


def daylight(direction: Vec3) -> Daylight:
    """Return the sky under a sun whose light travels in a direction."""
    elevation = math.degrees(math.atan2(-direction.y, math.hypot(direction.x, direction.z)))
    above = bisect(_ELEVATIONS, elevation)
    if above in (0, len(_KEYS)):
        return DAY if above else NIGHT
    low, high = _ELEVATIONS[above - 1 : above + 1]
    share = (elevation - low) / (high - low)
    return Daylight(*(a.lerp(b, share) for a, b in zip(_KEYS[low], _KEYS[high], strict=True)))
