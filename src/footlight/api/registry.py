"""Every component and every system. A feature plugs in by appearing here."""

from footlight.animation.animator import Animator
from footlight.animation.components import Alarm, Animation, TweenComponent
from footlight.animation.saved import ComponentJobs
from footlight.animation.schedule import Scheduler
from footlight.audio.components import Sound
from footlight.audio.player import SoundSystem
from footlight.particles.component import ParticlesComponent
from footlight.particles.system import ParticleSystem
from footlight.physics.components import Body, Body2D
from footlight.physics.simulation import Physics, Physics2D
from footlight.scene.components import (
    CameraComponent,
    Component,
    LightComponent,
    MeshComponent,
    PrefabComponent,
    Transform,
)
from footlight.scene.nesting import PrefabSystem
from footlight.scene.properties import Properties
from footlight.scene.rigs import Fly, Follow, Orbit, Rigs
from footlight.scene.scripts import Scripts
from footlight.scene.world import System
from footlight.ui.components import ELEMENTS
from footlight.ui.system import UiSystem

_IN_SAVING_ORDER: tuple[type[Component], ...] = (
    Transform,
    MeshComponent,
    CameraComponent,
    LightComponent,
    PrefabComponent,
    Animation,
    TweenComponent,
    Alarm,
    ParticlesComponent,
    *ELEMENTS,
    Properties,
    Body,
    Body2D,
    Sound,
    Follow,
    Orbit,
    Fly,
    Scripts,
)
COMPONENTS = {kind.key: kind for kind in _IN_SAVING_ORDER}

SYSTEMS: tuple[type[System], ...] = (
    PrefabSystem,
    ComponentJobs,
    Scheduler,
    Animator,
    Physics,
    Physics2D,
    Rigs,
    SoundSystem,
    ParticleSystem,
    UiSystem,
)
"""In the order in which they run."""
