"""The audio output device."""

import os
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from threading import Lock

import miniaudio

from footlight.assets.sound import RATE
from footlight.audio.mixer import Mixer

PERIOD_MILLISECONDS = 15
BLOCK = RATE * PERIOD_MILLISECONDS // 1000
BLOCKS_AHEAD = 3
FRAME_BYTES = 8
LOST_SECONDS = 1.0
"""An output that has asked for nothing for so long is gone."""
BACKENDS = tuple(backend for backend in miniaudio.Backend if backend.name not in ("NULL", "CUSTOM"))


@contextmanager
def _stderr_silenced() -> Iterator[None]:
    """Discard the dozens of lines that ALSA prints when it finds no sound card."""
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

    While the game is busy, each NumPy call on the device's thread may wait for the GIL. So the
    game's thread mixes a few blocks ahead, and the device's mixes only on an underrun.
    """

    def __init__(self, mixer: Mixer) -> None:
        self._mixer = mixer
        self._ready: deque[bytes] = deque()
        self._mix_lock = Lock()
        self._idle_since: float | None = None
        """When the game's thread first found that the device had taken nothing new."""
        self._device = self._start()

    @classmethod
    def open(cls, mixer: Mixer) -> "Device | None":
        """Return the default device, or None if there is none."""
        try:
            return cls(mixer)
        except miniaudio.MiniaudioError:
            return None

    def update(self) -> None:
        """Mix ahead, and change to the default output if this one is gone."""
        now = time.monotonic()
        if (since := self._idle_since) is None:
            self._idle_since = now
        elif now - since > LOST_SECONDS:
            self._idle_since = now
            self._device.close()
            self._mixer.skip(round((now - since) * RATE))
            with suppress(miniaudio.MiniaudioError):
                self._device = self._start()
        self._mix_ahead(BLOCKS_AHEAD)

    def _start(self) -> miniaudio.PlaybackDevice:
        with _stderr_silenced():
            device = miniaudio.PlaybackDevice(
                miniaudio.SampleFormat.FLOAT32,
                2,
                RATE,
                PERIOD_MILLISECONDS,
                backends=list(BACKENDS),
                app_name="Footlight",
            )
        next(source := self._blocks())
        # To change outputs, miniaudio stops and restarts the device. At the stop, its binding
        # drops the source.
        device.stop_callback = lambda: setattr(device, "callback_generator", source)
        device.start(source)
        return device

    def _mix_ahead(self, blocks: int) -> None:
        with self._mix_lock:
            for _ in range(blocks - len(self._ready)):
                self._ready.append(self._mixer.mix(BLOCK).tobytes())

    def close(self) -> None:
        self._device.close()

    def _blocks(self) -> Generator[bytes, int, None]:
        buffered = b""
        size = FRAME_BYTES * (yield b"")
        while True:
            self._idle_since = None
            while len(buffered) < size:
                if not self._ready:
                    self._mix_ahead(1)
                buffered += self._ready.popleft()
            block, buffered = buffered[:size], buffered[size:]
            size = FRAME_BYTES * (yield block)
