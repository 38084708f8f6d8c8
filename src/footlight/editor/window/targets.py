"""Thumbnails of a frame's render targets: colour targets, depth buffers and shadow maps."""

from collections.abc import Iterator

from footlight.core.render_state import Sampler
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.render.fullscreen import FULLSCREEN_STATE
from footlight.render.renderer import Renderer

PICTURE_PIXELS = 192
_NEAREST = Sampler(minify="nearest", magnify="nearest", mipmap=None)
# Depths span a narrow range, so the vertex shader samples its ends. Near is bright.
_DEPTH = {
    "vertex": """
        out vec2 uv;
        flat out vec2 ends;
        void main() {
            ends = vec2(1.0, 0.0);
            for (int n = 0; n < 1024; n++) {
                float z = depth((vec2(n % 32, n / 32) + 0.5) / 32.0);
                if (z < 1.0) ends = vec2(min(ends.x, z), max(ends.y, z));
            }
            uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
            gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
        }""",
    "fragment": """
        in vec2 uv;
        flat in vec2 ends;
        out vec4 result;
        void main() {
            float z = depth(uv), far = clamp((z - ends.x) / max(ends.y - ends.x, 1e-7), 0.0, 1.0);
            result = vec4(vec3(z < 1.0 ? 1.0 - 0.8 * far : 0.0), 1.0);
        }""",
}
_PLAIN = "uniform sampler2D source; float depth(vec2 at) { return texture(source, at).r; }"
_LAYERED = """uniform sampler2DArray source; uniform float layer;
    float depth(vec2 at) { return texture(source, vec3(at, layer)).r; }"""


class TargetPictures:
    """Holds no reference to its renderer, which is its key in a weak dictionary."""

    def __init__(self, renderer: Renderer) -> None:
        self.by_title: dict[str, Framebuffer] = {}
        """Without the depth buffers that nothing was drawn into."""
        self._copies: dict[str, Framebuffer] = {}
        self._plain, self._layered = (
            renderer.passes.programs.link(
                {stage: f"#version 330 core\n{reader}{text}" for stage, text in _DEPTH.items()}
            )
            for reader in (_PLAIN, _LAYERED)
        )

    def take(self, renderer: Renderer, view: int) -> None:
        """Copy the targets of a view of the last frame, opaque: their own alpha may hide them."""
        old, self._copies, self.by_title = self._copies, {}, {}
        for name, source, layer, is_depth in _sources(renderer, view):
            width, height, _ = source.size
            across, down = (
                max(PICTURE_PIXELS * n // max(width, height), 1) for n in (width, height)
            )
            title = f"{name}\n{width}×{height}"
            copy = old.get(title) or Framebuffer(renderer.device, (across, down), depth=False)
            self._copies[title] = copy
            copy.bind()
            if is_depth:
                shader = self._plain if layer is None else self._layered
                shader.use()
                if layer is not None:
                    shader.set("layer", layer)
                renderer.device.set_state(FULLSCREEN_STATE)
                source.bind(0, _NEAREST)
                renderer.device.draw_fullscreen_triangle()
            else:
                renderer.fullscreen.draw("copy", source)
            copy.colors[0].read_as_opaque()
            if not is_depth or copy.read()[..., 0].any():
                self.by_title[title] = copy


def _sources(renderer: Renderer, view: int) -> Iterator[tuple[str, GpuTexture, int | None, bool]]:
    """Yield each picture's name, texture and layer, and whether it is of depth."""
    drawn = renderer.views.drawn
    view = min(view, len(drawn) - 1)
    for name, target in drawn[view].targets.used.items() if drawn else ():
        if name == "/outline":
            continue
        name = name.removeprefix("/")
        for number in range(len(target.colors)):
            if (texture := target.resolve(number)) is not None:
                yield f"{name} {number}" if target.colors[1:] else name, texture, None, False
        if (texture := target.resolve(None)) is not None:
            yield f"{name} depth", texture, None, True
    # Views share the shadow maps, so only the last one's are left.
    for kind, texture, layer in renderer.shadows.drawn if view == len(drawn) - 1 else ():
        yield f"{kind} shadow {layer}", texture, layer, True
