"""Drawing a range of frames, each the same whichever process draws it."""

import io
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from footlight.cli.options import Listener, open_preview
from footlight.core.vectors import Quat, Vec3
from footlight.engine.engine import Engine
from footlight.scene.cameras import main_camera
from footlight.scene.framing import bounds, framed
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.view import View


@dataclass(frozen=True)
class RenderJob:
    """Everything that determines the output. Frame N is the scene after N steps of 1/60 s."""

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


def render_frames(
    job: RenderJob,
    frames: Sequence[int],
    listener: Listener,
    on_driver: Callable[[str], None] | None = None,
) -> Iterator[bytes]:
    """Run the scene from its start, and yield the given frames as PNG files."""
    # Makes scripts that use `random` deterministic too.
    random.seed(job.seed)
    place = job.file, job.name, job.pipeline, job.assets, job.flat
    seconds = job.frames[0] * STEP_SECONDS, job.frames[-1] * STEP_SECONDS
    with open_preview(
        *place, up=job.up, seed=job.seed, size=job.size, seconds=seconds, listener=listener
    ) as engine:
        size = engine.runtime.size
        if on_driver:
            on_driver(engine.driver)
        engine.step(steps := job.frames.start)
        # A scene with no camera is framed by its first view, so all workers frame it alike.
        start = engine.view(*size, camera=engine.scene.camera)
        turntable = _Turntable(engine, start) if job.turntable else None
        for frame in frames:
            engine.step(frame - steps)
            steps, turn = frame, job.frames.index(frame) / len(job.frames)
            pixels = engine.render(*size, turntable.view(turn) if turntable else None)
            mode = "RGB" if pixels[..., 3].min() == 255 else "RGBA"
            Image.fromarray(pixels).convert(mode).save(png := io.BytesIO(), "PNG")
            yield png.getvalue()


class _Turntable:
    """Circles the camera's target, or else the middle of all that is drawn, about the Y axis."""

    def __init__(self, engine: Engine, start: View) -> None:
        world = engine.scene.world
        box = bounds(world, world.rows.values())
        middle = (box[0] + box[1]) / 2 if box else Vec3()
        self._pivot = middle if start.camera.target is None else start.camera.target
        self._start = start
        if box and not main_camera(world):
            # Stand back far enough for the widest side.
            sides = (Quat.from_euler(0, yaw) * start.forward for yaw in range(0, 180, 10))
            views = (framed(box, side, start.camera, start.size) for side in sides)
            distance = max(view.eye.distance(self._pivot) for view in views)
            self._start = replace(start, eye=self._pivot - start.forward * distance)

    def view(self, turn: float) -> View:
        start, rotation = self._start, Quat.from_euler(0, 360 * turn)
        eye = self._pivot + rotation * (start.eye - self._pivot)
        up = rotation * Vec3(*start.matrix[1, :3])
        return View.look_to(start.camera, eye, rotation * start.forward, start.size, tuple(up))
