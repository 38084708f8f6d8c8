"""Small worlds whose values were checked against Crystal Space; see cases/README.md."""

import json
from pathlib import Path

import pytest
from crystal.kit import inspect

CASES = sorted((Path(__file__).parent / "cases").glob("*/expected.json"))


def assert_subset(want, got, at=""):
    if isinstance(want, dict):
        for key, value in want.items():
            assert_subset(value, got[key], f"{at}.{key}")
    elif isinstance(want, list):
        assert len(got) == len(want), at
        for index, pair in enumerate(zip(want, got, strict=True)):
            assert_subset(*pair, f"{at}[{index}]")
    elif type(want) in (int, float):
        assert got == pytest.approx(want, rel=1e-4, abs=1e-5), at
    else:
        assert got == want, at


@pytest.mark.parametrize("expected", CASES, ids=lambda path: path.parent.name)
def test_case(expected):
    want = json.loads(expected.read_bytes())
    got, diagnostics = inspect(expected.parent)
    faults = [d.to_json() for d in diagnostics if d.code != "ignored"]
    assert_subset({"diagnostics": [], **want}, {**got, "diagnostics": faults})
