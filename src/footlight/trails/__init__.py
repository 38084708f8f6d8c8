"""Ribbons that moving things leave behind."""

from footlight.api.registry import Registry
from footlight.trails.api import Trail, draw_gizmo
from footlight.trails.components import TrailComponent
from footlight.trails.system import TrailSystem


def setup(engine: Registry) -> None:
    engine.add_component(TrailComponent, wrapper=Trail)
    engine.add_system(TrailSystem, name="trails")
    engine.add_gizmo(TrailComponent, draw_gizmo)
