"""Lowering a genmesh's material, mixmode and lighting case to the shared vertex-lit surface."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from footlight.assets.image import Image
from footlight.assets.library import Library, derived
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.texture import Combine, Texture, TextureStage
from footlight.core.diagnostics import Location
from footlight.core.render_state import ALPHA, REPLACE, Blend, RenderState
from footlight.core.vectors import BLACK, WHITE, Color
from footlight.formats.crystal.definitions import (
    COPY,
    ZERO,
    CrystalTexture,
    DrawOptions,
    Mixmode,
    Name,
    Triple,
)
from footlight.formats.crystal.lighting import LIGHT_LIMIT, LIGHT_SCALE
from footlight.formats.crystal.options import BLENDS, FACTORS, PRIORITIES
from footlight.formats.crystal.source import MAX_NUMBER
from footlight.formats.crystal.world import MaterialSpec

LightingCase = Literal["manual", "unlit", "dynamic", "baked"]
AlphaMode = Literal["opaque", "cutout", "blended", "unknown"]
ALPHA_MODES: dict[str, AlphaMode] = {"none": "opaque", "binary": "cutout", "smooth": "blended"}
VARIANT_PREFIX = "genmesh:"
"""Starts an asset name that encodes a material's name and a `MaterialVariant`."""
LIGHTMAP_COORDINATES = "uv_lightmap"
CHECKER_GREYS = (200, 150)


@dataclass(frozen=True, slots=True)
class MaterialVariant:
    """The per-mesh settings that select a variant of a material."""

    case: LightingCase = "dynamic"
    base: Triple = ZERO
    """Added to each vertex's colour: the base colour, and the sector's ambient if it is lit."""
    zone: int = 0
    mixmode: Mixmode = COPY
    depth: str = "zuse"
    priority: str = "object"
    camera: bool = False
    noshadows: bool = False

    @classmethod
    def of(
        cls, options: DrawOptions, case: LightingCase, ambient: Triple = ZERO, zone: int = 0
    ) -> "MaterialVariant":
        lit = case in ("dynamic", "baked")
        color = ZERO if case == "manual" else options.color or ZERO
        red, green, blue = np.add(color, ambient if lit else ZERO).tolist()
        return cls(
            case,
            (red, green, blue),
            zone if lit else 0,
            options.mixmode or COPY,
            options.depth or "zuse",
            options.priority or "object",
            bool(options.camera),
            bool(options.noshadows),
        )

    def asset_name(self, material: Name) -> str:
        """Return the asset name under which any library gives this variant of a material."""
        return VARIANT_PREFIX + json.dumps([material.text, material.where, asdict(self)])

    @classmethod
    def from_asset_name(cls, name: str) -> "tuple[Name, MaterialVariant]":
        material, where, given = json.loads(name.removeprefix(VARIANT_PREFIX))
        given |= {"base": tuple(given["base"]), "mixmode": Mixmode(**given["mixmode"])}
        return Name(material, Location(*where)), cls(**given)


def _base_stages(
    library: Library, spec: MaterialSpec | None
) -> tuple[tuple[TextureStage, ...], AlphaMode]:
    """Return the stages that show a material's colour or image, and their alpha mode."""
    if spec is None:
        return (), "opaque"
    definition = spec.texture
    if definition and definition.color:
        color = Color(*definition.color)
        constant = Combine("modulate", "constant", first_constant=color)
        stage = TextureStage(Texture(), constant, constant)
        return (stage,), "blended" if color.a < 1 else "opaque"
    found = definition and load_texture(library, definition)
    texture, coverage = found or (_checkerboard(), "unknown")
    return (TextureStage(texture),), coverage


@derived
def load_texture(library: Library, definition: CrystalTexture) -> tuple[Texture, AlphaMode] | None:
    """Return a texture and its alpha mode, or None if it has no image."""
    where = definition.where
    source: str | Image
    if definition.color:
        texel = np.round(np.clip(definition.color, 0, 1) * 255).astype(np.uint8)
        source = image = Image.from_array(texel[None, None])
    elif definition.file and (found := library.require(Image, definition.file.name, where)):
        source, image = definition.file.name, found.as_stored
    else:
        return None
    full = 255 if image.pixels.dtype == np.uint8 else 1
    if definition.key_color:
        pixels = image.pixels.copy()
        distance = np.abs(pixels[..., :3] / full - definition.key_color).max(axis=-1)
        pixels[distance < 1 / 255] = 0
        source = image = Image(pixels)
    alpha = image.pixels[..., 3]
    texture = Texture(source, definition.sampler, where=where)
    if definition.alpha:
        return texture, ALPHA_MODES[definition.alpha]
    if alpha.min() >= full:
        return texture, "opaque"
    return texture, "blended" if ((alpha > 0) & (alpha < full)).any() else "cutout"


