"""The state of the frame being rendered, and the drawing calls that pipeline steps use."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from footlight.assets.material import PICK, MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.pipeline import DEPTH_BUFFER, OUTPUT, Order, Pipeline
from footlight.core.diagnostics import NOWHERE, Location
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.gpu.drawlist import ORDERS
from footlight.gpu.gl import floats
from footlight.gpu.textures import Framebuffer, GpuTexture
from footlight.render.draw_context import DrawContext
from footlight.render.draw_planner import DrawPlanner, explain
from footlight.render.lights import gather_lights
from footlight.render.selection import FrameFeatures, PassSelection
from footlight.scene.render_data import Overlay
from footlight.scene.view import View
from footlight.scene.world import World

if TYPE_CHECKING:
    from footlight.render.renderer import Renderer

EMPTY_PIPELINE = Pipeline("", ())
FLIP = np.diag([1.0, -1.0, 1.0, 1.0])
InstanceBatches = tuple[tuple[int, int, Any], ...]


class Frame:
    """Passed to each step. A step that changes `draw_context` temporarily must restore it."""

    def __init__(
        self, renderer: "Renderer", world: World, camera: View, planner: DrawPlanner
    ) -> None:
        self.renderer, self.world, self.camera = renderer, world, camera
        self.draw_context = DrawContext(
            world, camera, camera, camera.size, gather_lights(world, camera), self.buffer
        )
        self.features = FrameFeatures(
            panorama=renderer.sky.panorama is not None, fog=world.environment.fog is not None
        )
        self.pipeline = EMPTY_PIPELINE
        self.targets: dict[str, Framebuffer] = {}
        """The running pipeline's render targets, with OUTPUT and, for an effect, PREVIOUS."""
        self.target: str = OUTPUT
        """The name of the render target that is bound."""
        self.geometry_requested = self.geometry_found = False
        """Whether a step has asked for geometry, and whether any has found some."""
        self.overlay_contexts: set[str] = set()
        self.contexts = planner.contexts
        """Every context that some material in the scene has."""
        self._planner = planner
        self._culled: object = None
        self._batches: InstanceBatches | None = None
        self._overlays: list[Overlay] | None = None
        self._uploaded_view: object = None

    def bind_target(self, target: str) -> None:
        """Bind one of the pipeline's render targets."""
        self.target = target
        self.targets[target].bind()
        self.draw_context.size = self.targets[target].size

    def buffer(self, target: str, number: int) -> GpuTexture | None:
        """Return an attachment of a pipeline's or a shared render target, or None."""
        buffers = self.targets.get(target) or self.renderer.targets.used.get(f"shared/{target}")
        texture = buffers.resolve(None if number == DEPTH_BUFFER else number) if buffers else None
        self.bind_target(self.target)
        return texture

    def selection(self, context: str, **conditions: Any) -> PassSelection:
        """Return the selection of a context's passes, with this frame's features."""
        return PassSelection(context, self.features, **conditions)

    def draws_any(self, selection: PassSelection) -> bool:
        """Tell whether any material in the scene has passes for it."""
        possible = selection.fallback or selection.context in self.contexts
        found = possible and bool(self._planner.cached_plan(selection).planned)
        self.geometry_found |= found
        return found

    def extent(self) -> tuple[Vec3, Vec3] | None:
        """Return the bounding box of everything in the camera's frustum."""
        self._cull(self.camera, None, False)
        return self._planner.queue.extent()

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
        if not self.draws_any(selection):
            return
        view = view or self.camera
        instance_batches = self._scene_batches()
        if selection.context == PICK:
            instance_batches = tuple(batch for batch in instance_batches if batch[0])
        if rows is None:
            self._cull(view, within, skip_near_plane)
        else:
            self._planner.queue.select(np.array(rows, np.int32))
            self._culled = None
            instance_batches = tuple(batch for batch in instance_batches if batch[0] in rows)
        if self.draw_context.flipped:
            view = replace(view, projection=FLIP @ view.projection)
        self._submit(self._planner, selection, view, order, instance_batches)

    def draw_meshes(
        self,
        shapes: Iterable[tuple[MeshData, MaterialAsset | str]],
        selection: PassSelection,
        view: View,
        matrix: Matrix | None = None,
        where: Location = NOWHERE,
    ) -> None:
        """Draw meshes that are not in the scene, in their order."""
        immediate = self.renderer.immediate
        instance_batches = immediate.instance_batches(
            [immediate.renderable(*shape, where) for shape in shapes], matrix
        )
        self._submit(immediate.planner, selection, view, "none", instance_batches)

    def overlays(self) -> list[Overlay]:
        if self._overlays is None:
            sources = list(self.world.render.overlays.values())
            self._overlays = [
                overlay for source in sources for overlay in source(*self.camera.size)
            ]
        return self._overlays

    def upload_view(self, view: View) -> None:
        """Make this the current view, and upload its uniform block if it changed."""
        self.draw_context.view = view
        if (view, self.draw_context.size) != self._uploaded_view:
            self._uploaded_view = view, self.draw_context.size
            matrices = np.array([view.view_projection.T, view.matrix.T], np.float32).tobytes()
            rest = floats(*view.eye, self.draw_context.time, *self.draw_context.size, 0, 0)
            self.renderer.view_block.replace(matrices + rest)

    def _cull(self, view: View, within: Matrix | None, skip_near_plane: bool) -> None:
        if view is not self._culled or within is not None:
            volumes = (
                view.view_projection if within is None else np.array([view.view_projection, within])
            )
            visible = self._planner.queue.cull(volumes, skip_near_plane)
            self._culled = view if within is None else None
            if self._culled is self.camera:
                self.renderer.statistics.visible = visible

    def _scene_batches(self) -> InstanceBatches:
        if self._batches is None:
            shown = (
                batch
                for batch in self.world.render.instance_batches.values()
                if not batch.row or self.world.store.shown(batch.row)
            )
            self._batches = tuple(
                (
                    batch.row,
                    batch.renderable.id,
                    np.ascontiguousarray(batch.instances(self.camera), np.float32),
                )
                for batch in shown
            )
        return self._batches

    def _submit(
        self,
        planner: DrawPlanner,
        selection: PassSelection,
        view: View,
        order: Order,
        instance_batches: InstanceBatches,
    ) -> None:
        renderer, ctx, camera = self.renderer, self.draw_context, self.camera
        plan, queue = planner.cached_plan(selection).plan, planner.queue
        forward = (0, 0, 0) if camera.camera.size is None else camera.forward
        if not queue.build(
            plan, camera.eye, forward, ORDERS[order], renderer.meshes.palette, instance_batches
        ):
            return
        self.upload_view(view)
        renderer.meshes.upload_palette()
        for gpu_pass in renderer.passes.animated or ():
            if gpu_pass.time != ctx.time:
                gpu_pass.update(ctx.time)

        def bind(pass_id: int, token: int, instance: bytes, iteration: int) -> int:
            return renderer.binder.bind(ctx, planner.tokens[token], instance, iteration)

        overridden = bool(ctx.bound_textures or ctx.stencil)
        draws, instances, triangles, changes = renderer.device.walker.submit(
            queue, bind, overridden, ctx.flipped
        )
        statistics = renderer.statistics
        statistics.draw_calls += draws
        statistics.instances += instances
        statistics.triangles += triangles
        statistics.pass_changes += changes
        if renderer.explain and planner is self._planner:
            statistics.breaks += ((self.world.ids[row], why) for row, why in explain(planner))
