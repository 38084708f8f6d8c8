"""The state of the frame being rendered, and the drawing calls that pipeline steps use."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.pipeline import DEPTH_BUFFER, OUTPUT, Order, Pipeline
from footlight.core.diagnostics import NOWHERE, Location
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.render.draw_context import DrawContext
from footlight.render.selection import FrameFeatures, PassSelection
from footlight.scene.render_data import Overlay
from footlight.scene.view import View
from footlight.scene.world import World

if TYPE_CHECKING:
    from footlight.render.renderer import Renderer

EMPTY_PIPELINE = Pipeline("", ())


class Frame:
    """Passed to each step. A step that changes `draw_context` temporarily must restore it."""

    def __init__(self, renderer: "Renderer", world: World, camera: View) -> None:
        self.renderer, self.world, self.camera = renderer, world, camera
        self.geometry, self.pool = renderer.geometry, renderer.targets
        origin = self.geometry.begin_view(camera)
        lighting = renderer.lights.gather(world, camera, origin)
        self.draw_context = DrawContext(
            world, camera, camera, camera.size, lighting, self.buffer,
            origin, renderer.statistics,
        )  # fmt: skip
        self.features = FrameFeatures(
            panorama=renderer.sky.panorama is not None,
            fog=world.environment.fog is not None,
            few_lights=lighting.few,
        )
        self.pipeline = EMPTY_PIPELINE
        self.targets: dict[str, Framebuffer] = {}
        """The running pipeline's render targets, with OUTPUT and, for an effect, PREVIOUS."""
        self.target: str = OUTPUT
        """The name of the render target that is bound."""
        self.geometry_requested = self.geometry_found = False
        """Whether a step has asked for geometry, and whether any has found some."""
        self.overlay_contexts: set[str] = set()
        self.contexts = self.geometry.planner.contexts
        """Every context that some material in the scene has."""
        self._overlays: list[Overlay] | None = None

    def bind_target(self, target: str) -> None:
        """Bind one of the pipeline's render targets."""
        self.target = target
        self.targets[target].bind()
        self.draw_context.size = self.targets[target].size

    def buffer(self, target: str, number: int) -> GpuTexture | None:
        """Return an attachment of a pipeline's or a shared render target, or None."""
        buffers = self.targets.get(target) or self.pool.used.get(f"shared/{target}")
        texture = buffers.resolve(None if number == DEPTH_BUFFER else number) if buffers else None
        self.bind_target(self.target)
        return texture

    def selection(self, context: str, **conditions: Any) -> PassSelection:
        """Return the selection of a context's passes, with this frame's features."""
        return PassSelection(context, self.features, **conditions)

    def draws_any(self, selection: PassSelection) -> bool:
        """Tell whether any material in the scene has passes for it."""
        found = self.geometry.draws_any(selection)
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
        if self.draws_any(selection):
            self.geometry.draw(
                self.draw_context, selection, order,
                view=view, within=within, skip_near_plane=skip_near_plane, rows=rows,
            )  # fmt: skip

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

    def overlays(self) -> list[Overlay]:
        if self._overlays is None:
            sources = list(self.world.render.overlays.values())
            self._overlays = [
                overlay for source in sources for overlay in source(*self.camera.size)
            ]
        return self._overlays
