"""What must be redone when a field of an element changes, as bits."""

from footlight.core.fields import schema_of
from footlight.ui.components import Element, PanelComponent
from footlight.ui.resources import ASSET_FIELDS

PLACEMENT, SIZE, APPEARANCE, ASSETS, ANIMATION, BEHAVIOUR = 1, 2, 4, 8, 16, 32
EVERYTHING = PLACEMENT | SIZE | APPEARANCE | ASSETS | ANIMATION | BEHAVIOUR
GLYPH_SIZE = 64
"""Only ever a change of its fields, and so no part of EVERYTHING."""
_APPEARANCE_FIELDS = (
    *("color", "bottom_color", "outline_color", "border_color", "text_color", "hover_color"),
    *("pressed_color", "disabled_color", "shadow", "bold", "align", "filter", "flip_x"),
    *("frame", "radius", "border", "disabled", "solid", "loop", "slices", "slice_regions"),
    *("value", "min", "max", "step", "track_color", "password", "text_anchor", "text_offset"),
)
_EFFECTS = {
    **dict.fromkeys(("offset", "pivot", "order", "opacity"), PLACEMENT),
    **dict.fromkeys(_APPEARANCE_FIELDS, APPEARANCE),
    **dict.fromkeys(("fps", "frames"), ANIMATION | APPEARANCE),
    **dict.fromkeys(("tooltip", "autofocus", "clip", "scroll_offset"), BEHAVIOUR),
    "scroll": BEHAVIOUR | SIZE,
    "size": GLYPH_SIZE | SIZE | APPEARANCE,
    "outline": GLYPH_SIZE | APPEARANCE,
    "anchor": PLACEMENT | APPEARANCE,  # It is a text's default alignment.
    "margin": PLACEMENT | SIZE,
}
"""Any other field has its box measured and drawn again."""


def field_effects(kind: type[Element]) -> tuple[tuple[str, ...], bytes]:
    """Return the names of an element's attributes, and the bits for each."""
    effects = {name: _EFFECTS.get(name, SIZE | APPEARANCE) for name in schema_of(kind).fields}
    effects |= {name: ASSETS | SIZE | APPEARANCE for name, _ in ASSET_FIELDS[kind]}
    if issubclass(kind, PanelComponent):  # Children are clipped within the border, if it has one.
        for name in "border", "border_color", "color", "image", "material":
            effects[name] |= BEHAVIOUR
    # Faults in its assets are reported at its place in a file.
    return ("where", *effects), bytes((ASSETS, *effects.values()))
