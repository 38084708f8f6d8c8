"""Each folder of cases/ is a project whose five frames must print `expected.txt`."""

from pathlib import Path

import pytest

import footlight as fl
from footlight.scripting.cpp.build import find_compiler

CASES = sorted(Path(__file__).with_name("cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, capfd):
    if case.name.startswith("cpp") and not find_compiler():
        pytest.skip("no C++ compiler")
    with fl.Engine(case / "main.scene.yaml") as game:
        game.step(5)
    out, err = capfd.readouterr()
    assert out == (case / "expected.txt").read_text("utf-8")
    errors = case / "expected_errors.txt"
    assert bool(game.report.errors) == errors.exists()
    for line in errors.read_text("utf-8").splitlines() if errors.exists() else ():
        assert line in err
