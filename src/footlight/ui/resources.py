"""Handles to the assets that elements refer to, so that they reload."""

from typing import Any, TypeVar

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.font import Font
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.render_texture import RenderTexture
from footlight.core.diagnostics import Diagnostic, Location, caller
from footlight.core.fields import schema_of
from footlight.core.libraries import require_library
from footlight.scene.renderables import CHECKERS, PLACEHOLDER
from footlight.scene.standing_faults import StandingFaults
from footlight.text.typesetting import Typesetter
from footlight.ui.components import ELEMENTS, Element, Key, Labelled, TextComponent, has_text

T = TypeVar("T")
_ASSET_CLASSES: dict[str, type] = {
    "font": Font,
    **dict.fromkeys(("source", "image", "hover_image", "pressed_image", "disabled_image"), Image),
    **dict.fromkeys(("material", "slice_material"), MaterialAsset),
}
ASSET_FIELDS = {
    kind: [pair for pair in _ASSET_CLASSES.items() if pair[0] in schema_of(kind).fields]
    for kind in ELEMENTS
}
"""For each kind of element, the fields that hold assets, with their classes."""


class Resources:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.typesetter = Typesetter()
        self.outputs: dict[str, RenderTexture] = {}
        """The cameras' render textures by name. These have the true sizes."""
        self._handles: dict[Key, dict[str, CacheHandle[Any]]] = {}
        self._locations: dict[Key, Location] = {}
        self.warnings = StandingFaults(library.report)

    def acquire(self, key: Key, element: Element) -> None:
        """Load the assets that an element names, replacing those held under that key."""
        where = element.where if element.where.file else self._locations.get(key) or caller()
        self._locations[key] = where
        self._handles[key] = {
            field: self.library.handle(kind, name, where)
            for field, kind in ASSET_FIELDS[key[1]]
            if isinstance(name := getattr(element, field), str)
        }

    def release(self, key: Key) -> None:
        self.warn(key)
        del self._handles[key], self._locations[key]

    def close(self) -> None:
        for key in list(self._handles):
            self.release(key)

    def warn(self, key: Key, code: str = "", message: str = "", fix: str = "") -> None:
        """Replace the warning about an element, or with no code withdraw it."""
        warning = Diagnostic("warning", self._locations[key], code, message, fix) if code else None
        self.warnings.set(key, warning)

    def _asset(self, key: Key, element: Element, field: str, missing: T) -> T | None:
        value: T | str | None = getattr(element, field)
        return (self._handles[key][field].value or missing) if isinstance(value, str) else value

    def font(self, key: Key, element: TextComponent | Labelled, otherwise: Font) -> Font:
        if self.typesetter.blank and has_text(element):
            require_library("uharfbuzz", self._locations[key], self.library.report)
        font: Font | str | None = element.font
        return (self._handles[key]["font"].value if isinstance(font, str) else font) or otherwise

    def image(self, key: Key, element: Element, field: str) -> Image | RenderTexture | None:
        image: Image | RenderTexture | None = self._asset(key, element, field, CHECKERS)
        return self.outputs.get(image.name, image) if isinstance(image, RenderTexture) else image

    def material(self, key: Key, element: Element, field: str) -> MaterialAsset | None:
        return self._asset(key, element, field, PLACEHOLDER)
