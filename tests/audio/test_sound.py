import threading
import time
import wave

import miniaudio
import numpy as np
import pytest
from frames import FRAMES
from hypothesis import given
from pytest import approx
from saved_games import Saved, save_and_load

import footlight as fl
from footlight.assets.library import Library
from footlight.assets.sound import RATE, Audio
from footlight.audio.mixer import MAX_AUDIBLE_CHANNELS, Channel, Mixer
from footlight.audio.system import SoundSystem


def write_tone(path, hertz=441, seconds=0.5, rate=22050):
    samples = np.sin(np.arange(round(rate * seconds)) * 2 * np.pi * hertz / rate) * 16384
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())


@pytest.fixture
def game(tmp_path):
    write_tone(tmp_path / "tone.wav")
    with fl.Engine(fl.Scene(), root=tmp_path, on_diagnostic=None) as engine:
        yield engine


@pytest.fixture
def hear(game):
    """Run frames, and return what a device would have played in them."""
    game.scene.world.system(SoundSystem).mixer = mixer = Mixer()
    return lambda frames: np.concatenate(
        [game.step() or mixer.mix(RATE // 60) for _ in range(frames)]
    )


def hertz_of(mix):
    return np.abs(np.fft.rfft(mix[:, 0])).argmax() * RATE / len(mix)


def peaks(mix):
    return np.abs(mix).max(axis=0)


def test_a_one_shot_plays_at_its_pitch_and_volume_then_ends(game, hear):
    shot = game.scene.play_sound("tone.wav", volume=0.5, pitch=2)
    mix = hear(12)
    assert (hertz_of(mix), shot.playing) == (approx(882, abs=5), True)
    assert peaks(mix) == approx(0.25, abs=0.01)
    hear(3)
    assert (shot.playing, game.scene.sounds, hear(2).any()) == (False, [], False)


def test_a_loop_has_no_seam_and_stops_without_a_click(game):
    ring = np.sin(np.arange(100) * 2 * np.pi / 100) * 16384
    mixer = Mixer()
    mixer.add(channel := Channel(Audio(np.stack([ring, ring], 1).astype(np.int16)), loop=True))
    mix = np.concatenate([mixer.mix(75) for _ in range(3)])
    assert mix[:, 0] == approx(np.sin(np.arange(225) * 2 * np.pi / 100) / 2, abs=1e-3)
    channel.stopped = True
    mix = np.concatenate([mix, mixer.mix(500), mixer.mix(10)])
    assert np.abs(np.diff(mix[:, 0])).max() < 0.035
    assert not mix[-10:].any()


def test_a_din_is_limited_not_clipped(game, hear):
    for _ in range(MAX_AUDIBLE_CHANNELS + 10):
        game.scene.play_sound("tone.wav", volume=0.02)
    assert peaks(hear(2)) == approx(0.01 * MAX_AUDIBLE_CHANNELS, rel=0.02)
    game.scene.volume = 4
    assert 0.9 < peaks(hear(2))[0] < 1


@pytest.mark.parametrize(
    ("place", "left", "right"),
    [((0, 0, -4), 1, 1), ((4, 0, 0), 0.2, 1), ((-16, 0, 0), 0.5, 0.1), ((0, 0, 2e6), 0, 0)],
)
@pytest.mark.parametrize("eye", [(50, 3, 1), (76_543_210.1, 3, -63_000_000.7)])
def test_a_place_is_heard_from_the_camera(game, hear, eye, place, left, right):
    turn = fl.Quat.from_euler(0, 70, 0)
    camera = game.scene.add(fl.Camera(position=eye, orientation=turn))
    game.scene.play_sound("tone.wav", at=camera.position + turn * place, far=1e6)
    assert peaks(hear(3)) == approx((left / 2, right / 2), abs=0.005)


def test_a_spatial_sound_moves_and_ends_with_its_entity(game, hear):
    game.scene.add(fl.Camera())
    bee = game.scene.add(fl.Object(x=-3, sound=fl.Sound("tone.wav", loop=True, spatial=True)))
    assert peaks(hear(40)).argmax() == 0
    bee.x = 3
    assert peaks(hear(3)[800:]).argmax() == 1
    bee.destroy()
    assert not hear(3)[800:].any()


def test_events_and_state_follow_game_time_with_no_device(game):
    heard = []

    class Bell(fl.Object):
        sound = fl.Sound("tone.wav", autoplay=False)

        def on_sound_end(self):
            heard.append(self.scene.world.runtime.frame)

    bell = game.scene.add(Bell())
    game.step(10)
    assert (bell.sound.playing, bell.sound.length) == (False, approx(0.5, abs=1e-3))
    bell.sound.play()
    game.step(15)
    bell.sound.pause()
    bell.sound.volume = 0.3
    game.step(100)
    assert (bell.sound.paused, bell.sound.time) == (True, approx(0.25))
    bell.sound.play()
    game.step(60)
    assert (heard, bell.sound.playing) == ([10 + 100 + 29], False)
    assert game.scene.world.system(SoundSystem).mixer is None


def test_a_saved_file_is_heard_at_once(game, hear, tmp_path):
    game.scene.add(fl.Object(sound=fl.Sound("tone.wav", loop=True)))
    hear(2)
    write_tone(tmp_path / "tone.wav", hertz=1000)
    game.reload()
    assert hertz_of(hear(12)) == approx(1000, abs=5)


@pytest.mark.parametrize("suffix", ["ogg", "mp3"])
def test_compressed_files_decode(suffix, request):
    with fl.Engine(fl.Scene(), root=request.path.parent) as game:
        audio = game.library.get(Audio, f"tone.{suffix}")
    assert audio.seconds == approx(0.25, abs=0.1)
    assert hertz_of(audio.frames) == approx(441, abs=5)


@pytest.mark.parametrize("content", [b"", b"RIFF", b"OggS" + bytes(99), b"text"])
def test_a_broken_file_is_named_and_stays_silent(game, tmp_path, content):
    (tmp_path / "bad.ogg").write_bytes(content)
    game.reload()
    assert not game.scene.play_sound("bad.ogg").playing
    game.step()
    assert [(d.file, d.code) for d in game.diagnostics] == [("bad.ogg", "syntax")]


def test_a_misspelt_name_is_reported_where_it_was_written(game):
    game.scene.play_sound("tome.wav")
    game.scene.add(fl.Object(sound="toon.wav"))
    game.step(2)
    assert [(d.file, d.fix) for d in game.diagnostics] == [
        (__file__, "did you mean 'tone.wav'?")
    ] * 2


def test_a_device_pulls_the_mix(tmp_path, monkeypatch):
    monkeypatch.setattr("footlight.audio.device.BACKENDS", [miniaudio.Backend.NULL])
    write_tone(tmp_path / "tone.wav", seconds=0.05)
    with fl.Engine(fl.Scene(), root=tmp_path, audible=True) as game:
        game.scene.play_sound("tone.wav")
        game.step()
        [channel] = game.scene.world.system(SoundSystem).mixer.channels
        deadline = time.monotonic() + 10
        while not channel.done and time.monotonic() < deadline:
            time.sleep(0.01)
        assert channel.done


def test_with_no_device_the_game_runs(tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise miniaudio.MiniaudioError("failed to init device")

    monkeypatch.setattr(miniaudio, "PlaybackDevice", refuse)
    write_tone(tmp_path / "tone.wav")
    with fl.Engine(fl.Scene(), root=tmp_path, audible=True) as game:
        shot = game.scene.play_sound("tone.wav")
        game.step(10)
        assert (shot.playing, game.diagnostics) == (True, [])


@given(frames=FRAMES)
def test_sounds_loop_fade_and_end_the_same_in_any_frames(frames):
    audio = Audio(np.zeros((RATE // 2, 2), np.int16))
    with fl.Engine() as game:
        scene, ends = game.scene, []
        music = scene.play_sound(audio, loop=True, pitch=1.3)
        scene.tween(music, volume=0, seconds=100)
        scene.add(fl.Object(sound=audio)).event("sound_end").add(lambda: ends.append(scene.time))
        times = [game.advance(seconds) or scene.time for seconds in frames]
        assert np.cos(4 * np.pi * (music.time - scene.time * 1.3)) == approx(1)
        assert music.volume == approx(1 - scene.time / 100)
        assert ends == [time for time in times if time > 0.5 - 1e-9][:1]


def test_saved_sounds_go_on_from_where_they_were(game):
    scene, events = game.scene, []
    for name, pitch in ("over", 4), ("playing", 1), ("paused", 1):
        scene.add(fl.Object(name=name, sound=fl.Sound("tone.wav", pitch=pitch)))
    scene.play_sound("tone.wav", pitch=4)
    scene.play_sound("tone.wav", at=(1, 2, 3), volume=0.3)
    scene.volume = 0.5
    game.step(12)
    scene.find("paused").sound.pause()
    game.step(3)
    scene = save_and_load(game)
    for entity in scene:
        for event in fl.Sound.events:
            entity.event(event).add(lambda pair=(entity.name, event): events.append(pair))
    assert [entity.sound.time for entity in scene] == approx([0, 0.25, 0.2])
    assert sorted((s.volume, round(s.time, 3)) for s in scene.sounds) == [(0.3, 0.25), (1, 0.25)]
    assert (scene.volume, scene.find("paused").sound.paused) == (0.5, True)
    game.step(15)
    assert (events, scene.sounds) == ([("playing", "sound_stop"), ("playing", "sound_end")], [])


JUKEBOX = """
import footlight as fl
import numpy as np
from footlight.assets.sound import Audio
class Jukebox(fl.Object):
    def on_start(self):
        self._fanfare = self.scene.play_sound("tone.wav", pitch=4)
        self._music = self.scene.play_sound("tone.wav", loop=True)
        self._hum = self.scene.play_sound(Audio(np.zeros((44100, 2), np.int16)), loop=True)
"""


@pytest.mark.parametrize("paused", [False, True])
def test_what_on_start_plays_is_not_doubled_and_its_handle_still_works(game, paused):
    (game.root / "jukebox.py").write_text(JUKEBOX, "utf-8")
    game.reload()
    game.scene.add(fl.Object(name="Box", scripts=["jukebox.py"]))
    game.step(15)
    if paused:
        game.scene.find("Box")._music.pause()
    box = save_and_load(game).find("Box")
    assert (box._fanfare.playing, box._music.paused, box._hum.playing) == (False, paused, True)
    assert (box._music.time, box._hum.time) == approx((0.25, 0.25))
    box._music.stop()
    assert len(game.scene.sounds) == 1


def test_a_game_saved_as_a_sound_stops_still_tells_of_its_end(game):
    saves, events = [], []
    bell = game.scene.add(fl.Object(name="Bell", sound="tone.wav"))
    bell.event("sound_stop").add(lambda: saves.append(Saved(game)))
    game.step(30)
    bell = saves[0].load().find("Bell")
    for event in fl.Sound.events:
        bell.event(event).add(lambda event=event: events.append(event))
    game.step(40)
    assert events == ["sound_end"]


def test_in_real_time_a_long_sound_starts_while_it_is_being_decoded(game, hear, monkeypatch):
    for name in "first.wav", "second.wav":
        write_tone(game.root / name, seconds=2.5)
    game.scene.play_sound("first.wav")
    wanted = hear(160)
    allowed, read = threading.Event(), Library.read
    monkeypatch.setattr(Library, "read", lambda *a: allowed.wait(30) and read(*a))
    game.library.workers.real_time = True
    shot, start = game.scene.play_sound("second.wav"), hear(60)
    assert shot.playing and not game.library.workers.loads[Audio, "second.wav"].done()
    allowed.set()
    assert np.array_equal(np.concatenate([start, hear(100)]), wanted)
    assert not shot.playing and shot.length == approx(2.5, abs=1e-3)


def test_a_pause_holds_sounds_but_not_music_or_the_menus(game, hear):
    scene = game.scene
    shot = scene.play_sound("tone.wav")
    hear(6)
    scene.paused = True
    hear(1)
    assert not hear(40).any() and shot.paused and shot.time == approx(0.1)
    click, music = scene.play_sound("tone.wav", pitch=2), scene.play_music("tone.wav", volume=0.1)
    assert hertz_of(hear(12)) == approx(882, abs=5)
    hear(4)
    assert not click.playing and music.time == approx(16 / 60)
    scene.paused = False
    hear(6)
    assert shot.playing and shot.time == approx(0.2)


def test_a_disabled_entitys_sound_waits(game, hear):
    source = game.scene.add(fl.Object(sound="tone.wav", enabled=False))
    assert not hear(40).any() and not source.sound.playing and game.scene.sounds == []
    source.enabled = True
    assert peaks(hear(6)) == approx(0.5, abs=0.01) and source.sound.time == approx(0.1)


def test_music_goes_on_unbroken_through_scenes_and_other_sounds_end(game, hear):
    music = game.scene.play_music("tone.wav")
    game.scene.play_sound("tone.wav", volume=0.5, pitch=2, loop=True)
    hear(7)
    for again in False, True:
        game.load(fl.Scene())
        assert not again or game.scene.play_music("tone.wav") == music
        mix = hear(3)
    wanted = game.library.get(Audio, "tone.wav").frames[10 * RATE // 60 :][: len(mix)] / 32768
    assert np.allclose(mix, wanted, atol=1e-4) and game.scene.sounds == [music]
    music.stop()
    assert game.scene.sounds == []


def test_tracks_cross_over_and_a_saved_game_has_its_own(game, hear):
    write_tone(game.root / "high.wav", 882)
    game.scene.play_music("tone.wav")
    hear(6)
    saved = Saved(game)
    game.scene.play_music("high.wav", fade=1)
    hear(14)
    levels = np.abs(np.fft.rfft(hear(2)[:1400, 0]))[[14, 28]] / 700
    assert levels == approx([0.5 * 0.75, 0.5 * 0.25], abs=0.02)
    hear(44)
    assert [sound.source for sound in game.scene.sounds] == ["high.wav"]
    [music] = saved.load().sounds
    assert (music.source, music.time) == ("tone.wav", approx(0.1))
    game.scene.stop_music(fade=0.1)
    hear(7)
    assert not music.playing and not hear(1).any()


def test_buses_multiply_and_outlast_scenes_and_saved_games(game, hear):
    game.step()
    saved = Saved(game)
    game.scene.bus("voices").volume, game.scene.bus("master").volume = 0.5, 0.4
    game.scene.bus("effects").muted = True
    scene = saved.load()
    scene.play_sound("tone.wav", bus="voices")
    scene.play_sound("tone.wav")
    assert peaks(hear(3)) == approx(0.5 * 0.5 * 0.4, abs=0.005)
    with pytest.raises(ValueError, match="volume"):
        scene.bus("music").volume = -1


@pytest.mark.parametrize("rate", [8000, RATE, 96000])
def test_an_array_plays_at_its_rate(game, hear, rate):
    left = 0.25 * np.sin(np.arange(rate // 2) * 2 * np.pi * 440 / rate)
    audio = fl.Audio(np.column_stack([left, 0 * left]), rate)
    assert game.scene.play_sound(audio if rate != RATE else audio.frames).length == approx(0.5)
    mix = hear(12)
    assert hertz_of(mix) == approx(440) and peaks(mix) == approx([0.25, 0], abs=0.01)
    assert fl.Audio([0.5, -2]).frames.tolist() == [[16384] * 2, [-32767] * 2]


@pytest.mark.parametrize("samples", [[], [np.nan], np.zeros((2, 99)), [0, 30000], ["a"]])
def test_an_array_that_is_no_sound_is_refused(samples):
    with pytest.raises(ValueError, match="samples"):
        fl.Audio(samples)
