"""Clips of models, and the `tween` and `alarm` components."""

from footlight.animation.animator import Animator
from footlight.animation.api import Animated
from footlight.animation.components import Alarm, Animation, TweenComponent
from footlight.animation.jobs import ComponentJobs
from footlight.api.objects import Object
from footlight.api.registry import Registry


def setup(engine: Registry) -> None:
    for component in Animation, TweenComponent, Alarm:
        engine.add_component(component, attribute_of=None)
    engine.add_system(ComponentJobs, name="tweens", before="timers")
    engine.add_system(Animator, name="animation")
    engine.add_members(Object, Animated)
