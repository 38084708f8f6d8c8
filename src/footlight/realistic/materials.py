"""What a ray learns of the material that it hits."""

import struct
from typing import Any, NamedTuple

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.material import DEPTH, SHADOW, MaterialAsset, Pass
from footlight.assets.material_values import main_values, pack
from footlight.assets.texture import UV_IDENTITY, Texture
from footlight.gpu.gl import floats
from footlight.realistic.images import ImageArray, ImageLayer
from footlight.render import surfaces
from footlight.render.passes import PassCache
from footlight.render.selection import PassSelection, select_passes
from footlight.render.tables import TableRange
from footlight.scene.renderables import Renderable

CASTS_SHADOWS, TWO_SIDED, CUT_OUT, OWN_MATERIAL = 1, 2, 4, 8
"""The flags of glsl/bvh.glsl. The higher bits are for layers."""


class TracedMaterial(NamedTuple):
    record: bytes
    """As glsl/hits.glsl reads it."""
    flags: int
    emission: float
    """Roughly how brightly it glows; negative if each object's own values say."""
    linear_vertex_colors: bool
    values: TableRange
    layers: list[ImageLayer]
    handles: list[CacheHandle[Any]]


def is_pixel_art(material: MaterialAsset) -> bool:
    return any(each.surface.pixel_snap for each in material.passes) or any(
        texture.sampler.magnify == "nearest" for texture in material.textures
    )


def has_lit_hook(material: MaterialAsset) -> bool:
    return any(each.surface.hook and surfaces.per_pixel(each.surface) for each in material.passes)


def traced_material(
    material: MaterialAsset, renderable: Renderable, passes: PassCache, images: ImageArray
) -> TracedMaterial | None:
    """Return None for one that rays pass through. May raise `NotReady`."""
    material = passes.with_blending(material)

    def has(selection: PassSelection) -> bool:
        return any(select_passes(material, renderable.tinted, selection))

    casts = has(PassSelection(SHADOW, casters=True))
    if material.transmissive or not (has(PassSelection(DEPTH)) or (casts and not material.passes)):
        return None
    first = (material.passes or (Pass(),))[0]
    if first.state.polygons != "solid":
        return None
    surface, own = first.surface, bool(renderable.inputs.material_texels)
    layers: list[ImageLayer] = []
    handles: list[CacheHandle[Any]] = []

    def image_record(texture: Texture | None) -> bytes:
        number, matrix, clamped = -1, UV_IDENTITY, False
        if texture and texture.shape == "2d" and texture.coordinates == "uv" and not texture.buffer:
            source = passes.textures.frames(texture, "2d", True, where, handles)[0]
            if (layer := images.layer(source, texture.image)) is not None:
                layers.append(layer)
                number, matrix = layer.number, texture.uv_matrix(0)
                clamped = texture.sampler.wrap[0] == "clamp"
        return floats(*matrix[:3], number, *matrix[3:], clamped)

    where = material.where if material.where.file else renderable.where
    color_map = (
        surfaces.textures(surface)[0][0] if surface.stages else next(iter(first.textures), None)
    )
    maps = image_record(color_map) + image_record(surface.emissive_map)
    values = passes.tables.add(floats(*pack(main_values(surface).values())))
    unlit = surface.shading == "unlit" and first.program is None
    options = unlit, "diffuse" in surface.vertex_color, surface.metallic_roughness_map is not None
    # `auto_blended` leaves a test on opaque images, but no `transparency`.
    tested = surface.alpha_test if surface.transparency or not material.auto_blend else None
    cutoff = tested[1] if tested else 0.0
    bits = sum(on << bit for bit, on in enumerate(options))
    flags = (
        CASTS_SHADOWS * (casts and renderable.cast_shadows)
        | TWO_SIDED * (first.state.cull != "back")
        | CUT_OUT * (cutoff > 0)
        | OWN_MATERIAL * own
    )
    emission = -1 if own else sum(surface.emissive[:3]) / 3 * surface.emissive_strength
    record = struct.pack("ifi4x", values.first, cutoff, bits) + maps
    linear = surface.linear_vertex_color
    return TracedMaterial(record, flags, emission, linear, values, layers, handles)
