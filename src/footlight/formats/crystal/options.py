"""Reading the tags that set a mesh's drawing options."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from footlight.assets.xml import Element
from footlight.core.diagnostics import suggest
from footlight.core.render_state import ADD, ALPHA, REPLACE, Blend, Factor
from footlight.formats.crystal.definitions import FLAGS, DrawOptions, Mixmode, Name
from footlight.formats.crystal.source import RGB, XmlSource, text_of

BLENDS = {
    "copy": REPLACE,
    "add": ADD,
    "multiply": Blend("dst_color", "zero"),
    "multiply2": Blend("dst_color", "src_color"),
    "transparent": Blend("zero", "one"),
    "srcalphaadd": Blend("src_alpha", "one"),
    "destalphaadd": Blend("dst_alpha", "one"),
    "premultalpha": Blend("one", "one_minus_src_alpha"),
    "alpha": ALPHA,
}
FACTORS: dict[str, Factor] = {
    "zero": "zero",
    "one": "one",
    "srccolor": "src_color",
    "srccolor_inv": "one_minus_src_color",
    "dstcolor": "dst_color",
    "dstcolor_inv": "one_minus_dst_color",
    "srcalpha": "src_alpha",
    "srcalpha_inv": "one_minus_src_alpha",
    "dstalpha": "dst_alpha",
    "dstalpha_inv": "one_minus_dst_alpha",
}
ALPHA_TESTS = ("auto", "enable", "disable")
DEPTH_MODES = ("zuse", "ztest", "zfill", "znone")
PRIORITIES = (
    *("init", "sky", "sky2", "portal", "wall", "wall2"),
    *("object", "object2", "transp", "alpha", "final"),
)


def read_options(source: XmlSource, elements: Iterable[Element]) -> DrawOptions:
    """Return the options that the elements set. The caller passes only the tags valid there."""
    given: dict[str, Any] = {}
    for element in elements:
        tag = element.tag
        if tag == "material":
            given[tag] = source.name(element)
        elif tag == "mixmode":
            given[tag] = _read_mixmode(source, element)
        elif tag in ("color", "defaultcolor"):
            given["color"] = source.triple(element, RGB)
        elif tag in (*FLAGS, "back2front", "camera"):
            given[tag] = source.boolean(element)
        elif tag in DEPTH_MODES:
            given["depth"] = tag
        elif tag == "priority" and text_of(element) in PRIORITIES:
            given[tag] = text_of(element)
        elif tag == "priority":
            message = f"there is no priority {text_of(element)!r}; the usual one is used"
            source.warn(element, "unknown-value", message, suggest(text_of(element), PRIORITIES))
        elif tag == "shadervar" and element.get("name") == "tex lightmap":
            given["lightmap"] = read_texture_variable(source, element)
        elif tag == "shadervar":
            source.ignore(element, f"shadervar {element.get('name', '')!r}")
        elif tag == "lod":
            source.ignore(element, "every level of detail but the finest")
        else:
            source.ignore(element)
    return DrawOptions(**given)


def read_texture_variable(source: XmlSource, element: Element) -> Name:
    """Return the texture that a `<shadervar>` names."""
    source.get(element, "name")
    source.get(element, "type")
    return source.name(element)


def _read_mixmode(source: XmlSource, element: Element) -> Mixmode:
    mixmode, chosen = Mixmode(), False
    for child in element:
        if child.tag == "alphatest":
            mixmode = replace(mixmode, alphatest=source.choice(child, text_of(child), ALPHA_TESTS))
        elif child.tag == "alpha":
            name = mixmode.name if chosen else "alpha"
            mixmode = replace(mixmode, name=name, alpha=source.between(child, None, 0, 1))
        elif child.tag not in (*BLENDS, "blendop"):
            raise source.unknown(child, (*BLENDS, "blendop", "alphatest"))
        elif chosen:
            source.ignore(child, "a second mode in one <mixmode>")
        else:
            mixmode, chosen = replace(mixmode, name=child.tag), True
            if child.tag == "blendop":
                src, dst = (
                    source.choice(child, source.attribute(child, key), FACTORS)
                    for key in ("src", "dst")
                )
                mixmode = replace(mixmode, source=src, destination=dst)
                if [key for key in ("srcalpha", "dstalpha") if source.get(child, key)]:
                    source.ignore_part(child, "srcalpha and dstalpha of <blendop>")
    return mixmode
