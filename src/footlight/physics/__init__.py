"""Rigid bodies, characters, triggers, joints and vehicles: in 3D on rapier, and in 2D on pymunk."""

from footlight.api.crowd import Crowd
from footlight.api.objects import Object
from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.physics.api import Body2DHandle, BodyHandle, Contact
from footlight.physics.components import Body, Body2D, Shape
from footlight.physics.crowds import CrowdPhysics
from footlight.physics.gizmos import draw_body, draw_body2d, is_solid, is_trigger
from footlight.physics.joints.api import JointHandle
from footlight.physics.joints.component import Joint
from footlight.physics.joints.gizmo import draw_joint
from footlight.physics.joints.system import Joints
from footlight.physics.queries import PhysicsQueries
from footlight.physics.shapecasts import Shapecasts
from footlight.physics.system import Physics, Physics2D
from footlight.physics.vehicles.api import VehicleHandle, draw_vehicle, draw_wheel
from footlight.physics.vehicles.components import Vehicle, Wheel
from footlight.physics.vehicles.system import Vehicles
from footlight.scene.colliders import Hit


def setup(engine: Registry) -> None:
    engine.add_component(Body, view=BodyHandle, attribute_of=Object)
    engine.add_component(Body2D, view=Body2DHandle, attribute_of=Object)
    engine.add_component(Joint, view=JointHandle)
    engine.add_component(Vehicle, view=VehicleHandle, attribute_of=Object)
    engine.add_component(Wheel, attribute_of=None)  # Scripts want `self.wheel` for themselves.
    for body, draw in (Body, draw_body), (Body2D, draw_body2d):
        engine.add_gizmo(body, draw, group="Colliders", where=is_solid)
        engine.add_gizmo(body, draw, group="Triggers", where=is_trigger, shown=True)
    engine.add_gizmo(Joint, draw_joint, group="Joints")
    engine.add_gizmo(Vehicle, draw_vehicle)
    engine.add_gizmo(Wheel, draw_wheel)
    engine.add_system(Joints, name="joints")
    engine.add_system(Vehicles, name="vehicles")
    engine.add_system(Physics, name="physics")
    engine.add_system(Physics2D, name="physics2d")
    engine.add_members(Scene, PhysicsQueries)
    engine.add_members(Scene, Shapecasts)
    engine.add_members(Crowd, CrowdPhysics)
    for name, kind in {"hit": Hit, "contact": Contact, "shape": Shape}.items():
        engine.add_value(name, kind)
