"""glTF materials as surfaces."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.texture import Combine, Texture, TextureStage, UvMatrix
from footlight.core.diagnostics import Diagnostics
from footlight.core.render_state import ALPHA, Blend, Filter, RenderState, Sampler, Wrap
from footlight.core.vectors import BLACK, WHITE, Color
from footlight.formats.gltf.document import GltfDocument
from footlight.formats.gltf.items import JsonValue

WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
MAGNIFY: dict[int, Filter] = {9728: "nearest", 9729: "linear"}
MINIFY: dict[int, tuple[Filter, Filter | None]] = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
STATES = {
    "OPAQUE": RenderState(),
    "MASK": RenderState(),
    "BLEND": RenderState(ALPHA, Blend("one", "one_minus_src_alpha"), depth_write=False),
}
GLOSSY = "KHR_materials_pbrSpecularGlossiness"
INFINITE_IOR = 1e6
DEFAULT = MaterialAsset((Pass(Surface(metallic=1.0, roughness=1.0, linear_vertex_color=True)),))


def read_material(document: GltfDocument, item: JsonValue, report: Diagnostics) -> MaterialAsset:
    extensions, pbr = item["extensions"], item["pbrMetallicRoughness"]
    factor, base_map = pbr["baseColorFactor"], pbr["baseColorTexture"]
    if glossy := extensions[GLOSSY]:
        factor, base_map = glossy["diffuseFactor"], glossy["diffuseTexture"]
    texture = partial(_texture, document, report)
    state = item["alphaMode"].choice(STATES, "OPAQUE")
    mode, two_sided = item["alphaMode"].text("OPAQUE"), item["doubleSided"].flag()
    red, green, blue, alpha = factor.numbers(1, 1, 1, 1)
    base = texture(base_map)
    pixel_art = base is not None and base.sampler.magnify == "nearest"
    alpha_stage = Combine("second" if mode == "OPAQUE" else "modulate")
    surface = Surface(
        shading="unlit",
        color=Color.from_linear(red, green, blue, 1.0 if mode == "OPAQUE" else alpha),
        stages=(TextureStage(base, alpha=alpha_stage),) if base else (),
        linear_vertex_color=True,
        alpha_test=("greater_equal", item["alphaCutoff"].number(0.5)) if mode == "MASK" else None,
        transparency="cutout" if mode == "MASK" else "blend" if mode == "BLEND" else None,
        pixel_art=pixel_art,
        pixel_snap=pixel_art,
        two_sided=two_sided,
    )
    if not extensions["KHR_materials_unlit"]:
        strength = extensions["KHR_materials_emissive_strength"]["emissiveStrength"]
        surface = replace(
            surface,
            shading="pbr",
            metallic=pbr["metallicFactor"].number(1),
            roughness=pbr["roughnessFactor"].number(1),
            metallic_roughness_map=texture(pbr["metallicRoughnessTexture"]),
            normal_map=texture(item["normalTexture"]),
            normal_scale=item["normalTexture"]["scale"].number(1),
            occlusion_map=texture(item["occlusionTexture"]),
            occlusion_strength=item["occlusionTexture"]["strength"].number(1),
            emissive=Color.from_linear(*item["emissiveFactor"].numbers(0, 0, 0)),
            emissive_strength=strength.number(1),
            emissive_map=texture(item["emissiveTexture"]),
        )
        surface = _extended(surface, extensions, texture)
        surface = _glossy(surface, glossy, texture) if glossy else surface
    if surface.transmissive and surface.thickness:
        two_sided = False  # It has no effect on the boundary of a volume.
    return MaterialAsset(
        (Pass(surface, replace(state, cull="none" if two_sided else "back")),),
        name=item["name"].text("") or f"material{item.path[-1]}",
        where=item.where,
    )


def _extended(
    surface: Surface, extensions: JsonValue, texture: Callable[[JsonValue], Texture | None]
) -> Surface:
    """Return a surface with what the extensions for glass, varnish and cloth give it."""
    names = "transmission", "volume", "ior", "specular", "clearcoat", "sheen"
    glass, volume, index, specular, coat, sheen = (extensions[f"KHR_materials_{n}"] for n in names)

    def share(factor: JsonValue, default: float = 0.0) -> float:
        return min(max(factor.number(default), 0.0), 1.0)

    distance = volume["attenuationDistance"]
    return replace(
        surface,
        transmission=share(glass["transmissionFactor"]),
        transmission_map=texture(glass["transmissionTexture"]),
        thickness=max(volume["thicknessFactor"].number(0), 0.0),
        thickness_map=texture(volume["thicknessTexture"]),
        # The distance is infinite by default.
        attenuation_color=_color(volume["attenuationColor"], WHITE) if distance else WHITE,
        attenuation_distance=distance.number(1),
        # An index of 0 stands for an infinite one.
        ior=max(index["ior"].number(1.5) or INFINITE_IOR, 1.0),
        specular_strength=share(specular["specularFactor"], 1.0),
        specular_strength_map=texture(specular["specularTexture"]),
        specular_tint=_color(specular["specularColorFactor"], WHITE),
        specular_tint_map=texture(specular["specularColorTexture"]),
        clearcoat=share(coat["clearcoatFactor"]),
        clearcoat_map=texture(coat["clearcoatTexture"]),
        clearcoat_roughness=share(coat["clearcoatRoughnessFactor"]),
        clearcoat_roughness_map=texture(coat["clearcoatRoughnessTexture"]),
        clearcoat_normal_map=texture(coat["clearcoatNormalTexture"]),
        clearcoat_normal_scale=coat["clearcoatNormalTexture"]["scale"].number(1),
        sheen=_color(sheen["sheenColorFactor"], BLACK),
        sheen_map=texture(sheen["sheenColorTexture"]),
        sheen_roughness=share(sheen["sheenRoughnessFactor"]),
        sheen_roughness_map=texture(sheen["sheenRoughnessTexture"]),
    )


def _glossy(
    surface: Surface, glossy: JsonValue, texture: Callable[[JsonValue], Texture | None]
) -> Surface:
    """Specular-glossiness is a dielectric of infinite index, tinted by the specular colour."""
    packed = texture(glossy["specularGlossinessTexture"])
    return replace(
        surface,
        metallic=0.0,
        metallic_roughness_map=None,
        roughness=1 - glossy["glossinessFactor"].number(1),
        glossiness_map=packed,
        ior=INFINITE_IOR,
        specular_tint=_color(glossy["specularFactor"], WHITE),
        specular_tint_map=packed,
    )


def _color(factor: JsonValue, default: Color) -> Color:
    return Color.from_linear(*factor.numbers(1, 1, 1)) if factor else default


def unlit(material: MaterialAsset) -> MaterialAsset:
    """Return the material as it is drawn on lines and points that have no normals."""
    (only,) = material.passes
    lit = only.surface
    strength = 0.0 if lit.emissive_map else lit.emissive_strength
    terms = zip(lit.color.linear()[:3], lit.emissive.linear()[:3], strict=True)
    red, green, blue = (base + strength * glow for base, glow in terms)
    color = Color.from_linear(red, green, blue, lit.color.a)
    surface = replace(lit, shading="unlit", color=color)
    return replace(material, passes=(replace(only, surface=surface),))


def uv_sets(material: MaterialAsset) -> set[int]:
    """Return the numbers of the UV sets that the material's textures read."""
    surface = material.passes[0].surface
    textures = *(stage.texture for stage in surface.stages), *surface.maps().values()
    return {int(texture.coordinates.removeprefix("uv") or 0) for texture in textures}


