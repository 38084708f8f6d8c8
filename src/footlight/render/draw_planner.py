"""Turns a store's renderables into draw items for the native queue, one plan per selection."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from footlight.assets.material import DEPTH, NORMALS, OPAQUE, PICK, SHADOW, TRANSLUCENT
from footlight.assets.model import Part
from footlight.assets.texture import SHADOW_MAPS
from footlight.assets.transparency import auto_blended
from footlight.core._native import Plan, Queue, Store
from footlight.gpu import drawlist
from footlight.gpu.gl import PRIMITIVES
from footlight.render.legacy.light_lists import LightReaders
from footlight.render.legacy.uniform_binder import PlannedDraw
from footlight.render.light_table import LightList
from footlight.render.lod import ALWAYS, FULL, LodPlanner, PartLevel, overlap
from footlight.render.meshes import DEFAULT_ATTRIBUTES, MeshCache
from footlight.render.passes import PassCache, PassKey
from footlight.render.selection import POSITION_ONLY, PassSelection, SelectedPass, select_passes
from footlight.render.surfaces import MeshFeatures
from footlight.scene.object_inputs import NO_INPUTS
from footlight.scene.renderables import PLAIN, Renderable, RenderableCache

POSITION_ATTRIBUTES = frozenset({"position", "joints", "weights"})
PART_RECORD = struct.Struct("3i4x3i4x")
"""What instance.glsl reads: material, node and rest pose; joints, morph weights and targets."""


@dataclass(eq=False)
class CachedPlan:
    selection: PassSelection
    pending: dict[Renderable, None]
    plan: Plan = field(default_factory=Plan)
    planned: dict[Renderable, list[tuple[int, PlannedDraw]]] = field(default_factory=dict)
    """Only the renderables that have something to draw."""


class DrawPlanner:
    def __init__(
        self, store: Store, renderables: RenderableCache, passes: PassCache, meshes: MeshCache
    ) -> None:
        self.store, self.renderables, self.queue = store, renderables, Queue(store)
        self.tokens: dict[int, PlannedDraw] = {}
        self.contexts = {"", OPAQUE, TRANSLUCENT, SHADOW, DEPTH, PICK, NORMALS}
        """Every context that any renderable has had passes for."""
        self.shadow_readers: set[Renderable] = set()
        """Renderables with a user's program that samples per-light shadow maps."""
        self.light_readers = LightReaders()
        self._passes, self._meshes = passes, meshes
        self._lod = LodPlanner(passes.library, meshes.lod_builder)
        self._plans: dict[PassSelection, CachedPlan] = {}
        self._free_tokens: list[int] = []
        self._retired: list[PlannedDraw] = []
        self._rest_poses: dict[Renderable, object] = {}
        self._version = passes.library.version
        for renderable in renderables.by_id.values():
            self._changed(renderable)
        renderables.changed.add(self._changed, self)
        renderables.dropped.add(self._dropped, self)

    def refresh(self) -> None:
        """Invalidate the plans of renderables that changed, or whose passes' files did."""
        self.renderables.resolve()
        if self._version != self._passes.library.version:
            self._version = self._passes.library.version
            outdated = {draw.renderable for draw in self.tokens.values() if draw.gpu_pass.outdated}
            for renderable in outdated:
                self._changed(renderable)

    def count_lights(self, lights: LightList) -> None:
        """Invalidate the plans of renderables whose objects start or stop choosing among lights."""
        for renderable in self.light_readers.update(lights):
            self._replan(renderable)

    def update_levels(self) -> None:
        """Have heavy meshes simplified, and take up the levels of detail that are ready."""
        for renderable in self._lod.update():
            self._replan(renderable)

    def cached_plan(self, selection: PassSelection) -> CachedPlan:
        """Return the plan for a selection, up to date."""
        cached_plan = self._plans.get(selection)
        if cached_plan is None:
            cached_plan = CachedPlan(selection, dict.fromkeys(self.renderables.by_id.values()))
            self._plans[selection] = cached_plan
        if cached_plan.pending:
            for renderable in cached_plan.pending:
                self._plan(renderable, cached_plan)
            cached_plan.pending.clear()
        return cached_plan

    def end_frame(self) -> None:
        """Release replaced items, kept until now so that their successors reuse GPU objects."""
        self._retired.clear()

    def close(self) -> None:
        self.renderables.changed.remove(self)
        self.renderables.dropped.remove(self)

    def _changed(self, renderable: Renderable) -> None:
        rest = self._meshes.palette.rest(renderable.model)
        self._dropped(renderable)
        self._rest_poses[renderable] = rest
        self._lod.add(renderable)
        buffers = (
            t.buffer for m in renderable.materials for p in m.every_pass() for t in p.textures
        )
        if any(buffer and buffer[0] == SHADOW_MAPS for buffer in buffers):
            self.shadow_readers.add(renderable)
        for material in renderable.materials:
            self.contexts.update(material.contexts, *(far.contexts for _, far in material.distant))
        self._replan(renderable)

    def _replan(self, renderable: Renderable) -> None:
        self._unplan(renderable)
        for cached_plan in self._plans.values():
            cached_plan.pending[renderable] = None

    def _dropped(self, renderable: Renderable) -> None:
        self._rest_poses.pop(renderable, None)
        self._lod.remove(renderable)
        self.shadow_readers.discard(renderable)
        self._unplan(renderable)

    def _unplan(self, renderable: Renderable) -> None:
        self.light_readers.discard(renderable)
        for cached_plan in self._plans.values():
            cached_plan.pending.pop(renderable, None)
            for token, planned in cached_plan.planned.pop(renderable, ()):
                self._retired.append(planned)
                self._free_tokens.append(token)
                del self.tokens[token]
                cached_plan.plan.set(renderable.id, b"")

    def _plan(self, renderable: Renderable, cached_plan: CachedPlan) -> None:
        selection = cached_plan.selection
        if selection.casters and not renderable.cast_shadows:
            return
        if selection.layers is not None and renderable.layer not in selection.layers:
            return
        items, planned = [], []
        parts = renderable.model.all_parts, renderable.materials, self._lod.levels(renderable)
        for part, given, levels in zip(*parts, strict=True):
            material = auto_blended(given, self._passes.library)
            if not part.mesh.triangles.size:
                continue
            for selected in select_passes(material, renderable.tinted, selection):
                whole = self._item(renderable, part, selected, selection)
                for item, draw in [whole] if levels is FULL else self._level_items(*whole, levels):
                    token = self._free_tokens.pop() if self._free_tokens else len(self.tokens)
                    self.tokens[token] = draw
                    items.append(item._replace(token=token).pack())
                    planned.append((token, draw))
        if items:
            cached_plan.plan.set(renderable.id, b"".join(items))
            cached_plan.planned[renderable] = planned

    def _level_items(
        self, whole: drawlist.DrawItem, planned: PlannedDraw, levels: Sequence[PartLevel]
    ) -> Iterator[tuple[drawlist.DrawItem, PlannedDraw]]:
        """Yield an item for each level of detail, given that of the whole part."""
        for level in levels:
            if (distances := overlap((whole.nearest, whole.farthest), level.distances)) is None:
                continue
            (nearest, farthest), (least, most), draw = distances, level.errors, planned
            item = whole._replace(
                nearest=nearest, farthest=farthest, least_error=least, most_error=most
            )
            if level.distances != ALWAYS:
                # From the origin, so that all the parts switch together.
                item = item._replace(x=0.0, y=0.0, z=0.0)
            if level.triangles is not None:
                indices = self._meshes.triangles(level.triangles)
                item = item._replace(
                    key=drawlist.with_geometry(item.key, indices.number),
                    first_index=indices.first_index,
                    index_count=level.triangles.size,
                )
                draw = replace(planned, first_index=indices.first_index, level=indices)
            yield item, draw

    def _item(
        self,
        renderable: Renderable,
        part: Part,
        selected: SelectedPass,
        selection: PassSelection,
    ) -> tuple[drawlist.DrawItem, PlannedDraw]:
        data, model, material = part.mesh, renderable.model, selected.material
        skinned = part.skin is not None and {"joints", "weights"} <= data.attributes.keys()
        single, node = part.order is not None, -1 if skinned else part.node
        expanded = renderable.batched or single or material.follow_eye
        geometry = MeshFeatures(
            frozenset(data.attributes),
            skinned,
            len(data.morphs),
            data.primitive == "points",
            data.morphs_tangents,
            node >= 0,
            expanded,
        )
        key = PassKey(
            material, selected.material_pass, selected.number, renderable.inputs,
            geometry, selected.variant, selection.features,
        )  # fmt: skip
        if selected.material_pass.surface is POSITION_ONLY:
            positions = replace(geometry, attributes=geometry.attributes & POSITION_ATTRIBUTES)
            key = replace(key, material=PLAIN, inputs=NO_INPUTS, geometry=positions)
        gpu_pass = self._passes.get(key, renderable.where)
        expanded |= gpu_pass.material_pass.program is not None
        inputs = gpu_pass.inputs(data.attributes)
        mesh = self._meshes.mesh(
            data, frozenset(DEFAULT_ATTRIBUTES.keys() & {*inputs.values()} - data.attributes.keys())
        )
        corners, run = data.triangles.shape[1], part.run
        first_index = mesh.first_index + run.start * corners
        rest = self._meshes.palette.rest(model)
        centre = (0.0, 0.0, 0.0)
        if (selected.sorted or selected.distances[1]) and run:
            points = model.rest_positions(part)[data.triangles[run.start : run.stop].ravel()]
            centre = tuple((points.min(axis=0) + points.max(axis=0)) / 2)
        light_query = self.light_readers.add(renderable, gpu_pass)
        single |= self.light_readers.single(light_query)
        flags = (
            drawlist.SORTED * selected.sorted
            | drawlist.FOLLOWS_EYE * material.follow_eye
            | drawlist.SINGLE * (single or gpu_pass.single)
            | drawlist.EXPANDED * expanded
            | drawlist.SAME_INPUTS * gpu_pass.reads_own_inputs
        )
        rest_row, record = rest.row if rest else 0, None
        if gpu_pass.values is not None:
            joints, weights = model.slots[part.skin] if part.skin else 0, model.slots.get(part, 0)
            record = self._passes.tables.add(
                PART_RECORD.pack(
                    gpu_pass.values.first, node, rest_row, joints, weights, mesh.morphs
                )
            )
        program, state, mesh_id = gpu_pass.shader.name, gpu_pass.state.id, mesh.number + run.start
        item = drawlist.DrawItem(
            drawlist.sort_key(material.priority, selected.number, program, state, mesh_id),
            state,
            mesh.vertices.vertex_array(inputs, expanded),
            PRIMITIVES[data.primitive],
            first_index,
            len(run) * corners,
            mesh.base_vertex,
            0,  # The token.
            flags,
            record.first if record else 0,
            rest_row,
            node,
            renderable.inputs.texels,
            *centre,
            *selected.distances,
        )
        return item, PlannedDraw(
            renderable, part, gpu_pass, mesh, first_index, selected.sorted, rest, record,
            light_query,
        )  # fmt: skip


