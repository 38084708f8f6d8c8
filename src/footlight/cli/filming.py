"""Drawing a range of frames, each the same whichever process draws it."""

import io
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from footlight.cli.options import Hear, staged
from footlight.core.vectors import Quat, Vec3
from footlight.engine.engine import Engine
from footlight.scene.framing import active_camera, bounds, framed
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.view import View


@dataclass(frozen=True)
class Shoot:
    """All that decides the pictures. Frame N is the scene after N steps of 1/60 s."""

    file: Path
    name: str | None
    pipeline: str | None
    size: tuple[int, int] | None
    assets: tuple[Path, ...]
    flat: bool
    up: str
    seed: int
    frames: range
    turntable: bool


def film(shoot: Shoot, frames: Sequence[int], hear: Hear) -> Iterator[bytes]:
    """Run the scene from its start, and yield these of the shoot's frames as PNG files."""
    from PIL import Image

    # Scripts that use Python's own generator repeat too.
    random.seed(shoot.seed)
    place = shoot.file, shoot.name, shoot.pipeline, shoot.assets, shoot.flat
    seconds = shoot.frames[0] * STEP_SECONDS, shoot.frames[-1] * STEP_SECONDS
    with staged(
        *place, up=shoot.up, seed=shoot.seed, size=shoot.size, seconds=seconds, hear=hear
    ) as engine:
        size = engine.runtime.size
        engine.step(steps := shoot.frames.start)
        # A scene with no camera is framed by its first view, which is so the same for all.
        start = engine.view(*size)
        turntable = _Turntable(engine, start) if shoot.turntable else None
        for frame in frames:
            engine.step(frame - steps)
            steps, turn = frame, shoot.frames.index(frame) / len(shoot.frames)
            pixels = engine.render(*size, turntable.view(turn) if turntable else None)
            Image.fromarray(pixels).convert("RGB").save(png := io.BytesIO(), "PNG")
            yield png.getvalue()


class _Turntable:
    """Circles the camera's target, or else the middle of all that is drawn, about the upright."""

    def __init__(self, engine: Engine, start: View) -> None:
        world = engine.scene.world
        box = bounds(world, world.rows.values())
        middle = (box[0] + box[1]) / 2 if box else Vec3()
        self._pivot = middle if start.camera.target is None else start.camera.target
        self._start = start
        if box and not active_camera(world):
            # Stand back far enough for the widest side.
            sides = (Quat.from_euler(0, yaw) * start.forward for yaw in range(0, 180, 10))
            views = (framed(box, side, start.camera, start.size) for side in sides)
            distance = max(view.eye.distance(self._pivot) for view in views)
            self._start = replace(start, eye=self._pivot - start.forward * distance)

    def view(self, turn: float) -> View:
        start, rotation = self._start, Quat.from_euler(0, 360 * turn)
        eye = self._pivot + rotation * (start.eye - self._pivot)
        up = rotation * Vec3(*start.matrix[1, :3])
        return View.looking(start.camera, eye, rotation * start.forward, start.size, tuple(up))
