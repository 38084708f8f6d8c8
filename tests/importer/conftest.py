from contextlib import ExitStack

import pytest
from doriax_files import DoriaxProject

import footlight as fl


@pytest.fixture
def doriax(tmp_path):
    return DoriaxProject(tmp_path)


@pytest.fixture
def play(doriax):
    """Imports the project, which must have no fault, and starts it."""
    games = []

    def start():
        assert doriax.convert() == []
        games.append(stack.enter_context(fl.Engine(doriax.output, size=(160, 120))))
        return games[-1]

    with ExitStack() as stack:
        yield start
        assert [str(fault) for game in games for fault in game.diagnostics] == []
