import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

CASES = sorted(path.parent for path in Path(__file__).parent.glob("cases/*/expected.json"))
SCRIPTS = [
    p.read_text("utf-8") for case in CASES for p in sorted(case.iterdir()) if p.suffix != ".json"
]
PIECES = [*'{}:"$*\n ', "//", "/*", "set", "import", "abstract", "$a", "-1", "1e999", "0x", '""']


def assert_subset(want, got, path=""):
    if isinstance(want, dict):
        for key, value in want.items():
            assert_subset(value, got.get(key), f"{path}.{key}")
    elif isinstance(want, list):
        assert len(got) == len(want), path
        for index, pair in enumerate(zip(want, got, strict=True)):
            assert_subset(*pair, f"{path}[{index}]")
    elif type(want) in (int, float):
        assert got == pytest.approx(want, rel=1e-4), path
    else:
        assert got == want, path


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_scripts_resolve_as_in_ogre(case, open_project):
    want, project = json.loads((case / "expected.json").read_text("utf-8")), open_project(case)
    faults = {(fault["file"], fault["line"]) for fault in want.pop("diagnostics", [])}
    assert_subset(want, json.loads(json.dumps(project.inspect())))
    assert {(file, line) for file, line, _ in project.errors()} == faults
    assert all(fault.fix and fault.file for fault in project.check())


@st.composite
def mutants(draw):
    words = draw(st.sampled_from(SCRIPTS)).split(" ")
    for _ in range(draw(st.integers(1, 6))):
        at = draw(st.integers(0, len(words)))
        words[at : at + draw(st.integers(0, 2))] = draw(
            st.lists(st.sampled_from(PIECES + words), max_size=2)
        )
    text = " ".join(words)
    return text[: draw(st.none() | st.integers(0, len(text)))]


@given(st.lists(mutants() | st.text(), min_size=1, max_size=4))
def test_damaged_scripts_give_located_faults(tmp_path_factory, open_project, texts):
    project = open_project(tmp_path_factory.mktemp("mutant"))
    names = ["a.material", "z.material", "a.overlay", "a.fontdef"]
    project.save(
        {name: text.encode(errors="replace") for name, text in zip(names, texts, strict=False)}
    )
    json.dumps(project.inspect(), allow_nan=False)
    for fault in project.check():
        assert fault.file in names
        assert fault.line >= 1
        assert fault.fix
