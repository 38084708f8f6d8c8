"""Editing far from the origin."""

import numpy as np
import pytest
from pytest import approx

from footlight.core.matrices import translation
from footlight.editor import commands, sections

COINS, COIN, PLAYER = 5, 6, 4


@pytest.fixture(params=[(100_000.25, 3, -70_000.5), (7_654_321.125, 0, -6_300_000.5)])
def far_editor(editor, request):
    for id in COINS, PLAYER:
        editor.select([id])
        sections.change(editor, sections.Part("transform"), "position", request.param)
    editor.select([COINS])
    sections.change(editor, sections.Part("transform"), "rotation", (10, 35, 0))
    sections.change(editor, sections.Part("transform"), "scale", (0.01, 0.01, 0.01))
    return editor


def world_matrix(editor, id):
    return editor.live.world.matrix(editor.live.row(id))


def test_a_child_goes_where_it_is_moved(far_editor):
    wanted = translation((0.25, 0, -0.125)) @ world_matrix(far_editor, COIN)
    commands.set_world_matrices(far_editor, "Move", {COIN: wanted})
    assert world_matrix(far_editor, COIN) == approx(wanted, abs=1e-4)


def test_a_new_parent_leaves_an_entity_in_place(far_editor):
    before = world_matrix(far_editor, PLAYER)
    commands.reparent(far_editor, [PLAYER], COINS)
    assert far_editor.tree.parent(PLAYER) == COINS
    assert np.abs(world_matrix(far_editor, PLAYER) - before).max() < 1e-4