def lower_material(
    library: Library,
    base: MaterialSpec | MaterialAsset | None,
    variant: MaterialVariant,
    lightmap: Texture | None = None,
) -> MaterialAsset:
    """Return a variant of a material (None: white). One of another format keeps its lighting."""
    if isinstance(base, MaterialAsset):
        material = _adapt_foreign(base, variant)
    else:
        material = _lower_native(library, base, variant, lightmap)
    priority = PRIORITIES.index(variant.priority) - PRIORITIES.index("object")
    return replace(
        material,
        priority=priority or material.priority,
        sort=True if variant.priority == "alpha" else material.sort,
        cast_shadows=False if variant.noshadows or variant.camera else material.cast_shadows,
        follow_eye=variant.camera or material.follow_eye,
    )


def _lower_native(
    library: Library, spec: MaterialSpec | None, variant: MaterialVariant, lightmap: Texture | None
) -> MaterialAsset:
    stages, coverage = _base_stages(library, spec)
    mixmode, fullbright = variant.mixmode, spec and spec.fullbright
    if (coverage, variant.depth, mixmode) == ("unknown", "ztest", COPY):
        # It writes no depth, so its missing image was translucent: glass, or a shaft of light.
        mixmode = Mixmode("alpha", 0.8)
    surface = Surface(
        "vertex",
        color=Color(1.0, 1.0, 1.0, 1 - mixmode.alpha),
        ambient=WHITE,
        emissive=Color(*variant.base),
        vertex_color=frozenset({"emissive", "alpha"}),
        light_zone=variant.zone,
        baked=variant.case == "baked",
        light_scale=LIGHT_SCALE,
        light_limit=MAX_NUMBER if variant.case == "manual" else LIGHT_LIMIT,
        light_space="object_origin",
    )
    if fullbright or lightmap or variant.case in ("manual", "unlit"):
        surface = replace(surface, ambient=BLACK, light_range=(0, 0), baked=False)
    if fullbright or lightmap:
        # White whatever the vertex's colour is, and still with its alpha.
        surface = replace(surface, emissive=WHITE, light_limit=1.0)
    if lightmap and not fullbright:
        texture = replace(lightmap, coordinates=LIGHTMAP_COORDINATES)
        stages += (TextureStage(texture, Combine("modulate_x2"), Combine("second")),)
    blend = _blend(mixmode)
    cut = mixmode.alphatest == "enable" or (mixmode.alphatest, coverage) == ("auto", "cutout")
    if mixmode.name == "copy" and coverage in ("cutout", "blended") and not cut:
        blend = ALPHA
    if cut and mixmode.alpha < 1:
        surface = replace(surface, alpha_test=("greater_equal", 0.5 * (1 - mixmode.alpha)))
    elif blend == ALPHA:
        # Fully transparent pixels must not write depth, or they would hide what is drawn later.
        surface = replace(surface, alpha_test=("greater", 0.0))
    state = _with_depth(RenderState(blend), variant.depth)
    only = Pass(replace(surface, stages=stages), state)
    return MaterialAsset((only,), name=spec.name if spec else "")


def _adapt_foreign(material: MaterialAsset, variant: MaterialVariant) -> MaterialAsset:
    def restyled(each_pass: Pass, first: bool) -> Pass:
        state, surface = _with_depth(each_pass.state, variant.depth), each_pass.surface
        if first and variant.mixmode.name != "copy":
            state = replace(state, blend=_blend(variant.mixmode))
            red, green, blue, alpha = surface.color
            color = Color(red, green, blue, alpha * (1 - variant.mixmode.alpha))
            surface = replace(surface, color=color)
        return replace(each_pass, state=state, surface=replace(surface, light_zone=variant.zone))

    passes = tuple(restyled(each, not index) for index, each in enumerate(material.passes))
    return replace(material, passes=passes)


def _blend(mixmode: Mixmode) -> Blend:
    if mixmode.name == "blendop":
        return Blend(FACTORS[mixmode.source], FACTORS[mixmode.destination])
    return ALPHA if mixmode.alpha and BLENDS[mixmode.name] == REPLACE else BLENDS[mixmode.name]


def _with_depth(state: RenderState, mode: str) -> RenderState:
    return replace(
        state,
        depth_test="always" if mode in ("zfill", "znone") else state.depth_test,
        depth_write=state.depth_write and mode in ("zuse", "zfill"),
    )


@cache
def _checkerboard() -> Texture:
    squares = np.take(CHECKER_GREYS, np.indices((4, 4)).sum(axis=0) % 2)
    return Texture(Image.from_array(squares.repeat(8, 0).repeat(8, 1)))
