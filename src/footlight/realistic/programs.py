"""The full-screen programs of `realistic`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from numpy.typing import ArrayLike

from footlight.assets.material import Surface
from footlight.assets.material_values import main_values
from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import NOWHERE
from footlight.core.render_state import CLAMPED, Sampler
from footlight.gpu.shaders import GpuProgram
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.render.fullscreen import FULLSCREEN_STATE
from footlight.render.material_struct import material_struct
from footlight.render.passes import PassCache
from footlight.render.programs import CompileAttempt
from footlight.render.sources import header, read_glsl
from footlight.render.streaming import gather

_TRACING = "camera.glsl", "bvh.glsl", "hits.glsl", "paths.glsl"
_HISTORY = "camera.glsl", "history.glsl"
MODULES = {
    "trace": _TRACING,
    "change": (),
    "accumulate": _HISTORY,
    "denoise": ("camera.glsl",),
    "rays": _TRACING,
    "resolve": _HISTORY,
    "blur": ("camera.glsl",),
    "taa": ("camera.glsl",),
    "image": (),
}
"""What each program's `NAME.frag` follows."""
UNITS = {
    name: unit
    for unit, names in enumerate(
        (
            ["guide"], ["motion"], ["normals"], ["images", "original"],
            ["previous_guide", "early_phases"], ["previous_motion", "late_phases"],
            ["previous_samples", "opaque_visibility"],
            ["previous_light"], ["previous_statistics"], ["statistics", "opaque"],
            ["source", "color"],
            ["samples", "reflections"], ["sky_samples", "visibilities"], ["replayed", "diffuse"],
            ["gradients", "previous_visibility"], ["change", "diffuse_guide", "depth"],
        )
    )
    for name in names
}  # fmt: skip
"""A sampler has the same unit in every program, so that most stay bound from pass to pass."""
_FOG = {"FOG": "fl_fog", "FOG_COLOR": "fl_fog_color", "FOG_COLOR_WEIGHT": 1, "FOG_NEUTRAL": 0}
_SAMPLERS = {"images": Sampler(mipmap=None), "original": Sampler()}


class Programs:
    """`defines` are what they are specialised for: the kind of sky, and how lights are listed."""

    def __init__(self, passes: PassCache, defines: tuple[str, ...]) -> None:
        self._device = passes.device
        linked = gather(lambda name: _link(passes, name, defines), MODULES)
        self._programs = dict(zip(MODULES, linked, strict=True))
        self._bound: dict[int, GpuTexture] = {}

    def begin(self, images: GpuTexture | None = None) -> None:
        """Call it whenever other code may have drawn. Rays need `images`."""
        self._bound.clear()
        self._device.set_state(FULLSCREEN_STATE)
        if images is not None:
            images.bind(UNITS["images"], _SAMPLERS["images"])

    def draw(
        self,
        name: str,
        target: Framebuffer | None,
        uniforms: Mapping[str, ArrayLike] = {},
        /,
        **textures: GpuTexture,
    ) -> None:
        """Cover a target, or else what is bound."""
        if target is not None:
            target.bind()
        (program := self._programs[name]).use()
        for sampler, texture in textures.items():
            if self._bound.get(unit := UNITS[sampler]) is not texture:
                self._bound[unit] = texture
                texture.bind(unit, _SAMPLERS.get(sampler, CLAMPED))
        for uniform, value in uniforms.items():
            program.set(uniform, value)
        self._device.draw_fullscreen_triangle()


def _link(passes: PassCache, name: str, defines: tuple[str, ...]) -> GpuProgram:
    stages = {
        "vertex": ShaderSource(f"#version 330 core\n{read_glsl('screen.vert')}"),
        "fragment": ShaderSource(_fragment_source(name, defines if MODULES[name] else ())),
    }
    key = Programs, stages["fragment"].text
    shader = passes.programs.get(key, key, NOWHERE, lambda: [CompileAttempt(stages)]).shader
    assert shader is not None, f"{name}.frag is broken: {list(passes.library.report)}"
    shader.use()
    for sampler in UNITS.keys() & shader.uniforms.keys():
        shader.set(sampler, UNITS[sampler])
    return shader


@cache
def _fragment_source(name: str, defines: tuple[str, ...]) -> str:
    pieces = [header(dict.fromkeys(defines, 1)), "in vec2 uv;", read_glsl("sky.glsl")]
    if MODULES[name] is _TRACING:
        pieces += (f"#define {name} {value}" for name, value in _FOG.items())
        pieces += map(read_glsl, ("tables.glsl", "lights.glsl", "prepass.glsl", "fog.glsl"))
        layout = tuple((member, len(value)) for member, value in main_values(Surface()).items())
        pieces.append(material_struct(layout))
    folder = Path(__file__).with_name("glsl")
    pieces += ((folder / file).read_text("utf-8") for file in (*MODULES[name], f"{name}.frag"))
    return "\n".join(pieces)
