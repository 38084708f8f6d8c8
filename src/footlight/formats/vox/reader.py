"""The reader of MagicaVoxel's .vox files."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from footlight.assets.files import File
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.model import Model, Part
from footlight.assets.repairs import FIX, finite, to_float, to_floats
from footlight.assets.static_models import (
    Z_UP,
    Placement,
    StaticModelReader,
    check_scene_graph,
    placed_model,
)
from footlight.assets.voxel_model import (
    FILLED,
    VOXEL_SIZE,
    ColorOverride,
    VoxelMatrix,
    Voxels,
    voxel_model,
)
from footlight.core.diagnostics import ContentError, Location
from footlight.core.matrices import Matrix, translation
from footlight.core.vectors import Color
from footlight.formats.vox.chunks import Attributes, VoxFile, VoxNode, parse_vox

MATTE = MaterialAsset((Pass(Surface(roughness=0.9, specular_strength=0.3)),))
MAX_CELLS = 1 << 30
"""In the boxes around the voxels of all the models."""
# Meshing visits the empty cells too, and two voxels can span 16 million.
FREE_CELLS, CELLS_PER_VOXEL = 1 << 25, 4096
NO_ROTATION = 0b0100


class VoxReader(StaticModelReader):
    suffixes = (".vox",)

    def model(self, file: File) -> Model:
        where = file.at()
        vox = parse_vox(self.library.read(file), where)
        for number, (size, rows) in enumerate(zip(vox.sizes, vox.voxels, strict=True)):
            if not (inside := (rows[:, :3] < size).all(axis=1)).all():
                message = f"{(~inside).sum():,} voxels lie outside model {number}, and are left out"
                self.library.report.warning(where, "bad-value", message, fix=FIX)
                vox.voxels[number] = rows[inside]
        boxes = (np.ptp(rows[:, :3], axis=0) + 1.0 for rows in vox.voxels if len(rows))
        most = min(FREE_CELLS + CELLS_PER_VOXEL * sum(map(len, vox.voxels)), MAX_CELLS)
        if sum(box.prod() for box in boxes) > most:
            message = f"its models span over {most:,} cells"
            raise ContentError(where, "limit", message, fix="split the file")
        if vox.animated or (not vox.nodes and len(vox.voxels) > 1):
            message, fix = "all frames but the first are ignored", "save each as a file of its own"
            self.library.report.warning(where, "ignored", message, fix=fix)

        @cache
        def parts(model: int) -> tuple[Part, ...]:
            return _parts(vox, model, where)

        shapes = self._shapes(vox, where) if vox.nodes else _first_model(vox)
        upright = Z_UP @ np.diag([VOXEL_SIZE] * 3 + [1])
        return placed_model(
            (Placement(name, upright @ matrix, parts(model)) for name, matrix, model in shapes),
            where,
        )

    def _shapes(self, vox: VoxFile, where: Location) -> Iterator[tuple[str, Matrix, int]]:
        """Yield the name, matrix and model of each visible shape of the scene graph."""
        pending: list[tuple[int, str, Matrix]] = [(0, "", np.identity(4))]
        check_scene_graph(0, lambda key: vox.nodes.get(key, VoxNode({})).children, lambda _: where)
        while pending:
            key, name, matrix = pending.pop()
            if (node := vox.nodes.get(key)) is None or any(
                m >= len(vox.voxels) for m in node.models
            ):
                message = f"node {key}, or its model, is missing and is left out"
                self.library.report.warning(where, "bad-value", message, fix=FIX)
                continue
            if "1" in (
                node.attributes.get("_hidden"),
                vox.layers.get(node.layer, {}).get("_hidden"),
            ):
                continue
            name = node.attributes.get("_name", name)
            matrix = matrix @ self._matrix(node, where) if node.frame else matrix
            pending += ((child, name, matrix) for child in reversed(node.children))
            for model in node.models[:1]:
                yield name, matrix @ translation(-(vox.sizes[model] // 2)), model

    def _matrix(self, node: VoxNode, where: Location) -> Matrix:
        offset = to_floats([*node.frame.get("_t", "0 0 0").split(), "", "", ""][:3])
        matrix = translation(
            finite(offset, 0, "a translation", where, self.library.report).tolist()
        )
        given = to_float(node.frame.get("_r", str(NO_ROTATION)))
        bits = int(given) if 0 <= given < 256 else 0
        # The column of the first two rows' only entry, and then the sign of each row.
        first, second = bits & 3, bits >> 2 & 3
        if first == second or 3 in (first, second):
            message = f"{node.frame['_r']!r:.20} is no rotation, and is ignored"
            self.library.report.warning(where, "bad-value", message, fix=FIX)
            return matrix
        signs = [[-1 if bits >> bit & 1 else 1] for bit in (4, 5, 6)]
        matrix[:3, :3] = np.identity(3)[[first, second, 3 - first - second]] * signs
        return matrix


def _first_model(vox: VoxFile) -> Iterator[tuple[str, Matrix, int]]:
    """A file without a scene graph has one model, which stands on the origin."""
    for size in vox.sizes[:1]:
        yield "", translation(-(size // 2) * (1, 1, 0)), 0


def _parts(vox: VoxFile, model: int, where: Location) -> tuple[Part, ...]:
    if not len(rows := vox.voxels[model][vox.voxels[model][:, 3] > 0]):
        return ()
    places = rows[:, :3].astype(np.intp)
    low = places.min(axis=0)
    cells = np.zeros(places.max(axis=0) - low + 1, np.uint32)
    # A cell holds its colour's index, since two equal colours may have different materials.
    cells[tuple((places - low).T)] = rows[:, 3].astype(np.uint32) + FILLED
    overrides = {
        index: ColorOverride(
            vox.palette[index], _material(vox.materials.get(index, {}), vox.palette[index])
        )
        for index in np.unique(rows[:, 3]).tolist()
    }
    voxels = Voxels((VoxelMatrix("", tuple(low.tolist()), cells),), True, where)
    return voxel_model(voxels, MATTE, overrides, scale=1).parts


def _material(values: Attributes, rgb: int) -> MaterialAsset | None:
    """Return the material of a colour that is metal, glass or a lamp."""
    kind = values.get("_type", "_diffuse")

    def amount(*keys: str, default: float = 0.0, most: float = 1.0) -> float:
        value = to_float(next((values[key] for key in keys if key in values), ""))
        return min(value, most) if value >= 0 else default

    roughness = amount("_rough", default=0.1)
    if kind == "_emit":
        glow = Color(*((rgb >> shift & 255) / 255 for shift in (16, 8, 0)))
        strength = amount("_emit", "_weight") * (1 + amount("_flux", most=4))
        surface = Surface(roughness=0.9, emissive=glow, emissive_strength=strength)
    elif kind == "_metal":
        surface = Surface(metallic=amount("_metal", "_weight"), roughness=roughness)
    elif kind in ("_glass", "_blend"):
        surface = Surface(
            metallic=amount("_metal") if kind == "_blend" else 0.0,
            roughness=roughness,
            transmission=amount("_trans", "_alpha", "_weight"),
            ior=1 + amount("_ior", default=0.3, most=2),
        )
    else:
        return None
    return MaterialAsset((Pass(surface),), name=kind.removeprefix("_"))
