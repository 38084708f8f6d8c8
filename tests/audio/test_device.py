"""The output device, on miniaudio's null backend, which takes sound in real time."""

import miniaudio
import numpy as np
import pytest

import footlight as fl
from footlight.assets.sound import RATE, Audio
from footlight.audio import device as module
from footlight.audio.output import Output

from support import eventually, write

SECOND = Audio(np.ones((RATE, 2), np.int16))


@pytest.fixture
def opened(monkeypatch):
    """Every device of miniaudio's that has been made."""
    made, real = [], miniaudio.PlaybackDevice
    monkeypatch.setattr(module, "BACKENDS", [miniaudio.Backend.NULL])
    monkeypatch.setattr(
        miniaudio, "PlaybackDevice", lambda *a, **k: made.append(real(*a, **k)) or made[-1]
    )
    return made


@pytest.fixture
def game(opened, tmp_path):
    with fl.Engine(fl.Scene(), root=tmp_path, audible=True) as engine:
        engine.scene.play_sound(SECOND, loop=True, persistent=True)
        engine.step()
        yield engine


def plays_on(game):
    [channel] = Output.of(game.runtime).mixer.channels
    seen = set()
    return eventually(lambda: seen.add(channel.position) or len(seen) > 3)


def test_sound_goes_on_when_the_output_is_changed(game, opened):
    # What miniaudio does by itself when the default output changes.
    miniaudio.lib.ma_device_stop(opened[0]._device)
    miniaudio.lib.ma_device_start(opened[0]._device)
    assert plays_on(game) and len(opened) == 1


def test_a_lost_output_is_replaced_once_there_is_another(game, opened, monkeypatch):
    monkeypatch.setattr(module, "LOST_SECONDS", 0.02)
    monkeypatch.setattr(module, "BACKENDS", [miniaudio.Backend.CUSTOM])
    miniaudio.lib.ma_device_stop(opened[0]._device)
    game.scene.play_sound(Audio(SECOND.frames[: RATE // 5]))
    game.step()
    missed = Output.of(game.runtime).mixer.channels[-1]
    eventually(lambda: game.step() or missed.done)
    assert len(opened) == 1
    monkeypatch.setattr(module, "BACKENDS", [miniaudio.Backend.NULL])
    eventually(lambda: game.step() or opened[1:])
    music = Output.of(game.runtime).mixer.channels[0]
    before = music.position
    eventually(lambda: music.position != before)


def test_one_device_serves_every_scene(game, opened, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "LOST_SECONDS", 1e9)
    write(tmp_path, {"next.scene.yaml": "entities: [{name: Next}]"})
    game.scene.switch("next.scene.yaml")
    game.step(3)
    assert game.scene.find("Next") and plays_on(game) and len(opened) == 1
