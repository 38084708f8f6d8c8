"""The material that blends a terrain's layers."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.program import ShaderSource
from footlight.assets.texture import Texture
from footlight.core.diagnostics import Location
from footlight.core.render_state import Sampler
from footlight.terrain.components import TerrainLayer
from footlight.terrain.maps import full_scale
from footlight.terrain.noise import fractal_noise

_REPEATED = Sampler(anisotropy=8.0)
_CLAMPED = Sampler(("clamp", "clamp", "clamp"), anisotropy=4.0)


class LayerMaterial:
    """All that the chunks of one terrain share. They differ in one texture."""

    def __init__(self, layers: Sequence[TerrainLayer], library: Library, where: Location) -> None:
        self.colors = np.array([_mean_color(layer, library) for layer in layers], np.float32)
        """Each layer's, as seen from far away."""
        hook = _hook(tuple(bool(layer.texture) for layer in layers))
        surface = Surface(roughness=0.9, specular_strength=0.3, hook=hook, hook_only_shades=True)
        self._passes, self._where = (Pass(surface),), where
        self._inputs: dict[str, tuple[float, ...]] = {}
        self._textures = [Texture(_grain(), Sampler(), "grain")]
        for n, layer in enumerate(layers):
            self._inputs[f"tint{n}"] = tuple(map(float, layer.color[:3]))
            self._inputs[f"look{n}"] = layer.roughness, layer.variation, layer.tile
            if layer.texture:
                self._textures.append(
                    Texture(layer.texture, _REPEATED, f"image{n}", srgb=True, where=layer.where)
                )

    def for_chunk(self, surface: Image) -> MaterialAsset:
        textures = Texture(surface, _CLAMPED, "surface", "array"), *self._textures
        return MaterialAsset(
            self._passes, inputs=self._inputs, textures=textures, where=self._where
        )


def _mean_color(layer: TerrainLayer, library: Library) -> Sequence[float]:
    given = layer.texture
    image = library.peek(Image, given) if isinstance(given, str) else given
    color = np.array(layer.color[:3], float)
    if image is not None:
        sparse = image.pixels[0, :: image.height // 16 + 1, :: image.width // 16 + 1, :3]
        color *= sparse.mean(axis=(0, 1)) / full_scale(sparse)
    return list(color)


@cache
def _grain() -> Image:
    first, second = (fractal_noise(256, 1.15, 5, seed) for seed in (1, 2))
    slopes = [np.roll(first, -1, axis) - np.roll(first, 1, axis) for axis in (1, 0)]
    channels = [(each - each.mean()) / each.std() for each in (first, second, *slopes)]
    return Image.from_array(np.clip(np.dstack(channels) * 40 + 128, 0, 255).astype(np.uint8))


@cache
def _hook(textured: tuple[bool, ...]) -> ShaderSource:
    """Return the hook for layers of which these have textures."""
    lines, calls = [f"#define SURFACE_TEXTURES {(len(textured) + 6) // 4}"], []
    for n, has_texture in enumerate(textured):
        weight, color = f"texels[{(n + 3) // 4}][{(n + 3) % 4}]", f"to_linear(tint{n})"
        lines.append(f"uniform vec3 tint{n}, look{n};")
        if has_texture:
            lines.append(f"uniform sampler2D image{n};")
            color += f" * project(image{n}, look{n}.z).rgb"
        calls.append(f"if ({weight} > 0.0) add_layer({n}.0, {weight}, {color}, look{n});")
    lines.append(f"#define EACH_LAYER {' '.join(calls)}")
    path = Path(__file__).with_name("layers.glsl")
    body = path.read_text("utf-8").splitlines()
    numbers = [*[1] * len(lines), *range(1, len(body) + 1)]
    return ShaderSource(
        "\n".join(lines + body) + "\n", tuple(Location(str(path), n) for n in numbers)
    )
