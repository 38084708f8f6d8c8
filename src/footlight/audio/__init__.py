"""Sounds of entities, and one-shots."""

from footlight.api.objects import Object
from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.audio.api import SceneSounds, SoundHandle
from footlight.audio.components import Sound
from footlight.audio.gizmo import draw_ranges
from footlight.audio.system import SoundSystem


def setup(engine: Registry) -> None:
    engine.add_component(Sound, view=SoundHandle, attribute_of=Object)
    engine.add_system(SoundSystem, name="sound")
    engine.add_gizmo(Sound, draw_ranges, group="Sounds", where=lambda sound: sound.spatial)
    engine.add_members(Scene, SceneSounds)
