"""Images on the GPU, each uploaded once and kept while a pass uses it."""

import weakref
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.image import UPDATES, Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.render_texture import RenderTexture
from footlight.assets.texture import Texture
from footlight.assets.transparency import AlphaKind, alpha_kind
from footlight.core.diagnostics import Location
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import CompressedTexture, GpuTexture
from footlight.render import surfaces
from footlight.render.fullscreen import FullscreenPass
from footlight.render.mipmaps import opacity_levels, smaller_levels
from footlight.render.programs import ProgramCache
from footlight.render.render_textures import RenderTextures
from footlight.render.streaming import STEP_BYTES, Steps, Streaming, gather
from footlight.scene.renderables import CHECKERS

_WHITE = Image(np.full((1, 1, 1, 4), 255, np.uint8))
_MAX_HALF_FLOAT = 65504
_SMALL_BYTES = 1 << 16


class _Key(NamedTuple):
    """An image, and what decides its texels on the GPU. `Texture` describes the fields."""

    image: Image
    shape: str
    srgb: bool
    opacity: bool
    cutoff: float | None


class _Contents(NamedTuple):
    """What a texture was last filled from."""

    key: _Key
    pixels: NDArray[Any]
    kind: AlphaKind | None = None
    """Of those pixels, if it has been needed."""


class TextureCache:
    def __init__(
        self, device: GpuDevice, library: Library, programs: ProgramCache, streaming: Streaming
    ) -> None:
        self._device, self._library, self._streaming = device, library, streaming
        self.outputs = RenderTextures(device, FullscreenPass(device, programs))
        self.retired = weakref.WeakSet[GpuTexture]()
        """Textures whose images have changed so much that their passes must be chosen again."""
        self.version = 0
        """Grows when one is retired."""
        self._uploaded = weakref.WeakValueDictionary[_Key, GpuTexture]()
        self._contents = weakref.WeakKeyDictionary[GpuTexture, _Contents]()
        self.updates = UPDATES.count
        """Changes whenever a texture may have been filled again."""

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
                opacity, cutoff = texture.opacity, texture.cutoff
                return self.upload(given, shape, srgb, opacity, cutoff, from_file=from_file)
            if shape == "2d":
                return self.outputs.texture(image, srgb, scene_referred)
            return self.upload(CHECKERS, shape, srgb)

        return gather(frame, texture.frames or (texture.image,))

    def upload(
        self,
        image: Image,
        shape: str = "2d",
        srgb: bool = False,
        opacity: bool = False,
        cutoff: float | None = None,
        *,
        from_file: bool = False,
    ) -> GpuTexture:
        """Return an image as a texture, with mipmaps.

        A large one `from_file` may take several frames. One that code makes may not last so long.
        """
        if from_file and opacity and image.opaque:
            opacity, cutoff = False, None  # All its uses can share one texture.
        key = _Key(image, shape, srgb, opacity, cutoff)
        if (texture := self._uploaded.get(key)) is None:
            spread = from_file and shape in ("2d", "cube") and image.pixels.nbytes > _SMALL_BYTES
            steps = partial(self._in_steps, key) if spread else None
            texture = self._compressed(image, shape, srgb) or self._streaming.upload(key, steps)
            texture = self._uploaded[key] = texture or self._decoded(key)
            self._contents[texture] = _Contents(key, image.pixels)
        return texture

    def upload_changes(self) -> None:
        """Fill again the textures whose images have been updated."""
        if self.updates == UPDATES.count:
            return
        self.updates = UPDATES.count
        for texture, (key, pixels, kind) in list(self._contents.items()):
            if pixels is key.image.pixels:
                continue
            now = alpha_kind(key.image)
            self._contents[texture] = _Contents(key, key.image.pixels, now)
            self._decoded(key, into=texture)
            if now != (kind or alpha_kind(Image(pixels))):
                self.retired.add(texture)
                self.version += 1
                if self._uploaded.get(key) is texture:
                    del self._uploaded[key]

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

    def _decoded(self, key: _Key, into: GpuTexture | None = None) -> GpuTexture:
        format, (pixels, *mipmaps) = self._levels(key)
        layers, height, width, _ = pixels.shape
        size = width, height, layers
        texture = into or GpuTexture(self._device, key.shape, size, format, pixels)
        if into:
            into.resize(size, format, pixels)
        texture.make_mipmaps(mipmaps)
        return texture

    def _in_steps(self, key: _Key) -> Steps[GpuTexture]:
        def every_level() -> tuple[str, list[NDArray[Any]]]:
            format, levels = self._levels(key)
            return format, [*levels, *smaller_levels(levels[-1], format == "SRGB8")]

        format, levels = yield every_level
        layers, height, width, _ = levels[0].shape
        texture = GpuTexture(self._device, key.shape, (width, height, layers), format)
        texture.allocate_levels()
        for level, pixels in enumerate(levels):
            count = max(STEP_BYTES // pixels[0, 0].nbytes, 1)
            for layer, top in product(range(layers), range(0, pixels.shape[1], count)):
                yield None
                texture.write(level, layer, top, pixels[layer, top : top + count])
        return texture

    def _levels(self, key: _Key) -> tuple[str, list[NDArray[Any]]]:
        """Return the texture's format, its pixels, and the mip levels that GL cannot generate."""
        image, shape, srgb, opacity, cutoff = key
        pixels = image.pixels[:1] if shape == "2d" else image.pixels
        if shape == "cube" and image.shape != "cube":
            side = min(image.width, image.height)
            pixels = np.repeat(pixels[:1, :side, :side], 6, axis=0)
        step = -(-max(pixels.shape[1:3]) // self._device.max_side)
        pixels = pixels[:, ::step, ::step]
        format = "SRGB8" if srgb else "RGBA8"
        if pixels.dtype == np.float32:
            format, pixels = "RGBA16F", np.minimum(pixels, np.float32(_MAX_HALF_FLOAT))
        elif image.mipmaps and pixels.shape == image.pixels.shape:
            return format, [pixels, *image.mipmaps]
        if opacity and shape == "2d" and not image.opaque:
            levels = opacity_levels(pixels[0], format == "SRGB8", cutoff)
            return format, [level[None] for level in levels]
        return format, [pixels]


def check_textures(material_pass: Pass, material: MaterialAsset, library: Library) -> None:
    """Report each file that a pass names and that is missing or cannot be read."""
    staged = (texture for texture, _ in surfaces.textures(material_pass.surface))
    for texture in (*material_pass.textures, *material.textures, *staged):
        for image in texture.frames or (texture.image,):
            if isinstance(image, str):
                library.require(
                    Image, image, texture.where if texture.where.file else material.where, "warning"
                )
