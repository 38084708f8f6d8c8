"""`released/` holds a scene file and a recording that Footlight 0.1.0 wrote."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import footlight as fl
from footlight.app.recording import Recorder, read_recording
from footlight.cli import footlight
from footlight.core.diagnostics import ContentError
from footlight.editor.session import Editor
from footlight.user_data.store import SETTINGS_FILE

from support import needs_rlimit, needs_symlinks, write


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "released", tmp_path / "game"))
    return Path.cwd()


def run(*words):
    return CliRunner().invoke(footlight, ["run", "--headless", *words], catch_exceptions=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_releases_recording_replays_on_the_releases_scene(project):
    result = run("--replay", "run.log")
    assert (result.exit_code, result.output) == (0, "Porte é 0.318\n")


def test_the_releases_scene_opens_whole(project):
    with fl.Engine(project) as game:
        assert game.diagnostics == [] and game.scene.find("Bulb").parent.name == "Lamp"
    with Editor(project) as editor:
        assert editor.document.text() == editor.path.read_text("utf-8") and not editor.diagnostics


@pytest.mark.parametrize("tail", [b"", b"\n", bytes(40)])
def test_a_recording_cut_anywhere_has_all_its_whole_frames(project, tail):
    data, whole = (log := project / "run.log").read_bytes(), read_recording(log)
    for end in range(data.index(b"\n"), len(data)):
        log.write_bytes(data[:end] + tail)
        assert read_recording(log).frames == whole.frames[: data[: end + 1].count(b"\n") - 1]


def test_a_cut_recording_replays_as_far_as_it_goes(project):
    (log := project / "run.log").write_bytes(log.read_bytes().partition(b"resize")[0])
    result = run("--replay", "run.log")
    assert (result.exit_code, result.output) == (0, "Porte é 0.07\n")


def test_a_broken_line_in_the_middle_is_an_error(project):
    (log := project / "run.log").write_bytes(log.read_bytes().replace(b"[0.007]", b"[0.0"))
    with pytest.raises(ContentError, match=r"run\.log:4"):
        read_recording(log)


@needs_rlimit
def test_on_a_full_disk_the_game_goes_on_and_what_was_recorded_replays(project):
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (200, 200))"
    command = [sys.executable, "-B", "-c", f"{limit}; import footlight.cli as c; c.main()", "run"]
    words = "--headless", "--frames", "30", "--seed", "1", "--record", "new.log"
    done = subprocess.run([*command, *words], capture_output=True, text=True)
    assert done.returncode == 1 and "Porte" in done.stdout
    assert done.stderr.startswith("error: ") and "cut short" in done.stderr
    assert len(read_recording(project / "new.log").frames) == 6


@pytest.mark.parametrize(
    "name",
    [
        *("main.scene.yaml", "../game/walker.py", "MAIN.scene.yaml", "footlight.toml"),
        *("hard.log", "level.json", "locked.log"),
        pytest.param("soft.log", marks=needs_symlinks),
    ],
)
def test_a_recording_replaces_no_other_kind_of_file_and_no_read_only_one(project, name):
    write(project, {"level.json": '{"format": 1, "seed": 4, "tiles": []}'})
    if name == "soft.log":
        os.symlink("main.scene.yaml", "soft.log")
    os.link("main.scene.yaml", "hard.log")
    shutil.copyfile(project / "run.log", project / "locked.log").chmod(0o444)
    before = contents(project)
    assert run("--frames", "2", "--record", name).exit_code == 2
    with pytest.raises(OSError, match=r"not a recording|read-only"):
        fl.run(project, headless=True, frames=2, record=name)
    assert contents(project) == before


@pytest.mark.parametrize("name", ["run.log", "./Run.log", "link.log"])
def test_a_recording_does_not_replace_the_one_being_replayed(project, name):
    os.link("run.log", "link.log")
    before = contents(project)
    assert run("--frames", "2", "--replay", "run.log", "--record", name).exit_code == 2
    assert contents(project) == before


def test_an_earlier_recording_is_replaced_only_once_a_frame_has_run(project):
    Recorder(log := project / "run.log", 1, (8, 8)).close()
    assert len(read_recording(log).frames) == 8
    assert run("--frames", "2", "--record", "run.log").exit_code == 0
    assert len(read_recording(log).frames) == 2


def test_a_frame_longer_than_the_engine_takes_is_refused_at_its_line(tmp_path):
    write(tmp_path, {"run.log": '{"format": 1, "seed": 1}\n[0.1]\n[99999999]\n'})
    with pytest.raises(ContentError, match=r"run\.log:3"):
        read_recording(tmp_path / "run.log")


def test_settings_that_no_file_could_hold_are_refused_at_their_line(tmp_path):
    line = json.dumps({"user_data": {SETTINGS_FILE: "name: \ud800"}})
    write(tmp_path, {"run.log": f'{{"format": 1, "seed": 1}}\n{line}\n[0.1]\n'})
    with pytest.raises(ContentError, match=r"run\.log:2"):
        read_recording(tmp_path / "run.log")
    write(tmp_path, {"run.log": (tmp_path / "run.log").read_bytes().replace(b"d800", b"dce9")})
    assert read_recording(tmp_path / "run.log").user_data == {SETTINGS_FILE: "name: \udce9"}
