"""Batches a layout's meshes into overlays, rebuilding only what has changed."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.scene.render_data import Overlay
from footlight.ui.components import Key
from footlight.ui.glyphs import GlyphAtlas
from footlight.ui.layout import Affine, Box, Layout
from footlight.ui.resources import Resources, image_material
from footlight.ui.shapes import MeshPiece
from footlight.ui.tessellation import Tessellator, VisualState

# An atlas larger than this is cleared, once it has doubled since it was last cleared.
ATLAS_RESET_AREA = 1024 * 1024
DYNAMIC_PAINTS = 30


@dataclass(slots=True)
class _Painted:
    inputs: object
    """Everything that `pieces` depend on."""
    pieces: list[MeshPiece]
    transform: object = None
    transformed: tuple[MeshPiece, ...] = ()
    changed: int = 0
    """The number of the last `paint` call that changed it."""


@dataclass(slots=True)
class _Batch:
    content: object
    mesh: MeshData


class Painter:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._atlas, self._reset_area = GlyphAtlas(), ATLAS_RESET_AREA
        self._atlas_material: tuple[Image, MaterialAsset] | None = None
        self._painted: dict[Key, _Painted] = {}
        self._batches: list[_Batch] = []
        self._paints = 0

    def clear_cache(self) -> None:
        """Have the next `paint` rebuild every mesh, as after a reload."""
        self._painted = {}

    def paint(
        self, layout: Layout, scale: float, visual: Callable[[Box], VisualState]
    ) -> list[Overlay]:
        """Return the layout at `scale` pixels to the unit, in as few meshes as its order allows."""
        if reset := self._atlas.area > self._reset_area:
            self._atlas, self._painted = GlyphAtlas(), {}
        self._paints += 1
        boxes = [box for box in layout.drawn if box.opacity]
        self._painted = {box.key: self._paint(box, scale, visual(box)) for box in boxes}
        if reset:
            self._reset_area = max(ATLAS_RESET_AREA, self._atlas.area)
        # Recently changed elements get their own meshes, so static ones are not uploaded again.
        recent = self._paints - DYNAMIC_PAINTS
        pieces = (
            ((box.area.camera, id(piece.material), painted.changed > recent), piece)
            for box, painted in zip(boxes, self._painted.values(), strict=True)
            for piece in painted.transformed
        )
        groups = groupby(pieces, itemgetter(0))
        runs = [(key[0], tuple(piece for _, piece in run)) for key, run in groups]
        del self._batches[len(runs) :]
        return [
            Overlay(self._mesh(number, run), run[0].material or self._glyph_material(), camera)
            for number, (camera, run) in enumerate(runs)
        ]

    def _paint(self, box: Box, scale: float, visual: VisualState) -> _Painted:
        scale = 1.0 if box.area.texture else scale
        (a, b, x, d, e, y), (width, height) = box.matrix, box.size
        x, y, size = x * scale, y * scale, (width * scale, height * scale)
        if (a, b, d, e) == (1, 0, 0, 1):
            # Whole pixels keep edges sharp, and leave no gap between neighbours.
            size = round(x + size[0]) - round(x), round(y + size[1]) - round(y)
            x, y = round(x), round(y)
        inputs = box.element, box.block, size, scale, visual, box.view
        painted = self._painted.get(box.key)
        if painted is None or painted.inputs != inputs:
            tessellator = Tessellator(
                box, size, visual, scale, box.view, self._resources, self._atlas
            )
            empty = not box.block and not (size[0] and size[1])
            pieces = [] if empty else [p for p in tessellator.pieces() if len(p.vertices)]
            painted = _Painted(inputs, pieces)
        if painted.transform != (transform := ((a, b, x, d, e, y), box.opacity)):
            painted.transform = transform
            painted.transformed = tuple(_transformed(p, *transform) for p in painted.pieces)
            painted.changed = self._paints
        return painted

    def _glyph_material(self) -> MaterialAsset:
        image = self._atlas.image
        if self._atlas_material is None or self._atlas_material[0] is not image:
            self._atlas_material = image, image_material(image, "glyphs")
        return self._atlas_material[1]

    def _mesh(self, number: int, run: tuple[MeshPiece, ...]) -> MeshData:
        image = self._atlas.image
        texels = (1, 1) if run[0].material else (image.width, image.height)
        batch = self._batches[number] if number < len(self._batches) else None
        if batch is not None and batch.content == (run, texels):
            return batch.mesh
        vertices = np.concatenate([piece.vertices for piece in run])
        starts = np.cumsum([0, *(len(piece.vertices) for piece in run[:-1])])
        triangles = np.concatenate([piece.triangles for piece in run])
        triangles += np.repeat(starts, [len(piece.triangles) for piece in run])[:, None]
        positions, normals = np.zeros((2, len(vertices), 3), np.float32)
        positions[:, :2], normals[:, 2] = vertices[:, :2], 1
        uvs, colors = vertices[:, 2:4] / texels, vertices[:, 4:]
        if batch is None:
            mesh = MeshData(positions, triangles, normals=normals, uvs=uvs, colors=colors)
            self._batches.append(_Batch((run, texels), mesh))
            return mesh
        batch.content = run, texels
        batch.mesh.update(
            positions=positions, triangles=triangles, normals=normals, uvs=uvs, colors=colors
        )
        return batch.mesh


def _transformed(piece: MeshPiece, matrix: Affine, opacity: float) -> MeshPiece:
    vertices, affine = piece.vertices.copy(), np.reshape(matrix, (2, 3))
    vertices[:, :2] = (vertices[:, :2] @ affine[:, :2].T + affine[:, 2]).clip(-1e9, 1e9)
    vertices[:, 7] *= opacity
    return MeshPiece(vertices, piece.triangles, piece.material)
