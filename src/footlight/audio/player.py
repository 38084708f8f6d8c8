"""The system that plays sounds.

Whether a sound is playing follows game time, so a game behaves the same with a device, without
one, and in a replay. A device, if there is one, runs through each sound at its own pace.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.sound import RATE, Audio
from footlight.audio.components import OneShotState, Sound, SoundEvent, SoundState, Status
from footlight.audio.mixer import Channel, Mixer
from footlight.core.diagnostics import caller
from footlight.core.vectors import Vec3
from footlight.scene.framing import current_view
from footlight.scene.view import View
from footlight.scene.world import ROOT, System, World

if TYPE_CHECKING:
    from footlight.audio.device import Device

WIDEST_PAN = 0.8
"""Both ears always hear something of a spatial sound."""


@dataclass(eq=False)
class Voice:
    """A sound and how far it has got. It is an entity's, or with row 0 a one-shot."""

    sound: Sound
    row: int = 0
    position: Vec3 | None = None
    state: Status = "stopped"
    seconds: float = 0.0
    handle: CacheHandle[Audio | None] | None = None
    channel: Channel | None = None

    @property
    def audio(self) -> Audio | None:
        source = self.sound.source
        if self.handle is not None:
            return self.handle.value
        return source if isinstance(source, Audio) else None

    @property
    def file(self) -> str | None:
        """The name of its source, unless that was made in memory."""
        return self.sound.source if isinstance(self.sound.source, str) else None


