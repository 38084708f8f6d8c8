"""Lowering a genmesh's arrays to meshes that can be sorted and animated."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets.mesh import KEYWORDS, WIDTHS, MeshData
from footlight.assets.model import Part
from footlight.core.diagnostics import Diagnostics, suggest
from footlight.core.matrices import Matrix
from footlight.formats.crystal import bsp
from footlight.formats.crystal.buffers import STANDARD_BUFFERS
from footlight.formats.crystal.definitions import FLIP_Z, Indices, MeshWrapper
from footlight.formats.crystal.materials import LIGHTMAP_COORDINATES
from footlight.formats.crystal.playback import Control

STATIC_COLOR = "static color"
LIGHTMAP_BUFFER = "texture coordinate lightmap"
RESERVED = (*KEYWORDS, "self", "triangles", "uv", "joints", "weights", "tint", "light_weights")


def attribute_name(buffer: str) -> str:
    """Return the name under which a shader finds a render buffer."""
    if buffer == LIGHTMAP_BUFFER:
        return LIGHTMAP_COORDINATES
    return re.sub(r"\W", "_", re.sub(r"^texture coordinate (?=\d+$)", "uv", buffer), flags=re.ASCII)


def vertex_arrays(mesh: MeshWrapper, report: Diagnostics) -> dict[str, Matrix]:
    """Return the arrays of `MeshData.update`, right-handed. Plain black is left out."""
    geometry = mesh.data
    arrays = {
        "positions": geometry.positions * FLIP_Z,
        "normals": geometry.normals * FLIP_Z,
        "uvs": geometry.uvs,
    }
    if (geometry.colors != (0, 0, 0, 1)).any():
        arrays["colors"] = geometry.colors
    for name, buffer in mesh.buffers.items():
        if name in STANDARD_BUFFERS or name == STATIC_COLOR:
            continue
        attribute, (count, width) = attribute_name(name), buffer.values.shape
        if count != len(geometry.positions):
            reason, fix = "it is not one element for each vertex", "give it one for each"
        elif attribute in RESERVED:
            reason, fix = "the engine keeps that name for itself", "rename it"
        elif width not in (widths := WIDTHS.get(attribute, (1, 2, 3, 4))):
            reason, fix = f"it has {width} components", f"give it {widths[0]} to {widths[-1]}"
        else:
            arrays[attribute] = buffer.floats()
            continue
        message = f"buffer {name!r} reaches no shader: {reason}"
        report.warning(buffer.where, "ignored", message, fix=fix)
    return arrays


class DynamicMesh:
    """One `MeshData` with a part, still without a material, for each set of triangles."""

    def __init__(
        self,
        arrays: Mapping[str, Matrix],
        triangle_sets: Sequence[Indices],
        control: Control | None = None,
        tree: bsp.BspTree | None = None,
        *,
        by_centers: bool = False,
    ) -> None:
        """A sorted shape has one set. With a `tree`, the mesh is that tree's pieces."""
        self._control, self._tree, self._time = control, tree, -np.inf
        self._rest = {name: array.view() for name, array in arrays.items()} if control else {}
        for array in self._rest.values():
            array.flags.writeable = False
        interpolate = self._interpolate(arrays)
        self.mesh = MeshData(
            interpolate.pop("positions"),
            None if tree else np.concatenate(triangle_sets),
            normals=interpolate.pop("normals", None),
            uvs=interpolate.pop("uvs"),
            colors=interpolate.pop("colors", None),
            attributes=interpolate,
        )
        ends = np.cumsum([0, *map(len, triangle_sets)]).tolist()
        self.parts = [Part(self.mesh, triangles=run) for run in map(range, ends, ends[1:])]
        if tree or by_centers:
            order = tree.order if tree else partial(_order_by_centers, self.mesh)
            self.parts = [Part(self.mesh, order=order)]

    def animate(self, time: float) -> None:
        if self._control is not None and time != self._time:
            self._time = time
            changes = self._control(time, MappingProxyType(self._rest))
            if not isinstance(changes, Mapping):
                raise TypeError("an animation must return a dict, such as {'positions': ...}")
            known = (*self._rest, *KEYWORDS, "tint")
            for name in changes.keys() - known:
                raise ValueError(f"an animation cannot change {name!r}: {suggest(name, known)}")
            self.mesh.update(**self._interpolate(changes))

    def _interpolate(self, arrays: Mapping[str, ArrayLike]) -> dict[str, ArrayLike]:
        if self._tree is None:
            return dict(arrays)
        return {name: self._tree.interpolate(np.asarray(array)) for name, array in arrays.items()}


def _order_by_centers(mesh: MeshData, eye: Matrix) -> NDArray[np.uint32]:
    """Return the triangles, farthest centre first: for meshes that change shape."""
    offsets = mesh.positions[mesh.triangles].mean(axis=1) - eye[:3]
    return mesh.triangles[np.argsort(-np.einsum("ij,ij->i", offsets, offsets), kind="stable")]
