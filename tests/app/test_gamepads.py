from types import SimpleNamespace

import pytest

from footlight.app.gamepads import Gamepads, glfw


def state(a=0, axes=(0, 0, 0, 0, -1, -1)):
    return SimpleNamespace(buttons=[a] + [0] * 14, axes=axes)


@pytest.fixture
def poll(monkeypatch):
    """Given what is in each of GLFW's slots, returns the events."""
    plugged, pads = {}, Gamepads()
    monkeypatch.setattr(glfw, "joystick_is_gamepad", plugged.__contains__)
    monkeypatch.setattr(glfw, "get_gamepad_state", plugged.get)
    return lambda now: plugged.clear() or plugged.update(now) or list(pads.poll())


def test_sticks_count_up_as_positive_and_triggers_from_zero(poll):
    assert {
        name: value for _, name, value, _ in poll({0: state(1, [0.5, -1, 0, 0, -1, 1])})[1:]
    } == {
        "pad_a": 1,
        "pad_left_x": 0.5,
        "pad_left_y": 1,
        "pad_right_trigger": 1,
    }


def test_a_missing_trigger_is_released_and_a_real_one_can_be_half_pulled(poll):
    assert poll({0: state(axes=[0, 0, 0, 0, -1, 0])}) == [("pad", 0, True)]
    assert poll({0: state(axes=[0] * 6)}) == [("control", "pad_left_trigger", 0.5, 0)]


def test_gamepads_are_numbered_as_they_come_in_any_of_the_slots(poll):
    assert poll({2: state(), 9: state()}) == [("pad", 0, True), ("pad", 1, True)]
    assert poll({9: state(1)}) == [("pad", 0, False), ("control", "pad_a", 1, 1)]
    assert poll({9: state(1), 15: state(1)}) == [("pad", 0, True), ("control", "pad_a", 1, 0)]
