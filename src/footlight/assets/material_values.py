"""The values of a surface that can change without changing how it is drawn, as texels."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, cast

from footlight.assets.inline import EXTENSION_FIELDS, Material
from footlight.assets.material import Surface
from footlight.core.vectors import Color

FIELDS = (
    *("color", "emissive", "emissive_strength", "specular", "shininess"),
    *("metallic", "roughness", "offset"),
)
"""Those of `Material` that `main_values` always holds."""
_extended = attrgetter(
    *("transmission", "clearcoat", "sheen", "ior", "specular_strength", "specular_tint"),
    *("specular_strength_map", "specular_tint_map"),
)
_UNEXTENDED = _extended(Surface())


def extensions(s: Surface | Material) -> tuple[str, ...]:
    """Return the GLSL defines of the material extensions that it uses, if any."""
    if s.shading != "pbr" or _extended(s) == _UNEXTENDED:
        return ()
    used = {"TRANSMISSION": s.transmission, "CLEARCOAT": s.clearcoat, "SHEEN": any(s.sheen[:3])}
    return "EXTENDED", *(name for name, on in used.items() if on)


def extension_values(s: Surface | Material) -> dict[str, Sequence[float]]:
    values = ((name, getattr(s, name) or 0.0) for name in EXTENSION_FIELDS)
    return {name: value[:3] if isinstance(value, Color) else (value,) for name, value in values}


def main_values(s: Surface | Material) -> dict[str, Sequence[float]]:
    """Return the first members of GLSL's `fl_material`, which an object may have of its own."""
    color, emissive, specular = (cast("Color", c) for c in (s.color, s.emissive, s.specular))
    ambient = s.ambient if isinstance(s, Surface) else None
    return {
        "color": color,
        "emissive": emissive[:3],
        "emissive_strength": (s.emissive_strength,),
        "specular": specular[:3],
        "shininess": (s.shininess,),
        "metallic": (s.metallic,),
        "roughness": (s.roughness,),
        "uv_offset": (s.uv_offset or (0.0, 0.0)) if isinstance(s, Surface) else s.offset,
        "ambient": (color if ambient is None else ambient)[:3],
        **(extension_values(s) if extensions(s) else {}),
    }


def material_texels(m: Any) -> tuple[float, ...]:
    """Return `pack(main_values(m).values())` for a `Material`, in far less time."""
    if extensions(m):
        return tuple(pack(main_values(m).values()))
    (er, eg, eb, _), (sr, sg, sb, _), (r, g, b, a) = m.emissive, m.specular, m.color
    lit = r, g, b, a, er, eg, eb, m.emissive_strength, sr, sg, sb, m.shininess
    return *lit, m.metallic, m.roughness, *m.offset, r, g, b, 0.0


def pack(values: Iterable[Sequence[float]]) -> list[float]:
    """Return whole texels of four floats, with no value split between two."""
    packed: list[float] = []
    for value in values:
        packed += [0.0] * padding(len(packed), len(value))
        packed += value
    return packed + [0.0] * (-len(packed) % 4)


def padding(offset: int, width: int) -> int:
    """Return how many floats to skip, so that a value starts where it fits in one texel."""
    return -offset % 4 if offset % 4 + width > 4 else 0