class SoundSystem(System):
    state = SoundState

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.volume = 1.0
        self.mixer: Mixer | None = None
        """Made with the first audible sound. A test may set one, and call its `mix`."""
        self._table = world.table(Sound)
        self._voices: dict[int, Voice] = {}
        self._playing: dict[Voice, None] = {}
        self._paused: dict[Voice, None] = {}
        self._opening: list[Voice] | None = []
        """The one-shots begun before the first frame, which a saved game takes over."""
        self._pending = dict.fromkeys(self._table.rows)
        self._kept: dict[str, CacheHandle[Audio | None]] = {}
        self._news: deque[tuple[Voice, SoundEvent]] = deque()
        self._device: Device | None = None
        self._wants_device = world.runtime.audible
        self._table.changed.add(self._changed)

    def voice(self, row: int) -> Voice:
        """Return the voice of an entity that has the component."""
        if row in self._pending:
            del self._pending[row]
            sound, voice = self._table.rows[row], self._voices.get(row)
            if voice is None or voice.sound.source != sound.source:
                self._forget(row)
                voice = self._voices[row] = self._load(Voice(sound, row))
                if sound.autoplay:
                    self.play(voice)
            voice.sound = sound
        return self._voices[row]

    def one_shot(self, sound: Sound, position: Vec3 | None) -> Voice:
        voice = self._load(Voice(sound, position=position))
        if isinstance(sound.source, str) and voice.handle is not None and voice.audio:
            self._kept[sound.source] = voice.handle
        if self._opening is not None:
            self._opening.append(voice)
        self.play(voice)
        return voice

    @property
    def playing(self) -> list[Voice]:
        self._settle()
        return list(self._playing)

    def play(self, voice: Voice, start: float | None = None) -> None:
        """Start it so many seconds in; by default from where it was paused, or else anew."""
        if start is not None or voice.state != "paused":
            voice.seconds = start or 0.0
        self._silence(voice)
        if voice.audio is not None:
            self._enter(voice, "playing", "sound_start")

    def pause(self, voice: Voice) -> None:
        if voice.state == "playing":
            self._enter(voice, "paused", "sound_pause")

    def stop(self, voice: Voice) -> None:
        if voice.state != "stopped":
            voice.seconds = 0.0
            self._enter(voice, "stopped", "sound_stop")

    def update(self, dt: float) -> None:
        self._opening = None
        if self._playing or self._pending or self._news:
            self._play_on(dt)
        if self._device is not None:
            self._device.top_up()

    def _play_on(self, dt: float) -> None:
        self._settle()
        if self._wants_device and self._playing:
            from footlight.audio.device import Device

            self._wants_device, mixer = False, Mixer()
            self._device = Device.open(mixer)
            self.mixer = mixer if self._device else None
        listener = None
        if self.mixer is not None and any(voice.sound.spatial for voice in self._playing):
            listener = current_view(self.world, self.world.runtime.size)
        for voice in list(self._playing):
            self._advance(voice, dt, listener)
        # One at a time, since a handler may save. What handlers cause waits for the next frame.
        for _ in range(len(self._news)):
            voice, name = self._news.popleft()
            if self._voices.get(voice.row) is voice:
                self.world.emit(voice.row, name)

    def save_state(self) -> Mapping[int, SoundState]:
        self._settle()
        unsent: dict[Voice, list[SoundEvent]] = {}
        for voice, event in self._news:
            unsent.setdefault(voice, []).append(event)
        states = {
            row: SoundState(voice.state, voice.seconds, tuple(unsent.get(voice, ())))
            for row, voice in self._voices.items()
            if voice.state != "stopped" or voice.sound.autoplay or voice in unsent
        }
        one_shots = tuple(
            OneShotState(replace(v.sound, source=v.file), v.position, v.state, v.seconds)
            for v in (*self._playing, *self._paused)
            if v.row == ROOT
        )
        if one_shots or self.volume != 1:
            states[ROOT] = SoundState(volume=self.volume, one_shots=one_shots)
        return states

    def load_state(self, states: Mapping[int, SoundState]) -> None:
        self._settle()
        for voice in (*self._playing, *self._paused):
            self.stop(voice)
        self._news.clear()
        for row, voice in self._voices.items():
            if (state := states.get(row)) is not None:
                self._restore(voice, state.status, state.seconds)
                self._news += ((voice, event) for event in state.unsent)
            elif voice.sound.autoplay:
                self.play(voice)
        scene = states.get(ROOT, SoundState())
        self.volume = scene.volume
        begun = list(self._opening or ())
        for saved in scene.one_shots:
            self._restore_one_shot(saved, begun)

    def _restore_one_shot(self, saved: OneShotState, begun: list[Voice]) -> None:
        """Reuse a voice that a script began in `on_start`, so that its handle still controls it."""
        if alike := [voice for voice in begun if voice.file == saved.sound.source]:
            voice = min(alike, key=lambda v: (v.position != saved.position, v.sound != saved.sound))
            begun.remove(voice)
            voice.sound = replace(saved.sound, source=voice.sound.source)
        elif saved.status == "playing":  # Nobody could resume a paused one.
            voice = self._load(Voice(saved.sound))
        else:
            return
        voice.position = saved.position
        self._restore(voice, saved.status, saved.seconds)

    def _restore(self, voice: Voice, status: Status, seconds: float) -> None:
        if voice.audio is not None:
            voice.seconds = seconds
            self._set_status(voice, status)

    def close(self) -> None:
        self._table.changed.remove(self._changed)
        if self._device is not None:
            self._device.close()

    def _advance(self, voice: Voice, dt: float, listener: View | None) -> None:
        sound, audio = voice.sound, voice.audio
        if audio is None:
            self.stop(voice)
            return
        if self.mixer is not None:
            if voice.channel is not None and voice.channel.audio is not audio:
                self._silence(voice)  # The file was saved anew.
            channel = voice.channel or Channel(audio, voice.seconds * RATE)
            channel.gains = self._gains(voice, listener)
            channel.pitch, channel.loop = sound.pitch, sound.loop
            if voice.channel is None:
                voice.channel = channel
                self.mixer.add(channel)
        voice.seconds += dt * sound.pitch
        if sound.loop:
            voice.seconds %= audio.seconds
        elif voice.seconds >= audio.seconds - 1e-9:
            # The device is a little behind, and is left to finish.
            voice.seconds, voice.channel = 0.0, None
            self._enter(voice, "stopped", "sound_stop")
            self._news.append((voice, "sound_end"))

    def _gains(self, voice: Voice, listener: View | None) -> tuple[float, float]:
        sound = voice.sound
        gain, pan = sound.volume * self.volume, sound.pan
        if sound.spatial and listener is not None:
            place = voice.position
            place = Vec3(*self.world.store.matrix(voice.row)[3::4]) if place is None else place
            distance = (offset := place - listener.eye).length()
            fade = (sound.far - distance) / max(sound.far - sound.near, 1e-6)
            gain *= sound.near / max(distance, sound.near) * min(max(fade, 0.0), 1.0) ** 0.5
            side = offset.normalized().dot(listener.matrix[0, :3])
            pan = min(max(pan + WIDEST_PAN * side, -1.0), 1.0)
        return gain * min(1 - pan, 1.0), gain * min(1 + pan, 1.0)

    def _enter(self, voice: Voice, status: Status, event: SoundEvent) -> None:
        self._set_status(voice, status)
        self._news.append((voice, event))

    def _set_status(self, voice: Voice, status: Status) -> None:
        voice.state = status
        for voices, theirs in ((self._playing, "playing"), (self._paused, "paused")):
            if status == theirs:
                voices[voice] = None
            else:
                voices.pop(voice, None)
        if status != "playing":
            self._silence(voice)

    def _silence(self, voice: Voice) -> None:
        if voice.channel is not None:
            voice.channel.stopped, voice.channel = True, None

    def _load(self, voice: Voice) -> Voice:
        if isinstance(source := voice.sound.source, str):
            where = voice.sound.where if voice.sound.where.file else caller()
            voice.handle = self._kept.get(source) or self.library.handle(Audio, source, where)
        return voice

    def _settle(self) -> None:
        for row in list(self._pending):
            self.voice(row)

    def _changed(self, row: int) -> None:
        self._pending[row] = None
        if row not in self._table.rows:
            del self._pending[row]
            self._forget(row)

    def _forget(self, row: int) -> None:
        if (voice := self._voices.pop(row, None)) is not None:
            self.stop(voice)
