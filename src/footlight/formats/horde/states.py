"""Render states, as `.state` files and shader contexts write them."""

from collections.abc import Mapping
from typing import Any, Literal

from footlight.assets.files import File
from footlight.assets.glsl import located
from footlight.assets.library import derived
from footlight.core.render_state import Blend, Compare, Factor, RenderState, Stencil, StencilAction
from footlight.formats.horde.elements import AttributeTable, boolean, choice, integer
from footlight.formats.horde.paths import Paths
from footlight.formats.horde.tokens import Tokens

_BLENDS = {
    "Replace": Blend(),
    "Blend": Blend("src_alpha", "one_minus_src_alpha"),
    "Add": Blend("one", "one"),
    "AddBlended": Blend("src_alpha", "one"),
    "Mult": Blend("dst_color", "zero"),
    "Sub": Blend("one", "one", "reverse_subtract"),
    "ReplaceByAlpha": Blend("one_minus_dst_alpha", "dst_alpha"),
}
FACTORS: dict[str, Factor] = {
    "Zero": "zero",
    "One": "one",
    "SrcAlpha": "src_alpha",
    "OneMinusSrcAlpha": "one_minus_src_alpha",
    "DestAlpha": "dst_alpha",
    "OneMinusDestAlpha": "one_minus_dst_alpha",
    "SrcColor": "src_color",
    "OneMinusSrcColor": "one_minus_src_color",
    "DestColor": "dst_color",
    "OneMinusDestColor": "one_minus_dst_color",
}
_DEPTH_TESTS: dict[str, Compare] = {
    "LessEqual": "less_equal",
    "Always": "always",
    "Equal": "equal",
    "Less": "less",
    "Greater": "greater",
    "GreaterEqual": "greater_equal",
}
_STENCIL_TESTS: dict[str, Compare] = {**_DEPTH_TESTS, "NotEqual": "not_equal"}
_STENCIL_ACTIONS: dict[str, tuple[StencilAction, StencilAction, StencilAction]] = {
    "Off": ("keep", "keep", "keep"),
    "Keep_Dec_Dec": ("keep", "decrement", "decrement"),
    "Keep_Inc_Inc": ("keep", "increment", "increment"),
    "Keep_Keep_Inc": ("keep", "keep", "increment"),
    "Keep_Keep_Dec": ("keep", "keep", "decrement"),
    "Replace_Replace_Replace": ("replace", "replace", "replace"),
}
_CULLING: dict[str, Literal["back", "front", "none"]] = {
    "Back": "back",
    "Front": "front",
    "None": "none",
}


def _channels(text: str) -> str:
    if text.lower() in ("0", "false", "none"):
        return ""
    if text.lower() in ("1", "true"):
        return "RGBA"
    if not set(text.upper()) <= set("RGBA"):
        raise ValueError("write some of the letters RGBA, or None")
    return "".join(letter for letter in "RGBA" if letter in text.upper())


STATE_KEYS: AttributeTable = {
    "ZEnable": (boolean, True),
    "ZWriteEnable": (boolean, True),
    "ZFunc": (choice(*_DEPTH_TESTS), "LessEqual"),
    "BlendMode": (choice(*_BLENDS), "Replace"),
    "CullMode": (choice(*_CULLING), "Back"),
    "AlphaToCoverage": (boolean, False),
    "ColorWriteMask": (_channels, "RGBA"),
    "StencilFunc": (choice(*_STENCIL_TESTS), "Always"),
    "StencilOp": (choice(*_STENCIL_ACTIONS), "Off"),
    "StencilRef": (integer(0, 255), 0),
}
DEFAULT_STATE: Mapping[str, Any] = {key: default for key, (_, default) in STATE_KEYS.items()}


def read_state_value(key: str, tokens: Tokens) -> Any:
    """Return the value that follows `key =`."""
    if key != "BlendMode" or not tokens.accept("{"):
        return tokens.take("a value").convert(key, STATE_KEYS[key][0])
    factors = []
    for after in ",}":
        factors.append(tokens.take("a factor").convert("a blend factor", choice(*FACTORS)))
        tokens.expect(after)
    return factors


@derived
def load_state(paths: Paths, file: File) -> dict[str, Any]:
    """Return every key of a `.state` file."""
    tokens = Tokens(located(paths.library.text(file), file.at(1)))
    state = dict(DEFAULT_STATE)
    while tokens:
        if not tokens.accept(";"):
            key = tokens.keyword(STATE_KEYS).text
            tokens.expect("=")
            state[key] = read_state_value(key, tokens)
            if tokens:
                tokens.expect(";")
    return state


def lower_state(keys: Mapping[str, Any]) -> RenderState:
    mode, stencil = keys["BlendMode"], None
    if (keys["StencilFunc"], keys["StencilOp"]) != ("Always", "Off"):
        test, actions = _STENCIL_TESTS[keys["StencilFunc"]], _STENCIL_ACTIONS[keys["StencilOp"]]
        stencil = Stencil(test, keys["StencilRef"], 0xFF, *actions)
    return RenderState(
        blend=_BLENDS[mode] if isinstance(mode, str) else Blend(FACTORS[mode[0]], FACTORS[mode[1]]),
        depth_test=_DEPTH_TESTS[keys["ZFunc"]] if keys["ZEnable"] else "always",
        depth_write=keys["ZEnable"] and keys["ZWriteEnable"],
        cull=_CULLING[keys["CullMode"]],
        color_write=keys["ColorWriteMask"],
        alpha_to_coverage=keys["AlphaToCoverage"],
        stencil=stencil,
    )
