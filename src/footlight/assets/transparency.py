"""Choosing between the alpha test and blending, by what a material's images hold."""

from dataclasses import replace
from typing import NamedTuple

from footlight.assets.image import SOLID_ALPHA, Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.core.render_state import ALPHA, REPLACE, Compare

# Fewer opaque pixels than this are not worth a second pass, which prevents instancing.
MIN_SOLID_SHARE = 0.1
MIN_TRANSLUCENT_SHARE = 0.02


class AlphaKind(NamedTuple):
    """Which areas an image has enough of to decide how it is drawn."""

    opaque: bool
    solid: bool
    translucent: bool


def alpha_kind(image: Image) -> AlphaKind:
    if image.opaque:
        return AlphaKind(opaque=True, solid=True, translucent=False)
    solid, translucent = image.coverage
    return AlphaKind(False, solid >= MIN_SOLID_SHARE, translucent >= MIN_TRANSLUCENT_SHARE)


def auto_blended(material: MaterialAsset, library: Library) -> MaterialAsset:
    """Return the material, blended if it has `auto_blend` and an image has translucent areas."""
    if not material.auto_blend or material.passes[0].state.blend != REPLACE:
        return material
    (cutout,) = material.passes
    given = (stage.texture.image for stage in cutout.surface.stages)
    images = (library.peek(Image, image) if isinstance(image, str) else image for image in given)
    kinds = [alpha_kind(image) for image in images if isinstance(image, Image)]
    if all(kind.opaque for kind in kinds) and not cutout.surface.hook:
        # With no edge to antialias, the plain alpha test is cheaper.
        plain = replace(cutout, surface=replace(cutout.surface, transparency=None))
        return replace(material, passes=(plain,))
    if not any(kind.translucent for kind in kinds):
        return material

    def blended(test: Compare, alpha: float, *, depth_write: bool) -> Pass:
        state = replace(cutout.state, blend=ALPHA, depth_write=depth_write)
        return Pass(replace(cutout.surface, alpha_test=(test, alpha), transparency="blend"), state)

    if not all(kind.solid for kind in kinds):
        return replace(material, passes=(blended("greater", 0.0, depth_write=False),))
    # The frame of a window must still hide what lies behind it, and cast its shadow.
    solid = blended("greater_equal", SOLID_ALPHA, depth_write=True)
    return replace(material, passes=(solid, blended("less", SOLID_ALPHA, depth_write=False)))
