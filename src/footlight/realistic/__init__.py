"""The passes of the pipeline `realistic`: ray-traced light, and temporal anti-aliasing."""

from typing import TYPE_CHECKING

from footlight.api.registry import Registry

if TYPE_CHECKING:
    from footlight.render.frame import Frame


def setup(engine: Registry) -> None:
    engine.add_render_pass(ray_tracing, writes=None, before="Opaque", pipeline="realistic")
    engine.add_render_pass(
        taa, reads=["depth"], writes=None, after="Translucent", pipeline="realistic"
    )


def ray_tracing(frame: "Frame") -> None:
    from footlight.realistic.views import view_passes  # It loads GL.

    view_passes(frame).light(frame)


def taa(frame: "Frame") -> None:
    from footlight.realistic.views import view_passes

    view_passes(frame).antialias(frame)
