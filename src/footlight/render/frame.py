"""One view in one frame: its state, and the drawing calls that passes use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.inputs import AnyImage
from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.pipeline import DEPTH, DEPTH_BUFFER, HISTORY, OUTPUT, Order
from footlight.core.diagnostics import NOWHERE, Location, caller, suggest
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.render.asset_handles import AssetHandles
from footlight.render.draw_context import DrawContext
from footlight.render.fullscreen import FullscreenPass
from footlight.render.geometry import GeometryRenderer
from footlight.render.history import ViewHistory
from footlight.render.lights import LightBuffers
from footlight.render.pass_shaders import PassShader, PassShaders
from footlight.render.selection import FrameFeatures, PassSelection
from footlight.render.sky import SkyRenderer
from footlight.render.statistics import Statistics
from footlight.scene.render_data import Overlay
from footlight.scene.view import View
from footlight.scene.world import World


@dataclass(frozen=True, slots=True)
class Services:
    """The parts of the renderer that all views draw with."""

    device: GpuDevice
    assets: AssetHandles
    geometry: GeometryRenderer
    fullscreen: FullscreenPass
    shaders: PassShaders
    lights: LightBuffers
    sky: SkyRenderer
    state: dict[object, Any] = field(default_factory=dict)
    """For what the added passes of all views share."""


@cache
def _features(panorama: bool, fog: bool, few_lights: bool, clear: bool) -> FrameFeatures:
    return FrameFeatures(panorama=panorama, fog=fog, few_lights=few_lights, clear_background=clear)


class Frame:
    """One view as it is being drawn. Render passes and pipeline commands are given it."""

    picture: Framebuffer
    """The picture so far."""
    scene: Framebuffer
    """The pipeline's output, which has the scene's depth."""

    def __init__(
        self,
        services: Services,
        world: World,
        camera: View,
        history: ViewHistory,
        statistics: Statistics,
    ) -> None:
        self.services, self.world, self.history = services, world, history
        self.device, self.geometry = services.device, services.geometry
        self.pool = history.targets
        self.camera: View = camera
        """The view: its `matrix`, `projection`, `eye` and `size`, and its camera's `id`."""
        self.unjittered_camera: View = camera
        """The view as it was before `jitter`."""
        self.previous_camera: View = history.previous or camera
        """The view in its last frame, without jitter."""
        self.number: int = history.frames
        """How many frames this view has drawn before."""
        self.state: dict[str, Any] = history.state
        """For your own values. Each view has its own, which lasts from frame to frame."""
        self.repeats: int | None = None
        """How often the view has been drawn for a picture that must settle; None in any other."""
        self.settled = True
        """Set it to False to have such a picture, or the editor's, drawn again."""
        origin = self.resume()
        lighting = services.lights.gather(world, camera, origin)
        self.geometry.planner.count_lights(lighting.shown)
        self.draw_context = DrawContext(
            world, camera, camera, camera.size, lighting, self._buffer, origin, statistics
        )
        environment, panorama = world.environment, services.sky.panorama is not None
        self.features = _features(
            panorama, environment.fog is not None, lighting.few, environment.has_clear_background
        )
        self.layers = self.caster_layers = camera.camera.layers
        self.targets: dict[str, Framebuffer] = {}
        """The running pipeline's render targets, with OUTPUT and, for an effect, PREVIOUS."""
        self.target: str = OUTPUT
        """The name of the render target that is bound."""
        self.declared: tuple[str, ...] | None = None
        """While an added pass runs, the buffers that it may read."""
        self.below: tuple[GpuTexture, tuple[float, ...]] | None = None
        """For an overlay view: the picture that it draws over, and its own region of that."""
        self.geometry_requested = self.geometry_found = False
        """Whether a step has asked for geometry, and whether any has found some."""
        self.overlays: Sequence[Overlay] = ()
        """Those that its pipeline may draw."""
        self.last_overlays: Sequence[Overlay] = ()
        """Those of them that it draws at its end if the pipeline has not."""
        self.overlay_contexts: set[str] = set()
        self.contexts = self.geometry.planner.contexts
        """Every context that some material in the scene has."""

    def resume(self) -> Vec3:
        """Make it the view that geometry is drawn for, and return the origin to draw with."""
        self.geometry.binder.set_inputs = self.history.set_inputs
        return self.geometry.begin_view(self.camera)

    def release(self) -> None:
        """Break a reference cycle, so that it is freed at once."""
        del self.draw_context

    def bind_target(self, target: str) -> None:
        """Bind one of the pipeline's render targets."""
        self.target = target
        self.targets[target].bind()
        self.draw_context.size = self.targets[target].size

    def buffer(self, target: str, number: int = 0) -> GpuTexture | None:
        """Return an attachment of a pipeline's or a shared render target, or None.

        In an added pass, `target` is one of its `reads`.
        """
        if self.declared is None:
            return self._buffer(target, number)
        if target not in self.declared:
            fix = suggest(target, self.declared, "add it to the pass's `reads`, or give an image")
            raise LookupError(f"this pass does not declare that it reads {target!r}: {fix}")
        return self._buffer(target, DEPTH_BUFFER if target.removeprefix(HISTORY) == DEPTH else 0)

    def _buffer(self, target: str, number: int) -> GpuTexture | None:
        buffers = self.targets.get(target) or self.pool.shared(target)
        texture = buffers.resolve(None if number == DEPTH_BUFFER else number) if buffers else None
        self.bind_target(self.target)
        return texture

    def selection(self, context: str, **conditions: Any) -> PassSelection:
        """Return the selection of a context's passes, with this frame's features."""
        if (layers := conditions.get("layers")) is not None:
            conditions["layers"] = (layers,) if isinstance(layers, str) else tuple(layers)
        return PassSelection(context, self.features, **conditions)

    def draws_any(self, selection: PassSelection) -> bool:
        """Tell whether any material in the view's layers has passes for it."""
        found = self.geometry.draws_any(self._layered(selection))
        self.geometry_found |= found
        return found

    def extent(self) -> tuple[Vec3, Vec3] | None:
        """Return the bounding box of everything in the camera's frustum."""
        return self.geometry.extent(self.draw_context)

    def draw(
        self,
        selection: PassSelection,
        order: Order = "state",
        *,
        view: View | None = None,
        within: Matrix | None = None,
        skip_near_plane: bool = False,
        rows: Sequence[int] | None = None,
    ) -> None:
        """Draw the scene into whatever is bound, from the camera or another view.

        Only what also lies in the clip volume of `within` is drawn, or only these `rows`.
        `skip_near_plane` keeps what is nearer than the near plane.
        """
        if self.geometry.draws_any(selection := self._layered(selection)):
            self.geometry_found = True
            self.geometry.draw(
                self.draw_context, selection, order,
                view=view, within=within, skip_near_plane=skip_near_plane, rows=rows,
            )  # fmt: skip

    def draw_shader(
        self,
        name: str,
        blend: Literal["opaque", "alpha", "add", "multiply"] = "opaque",
        /,
        **uniforms: ArrayLike | AnyImage,
    ) -> None:
        """Cover the bound target with a GLSL file's fragment shader.

        A sampler reads the image that `uniforms` gives it, or else the buffer of its name.
        """
        shader = self.services.shaders.get(name, where := caller())
        self.run_shader(shader, blend, uniforms, where)

    def run_shader(
        self, shader: PassShader, blend: str, uniforms: dict[str, Any], where: Location = NOWHERE
    ) -> None:
        if shader.program is None:
            return
        textures = {}
        for name in shader.samplers:
            if name in uniforms:
                textures[name] = self.services.shaders.texture(uniforms[name], where)
            elif (texture := self.buffer(name)) is not None:
                textures[name] = texture
            else:
                raise LookupError(f"no target is named {name!r}: {suggest(name, self.targets)}")
        given: dict[str, ArrayLike] = {"time": self.draw_context.time, "frame_number": self.number}
        given |= {"resolution": self.draw_context.size}
        values = {**self.world.environment.inputs, **given, **uniforms}
        shader.draw(self.device, textures, values, (self.camera, self.previous_camera), blend)

    def jitter(self, x: float, y: float) -> None:
        """Shift the projection right and up by fractions of a pixel, for the rest of the view."""
        camera, shift = self.camera, np.eye(4)
        shift[:2, 3] = 2 * x / camera.size[0], 2 * y / camera.size[1]
        self.camera = replace(camera, projection=shift.dot(camera.projection))
        self.draw_context.camera = self.draw_context.view = self.camera

    def draw_meshes(
        self,
        shapes: Iterable[tuple[MeshData, MaterialAsset | str]],
        selection: PassSelection,
        view: View,
        matrix: Matrix | None = None,
        where: Location = NOWHERE,
    ) -> None:
        """Draw meshes that are not in the scene, in their order."""
        self.geometry.draw_meshes(self.draw_context, shapes, selection, view, matrix, where)

    def draw_below(self) -> None:
        """Fill the bound target with what an overlay view draws over."""
        if self.below is not None:
            self.services.fullscreen.draw("crop", self.below[0], region=self.below[1])

    def _layered(self, selection: PassSelection) -> PassSelection:
        if selection.layers is not None:
            return selection
        return selection._replace(layers=self.caster_layers if selection.casters else self.layers)
