"""Makes the draw items of one part of a model, and the passes and meshes that they draw."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace

from footlight.assets.material import TRANSLUCENT, MaterialAsset
from footlight.assets.mesh import extent
from footlight.assets.model import Model, Part
from footlight.core.matrices import Matrix
from footlight.gpu import drawlist
from footlight.gpu.gl import PRIMITIVES
from footlight.render import transmission
from footlight.render.legacy.light_lists import LightReaders
from footlight.render.legacy.uniform_binder import PlannedDraw
from footlight.render.lod import ALWAYS, FULL, PartLevel, overlap
from footlight.render.meshes import DEFAULT_ATTRIBUTES, MeshCache
from footlight.render.passes import GpuPass, PassCache, PassKey
from footlight.render.selection import POSITION_ONLY, PassSelection, SelectedPass, select_passes
from footlight.render.sources import MAX_SAMPLERS
from footlight.render.streaming import gather
from footlight.render.surfaces import MeshFeatures
from footlight.render.translucent_shapes import (
    MANY_LAYERS,
    ShapeCache,
    blend_flags,
    keeps_its_order,
)
from footlight.render.wide_lines import LineQuads, has_wide_lines
from footlight.scene.object_inputs import NO_INPUTS
from footlight.scene.renderables import PLAIN, Renderable

POSITION_ATTRIBUTES = frozenset({"position", "joints", "weights"})
PART_RECORD = struct.Struct("3i4x3i4x")
"""What instance.glsl reads: material, node and rest pose; joints, morph weights and targets."""

Item = tuple[drawlist.DrawItem, PlannedDraw]


def from_file(renderable: Renderable) -> bool:
    """Tell whether its model is a file's, which does not change, and so can be waited for."""
    source = renderable.source
    named = isinstance(source, str) and not source.startswith("builtin:")
    return named and renderable.model.animate is None


def _box(model: Model, part: Part) -> Matrix:
    """Return the box around a part, at rest in its model."""
    mesh, run = part.mesh, part.run
    if mesh.primitive == "points" and part.triangles is None and not part.movable:
        return mesh.box
    return extent(model.rest_positions(part)[mesh.triangles[run.start : run.stop].ravel()])


def _can_peel(gpu_pass: GpuPass) -> bool:
    """It needs a sampler to spare, and must read no render target, which would bind another."""
    reads_target = any(texture.buffer for texture, _ in gpu_pass.units)
    return gpu_pass.shader.sampler_count < MAX_SAMPLERS and not reads_target


