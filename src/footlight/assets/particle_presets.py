"""The built-in particle effects, and their soft round sprite."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from footlight.assets import inline
from footlight.assets.image import Image
from footlight.assets.library import Reader
from footlight.assets.particles import (
    ONE,
    ZERO,
    Accelerate,
    Billboard,
    Curve,
    Drag,
    Emitter,
    Jitter,
    ParticleEffect,
    Region,
    gradient,
)

between = Curve.between
IN_AND_OUT = Curve(((0, 0), (0.1, 1), (0.6, 0.8), (1, 0)))


@cache
def soft_dot() -> Image:
    """Return a white disc whose alpha falls smoothly to nothing at its edge."""
    x, y = np.indices((64, 64)) / 31.5 - 1
    pixels = np.full((64, 64, 4), 255, np.uint8)
    pixels[..., 3] = np.rint(255 * np.clip(1 - np.hypot(x, y) ** 1.5, 0, 1) ** 2)
    return Image.from_array(pixels)


@lru_cache(maxsize=16)
def sprite(blend: Any, texture: inline.Picture = None) -> inline.Material:
    texture = texture or soft_dot()
    return inline.Material(
        texture=texture, shading="unlit", blend=blend, two_sided=True, wrap="clamp"
    )


def _lift(acceleration: float) -> Accelerate:
    return Accelerate((ZERO, between(acceleration), ZERO))


def _disc(across: float) -> Region:
    return Region("cylinder", (across, across, 0))


def _fountain() -> ParticleEffect:
    emitter = Emitter(
        between(80),
        spread=between(20),
        speed=between(2.5, 4),
        lifetime=between(1, 1.6),
        size=between(0.12, 0.28),
    )
    return ParticleEffect(
        (emitter,),
        (_lift(-4),),
        color=gradient((0, 1), ((1, 0.95, 0.6, 1), (1, 0.45, 0.1, 1))),
        opacity=IN_AND_OUT,
        material=sprite("alpha"),
        sorted=True,
    )


def _fire() -> ParticleEffect:
    emitter = Emitter(
        between(170),
        region=_disc(0.5),
        position=(ZERO, between(0.15), ZERO),
        away_from=(0, 1.3, 0),
        spread=between(8),
        speed=between(-0.5, -1.2),
        lifetime=between(0.5, 1.1),
        size=between(0.3, 0.5),
        proportions=(ONE, between(1.5), ONE),
    )
    colors = (1, 0.92, 0.5, 0.8), (1, 0.55, 0.1, 0.6), (0.85, 0.16, 0.03, 0.5)
    return ParticleEffect(
        (emitter,),
        (_lift(1.1), Jitter(5)),
        scale=Curve(((0, 0.7), (0.25, 1), (1, 0.3))),
        color=gradient((0, 0.4, 1), colors),
        opacity=IN_AND_OUT,
        material=sprite("alpha"),
    )


def _smoke() -> ParticleEffect:
    emitter = Emitter(
        between(22),
        region=_disc(0.3),
        spread=between(14),
        speed=between(0.6, 1),
        lifetime=between(2.5, 3.8),
        size=between(0.5, 0.8),
    )
    return ParticleEffect(
        (emitter,),
        (Drag(0.4, (0.2, 0.7, 0)), Jitter(3)),
        scale=Curve.through((0.7, 2.4)),
        color=gradient((0, 1), ((0.35, 0.35, 0.37, 0.6), (0.7, 0.7, 0.72, 0.25))),
        opacity=IN_AND_OUT,
        material=sprite("alpha"),
        sorted=True,
    )


def _sparks() -> ParticleEffect:
    emitter = Emitter(
        bursts=((0, 60, 60),),
        duration=(0, 0),
        spread=between(180),
        speed=between(2, 6),
        lifetime=between(0.4, 0.9),
        size=between(0.06, 0.12),
        proportions=(ONE, between(3.5), ONE),
    )
    return ParticleEffect(
        (emitter,),
        (_lift(-5), Drag(2.5)),
        color=gradient((0, 1), ((1, 0.95, 0.6, 1), (1, 0.4, 0.05, 1))),
        opacity=Curve(((0.6, 1), (1, 0))),
        material=sprite("alpha"),
        billboard=Billboard("along"),
    )


def _snow() -> ParticleEffect:
    emitter = Emitter(
        between(250),
        region=Region("box", (20, 20, 0)),
        direction=(0, -1, 0),
        position=(ZERO, between(8), ZERO),
        spread=between(25),
        speed=between(0.8, 1.4),
        lifetime=between(8),
        size=between(0.08, 0.18),
    )
    return ParticleEffect(
        (emitter,),
        (Jitter(3, keep_speed=True),),
        opacity=Curve(((0, 0), (0.05, 1), (0.95, 1), (1, 0))),
        material=sprite("alpha"),
    )


PRESETS: dict[str, Callable[[], ParticleEffect]] = {
    "builtin:fountain": _fountain,
    "builtin:fire": _fire,
    "builtin:smoke": _smoke,
    "builtin:sparks": _sparks,
    "builtin:snow": _snow,
}


class PresetReader(Reader):
    def lookup(self, kind: type, name: str) -> ParticleEffect | None:
        return PRESETS[name]() if kind is ParticleEffect and name in PRESETS else None

    def names(self, kind: type) -> Iterable[str]:
        return PRESETS if kind is ParticleEffect else ()
