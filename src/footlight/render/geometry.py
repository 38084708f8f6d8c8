"""Draws a world's meshes: it culls them, sorts them and submits them to the native walker."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from footlight.assets.library import Library
from footlight.assets.material import NORMALS, PICK, TRANSLUCENT_PREPASS, MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.pipeline import Order
from footlight.core._native import Store
from footlight.core.diagnostics import NOWHERE, Location
from footlight.core.matrices import Matrix, translation
from footlight.core.vectors import Vec3
from footlight.gpu.buffers import UniformBuffer
from footlight.gpu.device import GpuDevice
from footlight.gpu.drawlist import ORDERS
from footlight.gpu.gl import floats
from footlight.render.draw_context import DrawContext, UniformProvider
from footlight.render.draw_planner import DrawPlanner, explain
from footlight.render.immediate_draw import ImmediateDraw
from footlight.render.legacy.uniform_binder import UniformBinder
from footlight.render.meshes import MeshCache
from footlight.render.object_table import ObjectTable
from footlight.render.passes import PassCache
from footlight.render.selection import PassSelection
from footlight.render.sources import BLOCKS
from footlight.scene.render_data import RUN
from footlight.scene.view import View
from footlight.scene.world import World

FLIP = np.diag([1.0, -1.0, 1.0, 1.0])
InstanceBatches = tuple[tuple[int, int, Vec3, Any] | tuple[int, int, Vec3, Any, bytes], ...]
"""Each has its row, renderable, origin and instances, and may be divided into runs."""
Submit = Callable[[int, int, bool], None]
"""Draws the queue from one draw up to another, with depth writes if it is only to find depth."""
Walk = Callable[[Submit, int], None]
"""Given the number of draws, submits them in ranges, of which the first starts at 0."""


class GeometryRenderer:
    """Call `begin_frame`, then for each view `begin_view` and any draws, then `end_frame`."""

    planner: DrawPlanner
    """That of the world being drawn, once a frame has begun."""
    objects: ObjectTable

    def __init__(
        self, device: GpuDevice, library: Library, providers: Mapping[str, UniformProvider]
    ) -> None:
        self._device, self._library = device, library
        self.passes = PassCache(device, library, providers)
        self.meshes = MeshCache(device, self.passes.tables, library.workers, self.passes.streaming)
        self.binder = UniformBinder(self.passes, self.meshes)
        self.immediate = ImmediateDraw(library, self.passes, self.meshes)
        self.explain = False
        """Whether to fill `Statistics.breaks`."""
        self._store: Store | None = None
        self._view_block = UniformBuffer(device, *BLOCKS["View"])
        self.peeling_block = UniformBuffer(device, *BLOCKS["fl_Peeling"])
        self._view_matrices = np.zeros((2, 4, 4), np.float32)
        self._view_columns = self._view_matrices[0].T, self._view_matrices[1].T
        self._version = library.version
        self._posed: dict[int, int] = {}
        self._listed = 0
        """How many draws the last `digest` covers."""
        self._culled: View | None = None
        self._batches: InstanceBatches | None = None
        self._uploaded_view: object = None

    def begin_frame(self, world: World, *, whole: bool = True) -> None:
        """Take up what has changed in a world, which may be another than the last frame's.

        Unless it is to be `whole`, or is the world's first, a frame in real time waits for nothing.
        """
        if self._version != self._library.version:
            self._version = self._library.version
            self.binder.forget_links()
        if self._store is not world.store:
            self.close()
            self._store = world.store
            self.planner = DrawPlanner(world.store, world.renderables, self.passes, self.meshes)
            self.objects = ObjectTable(self._device, self.passes.tables, world.store)
            self._posed = {}
        real_time, first = self._library.workers.real_time, not self.planner.frame
        if real_time and first:
            self.passes.programs.start_compiler(self.passes.streaming)
        self.passes.streaming.begin_frame(real_time and not (whole or first))
        self.passes.textures.upload_changes()
        self.planner.read_back = (PICK, NORMALS) if world.render.pointed_at else (PICK,)
        self.planner.refresh()
        self.objects.begin_frame(world.runtime.frame)
        if self._posed or world.render.poses:
            self._pose(world)

    def _pose(self, world: World) -> None:
        for row, id in self._posed.items():
            if row not in world.render.poses and id in world.rows:
                world.store.set_pose(row, -1)
        self._posed = {row: world.ids[row] for row in world.render.poses}
        self.meshes.palette.pose(world.store, world.render.poses)

    def begin_view(self, camera: View) -> Vec3:
        """Start drawing from a camera, and return the `DrawContext.origin` to draw it with."""
        self._culled = self._batches = self._uploaded_view = None
        if camera.camera.lod_error:
            self.planner.update_levels()
        return self.objects.follow(camera)

    def end_frame(self) -> None:
        self.passes.tables.check_limit()
        self.immediate.end_frame()
        self.passes.streaming.continue_uploads()
        self.planner.end_frame()
        self.meshes.lod_builder.frame += 1

    def close(self) -> None:
        if self._store is not None:
            self.planner.close()

    def draws_any(self, selection: PassSelection) -> bool:
        """Tell whether any material in the scene has passes for a selection."""
        possible = selection.fallback or selection.context in self.planner.contexts
        return possible and bool(self.planner.cached_plan(selection).planned)

    @contextmanager
    def planning_only(self, ctx: DrawContext, view: View) -> Iterator[None]:
        """Meanwhile, compile and plan nothing for the meshes outside a view."""
        self._cull(ctx, view, None, False)
        planner = self.planner
        ids = set(map(planner.store.renderable, planner.queue.rows()))
        for batch in self._scene_batches(ctx):
            runs = np.frombuffer(batch[4], RUN)["renderable"] if len(batch) == 5 else batch[1]
            ids.update(np.unique(runs).tolist())
        planner.needed = [planner.renderables.by_id[id] for id in sorted(ids)]
        try:
            yield
        finally:
            planner.needed = None

    def in_view(self, ctx: DrawContext, selection: PassSelection) -> bool:
        """Tell whether anything in the camera's frustum has passes for a selection."""
        if not self.draws_any(selection):
            return False
        self._cull(ctx, ctx.camera, None, False)
        plan, camera = self.planner.cached_plan(selection).plan, ctx.camera
        seen_from = camera.eye, camera.forward, _tolerance(camera)
        palette, batches = self.meshes.palette.rows, self._scene_batches(ctx)
        return bool(self.planner.queue.build(plan, *seen_from, ORDERS["state"], palette, batches))

    def extent(self, ctx: DrawContext) -> tuple[Vec3, Vec3] | None:
        """Return the bounding box of everything in the camera's frustum."""
        self._cull(ctx, ctx.camera, None, False)
        return self.planner.queue.extent()

    def occupied(self, ctx: DrawContext, slices: bytes, layers: Iterable[str]) -> bytes:
        """Tell which slices of the camera's frustum hold something; see `Queue.occupied`."""
        self._cull(ctx, camera := ctx.camera, None, False)
        bits = self.planner.renderables.layer_bits(layers)
        return self.planner.queue.occupied(camera.matrix, camera.projection, slices, bits)

    def version(self, ctx: DrawContext, selection: PassSelection) -> object:
        """Return a value that differs whenever a `digest` other than None may."""
        if self._scene_batches(ctx):
            return object()
        planner, camera = self.planner, ctx.camera
        detail = planner.cached_plan(selection).by_distance and (
            *camera.eye,
            *camera.forward,
            *_tolerance(camera),
        )
        self.objects.upload()  # It starts a new version, so later changes are told from these.
        return planner.queue.last_change(), planner.revision, self.passes.textures.updates, detail

    def digest(
        self, ctx: DrawContext, selection: PassSelection, view: View, skip_near_plane: bool
    ) -> int | None:
        """Return a hash of the shapes that `draw` would draw, or None if any is animated."""
        self._cull(ctx, view, None, skip_near_plane)
        self._listed = self._build(ctx, self.planner, selection, "state", self._scene_batches(ctx))
        return self.planner.queue.digest(self.passes.textures.updates)

    def draw_digested(self, ctx: DrawContext, view: View) -> None:
        """Draw what `digest` has just been asked about, with no need to sort it again."""
        if self._listed:
            self._walk(ctx, self.planner, view, self._listed, None)

    def draw(
        self,
        ctx: DrawContext,
        selection: PassSelection,
        order: Order = "state",
        *,
        view: View | None = None,
        within: Matrix | None = None,
        skip_near_plane: bool = False,
        rows: Sequence[int] | None = None,
        walk: Walk | None = None,
    ) -> None:
        """Draw the scene into whatever is bound; see `Frame.draw`, which asks `draws_any` first.

        With `walk`, the queue also finds its overlaps.
        """
        view = view or ctx.camera
        batches = self._scene_batches(ctx)
        if selection.context == TRANSLUCENT_PREPASS:
            batches = ()  # Smoke must not hide the water behind it.
        elif selection.context in (PICK, NORMALS):
            batches = tuple(batch for batch in batches if batch[0] or len(batch) == 5)
        if rows is None:
            self._cull(ctx, view, within, skip_near_plane)
        else:
            self.planner.queue.select(np.array(rows, np.int32))
            self._culled = None
            batches = _of_rows(batches, rows)
        if ctx.flipped:
            view = replace(view, projection=FLIP @ view.projection)
        screen = (view.view_projection, ctx.size) if walk else None
        if count := self._build(ctx, self.planner, selection, order, batches, screen):
            self._walk(ctx, self.planner, view, count, walk)

    def draw_meshes(
        self,
        ctx: DrawContext,
        shapes: Iterable[tuple[MeshData, MaterialAsset | str]],
        selection: PassSelection,
        view: View,
        matrix: Matrix | None = None,
        where: Location = NOWHERE,
    ) -> None:
        """Draw meshes that are not in the scene, in their order."""
        renderables = [self.immediate.renderable(*shape, where) for shape in shapes]
        batches = self.immediate.instance_batches(renderables, matrix)
        # A quad over the screen is nowhere near the camera, and must keep its own precision.
        origin, ctx.origin = ctx.origin, Vec3()
        try:
            if count := self._build(ctx, self.immediate.planner, selection, "none", batches):
                self._walk(ctx, self.immediate.planner, view, count, None)
        finally:
            ctx.origin = origin

    def upload_view(self, ctx: DrawContext, view: View) -> None:
        """Make this the current view, and upload its uniform block if it changed."""
        ctx.view = view
        if (key := (view, ctx.size, ctx.origin)) != self._uploaded_view:
            self._uploaded_view, origin = key, ctx.origin
            to_clip, to_view = view.view_projection, view.matrix
            if origin:
                to_clip, to_view = to_clip @ translation(origin), to_view @ translation(origin)
            glass = view.camera.near if view.camera.mirror else 0
            (clip, matrix), eye = self._view_columns, view.eye - origin
            clip[...], matrix[...] = to_clip, to_view
            rest = floats(
                eye.x, eye.y, eye.z, ctx.time, *ctx.size, glass, 0, origin.x, origin.y, origin.z, 0
            )
            self._view_block.replace(self._view_matrices.tobytes() + rest)

    def _cull(
        self, ctx: DrawContext, view: View, within: Matrix | None, skip_near_plane: bool
    ) -> None:
        if view is not self._culled or within is not None:
            volumes = (
                view.view_projection if within is None else np.array([view.view_projection, within])
            )
            if margin := self.planner.renderables.pixel_margin:
                across, down = (side / (side + 2 * margin) for side in ctx.size)
                volumes = np.diag([across, down, 1.0, 1.0]) @ volumes
            visible = self.planner.queue.cull(volumes, skip_near_plane)
            self._culled = view if within is None else None
            if self._culled is ctx.camera:
                ctx.visible = visible

    def _scene_batches(self, ctx: DrawContext) -> InstanceBatches:
        if self._batches is None:
            batches: list[Any] = []
            for batch in ctx.world.render.instance_batches.values():
                if not batch.row or ctx.world.store.shown(batch.row):
                    instances = np.ascontiguousarray(batch.instances(ctx.camera), np.float32)
                    batches.append((batch.row, batch.renderable.id, batch.origin(), instances))
            ctx.visible_in_runs = 0
            for source in ctx.world.render.instance_runs.values():
                if (made := source(ctx.camera)) is not None:
                    batches.append((0, 0, made.origin, made.instances, made.runs.tobytes()))
                    ctx.visible_in_runs += int(np.count_nonzero(np.bincount(made.runs["row"])[1:]))
            self._batches = tuple(batches)
        return self._batches

    def _build(
        self,
        ctx: DrawContext,
        planner: DrawPlanner,
        selection: PassSelection,
        order: Order,
        batches: InstanceBatches,
        screen: tuple[Matrix, tuple[int, int]] | None = None,
    ) -> int:
        plan, queue, camera = planner.cached_plan(selection).plan, planner.queue, ctx.camera
        forward = (0, 0, 0) if camera.camera.size is None else camera.forward
        tolerance, palette = _tolerance(camera), self.meshes.palette.rows
        return queue.build(
            plan, camera.eye, forward, tolerance, ORDERS[order], palette, batches, screen
        )

    def _walk(
        self, ctx: DrawContext, planner: DrawPlanner, view: View, count: int, walk: Walk | None
    ) -> None:
        if planner is self.planner:
            self.objects.upload()
        self.upload_view(ctx, view)
        if self.passes.hooked or self.passes.animated:
            self.passes.update(ctx.time, self.binder.shared_inputs(ctx))

        def bind(token: int, instance: bytes, iteration: int) -> int:
            return self.binder.bind(ctx, planner.tokens[token], instance, iteration)

        overridden = bool(ctx.bound_textures or ctx.stencil or ctx.links or ctx.textures)

        def submit(start: int, end: int, depth_only: bool) -> None:
            draws, instances, triangles, changes = self._device.walker.submit(
                planner.queue, bind, overridden, ctx.flipped, start, end, depth_only
            )
            statistics = ctx.statistics
            statistics.draw_calls += draws
            statistics.instances += instances
            statistics.triangles += triangles
            statistics.pass_changes += changes
            if self.explain and planner is self.planner:
                reasons = list(explain(planner))[start:end]
                statistics.breaks += ((ctx.world.ids[row], why) for row, why in reasons)

        if walk is None:
            submit(0, count, False)
        else:
            walk(submit, count)


def _of_rows(batches: InstanceBatches, rows: Sequence[int]) -> InstanceBatches:
    """Return the batches, and the runs, that belong to these entities."""
    kept: list[Any] = [batch for batch in batches if batch[0] in rows]
    for batch in batches:
        if len(batch) == 5:
            runs = np.frombuffer(batch[4], RUN)
            kept.append((*batch[:4], runs[np.isin(runs["row"], rows)].tobytes()))
    return tuple(kept)


def _tolerance(camera: View) -> tuple[float, float]:
    """Return the error in the world that goes unseen: a constant, and per unit of distance."""
    error = camera.camera.lod_error * 2 / abs(camera.projection.item(1, 1) * camera.size[1])
    return (0.0, error) if camera.camera.size is None else (error, 0.0)
