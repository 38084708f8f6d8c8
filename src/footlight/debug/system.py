"""The system that keeps what was drawn for as long as it is to show."""

import math
from dataclasses import dataclass
from functools import partial

from footlight.assets.library import Library
from footlight.core.matrices import Floats
from footlight.core.vectors import Vec3
from footlight.debug.colliders import collider_lines, sync_colliders
from footlight.debug.labels import Label, LabelPainter
from footlight.debug.lines import UNIT_LINE, Lines, line_instances, line_material
from footlight.scene.render_data import InstanceBatch, Overlay
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.view import View
from footlight.scene.world import ROOT, System, World


@dataclass(slots=True)
class _Item:
    what: Lines | Label
    frame: int
    """The frame that it is for; between two frames, that is the next."""
    until: float
    fixed: bool
    """Whether a fixed step drew it. It then lasts until the next, which a frame may not have."""


class DebugSystem(System):
    on_demand = while_paused = True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.colliders = False
        self._items: list[_Item] = []
        self._eye = Vec3()
        self._painter: LabelPainter | None = None

    def add(self, what: Lines | Label, seconds: float) -> None:
        if not 0 <= seconds <= math.inf:
            raise ValueError(f"seconds needs a number from 0 up, not {seconds!r}")
        runtime, fixed = self.world.runtime, bool(self.world.schedule.stepping)
        self._items.append(_Item(what, runtime.frame, runtime.time + seconds, fixed))

    def clear(self) -> None:
        self._items = []

    def show_colliders(self, shown: bool) -> None:
        self.colliders = shown
        self.update(0.0)

    def lines(self) -> list[Lines]:
        drawn = [item.what for item in self._items if isinstance(item.what, Lines)]
        return drawn + (collider_lines(self.world) if self.colliders else [])

    def before_steps(self) -> None:
        runtime = self.world.runtime
        steps = runtime.accumulator > STEP_SECONDS * (1 - 1e-6)
        self._items = [
            item
            for item in self._items
            if item.frame == runtime.frame
            or item.until > runtime.time + 1e-6
            or (item.fixed and not steps)
        ]

    def update(self, dt: float) -> None:
        if self.colliders:  # Here, so that whether a frame is drawn changes nothing in the game.
            sync_colliders(self.world)

    def prepare(self) -> None:
        lines, render = self.lines(), self.world.render
        for on_top in False, True:
            self._set_lines(on_top, [each for each in lines if each.on_top == on_top])
        render.overlays.pop(self, None)
        if labels := [item.what for item in self._items if isinstance(item.what, Label)]:
            render.overlays[self] = partial(self._overlays, labels)
        for item in self._items:
            item.frame = -1

    def close(self) -> None:
        self._items, self.colliders = [], False
        self.prepare()

    def _set_lines(self, on_top: bool, lines: list[Lines]) -> None:
        batches, renderables = self.world.render.instance_batches, self.world.renderables
        old = batches.pop((self, on_top), None)
        if lines:
            renderable = renderables.acquire(UNIT_LINE, line_material(on_top), False, batched=True)
            instances = partial(self._instances, lines)
            batches[self, on_top] = InstanceBatch(ROOT, renderable, instances, lambda: self._eye)
        if old is not None:
            renderables.release(old.renderable)

    def _instances(self, lines: list[Lines], view: View) -> Floats:
        self._eye = view.eye
        return line_instances(lines, view)

    def _overlays(self, labels: list[Label], width: int, height: int) -> list[Overlay]:
        self._painter = self._painter or LabelPainter()
        return self._painter.overlays(self.world, labels, (width, height))
