"""Which of a material's passes a drawing step gets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from footlight.assets.material import (
    DEPTH,
    OPAQUE,
    PICK,
    SHADOW,
    TRANSLUCENT,
    MaterialAsset,
    Pass,
    Surface,
)
from footlight.core.state import ALPHA, REPLACE, RenderState

Purpose = Literal["color", "depth", "pick"]
BOUNDLESS = 3e38
BARE = Surface("unlit")
"""The surface of passes whose shape alone matters, which batch whatever their material."""


class Setting(NamedTuple):
    """What the frame around a pass is like. Each has programs of its own."""

    linear: bool = False
    shadows: bool = False
    lamp_shadows: bool = False
    panorama: bool = False
    fog: bool = False


class Selection(NamedTuple):
    """A context and its conditions; see `DrawGeometry`. An empty context is the usual passes."""

    context: str = ""
    setting: Setting = Setting()
    category: str = ""
    fallback: bool = False
    priorities: tuple[int, int] = (-128, 127)
    detail: int | None = None
    state: tuple[tuple[str, Any], ...] = ()
    """Fields of `RenderState`, with the values that replace the passes' own."""
    casters: bool = False
    """Only what casts shadows."""


@dataclass(frozen=True, slots=True)
class Choice:
    material: MaterialAsset
    drawing: Pass
    number: int
    purpose: Purpose
    sorted: bool
    distances: tuple[float, float]
    """Both 0 where it is drawn at every distance."""


def choose(material: MaterialAsset, tinted: bool, selection: Selection) -> Iterator[Choice]:
    """Yield the passes to draw, for every level of detail. `tinted`: its object is see-through."""
    low, high = selection.priorities
    if not (
        low <= material.priority <= high and _in_category(material.category, selection.category)
    ):
        return
    levels = [(0.0, material), *material.distant]
    if selection.detail is not None:
        levels = [(0.0, levels[min(max(selection.detail, 0), len(levels) - 1)][1])]
    ends = [start for start, _ in levels[1:]] + [BOUNDLESS if len(levels) > 1 else 0.0]
    for (start, level), end in zip(levels, ends, strict=True):
        passes, purpose = _passes(level, tinted, selection)
        if not passes or (len(levels) > 1 and end <= start):
            continue
        blend = passes[0].state.blend
        sort = blend.destination != "zero" or "dst" in blend.source
        if selection.context in level.contexts:
            sort = selection.context == TRANSLUCENT
        sort = purpose == "color" and (sort if level.sort is None else level.sort)
        for number, drawing in enumerate(passes):
            if selection.state:
                drawing = replace(drawing, state=replace(drawing.state, **dict(selection.state)))
            yield Choice(level, drawing, number, purpose, sort, (start, end))


def _in_category(own: str, wanted: str) -> bool:
    if wanted.startswith("~"):
        return not _in_category(own, wanted[1:])
    return not wanted or own == wanted or own.startswith(f"{wanted}.")


def _passes(
    material: MaterialAsset, tinted: bool, selection: Selection
) -> tuple[tuple[Pass, ...], Purpose]:
    context, usual = selection.context, material.passes
    if selection.casters and material.cast_shadows is False:
        return (), "color"
    if context in material.contexts:
        return material.contexts[context], "pick" if context == PICK else "color"
    if context == PICK:
        shown = usual or _most_visible(material)
        return tuple(_solid(drawing, "RGBA") for drawing in shown[:1]), "pick"
    translucent = material.translucent or tinted
    if context in (SHADOW, DEPTH):
        cutout = bool(usual) and usual[0].surface.alpha_test is not None and not tinted
        solid = bool(usual) and usual[0].state.depth_write and (cutout or not translucent)
        asked = context == SHADOW and bool(material.cast_shadows)
        if material.follow_eye or not (solid or asked):
            return (), "depth"
        return tuple(_solid(drawing, "") for drawing in usual[:1]), "depth"
    if tinted and usual and not material.translucent:
        faded = replace(usual[0].state, blend=ALPHA, alpha_blend=None, depth_write=False)
        usual = (replace(usual[0], state=faded), *usual[1:])
    own = TRANSLUCENT if translucent else OPAQUE
    return usual if context in ("", own) or selection.fallback else (), "color"


def _most_visible(material: MaterialAsset) -> tuple[Pass, ...]:
    """Return the explicit context that most likely shows the object's shape."""

    def visibility(item: tuple[str, tuple[Pass, ...]]) -> tuple[bool, bool]:
        name, passes = item
        return "SHADOW" not in name.upper(), bool(passes and passes[0].state.color_write)

    return max(material.contexts.items(), key=visibility, default=("", ()))[1]


def _solid(drawing: Pass, color_write: str) -> Pass:
    """Return a pass that only marks where it is. See-through ones keep that as an alpha test."""
    surface, state = drawing.surface, drawing.state
    if state.blend.source == "src_alpha" and surface.alpha_test is None:
        surface = replace(surface, alpha_test=("greater", 0.0 if color_write else 0.5))
    marking = RenderState(
        REPLACE, cull=state.cull, color_write=color_write, polygons=state.polygons
    )
    if not (drawing.program or surface.hook or surface.alpha_test):
        return Pass(BARE, marking)
    return replace(drawing, surface=surface, state=marking, repeat=None)
