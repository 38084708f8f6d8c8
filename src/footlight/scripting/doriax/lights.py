"""The handle of a light."""

from footlight.api.objects import Light
from footlight.scripting.doriax.model import (
    Class,
    alias,
    enum,
    value,
)
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.units import FALLOFF, IRRADIANCE, scaled

_LIGHT_TYPES = ("directional", "point", "spot")


def _new_light(s: Session) -> Light:
    return Light(intensity=1 / IRRADIANCE, **FALLOFF) if s.settings.doriax else Light()


CLASSES = (
    enum("LightType", "The shape of a light.", "DIRECTIONAL POINT SPOT"),
    Class(
        "Light",
        "handle",
        "A light.",
        [
            value(
                "type: LightType",
                lambda s, it: _LIGHT_TYPES.index(it.type),
                lambda s, it, kind: setattr(it, "type", _LIGHT_TYPES[kind]),
            ),
            value("color: Vector3", "color"),
            alias("setColor(r g b: float)", "color"),
            scaled("intensity: float", "intensity", IRRADIANCE),
            value("range: float", "range"),
            value("direction: Vector3", "direction"),
            alias("setDirection(x y z: float)", "direction"),
            value("shadows: bool", "shadows"),
        ],
        base="Object",
        wrapper=Light,
        make=_new_light,
    ),
)
