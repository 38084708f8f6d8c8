"""The passes of the pipeline `realistic`: ray-traced light, and temporal anti-aliasing."""

from functools import partial
from typing import TYPE_CHECKING

from footlight.api.registry import Registry

if TYPE_CHECKING:
    from footlight.realistic.views import ViewPasses
    from footlight.render.frame import Frame


def setup(engine: Registry) -> None:
    add = partial(engine.add_render_pass, writes=None, pipeline="realistic")
    add(ray_tracing, before="Opaque")
    add(translucent_reflections, before="Translucent")
    add(temporal_antialiasing, after="Translucent", reads=["depth"])


def ray_tracing(frame: "Frame") -> None:
    _passes(frame).trace(frame)


def translucent_reflections(frame: "Frame") -> None:
    _passes(frame).bind_translucent(frame)


def temporal_antialiasing(frame: "Frame") -> None:
    _passes(frame).antialias(frame)


def _passes(frame: "Frame") -> "ViewPasses":
    from footlight.realistic.views import ViewPasses  # It loads GL.

    return ViewPasses.of(frame)
