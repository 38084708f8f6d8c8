"""The loudspeakers."""

from collections.abc import Callable, Generator

import miniaudio

from footlight.assets.sound import RATE
from footlight.audio.mixer import Mixer

PERIOD_MILLISECONDS = 20


def play(mixer: Mixer) -> Callable[[], None] | None:
    """Send a mixer to the default device; return what ends that, or None if there is none."""

    def blocks() -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            count = yield mixer.mix(count).tobytes()

    try:
        device = miniaudio.PlaybackDevice(
            miniaudio.SampleFormat.FLOAT32, 2, RATE, PERIOD_MILLISECONDS, app_name="Footlight"
        )
        next(source := blocks())
        device.start(source)
    except miniaudio.MiniaudioError:
        return None
    close: Callable[[], None] = device.close
    return close
