"""Draws all the sprites, text and tiles of a scene as instances of one quad, in one order."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, ClassVar

import numpy as np

from footlight.assets.library import Library
from footlight.assets.mesh import MeshData
from footlight.core._native import compare_fields
from footlight.core.diagnostics import Diagnostic
from footlight.core.fields import schema_of
from footlight.core.matrices import Matrix
from footlight.graphics2d.materials import Style, quad_material
from footlight.graphics2d.placement import GROUP, QUAD_FLOATS, place
from footlight.scene.render_data import InstanceRuns
from footlight.scene.renderables import Renderable
from footlight.scene.view import View
from footlight.scene.world import System, World

_SQUARE = MeshData(
    [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)],
    [0, 1, 2, 0, 2, 3],
    uvs=[(0, 1), (1, 1), (1, 0), (0, 0)],
)
ViewedQuads = Iterable[tuple[bytes, bytes, Matrix]]
"""Packed groups, their quads, and the top three rows of the world matrix that they share."""
COLOR, FRAME, SHAPE, EVERYTHING = 1, 2, 4, 255
"""The bits that say what a change of fields affects."""


class QuadSystem(System):
    on_demand = True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.by_view: dict[object, Callable[[View], ViewedQuads]] = {}
        """Sources of quads that depend on the view."""
        self._groups: dict[object, bytes] = {}
        self._quads: dict[object, bytes] = {}
        self._joined: tuple[bytes, bytes] | None = None
        self._styles: dict[object, Collection[Style]] = {}
        self._users = Counter[Style]()
        self._renderables: dict[Style, Renderable] = {}

    def woken(self) -> None:
        self.world.render.instance_runs[self] = self._runs

    def use_styles(self, owner: object, styles: Collection[Style]) -> list[int]:
        """Return the renderables of the styles, which an owner now uses in place of its last."""
        if styles != (old := self._styles.get(owner, ())):
            self._styles[owner], renderables = styles, self.world.renderables
            for style in styles:
                self._users[style] += 1
                if style not in self._renderables:
                    self._renderables[style] = renderables.acquire(
                        _SQUARE,
                        quad_material(style),
                        style.cast_shadows,
                        layer=style.layer,
                        batched=True,
                    )
            for style in old:
                self._users[style] -= 1
                if not self._users[style]:
                    renderables.release(self._renderables.pop(style))
                    del self._users[style]
        return [self._renderables[style].id for style in styles]

    def set(self, owner: object, groups: bytes | None, quads: bytes) -> None:
        """Replace an owner's quads, and unless they are None its packed groups."""
        if groups is not None:
            self._groups[owner] = groups
        self._quads[owner], self._joined = quads, None

    def remove(self, owner: object) -> None:
        self.use_styles(owner, ())
        for by_owner in self._groups, self._quads, self._styles, self.by_view:
            by_owner.pop(owner, None)
        self._joined = None

    def close(self) -> None:
        for owner in list(self._styles):
            self.remove(owner)
        self.world.render.instance_runs.pop(self, None)

    def _runs(self, view: View) -> InstanceRuns | None:
        if self._joined is None:
            self._joined = b"".join(self._groups.values()), b"".join(self._quads.values())
        viewed = [each for source in self.by_view.values() for each in source(view)]
        groups = np.frombuffer(b"".join([self._joined[0], *(each[0] for each in viewed)]), GROUP)
        if not len(groups):
            return None
        quads = np.frombuffer(
            b"".join([self._joined[1], *(each[1] for each in viewed)]), np.float32
        )
        keys, start = np.ascontiguousarray(groups["key"]), len(self._joined[0]) // GROUP.itemsize
        self.world.store.read("matrix", keys, matrices := np.empty((len(keys), 3, 4)))
        self.world.store.read("shown", keys, shown := np.empty(len(keys)))
        for packed, _, matrix in viewed:
            matrices[start : (start := start + len(packed) // GROUP.itemsize)] = matrix
        with np.errstate(all="ignore"):
            return place(groups, matrices, quads.reshape(-1, QUAD_FLOATS), shown == 1, view)


class FlatSystem(System):
    """The base of the systems that draw one component through `QuadSystem`."""

    components: ClassVar[tuple[type[Any]]]
    effects: ClassVar[Mapping[str, int]] = {}
    """What each field affects. Any other affects everything."""

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.table = world.table(self.components[0])
        self.dirty: dict[int, None] = {}
        """The rows whose quads `redraw` must make again."""
        self._faults: dict[int, list[Diagnostic]] = {}
        self._names = "where", *schema_of(self.components[0]).fields
        self._bits = bytes(self.effects.get(name, EVERYTHING) for name in self._names)
        self._seen: dict[int, list[object]] = {}
        self.table.changed.add(self._changed)
        for row in self.table.rows:
            self._changed(row)

    def refresh(self, row: int, component: Any, effects: int) -> None:
        """Take up an entity's new or changed component, or its reloaded assets."""

    def forget(self, row: int) -> None:
        """Drop all that was kept for an entity."""

    def redraw(self, row: int, quads: QuadSystem) -> None:
        """Give the quad system what an entity shows now."""

    def report(self, row: int, faults: list[Diagnostic]) -> None:
        """Replace the faults of an entity."""
        old = self._faults.pop(row, ())
        for fault in faults:
            self._faults.setdefault(row, []).append(fault)
            self.library.report.add_uncaptured(fault)
        self.library.report.retract(old)

    def prepare(self) -> None:
        if self.dirty:
            quads, dirty, self.dirty = self.world.system(QuadSystem), self.dirty, {}
            for row in dirty:
                self.redraw(row, quads)

    def reloaded(self) -> None:
        self._seen.clear()
        for row in self.table.rows:
            self._changed(row)

    def close(self) -> None:
        self.table.changed.remove(self._changed)
        for row in self.table.rows:
            self._remove(row)

    def _changed(self, row: int) -> None:
        if (component := self.table.rows.get(row)) is None:
            self._remove(row)
            return
        if (seen := self._seen.get(row)) is None:
            self._seen[row], effects = [getattr(component, it) for it in self._names], EVERYTHING
        elif not (effects := compare_fields(component.__dict__, self._names, seen, self._bits)):
            return
        self.dirty[row] = None
        self.refresh(row, component, effects)

    def _remove(self, row: int) -> None:
        self.forget(row)
        self.report(row, [])
        self.dirty.pop(row, None)
        self._seen.pop(row, None)
        self.world.render.extents.pop(row, None)
        if isinstance(quads := self.world.systems.get(QuadSystem), QuadSystem):
            quads.remove((self, row))
