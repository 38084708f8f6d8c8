"""Easings: functions that take 0 to 0 and 1 to 1, each in its own manner."""

import math
from collections.abc import Callable, Mapping

Easing = Callable[[float], float]
OVERSHOOT = 1.70158
"""Makes `back` go a tenth too far."""


def _bounce(t: float) -> float:
    # A ball dropped onto 0 at t = 1, seen backward: each bounce takes half as long as the last.
    time = (1 - t) * 2.75
    peak, half = next((p, h) for p, h in BOUNCES if time <= p + h)
    return half * half - (time - peak) ** 2


BOUNCES = ((0.0, 1.0), (1.5, 0.5), (2.25, 0.25), (2.625, 0.125))
"""The time of each peak, and from there to the ground."""
STARTS: Mapping[str, Easing] = {
    "sine": lambda t: 1 - math.cos(t * math.pi / 2),
    "quad": lambda t: t**2,
    "cubic": lambda t: t**3,
    "quart": lambda t: t**4,
    "quint": lambda t: t**5,
    "expo": lambda t: (math.pow(1024, t) - 1) / 1023,
    "circ": lambda t: 1 - math.sqrt(1 - t * t),
    "back": lambda t: t * t * (t + OVERSHOOT * (t - 1)),
    "elastic": lambda t: (math.pow(1024, t) - 1) / 1023 * math.cos((1 - t) * math.tau / 0.3),
    "bounce": _bounce,
}


def _family(name: str, start: Easing) -> dict[str, Easing]:
    return {
        f"in_{name}": start,
        f"out_{name}": lambda t: 1 - start(1 - t),
        f"in_out_{name}": lambda t: start(2 * t) / 2 if t < 0.5 else 1 - start(2 - 2 * t) / 2,
    }


EASINGS: Mapping[str, Easing] = {
    "linear": lambda t: t,
    **{key: each for name, start in STARTS.items() for key, each in _family(name, start).items()},
}
