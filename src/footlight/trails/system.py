"""The system that records each trail's path, and has them all drawn together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from footlight.assets.library import Library
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.scene.render_data import RUN, InstanceRuns
from footlight.scene.renderables import Renderable
from footlight.scene.view import View
from footlight.scene.world import ROOT, System, World
from footlight.trails.components import LingeringTrail, TrailComponent, TrailState
from footlight.trails.material import SEGMENT, trail_material
from footlight.trails.path import JOINED, POSITION, TIME, WIDTH, Path
from footlight.trails.ribbons import Curves, Ribbons, over_life, smooth


@dataclass(eq=False, slots=True)
class _Entry:
    row: int
    """ROOT once its entity is gone."""
    trail: TrailComponent
    renderable: Renderable
    table: Matrix
    """What `over_life` gives."""
    path: Path = field(default_factory=Path)


class TrailSystem(System):
    state, components = TrailState, (TrailComponent,)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table = world.table(TrailComponent)
        self._entries: dict[int, _Entry] = {}
        self._lingering: list[_Entry] = []
        self._time = 0.0
        self._table.changed.add(self._changed)
        for row in self._table.rows:
            self._changed(row)

    def woken(self) -> None:
        self.world.destroying.add(self._destroying)

    def clear(self, row: int) -> None:
        self._entries[row].path = Path()

    def strips(self, row: int) -> list[Matrix]:
        nodes, _, starts = self._curves([self._entries[row]])
        runs = np.split(starts, np.flatnonzero(np.diff(starts) > 1) + 1)
        return [nodes[POSITION, run[0] : run[-1] + 2].T.copy() for run in runs if len(run)]

    def toggled(self, row: int) -> None:
        if row in self._entries:
            self.clear(row)

    def before_steps(self) -> None:
        """Start each new trail where its entity was placed, before this frame moves that."""
        for entry in self._entries.values():
            if entry.path.interrupted:
                self._sample(entry, self._time)

    def update(self, dt: float) -> None:
        if not dt:
            return
        self._time += dt
        for entry in self._entries.values():
            self._sample(entry, self._time)
        for entry in (*self._entries.values(), *self._lingering):
            entry.path.expire(self._time - entry.trail.lifetime)
        self._keep_lingering([entry for entry in self._lingering if entry.path.values])

    def prepare(self) -> None:
        shown = self.world.store.shown
        entries = [e for e in self._entries.values() if e.path.values and shown(e.row)]
        entries += self._lingering
        self.world.render.instance_runs.pop(self, None)
        if not entries or not len((curves := self._curves(entries)).starts):
            return
        ribbons = Ribbons(curves, [e.trail for e in entries], [e.table for e in entries])
        runs = np.zeros(len(entries), RUN)
        runs["row"], runs["renderable"] = np.array([(e.row, e.renderable.id) for e in entries]).T
        runs["first"], runs["count"] = np.cumsum(ribbons.counts) - ribbons.counts, ribbons.counts
        runs = runs[ribbons.counts > 0]

        def for_view(view: View) -> InstanceRuns:
            instances = ribbons.instances(view)
            middles = instances[runs["first"] + runs["count"] // 2, 3:12:4]
            parallel = view.camera.size is not None
            runs["depth"] = middles @ view.forward if parallel else np.linalg.norm(middles, axis=1)
            return InstanceRuns(instances, view.eye, runs)

        self.world.render.instance_runs[self] = for_view

    def save_state(self) -> Mapping[int, TrailState]:
        def points(entry: _Entry) -> tuple[float, ...]:
            return _shifted(entry.path.values, -self._time)

        states = {row: TrailState(points(entry)) for row, entry in self._entries.items()}
        if lingering := tuple(LingeringTrail(e.trail, points(e)) for e in self._lingering):
            states[ROOT] = TrailState(lingering=lingering)
        return states

    def load_state(self, states: Mapping[int, TrailState]) -> None:
        self._time = 0.0
        for row, entry in self._entries.items():
            entry.path = Path(states.get(row, TrailState()).points)
            # A path that had stopped has no point from the time of the save.
            if entry.trail.emitting and entry.path.values and not entry.path.values[TIME - WIDTH]:
                entry.path.resume()
        self._keep_lingering([])
        for saved in states.get(ROOT, TrailState()).lingering:
            self._lingering.append(self._entry(ROOT, saved.trail, Path(saved.points)))

    def close(self) -> None:
        self._table.changed.remove(self._changed)
        self.world.destroying.remove(self._destroying)
        self.world.render.instance_runs.pop(self, None)
        self._lingering += self._entries.values()
        self._entries.clear()
        self._keep_lingering([])

    def _entry(self, row: int, trail: TrailComponent, path: Path) -> _Entry:
        renderable = self.world.renderables.acquire(
            SEGMENT,
            trail_material(trail),
            False,
            where=trail.where,
            layer=trail.layer,
            batched=True,
        )
        table = over_life(trail.width, trail.color, trail.opacity)
        return _Entry(row, trail, renderable, table, path)

    def _changed(self, row: int) -> None:
        old, trail = self._entries.get(row), self._table.get(row)
        if trail is None:
            self._entries.pop(row, None)
        else:
            entry = self._entries[row] = self._entry(row, trail, old.path if old else Path())
            if not trail.emitting:
                entry.path.interrupt()
        if old is not None:
            self.world.renderables.release(old.renderable)

    def _destroying(self, row: int) -> None:
        entry = self._entries.get(row)
        if entry and entry.trail.linger and entry.path.values and self.world.store.shown(row):
            # It may have moved in this frame, which this system has yet to see.
            if (head := self._head(entry)) is not None:
                entry.path.values.extend(head)
            self._lingering.append(self._entry(ROOT, entry.trail, Path(entry.path.values)))

    def _keep_lingering(self, kept: list[_Entry]) -> None:
        if len(kept) < len(self._lingering):
            for entry in set(self._lingering).difference(kept):
                self.world.renderables.release(entry.renderable)
            self._lingering = kept

    def _place(self, row: int) -> tuple[Vec3, Vec3]:
        matrix = self.world.store.matrix(row)
        return Vec3(*matrix[3::4]), Vec3(*matrix[1::4]).normalized()

    def _sample(self, entry: _Entry, time: float) -> None:
        trail = entry.trail
        if trail.emitting and entry.row not in self.world.disabled:
            entry.path.add(*self._place(entry.row), time, trail.lifetime, trail.teleport_distance)

    def _head(self, entry: _Entry) -> tuple[float, ...] | None:
        if not entry.row:
            return None
        head = entry.path.head(
            *self._place(entry.row), self.world.runtime.dt, entry.trail.teleport_distance
        )
        return head and head.values()

    def _curves(self, entries: list[_Entry]) -> Curves:
        paths = [entry.path.values[:] for entry in entries]
        for entry, path in zip(entries, paths, strict=True):
            path.extend(self._head(entry) or ())
            if path:
                path[JOINED] = False
        points = np.frombuffer(b"".join(paths)).reshape(-1, WIDTH).T.copy()
        owners = np.repeat(np.arange(len(paths)), [len(path) // WIDTH for path in paths])
        lifetimes = np.array([entry.trail.lifetime for entry in entries])
        points[TIME] = (self._time - points[TIME]) / lifetimes[owners]
        return smooth(points, owners)


def _shifted(values: Sequence[float], seconds: float) -> tuple[float, ...]:
    points = np.array(values).reshape(-1, WIDTH)
    points[:, TIME] += seconds
    return tuple(points.ravel().tolist())
