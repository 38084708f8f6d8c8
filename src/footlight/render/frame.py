"""One frame in the making: what a pipeline's steps draw with."""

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
from footlight.render.drawables import Drawables, explain
from footlight.render.lights import gather
from footlight.render.scope import Scope
from footlight.render.selection import Selection, Setting
from footlight.scene.view import View
from footlight.scene.world import Overlay, World

if TYPE_CHECKING:
    from footlight.render.renderer import Renderer

NOTHING = Pipeline("", ())
FLIP = np.diag([1.0, -1.0, 1.0, 1.0])
Swarms = tuple[tuple[int, int, Any], ...]


class Frame:
    """A step's function is given one of these. `scope` is its to change, and to restore."""

    def __init__(
        self, renderer: "Renderer", world: World, camera: View, drawables: Drawables
    ) -> None:
        self.renderer, self.world, self.camera = renderer, world, camera
        self.scope = Scope(world, camera, camera, camera.size, gather(world, camera), self.buffer)
        self.setting = Setting(
            panorama=renderer.sky.panorama is not None, fog=world.environment.fog is not None
        )
        self.pipeline = NOTHING
        self.targets: dict[str, Framebuffer] = {}
        """The running pipeline's, with OUTPUT and for an effect PREVIOUS."""
        self.target = OUTPUT
        self.asked = self.answered = False
        """Whether a step has asked for geometry, and whether any has found some."""
        self.overlay_contexts: set[str] = set()
        self.contexts = drawables.contexts
        """No material has any other."""
        self._drawables = drawables
        self._culled: object = None
        self._swarms: Swarms | None = None
        self._overlays: list[Overlay] | None = None
        self._sent: object = None

    def switch(self, target: str) -> None:
        """Draw into one of the pipeline's targets from now on."""
        self.target = target
        self.targets[target].bind()
        self.scope.size = self.targets[target].size

    def buffer(self, target: str, number: int) -> GpuTexture | None:
        """Return a buffer of one of the pipeline's targets, or of a shared one, if it has it."""
        buffers = self.targets.get(target) or self.renderer.targets.used.get(f"shared/{target}")
        texture = buffers.resolve(None if number == DEPTH_BUFFER else number) if buffers else None
        self.switch(self.target)
        return texture

    def selection(self, context: str, **conditions: Any) -> Selection:
        """Return the selection of a context as this frame's lights and colour space need it."""
        return Selection(context, self.setting, **conditions)

    def draws_any(self, selection: Selection) -> bool:
        """Tell whether any material in the scene has passes for it."""
        possible = selection.fallback or selection.context in self.contexts
        found = possible and bool(self._drawables.planning(selection).planned)
        self.answered |= found
        return found

    def extent(self) -> tuple[Vec3, Vec3] | None:
        """Return a box around all that the camera sees."""
        self._cull(self.camera, None, False)
        return self._drawables.queue.extent()

    def draw(
        self,
        selection: Selection,
        order: Order = "state",
        *,
        view: View | None = None,
        within: Matrix | None = None,
        open_near: bool = False,
        rows: Sequence[int] | None = None,
    ) -> None:
        """Draw the scene into whatever is bound, from the camera or another view.

        Only what also lies in the clip volume of `within` is drawn, or only these `rows`.
        `open_near` keeps what is nearer than the near plane.
        """
        if not self.draws_any(selection):
            return
        view = view or self.camera
        instance_batches = self._scene_swarms()
        if selection.context == PICK:
            instance_batches = tuple(batch for batch in instance_batches if batch[0])
        if rows is None:
            self._cull(view, within, open_near)
        else:
            self._drawables.queue.select(np.array(rows, np.int32))
            self._culled, instance_batches = (
                None,
                tuple(batch for batch in instance_batches if batch[0] in rows),
            )
        if self.scope.flipped:
            view = replace(view, projection=FLIP @ view.projection)
        self._submit(self._drawables, selection, view, order, instance_batches)

    def draw_meshes(
        self,
        shapes: Iterable[tuple[MeshData, MaterialAsset | str]],
        selection: Selection,
        view: View,
        matrix: Matrix | None = None,
        where: Location = NOWHERE,
    ) -> None:
        """Draw meshes that are not in the scene, in their order."""
        sketch = self.renderer.sketch
        instance_batches = sketch.instance_batches(
            [sketch.renderable(*shape, where) for shape in shapes], matrix
        )
        self._submit(sketch.drawables, selection, view, "none", instance_batches)

    def overlays(self) -> list[Overlay]:
        if self._overlays is None:
            sources = list(self.world.overlays.values())
            self._overlays = [
                overlay for source in sources for overlay in source(*self.camera.size)
            ]
        return self._overlays

    def send_view(self, view: View) -> None:
        """Have generated programs see the scene from there."""
        self.scope.view = view
        if (view, self.scope.size) != self._sent:
            self._sent = view, self.scope.size
            matrices = np.array([view.view_projection, view.matrix], np.float32).tobytes()
            rest = floats(*view.eye, self.scope.time, *self.scope.size, 0, 0)
            self.renderer.view_block.replace(matrices + rest)

    def _cull(self, view: View, within: Matrix | None, open_near: bool) -> None:
        if view is not self._culled or within is not None:
            volumes = (
                view.view_projection if within is None else np.array([view.view_projection, within])
            )
            visible = self._drawables.queue.cull(volumes, open_near)
            self._culled = view if within is None else None
            if self._culled is self.camera:
                self.renderer.statistics.visible = visible

    def _scene_swarms(self) -> Swarms:
        if self._swarms is None:
            shown = (
                batch
                for batch in self.world.instance_batches.values()
                if not batch.row or self.world.store.shown(batch.row)
            )
            self._swarms = tuple(
                (
                    batch.row,
                    batch.renderable.id,
                    np.ascontiguousarray(batch.instances(self.camera), np.float32),
                )
                for batch in shown
            )
        return self._swarms

    def _submit(
        self,
        drawables: Drawables,
        selection: Selection,
        view: View,
        order: Order,
        instance_batches: Swarms,
    ) -> None:
        renderer, scope, camera = self.renderer, self.scope, self.camera
        plan, queue = drawables.planning(selection).plan, drawables.queue
        forward = (0, 0, 0) if camera.camera.size is None else camera.forward
        if not queue.build(
            plan, camera.eye, forward, ORDERS[order], renderer.meshes.palette, instance_batches
        ):
            return
        self.send_view(view)
        renderer.meshes.send_palette()
        for ready in renderer.passes.animated or ():
            if ready.time != scope.time:
                ready.show(scope.time)

        def feed(drawing: int, token: int, instance: bytes, turn: int) -> int:
            return renderer.feeder.feed(scope, drawables.tokens[token], instance, turn)

        overridden = bool(scope.bound or scope.stencil)
        draws, instances, triangles, changes = renderer.device.walker.submit(
            queue, feed, overridden, scope.flipped
        )
        statistics = renderer.statistics
        statistics.draw_calls += draws
        statistics.instances += instances
        statistics.triangles += triangles
        statistics.pass_changes += changes
        if renderer.explain and drawables is self._drawables:
            statistics.breaks += ((self.world.ids[row], why) for row, why in explain(drawables))