def image_name(document: GltfDocument, image: JsonValue) -> str:
    """Return the name under which the library finds an image, embedded or not."""
    uri = image["uri"]
    if uri and not uri.text().startswith("data:"):
        return str(document.resolve(uri))
    return f"{document.file.name}#image{image.path[-1]}"


def _texture(document: GltfDocument, report: Diagnostics, use: JsonValue) -> Texture | None:
    if not use:
        return None
    texture = document.follow(use["index"], "textures")
    webp, basis = (
        texture["extensions"][name] for name in ("EXT_texture_webp", "KHR_texture_basisu")
    )
    # KTX 2 comes last: it is lossy, and needs a library.
    source = webp["source"] or texture["source"] or basis["source"]
    if not source:
        message, fix = f"{texture} has no source and is ignored", "give it a PNG or JPEG image"
        report.warning(texture.where, "ignored", message, fix=fix)
        return None
    image, sampler = document.follow(source, "images"), texture["sampler"]
    moved = use["extensions"]["KHR_texture_transform"]
    uv_set = (moved["texCoord"] or use["texCoord"]).integer(0)
    return Texture(
        image_name(document, image),
        _sampler(document.follow(sampler, "samplers")) if sampler else Sampler(),
        coordinates=f"uv{uv_set or ''}",
        transform=_uv_matrix(moved),
        where=image["uri"].where,
    )


def _sampler(item: JsonValue) -> Sampler:
    across, down = (item[key].choice(WRAPS, 10497) for key in ("wrapS", "wrapT"))
    minify, mipmap = item["minFilter"].choice(MINIFY, 9987)
    magnify = item["magFilter"].choice(MAGNIFY, 9729)
    return Sampler((across, down, "repeat"), minify, magnify, mipmap)


def _uv_matrix(item: JsonValue) -> UvMatrix:
    (x, y), (u, v) = item["offset"].numbers(0, 0), item["scale"].numbers(1, 1)
    angle = item["rotation"].number(0)
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * u, sin * v, x, -sin * u, cos * v, y
