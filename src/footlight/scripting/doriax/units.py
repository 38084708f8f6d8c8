"""Doriax's units, which scripts use in a project whose settings have the table `doriax`."""

import math
from collections.abc import Callable
from typing import Any

from footlight.scripting.doriax.model import Function, value
from footlight.scripting.doriax.session import Session

PIXELS_PER_METRE = 64
IRRADIANCE = math.pi
"""Doriax's intensity of a light that shows a white surface as white."""
FALLOFF: dict[str, Any] = {"falloff": "polynomial", "falloff_terms": [0.01, 0, 1]}
"""The fields of a lamp that fades by the inverse square, as Doriax's do."""
DENSITY_2D = PIXELS_PER_METRE**3
"""Doriax's for a density of 1. With that mass, a script's newtons give the same motion."""


def factor(s: Session, in_doriax: float) -> float:
    """Return the script's units for one of the engine's."""
    return in_doriax if s.settings.doriax else 1


def scaled(
    declaration: str,
    name: str,
    in_doriax: float,
    present: Callable[[Session, Any], Any] | None = None,
) -> list[Function]:
    """Describe an attribute in the script's units. `present` prepares its owner for a change."""

    def put(s: Session, it: Any, new: float) -> None:
        setattr(present(s, it) if present else it, name, new / factor(s, in_doriax))

    about = "In [Doriax's units](importing.md#scripts) in an imported project."
    return value(declaration, lambda s, it: getattr(it, name) * factor(s, in_doriax), put, about)
