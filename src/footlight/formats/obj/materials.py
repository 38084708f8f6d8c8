"""MTL files as materials."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.imported_materials import alpha_mask, find_near
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.texture import Texture, TextureStage
from footlight.core.diagnostics import ContentError, closest
from footlight.core.render_state import ALPHA, RenderState, Sampler
from footlight.core.vectors import BLACK, WHITE, Color
from footlight.formats.obj.statements import read_numbers, statements

COLORS = {"kd": "color", "ka": "ambient", "ks": "specular", "ke": "emissive"}
NUMBERS = {"ns": "shininess", "pr": "roughness", "pm": "metallic"}
BUMPS = ("norm", "map_bump", "bump")
MAPS = ("map_kd", "map_ke", "map_d", *BUMPS)
# `Ni` and `Tf` act only under the `illum` models that are reported as ignored.
KEYWORDS = (*COLORS, *NUMBERS, *MAPS, "newmtl", "d", "tr", "illum", "ni", "tf")
OPTION = re.compile(
    r"(-imfchan\s+\w|-type\s+\w+|-[a-z]+)((?:\s+(?:on|off|[-+.\d][-+.\de]*)(?=\s))*)\s+"
)


@dataclass
class TextureMap:
    texture: Texture
    strength: float


def read_materials(library: Library, file: File) -> dict[str, MaterialAsset]:
    drafts: list[MaterialBuilder] = []
    ignored: dict[str, int] = {}
    for line, keyword, rest in statements(library.text(file)):
        try:
            if keyword.lower() == "newmtl":
                drafts.append(MaterialBuilder(library, file, rest, line, ignored))
            elif keyword.lower() not in KEYWORDS:
                ignored.setdefault(keyword[:40], line)
            elif drafts:
                drafts[-1].take(keyword.lower(), rest, line)
            else:
                message = f"{keyword} comes before any material"
                raise ContentError(file.at(line), "syntax", message, fix="put newmtl NAME above it")
        except ContentError as error:
            library.report.add(error.diagnostic)
    materials = {draft.name: draft.material() for draft in drafts}
    for what, line in list(ignored.items())[:50]:
        near = None if what.lower().startswith("map_") else closest(what, KEYWORDS, 0.8)
        fix = f"did you mean {near!r}?" if near else "remove it, or export the model as glTF"
        library.report.warning(file.at(line), "ignored", f"{what} is ignored", fix=fix)
    return materials


class MaterialBuilder:
    """One material while its statements are read."""

    def __init__(
        self, library: Library, file: File, name: str, line: int, ignored: dict[str, int]
    ) -> None:
        self._library, self._file, self._ignored = library, file, ignored
        self.name, self._where = name, file.at(line)
        self._values: dict[str, Any] = {}
        self._numbers: dict[str, float] = {}
        self._maps: dict[str, TextureMap] = {}

    def take(self, keyword: str, rest: str, line: int) -> None:
        words = rest.split()
        if keyword in MAPS:
            self._maps[keyword] = self._map(rest, line)
        elif words[:1] in (["spectral"], ["xyz"], ["-halo"]):
            self._ignored.setdefault(words[0], line)
        elif keyword in COLORS:
            channels = read_numbers(words, (1, 3), self._file, line)
            self._values[COLORS[keyword]] = Color(*(channels * 3)[:3])
        elif keyword in NUMBERS:
            self._values[NUMBERS[keyword]] = read_numbers(words, (1,), self._file, line)[0]
        elif keyword in ("d", "tr", "illum"):
            self._numbers[keyword] = read_numbers(words, (1,), self._file, line)[0]
            if keyword == "illum" and self._numbers[keyword] > 2:
                self._ignored.setdefault("the reflection and refraction of illum 3 and up", line)

    def material(self) -> MaterialAsset:
        values, numbers = self._values, self._numbers
        textures = {keyword: each.texture for keyword, each in self._maps.items()}
        alpha, model = numbers.get("d", 1 - numbers.get("tr", 0)), numbers.get("illum", 2)
        physical = "roughness" in values or "metallic" in values
        surface = Surface("pbr" if physical else "blinn" if model else "unlit", **values)
        stages = [textures["map_kd"]] if "map_kd" in textures else []
        if (mask := textures.get("map_d")) and mask.image not in [s.image for s in stages]:
            stages.append(replace(mask, image=alpha_mask(self._image(mask))))
        glows = "map_ke" in textures and surface.emissive == BLACK
        bump = self._normal_map()
        # Beside a map, exporters write a black or wholly clear value to say "the map alone".
        red, green, blue, _ = (
            WHITE if surface.color == BLACK and "map_kd" in textures else surface.color
        )
        alpha = 1.0 if alpha <= 0 and stages else alpha
        surface = replace(
            surface,
            color=Color(red, green, blue, alpha),
            # Exporters write black or white where their materials have no ambient colour.
            ambient=None if surface.ambient in (BLACK, WHITE) else surface.ambient,
            specular=BLACK if model == 1 or surface.shininess <= 0 else surface.specular,
            shininess=max(surface.shininess, 1.0),
            emissive=WHITE if glows else surface.emissive,
            emissive_map=textures.get("map_ke"),
            normal_map=bump.texture if bump else None,
            normal_scale=bump.strength if bump else 1.0,
            stages=tuple(map(TextureStage, stages)),
            alpha_test=("greater_equal", 0.5) if mask and alpha >= 1 else None,
            transparency="blend" if alpha < 1 else "cutout" if mask else None,
        )
        state = RenderState(ALPHA, depth_write=False) if alpha < 1 else RenderState()
        cutout = surface.alpha_test is not None
        return MaterialAsset(
            (Pass(surface, state),), auto_blend=cutout, name=self.name, where=self._where
        )

    def _map(self, text: str, line: int) -> TextureMap:
        options, at = {}, 0
        while option := OPTION.match(text, at):
            options[option[1]], at = option[2].split(), option.end()
        if not text[at:]:
            where = self._file.at(line)
            raise ContentError(where, "missing-key", "the map names no image", fix="add its name")

        def numbers(option: str, default: float) -> list[float]:
            words = options.pop(option, [str(default)])
            return [*read_numbers(words, (1, 2, 3), self._file, line), default][:2]

        (x, y), (u, v), (strength, _) = numbers("-o", 0), numbers("-s", 1), numbers("-bm", 1)
        clamped = options.pop("-clamp", []) == ["on"]
        for name in options:
            self._ignored.setdefault(f"the option {name:.20}", line)
        texture = Texture(
            find_near(self._library, self._file, text[at:].strip('"')),
            Sampler(("clamp", "clamp", "clamp")) if clamped else Sampler(),
            # MTL's v runs upward.
            transform=(u, 0.0, x, 0.0, v, 1 - v - y),
            where=self._file.at(line),
        )
        return TextureMap(texture, strength)

    def _image(self, texture: Texture) -> Image | None:
        image = self._library.require(Image, str(texture.image), texture.where)
        return image and image.as_stored

    def _normal_map(self) -> TextureMap | None:
        """Exporters write normal maps as `bump` too; a grey image is a height map."""
        for keyword in BUMPS:
            if (bump := self._maps.get(keyword)) and (image := self._image(bump.texture)):
                red, _, blue, _ = image.pixels[0, ::8, ::8].mean(axis=(0, 1), dtype=np.float64)
                if keyword == "norm" or not math.isclose(red, blue, rel_tol=0.1):
                    return bump
                self._ignored.setdefault("a height map as bump", bump.texture.where.line)
        return None
