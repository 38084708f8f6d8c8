"""Adding sounds up. The game's thread writes to channels; any one thread may `mix`."""

from dataclasses import dataclass

import numpy as np

from footlight.assets.sound import Audio
from footlight.core.matrices import Floats

MAX_HEARD = 32
"""Beyond so many at once, the quietest go unheard."""
KNEE = 0.8


@dataclass(eq=False)
class Channel:
    """One run through a sound. Changes of gain are spread over a block, so they do not click."""

    audio: Audio
    start: float = 0.0
    """In frames."""
    gains: tuple[float, float] = (1.0, 1.0)
    pitch: float = 1.0
    loop: bool = False
    stopped: bool = False
    done: bool = False
    _last_gains: tuple[float, float] | None = None

    def add_to(self, mix: Floats, heard: bool) -> None:
        frames, count, pitch, stopped = self.audio.frames, len(mix), self.pitch, self.stopped
        gains = (0.0, 0.0) if stopped or not heard else self.gains
        before, self._last_gains = self._last_gains or gains, gains
        if any(gains) or any(before):
            places = self.start + np.arange(count) * pitch
            if not self.loop:
                places = places[places < len(frames)]
            whole = places.astype(np.intp)
            mode = "wrap" if self.loop else "clip"
            here, after = (frames.take(whole + i, 0, mode=mode) / 32768 for i in (0, 1))  # type: ignore[call-overload]
            samples = here + (after - here) * (places - whole)[:, None]
            mix[: len(places)] += samples * np.linspace(before, gains, count)[: len(places)]
        self.start += count * pitch
        if self.loop:
            self.start %= len(frames)
        self.done = stopped or self.start >= len(frames)


class Mixer:
    def __init__(self) -> None:
        self.channels: tuple[Channel, ...] = ()
        """Replaced whole, and only by the game's thread, so that no lock is needed."""

    def add(self, channel: Channel) -> None:
        self.channels = (*(c for c in self.channels if not c.done), channel)

    def mix(self, count: int) -> Floats:
        """Return the next frames, of shape (count, 2), from -1 to 1."""
        mix = np.zeros((count, 2), np.float32)
        playing = sorted((c for c in self.channels if not c.done), key=lambda c: -sum(c.gains))
        for rank, channel in enumerate(playing):
            channel.add_to(mix, rank < MAX_HEARD)
        if not playing:
            return mix
        # Loud moments are rounded off rather than clipped.
        loud = np.abs(mix) > KNEE
        excess = (np.abs(mix[loud]) - KNEE) / (1 - KNEE)
        mix[loud] = np.copysign(KNEE + (1 - KNEE) * np.tanh(excess), mix[loud])
        return mix
