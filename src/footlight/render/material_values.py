"""A material's values as texels, and the GLSL that reads them back by name."""

from collections.abc import Iterable, Sequence

Layout = tuple[tuple[str, int], ...]
"""Each value's name and number of floats."""
_TYPES = {1: "float", 2: "vec2", 3: "vec3", 4: "vec4"}


def pack(values: Iterable[Sequence[float]]) -> list[float]:
    """Return whole texels of four floats, with no value split between two."""
    packed: list[float] = []
    for value in values:
        packed += [0.0] * _padding(len(packed), len(value))
        packed += value
    return packed + [0.0] * (-len(packed) % 4)


def material_struct(layout: Layout) -> str:
    """Return the GLSL of `fl_material`, and of `fl_load_material`, which fills it."""
    members, loads, offset = [], [], 0
    for name, width in layout:
        offset += _padding(offset, width)
        texel, first = divmod(offset, 4)
        members.append(f"{_TYPES[width]} {name};")
        swizzle = "xyzw"[first : first + width]
        loads.append(f"fl_material.{name} = fl_texel(fl_material_texel + {texel}).{swizzle};")
        offset += width
    struct = "struct fl_Material {", *members, "} fl_material;"
    return "\n".join((*struct, "void fl_load_material() {", *loads, "}"))


def _padding(offset: int, width: int) -> int:
    return -offset % 4 if offset % 4 + width > 4 else 0
