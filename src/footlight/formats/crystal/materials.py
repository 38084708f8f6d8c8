"""Lowering a genmesh's material, mixmode and lighting case to the shared vertex-lit surface."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np

from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.texture import Combine, Texture, TextureStage
from footlight.core.diagnostics import Location
from footlight.core.state import ALPHA, REPLACE, Blend, RenderState
from footlight.core.vectors import BLACK, WHITE, Color
from footlight.formats.crystal.definitions import (
    COPY,
    ZERO,
    Look,
    Mixmode,
    Name,
    TextureDefinition,
    Triple,
)
from footlight.formats.crystal.lighting import LIGHT_LIMIT, LIGHT_SCALE
from footlight.formats.crystal.looks import BLENDS, FACTORS, PRIORITIES
from footlight.formats.crystal.reader import STYLED
from footlight.formats.crystal.source import MAX_NUMBER
from footlight.formats.crystal.world import Paint

Case = Literal["manual", "unlit", "dynamic", "baked"]
Coverage = Literal["opaque", "cutout", "blended", "unknown"]
ALPHA_MODES: dict[str, Coverage] = {"none": "opaque", "binary": "cutout", "smooth": "blended"}
LIGHTMAP_COORDINATES = "uv_lightmap"
CHECKER_GREYS = (200, 150)


@dataclass(frozen=True, slots=True)
class Style:
    """All that makes a material differ from mesh to mesh."""

    case: Case = "dynamic"
    base: Triple = ZERO
    """Added to each vertex's colour: the base colour, and the sector's ambient if it is lit."""
    zone: int = 0
    mixmode: Mixmode = COPY
    depth: str = "zuse"
    priority: str = "object"
    camera: bool = False
    noshadows: bool = False

    @classmethod
    def of(cls, look: Look, case: Case, ambient: Triple = ZERO, zone: int = 0) -> "Style":
        lit = case in ("dynamic", "baked")
        color = ZERO if case == "manual" else look.color or ZERO
        red, green, blue = np.add(color, ambient if lit else ZERO).tolist()
        return cls(
            case,
            (red, green, blue),
            zone if lit else 0,
            look.mixmode or COPY,
            look.depth or "zuse",
            look.priority or "object",
            bool(look.camera),
            bool(look.noshadows),
        )

    def asset_name(self, material: Name) -> str:
        """Return the name under which any library gives that material in this style."""
        return STYLED + json.dumps([material.text, material.where, asdict(self)])

    @classmethod
    def from_asset_name(cls, name: str) -> "tuple[Name, Style]":
        material, where, said = json.loads(name.removeprefix(STYLED))
        said |= {"base": tuple(said["base"]), "mixmode": Mixmode(**said["mixmode"])}
        return Name(material, Location(*where)), cls(**said)


@dataclass(frozen=True, slots=True)
class Coat:
    """A paint with its image at hand."""

    stages: tuple[TextureStage, ...] = ()
    coverage: Coverage = "opaque"
    fullbright: bool = False
    name: str = ""


def coat(library: Library, paint: Paint) -> Coat:
    definition = paint.texture
    if definition and definition.color:
        color = Color(*definition.color)
        constant = Combine("modulate", "constant", first_constant=color)
        stage = TextureStage(Texture(), constant, constant)
        return Coat((stage,), "blended" if color.a < 1 else "opaque", paint.fullbright, paint.name)
    found = definition and load_texture(library, definition)
    texture, coverage = found or (_checkerboard(library), "unknown")
    return Coat((TextureStage(texture),), coverage, paint.fullbright, paint.name)


def load_texture(
    library: Library, definition: TextureDefinition
) -> tuple[Texture, Coverage] | None:
    """Return a texture and what its alpha is like, or None if it has no image."""

    def load() -> tuple[Texture, Coverage] | None:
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

    where = definition.where
    return library.derive(("crystal texture", definition), load)


def dressed(
    wear: Coat | MaterialAsset, style: Style, lightmap: Texture | None = None
) -> MaterialAsset:
    """Return what is drawn. A material of another format keeps its own lighting."""
    material = (
        _restyled(wear, style) if isinstance(wear, MaterialAsset) else _own(wear, style, lightmap)
    )
    return replace(
        material,
        priority=PRIORITIES.index(style.priority) - PRIORITIES.index("object") or material.priority,
        sort=True if style.priority == "alpha" else material.sort,
        cast_shadows=False if style.noshadows or style.camera else material.cast_shadows,
        follow_eye=style.camera or material.follow_eye,
    )


def _own(wear: Coat, style: Style, lightmap: Texture | None) -> MaterialAsset:
    mixmode, stages = style.mixmode, wear.stages
    if (wear.coverage, style.depth, mixmode) == ("unknown", "ztest", COPY):
        # It writes no depth, so its missing image was translucent: glass, or a shaft of light.
        mixmode = Mixmode("alpha", 0.8)
    surface = Surface(
        "vertex",
        color=Color(1.0, 1.0, 1.0, 1 - mixmode.alpha),
        ambient=WHITE,
        emissive=Color(*style.base),
        vertex_color=frozenset({"emissive", "alpha"}),
        light_zone=style.zone,
        baked=style.case == "baked",
        light_scale=LIGHT_SCALE,
        light_limit=MAX_NUMBER if style.case == "manual" else LIGHT_LIMIT,
        light_space="object_origin",
    )
    if wear.fullbright or lightmap or style.case in ("manual", "unlit"):
        surface = replace(surface, ambient=BLACK, light_range=(0, 0), baked=False)
    if wear.fullbright or lightmap:
        # White whatever the vertex's colour is, and still with its alpha.
        surface = replace(surface, emissive=WHITE, light_limit=1.0)
    if lightmap and not wear.fullbright:
        texture = replace(lightmap, coordinates=LIGHTMAP_COORDINATES)
        stages += (TextureStage(texture, Combine("modulate_x2"), Combine("second")),)
    blend = _blend(mixmode)
    cut = mixmode.alphatest == "enable" or (mixmode.alphatest, wear.coverage) == ("auto", "cutout")
    if mixmode.name == "copy" and wear.coverage in ("cutout", "blended") and not cut:
        blend = ALPHA
    if cut and mixmode.alpha < 1:
        surface = replace(surface, alpha_test=("greater_equal", 0.5 * (1 - mixmode.alpha)))
    elif blend == ALPHA:
        # What is wholly clear must not hide, through the depth buffer, what is drawn later.
        surface = replace(surface, alpha_test=("greater", 0.0))
    state = _with_depth(RenderState(blend), style.depth)
    return MaterialAsset((Pass(replace(surface, stages=stages), state),), name=wear.name)


def _restyled(material: MaterialAsset, style: Style) -> MaterialAsset:
    def restyled(drawing: Pass, first: bool) -> Pass:
        state, surface = _with_depth(drawing.state, style.depth), drawing.surface
        if first and style.mixmode.name != "copy":
            state = replace(state, blend=_blend(style.mixmode))
            red, green, blue, alpha = surface.color
            color = Color(red, green, blue, alpha * (1 - style.mixmode.alpha))
            surface = replace(surface, color=color)
        return replace(drawing, state=state, surface=replace(surface, light_zone=style.zone))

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


def _checkerboard(library: Library) -> Texture:
    def make() -> Texture:
        squares = np.take(CHECKER_GREYS, np.indices((4, 4)).sum(axis=0) % 2)
        return Texture(Image.from_array(squares.repeat(8, 0).repeat(8, 1)))

    texture = library.derive("crystal checkerboard", make)
    assert texture is not None
    return texture
