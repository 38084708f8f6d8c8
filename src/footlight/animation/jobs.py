"""The system that starts the tweens and timers that are components."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from footlight.animation.components import Alarm, TweenComponent
from footlight.assets.library import Library
from footlight.core._native import Placed
from footlight.core.fields import Record
from footlight.core.vectors import WHITE, Color, Vec3
from footlight.scene.components import LightComponent, MeshComponent
from footlight.scene.world import SavedState, System, World
from footlight.timing.easing import EASINGS
from footlight.timing.scheduler import Job, Scheduler, Timer
from footlight.timing.tween import Tween

KINDS = (TweenComponent, Alarm)
TWEENED_FIELDS = ("position", "rotation", "scale", "color")


@dataclass(frozen=True)
class JobProgress(Record):
    seconds_left: float | None = None
    """Until it fires or starts: negative for a running tween, and None once it has finished."""
    position: Vec3 | None = None
    """This and the following fields are a tween's start values."""
    rotation: Vec3 | None = None
    scale: Vec3 | None = None
    color: Color | None = None


@dataclass(frozen=True)
class JobsState(SavedState):
    key = "timing"
    tween: JobProgress | None = None
    alarm: JobProgress | None = None


class TweenTarget(Placed):
    """What a `tween` component can animate: the transform, and the colour of a mesh or light."""

    world: World

    @property
    def color(self) -> Color:
        for kind in (MeshComponent, LightComponent):
            if (color := self.world.tables[kind].read(self._row, "color")) is not NotImplemented:
                return cast("Color", color)
        return WHITE

    @color.setter
    def color(self, color: Color) -> None:
        if not self.world.meshes.write(self._row, "color", color):
            self.world.tables[LightComponent].write(self._row, "color", color)


class ComponentJobs(System):
    """Runs before `Scheduler`. Setting a component restarts its job."""

    state, components = JobsState, KINDS

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._jobs: dict[tuple[Any, int], Job] = {}
        self._pending = {(kind, row): None for kind in KINDS for row in world.tables[kind].rows}
        for kind in KINDS:
            world.tables[kind].changed.add(partial(self._changed, kind), self)

    def update(self, dt: float) -> None:
        pending, self._pending = self._pending, {}
        for kind, row in pending:
            self.world.system(Scheduler).add(self._create(kind, row), row)

    def save_state(self) -> dict[int, JobsState]:
        by_row: dict[int, dict[str, Any]] = {}
        for (kind, row), job in self._jobs.items():
            progress = job.progress() if job.active else {}
            saved = JobProgress(progress.get("due"), **progress.get("from", {}))
            by_row.setdefault(row, {})[kind.key] = saved
        return {row: JobsState(**jobs) for row, jobs in by_row.items()}

    def load_state(self, states: Mapping[int, JobsState]) -> None:
        for kind, row in list(self._pending):
            if (saved := getattr(states.get(row), kind.key, None)) is None:
                continue
            del self._pending[kind, row]
            job = self._create(kind, row)
            if saved.seconds_left is None:
                job.cancel()
            else:
                progress = {"due": saved.seconds_left, "from": _tweened_values(saved)}
                job.resume(self.world.system(Scheduler), row, progress)

    def close(self) -> None:
        for kind in KINDS:
            self.world.tables[kind].changed.remove(self)

    def _changed(self, kind: Any, row: int) -> None:
        if (job := self._jobs.pop((kind, row), None)) is not None:
            job.cancel()
        self._pending[kind, row] = None
        if row not in self.world.tables[kind].rows:
            del self._pending[kind, row]

    def _create(self, kind: Any, row: int) -> Job:
        job = self._jobs[kind, row] = self._job_for(row, self.world.tables[kind].rows[row])
        job.scripted = False
        return job

    def _job_for(self, row: int, component: TweenComponent | Alarm) -> Job:
        world = self.world
        if isinstance(component, Alarm):
            return Timer(component.seconds, lambda: world.emit(row, "alarm"), component.loop)
        world.store.bind(target := TweenTarget(), row)
        target.world = world
        values, easing = _tweened_values(component), EASINGS[component.easing]
        timing = component.seconds, easing, component.delay, component.loop, component.yoyo
        return Tween(target, values, *timing).then(lambda: world.emit(row, "tween_end"))


def _tweened_values(record: TweenComponent | JobProgress) -> dict[str, Any]:
    return {name: value for name in TWEENED_FIELDS if (value := getattr(record, name)) is not None}
