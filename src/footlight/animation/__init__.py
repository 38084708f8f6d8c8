"""Clips of models, root motion and bones, and the components that animate without a script."""

from footlight.animation.actions import Action, Actions
from footlight.animation.animator import Animator
from footlight.animation.api import Animated, draw_bone
from footlight.animation.bones import Bones
from footlight.animation.components import Alarm, Animation, Bone, TweenComponent
from footlight.animation.facing import FaceCamera, Facing
from footlight.animation.jobs import ComponentJobs
from footlight.animation.root_motion import RootMotion
from footlight.api.objects import Object
from footlight.api.registry import Registry


def setup(engine: Registry) -> None:
    for component in Animation, Bone, TweenComponent, Alarm, Action, FaceCamera:
        engine.add_component(component, attribute_of=None)
    engine.add_system(ComponentJobs, name="tweens", before="timers")
    engine.add_system(Actions, name="actions")
    engine.add_system(Animator, name="animation")
    engine.add_system(RootMotion, name="root_motion", after="animation")
    engine.add_system(Bones, name="bones", after="animation")
    engine.add_system(Facing, name="facing", after="bones")
    engine.add_gizmo(Bone, draw_bone)
    engine.add_members(Object, Animated)
