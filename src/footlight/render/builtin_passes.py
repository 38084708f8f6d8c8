"""The passes of every view besides its pipeline's: normals, tone mapping, outline, overlays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from footlight.assets.material import NORMALS, PICK
from footlight.assets.pipeline import COLOR, NORMAL, OUTPUT, DrawOverlays, Target
from footlight.core.render_state import ALPHA
from footlight.core.vectors import Color
from footlight.gpu.textures import Framebuffer
from footlight.render.clear_background import OVER
from footlight.render.frame import Frame
from footlight.render.fullscreen import FULLSCREEN_STATE
from footlight.render.graph import RenderPass
from footlight.render.selection import PassSelection
from footlight.render.statistics import Statistics
from footlight.render.steps import draw_overlays
from footlight.render.targets import DISPLAY

NORMAL_TARGET = Target(("RGBA32F",), depth=False)
_BLENDED = replace(FULLSCREEN_STATE, blend=ALPHA, alpha_blend=OVER)
_REMAINING = DrawOverlays("")


def draw_ids(frame: Frame, target: Framebuffer, **what: Any) -> None:
    """Draw each entity's row as RGB bytes. `what` is as for `Frame.draw`."""
    _bind_cleared(frame, target)
    ctx = frame.draw_context
    counted, ctx.statistics = ctx.statistics, Statistics()
    frame.draw(PassSelection(PICK), **what)
    ctx.statistics = counted


def draw_normals(frame: Frame) -> Framebuffer:
    """Return a target with world normals, and in alpha the depth along the view's axis or 0."""
    view, outer = frame.camera, (frame.targets, frame.target)
    drawn = frame.pool.get("", "surface normals", Target(NORMAL_TARGET.colors), view.size)
    complete = frame.pool.get("", NORMAL, NORMAL_TARGET, view.size)
    _bind_cleared(frame, drawn)
    frame.draw(PassSelection(NORMALS))
    complete.bind()
    frame.services.fullscreen.draw(
        "normals",
        drawn.colors[0],
        depth=drawn.depth,
        inverse_projection=np.linalg.inv(view.projection),
        to_world=view.matrix[:3, :3].T,
    )
    frame.targets, frame.target = outer
    if frame.targets:
        frame.bind_target(frame.target)
    return complete


def _bind_cleared(frame: Frame, target: Framebuffer) -> None:
    frame.targets = {OUTPUT: target}
    frame.bind_target(OUTPUT)
    target.clear((0,), (0.0, 0.0, 0.0, 0.0), 1.0, 0)


def _normals(frame: Frame) -> None:
    draw_normals(frame)


def _tone_map(frame: Frame) -> None:
    source = frame.picture.resolve(0)
    frame.picture = frame.pool.get("", "mapped", DISPLAY, frame.camera.size)
    frame.picture.bind()
    frame.features = frame.features._replace(linear=False)
    curve, clear = frame.camera.camera.tone_map, frame.features.clear_background
    frame.services.fullscreen.draw(
        "tone_map",
        source,
        defines=(f"CURVE_{curve}", *["CLEAR_BACKGROUND"] * clear),
        exposure=frame.world.environment.exposure,
    )


@dataclass
class Outline:
    """The line that the editor draws around what is selected."""

    rows: Sequence[int] = ()
    color: Color = Color(1.0, 0.6, 0.1)

    def draw(self, frame: Frame) -> None:
        mask = frame.pool.get("", "outline", DISPLAY, frame.camera.size)
        draw_ids(frame, mask, rows=self.rows)
        frame.picture.bind()
        frame.services.fullscreen.draw("outline", mask.colors[0], state=_BLENDED, color=self.color)


def _overlays(frame: Frame) -> None:
    if frame.last_overlays:
        frame.targets, frame.overlays = {OUTPUT: frame.picture}, frame.last_overlays
        frame.bind_target(OUTPUT)
        draw_overlays(frame, _REMAINING)


NORMALS_PASS = RenderPass("normals", _normals, writes=(NORMAL,), added=True)
TONE_MAP_PASS = RenderPass("tone_map", _tone_map, (COLOR,), (COLOR,))
OVERLAYS_PASS = RenderPass("overlays", _overlays, writes=(COLOR,))
