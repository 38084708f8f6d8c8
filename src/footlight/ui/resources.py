"""Handles to the assets that elements refer to, so that they reload."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.font import Font
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass, PassFog, Surface
from footlight.assets.render_texture import RenderTexture
from footlight.assets.texture import Texture, TextureStage
from footlight.core.diagnostics import Diagnostic, Location, caller
from footlight.core.render_state import ALPHA, CLAMPED, Blend, RenderState, Sampler
from footlight.core.vectors import WHITE
from footlight.scene.renderables import CHECKERS, PLACEHOLDER
from footlight.ui.components import Element, Key
from footlight.ui.typesetting import Typesetter

T = TypeVar("T")
BUILT_IN_FONT = Font()
_ASSET_FIELDS: dict[str, type] = {
    "font": Font,
    **dict.fromkeys(("source", "image", "hover_image", "pressed_image"), Image),
    **dict.fromkeys(("material", "slice_material"), MaterialAsset),
}
_SAMPLERS = {
    "glyphs": CLAMPED,
    "smooth": replace(CLAMPED, mipmap="linear"),
    "pixels": replace(CLAMPED, minify="nearest", magnify="nearest"),
}


class Resources:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.typesetter = Typesetter()
        self.image_material = lru_cache(256)(image_material)
        self.outputs: dict[str, RenderTexture] = {}
        """The cameras' render textures by name. These have the true sizes."""
        self._unlit = lru_cache(256)(_unlit)
        self._handles: dict[Key, dict[str, CacheHandle[Any]]] = {}
        self._locations: dict[Key, Location] = {}
        self._warnings: dict[Key, Diagnostic] = {}

    def acquire(self, key: Key, element: Element) -> None:
        """Load the assets that an element names, replacing those held under that key."""
        where = element.where if element.where.file else self._locations.get(key) or caller()
        self._locations[key] = where
        self._handles[key] = {
            field: self.library.handle(kind, name, where)
            for field, kind in _ASSET_FIELDS.items()
            if isinstance(name := getattr(element, field, None), str)
        }

    def release(self, key: Key) -> None:
        self.warn(key)
        del self._handles[key], self._locations[key]

    def close(self) -> None:
        for key in list(self._handles):
            self.release(key)

    def warn(self, key: Key, code: str = "", message: str = "", fix: str = "") -> None:
        """Replace the warning about an element, or with no code withdraw it."""
        old = self._warnings.pop(key, None)
        if code:
            self._warnings[key] = Diagnostic("warning", self._locations[key], code, message, fix)
            self.library.report.add(self._warnings[key])
        if old is not None:
            self.library.report.retract([old])

    def _asset(self, key: Key, element: Element, field: str, missing: T) -> T | None:
        value: T | str | None = getattr(element, field)
        return (self._handles[key][field].value or missing) if isinstance(value, str) else value

    def font(self, key: Key, element: Element) -> Font:
        return self._asset(key, element, "font", BUILT_IN_FONT) or BUILT_IN_FONT

    def image(self, key: Key, element: Element, field: str) -> Image | RenderTexture | None:
        image: Image | RenderTexture | None = self._asset(key, element, field, CHECKERS)
        return self.outputs.get(image.name, image) if isinstance(image, RenderTexture) else image

    def material(self, key: Key, element: Element, field: str) -> MaterialAsset | None:
        material = self._asset(key, element, field, PLACEHOLDER)
        return material and self._unlit(material)


def image_material(
    image: Image | RenderTexture, filter: str, blend: Blend = ALPHA
) -> MaterialAsset:
    sampler: Sampler = _SAMPLERS[filter]
    surface = Surface("unlit", stages=(TextureStage(Texture(image, sampler)),))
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
