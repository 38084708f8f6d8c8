"""Sound as it is saved in a scene file."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from footlight.assets.sound import Audio
from footlight.core.conditions import When
from footlight.core.fields import Range, Record
from footlight.core.kinds import Asset
from footlight.core.vectors import Vec3
from footlight.scene.components import Component
from footlight.scene.world import SavedState

Status = Literal["stopped", "playing", "paused"]
SoundEvent = Literal["sound_start", "sound_pause", "sound_stop", "sound_end"]


class Sound(Component):
    """A sound that belongs to the entity, and ends with it."""

    key = "sound"
    icon = "volume-high"
    shorthand = "source"
    events = ("sound_start", "sound_pause", "sound_stop", "sound_end")
    source: Annotated[str | Audio | None, Asset(Audio)] = None
    """The audio file, or from Python an `fl.Audio`."""
    autoplay: bool = True
    """Whether it starts when it is added, or `source` changes."""
    loop: bool = False
    """Whether it repeats."""
    volume: Annotated[float, Range(0, 16)] = 1.0
    """Multiplies its amplitude."""
    pitch: Annotated[float, Range(1 / 16, 16)] = 1.0
    """2 is twice as fast and an octave higher."""
    pan: Annotated[float, Range(-1, 1)] = 0.0
    """-1 is left and 1 is right."""
    spatial: bool = False
    """Whether it is panned and attenuated by the entity's position relative to the camera."""
    near: Annotated[float, Range(1e-3), When("spatial")] = 8.0
    """A spatial sound is at full volume up to this distance, and halves as that doubles."""
    far: Annotated[float, Range(1e-3), When("spatial")] = 100.0
    """The distance at which it has faded to silence."""
    bus: str = "effects"
    """Any word; `scene.bus(word)` has a volume for all such sounds."""
    unscaled: bool = False
    """Whether it plays on while the scene is paused. One that starts during a pause does too."""


@dataclass(frozen=True)
class OneShotState(Record):
    """A sound that belongs to no entity. One that was made in memory has no `source` here."""

    sound: Sound = field(default_factory=Sound)
    position: Vec3 | None = None
    status: Status = "playing"
    seconds: Annotated[float, Range(0)] = 0.0
    persistent: bool = False
    music: bool = False


@dataclass(frozen=True)
class SoundState(SavedState):
    """What a saved game keeps of an entity's sound. The last two fields are scene-wide."""

    key = "sound"
    status: Status = "playing"
    seconds: Annotated[float, Range(0)] = 0.0
    pending_events: tuple[SoundEvent, ...] = ()
    volume: Annotated[float, Range(0, 16)] = 1.0
    one_shots: tuple[OneShotState, ...] = ()
