"""Lowering objects to models. Equal objects share a model, and so are instanced."""

from collections.abc import Callable, Hashable, Iterable, MutableMapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.texture import Texture
from footlight.core.matrices import Matrix
from footlight.formats.crystal import bsp
from footlight.formats.crystal.buffers import padded
from footlight.formats.crystal.definitions import (
    COPY,
    ZERO,
    DrawOptions,
    Indices,
    MeshWrapper,
    SectorLight,
    Triple,
)
from footlight.formats.crystal.lighting import LIGHT_SCALE, Placed, SectorLighting
from footlight.formats.crystal.materials import (
    LightingCase,
    MaterialVariant,
    load_texture,
    lower_material,
)
from footlight.formats.crystal.playback import AnimControlPlayer, Control
from footlight.formats.crystal.shapes import (
    LIGHTMAP_BUFFER,
    STATIC_COLOR,
    DynamicMesh,
    vertex_arrays,
)
from footlight.formats.crystal.source import MAX_NUMBER
from footlight.formats.crystal.world import LinkedWorld, MaterialSpec

T = TypeVar("T")
Subsets = list[Indices | None]
"""The triangle numbers of each submesh; None is all."""
CHANNELS = 4


@dataclass(frozen=True, eq=False)
class BakedLight:
    """Precomputed light at each vertex: the static lights' sum, and each channel's factor."""

    color: Matrix
    weights: Matrix | None = None


def channels(lights: Sequence[SectorLight]) -> list[int]:
    """Return each light's bake channel, from 1, or 0 if its colour is baked in."""
    numbers = np.cumsum([light.dynamic for light in lights], dtype=int).tolist()
    return [n * (light.dynamic and n <= CHANNELS) for light, n in zip(lights, numbers, strict=True)]


def precompute(
    lighting: SectorLighting, receivers: Sequence[Placed], numbers: Sequence[int]
) -> list[BakedLight]:
    """Return each receiver's light. `numbers` has the bake channel of each light."""
    counts = [len(mesh.data.positions) for mesh, _ in receivers]
    bakes = [
        BakedLight(np.zeros((n, 3)), np.zeros((n, CHANNELS)) if any(numbers) else None)
        for n in counts
    ]
    for channel, (light, pieces) in zip(numbers, lighting.light_factors(receivers), strict=False):
        for result, piece in zip(bakes, pieces, strict=True):
            if channel and result.weights is not None:
                result.weights[:, channel - 1] = piece
            elif piece.any():
                result.color[:] += np.outer(piece, LIGHT_SCALE * np.array(light.color))
    return bakes


def sections(mesh: MeshWrapper) -> list[tuple[str, DrawOptions, Indices | None]]:
    """Return the name, merged options and triangle numbers (None: all) of each submesh."""
    named = [(s.name or "", s.options.over(mesh.options), s.triangles) for s in mesh.submeshes]
    return named or [("", mesh.options, None)]


