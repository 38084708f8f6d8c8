"""The reader of image files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from footlight.assets import ktx2
from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.library import Reader
from footlight.assets.raster import decode_raster
from footlight.formats.images.dds import decode_dds
from footlight.formats.images.radiance import decode_radiance


class ImageReader(Reader):
    suffixes = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".gif", ".webp", ".dds", ".hdr", ".ktx2")
    threaded = True

    def read(self, kind: type, file: File, part: str) -> object | None:
        if kind is not Image or part:
            return None
        data = self.library.read(file)
        if data.startswith(b"DDS "):
            return decode_dds(data, file.at())
        if data.startswith(b"#?"):
            return decode_radiance(data, file.at())
        if data.startswith(ktx2.MAGIC):
            return ktx2.decode_ktx2(data, file.at(), self.library.decoders)
        return decode_raster(data, file.at())

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        return [(Image, file.name)]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        images = {}
        for file in files:
            if image := self.library.get(Image, file.name):
                images[file.name] = {
                    "width": image.width,
                    "height": image.height,
                    "layers": len(image.pixels),
                    "shape": image.shape,
                    "type": image.pixels.dtype.name,
                }
        return {"images": images} if images else {}
