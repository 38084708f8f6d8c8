"""`footlight new --template` makes a project of each example that has a test, which passes."""

import subprocess
import sys
import tomllib

import pytest

from footlight.editor import starting

from support import write


def settings(folder):
    return tomllib.loads((folder / "footlight.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", starting.templates())
def test_a_new_project_has_no_fault_and_passes_its_test(cli, tmp_path, name):
    assert cli("new", "My game", "--template", name).exit_code == 0
    folder, original = tmp_path / "My game", settings(starting.templates()[name])
    assert settings(folder) == original | {"name": "My game", "id": settings(folder)["id"]}
    checked = cli("check", folder, "--strict")
    assert checked.exit_code == 0, checked.output
    command = sys.executable, "-m", "pytest", "-q"
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_projects_of_one_name_get_different_ids(cli, tmp_path):
    for place in "a", "b":
        cli("new", f"{place}/Cave Story!")
    first, second = (settings(tmp_path / place / "Cave Story!")["id"] for place in "ab")
    assert first != second and first.startswith("cave-story-")


def test_the_templates_are_listed_in_the_help_and_for_an_unknown_one(cli, tmp_path):
    refused = cli("new", "game", "--template", "../voxel")
    assert refused.exit_code == 2 and not (tmp_path / "game").exists()
    for text in refused.output, cli("new", "--help").output:
        assert all(name in text for name in starting.templates())


def test_assets_are_copied_exactly_and_leftovers_are_not(monkeypatch, tmp_path):
    kept = {"art/a/b.png": b"\x89PNG\r\n\xff", "level.txt": b"##\r\n"}
    left = ["README.md", "tools/make.py", "art/__pycache__/a.pyc", ".footlight/a", "art/.b"]
    write(tmp_path / "from", kept | {"footlight.toml": b""} | dict.fromkeys(left, b""))
    monkeypatch.setattr(starting, "templates", lambda: {"mine": tmp_path / "from"})
    assert {*starting.create_project(tmp_path / "to", "mine")} == {*kept, "footlight.toml"}
    assert {name: (tmp_path / "to" / name).read_bytes() for name in kept} == kept
