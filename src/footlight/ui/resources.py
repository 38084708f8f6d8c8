"""The assets that elements name, kept up to date while an element has them."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.font import Font
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass, PassFog, Surface
from footlight.assets.texture import Texture, TextureStage
from footlight.core.diagnostics import Diagnostic, Location, caller
from footlight.core.state import ALPHA, CLAMPED, Blend, RenderState, Sampler
from footlight.core.vectors import WHITE
from footlight.scene.renderables import CHECKERS, PLACEHOLDER
from footlight.ui.components import Element, Key
from footlight.ui.typesetting import Typesetter

T = TypeVar("T")
BUILT_IN_FONT = Font()
_NAMING_FIELDS: dict[str, type] = {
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
        self._flattened = lru_cache(256)(_flattened)
        self._handles: dict[Key, dict[str, CacheHandle[Any]]] = {}
        self._places: dict[Key, Location] = {}
        self._faults: dict[Key, Diagnostic] = {}

    def hold(self, key: Key, element: Element) -> None:
        """Load what an element names, in place of what was held under that key."""
        where = element.where if element.where.file else self._places.get(key) or caller()
        self._places[key] = where
        self._handles[key] = {
            field: self.library.handle(kind, name, where)
            for field, kind in _NAMING_FIELDS.items()
            if isinstance(name := getattr(element, field, None), str)
        }

    def release(self, key: Key) -> None:
        self.warn(key)
        del self._handles[key], self._places[key]

    def close(self) -> None:
        for key in list(self._handles):
            self.release(key)

    def warn(self, key: Key, code: str = "", message: str = "", fix: str = "") -> None:
        """Replace the warning about an element, or with no code withdraw it."""
        old = self._faults.pop(key, None)
        if code:
            self._faults[key] = Diagnostic("warning", self._places[key], code, message, fix)
            self.library.report.add(self._faults[key])
        if old is not None:
            self.library.report.retract([old])

    def _asset(self, key: Key, element: Element, field: str, missing: T) -> T | None:
        given: T | str | None = getattr(element, field)
        return (self._handles[key][field].value or missing) if isinstance(given, str) else given

    def font(self, key: Key, element: Element) -> Font:
        return self._asset(key, element, "font", BUILT_IN_FONT) or BUILT_IN_FONT

    def image(self, key: Key, element: Element, field: str) -> Image | None:
        return self._asset(key, element, field, CHECKERS)

    def material(self, key: Key, element: Element, field: str) -> MaterialAsset | None:
        material = self._asset(key, element, field, PLACEHOLDER)
        return material and self._flattened(material)


def image_material(image: Image, filter: str, blend: Blend = ALPHA) -> MaterialAsset:
    sampler: Sampler = _SAMPLERS[filter]
    surface = Surface("unlit", stages=(TextureStage(Texture(image, sampler)),))
    state = RenderState(blend, Blend("one", "one_minus_src_alpha"))
    return _flattened(MaterialAsset((Pass(surface, state),), name="builtin:ui"))


def _flattened(material: MaterialAsset) -> MaterialAsset:
    """Return a material without light, fog, depth or culling."""

    def flat(drawing: Pass) -> Pass:
        surface = replace(
            drawing.surface,
            shading="unlit",
            # Fixed-function colours belong to the lighting, and go when it goes.
            color=WHITE if drawing.surface.shading == "vertex" else drawing.surface.color,
            vertex_color=frozenset({"diffuse"}),
            fog=PassFog(),
        )
        state = replace(drawing.state, depth_test="always", depth_write=False, cull="none")
        return replace(drawing, surface=surface, state=state)

    return replace(material, passes=tuple(map(flat, material.passes)))
