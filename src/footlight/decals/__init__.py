"""Pictures that are projected onto meshes and terrain."""

from footlight.api.registry import Registry
from footlight.decals.api import Decal, draw_gizmo
from footlight.decals.components import DecalComponent
from footlight.decals.system import DecalSystem


def setup(engine: Registry) -> None:
    engine.add_component(DecalComponent, wrapper=Decal)
    engine.add_system(DecalSystem, name="decals")
    engine.add_gizmo(DecalComponent, draw_gizmo)
