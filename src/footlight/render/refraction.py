"""Bends and blurs the picture behind transmissive surfaces, before translucent things are drawn."""

from dataclasses import replace

from footlight.assets.material import EXITS, REFRACTION
from footlight.assets.pipeline import Target
from footlight.core.render_state import CLAMPED
from footlight.render.frame import Frame
from footlight.render.fullscreen import NEAREST
from footlight.render.selection import FrameFeatures, PassSelection
from footlight.render.targets import LINEAR

LAYERS = 2
"""How many solids, one behind another, bend a ray."""
_EXITS = Target(("RGBA32F",))
_NO_EXIT = 0.0, 0.0, 1.0, -1.0
_MIPMAPPED = replace(CLAMPED, mipmap="linear")


def draw_refraction(frame: Frame, translucent: PassSelection) -> None:
    """Refract the bound target through the glass among these translucent things, if any shows."""
    ctx, target = frame.draw_context, frame.targets[frame.target]
    features = FrameFeatures(linear=frame.features.linear, panorama=frame.features.panorama)
    fronts = translucent._replace(context=REFRACTION, features=features, fallback=False)
    if target.depth is None or not frame.geometry.in_view(ctx, fronts):
        return
    backs = fronts._replace(context=EXITS)
    solid = frame.geometry.in_view(ctx, backs)
    outer = ctx.values, ctx.textures
    ctx.textures = textures = {}
    for layer in range(LAYERS):
        if solid or not layer:
            exits = frame.pool.get("", f"glass exits {layer}", _EXITS, target.size)
            exits.bind()
            exits.clear((0,), _NO_EXIT, 1.0, 0)
            ctx.values = {"refraction_layer": layer}
            frame.draw(backs)
        textures[f"refraction_exits{layer}"] = exits.colors[0], NEAREST
    behind = frame.pool.get("", "behind glass", LINEAR, target.size)
    assert behind.depth is not None
    textures["refraction_color"] = behind.colors[0], _MIPMAPPED
    textures["refraction_depth"] = behind.depth, NEAREST
    sky = frame.world.environment.background is None and frame.below is None
    for count, layer in enumerate(reversed(range(LAYERS if solid else 1))):
        target.copy_to(behind, depth=not count)
        behind.colors[0].make_mipmaps()
        frame.bind_target(frame.target)
        ctx.values = {"refraction_layer": layer, "refraction_sky": float(sky)}
        frame.draw(fronts)
    ctx.values, ctx.textures = outer
