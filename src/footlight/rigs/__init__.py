"""Camera rigs: `follow`, `orbit` and `fly`."""

from footlight.api.objects import Camera
from footlight.api.registry import Registry
from footlight.rigs.api import TrackingHandle
from footlight.rigs.components import Fly, Follow, Orbit
from footlight.rigs.system import RigSystem


def setup(engine: Registry) -> None:
    engine.add_component(Follow, view=TrackingHandle, attribute_of=Camera)
    engine.add_component(Orbit, view=TrackingHandle, attribute_of=Camera)
    engine.add_component(Fly, attribute_of=Camera)
    engine.add_system(RigSystem, name="rigs")