class ModelBuilder:
    """Builds the models of one world."""

    def __init__(
        self,
        library: Library,
        world: LinkedWorld,
        shapes: MutableMapping[Hashable, DynamicMesh] | None = None,
    ) -> None:
        """`shapes` is a cache of meshes that several builders may share."""
        self.library, self.world = library, world
        self._shapes = {} if shapes is None else shapes
        self._made: dict[Hashable, Any] = {}

    def needs_bake(self, mesh: MeshWrapper) -> bool:
        cases = (self._lighting(mesh, options, baked=True)[0] for _, options, _ in sections(mesh))
        return "baked" in cases

    def model(
        self,
        mesh: MeshWrapper,
        baked: BakedLight | None = None,
        ambient: Triple = ZERO,
        zone: int = 0,
        control: Control | None = None,
    ) -> Model:
        """Return an object's model. `control` plays in place of its own animation."""
        parts, shapes = [], []
        listed = sections(mesh)
        every = [triangles for _, _, triangles in listed]
        for index, (name, options, _) in enumerate(listed):
            case, colors, lightmap = self._lighting(mesh, options, baked=baked is not None)
            if self._is_one_of_many_walls(options):
                options = replace(options, depth="zuse")
            if colors == "fallback":
                options = replace(options, color=ZERO)
            variant = MaterialVariant.of(options, case, ambient, zone)
            vertices = _Vertices(mesh, colors, baked if case == "baked" else None, control)
            sort = bool(options.back2front)
            numbers = every[index : index + 1] if sort else every
            key = vertices.key(), index if sort else None, mesh.submeshes
            shape = self._once(key, partial(self._shape, vertices, numbers, sort))
            part = shape.parts[0 if sort else index]
            if part.triangles is None or part.triangles:
                material = self._material(options, variant, lightmap)
                parts.append(replace(part, material=material, name=name, where=mesh.where))
                shapes.append(shape)
        moving = control or (mesh.animation and mesh.animation.run)
        animate = chain_animations(s.animate for s in dict.fromkeys(shapes)) if moving else None
        same = tuple((part.mesh, part.triangles, part.material) for part in parts)
        return self._once(same, lambda: Model(tuple(parts), animate=animate))

    def _is_one_of_many_walls(self, options: DrawOptions) -> bool:
        """Walls need no depth test behind portals, but here all sectors are drawn at once."""
        backdrop = options.camera or options.priority in ("init", "sky", "sky2")
        return options.depth == "zfill" and not backdrop and len(self.world.sectors) > 1

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]  # type: ignore[no-any-return]

    def _material_spec(self, options: DrawOptions) -> MaterialSpec | MaterialAsset | None:
        return self.world.materials.get(options.material.text) if options.material else None

    def _lighting(
        self, mesh: MeshWrapper, options: DrawOptions, *, baked: bool
    ) -> tuple[LightingCase, str, Texture | None]:
        """Return the lighting case, where the vertices' colours come from, and the lightmap."""
        spec = self._material_spec(options)
        if isinstance(spec, MaterialAsset):
            return "dynamic", "foreign", None
        if spec and spec.fullbright:
            return "manual", "own", None
        if options.lightmap:
            definition = self.world.lightmaps.get(options.lightmap.text)
            found = definition and load_texture(self.library, definition)
            if found and LIGHTMAP_BUFFER in mesh.buffers:
                return "manual", "own", found[0]
            if found:
                message = f"{mesh.name!r} has a lightmap but no coordinates for it"
                fix = f'add <renderbuffer name="{LIGHTMAP_BUFFER}">'
                self.library.report.warning(options.lightmap.where, "missing-key", message, fix=fix)
        if STATIC_COLOR in mesh.buffers and mesh.buffers[STATIC_COLOR].per_vertex:
            return "manual", "static", None
        if options.lightmap:
            # The lightmap held the sector's lights; without it the object would be black.
            return "baked" if baked else "dynamic", "fallback", None
        if options.manualcolors:
            return "manual", "own", None
        if not options.lighting:
            return "unlit", "own", None
        return "baked" if options.localshadows and baked else "dynamic", "own", None

    def _material(
        self, options: DrawOptions, variant: MaterialVariant, lightmap: Texture | None
    ) -> MaterialAsset | str:
        spec = self._material_spec(options)
        if options.material and spec is None:
            return variant.asset_name(options.material)
        if options.material and isinstance(spec, MaterialAsset):
            own_blend = options.mixmode != COPY and not spec.passes
            if options.lightmap or own_blend:
                what = "mixmode" if own_blend else "lightmap"
                message = f"the {what} is ignored: material {options.material.text!r} sets its own"
                fix = "set it in that material, or name one from <materials>"
                self.library.report.warning(options.material.where, "ignored", message, fix=fix)
        make = partial(lower_material, self.library, spec, variant, lightmap)
        return self._once((id(spec), variant, lightmap), make)

    def _shape(self, vertices: "_Vertices", numbers: Subsets, sort: bool) -> DynamicMesh:
        key = (vertices.key(), sort, *(None if n is None else n.tobytes() for n in numbers))
        shape = self._shapes.get(key) or self._new_shape(vertices, numbers, sort)
        self._shapes[key] = shape
        return shape

    def _new_shape(self, vertices: "_Vertices", numbers: Subsets, sort: bool) -> DynamicMesh:
        mesh, control = vertices.mesh, vertices.control
        arrays = vertices.colored(vertex_arrays(mesh, self.library.report))
        every = mesh.data.triangles[:, ::-1]
        sets = [every if chosen is None else every[chosen] for chosen in numbers]
        deforms = control is not None
        if control is None and mesh.animation and mesh.animation.run:
            control = player = AnimControlPlayer(mesh.animation)
            deforms = player.moves
        sort = sort and bool(len(sets[0]))
        try:
            tree = bsp.build_tree(arrays["positions"], sets[0]) if sort and not deforms else None
        except bsp.TooManySplitsError:
            message = f"the triangles of {mesh.name!r} cross too often to be sorted exactly"
            fix = "split the mesh; until then its triangles are sorted by their centres"
            self.library.report.warning(mesh.where, "limit", message, fix=fix)
            tree = None
        return DynamicMesh(arrays, sets, control, tree, by_centers=sort)


@dataclass(frozen=True, slots=True)
class _Vertices:
    """What a shape's vertices are made from."""

    mesh: MeshWrapper
    colors: str
    baked: BakedLight | None
    control: Control | None

    def key(self) -> Hashable:
        mesh, sources = self.mesh, tuple(self.mesh.buffers.values())
        return mesh.geometry, sources, mesh.animation, self.colors, self.baked, id(self.control)

    def colored(self, arrays: dict[str, Matrix]) -> dict[str, Matrix]:
        if self.colors == "foreign" and not arrays["normals"].any():
            del arrays["normals"]
        if self.colors not in ("static", "fallback") and self.baked is None:
            return arrays
        colors = self.mesh.data.colors.copy()
        if self.colors == "static":
            static = self.mesh.buffers[STATIC_COLOR].floats(normalise=True)
            colors[:, :3] = 2 * padded(static, ZERO)
        elif self.colors == "fallback":
            colors[:, :3] = 0
        if self.baked:
            colors[:, :3] += self.baked.color
            if self.baked.weights is not None:
                arrays["light_weights"] = self.baked.weights
        return arrays | {"colors": np.clip(colors, -MAX_NUMBER, MAX_NUMBER)}


def chain_animations(calls: Iterable[Callable[[float], None]]) -> Callable[[float], None]:
    """Return one `Model.animate` that calls several."""
    kept = tuple(calls)

    def animate(time: float) -> None:
        for call in kept:
            call(time)

    return animate
