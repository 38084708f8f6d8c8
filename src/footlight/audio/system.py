"""The system that plays sounds.

Whether a sound is playing follows game time, so a game behaves the same with a device, without
one, and in a replay. A device, if there is one, plays each sound in real time.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.sound import RATE, Audio, AudioStart
from footlight.audio.components import OneShotState, Sound, SoundEvent, SoundState, Status
from footlight.audio.mixer import Channel, Mixer
from footlight.audio.output import Output
from footlight.audio.voice import Decoding, Voice
from footlight.core.diagnostics import caller
from footlight.core.vectors import Vec3
from footlight.scene.framing import current_view
from footlight.scene.view import View
from footlight.scene.world import ROOT, System, World

MAX_SPATIAL_PAN = 0.8
"""Below 1, so that a spatial sound is never silent in either ear."""


class SoundSystem(System):
    state, components = SoundState, (Sound,)
    while_paused = True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.volume = 1.0
        self.output, self._services = Output.of(world.runtime), world.runtime.services
        self._services[SoundSystem] = self
        self._table = world.table(Sound)
        self._voices: dict[int, Voice] = {}
        self._playing: dict[Voice, None] = {}
        self._paused: dict[Voice, None] = {}
        self._startup_one_shots: list[Voice] | None = []
        """One-shots started before the first frame, which loading a saved game reuses."""
        self._dirty_rows = dict.fromkeys(self._table.rows)
        self._handle_cache: dict[str, CacheHandle[Audio | None]] = {}
        self._pending_events: deque[tuple[Voice, SoundEvent]] = deque()
        self._table.changed.add(self._changed)
        carried, self.output.carried = self.output.carried, []
        for voice in carried:
            self._set_status(voice, voice.status)
        self._startup_one_shots += carried
        self.awake = bool(carried)

    @property
    def current(self) -> "SoundSystem":
        """That of the scene which its engine runs now."""
        system: SoundSystem = self._services[SoundSystem]
        return system

    @property
    def mixer(self) -> Mixer | None:
        """Made with the first audible sound. A test may set one, and call its `mix`."""
        return self.output.mixer

    @mixer.setter
    def mixer(self, mixer: Mixer | None) -> None:
        self.output.mixer = mixer

    def voice(self, row: int) -> Voice:
        """Return the voice of an entity that has the component."""
        if row in self._dirty_rows:
            del self._dirty_rows[row]
            sound, voice = self._table.rows[row], self._voices.get(row)
            if voice is None or voice.sound.source != sound.source:
                self._remove(row)
                voice = self._voices[row] = self._load(Voice(sound, row))
                if sound.autoplay:
                    self.play(voice)
                    voice.begun_in_pause = False
            voice.sound = sound
        return self._voices[row]

    def one_shot(self, sound: Sound, position: Vec3 | None, persistent: bool = False) -> Voice:
        voice = self._load(Voice(sound, position=position, persistent=persistent))
        if isinstance(sound.source, str) and voice.handle is not None and voice.audio:
            self._handle_cache[sound.source] = voice.handle
        if self._startup_one_shots is not None:
            self._startup_one_shots.append(voice)
        self.play(voice)
        return voice

    def play_music(self, sound: Sound, fade: float) -> Voice:
        """Crossfade to a track, or if that is the music already let it go on."""
        music = self.output.music
        going_on = music and music.status != "stopped" and music.fade_rate >= 0
        if music and going_on and music.sound.source == sound.source:
            music.sound = sound
            return music
        self.stop_music(fade)
        music = self.output.music = self.one_shot(sound, None, persistent=True)
        if fade:
            music.level, music.fade_rate = 0.0, 1 / fade
        return music

    def stop_music(self, fade: float) -> None:
        if (music := self.output.music) is not None:
            self.stop(music, fade)
        self.output.music = None

    @property
    def playing(self) -> list[Voice]:
        self._flush()
        return [voice for voice in self._playing if voice.row not in self.world.disabled]

    def is_held(self, voice: Voice) -> bool:
        """Tell whether it has to wait for its entity to be enabled, or for a pause to end."""
        pauses = not (voice.sound.unscaled or voice.begun_in_pause)
        return voice.row in self.world.disabled or (pauses and self.world.runtime.paused)

    def play(self, voice: Voice, start: float | None = None) -> None:
        """Play from `start` seconds; by default resume if paused, or else restart."""
        if start is not None or voice.status != "paused":
            voice.seconds = start or 0.0
        self._stop_channel(voice)
        voice.begun_in_pause = self.world.runtime.paused
        if voice.fade_rate < 0 or voice.status == "stopped":
            voice.level, voice.fade_rate = 1.0, 0.0
        if voice.audio_until(voice.seconds) is not None:
            self._transition(voice, "playing", "sound_start")

    def pause(self, voice: Voice) -> None:
        if voice.status == "playing":
            self._transition(voice, "paused", "sound_pause")

    def stop(self, voice: Voice, fade: float = 0.0) -> None:
        if fade and voice.status == "playing":
            voice.fade_rate = -1 / fade
        elif voice.status != "stopped":
            voice.seconds = 0.0
            self._transition(voice, "stopped", "sound_stop")

    def woken(self) -> None:
        if self.world.schedule.stepping is not None:
            self._startup_one_shots = None

    def update(self, dt: float) -> None:
        self._startup_one_shots = None
        if self._playing or self._dirty_rows or self._pending_events:
            self._advance_all(dt)
        if self.output.device is not None:
            self.output.device.update()

    def _advance_all(self, dt: float) -> None:
        self._flush()
        if self._playing:
            self.output.open_device()
        listener = None
        if self.mixer is not None and any(voice.sound.spatial for voice in self._playing):
            listener = current_view(self.world, self.world.runtime.size)
        for voice in list(self._playing):
            self._advance(voice, dt, listener)
        # One at a time, since a handler may save. Events that handlers cause wait a frame.
        for _ in range(len(self._pending_events)):
            voice, name = self._pending_events.popleft()
            if self._voices.get(voice.row) is voice:
                self.world.emit(voice.row, name)

    def save_state(self) -> Mapping[int, SoundState]:
        self._flush()
        pending_events: dict[Voice, list[SoundEvent]] = {}
        for voice, event in self._pending_events:
            pending_events.setdefault(voice, []).append(event)
        states = {
            row: SoundState(
                "stopped" if voice.fade_rate < 0 else voice.status,
                voice.seconds,
                tuple(pending_events.get(voice, ())),
            )
            for row, voice in self._voices.items()
            if voice.status != "stopped" or voice.sound.autoplay or voice in pending_events
        }
        one_shots = tuple(
            OneShotState(
                replace(v.sound, source=v.file),
                *(v.position, v.status, v.seconds, v.persistent, v is self.output.music),
            )
            for v in (*self._playing, *self._paused)
            if v.row == ROOT and v.fade_rate >= 0
        )
        if one_shots or self.volume != 1:
            states[ROOT] = SoundState(volume=self.volume, one_shots=one_shots)
        return states

    def load_state(self, states: Mapping[int, SoundState]) -> None:
        self._flush()
        for voice in (*self._playing, *self._paused):
            self.stop(voice)
        self._pending_events.clear()
        for row, voice in self._voices.items():
            if (state := states.get(row)) is not None:
                self._restore(voice, state.status, state.seconds)
                self._pending_events += ((voice, event) for event in state.pending_events)
            elif voice.sound.autoplay:
                self.play(voice)
        scene = states.get(ROOT, SoundState())
        self.volume, self.output.music = scene.volume, None
        started = list(self._startup_one_shots or ())
        for saved in scene.one_shots:
            self._restore_one_shot(saved, started)

    def _restore_one_shot(self, saved: OneShotState, started: list[Voice]) -> None:
        """Reuse a voice that a script began in `on_start`, so that its handle still controls it."""
        if same := [voice for voice in started if voice.file == saved.sound.source]:
            voice = min(same, key=lambda v: (v.position != saved.position, v.sound != saved.sound))
            started.remove(voice)
            voice.sound = replace(saved.sound, source=voice.sound.source)
        elif saved.status == "playing":  # No script holds a paused one, so none could resume it.
            voice = self._load(Voice(saved.sound))
        else:
            return
        voice.position, voice.persistent = saved.position, saved.persistent
        if saved.music:
            self.output.music = voice
        self._restore(voice, saved.status, saved.seconds)

    def _restore(self, voice: Voice, status: Status, seconds: float) -> None:
        if voice.audio is not None:
            voice.seconds, voice.begun_in_pause = seconds, False
            voice.level, voice.fade_rate = 1.0, 0.0
            self._set_status(voice, status)

    def close(self) -> None:
        self._table.changed.remove(self._changed)
        for voice in (*self._playing, *self._paused):
            if voice.persistent:
                self.output.carried.append(voice)
            else:
                self._set_status(voice, "stopped")

    def _advance(self, voice: Voice, dt: float, listener: View | None) -> None:
        sound, runtime = voice.sound, self.world.runtime
        voice.begun_in_pause &= runtime.paused
        if self.is_held(voice):
            self._stop_channel(voice)
            return
        if sound.unscaled or voice.begun_in_pause:
            dt = runtime.unscaled_dt
        audio = voice.audio_until(voice.seconds + dt * sound.pitch)
        if voice.fade_rate:
            voice.level = min(voice.level + voice.fade_rate * dt, 1.0)
        if audio is None or (voice.fade_rate < 0 and voice.level < 1e-9):
            self.stop(voice)
            return
        if self.mixer is not None:
            if voice.channel is not None and voice.channel.audio is not audio:
                self._stop_channel(voice)  # The file was reloaded.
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
            # The device lags a little, so its channel is left to finish.
            voice.seconds, voice.channel = 0.0, None
            self._transition(voice, "stopped", "sound_stop")
            self._pending_events.append((voice, "sound_end"))

    def _gains(self, voice: Voice, listener: View | None) -> tuple[float, float]:
        sound = voice.sound
        gain = sound.volume * voice.level * self.volume * self.output.gain(sound.bus)
        pan = sound.pan
        if sound.spatial and listener is not None:
            if (position := voice.position) is None:
                position = Vec3(*self.world.store.matrix(voice.row)[3::4])
            distance = (offset := position - listener.eye).length()
            fade = (sound.far - distance) / max(sound.far - sound.near, 1e-6)
            gain *= sound.near / max(distance, sound.near) * min(max(fade, 0.0), 1.0) ** 0.5
            side = offset.normalized().dot(listener.matrix[0, :3])
            pan = min(max(pan + MAX_SPATIAL_PAN * side, -1.0), 1.0)
        return gain * min(1 - pan, 1.0), gain * min(1 + pan, 1.0)

    def _transition(self, voice: Voice, status: Status, event: SoundEvent) -> None:
        self._set_status(voice, status)
        self._pending_events.append((voice, event))

    def _set_status(self, voice: Voice, status: Status) -> None:
        voice.status = status
        for voices, their_status in ((self._playing, "playing"), (self._paused, "paused")):
            if status == their_status:
                voices[voice] = None
            else:
                voices.pop(voice, None)
        if status != "playing":
            self._stop_channel(voice)

    def _stop_channel(self, voice: Voice) -> None:
        if voice.channel is not None:
            voice.channel.stopped, voice.channel = True, None

    def _load(self, voice: Voice) -> Voice:
        if isinstance(source := voice.sound.source, str):
            where = voice.sound.where if voice.sound.where.file else caller()
            voice.handle, library = self._handle_cache.get(source), self.library
            finish = partial(library.handle, Audio, source, where)
            job = None if voice.handle else library.prefetch(Audio, source)
            if job and (start := library.peek(AudioStart, source)):
                voice.decoding = Decoding(start, job, finish)
            elif voice.handle is None:
                voice.handle = finish()
        return voice

    def _flush(self) -> None:
        for row in list(self._dirty_rows):
            self.voice(row)

    def _changed(self, row: int) -> None:
        self._dirty_rows[row] = None
        if row not in self._table.rows:
            del self._dirty_rows[row]
            self._remove(row)

    def _remove(self, row: int) -> None:
        if (voice := self._voices.pop(row, None)) is not None:
            self.stop(voice)
