"""Selects the passes of a material that a drawing step uses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from footlight.assets.material import (
    DEPTH,
    EXITS,
    NORMALS,
    OPAQUE,
    PICK,
    PREPASS,
    REFRACTION,
    SHADOW,
    TRANSLUCENT,
    TRANSLUCENT_PREPASS,
    MaterialAsset,
    Pass,
    Surface,
)
from footlight.core.render_state import ALPHA, REPLACE, RenderState
from footlight.render.transmission import glass_pass

Variant = Literal["color", "depth", "pick", "normal", "prepass"]
_CONTEXT_VARIANTS: dict[str, Variant] = {PICK: "pick", PREPASS: "prepass"}
UNBOUNDED = 3e38
POSITION_ONLY = Surface("unlit")
"""The surface of depth and picking passes that need only positions, so any materials batch."""


class FrameFeatures(NamedTuple):
    """The features of a frame that generated programs are specialised for."""

    linear: bool = False
    shadows: bool = False
    lamp_shadows: bool = False
    panorama: bool = False
    fog: bool = False
    few_lights: bool = False
    indirect: Literal["", "pixels", "mean"] = ""
    """Whether surfaces read the view's indirect light, or the mean of the view below theirs."""
    peeled: int = 0
    """For programs that take part in depth peeling: the target's number of samples."""
    clear_background: bool = False


class PassSelection(NamedTuple):
    """A context and its filters; see `DrawGeometry`. An empty context gives default passes."""

    context: str = ""
    features: FrameFeatures = FrameFeatures()
    category: str = ""
    fallback: bool = False
    priorities: tuple[int, int] = (-128, 127)
    detail: int | None = None
    state: tuple[tuple[str, Any], ...] = ()
    """Fields of `RenderState`, with the values that replace the passes' own."""
    casters: bool = False
    """Only what casts shadows."""
    layers: tuple[str, ...] | None = None
    """Only what is in one of these layers; None for all."""


@dataclass(frozen=True, slots=True)
class SelectedPass:
    material: MaterialAsset
    material_pass: Pass
    number: int
    variant: Variant
    sorted: bool
    distances: tuple[float, float]
    """Both 0 where it is drawn at every distance."""


def select_passes(
    material: MaterialAsset, tinted: bool, selection: PassSelection
) -> Iterator[SelectedPass]:
    """Yield the passes to draw, for every LOD. `tinted`: the object's colour has alpha below 1."""
    low, high = selection.priorities
    if not (
        low <= material.priority <= high and _in_category(material.category, selection.category)
    ):
        return
    levels = [(0.0, material), *material.distant]
    if selection.detail is not None:
        levels = [(0.0, levels[min(max(selection.detail, 0), len(levels) - 1)][1])]
    ends = [start for start, _ in levels[1:]] + [UNBOUNDED if len(levels) > 1 else 0.0]
    for (start, level), end in zip(levels, ends, strict=True):
        passes, variant = _passes(level, tinted, selection)
        if not passes or (len(levels) > 1 and end <= start):
            continue
        blend = passes[0].state.blend
        sort = blend.destination != "zero" or "dst" in blend.source
        if selection.context in level.contexts:
            sort = selection.context == TRANSLUCENT
        sort = variant == "color" and (sort if level.sort is None else level.sort)
        sort |= variant == "pick" and not passes[0].state.depth_write
        for number, material_pass in enumerate(passes):
            if selection.state:
                material_pass = replace(
                    material_pass, state=replace(material_pass.state, **dict(selection.state))
                )
            yield SelectedPass(level, material_pass, number, variant, sort, (start, end))


def _in_category(own: str, wanted: str) -> bool:
    if wanted.startswith("~"):
        return not _in_category(own, wanted[1:])
    return not wanted or own == wanted or own.startswith(f"{wanted}.")


