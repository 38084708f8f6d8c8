"""Images on the GPU, each uploaded once and kept while a pass uses it."""

import weakref
from typing import Any

import numpy as np

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.render_texture import RenderTexture
from footlight.assets.texture import Texture
from footlight.core.diagnostics import Location
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import CompressedTexture, GpuTexture
from footlight.render import surfaces
from footlight.render.fullscreen import FullscreenPass
from footlight.render.programs import ProgramCache
from footlight.render.render_textures import RenderTextures
from footlight.scene.renderables import CHECKERS

_WHITE = Image(np.full((1, 1, 1, 4), 255, np.uint8))
_MAX_HALF_FLOAT = 65504


class TextureCache:
    def __init__(self, device: GpuDevice, library: Library, programs: ProgramCache) -> None:
        self._device, self._library = device, library
        self.outputs = RenderTextures(device, FullscreenPass(device, programs))
        self._uploaded: weakref.WeakValueDictionary[object, GpuTexture] = (
            weakref.WeakValueDictionary()
        )

    def frames(
        self,
        texture: Texture,
        shape: str,
        srgb: bool,
        where: Location,
        handles: list[CacheHandle[Any]],
        scene_referred: bool = False,
    ) -> list[GpuTexture]:
        """Return each frame of a texture, adding the handles that it needs to `handles`.

        `scene_referred` is for a surface that shows it as it is, and is then tone-mapped.
        """
        images = []
        for image in texture.frames or (texture.image,):
            if isinstance(image, str):
                place = texture.where if texture.where.file else where
                handles.append(self._library.handle(Image, image, place, "warning"))
                image = handles[-1].value or CHECKERS
                image = image.as_stored if texture.as_stored else image
            if not isinstance(image, RenderTexture):
                images.append(self.upload(image or _WHITE, shape, srgb))
            elif shape == "2d":
                images.append(self.outputs.texture(image, srgb, scene_referred))
            else:
                images.append(self.upload(CHECKERS, shape, srgb))
        return images

    def upload(self, image: Image, shape: str = "2d", srgb: bool = False) -> GpuTexture:
        """Return an image as a texture of that shape, with mipmaps."""
        key = image, shape, srgb
        texture = self._uploaded.get(key)
        if texture is None:
            texture = self._compressed(image, shape, srgb) or self._decoded(image, shape, srgb)
            self._uploaded[key] = texture
        return texture

    def _compressed(self, image: Image, shape: str, srgb: bool) -> GpuTexture | None:
        """Upload the image's compressed blocks, or return None if the driver cannot use them."""
        if image.compressed is None or shape not in ("2d", "cube") or shape != image.shape:
            return None
        device, (format, levels) = self._device, image.compressed
        format += "_SRGB" if srgb else ""
        # Some drivers take only whole blocks at the largest level.
        fits = all(
            side % 4 == 0 and side <= device.max_side for side in (image.width, image.height)
        )
        if format not in device.compressed_formats or not fits:
            return None
        size = image.width, image.height, len(image.pixels)
        return CompressedTexture(device, shape, size, format, levels)

    def _decoded(self, image: Image, shape: str, srgb: bool) -> GpuTexture:
        pixels = image.pixels[:1] if shape == "2d" else image.pixels
        if shape == "cube" and image.shape != "cube":
            side = min(image.width, image.height)
            pixels = np.repeat(pixels[:1, :side, :side], 6, axis=0)
        step = -(-max(pixels.shape[1:3]) // self._device.max_side)
        pixels = pixels[:, ::step, ::step]
        format = "SRGB8" if srgb else "RGBA8"
        if pixels.dtype == np.float32:
            format, pixels = "RGBA16F", np.minimum(pixels, np.float32(_MAX_HALF_FLOAT))
        layers, height, width, _ = pixels.shape
        texture = GpuTexture(self._device, shape, (width, height, layers), format, pixels)
        whole = pixels.shape == image.pixels.shape and pixels.dtype == np.uint8
        texture.make_mipmaps(image.mipmaps if whole else ())
        return texture


def check_textures(material_pass: Pass, material: MaterialAsset, library: Library) -> None:
    """Report each file that a pass names and that is missing or cannot be read."""
    staged = (texture for texture, _ in surfaces.textures(material_pass.surface))
    for texture in (*material_pass.textures, *material.textures, *staged):
        for image in texture.frames or (texture.image,):
            if isinstance(image, str):
                library.require(
                    Image, image, texture.where if texture.where.file else material.where, "warning"
                )
