"""The GLSL that reads a material's values from its texels, by name."""

from footlight.assets.material import Surface
from footlight.assets.material_values import extension_values, main_values, padding

Layout = tuple[tuple[str, int], ...]
"""Each value's name and number of floats."""
_MAIN = main_values(Surface()).keys() | extension_values(Surface()).keys()
_TYPES = {1: "float", 2: "vec2", 3: "vec3", 4: "vec4"}


def material_struct(layout: Layout) -> str:
    """Return the GLSL of `fl_material`, and of `fl_load_material`, which fills it."""
    members, loads, offset = [], [], 0
    for name, width in layout:
        offset += padding(offset, width)
        texel, first = divmod(offset, 4)
        members.append(f"{_TYPES[width]} {name};")
        swizzle = "xyzw"[first : first + width]
        row = "fl_values_texel" if name in _MAIN else "fl_material_texel"
        loads.append(f"fl_material.{name} = fl_texel({row} + {texel}).{swizzle};")
        offset += width
    struct = "struct fl_Material {", *members, "} fl_material;"
    return "\n".join((*struct, "void fl_load_material() {", *loads, "}"))
