"""Writing a factory as a Crystal Space library, in a form that reads back to the same numbers."""

from collections.abc import Iterable

import numpy as np
from lxml import etree

from footlight.assets.xml import Element
from footlight.formats.crystal.animcontrol import STEP_ATTRIBUTES
from footlight.formats.crystal.buffers import TYPE_NAMES
from footlight.formats.crystal.definitions import (
    FLAGS,
    AnimControl,
    DrawOptions,
    MeshWrapper,
    Mixmode,
    RenderBuffer,
)
from footlight.formats.crystal.document import FACTORY_PLUGIN
from footlight.formats.crystal.params import VERTEX
from footlight.formats.crystal.source import RGB


def to_xml(factory: MeshWrapper) -> bytes:
    geometry, options = factory.data, factory.options
    library = etree.Element("library")
    meshfact = _add(library, "meshfact", name=factory.name)
    _add(meshfact, "plugin", FACTORY_PLUGIN)
    params = _add(meshfact, "params")
    _add_options(params, options, meshfact)
    if options.color is not None:
        _add_numbers(params, "defaultcolor", RGB, options.color)
    rows = np.hstack([geometry.positions, geometry.uvs, geometry.normals, geometry.colors])
    keys = list(VERTEX)[: 12 if (geometry.colors != (0, 0, 0, 1)).any() else 8]
    for row in rows[:, : len(keys)].tolist():
        _add_numbers(params, "v", keys, row)
    for row in geometry.triangles.tolist():
        _add_numbers(params, "t", ("v1", "v2", "v3"), row)
    for name, buffer in factory.buffers.items():
        _add_buffer(params, name, buffer)
    for submesh in factory.submeshes:
        if submesh.triangles is not None and len(submesh.triangles):
            element = _add(params, "submesh", name=submesh.name)
            _add_options(element, submesh.options, element)
            for number in submesh.triangles.tolist():
                _add(element, "t", str(number))
    if factory.animation:
        _add_animation(params, factory.animation)
    return etree.tostring(library, encoding="utf-8", pretty_print=True)


def _add(parent: Element, tag: str, text: str | None = None, /, **given: str | None) -> Element:
    element = etree.SubElement(parent, tag, {k: v for k, v in given.items() if v is not None})
    element.text = text
    return element


def _add_numbers(parent: Element, tag: str, keys: Iterable[str], row: Iterable[float]) -> Element:
    words = (repr(value).removesuffix(".0") for value in row)
    return etree.SubElement(parent, tag, dict(zip(keys, words, strict=True)))


def _add_options(parent: Element, options: DrawOptions, outer: Element) -> None:
    """`outer` takes the tags that stand beside a factory's params."""
    if options.material:
        _add(parent, "material", options.material.text)
    if options.mixmode:
        _add_mixmode(_add(parent, "mixmode"), options.mixmode)
    for flag in (*FLAGS, "back2front", "camera"):
        if (value := getattr(options, flag)) is not None:
            _add(outer if flag == "camera" else parent, flag, "yes" if value else "no")
    if options.depth:
        _add(outer, options.depth)
    if options.priority:
        _add(outer, "priority", options.priority)
    if options.lightmap:
        _add(outer, "shadervar", options.lightmap.text, name="tex lightmap", type="texture")


def _add_mixmode(element: Element, mixmode: Mixmode) -> None:
    if mixmode.name == "blendop":
        _add(element, "blendop", src=mixmode.source, dst=mixmode.destination)
    elif mixmode.name != "alpha":
        _add(element, mixmode.name)
    if mixmode.alpha or mixmode.name == "alpha":
        _add(element, "alpha", repr(float(mixmode.alpha)))
    if mixmode.alphatest != "auto":
        _add(element, "alphatest", mixmode.alphatest)


def _add_buffer(params: Element, name: str, buffer: RenderBuffer) -> None:
    keys = [f"c{index}" for index in range(buffer.values.shape[1])]
    element = _add(
        params,
        "renderbuffer",
        name=name,
        type=TYPE_NAMES[buffer.values.dtype],
        components=str(len(keys)),
        normalized="yes" if buffer.normalised else None,
        checkelementcount=None if buffer.per_vertex else "no",
    )
    for row in buffer.values.tolist():
        _add_numbers(element, "e", keys, row)


def _add_animation(params: Element, animation: AnimControl) -> None:
    control = _add(params, "animcontrol", plugin=animation.plugin)
    holders: dict[str | None, Element] = {None: control}
    for name, group in animation.groups.items():
        holders[name] = _add(holders[group.parent], "group", name=name)
        for span in group.spans:
            _add_numbers(holders[name], "range", ("from", "to", "weight", "col_weight"), span[:4])
    for name, steps in animation.scripts.items():
        script = _add(control, "script", name=name)
        for step in steps:
            if step.tag == "repeat":
                _add(script, "repeat")
            elif step.tag == "delay":
                _add_numbers(script, "delay", ["time"], [step.milliseconds])
            else:
                keys, row = (
                    ("duration", *STEP_ATTRIBUTES[step.tag]),
                    (step.milliseconds, *step.values),
                )
                _add_numbers(script, step.tag, keys, row).set("group", step.group)
    for name in animation.run:
        _add(control, "run", script=name)
