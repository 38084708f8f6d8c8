"""Images on the GPU, each uploaded once and kept while a pass uses it."""

import weakref
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
from footlight.render.mipmaps import smaller_levels
from footlight.render.programs import ProgramCache
from footlight.render.render_textures import RenderTextures
from footlight.render.streaming import STEP_BYTES, Steps, Streaming, gather
from footlight.scene.renderables import CHECKERS

_WHITE = Image(np.full((1, 1, 1, 4), 255, np.uint8))
_MAX_HALF_FLOAT = 65504
_SMALL_BYTES = 1 << 16


class TextureCache:
    def __init__(
        self, device: GpuDevice, library: Library, programs: ProgramCache, streaming: Streaming
    ) -> None:
        self._device, self._library, self._streaming = device, library, streaming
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

        def frame(image: str | Image | RenderTexture | None) -> GpuTexture:
            if from_file := isinstance(name := image, str):
                self._streaming.prefetch(Image, [name])
                place = texture.where if texture.where.file else where
                handles.append(self._library.handle(Image, str(name), place, "warning"))
                found: Image = handles[-1].value or CHECKERS
                image = found.as_stored if texture.as_stored else found
            if not isinstance(image, RenderTexture):
                given = image if isinstance(image, Image) else _WHITE
                return self.upload(given, shape, srgb, from_file=from_file)
            if shape == "2d":
                return self.outputs.texture(image, srgb, scene_referred)
            return self.upload(CHECKERS, shape, srgb)

        return gather(frame, texture.frames or (texture.image,))

    def upload(
        self, image: Image, shape: str = "2d", srgb: bool = False, *, from_file: bool = False
    ) -> GpuTexture:
        """Return an image as a texture of that shape, with mipmaps.

        A large one `from_file` may take several frames. One that code makes may not last so long.
        """
        key = image, shape, srgb
        texture = self._uploaded.get(key) or self._compressed(*key)
        if texture is None:
            spread = from_file and shape in ("2d", "cube") and image.pixels.nbytes > _SMALL_BYTES
            steps = partial(self._in_steps, *key) if spread else None
            texture = self._streaming.upload(key, steps) or self._decoded(*key)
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
        format, (pixels, *mipmaps) = self._stored_levels(image, shape, srgb)
        layers, height, width, _ = pixels.shape
        texture = GpuTexture(self._device, shape, (width, height, layers), format, pixels)
        texture.make_mipmaps(mipmaps)
        return texture

    def _in_steps(self, image: Image, shape: str, srgb: bool) -> Steps[GpuTexture]:
        def every_level() -> tuple[str, list[NDArray[Any]]]:
            format, levels = self._stored_levels(image, shape, srgb)
            return format, [*levels, *smaller_levels(levels[-1], format == "SRGB8")]

        format, levels = yield every_level
        layers, height, width, _ = levels[0].shape
        texture = GpuTexture(self._device, shape, (width, height, layers), format)
        texture.allocate_levels()
        for level, pixels in enumerate(levels):
            count = max(STEP_BYTES // pixels[0, 0].nbytes, 1)
            for layer, top in product(range(layers), range(0, pixels.shape[1], count)):
                yield None
                texture.write(level, layer, top, pixels[layer, top : top + count])
        return texture

    def _stored_levels(
        self, image: Image, shape: str, srgb: bool
    ) -> tuple[str, list[NDArray[Any]]]:
        """Return the texture's format and pixels, and the file's mip levels if those fit."""
        pixels = image.pixels[:1] if shape == "2d" else image.pixels
        if shape == "cube" and image.shape != "cube":
            side = min(image.width, image.height)
            pixels = np.repeat(pixels[:1, :side, :side], 6, axis=0)
        step = -(-max(pixels.shape[1:3]) // self._device.max_side)
        pixels = pixels[:, ::step, ::step]
        if pixels.dtype == np.float32:
            return "RGBA16F", [np.minimum(pixels, np.float32(_MAX_HALF_FLOAT))]
        mipmaps = image.mipmaps if pixels.shape == image.pixels.shape else ()
        return "SRGB8" if srgb else "RGBA8", [pixels, *mipmaps]


def check_textures(material_pass: Pass, material: MaterialAsset, library: Library) -> None:
    """Report each file that a pass names and that is missing or cannot be read."""
    staged = (texture for texture, _ in surfaces.textures(material_pass.surface))
    for texture in (*material_pass.textures, *material.textures, *staged):
        for image in texture.frames or (texture.image,):
            if isinstance(image, str):
                library.require(
                    Image, image, texture.where if texture.where.file else material.where, "warning"
                )
