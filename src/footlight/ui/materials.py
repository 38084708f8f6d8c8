"""The materials that batches are drawn with, and the numbers by which boxes name their textures."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from string import Template
from weakref import WeakValueDictionary

from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset, Pass, PassFog, Surface
from footlight.assets.program import ShaderSource
from footlight.assets.render_texture import RenderTexture
from footlight.assets.texture import Texture, TextureStage
from footlight.core.render_state import ADD, ALPHA, CLAMPED, Blend, RenderState
from footlight.core.vectors import WHITE

ATLAS = 0
MAX_UNITS = 12
"""The textures of one batch. With the engine's own samplers, that is within GL's least of 16."""
_SAMPLERS = {
    "glyphs": CLAMPED,
    "additive_glyphs": CLAMPED,
    "smooth": replace(CLAMPED, mipmap="linear"),
    "pixels": replace(CLAMPED, minify="nearest", magnify="nearest"),
}
_CHOOSING_HOOK = Template("""
uniform sampler2D $samplers;
flat varying vec4 bounds;

void vertex(inout Vertex v) { bounds = a_uv_bounds; }

void fragment(inout Fragment f) {
    int unit = min(int(v_uv.z + 0.5), $last);
    ivec2 size = ivec2(1);
    $get_size
    vec2 dx = dFdx(f.uv), dy = dFdy(f.uv);
    float level = fl_mip_level(f.uv, size);
    fl_Cell cell = fl_atlas_cell(bounds, size, level < 0.01 ? 0.0 : level);
    // More samples stand in for the mip levels that would mix the cell with its neighbours.
    int side = int(clamp(exp2(level - cell.level) + 0.5, 1.0, 4.0));
    vec4 sum = vec4(0.0);
    for (int i = 0; i < side * side; i++) {
        vec2 shift = (vec2(i % side, i / side) + 0.5) / float(side) - 0.5;
        vec2 uv = clamp(f.uv + shift.x * dx + shift.y * dy, cell.low, cell.high);
        $add_texel
    }
    f.color *= sum / float(side * side);
}
""")
Source = Image | RenderTexture | MaterialAsset


@dataclass(eq=False)
class BoxTexture:
    """An image with its filter, or a game's own material."""

    number: int
    """Negative if it cannot share a batch."""
    source: Source
    filter: str
    part: bool = False
    """Whether boxes show parts of it, which filtering must keep apart."""

    @property
    def texture(self) -> Texture:
        assert not isinstance(self.source, MaterialAsset)
        return Texture(self.source, _SAMPLERS[self.filter], opacity="glyphs" not in self.filter)

    @cached_property
    def material(self) -> MaterialAsset:
        """For a batch that has no other texture."""
        if isinstance(self.source, MaterialAsset):
            return _unlit(self.source)
        if self.part and isinstance(self.source, Image):
            return replace(_choosing_material(1), textures=(replace(self.texture, name="image0"),))
        stage = TextureStage(self.texture)
        blend = ADD if self.filter == "additive_glyphs" else ALPHA
        return _blended(Surface("unlit", stages=(stage,)), blend)


class BoxTextures:
    def __init__(self) -> None:
        self.by_number = WeakValueDictionary[int, BoxTexture]()
        self._by_source = WeakValueDictionary[tuple[Source, str, bool], BoxTexture]()
        self._numbers = itertools.count(ATLAS + 1)
        self.get = lru_cache(256)(self._get)

    def _get(self, source: Source, filter: str, part: bool) -> BoxTexture:
        if (texture := self._by_source.get((source, filter, part))) is None:
            image = source if isinstance(source, Image) else None
            # An image font with no transparency is added to the picture, as in OGRE.
            opaque = filter == "glyphs" and image and _has_one_alpha(image)
            number = next(self._numbers) * (1 if image and not opaque else -1)
            texture = BoxTexture(number, source, "additive_glyphs" if opaque else filter, part)
            self.by_number[number] = self._by_source[source, filter, part] = texture
        return texture


def batch_material(textures: Sequence[BoxTexture | None]) -> MaterialAsset:
    """Return the material of a batch. Each vertex's third texture coordinate chooses a texture."""
    if len(textures) == 1 and textures[0] is not None:
        return textures[0].material
    named = tuple(
        replace(texture.texture, name=f"image{unit}")
        for unit, texture in enumerate(textures)
        if texture is not None and isinstance(texture.source, Image)
    )
    # Few programs serve all counts, since each takes time to compile.
    return replace(_choosing_material(-(-len(textures) // 4) * 4), textures=named)


@cache
def _choosing_material(units: int) -> MaterialAsset:
    # GLSL 3.30 indexes samplers only by constants.
    def chosen(statement: str) -> str:
        return " ".join(f"if (unit == {n}) {statement.format(f'image{n}')};" for n in range(units))

    source = _CHOOSING_HOOK.substitute(
        last=units - 1,
        samplers=", ".join(f"image{unit}" for unit in range(units)),
        get_size=chosen("size = textureSize({}, 0)"),
        add_texel=chosen("sum += textureLod({}, uv, cell.level)"),
    )
    return _blended(Surface("unlit", hook=ShaderSource(source)), ALPHA)


def _has_one_alpha(image: Image) -> bool:
    return bool((image.pixels[..., 3] == image.pixels[0, 0, 0, 3]).all())


def _blended(surface: Surface, blend: Blend) -> MaterialAsset:
    state = RenderState(blend, Blend("one", "one_minus_src_alpha"))
    return _unlit(MaterialAsset((Pass(surface, state),), name="builtin:ui"))


def _unlit(material: MaterialAsset) -> MaterialAsset:
    """Return a material without light, fog, depth or culling."""

    def unlit_pass(render_pass: Pass) -> Pass:
        surface = replace(
            render_pass.surface,
            shading="unlit",
            # Fixed-function material colours apply only with lighting.
            color=WHITE if render_pass.surface.shading == "vertex" else render_pass.surface.color,
            vertex_color=frozenset({"diffuse"}),
            fog=PassFog(),
        )
        state = replace(render_pass.state, depth_test="always", depth_write=False, cull="none")
        return replace(render_pass, surface=surface, state=state)

    return replace(material, passes=tuple(map(unlit_pass, material.passes)))
