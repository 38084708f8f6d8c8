"""COLLADA's common profile as materials."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from footlight.assets.image import Image
from footlight.assets.imported_materials import find_near, phong_material
from footlight.assets.material import MaterialAsset, Shading, Surface
from footlight.assets.raster import decode_raster
from footlight.assets.texture import Texture
from footlight.assets.xml import Element
from footlight.core.diagnostics import ContentError
from footlight.core.render_state import Sampler, Wrap
from footlight.core.vectors import Color
from footlight.formats.collada.document import ColladaDocument

SHADINGS: dict[str, Shading] = {
    "constant": "unlit",
    "lambert": "blinn",
    "phong": "blinn",
    "blinn": "blinn",
}
WRAPS: dict[str, Wrap] = {"CLAMP": "clamp", "BORDER": "clamp", "MIRROR": "mirror"}
LUMINANCE = 0.212671, 0.715160, 0.072169


class Effect:
    """A material's effect. `uv_sets` has the attribute for each name of texture coordinates."""

    def __init__(
        self, document: ColladaDocument, material: Element, uv_sets: Mapping[str, str]
    ) -> None:
        self._document, self._material, self._uv_sets = document, material, uv_sets
        if (use := material.find("instance_effect")) is None:
            raise document.fault(material, "has no <instance_effect>", "missing-key")
        self._effect = document.follow(use, "url", "effect")
        self._parameters = {each.get("sid"): each for each in self._effect.iter("newparam")}

    def material(self, two_sided: bool) -> MaterialAsset | None:
        document, effect = self._document, self._effect
        models = (
            each for each in effect.iterfind("profile_COMMON/technique/*") if each.tag in SHADINGS
        )
        if (model := next(models, None)) is None:
            document.ignore(effect, "an effect without <profile_COMMON> is")
            return None
        shading = SHADINGS[str(model.tag)]
        base = model.find("emission" if shading == "unlit" else "diffuse")
        surface = Surface(
            shading,
            color=self._color(base, 1),
            specular=self._color(model.find("specular"), 0),
            shininess=self._value(model.find("shininess"), 0)[0],
            emissive=self._color(None if shading == "unlit" else model.find("emission"), 0),
            emissive_map=None if shading == "unlit" else self._texture(model.find("emission")),
            normal_map=self._texture(effect.find(".//bump")),
            two_sided=two_sided or is_two_sided(effect),
        )
        return phong_material(
            document.library,
            surface,
            self._material.get("name") or self._material.get("id", ""),
            document.at(self._material),
            diffuse=self._texture(base),
            mask=self._texture(model.find("transparent")),
            opacity=self._opacity(model),
        )

    def _value(self, holder: Element | None, *default: float) -> list[float]:
        """Return the colour or number in an element, or in the parameter that it refers to."""
        if holder is not None and (reference := holder.find("param")) is not None:
            holder = self._parameters.get(reference.get("ref"))
        values = (
            iter(())
            if holder is None
            else holder.iterchildren("color", "float", "float3", "float4")
        )
        return list(self._document.vector(next(values, None), *default).tolist())

    def _color(self, holder: Element | None, grey: float) -> Color:
        return Color(*self._value(holder, grey, grey, grey))

    def _opacity(self, model: Element) -> float:
        clear, (factor,) = model.find("transparent"), self._value(model.find("transparency"), 1)
        *rgb, alpha = self._value(clear, 1, 1, 1, 1)
        mode = "A_ONE" if clear is None else clear.get("opaque", "A_ONE")
        grey = sum(channel * weight for channel, weight in zip(rgb, LUMINANCE, strict=True))
        share = factor * (grey if mode.startswith("RGB") else alpha)
        opacity = 1 - share if mode.endswith("ZERO") else share
        # Exporters that have the factor the wrong way round make solid things wholly clear.
        return opacity if opacity > 1e-3 else 1.0

    def _texture(self, holder: Element | None) -> Texture | None:
        if holder is None or (use := holder.find("texture")) is None:
            return None
        name, wraps = use.get("texture"), list[Wrap](["repeat", "repeat"])
        # A sampler names a surface, which names the image; many files name that directly.
        if (sampler := self._parameters.get(name)) is not None:
            wraps = [WRAPS.get(sampler.findtext(f"*/wrap_{a}", "").strip(), "repeat") for a in "st"]
            surface = self._parameters.get(sampler.findtext("*/source", "").strip(), sampler)
            instance = sampler.find("*/instance_image")
            name = surface.findtext("*/init_from") if instance is None else instance.get("url")
        if (image := self._document.find(name, "image")) is None:
            self._document.ignore(use, f"a texture whose <image> {name!r:.60} is missing is")
            return None
        return Texture(
            self._image(image),
            Sampler((wraps[0], wraps[1], "repeat")),
            coordinates=self._uv_sets.get(use.get("texcoord", ""), "uv"),
            where=self._document.at(image),
        )

    def _image(self, image: Element) -> str | Image | None:
        document = self._document
        if digits := image.findtext("data") or image.findtext("init_from/hex"):
            try:
                return decode_raster(bytes.fromhex(digits), document.at(image), "the image")
            except ValueError:
                document.library.report.add(document.fault(image, "is not hexadecimal").diagnostic)
            except ContentError as error:
                document.library.report.add(error.diagnostic)
            return None
        url = (image.findtext("init_from/ref") or image.findtext("init_from", "")).strip()
        return find_near(document.library, document.file, unquote(re.sub("^file:/*", "", url)))


def is_two_sided(element: Element) -> bool:
    """Tell whether an effect or geometry has the extra by which exporters say so."""
    return element.findtext(".//extra//double_sided", "").strip() in ("1", "true")
