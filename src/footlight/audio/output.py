"""What an engine's sound keeps from scene to scene: the device, the buses and persistent sounds."""

from typing import TYPE_CHECKING

from footlight.audio.components import Sound
from footlight.audio.mixer import Mixer
from footlight.audio.voice import Voice
from footlight.scene.runtime import Runtime

if TYPE_CHECKING:
    from footlight.audio.device import Device

MASTER = "master"


class Bus:
    """A volume for a group of sounds. That of the bus `master` applies to them all."""

    __slots__ = ("_volume", "muted", "name")

    def __init__(self, name: str) -> None:
        self.name: str = name
        """What a sound's `bus` is to be."""
        self.muted: bool = False
        """Silences it, and leaves `volume` as it is."""
        self._volume = 1.0

    @property
    def volume(self) -> float:
        """Multiplies the amplitude of its sounds."""
        return self._volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._volume = Sound().changed(volume=volume).volume


class Output:
    def __init__(self, runtime: Runtime) -> None:
        self.mixer: Mixer | None = None
        self.device: Device | None = None
        self.buses: dict[str, Bus] = {}
        self.carried: list[Voice] = []
        """The persistent sounds, between two scenes."""
        self.music: Voice | None = None
        self.wants_device = runtime.audible
        runtime.closing.add(self._close)

    @classmethod
    def of(cls, runtime: Runtime) -> "Output":
        if cls not in runtime.services:
            runtime.services[cls] = cls(runtime)
        output: Output = runtime.services[cls]
        return output

    def gain(self, bus: str) -> float:
        """Return what a bus and the master multiply a sound by."""
        gain = 1.0
        for each in filter(None, map(self.buses.get, dict.fromkeys((bus, MASTER)))):
            gain *= 0.0 if each.muted else each.volume
        return gain

    def open_device(self) -> None:
        """Open the default device, if one is wanted and that has not been tried."""
        if not self.wants_device:
            return
        from footlight.audio.device import Device

        self.wants_device, mixer = False, Mixer()
        self.device = Device.open(mixer)
        self.mixer = mixer if self.device else None

    def _close(self) -> None:
        if self.device is not None:
            self.device.close()