def explain(planner: DrawPlanner) -> Iterator[tuple[int, str]]:
    """Yield each draw's first row, and why it was not batched with the previous draw."""
    draws = [
        (planner.tokens[token], row, mirrored) for token, row, mirrored in planner.queue.draws()
    ]
    for before, (planned, row, mirrored) in zip([None, *draws], draws, strict=False):
        gpu_pass = planned.gpu_pass
        if gpu_pass.single:
            uniforms = ", ".join(gpu_pass.per_object) or "its id"
            yield row, f"its program reads {uniforms} for each object"
        elif planned.part.order is not None:
            yield row, "its triangles are sorted for each object"
        elif planner.light_readers.single(planned.light_query):
            yield row, "its pass has room for only some of the lights, chosen for each object"
        elif before is None:
            yield row, "first of its step"
        elif before[0].gpu_pass.state is not gpu_pass.state:
            cause = "another pass"
            if before[0].gpu_pass.key.material != gpu_pass.key.material:
                cause = "another material"
            elif before[0].gpu_pass.key.inputs != gpu_pass.key.inputs:
                cause = "inputs of its own"
            yield row, cause + ", in the order of depth" * planned.sorted
        elif gpu_pass.reads_own_inputs:
            yield row, "inputs of its own, which its program takes as uniforms"
        elif before[0].part is planned.part and before[0].level is not planned.level:
            yield row, "another level of detail"
        elif before[0].first_index != planned.first_index or before[2] == mirrored:
            yield row, "another mesh"
        else:
            yield row, "mirrored by a negative scale"
