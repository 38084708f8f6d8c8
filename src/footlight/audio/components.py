"""Sound as it is saved in a scene file."""

from typing import Annotated

from footlight.assets.sound import Audio
from footlight.core.classes import dataclass
from footlight.core.fields import Range
from footlight.core.kinds import Asset
from footlight.scene.components import Component


@dataclass(frozen=True)
class Sound(Component):
    """A sound that belongs to the entity, and ends with it."""

    key = "sound"
    shorthand = "source"
    events = ("sound_start", "sound_pause", "sound_stop", "sound_end")
    source: Annotated[str | Audio | None, Asset(Audio)] = None
    autoplay: bool = True
    loop: bool = False
    volume: Annotated[float, Range(0, 16)] = 1.0
    pitch: Annotated[float, Range(1 / 16, 16)] = 1.0
    """2 is twice as fast and an octave higher."""
    pan: Annotated[float, Range(-1, 1)] = 0.0
    spatial: bool = False
    """Whether it is heard from the entity's place, by the camera."""
    near: Annotated[float, Range(1e-3)] = 8.0
    """A spatial sound is at full volume up to this distance, and halves as that doubles."""
    far: Annotated[float, Range(1e-3)] = 100.0
    """The distance at which it has faded to nothing."""
