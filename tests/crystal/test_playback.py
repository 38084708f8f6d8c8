"""Scripts of an `animcontrol`, at given times."""

import math

import numpy as np
import pytest
from crystal.kit import factory, open_library, world

from footlight.assets.model import Model

POINTS = '<v x="1" y="0" z="0"/><v x="0" y="1" z="0"/><v x="0" y="0" z="1"/><t v2="1" v3="2"/>'
ALL = '<group name="g"><range from="0" to="2" weight="1" col_weight="1"/></group>'


@pytest.fixture
def play(tmp_path):
    """Give a function of the time that returns positions, in the file's axes, or tints."""

    def load(steps, groups=ALL):
        script = f'{groups}<script name="s">{steps}</script><run script="s"/>'
        control = f'<animcontrol plugin="crystalspace.mesh.anim.genmesh">{script}</animcontrol>'
        model = open_library(tmp_path, {"world": world(factory(POINTS + control))}).get(Model, "f")

        def at(seconds, attribute="position"):
            model.animate(seconds)
            values = model.parts[0].mesh.attributes[attribute]
            flip = (1, 1, -1) if attribute == "position" else 1
            return pytest.approx(values * flip, rel=1e-5, abs=1e-5)

        return at

    return load


def test_a_move_runs_linearly_against_its_offset_and_stays(play):
    at = play('<move group="g" duration="1000" dx="2" dz="4"/>')
    for seconds, share in [(0, 0), (0.25, 0.25), (7, 1), (0.5, 0.5)]:
        assert np.eye(3) - share * np.array([2, 0, 4]) == at(seconds)


def test_the_newest_transform_acts_first(play):
    turn = f'<rotz group="g" duration="100" angle="{math.pi / 2}"/>'
    at = play(turn + '<delay time="100"/><scalex group="g" duration="100" scale="4"/>')
    half = math.sqrt(0.5)
    assert np.array([(half, half, 0), (-half, half, 0), (0, 0, 1)]) == at(0.05)
    assert np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)]) == at(0.125)
    assert np.array([(0, 4, 0), (-1, 0, 0), (0, 0, 1)]) == at(1)


def test_repeats_accumulate_whatever_the_frame_rate(play):
    at = play('<roty group="g" duration="100" angle="0.1"/><delay time="100"/><repeat/>')
    for seconds in (0.35, 0.36, 60.05, 3.0):
        c, s = math.cos(seconds), math.sin(seconds)
        assert np.array([(c, 0, s), (0, 1, 0), (-s, 0, c)]) == at(seconds)


def test_nested_groups_apply_first_and_weights_blend(play):
    groups = (
        '<group name="arm"><vertex idx="0" weight="3"/>'
        '<group name="hand"><range from="0" to="1" weight="1"/></group></group>'
    )
    at = play('<scaley group="arm" scale="2"/><move group="hand" dy="-1"/>', groups)
    assert np.array([(1, 0.5, 0), (0, 4, 0), (0, 0, 1)]) == at(0)


def test_a_colour_fades_from_its_last_value(play):
    fade = '<color group="g" duration="1000" {}="1"/>'
    at = play(fade.format("red") + '<delay time="500"/>' + fade.format("blue"))
    for seconds, color in [(0.25, (1, 0.75, 0.75)), (1, (0.5, 0.25, 0.75)), (2, (0, 0, 1))]:
        assert np.tile(color, (3, 1)) == at(seconds, "tint")


def test_a_runaway_script_stays_finite_and_bounded(play):
    at = play('<scalex group="g" scale="10"/><repeat/>')
    assert np.diag([np.finfo(np.float32).max, 1, 1]) == at(1e7)
