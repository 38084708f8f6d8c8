"""The pictures of cameras that have an `output`, and the textures by which materials read them."""

from collections.abc import Container
from weakref import WeakValueDictionary

from footlight.assets.render_texture import RenderTexture
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer, GpuTexture, keeping_target
from footlight.render.fullscreen import FullscreenPass

# By format: the picture as it is, decoded from sRGB, and with its tone mapping undone.
_PLAIN, _DECODED, _SCENE_REFERRED = _FORMATS = "RGBA8", "SRGB8", "RGBA16F"


class RenderTextures:
    """Materials read copies of the pictures, so a camera can see its own with no feedback loop."""

    def __init__(self, device: GpuDevice, fullscreen: FullscreenPass) -> None:
        self._device, self._fullscreen = device, fullscreen
        self._pictures: dict[str, Framebuffer] = {}
        self._textures: WeakValueDictionary[tuple[str, str], GpuTexture] = WeakValueDictionary()
        self._viewer = "default", 1.0

    def texture(self, output: RenderTexture, srgb: bool, scene_referred: bool) -> GpuTexture:
        """Return the texture that follows an output's picture. It is black until there is one."""
        format = _DECODED if srgb else _SCENE_REFERRED if scene_referred else _PLAIN
        texture = self._textures.get((output.name, format))
        if texture is None:
            texture = GpuTexture(self._device, "2d", (1, 1, 1), format)
            self._textures[output.name, format] = texture
            with keeping_target(self._device):  # It is asked for in the midst of a pass.
                self._fill(texture, format, self._pictures.get(output.name))
        return texture

    def picture(self, output: RenderTexture) -> Framebuffer:
        """Return the target that an output's views are put together in."""
        picture, size = self._pictures.get(output.name), (output.width, output.height)
        if picture is None or picture.size != size:
            picture = self._pictures[output.name] = Framebuffer(self._device, size, depth=False)
        return picture

    def publish(self, name: str) -> None:
        """Have materials read an output's picture as it is now."""
        for format in _FORMATS:
            if (texture := self._textures.get((name, format))) is not None:
                self._fill(texture, format, self._pictures[name])

    def set_viewer(self, tone_map: str, exposure: float) -> None:
        """Say what the next view does to light, which scene-referred textures undo."""
        if (viewer := (tone_map, max(exposure, 1e-4))) != self._viewer:
            self._viewer = viewer
            for (name, format), texture in list(self._textures.items()):
                if format == _SCENE_REFERRED and name in self._pictures:
                    self._fill(texture, format, self._pictures[name])

    def keep_only(self, names: Container[str]) -> None:
        """Drop the other pictures. A texture that is still in use keeps its last contents."""
        self._pictures = {name: kept for name, kept in self._pictures.items() if name in names}

    def __bool__(self) -> bool:
        return bool(self._pictures)

    def _fill(self, texture: GpuTexture, format: str, picture: Framebuffer | None) -> None:
        if picture is None:
            picture = Framebuffer(self._device, (1, 1), depth=False)
        if texture.size[:2] != picture.size:
            texture.resize((*picture.size, 1), format)
        texture.bind_as_target()
        tone_map, exposure = self._viewer
        self._fullscreen.draw(
            "render_texture",
            picture.colors[0],
            exposure=exposure if format == _SCENE_REFERRED else 0.0,
            defines=(f"CURVE_{tone_map}",),
        )
        texture.make_mipmaps()
