"""Sounds as scripts see them."""

import math
from typing import Any

import numpy as np

from footlight.api.objects import Object
from footlight.api.scene import Scene
from footlight.api.views import ComponentView
from footlight.assets.sound import Audio
from footlight.audio.components import Sound
from footlight.audio.output import Bus
from footlight.audio.system import SoundSystem
from footlight.audio.voice import Voice
from footlight.core.diagnostics import caller
from footlight.core.vectors import Numbers
from footlight.scene.components import Transform


class Playback:
    """The controls of one sound. They need a running scene."""

    __slots__ = ()

    def _system_and_voice(self) -> tuple[SoundSystem, Voice]:
        raise NotImplementedError

    def play(self) -> None:
        """Resume if it is paused, and otherwise start from the beginning."""
        SoundSystem.play(*self._system_and_voice())

    def pause(self) -> None:
        """Stop it where it is; `play` resumes it."""
        SoundSystem.pause(*self._system_and_voice())

    def stop(self, fade: float = 0.0) -> None:
        """Stop it, after fading out for so many seconds; `play` then starts from the beginning."""
        SoundSystem.stop(*self._system_and_voice(), _fade(fade))

    @property
    def playing(self) -> bool:
        """Whether it is playing."""
        system, voice = self._system_and_voice()
        return voice.status == "playing" and not system.is_held(voice)

    @property
    def paused(self) -> bool:
        """Whether it is paused: by `pause`, with the scene, or as its entity is disabled."""
        return self._system_and_voice()[1].status != "stopped" and not self.playing

    @property
    def length(self) -> float:
        """In seconds, at pitch 1."""
        audio = self._system_and_voice()[1].audio
        return audio.seconds if audio else 0.0

    @property
    def time(self) -> float:
        """Seconds into the sound. Setting it plays from there."""
        return self._system_and_voice()[1].seconds

    @time.setter
    def time(self, seconds: float) -> None:
        if not 0 <= seconds <= self.length:
            raise ValueError(f"time needs seconds from 0 to {self.length:g}, not {seconds!r}")
        SoundSystem.play(*self._system_and_voice(), float(seconds))


class SoundHandle(ComponentView, Playback):
    """An entity's `sound`. The component's fields are attributes of it too."""

    __slots__ = ()

    def _system_and_voice(self) -> tuple[SoundSystem, Voice]:
        self._component  # noqa: B018  Raises if there is none.
        system = self._world.system(SoundSystem)
        return system, system.voice(self._row)


class OneShot(Playback):
    """A sound that belongs to no entity."""

    __slots__ = ("_sound_system", "_voice")

    def __init__(self, system: SoundSystem, voice: Voice) -> None:
        self._sound_system, self._voice = system, voice

    def _system_and_voice(self) -> tuple[SoundSystem, Voice]:
        system = self._sound_system
        return system.current if self._voice.persistent else system, self._voice

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OneShot) and self._voice is other._voice

    def __hash__(self) -> int:
        return hash(self._voice)

    @property
    def source(self) -> Any:
        """The audio that it plays."""
        return self._voice.sound.source

    @property
    def volume(self) -> float:
        """Multiplies its amplitude."""
        return self._voice.sound.volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._voice.sound = self._voice.sound.changed(volume=volume)


class SceneSounds(Scene):
    """Members of `Scene`: what a running one can do with sound."""

    def play_sound(
        self,
        source: object,
        *,
        at: Object | Numbers | None = None,
        persistent: bool = False,
        **settings: object,
    ) -> OneShot:
        """Play a sound, from a position if `at` is given. Keywords are the fields of `fl.Sound`.

        A `persistent` one goes on in the next scene. An array is played as `fl.Audio(array)`.
        """
        source = Audio(source) if isinstance(source, np.ndarray) else source
        point = at.world_position if isinstance(at, Object) else at
        sound = Sound(where=caller()).changed(source=source, spatial=at is not None, **settings)
        position = None if point is None else Transform().changed(position=point).position
        return OneShot(self._sound_system, self._sound_system.one_shot(sound, position, persistent))

    def play_music(self, source: object, *, fade: float = 0.0, **settings: object) -> OneShot:
        """Loop a track on the bus `music`, through pauses and scenes, in place of the last one.

        The two cross over in `fade` seconds. If it is the music already, it goes on.
        """
        fields = {"source": source, "loop": True, "bus": "music", "unscaled": True} | settings
        sound, system = Sound(where=caller()).changed(**fields), self._sound_system
        return OneShot(system, system.play_music(sound, _fade(fade)))

    def stop_music(self, fade: float = 0.0) -> None:
        """End what `play_music` began, after fading it out for so many seconds."""
        self._sound_system.stop_music(_fade(fade))

    def bus(self, name: str) -> Bus:
        """Return the bus of that name. It lasts across scenes, and no saved game changes it."""
        return self._sound_system.output.buses.setdefault(Sound().changed(bus=name).bus, Bus(name))

    @property
    def sounds(self) -> list[OneShot]:
        """Everything that is playing, oldest first."""
        return [OneShot(self._sound_system, voice) for voice in self._sound_system.playing]

    @property
    def volume(self) -> float:
        """Multiplies every sound's volume in this scene. For an option, use `bus("master")`."""
        return self._sound_system.volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._sound_system.volume = Sound().changed(volume=volume).volume

    @property
    def _sound_system(self) -> SoundSystem:
        return self.world.system(SoundSystem)


def _fade(seconds: float) -> float:
    if not 0 <= seconds < math.inf:
        raise ValueError(f"fade needs seconds from 0 up, not {seconds!r}")
    return float(seconds)
