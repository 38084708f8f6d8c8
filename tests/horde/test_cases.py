"""Each folder of cases/ against its expected.json, as written, as Windows saves it, and damaged."""

import json
import random
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from footlight.cli import footlight

CASES = sorted((Path(__file__).parent / "cases").iterdir())
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def narrowed(got, want):
    """Return `got` without the keys that `want` does not mention."""
    if isinstance(want, dict) and isinstance(got, dict):
        return {key: narrowed(got.get(key), value) for key, value in want.items()}
    if isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        return [narrowed(*pair) for pair in zip(got, want, strict=True)]
    return got


def assert_expected(folder, case):
    want = json.loads((case / "expected.json").read_text("utf-8"))
    listed = {(d["severity"], d["file"], d.get("line", 0)) for d in want.pop("diagnostics", [])}
    assert narrowed(folder.inspect(), want) == want
    assert {(d.severity, d.file, d.line) for d in folder.library.report} == listed
    assert all(diagnostic.fix for diagnostic in folder.library.report)


@each_case
def test_case(case, open_folder):
    assert_expected(open_folder(case), case)


@each_case
def test_case_with_bom_and_crlf(case, folder):
    shutil.copytree(case, folder.path, dirs_exist_ok=True)
    for path in folder.path.rglob("*.*"):
        if path.suffix not in (".qb", ".png"):
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert_expected(folder, case)


@each_case
def test_damage_is_located_and_mending_heals(case, folder):
    shutil.copytree(case, folder.path, dirs_exist_ok=True)
    before, described = set(folder.lower_all()), folder.inspect()
    chance = random.Random(case.name)
    paths = sorted(p for p in folder.path.rglob("*.*") if p.name != "expected.json")
    for _ in range(8):
        path = chance.choice(paths)
        good = path.read_bytes()
        start = chance.randint(0, len(good))
        end = chance.choice([start, start + 1, start + 9, len(good)])
        junk = chance.choice([b"", b'"', b"{", b"[]", b"1e999", b"null", b"-", b"\xff", b"/*"])
        path.write_bytes(good[:start] + junk + good[end:])
        folder.library.reload()
        assert [fault for fault in folder.lower_all() if not fault[1]] == []
        path.write_bytes(good)
    folder.library.reload()
    assert set(folder.lower_all()) == before
    if all(severity != "error" for severity, _, _ in before):
        assert folder.inspect() == described


def test_check_locates_a_compile_error_inside_an_include():
    case = Path(__file__).parent / "cases" / "shader-check-line-in-include"
    result = CliRunner().invoke(footlight, ["check", str(case), "--json"])
    (want,) = json.loads((case / "check.json").read_text("utf-8"))["diagnostics"]
    assert want in [narrowed(found, want) for found in json.loads(result.stdout)["diagnostics"]]
    assert result.exit_code == 1
