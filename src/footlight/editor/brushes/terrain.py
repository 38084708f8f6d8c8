"""Sculpting and painting a terrain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from footlight.core.matrices import Matrix, affine_inverse, transform_points
from footlight.core.vectors import Numbers, Vec3
from footlight.editor.brushes.stroke import DabSpacing
from footlight.editor.handles import set_data
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError
from footlight.terrain import dabs
from footlight.terrain.brushes import Brush
from footlight.terrain.components import TerrainComponent
from footlight.terrain.ground import Ground
from footlight.terrain.system import TerrainSystem

SPACING = 0.2
"""Between dabs, in radii."""
DABS_PER_SECOND = 20.0
"""So that a brush that is held still goes on."""


@dataclass(frozen=True)
class TerrainBrush:
    mode: dabs.Sculpting | Literal["paint", "erase"] = "raise"
    radius: float = 10.0
    """In the world's units."""
    strength: float = 0.5
    hardness: float = 0.0
    """The part of the radius that has the full effect."""
    layer: int = 0
    """The one that it paints."""


class EditedTerrain:
    """An entity's terrain as it is now. Points are in the world."""

    def __init__(self, editor: Editor, id: int) -> None:
        world = editor.live.world
        if id not in editor.tree or not world.get(row := editor.live.row(id), TerrainComponent):
            raise CommandError(f"{editor.tree.label(id)} has no terrain")
        self.id, self.ground = id, world.system(TerrainSystem).ground(row)
        self.matrix = world.matrix(row)
        self.scales = np.maximum(np.linalg.norm(self.matrix[:3, :3], axis=0), 1e-9)

    @cached_property
    def inverse(self) -> Matrix:
        return affine_inverse(self.matrix)

    def raycast(self, start: Vec3, direction: Vec3) -> Vec3 | None:
        distance = self.ground.raycast(tuple(start), tuple(direction), self.matrix)
        return None if distance is None else start + direction * distance

    def ring(self, center: Vec3, radius: float) -> Matrix:
        """Return the points of a circle that lies on the ground."""
        angles, (x, _, z) = (
            np.linspace(0, 2 * np.pi, 65),
            transform_points(self.inverse, tuple(center)),
        )
        xs, zs = (
            x + np.cos(angles) * radius / self.scales[0],
            z + np.sin(angles) * radius / self.scales[2],
        )
        heights = self.ground.height(*self.ground.to_grid(xs, zs))
        return transform_points(self.matrix, np.column_stack([xs, heights, zs]))


class TerrainStroke:
    """`flatten` goes to the height at which the stroke begins."""

    def __init__(self, editor: Editor, id: int, brush: TerrainBrush) -> None:
        self._editor, self.id, self._brush = editor, id, brush
        terrain = EditedTerrain(editor, id)
        if brush.mode == "paint" and not 0 <= brush.layer < len(terrain.ground.layers):
            raise CommandError(f"The terrain has no layer {brush.layer}")
        self._radii = _radii(terrain.ground, brush, terrain.scales)
        self._spacing = DabSpacing(min(self._radii) * SPACING, DABS_PER_SECOND)
        self._level: float | None = None

    def move(self, to: Numbers, seconds: float = 0.0) -> None:
        """Go on to a point of the world, having taken so long."""
        terrain, brush = EditedTerrain(self._editor, self.id), self._brush
        ground, (x, _, z) = terrain.ground, transform_points(terrain.inverse, tuple(to)).tolist()
        if self._level is None:
            self._level = ground.height_of_one(*ground.to_grid(x, z))
        places = self._spacing.move((x, 0, z), seconds)
        each = [
            Brush(np.array([p.x]), np.array([p.z]), *self._radii, brush.hardness) for p in places
        ]
        if not each:
            return
        if brush.mode == "paint" or brush.mode == "erase":
            layer = brush.layer if brush.mode == "paint" else None
            name, data = "Paint", {"painted": dabs.paint(ground, each, layer, brush.strength)}
        else:
            patches = dabs.sculpt(ground, each, brush.mode, brush.strength, self._level)
            name, data = "Sculpt", {"sculpted": patches}
        set_data(self._editor, f"{name} Terrain", self.id, TerrainComponent.key, data, self)

    def lift(self) -> None:
        self._spacing.lift()


def terrains(editor: Editor) -> list[int]:
    """Return the selected terrains that are shown, or if there are none, all of them."""
    world = editor.live.world
    shown = (world.ids[row] for row in world.table(TerrainComponent).rows if world.store.shown(row))
    every = [id for id in shown if id in editor.tree]
    return [id for id in every if id in editor.selection] or every


def _radii(ground: Ground, brush: TerrainBrush, scales: Matrix) -> tuple[float, float]:
    """Return a brush's radii in a terrain's own axes, no smaller than reaches a sample."""
    down, across = ground.paint_scale if brush.mode in ("paint", "erase") else (1, 1)
    return (
        max(brush.radius / scales[0], ground.dx / across),
        max(brush.radius / scales[2], ground.dz / down),
    )
