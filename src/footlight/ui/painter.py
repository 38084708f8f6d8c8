"""Turns a layout into overlays: few meshes, in which only what has changed is written again."""

from collections.abc import Callable, Container
from dataclasses import dataclass

from footlight.assets.dynamic_mesh import DynamicMesh
from footlight.scene.render_data import Overlay
from footlight.ui.boxes import Box
from footlight.ui.components import Key
from footlight.ui.layout import Layout
from footlight.ui.materials import ATLAS, MAX_UNITS, BoxTexture, BoxTextures, batch_material
from footlight.ui.resources import Resources
from footlight.ui.skins import SKINS
from footlight.ui.tessellation import Tessellator, VisualState

# An atlas larger than this is cleared, once it has doubled since it was last cleared.
ATLAS_RESET_AREA = 1024 * 1024
# Beyond this many batches of one texture each, it pays to compile the program that has several.
MAX_PLAIN_BATCHES = 8


@dataclass(slots=True)
class _Batch:
    mesh: DynamicMesh
    textures: list[BoxTexture | None]
    overlay: Overlay


class Painter:
    def __init__(
        self,
        layout: Layout,
        resources: Resources,
        visual: Callable[[Box], VisualState],
        frame: Callable[[int], int],
        resizing: Container[Key],
    ) -> None:
        self._layout, self._tree = layout, layout.tree
        self._textures = BoxTextures()
        self._tessellator = Tessellator(
            layout.tree, resources, self._textures, visual, frame, resizing, SKINS
        )
        self._reset_area, self._units = ATLAS_RESET_AREA, 1
        self._glyphs = BoxTexture(ATLAS, self._tessellator.atlas.image, "glyphs")
        self._atlas_size = 0, 0
        self._batches: dict[int, _Batch] = {}
        self._painted: object = None
        self._overlays: list[Overlay] = []

    def paint(self, scale: float, width: int, height: int) -> list[Overlay]:
        """Return the overlays at `scale` pixels to the unit: the same list until a box changes."""
        if self._painted != (self._tree.version, scale, width, height):
            self._tessellate(scale, width, height)
            self._overlays = self._write_batches()
            self._painted = self._tree.version, scale, width, height
        return self._overlays

    def _tessellate(self, scale: float, width: int, height: int) -> None:
        tree, tessellator, boxes = self._tree, self._tessellator, self._layout.by_number
        if reset := tessellator.atlas.area > self._reset_area:
            tessellator.atlas.clear()
        if reset or scale != tessellator.scale:
            tessellator.scale = scale
            for number in boxes:
                tree.invalidate(number)
        if empty := tree.project(scale, width, height):
            for number, across, down in zip(empty[::3], empty[1::3], empty[2::3], strict=True):
                tessellator.fill(boxes[number], across, down)
            tree.project(scale, width, height)
        if reset:
            self._reset_area = max(ATLAS_RESET_AREA, tessellator.atlas.area)

    def _write_batches(self) -> list[Overlay]:
        tree, image = self._tree, self._tessellator.atlas.image
        if self._glyphs.source is not image:
            self._glyphs = BoxTexture(ATLAS, image, "glyphs")
        # Texture coordinates in the atlas are divided by its size as they are written.
        resized = self._atlas_size != (image.width, image.height)
        self._atlas_size = image.width, image.height
        batches = tree.batch(self._units)
        if self._units == 1 and len(batches) > MAX_PLAIN_BATCHES:
            self._units, batches = MAX_UNITS, tree.batch(MAX_UNITS)
        old, self._batches, find = self._batches, {}, self._textures.by_number.get
        for number, area, numbers, vertices, indices in batches:
            batch = old.get(number)
            mesh = _mesh_with_room(batch.mesh if batch else None, vertices, indices)
            fresh = batch is None or mesh is not batch.mesh
            *written, mesh.used_triangles = tree.write(
                number, mesh.vertices, mesh.indices, self._atlas_size, fresh or resized
            )
            if any(written):
                mesh.written(*written)
            textures = [self._glyphs if each == ATLAS else find(each) for each in numbers]
            camera = self._layout.by_number[area].area.region.camera
            if batch is None or textures != batch.textures:
                batch = _Batch(mesh, textures, Overlay(mesh, batch_material(textures), camera))
            elif fresh or camera != batch.overlay.camera:
                batch = _Batch(mesh, textures, Overlay(mesh, batch.overlay.material, camera))
            self._batches[number] = batch
        return [batch.overlay for batch in self._batches.values()]


def _mesh_with_room(mesh: DynamicMesh | None, vertices: int, indices: int) -> DynamicMesh:
    """Return the mesh, or a new one if it is too small or far too large."""
    if (
        mesh
        and vertices <= len(mesh.vertices)
        and indices <= len(mesh.indices) <= 4 * indices + 768
    ):
        return mesh
    return DynamicMesh(vertices * 3 // 2 + 64, indices // 3 * 5 // 4 + 32)
