"""Users' full-screen fragment shaders."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.image import Image
from footlight.assets.inline import BLENDS
from footlight.assets.inputs import AnyImage
from footlight.assets.pipeline import DEPTH, HISTORY, NORMAL
from footlight.assets.program import ShaderSource
from footlight.assets.render_texture import RenderTexture
from footlight.core.diagnostics import Location
from footlight.core.matrices import Matrix
from footlight.core.render_state import CLAMPED
from footlight.gpu.device import GpuDevice
from footlight.gpu.shaders import GpuProgram
from footlight.gpu.textures import GpuTexture
from footlight.render.asset_handles import AssetHandles
from footlight.render.fullscreen import FULLSCREEN_STATE, NEAREST
from footlight.render.programs import CompileAttempt, CompiledProgram, ProgramCache
from footlight.render.sources import concatenate, read_glsl
from footlight.render.textures import TextureCache
from footlight.scene.renderables import CHECKERS
from footlight.scene.view import View

_VERSION = "#version 330 core"
_STATES = {name: replace(FULLSCREEN_STATE, blend=blend) for name, blend in BLENDS.items()}
# Each is added to a shader that does not have its own.
_DECLARATIONS = {
    r"\bin\s+vec2\s+uv\b": "in vec2 uv;",
    r"^\s*(layout\s*\([^)]*\)\s*)?out\s+vec4\s+\w+\s*;": "out vec4 result;",
}
_MATRICES: dict[str, Callable[[View, View], Matrix]] = {
    "view_matrix": lambda view, _: view.matrix,
    "inverse_view_matrix": lambda view, _: np.linalg.inv(view.matrix),
    "projection_matrix": lambda view, _: view.projection,
    "fl_inverse_projection": lambda view, _: np.linalg.inv(view.projection),
    "fl_reprojection": lambda view, previous: (
        previous.view_projection @ np.linalg.inv(view.view_projection)
    ),
}


@dataclass(frozen=True, eq=False)
class PassShader:
    compiled: CompiledProgram
    samplers: tuple[str, ...]

    @property
    def program(self) -> GpuProgram | None:
        """None if its file is missing, or has never compiled."""
        return self.compiled.shader

    def draw(
        self,
        device: GpuDevice,
        textures: Mapping[str, GpuTexture],
        values: Mapping[str, ArrayLike],
        views: tuple[View, View],
        blend: str,
    ) -> None:
        """Cover the bound target. `views` are this frame's and the last one's."""
        if blend not in _STATES:
            raise ValueError(f"blend needs opaque, alpha, add or multiply, not {blend!r}")
        program = self.program
        assert program is not None
        program.use()
        device.set_state(_STATES[blend])
        for unit, (name, texture) in enumerate(textures.items()):
            # A mean of two depths or normals lies on neither surface.
            exact = name.removeprefix(HISTORY) in (DEPTH, NORMAL)
            texture.bind(unit, NEAREST if exact else CLAMPED)
            program.set(name, unit)
        for name in program.uniforms.keys() - textures.keys():
            if name in _MATRICES:
                program.set(name, _MATRICES[name](*views))
            elif name in values:
                program.set(name, values[name])
        device.draw_fullscreen_triangle()


class PassShaders:
    """Compiles each shader once, and keeps it while frames ask for it."""

    def __init__(
        self, assets: AssetHandles, programs: ProgramCache, textures: TextureCache
    ) -> None:
        self._assets, self._programs, self._textures = assets, programs, textures
        self._images: set[GpuTexture] = set()
        self._held_images: set[GpuTexture] = set()
        self._shaders: dict[str, tuple[ShaderSource | None, PassShader]] = {}
        self._used: set[str] = set()

    def get(self, name: str, where: Location) -> PassShader:
        """Return a file's shader as it is now. After a broken edit, that is its last good one."""
        source = self._assets.get(ShaderSource, name, where)
        self._used.add(name)
        if name not in self._shaders or self._shaders[name][0] is not source:
            self._shaders[name] = source, self._compile(name, source, where)
        return self._shaders[name][1]

    def texture(self, image: AnyImage, where: Location) -> GpuTexture:
        """Return an image for a sampler. It stays on the GPU while frames ask for it."""
        if isinstance(image, RenderTexture):
            texture = self._textures.outputs.texture(image, srgb=False, scene_referred=False)
        elif isinstance(image, str | Image):
            texture = self._textures.upload(self._assets.get(Image, image, where) or CHECKERS)
        else:
            raise TypeError(f"a sampler needs an image or its name, not {image!r}")
        self._images.add(texture)
        return texture

    def end_frame(self) -> None:
        if self._shaders:
            self._held_images, self._images = self._images, set()
            self._shaders = {name: self._shaders[name] for name in self._used}
            self._used = set()

    def _compile(self, name: str, source: ShaderSource | None, where: Location) -> PassShader:
        if source is None:
            return PassShader(CompiledProgram(), ())
        text = re.sub(r"^[ \t]*#[ \t]*version\b.*", "", source.text, flags=re.M)
        added = (line for own, line in _DECLARATIONS.items() if not re.search(own, text, re.M))
        prelude = "\n".join((_VERSION, *added, read_glsl("pass.glsl")))
        stages = {
            "vertex": ShaderSource(f"{_VERSION}\n{read_glsl('screen.vert')}"),
            "fragment": concatenate((prelude, ShaderSource(text, source.lines))),
        }
        compiled = self._programs.get(
            (PassShader, source), (PassShader, name), where, lambda: [CompileAttempt(stages)]
        )
        uniforms = compiled.shader.uniforms if compiled.shader else {}
        return PassShader(compiled, tuple(n for n, u in uniforms.items() if u.sampler_shape))
