"""Camera rigs: `follow`, `orbit`, `fly` and `first_person`."""

from footlight.api.objects import Camera, Object
from footlight.api.registry import Registry
from footlight.rigs.api import TrackingHandle, draw_first_person
from footlight.rigs.components import FirstPerson, Fly, Follow, Orbit
from footlight.rigs.first_person import FirstPersonSystem
from footlight.rigs.system import RigSystem


def setup(engine: Registry) -> None:
    engine.add_component(Follow, view=TrackingHandle, attribute_of=Camera)
    engine.add_component(Orbit, view=TrackingHandle, attribute_of=Camera)
    engine.add_component(Fly, attribute_of=Camera)
    engine.add_component(FirstPerson, view=TrackingHandle, attribute_of=Object)
    engine.add_gizmo(FirstPerson, draw_first_person)
    engine.add_system(FirstPersonSystem, name="first_person")
    engine.add_system(RigSystem, name="rigs")
