"""What one decal leaves on one entity: patches of mesh, drawn as internal rows of that entity."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from footlight.assets.inline import Material
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.core.matrices import Matrix
from footlight.core.vectors import Color
from footlight.decals.components import DecalComponent
from footlight.decals.material import MESH_BIAS, TERRAIN_BIAS, decal_material
from footlight.decals.projection import Projection, TriangleIndex, overlapping
from footlight.scene.colliders import ChunkedCollider, Triangles
from footlight.scene.components import DEFAULT_LAYER
from footlight.scene.object_inputs import NO_INPUTS, InputLayout
from footlight.scene.renderables import Renderable
from footlight.scene.world import World

_LAYOUT = InputLayout((("moved", 4), ("outline", 1)))
_GROUND = MaterialAsset((Pass(Surface(roughness=0.9)),))
_IDENTITY = np.eye(4)


@dataclass(eq=False, slots=True)
class Patch:
    row: int
    renderable: Renderable
    palette_rows: list[int]
    """The rows of the receiver's pose that make up its own."""


@dataclass(eq=False, slots=True)
class Mark:
    receiver: int
    box: Matrix
    """The decal's box in the receiver's axes, as it was when the patches were cut."""
    reach: float
    moved: Matrix = field(default_factory=lambda: _IDENTITY)
    """From that box to the present one."""
    patches: list[Patch] = field(default_factory=list)

    @property
    def present_box(self) -> Matrix:
        return self.box if self.moved is _IDENTITY else self.box @ np.linalg.inv(self.moved)


def reaches(to_cut: Matrix) -> Matrix:
    """Return the `reach` that patches need for moved boxes, given the inverses of `Mark.moved`.

    It is infinite for a box that has tilted.
    """
    sizes = np.abs(to_cut[:, :3])
    tilted = sizes[:, 0, 1] + sizes[:, 2, 1] > 0.02 * to_cut[:, 1, 1]
    return np.where(tilted, np.inf, (sizes @ (0.5, 0.5, 0.5, 1)).max(axis=1) - 1e-4)


class Painter:
    """Makes, changes and removes the patches of marks."""

    def __init__(self, world: World) -> None:
        self._world, self._index = world, TriangleIndex()
        self._posed: dict[Patch, int] = {}
        """Those on models that can be animated, each with its receiver."""
        self.chunk = lru_cache(maxsize=32)(_chunk)

    def cut(self, mark: Mark, decal: DecalComponent) -> None:
        """Give a mark its patches, in place of those that it had."""
        world, patches = self._world, []
        mark.box, mark.moved = mark.present_box, _IDENTITY
        under = world.renderable(mark.receiver)
        layer = under.layer if under else DEFAULT_LAYER
        for model, material, palette_rows in self._pieces(mark, decal, under):
            renderable = world.renderables.acquire(
                model, material, False, _LAYOUT, where=decal.where, layer=layer
            )
            [row] = world.internal_rows.add(mark.receiver, renderable)
            patches.append(Patch(row, renderable, palette_rows))
            if palette_rows:
                self._posed[patches[-1]] = mark.receiver
        self.erase(mark)
        mark.patches = patches

    def style(self, mark: Mark, decal: DecalComponent, color: Color, shown: bool) -> None:
        world, outline = self._world, (float(decal.shape == "round"), decal.softness)
        inputs = {"moved": tuple(mark.moved.ravel().tolist()), "outline": outline}
        for patch in mark.patches:
            if not world.meshes.inputs.change(patch.row, inputs):
                world.meshes.inputs.set(patch.row, inputs, _LAYOUT, None)
            if world.store.renderable(patch.row) != (wanted := patch.renderable.id * shown):
                world.store.set_renderable(patch.row, wanted)
        self.tint(mark, color)

    def tint(self, mark: Mark, color: Color) -> None:
        for patch in mark.patches:
            self._world.store.set_color(patch.row, color)

    def erase(self, mark: Mark) -> None:
        world = self._world
        for patch in mark.patches:
            self._posed.pop(patch, None)
            world.render.poses.pop(patch.row, None)
            world.meshes.inputs.set(patch.row, {}, NO_INPUTS, None)
            world.internal_rows.remove([patch.row])
            world.renderables.release(patch.renderable, reusable=False)
        mark.patches = []

    def pose(self) -> None:
        """Give the patches on animated models the poses of those."""
        poses = self._world.render.poses
        for patch, receiver in self._posed.items():
            if receiver in poses:
                poses[patch.row] = poses[receiver][patch.palette_rows]
            else:
                poses.pop(patch.row, None)

    def _pieces(
        self, mark: Mark, decal: DecalComponent, under: Renderable | None
    ) -> Iterator[tuple[Model, MaterialAsset, list[int]]]:
        world, row = self._world, mark.receiver
        projection = Projection(mark.box, mark.reach, decal.max_angle, world.matrix(row))
        if under is None:
            if (ground := world.colliders.supplied.get(row)) is not None:
                near = overlapping(ground.bounds, mark.box, mark.reach).tolist()
                chunks = filter(None, (self.chunk(ground, index) for index in near))
                meshes = [(it.mesh, self._index.near(it, mark.box, mark.reach)) for it in chunks]
                if mesh := projection.onto(meshes, False, _IDENTITY):
                    yield Model((Part(mesh),)), decal_material(decal, _GROUND, TERRAIN_BIAS), []
            return
        model, pose, own = (
            under.model,
            world.render.poses.get(row),
            world.meshes.read(row, "material"),
        )
        for part, material in zip(model.parts, under.materials, strict=False):
            passes = material.every_pass()
            if part.mesh.primitive != "triangles" or material.follow_eye or not passes:
                continue
            if decal.projector and part.skin:
                continue
            two_sided = passes[0].state.cull == "none"
            if mesh := projection.onto_part(model, part, pose, self._index, two_sided):
                # A renderable's material may be another's that differs only in its values.
                lit_as = _lowered(own) if isinstance(own, Material) else material
                piece = replace(part, mesh=mesh, material=None, triangles=None, order=None)
                patch = Model((piece,), model.skeleton) if part.movable else Model((piece,))
                rows = _palette_rows(model, part, patch) if part.movable else []
                yield patch, decal_material(decal, lit_as, MESH_BIAS), rows


_lowered = lru_cache(maxsize=32)(Material.lower)


def _palette_rows(model: Model, part: Part, patch: Model) -> list[int]:
    rows = list(range(len(model.skeleton.joints)))
    if part.skin:
        rows += range(model.slots[part.skin], model.slots[part.skin] + len(part.skin.nodes))
    if part.mesh.morphs:
        rows += range(model.slots[part], model.slots[part] + patch.slots[None] - len(rows))
    return rows


def _chunk(ground: ChunkedCollider, index: int) -> Part | None:
    built = ground.build(index)
    return Part(MeshData(built.points, built.indices)) if isinstance(built, Triangles) else None
