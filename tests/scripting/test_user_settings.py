import json
import shutil

import pytest

import footlight as fl
from footlight.assets.project import ProjectSettings
from footlight.user_data.folders import stamp_export

from support import write

COUNT = """
    return { init = function()
        local runs = UserSettings.getIntegerForKey("runs") + 1
        UserSettings.setBoolForKey("played", true)
        UserSettings.setIntegerForKey("runs", runs)
        print(runs)
    end }
"""
NAMED = ProjectSettings(name="My Game")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / "home")
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "home/data")
    return tmp_path / "home"


@pytest.fixture
def play(capfd):
    def play(root):
        with fl.Engine(root, user_data=True, on_diagnostic=None) as game:
            faults = game.diagnostics
        return faults or int(capfd.readouterr().out)

    return play


def make(root):
    scene = "format: 1\nentities: [{scripts: [s.lua]}]"
    write(root, {"footlight.toml": 'name = "My Game"', "main.scene.yaml": scene, "s.lua": COUNT})
    return root


def export(project, folder):
    shutil.copytree(project, folder, dirs_exist_ok=True)
    stamp_export(NAMED, project, folder)
    return folder


def test_two_projects_of_one_name_keep_their_own_settings(tmp_path, play):
    first, second = make(tmp_path / "a/game"), make(tmp_path / "b/game")
    assert [play(root) for root in (first, first, second, first, second)] == [1, 2, 1, 3, 2]


def test_a_moved_project_keeps_its_settings_from_a_new_one_in_its_place(tmp_path, play):
    assert play(old := make(tmp_path / "old")) == 1
    assert play(new := old.rename(tmp_path / "new")) == 2
    assert [play(make(old)), play(new)] == [1, 3]


def test_settings_kept_by_name_alone_are_found_and_left_as_they_are(tmp_path, home, play):
    write(home, {"My-Game.json": '{"runs": 40}'})
    first, second = make(tmp_path / "a"), make(tmp_path / "b")
    assert [play(root) for root in (first, first, second)] == [41, 42, 41]
    assert json.loads((home / "My-Game.json").read_text("utf-8")) == {"runs": 40}


def test_an_export_keeps_its_settings_when_moved_or_exported_again(tmp_path, play):
    project = make(tmp_path / "project")
    assert play(game := export(project, tmp_path / "game")) == 1
    assert play(game := game.rename(tmp_path / "moved")) == 2
    assert play(export(project, game)) == 3
    assert play(export(project.rename(tmp_path / "elsewhere"), game)) == 4
    assert play(export(make(tmp_path / "namesake"), tmp_path / "other")) == 1


@pytest.mark.parametrize(
    "damage",
    ['{"runs": 4', "[]", "", "[" * 100_000, '{"a": NaN}', '{"a":' * 700 + "1" + "}" * 700],
    ids=range(6),
)
def test_a_damaged_file_is_reported_and_kept(tmp_path, home, play, damage):
    play(root := make(tmp_path / "game"))
    [file] = home.rglob("*.json")
    file.write_text(damage, "utf-8")
    [fault] = play(root)
    assert (fault.file, fault.line, fault.code) == (str(file), 1, "syntax")
    assert file.with_suffix(".damaged").read_text("utf-8") == damage
    assert json.loads(file.read_text("utf-8"))["runs"] == 1


def test_an_id_in_the_project_file_names_the_folder_wherever_it_lies(tmp_path, home, play):
    roots = [write(make(tmp_path / name), {"footlight.toml": 'id = "cave"'}) for name in "ab"]
    assert list(map(play, roots)) == [1, 2] and (home / "data/games/cave/settings.json").exists()


def test_settings_beside_the_notes_are_taken_over(tmp_path, home, play):
    write(home, {"projects/cave.json": '{"runs": 7}'})
    assert play(write(make(tmp_path / "a"), {"footlight.toml": 'id = "cave"'})) == 8


def test_an_export_has_the_projects_saved_games(tmp_path):
    with fl.Engine(project := make(tmp_path / "project"), user_data=True) as game:
        game.scene.save_game("one")
    for _ in range(2):
        with fl.Engine(export(project, tmp_path / "game"), user_data=True) as game:
            assert game.scene.saved_games() == ["one"]
        project = project.rename(tmp_path / f"{project.name}-moved")
        write(project, {"footlight.toml": 'name = "Renamed"'})


def test_an_engine_with_no_window_leaves_the_users_folders_alone(tmp_path, home):
    root = make(tmp_path / "game")
    with fl.Engine(root, audible=True) as game:
        game.scene.save_game("one")
    assert fl.run(root, headless=True, frames=1)
    with fl.Engine(root) as game:
        assert game.scene.saved_games() == ["one"] and game.scene.user_settings["runs"] == 1
    assert not home.exists() and not list(root.rglob("*.save"))


def test_all_of_a_frames_changes_are_on_disk_when_it_ends(tmp_path, home):
    with fl.Engine(make(tmp_path / "game"), user_data=True) as game:
        game.step()
        [file] = home.rglob("*.json")
        assert json.loads(file.read_text("utf-8")) == {"played": True, "runs": 1}
