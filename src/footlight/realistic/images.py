"""Small copies of textures in one array, since a ray may hit any of them."""

from weakref import WeakValueDictionary

from footlight.assets.image import Image
from footlight.assets.render_texture import RenderTexture
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import GpuTexture, LayeredTarget
from footlight.realistic.programs import Programs

SIDE = 256
MAX_LAYERS = 256
"""As many as OpenGL 3.3 promises."""


class ImageLayer:
    def __init__(self, number: int, source: GpuTexture, image: object) -> None:
        self.number, self.source, self._image = number, source, image
        self._pixels = image.pixels if isinstance(image, Image) else None

    def take_change(self) -> bool:
        """Tell whether its picture may have changed since this was last asked."""
        if isinstance(self._image, Image):
            old, self._pixels = self._pixels, self._image.pixels
            return old is not self._pixels
        return isinstance(self._image, RenderTexture)


class ImageArray:
    def __init__(self, device: GpuDevice) -> None:
        self._device = device
        self._layers = WeakValueDictionary[GpuTexture, ImageLayer]()
        self._undrawn = WeakValueDictionary[int, ImageLayer]()
        self._target = LayeredTarget(device, (SIDE, SIDE, 1), "RGBA8")

    def layer(self, source: GpuTexture, image: object) -> ImageLayer | None:
        """Return the layer of an image's texture, which lasts while it is held; None if all are."""
        if (layer := self._layers.get(source)) is None:
            free = set(range(MAX_LAYERS)) - {each.number for each in self._layers.values()}
            if free:
                layer = self._layers[source] = ImageLayer(min(free), source, image)
                self._undrawn[layer.number] = layer
        return layer

    def take_changes(self) -> None:
        """Have render textures and updated images copied again."""
        for layer in self._layers.values():
            if layer.take_change():
                self._undrawn[layer.number] = layer

    def texture(self, programs: Programs) -> GpuTexture:
        """Return the array, up to date. May leave another framebuffer bound."""
        if self._undrawn:
            if (last := max(self._undrawn)) >= self._target.texture.size[2]:
                size = SIDE, SIDE, 1 << last.bit_length()
                self._target = LayeredTarget(self._device, size, "RGBA8")
                self._undrawn.update((layer.number, layer) for layer in self._layers.values())
            for number, layer in list(self._undrawn.items()):
                self._target.begin(number)
                programs.begin()
                programs.draw("image", None, original=layer.source)
            self._undrawn.clear()
        return self._target.texture
