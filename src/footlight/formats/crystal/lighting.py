"""Genmesh's vertex lighting on the CPU: what is precomputed, and what `inspect` prints."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from footlight.core.matrices import Matrix, transform_points
from footlight.formats.crystal.definitions import ZERO, MeshWrapper, SectorLight
from footlight.formats.crystal.occlusion import Occluders

LIGHT_SCALE = 2.0
LIGHT_LIMIT = 2.0
NEAR = 0.001

Placed = tuple[MeshWrapper, Matrix]
"""An object that has geometry, and its transform to the world."""


def light_factor(light: SectorLight, center: Matrix, points: Matrix, normals: Matrix) -> Matrix:
    """Return attenuation × cosine for a light at `center`, in the space of the points."""
    toward = center - points
    distance = np.sqrt(np.einsum("ij,ij->i", toward, toward))
    facing = np.einsum("ij,ij->i", np.broadcast_to(toward, normals.shape), normals)
    cosine = np.where(distance < NEAR, 1, np.clip(facing / np.maximum(distance, NEAR), 0, 1))
    if light.attenuation == "linear":
        strength = np.maximum(1 - distance / max(light.radius, 1e-30), 0)
    elif light.attenuation == "smooth":  # The engine's own, for lights baked from Python.
        strength = (1 - (distance / max(light.radius, 1e-30)) ** 2) ** 2
    else:
        constant, linear, quadratic = light.terms
        strength = 1 / np.maximum(constant + (linear + quadratic * distance) * distance, 1e-12)
    return np.asarray(np.where(distance < light.influence, strength, 0) * cosine)


class SectorLighting:
    """The lights and the shadow casters of one sector."""

    def __init__(self, lights: Sequence[SectorLight], objects: Iterable[Placed]) -> None:
        self.lights = lights
        self._objects = list(objects)

    def light_factors(
        self, receivers: Sequence[Placed]
    ) -> Iterator[tuple[SectorLight, list[Matrix]]]:
        """Yield each light with its shadowed `light_factor` at the vertices of each receiver."""
        if not receivers:
            return
        shapes = [mesh.data for mesh, _ in receivers]
        inverses = np.linalg.pinv([matrix for _, matrix in receivers])
        points = np.vstack([transform_points(m, mesh.data.positions) for mesh, m in receivers])
        ends = np.cumsum([len(shape.positions) for shape in shapes])
        bounds = [_bounds(shape.positions) for shape in shapes]
        for light in self.lights:
            values = np.zeros(len(points))
            pieces = np.split(values, ends[:-1])
            centers = (inverses @ (*light.center, 1.0))[:, :3]
            for piece, shape, center, box in zip(pieces, shapes, centers, bounds, strict=True):
                if math.dist(center, np.clip(center, *box)) < light.influence:
                    piece[:] = light_factor(light, center, shape.positions, shape.normals)
            lit = np.flatnonzero(values)
            if len(lit):
                values[lit[self._occluders.occluded(np.array(light.center), points[lit])]] = 0
            yield light, pieces

    def colors(self, objects: Sequence[Placed], ambient: Sequence[float]) -> list[Matrix]:
        """Return the RGB of each object's vertices, by whichever lighting case it falls under."""
        sums = [np.zeros((len(mesh.data.positions), 3)) for mesh, _ in objects]
        static = [index for index, (mesh, _) in enumerate(objects) if mesh.options.localshadows]
        for light, pieces in self.light_factors([objects[index] for index in static]):
            for index, piece in zip(static, pieces, strict=True):
                sums[index] += np.outer(piece, light.color)
        colors = []
        for (mesh, matrix), total in zip(objects, sums, strict=True):
            options, shape = mesh.options, mesh.data
            inverse = np.linalg.pinv(matrix)
            for light in () if options.localshadows else self.lights:
                center = transform_points(inverse, light.center)
                total += np.outer(
                    light_factor(light, center, np.zeros((1, 3)), shape.normals), light.color
                )
            color = shape.colors[:, :3]
            if not options.manualcolors:
                light_sum = LIGHT_SCALE * total + np.asarray(ambient) if options.lighting else 0
                color = np.minimum(color + (options.color or ZERO) + light_sum, LIGHT_LIMIT)
            colors.append(color)
        return colors

    @cached_property
    def _occluders(self) -> Occluders:
        blocks = [np.empty((0, 3, 3))]
        for mesh, matrix in self._objects:
            if not mesh.options.noshadows:
                shape = mesh.data
                winding = -1 if np.linalg.det(matrix) < 0 else 1
                blocks.append(
                    transform_points(matrix, shape.positions)[shape.triangles[:, ::winding]]
                )
        return Occluders(np.concatenate(blocks))


def _bounds(points: Matrix) -> tuple[Matrix, Matrix]:
    return points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf)
