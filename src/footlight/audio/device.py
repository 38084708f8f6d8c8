"""The loudspeakers."""

import os
import sys
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from threading import Lock

import miniaudio

from footlight.assets.sound import RATE
from footlight.audio.mixer import Mixer

PERIOD_MILLISECONDS = 15
BLOCK = RATE * PERIOD_MILLISECONDS // 1000
BLOCKS_AHEAD = 3
FRAME_BYTES = 8
BACKENDS = tuple(backend for backend in miniaudio.Backend if backend.name not in ("NULL", "CUSTOM"))


@contextmanager
def _hushed() -> Iterator[None]:
    """Drop the dozens of lines that ALSA prints when it finds no card."""
    if sys.platform != "linux":
        yield
        return
    with open(os.devnull, "wb") as sink, open(os.dup(2), "wb") as original:
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)


class Device:
    """Plays a mixer.

    Each NumPy call on the device's thread may wait its turn for the interpreter while the game
    is busy, so the game's thread mixes a little ahead. The device mixes only when that runs out.
    """

    def __init__(self, mixer: Mixer) -> None:
        self._mixer = mixer
        self._ready: deque[bytes] = deque()
        self._mixing = Lock()
        self._device = miniaudio.PlaybackDevice(
            miniaudio.SampleFormat.FLOAT32,
            2,
            RATE,
            PERIOD_MILLISECONDS,
            backends=list(BACKENDS),
            app_name="Footlight",
        )
        next(source := self._blocks())
        self._device.start(source)

    @classmethod
    def open(cls, mixer: Mixer) -> "Device | None":
        """Return the default device, or None if there is none."""
        try:
            with _hushed():
                return cls(mixer)
        except miniaudio.MiniaudioError:
            return None

    def top_up(self, blocks: int = BLOCKS_AHEAD) -> None:
        with self._mixing:
            for _ in range(blocks - len(self._ready)):
                self._ready.append(self._mixer.mix(BLOCK).tobytes())

    def close(self) -> None:
        self._device.close()

    def _blocks(self) -> Generator[bytes, int, None]:
        spare = b""
        size = FRAME_BYTES * (yield b"")
        while True:
            while len(spare) < size:
                if not self._ready:
                    self.top_up(1)
                spare += self._ready.popleft()
            block, spare = spare[:size], spare[size:]
            size = FRAME_BYTES * (yield block)
