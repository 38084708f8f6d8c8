"""Reading `<animcontrol>`: groups of vertices and the scripts that move and colour them."""

import math
from collections.abc import Collection

from footlight.assets.xml import Element
from footlight.core.diagnostics import ContentError, suggest
from footlight.formats.crystal.definitions import AnimControl, AnimStep, VertexGroup, VertexRange
from footlight.formats.crystal.source import RGB, XmlSource, out_of_range

PLUGIN = "crystalspace.mesh.anim.genmesh"
MAX_GROUP_VERTICES = 1 << 24
STEP_ATTRIBUTES = {
    "move": ("dx", "dy", "dz"),
    "color": RGB,
    **{f"rot{axis}": ("angle",) for axis in "xyz"},
    **{f"scale{axis}": ("scale",) for axis in "xyz"},
}


def read_animation(source: XmlSource, element: Element) -> AnimControl:
    plugin = source.attribute(element, "plugin")
    if plugin != PLUGIN:
        message = f"animation plugin {plugin!r} is not played; the mesh stays still"
        source.warn(element, "unsupported", message, f"use {PLUGIN}, or remove it")
        source.skip(element)
        return AnimControl(plugin)
    for child in element:
        if child.tag not in ("group", "script", "run"):
            raise source.unknown(child, ("group", "script", "run"))
    groups: dict[str, VertexGroup] = {}
    for child in element.iterchildren("group"):
        _read_group(source, child, None, groups)
    scripts: dict[str, tuple[AnimStep, ...]] = {}
    for child in element.iterchildren("script"):
        name = _fresh_name(source, child, scripts)
        scripts[name] = tuple(_read_step(source, step, groups) for step in child)
    run = (_known_name(source, child, "script", scripts) for child in element.iterchildren("run"))
    return AnimControl(plugin, groups, scripts, tuple(run))


def check_groups(animation: AnimControl | None, vertex_count: int) -> None:
    """Raise `ContentError` unless the mesh has every vertex that a group names."""
    total = 0
    for group in animation.groups.values() if animation else ():
        for span in group.spans:
            if span.last >= vertex_count:
                raise out_of_range(span.where, "vertex", span.last, vertex_count)
            total += span.last - span.first + 1
            if total > MAX_GROUP_VERTICES:
                message = f"the groups name more than {MAX_GROUP_VERTICES:,} vertices in all"
                raise ContentError(span.where, "limit", message, fix="use fewer or smaller groups")


def _read_group(
    source: XmlSource, element: Element, parent: str | None, groups: dict[str, VertexGroup]
) -> None:
    spans = []
    for child in element:
        if child.tag in ("vertex", "range"):
            keys = ("idx", "idx") if child.tag == "vertex" else ("from", "to")
            first = source.integer(child, keys[0], 0, 1 << 32)
            last = source.integer(child, keys[1], first, 1 << 32)
            weight, shade = (
                source.between(child, k, 0, math.inf) for k in ("weight", "col_weight")
            )
            spans.append(VertexRange(first, last, weight, shade, source.at(child)))
        elif child.tag != "group":
            raise source.unknown(child, ("vertex", "range", "group"))
    name = _fresh_name(source, element, groups)
    groups[name] = VertexGroup(parent, tuple(spans))
    for child in element.iterchildren("group"):
        _read_group(source, child, name, groups)


def _read_step(source: XmlSource, element: Element, groups: dict[str, VertexGroup]) -> AnimStep:
    if element.tag == "repeat":
        return AnimStep("repeat")
    if element.tag == "delay":
        return AnimStep("delay", milliseconds=source.between(element, "time", 0, math.inf))
    if element.tag not in STEP_ATTRIBUTES:
        raise source.unknown(element, (*STEP_ATTRIBUTES, "delay", "repeat"))
    return AnimStep(
        element.tag,
        _known_name(source, element, "group", groups),
        source.between(element, "duration", 0, math.inf),
        tuple(source.number(element, key) for key in STEP_ATTRIBUTES[element.tag]),
    )


def _fresh_name(source: XmlSource, element: Element, taken: Collection[str]) -> str:
    if (name := source.attribute(element, "name")) in taken:
        message = f"there is already a {element.tag} named {name!r}"
        raise source.error(element, "duplicate-name", message, "rename one")
    return name


def _known_name(source: XmlSource, element: Element, key: str, known: Collection[str]) -> str:
    if (name := source.attribute(element, key)) not in known:
        fix = suggest(name, known, f'add <{key} name="{name}">')
        raise source.error(element, "unknown-value", f"no {key} is named {name!r}", fix)
    return name
