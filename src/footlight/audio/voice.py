"""One playback of a sound, on game time."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.sound import START_SECONDS, Audio
from footlight.audio.components import Sound, Status
from footlight.audio.mixer import Channel
from footlight.core.vectors import Vec3

DEVICE_LEAD_SECONDS = 0.3
"""How far ahead of game time a device may have played."""


class Decoding(NamedTuple):
    """A long sound that a worker is decoding."""

    start: Audio
    """What is played meanwhile."""
    job: Future[Any]
    finish: Callable[[], CacheHandle[Audio | None]]


@dataclass(eq=False)
class Voice:
    """A sound and its playback position. It belongs to an entity, or with row 0 is a one-shot."""

    sound: Sound
    row: int = 0
    position: Vec3 | None = None
    status: Status = "stopped"
    seconds: float = 0.0
    handle: CacheHandle[Audio | None] | None = None
    channel: Channel | None = None
    decoding: Decoding | None = None
    persistent: bool = False
    """Whether it goes on in the next scene."""
    level: float = 1.0
    """How far it has faded in."""
    fade_rate: float = 0.0
    """What `level` gains each second. It stops on reaching 0."""
    begun_in_pause: bool = False
    """Whether it began in the present pause of the scene, as a menu's sound does."""

    def audio_until(self, seconds: float) -> Audio | None:
        """Return the audio, or its start if that is enough and saves waiting for the rest."""
        decoding = self.decoding
        if decoding and seconds + DEVICE_LEAD_SECONDS < START_SECONDS and not decoding.job.done():
            return decoding.start
        return self.audio

    @property
    def audio(self) -> Audio | None:
        if self.decoding is not None:
            self.handle, self.decoding = self.decoding.finish(), None
            if self.channel is not None and self.handle.value is not None:
                self.channel.audio = self.handle.value
        source = self.sound.source
        if self.handle is not None:
            return self.handle.value
        return source if isinstance(source, Audio) else None

    @property
    def file(self) -> str | None:
        """The name of its source, unless that was made in memory."""
        return self.sound.source if isinstance(self.sound.source, str) else None
