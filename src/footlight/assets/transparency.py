"""Choosing between the alpha test and blending, by what a material's images hold."""

from dataclasses import replace

from footlight.assets.image import SOLID_ALPHA, Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.core.render_state import ALPHA, REPLACE, Compare

# Fewer opaque pixels than this are not worth a second pass, which prevents instancing.
MIN_SOLID_SHARE = 0.1
MIN_TRANSLUCENT_SHARE = 0.02


def auto_blended(material: MaterialAsset, library: Library) -> MaterialAsset:
    """Return the material, blended if it has `auto_blend` and an image has translucent areas."""
    if not material.auto_blend or material.passes[0].state.blend != REPLACE:
        return material
    (cutout,) = material.passes
    given = (stage.texture.image for stage in cutout.surface.stages)
    images = (library.peek(Image, image) if isinstance(image, str) else image for image in given)
    coverages = [image.coverage for image in images if isinstance(image, Image)]
    if all(coverage.translucent < MIN_TRANSLUCENT_SHARE for coverage in coverages):
        return material

    def blended(test: Compare, alpha: float, *, depth_write: bool) -> Pass:
        state = replace(cutout.state, blend=ALPHA, depth_write=depth_write)
        return Pass(replace(cutout.surface, alpha_test=(test, alpha)), state)

    if min(coverage.solid for coverage in coverages) < MIN_SOLID_SHARE:
        return replace(material, passes=(blended("greater", 0.0, depth_write=False),))
    # The frame of a window must still hide what lies behind it, and cast its shadow.
    solid = blended("greater_equal", SOLID_ALPHA, depth_write=True)
    return replace(material, passes=(solid, blended("less", SOLID_ALPHA, depth_write=False)))
