"""FBX's Lambert and Phong materials, and their textures."""

import base64
from collections.abc import Mapping
from contextlib import suppress

from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.imported_materials import find_near, phong_material
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Surface
from footlight.assets.raster import decode_raster
from footlight.assets.texture import Texture
from footlight.core.diagnostics import ContentError
from footlight.core.render_state import Sampler, Wrap
from footlight.core.vectors import Color
from footlight.formats.fbx.objects import FbxObject, FbxScene

# The properties that a texture may feed, in lower case and without a plug-in's `Maya|`.
DIFFUSE = "diffusecolor", "basecolor", "base_color_map", "tex_color_map"
NORMAL = "normalmap", "normalcamera", "norm_map", "tex_normal_map"
EMISSIVE = "emissivecolor", "emissioncolor", "emit_color_map", "tex_emissive_map"
MASK = "transparentcolor", "transparencyfactor", "opacity", "opacity_map", "cutout_map"


class FbxMaterials:
    def __init__(self, library: Library, file: File, scene: FbxScene) -> None:
        self._library, self._file = library, file
        self._made: dict[object, MaterialAsset] = {}
        self._images: dict[str, str | Image] = {}
        # An image that several videos name is embedded in only one of them.
        videos = (each for each in scene.objects if each.record.name == "Video")
        self._embedded = {_path(each): each for each in videos if _content(each)}

    def material(
        self, item: FbxObject, uv_sets: Mapping[str, str], own: FbxObject | None
    ) -> MaterialAsset:
        """`own` is the colour texture that version 6 gives to the model instead."""
        if (key := (item, own, *uv_sets.items())) not in self._made:
            self._made[key] = self._material(item, uv_sets, own)
        return self._made[key]

    def _material(
        self, item: FbxObject, uv_sets: Mapping[str, str], own: FbxObject | None
    ) -> MaterialAsset:
        maps = {
            slot.rpartition("|")[2].lower(): source
            for source, slot in item.sources
            if "Texture" in source.record.name
        }
        if unused := sorted(maps.keys() - {*DIFFUSE, *NORMAL, *EMISSIVE, *MASK, ""}):
            message = f"the maps for {', '.join(unused):.200} of {item.name!r:.60} are ignored"
            fix = "export the model as glTF"
            self._library.report.warning(item.record.where, "ignored", message, fix=fix)

        def texture(slots: tuple[str, ...], otherwise: FbxObject | None = None) -> Texture | None:
            source = next((maps[slot] for slot in slots if slot in maps), otherwise)
            return self._texture(source, uv_sets) if source else None

        def color(term: str, grey: float, scaled: bool = True) -> Color:
            factor = item.number(f"{term}Factor", 1) if scaled else 1
            return Color(
                *(item.vector(f"{term}Color", grey, grey, grey) * factor).clip(0, 1).tolist()
            )

        shiny = item.record["ShadingModel"].text().lower() != "lambert"
        surface = Surface(
            "blinn",
            color=color("Diffuse", 0.8, scaled=False),
            specular=color("Specular", 0),
            shininess=item.number("Shininess", item.number("ShininessExponent", 20)) * shiny,
            emissive=color("Emissive", 0),
            emissive_map=texture(EMISSIVE),
            normal_map=texture(NORMAL),
        )
        clear = (
            item.number("TransparencyFactor", 0) * item.vector("TransparentColor", 1, 1, 1).mean()
        )
        # Exporters disagree on those two, but none means a wholly clear material.
        opacity = item.number("Opacity", 1 - float(clear)) or 1.0
        return phong_material(
            self._library,
            surface,
            item.name,
            item.record.where,
            diffuse=texture(DIFFUSE, own),
            mask=texture(MASK),
            opacity=opacity,
        )

    def _texture(self, item: FbxObject, uv_sets: Mapping[str, str]) -> Texture | None:
        item = next(item.connected("Texture"), item)  # The first of a layered texture.
        video = next(item.connected("Video"), item)
        if not (path := _path(video) or _path(item)):
            return None
        (x, y), (u, v) = (
            item.vector("Translation", 0, 0).tolist(),
            item.vector("Scaling", 1, 1).tolist(),
        )
        wraps: list[Wrap] = ["clamp" if item.number(f"WrapMode{a}", 0) else "repeat" for a in "UV"]
        return Texture(
            self._image(path),
            Sampler((wraps[0], wraps[1], "repeat")),
            coordinates=uv_sets.get(item.text("UVSet"), "uv"),
            transform=(u, 0.0, x, 0.0, v, 1 - v - y),  # FBX's v runs upward.
            where=item.record.where,
        )

    def _image(self, path: str) -> str | Image:
        if path not in self._images and (video := self._embedded.get(path)):
            try:
                what = f"the embedded {path!r:.100}"
                self._images[path] = decode_raster(_content(video), video.record.where, what)
            except ContentError as error:
                self._library.report.add(error.diagnostic)
        if path not in self._images:
            self._images[path] = find_near(self._library, self._file, path)
        return self._images[path]


def _path(item: FbxObject) -> str:
    keys = "RelativeFilename", "FileName", "Filename"
    return next(filter(None, (item.record[key].text() for key in keys)), "")


def _content(video: FbxObject) -> bytes:
    """Return the embedded file, which text has in pieces of base64."""
    pieces = video.record["Content"].values
    with suppress(ValueError, TypeError):
        return b"".join(base64.b64decode(p) if isinstance(p, str) else p for p in pieces)
    return b""
