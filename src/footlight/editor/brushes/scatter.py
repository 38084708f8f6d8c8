"""Scattering copies of a model or a prefab over meshes and terrain, as entities."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from random import Random

import numpy as np

from footlight.assets.model import Model
from footlight.assets.prefab import Node, Prefab
from footlight.core.vectors import Numbers, Quat, Vec3
from footlight.editor.brushes.stroke import DabSpacing
from footlight.editor.edits import Edit, Insert, Remove
from footlight.editor.references import name_for
from footlight.editor.session import Editor
from footlight.editor.surfaces import Surfaces
from footlight.editor.tree import TOP, CommandError
from footlight.scene.components import MeshComponent, PrefabComponent

UP = Vec3(0, 1, 0)
GROUP = "Scattered "
"""The copies are the children of top entities whose names begin so."""
SPACING = 0.25
"""Between dabs, in radii."""
MAX_PER_DAB = 2000
Cell = tuple[int, int]


@dataclass(frozen=True)
class ScatterBrush:
    source: str = "builtin:pine"
    kind: type = Model
    """`Model` or `Prefab`."""
    radius: float = 10.0
    density: float = 0.05
    """Copies to a square unit."""
    scale: tuple[float, float] = 0.8, 1.25
    turn: float = 180.0
    """Each is turned about its Y by up to so many degrees, either way."""
    lean: float = 0.0
    """0 stands upright, and 1 leans with the ground."""
    seed: int = 0
    erase: bool = False
    """Whether it removes the scattered copies of `source`."""


def groups(editor: Editor) -> list[int]:
    tree = editor.tree
    return [id for id in tree.children(TOP) if tree.name(id).startswith(GROUP)]


def ground_of(editor: Editor) -> Surfaces:
    """Return the surfaces that can be scattered on, which are not those that have been."""
    surfaces, live = Surfaces(editor.engine.scene), editor.live
    for id in groups(editor):
        surfaces.ignore(live.world.store.descendants(live.row(id)))
    return surfaces


def ground_near(surfaces: Surfaces, x: float, y: float, z: float, reach: float) -> float | None:
    """Return the height of a surface within reach of a point: a room's floor, and not its roof."""
    found = (surfaces.floor((x, y + rise, z)) for rise in (0.01, reach))
    near = [height for height in found if height is not None and abs(height - y) <= reach]
    return min(near, key=lambda height: abs(height - y), default=None)


def _covers(offset: Vec3, radius: float) -> bool:
    return max(math.hypot(offset.x, offset.z), abs(offset.y)) <= radius