def _passes(
    material: MaterialAsset, tinted: bool, selection: PassSelection
) -> tuple[tuple[Pass, ...], Variant]:
    context, default = selection.context, material.passes
    if selection.casters and material.cast_shadows is False:
        return (), "color"
    if context in material.contexts:
        return material.contexts[context], _CONTEXT_VARIANTS.get(context, "color")
    if context == PICK:
        shown = default or _most_visible(material)
        return tuple(_coverage_pass(material_pass, "RGBA") for material_pass in shown[:1]), "pick"
    if context == NORMALS:
        shown = material.contexts.get(PICK) or default or _most_visible(material)
        return tuple(_coverage_pass(each, "RGBA", shaded=True) for each in shown[:1]), "normal"
    if context == PREPASS:
        opaque = _passes(material, tinted, PassSelection(DEPTH))[0]
        shown = opaque if material.transmissive else default[: len(opaque)]
        return tuple(_coverage_pass(each, "RGBA", shaded=True) for each in shown[:1]), "prepass"
    if context == TRANSLUCENT_PREPASS:
        shown = default[:1] if material.transmissive or material.translucent or tinted else ()
        lit = (each for each in shown if each.surface.shading == "pbr" and not each.program)
        return tuple(_coverage_pass(each, "RGBA", shaded=True) for each in lit), "prepass"
    if material.transmissive:
        derived = context in ("", OPAQUE, TRANSLUCENT, SHADOW, DEPTH, REFRACTION, EXITS)
        made = (glass_pass(each, tinted, context) for each in default)
        variant: Variant = "depth" if context in (SHADOW, DEPTH) else "color"
        return tuple(filter(None, made)) if derived or selection.fallback else (), variant
    translucent = material.translucent or tinted
    if context in (SHADOW, DEPTH):
        cutout = bool(default) and default[0].surface.alpha_test is not None and not tinted
        solid = bool(default) and default[0].state.depth_write and (cutout or not translucent)
        geometry_requested = context == SHADOW and bool(material.cast_shadows)
        if material.follow_eye or not (solid or geometry_requested):
            return (), "depth"
        if context == SHADOW:
            return tuple(map(_shadow_pass, default[:1])), "depth"
        return tuple(_coverage_pass(material_pass, "") for material_pass in default[:1]), "depth"
    if tinted and default and not material.translucent:
        blended = replace(default[0].state, blend=ALPHA, alpha_blend=None, depth_write=False)
        default = (replace(default[0], state=blended), *default[1:])
    own = TRANSLUCENT if translucent else OPAQUE
    return default if context in ("", own) or selection.fallback else (), "color"


def _shadow_pass(material_pass: Pass) -> Pass:
    """Return a pass's shadow variant, in which blended detail keeps its coverage."""
    surface = material_pass.surface
    if surface.pixel_snap:  # The picture's pixels mean nothing in a shadow map.
        surface = replace(surface, pixel_snap=False)
    if surface.line_width != 1:
        surface = replace(surface, line_width=1.0)
    if surface.point_shape and surface.point_units == "pixels":
        surface = replace(surface, point_size=1.0, point_shape=None)
    if surface.transparency == "blend" and surface.alpha_test != ("greater", 0.0):
        surface = replace(surface, transparency="cutout")
    return _coverage_pass(replace(material_pass, surface=surface), "")


def _most_visible(material: MaterialAsset) -> tuple[Pass, ...]:
    """Return the explicit context that most likely shows the object's shape."""

    def visibility(item: tuple[str, tuple[Pass, ...]]) -> tuple[bool, bool]:
        name, passes = item
        return "SHADOW" not in name.upper(), bool(passes and passes[0].state.color_write)

    return max(material.contexts.items(), key=visibility, default=("", ()))[1]


def _coverage_pass(material_pass: Pass, color_write: str, shaded: bool = False) -> Pass:
    """Return a pass's depth or picking variant. Alpha blending becomes an alpha test."""
    surface, state = material_pass.surface, material_pass.state
    shaded |= surface.widens
    if state.blend.source == "src_alpha" and surface.alpha_test is None:
        surface = replace(surface, alpha_test=("greater", 0.0 if color_write else 0.5))
    coverage = RenderState(
        REPLACE, cull=state.cull, color_write=color_write, polygons=state.polygons
    )
    hooked = surface.hook and not surface.hook_only_shades
    if not (shaded or material_pass.program or hooked or surface.alpha_test or surface.pixel_snap):
        return Pass(POSITION_ONLY, coverage)
    return replace(material_pass, surface=surface, state=coverage, repeat=None)
