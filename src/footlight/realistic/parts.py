"""The parts of a world's renderables, as rays meet them."""

from concurrent.futures import Future
from copy import copy
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from footlight.assets.material import MaterialAsset
from footlight.assets.model import Part
from footlight.gpu.buffers import Heap
from footlight.realistic import meshes
from footlight.realistic.images import ImageArray
from footlight.realistic.materials import (
    TracedMaterial,
    has_lit_hook,
    is_pixel_art,
    traced_material,
)
from footlight.render.geometry import GeometryRenderer
from footlight.render.streaming import NotReady, gather
from footlight.render.tables import TableRange
from footlight.scene.renderables import Renderable, RenderableCache

PART = np.dtype(
    [("box", "6f4"), ("node", "i4"), ("rest_pose", "i4"), ("emission", "f4"), ("numbers", "4i4")]
)
"""`Part` of native/traced.c."""
LAYER_BITS = range(4, 31)
SMALL_MESH = 500
"""In triangles. The tree of a larger one is built by a worker while the game goes on."""


@dataclass(eq=False)
class _Mesh:
    """The trees of one version of a part's mesh, once its job is done."""

    version: int
    job: Future[tuple[NDArray[np.int32], list[meshes.Blas]]] | None
    texels: TableRange | None = None
    trees: list[meshes.Blas] = field(default_factory=list)


@dataclass
class _Entry:
    """A renderable's records, with all that they refer to."""

    records: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, PART))
    materials: list[TracedMaterial] = field(default_factory=list)
    held: list[object] = field(default_factory=list)
    images: list[object] = field(default_factory=list)
    outdated: bool = False
    """Whether a mesh has been edited since its trees were begun."""


