"""The software mixer. The game's thread writes to channels; any one thread may `mix`."""

from dataclasses import dataclass

import numpy as np

from footlight.assets.sound import Audio
from footlight.core.matrices import Floats

MAX_AUDIBLE_CHANNELS = 32
"""With more channels than this playing, the quietest are muted."""
KNEE = 0.8


@dataclass(eq=False)
class Channel:
    """One playback of a sound. Gain changes are ramped over a block, to avoid clicks."""

    audio: Audio
    position: float = 0.0
    """In sample frames."""
    gains: tuple[float, float] = (1.0, 1.0)
    pitch: float = 1.0
    loop: bool = False
    stopped: bool = False
    done: bool = False
    _last_gains: tuple[float, float] | None = None

    def add_to(self, mix: Floats, audible: bool) -> None:
        frames, count, pitch, stopped = self.audio.frames, len(mix), self.pitch, self.stopped
        gains = (0.0, 0.0) if stopped or not audible else self.gains
        last_gains, self._last_gains = self._last_gains or gains, gains
        if any(gains) or any(last_gains):
            positions = self.position + np.arange(count) * pitch
            if not self.loop:
                positions = positions[positions < len(frames)]
            indices = positions.astype(np.intp)
            mode = "wrap" if self.loop else "clip"
            current, following = (frames.take(indices + i, 0, mode=mode) / 32768 for i in (0, 1))  # type: ignore[call-overload]
            samples = current + (following - current) * (positions - indices)[:, None]
            mix[: len(positions)] += (
                samples * np.linspace(last_gains, gains, count)[: len(positions)]
            )
        self.advance(count * pitch, stopped)

    def advance(self, frames: float, stopped: bool) -> None:
        self.position += frames
        if self.loop:
            self.position %= len(self.audio.frames)
        self.done = stopped or self.position >= len(self.audio.frames)


class Mixer:
    def __init__(self) -> None:
        self.channels: tuple[Channel, ...] = ()
        """Replaced whole, and only by the game's thread, so that no lock is needed."""

    def add(self, channel: Channel) -> None:
        self.channels = (*(c for c in self.channels if not c.done), channel)

    def skip(self, count: int) -> None:
        """Pass over frames that no device played."""
        for channel in self.channels:
            channel.advance(count * channel.pitch, channel.stopped)

    def mix(self, count: int) -> Floats:
        """Return the next frames, of shape (count, 2), from -1 to 1."""
        mix = np.zeros((count, 2), np.float32)
        playing = sorted((c for c in self.channels if not c.done), key=lambda c: -sum(c.gains))
        for rank, channel in enumerate(playing):
            channel.add_to(mix, rank < MAX_AUDIBLE_CHANNELS)
        if not playing:
            return mix
        # Soft clipping: tanh above the knee.
        loud = np.abs(mix) > KNEE
        excess = (np.abs(mix[loud]) - KNEE) / (1 - KNEE)
        mix[loud] = np.copysign(KNEE + (1 - KNEE) * np.tanh(excess), mix[loud])
        return mix