class ItemBuilder:
    def __init__(self, passes: PassCache, meshes: MeshCache, light_readers: LightReaders) -> None:
        self._passes, self._meshes, self.light_readers = passes, meshes, light_readers
        self._shapes, self._line_quads = ShapeCache(), LineQuads()

    def items(
        self,
        renderable: Renderable,
        part: Part,
        material: MaterialAsset,
        levels: Sequence[PartLevel],
        selection: PassSelection,
    ) -> list[Item]:
        """Return the items of each pass and level of detail. May raise `NotReady`."""
        material = self._passes.with_blending(material)
        if not part.mesh.triangles.size:
            return []
        if material.transmissive:
            material = transmission.on_part(material, part)
        passes = list(select_passes(material, renderable.tinted, selection))
        if selection.context == TRANSLUCENT and selection.features.linear:
            wholes = self._translucent_items(renderable, part, passes, selection)
        else:
            wholes = gather(lambda each: self._item(renderable, part, each, selection), passes)
        if levels is FULL:
            return wholes
        if levels and any(has_wide_lines(part, each.material_pass) for each in passes):
            levels = [level._replace(triangles=None) for level in levels]
        items: list[Item] = []
        for whole in wholes:
            items += self._level_items(*whole, levels)
        return items

    def _translucent_items(
        self,
        renderable: Renderable,
        part: Part,
        passes: list[SelectedPass],
        selection: PassSelection,
    ) -> list[Item]:
        """Return the item of each pass, made ready for depth peeling if that may reorder it."""
        plain = selection._replace(features=selection.features._replace(peeled=0))
        items = gather(lambda each: self._item(renderable, part, each, plain), passes)
        if (
            not (part.run and passes)
            or part.order is not None
            or any(each.material.follow_eye or not each.sorted for each in passes)
            or keeps_its_order(each.material_pass for each in passes)
            or not all(_can_peel(draw.gpu_pass) for _, draw in items)
        ):
            return items
        if selection != plain:
            items = gather(lambda each: self._item(renderable, part, each, selection), passes)
        return [(self._peelable(item, draw), draw) for item, draw in items]

    def _peelable(self, item: drawlist.DrawItem, draw: PlannedDraw) -> drawlist.DrawItem:
        part, gpu_pass = draw.part, draw.gpu_pass
        shape, state = self._shapes.get(part), gpu_pass.material_pass.state
        deformed = part.skin is not None or bool(part.mesh.morphs) or gpu_pass.moves_vertices
        layers = (
            MANY_LAYERS if deformed and len(part.run) > 2 else shape.layers(state.cull == "none")
        )
        flags = drawlist.PEELABLE | drawlist.DEFORMED * deformed | blend_flags(state.blend)
        filled = part.mesh.primitive == "triangles" and state.polygons == "solid"
        filled &= gpu_pass.material_pass.surface.line_width == 1
        if deformed or gpu_pass.material_pass.program or not filled:
            flags |= drawlist.STRAYS
        return item._replace(flags=item.flags | flags, layers=layers, box=shape.box)

    def _level_items(
        self, whole: drawlist.DrawItem, planned: PlannedDraw, levels: Sequence[PartLevel]
    ) -> Iterator[Item]:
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
    ) -> Item:
        data, model, material = part.mesh, renderable.model, selected.material
        material_pass, line_cull = selected.material_pass, 0
        if has_wide_lines(part, material_pass):
            if data.primitive == "triangles":
                line_cull = {"back": 1, "front": -1, "none": 0}[material_pass.state.cull]
            data = self._line_quads.get(data)
            filled = replace(material_pass.state, cull="none", polygons="solid")
            material_pass = replace(material_pass, state=filled)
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
            line_cull,
        )
        key = PassKey(
            material, material_pass, selected.number, renderable.inputs,
            geometry, selected.variant, selection.features,
        )  # fmt: skip
        if selected.material_pass.surface is POSITION_ONLY:
            positions = replace(geometry, attributes=geometry.attributes & POSITION_ATTRIBUTES)
            key = replace(key, material=PLAIN, inputs=NO_INPUTS, geometry=positions)
        gpu_pass = self._passes.get(key, renderable.where)
        expanded |= gpu_pass.material_pass.program is not None
        inputs = gpu_pass.inputs(data.attributes)
        mesh = self._meshes.mesh(
            data,
            frozenset(DEFAULT_ATTRIBUTES.keys() & {*inputs.values()} - data.attributes.keys()),
            from_file=from_file(renderable),
        )
        corners, run = data.triangles.size // len(part.mesh.triangles), part.run
        first_index = mesh.first_index + run.start * corners
        rest = self._meshes.palette.rest(model)
        centre = (0.0, 0.0, 0.0)
        if (selected.sorted or selected.distances[1]) and run:
            centre = tuple(_box(model, part).mean(axis=0))
        light_query = self.light_readers.add(renderable, gpu_pass)
        single |= self.light_readers.single(light_query)
        flags = (
            drawlist.SORTED * selected.sorted
            | drawlist.FOLLOWS_EYE * material.follow_eye
            | drawlist.SINGLE * (single or gpu_pass.single)
            | drawlist.EXPANDED * expanded
            | drawlist.SAME_INPUTS * gpu_pass.reads_own_inputs
        )
        if selection.casters and selected.material_pass.surface is not POSITION_ONLY:
            flags |= drawlist.CUT_OUT if gpu_pass.constant else drawlist.ANIMATED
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