class PartTable:
    """`records` has each renderable's parts, from the index that `starts` has for its number."""

    def __init__(
        self, renderables: RenderableCache, geometry: GeometryRenderer, heap: Heap
    ) -> None:
        self._renderables, self._heap = renderables, heap
        self._passes, self._palette = geometry.passes, geometry.meshes.palette
        self.images = ImageArray(self._passes.device)
        self.starts, self.records = np.zeros(1, np.int32), np.zeros(0, PART)
        self._entries: dict[int, _Entry] = {}
        self._meshes = WeakValueDictionary[object, _Mesh]()
        self._pending = dict.fromkeys(renderables.by_id.values())
        self._waits: dict[Renderable, NotReady] = {}
        self._begun: dict[Renderable, dict[object, _Mesh]] = {}
        """What each waits for: a mesh that is edited in every frame never has its newest."""
        self._pixel_art: set[Renderable] = set()
        self._hooked: set[Renderable] = set()
        self._layers: dict[str, int] = {}
        self._version, self._changed = self._passes.library.version, True
        renderables.changed.add(self._change, self)
        renderables.loaded.add(self._pending.setdefault, self)
        renderables.dropped.add(self._drop, self)

    def close(self) -> None:
        for event in self._renderables.changed, self._renderables.loaded, self._renderables.dropped:
            event.remove(self)

    @property
    def has_pixel_art(self) -> bool:
        return any(renderable.users for renderable in self._pixel_art)

    @property
    def has_hooks(self) -> bool:
        """Whether any lit surface has one, and so may change with time."""
        return any(renderable.users for renderable in self._hooked)

    def layer_mask(self, layers: tuple[str, ...]) -> int:
        return sum({self._layer_bit(layer) for layer in layers})

    def update(self) -> bool:
        """Take up the renderables that have changed, and tell whether there were any.

        In real time, one keeps its old shape for rays until its new one is ready.
        """
        streaming = self._passes.streaming
        if self._version != self._passes.library.version:
            self._version = self._passes.library.version
            for number, entry in self._entries.items():
                if entry.images != _images(entry.materials):
                    self._pending[self._renderables.by_id[number]] = None
        for renderable in list(self._pending):
            wait = self._waits.get(renderable)
            if renderable.loading or (wait and streaming.enabled and not wait.done()):
                continue
            if not streaming.enabled:
                self._begun.pop(renderable, None)
            try:
                with streaming.deferred(counted=False):
                    entry = self._entry(renderable)
            except NotReady as wait:
                self._waits[renderable] = wait
            else:
                self._waits.pop(renderable, None)
                self._begun.pop(renderable, None)
                self._set(renderable, entry)
                if not entry.outdated:
                    del self._pending[renderable]
                self._changed = True
        if changed := self._changed:
            numbers, self._changed = sorted(self._entries), False
            records = [self._entries[number].records for number in numbers]
            counts = np.zeros(max(numbers, default=0) + 2, np.int32)
            counts[1:][numbers] = [len(each) for each in records]
            self.starts = counts.cumsum(dtype=np.int32)
            self.records = np.frombuffer(b"".join(each.tobytes() for each in records), PART)
        return changed

    def _set(self, renderable: Renderable, entry: _Entry) -> None:
        """One that has been replaced already passes its shape on to those that still wait."""
        old, self._entries[renderable.id] = self._entries.get(renderable.id), entry
        if old is not None and not renderable.users:
            for other in self._pending:
                if self._entries.get(other.id) is old:
                    self._entries[other.id] = entry

    def _change(self, renderable: Renderable) -> None:
        self._pending[renderable] = None
        old = renderable.stand_in
        # A wall that is given a new mesh must not let the sky in while that is prepared.
        if (
            old is not None
            and self._renderables.by_id.get(old.id) is old
            and old.id in self._entries
        ):
            self._entries.setdefault(renderable.id, self._entries[old.id])
            self._changed = True

    def _drop(self, renderable: Renderable) -> None:
        self._begun.pop(renderable, None)
        self._pending.pop(renderable, None)
        self._waits.pop(renderable, None)
        self._pixel_art.discard(renderable)
        self._hooked.discard(renderable)
        self._changed |= self._entries.pop(renderable.id, None) is not None

    def _layer_bit(self, layer: str) -> int:
        return 1 << self._layers.setdefault(layer, LAYER_BITS[len(self._layers) % len(LAYER_BITS)])

    def _entry(self, renderable: Renderable) -> _Entry:
        model, entry, records = renderable.model, _Entry(), []
        for kind, is_of_kind in (self._pixel_art, is_pixel_art), (self._hooked, has_lit_hook):
            kind.discard(renderable)
            if any(map(is_of_kind, renderable.materials)):
                kind.add(renderable)
        if renderable.batched:
            return entry
        solid = [
            (part, material)
            for part, material in zip(model.parts, renderable.materials, strict=False)
            if part.mesh.primitive == "triangles" and part.run
        ]
        rest = self._palette.rest(model)
        made = gather(lambda pair: self._part(renderable, *pair), solid)
        for part, material, mesh in filter(None, made):
            assert mesh.texels is not None
            texels = TableRange(self._heap, len(material.record) // self._heap.record_bytes)
            self._heap.write(texels.first, material.record)
            entry.materials.append(material)
            entry.outdated |= mesh.version != part.mesh.version
            entry.held += texels, mesh, rest
            first, flags = mesh.texels.first, material.flags | self._layer_bit(renderable.layer)
            for tree in mesh.trees:
                node = model.slots[part.skin] + tree.joint if part.skin else part.node
                numbers = first + tree.nodes, first + tree.triangles, texels.first, flags
                records.append(
                    (tree.box, node, rest.row if rest else 0, material.emission, numbers)
                )
        entry.records, entry.images = np.array(records, PART), _images(entry.materials)
        return entry

    def _part(
        self, renderable: Renderable, part: Part, asset: MaterialAsset
    ) -> tuple[Part, TracedMaterial, _Mesh] | None:
        material = traced_material(asset, renderable, self._passes, self.images)
        if material is None:
            return None
        linear_colors = material.linear_vertex_colors
        key, version = (part.mesh, part.triangles, part.skin, linear_colors), part.mesh.version
        begun = self._begun.setdefault(renderable, {})
        if (mesh := begun.get(key) or self._meshes.get((key, version))) is None:
            frozen = replace(part, mesh=copy(part.mesh))  # A script may change it meanwhile.
            job = self._passes.library.workers.submit(meshes.build, frozen, linear_colors)
            mesh = self._meshes[key, version] = _Mesh(version, job)
        begun[key] = mesh
        if mesh.job is not None:
            if (
                self._passes.streaming.deferring
                and len(part.run) > SMALL_MESH
                and not mesh.job.done()
            ):
                raise NotReady(mesh.job)
            (texels, mesh.trees), mesh.job = mesh.job.result(), None
            mesh.texels = TableRange(self._heap, len(texels))
            self._heap.write(mesh.texels.first, texels)
        return part, material, mesh


def _images(materials: list[TracedMaterial]) -> list[object]:
    return [handle.value for material in materials for handle in material.handles]