class ScatterStroke:
    """The seed gives each square of a grid one place, so a second stroke fills only the gaps."""

    def __init__(self, editor: Editor, brush: ScatterBrush) -> None:
        if not brush.erase and math.pi * brush.radius**2 * brush.density > MAX_PER_DAB:
            raise CommandError(
                f"The brush would hold over {MAX_PER_DAB:,} copies: lower its size or density. "
                "For grass, use the terrain's own Scatter"
            )
        if brush.kind is Prefab and brush.source == editor.name:
            raise CommandError("A scene cannot contain itself")
        self._editor, self._brush, self._surfaces = editor, brush, ground_of(editor)
        self._spacing, self._side = DabSpacing(brush.radius * SPACING), brush.density**-0.5
        self._name = name_for(brush.source)
        self._component = PrefabComponent if brush.kind is Prefab else MeshComponent
        self._lift = 0.0 if brush.erase else self._underside()
        self._copies = dict(self._existing())
        """Those there were at the start, with their places in the world."""
        self._taken: dict[Cell, list[float]] = {}
        """The heights of the copies in each square."""
        for x, y, z in self._copies.values():
            self._taken.setdefault((int(x // self._side), int(z // self._side)), []).append(y)
        world, tree = editor.live.world, editor.tree
        own = (id for id in groups(editor) if tree.name(id) == GROUP + self._name)
        unmoved = (id for id in own if (world.matrix(world.rows[id]) == np.eye(4)).all())
        self._group = next(unmoved, TOP)
        if brush.erase:  # A change of the selection would split the step.
            editor.select(id for id in editor.selection if id not in self._copies)

    def move(self, to: Numbers, seconds: float = 0.0) -> None:
        """Go on to a point of the world. Time makes no difference to it."""
        dabs, brush = self._spacing.move(to), self._brush
        edits = self._erased(dabs) if brush.erase else self._added(dabs)
        self._editor.do(f"{'Erase' if brush.erase else 'Scatter'} {self._name}", edits, merge=self)

    def lift(self) -> None:
        self._spacing.lift()

    def _existing(self) -> Iterator[tuple[int, Vec3]]:
        tree, world = self._editor.tree, self._editor.live.world
        for id in (id for group in groups(self._editor) for id in tree.children(group)):
            shown = world.get(row := world.rows[id], self._component)
            if getattr(shown, "source", None) == self._brush.source:
                yield id, Vec3(*world.store.matrix(row)[3::4])

    def _underside(self) -> float:
        """Return how far to raise a model whose origin is its middle. Roots stay buried."""
        brush, library = self._brush, self._editor.library
        if (asset := library.handle(brush.kind, brush.source).value) is None:
            raise CommandError(f"{brush.source} cannot be read: choose something else to scatter")
        box = asset.bounds() if isinstance(asset, Model) else None
        return 0.0 if box is None or -box[0][1] < 0.8 * box[1][1] else float(-box[0][1])

    def _erased(self, dabs: list[Vec3]) -> list[Edit]:
        radius, copies = self._brush.radius, self._copies
        gone = {id: None for dab in dabs for id, at in copies.items() if _covers(at - dab, radius)}
        for id in gone:
            del copies[id]
        return [Remove(id) for id in gone]

    def _added(self, dabs: list[Vec3]) -> list[Edit]:
        tree, edits = self._editor.tree, list[Edit]()
        if not (nodes := [node for dab in dabs for node in self._nodes(dab)]):
            return edits
        if self._group == TOP or self._group not in tree:
            group = Node(GROUP + self._name, {"transform": {}}, tuple(nodes), tree.new_id())
            self._group = group.id or TOP
            return [Insert(group, TOP, len(tree.children(TOP)))]
        first = len(tree.children(self._group))
        return [Insert(node, self._group, index) for index, node in enumerate(nodes, first)]

    def _nodes(self, dab: Vec3) -> Iterator[Node]:
        brush, side = self._brush, self._side
        spans = (
            range(int((at - brush.radius) // side), int((at + brush.radius) // side) + 1)
            for at in (dab.x, dab.z)
        )
        for column, row in product(*spans):
            if any(abs(y - dab.y) <= brush.radius for y in self._taken.get((column, row), ())):
                continue
            random = Random(f"{brush.seed} {brush.source} {column} {row}")
            x, z = ((at + random.uniform(0.1, 0.9)) * side for at in (column, row))
            within = math.hypot(x - dab.x, z - dab.z) <= brush.radius
            if within and (y := ground_near(self._surfaces, x, dab.y, z, brush.radius)) is not None:
                self._taken.setdefault((column, row), []).append(y)
                yield self._node(Vec3(x, y, z), random)

    def _node(self, foot: Vec3, random: Random) -> Node:
        brush = self._brush
        scale, turn = round(random.uniform(*brush.scale), 3), random.uniform(-1, 1) * brush.turn
        up, angles = UP, Vec3(0, turn, 0)
        if brush.lean:
            up = UP.lerp(self._normal(foot), brush.lean).normalized()
            tilt = math.degrees(math.acos(min(up.y, 1)))
            if tilt > 0.01:
                angles = (Quat.about(UP.cross(up), tilt) * Quat.from_euler(0, turn)).euler()
        transform = {
            "position": [round(n, 3) + 0.0 for n in foot + up * (self._lift * scale)],
            "rotation": [round(n, 1) + 0.0 for n in angles],
            "scale": scale,
        }
        components = {"transform": transform, self._component.key: brush.source}
        return Node(self._name, components, (), self._editor.tree.new_id())

    def _normal(self, foot: Vec3) -> Vec3:
        step = 0.05
        heights = (self._surfaces.floor(foot + (x, 4 * step, z)) for x, z in ((step, 0), (0, step)))
        # Beyond a ledge it counts as level.
        x, z = (0 if h is None or abs(h - foot.y) > 4 * step else foot.y - h for h in heights)
        return Vec3(x, step, z).normalized()
