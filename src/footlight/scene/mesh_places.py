"""Where files' meshes were written. Equal ones share a renderable, whose faults name the first."""

from dataclasses import replace

from footlight.assets.inline import Material, names_files
from footlight.assets.shapes import SHAPES
from footlight.core._native import Store
from footlight.core.diagnostics import Location
from footlight.scene.components import DEFAULT_LAYER, MeshComponent
from footlight.scene.renderables import RenderableCache


class MeshPlaces:
    def __init__(self, store: Store, renderables: RenderableCache) -> None:
        self._store, self._renderables = store, renderables
        self._meshes: dict[int, Location] = {}
        self._materials: dict[int, Location] = {}

    def note(self, row: int, mesh: MeshComponent) -> None:
        """Remember the places of a mesh that has just been read, if it names anything."""
        material, source = mesh.material, mesh.source
        self.forget(row)
        if isinstance(material, Material) and names_files(material):
            self._materials[row] = material.where
        plain = source in SHAPES and mesh.layer == DEFAULT_LAYER and not mesh.inputs
        if not plain or isinstance(material, str):
            self._meshes[row] = mesh.where

    def forget(self, row: int) -> None:
        self._meshes.pop(row, None)
        self._materials.pop(row, None)

    def update(self) -> None:
        """Give each renderable that came from a file the places of its first user now."""
        if not (self._meshes or self._materials):
            return
        rows, by_id = self._store.descendants(0)[::-1], self._renderables.by_id
        first = dict(zip(map(self._store.renderable, rows), rows, strict=True))
        first.pop(0, None)
        materials: dict[Material, Location] = {}
        order = {row: number for number, row in enumerate(rows)} if self._materials else {}
        for id, row in sorted(first.items(), key=lambda item: -order.get(item[1], 0)):
            renderable, where = by_id[id], self._meshes.get(row)
            if where and where != renderable.where and renderable.where.revision:
                renderable.where = where
                self._renderables.invalidate(renderable)
            if isinstance(material := renderable.material, Material) and row in self._materials:
                where = materials.setdefault(material, self._materials[row])
                if where != material.where and material.where.revision:
                    renderable.material = replace(material, where=where)
                    self._renderables.invalidate(renderable)
