"""Most of these share one project, so that it is compiled once."""

import gc
import shutil
import weakref
from pathlib import Path

import pytest

import footlight as fl
from footlight.scripting.cpp.build import find_compiler, prebuild

pytestmark = pytest.mark.skipif(not find_compiler(), reason="no C++ compiler")
TAG_LUA = """
    local T = {}
    function T:init() print("lua starts") RegisterEngineEvent(self, "onUpdate") end
    function T:onUpdate() print("lua", Object(self.scene, self.entity).position.x) end
    return T
"""
TAG_PYTHON = """
    import footlight as fl

    class Tag(fl.Object):
        def on_start(self):
            print("python starts")

        def on_update(self, dt):
            print("python", self.x)
            self.x += 10
"""


@pytest.fixture(autouse=True)
def _sources(project):
    shutil.copytree(Path(__file__).with_name("cpp"), project.root / "scripts")


def entry(name, **properties):
    return {"path": "scripts/Samples.h", "class": name, "properties": properties}


def line_of(project, words, name="scripts/Samples.h"):
    text = (project.root / name).read_text("utf-8")
    return f"{name}:{text.count(chr(10), 0, text.index(words)) + 1}"


def test_three_languages_on_one_entity_run_in_list_order(project):
    project.write("tag.lua", TAG_LUA)
    project.write("tag.py", TAG_PYTHON)
    project.start(
        {"scripts": ["tag.lua", entry("Counter"), "tag.py", entry("Counter"), "tag.lua"]}
    ).step()
    assert project.printed() == [
        *("lua starts", "c++ starts 1", "python starts", "c++ starts 2", "lua starts"),
        *("lua\t0.0", "old 1", "python 1.0", "old 1", "lua\t12.0"),
    ]


def test_a_disabled_entitys_handlers_are_skipped(project):
    game = project.start({"name": "Own", "enabled": False, "scripts": [entry("Counter")]})
    game.step(2)
    game.scene.find("Own").enabled = True
    game.step()
    assert project.printed() == ["c++ starts 1", "old 1"]


def test_engines_have_their_own_globals(project):
    project.start({"scripts": [entry("Counter")]})
    project.start()
    assert project.printed() == ["c++ starts 1"] * 2


def test_2d_contacts_reach_a_handler_that_destroys_its_own_entity(project):
    ball = {"name": "Ball", "transform": {"position": [0, 2, 0]}, "body2d": {"size": 1}}
    floor = {"name": "Floor", "body2d": {"type": "static", "size": [9, 1]}}
    watcher = {"scripts": [entry("Watcher", fragile={"entity": 1})]}
    game = project.start(ball | {"scripts": [entry("Fragile")]}, floor, watcher)
    game.step(60)
    assert project.printed() == ["found by name 1", "hit Floor", "fragile ends", "pointer is null"]
    assert (len(game.scene), game.diagnostics) == (2, [])


def test_a_transform_reference_is_live_both_ways(project):
    game = project.start({"name": "It", "scripts": [entry("Holder")]})
    game.scene.find("It").y = 5
    game.step(2)
    assert project.printed() == ["1 5 1", "2 5 2"]
    assert game.scene.find("It").scale.z == 4


def test_crashes_exceptions_and_bad_calls_are_located_and_spare_the_others(project):
    modes = ("crash", "throw", "call", "recurse")
    scripts = [*(entry("Faulty", mode=mode) for mode in modes), entry("Counter")]
    game = project.start({"scripts": scripts})
    game.step(2)
    assert project.printed() == ["c++ starts 1", "old 1", "old 2"]
    markers = ("Faulty::crash", "Faulty::raise", "Object(scene, 99)", "Faulty::recurse")
    assert project.places(game) == [line_of(project, words) for words in markers]
    assert "no luck" in game.diagnostics[1].message


def test_rotations_and_structs_agree_with_pythons(project):
    project.start({"scripts": [entry("Mathematician")], "properties": {"glow": {"word": "é"}}})
    *rows, word = project.printed()
    turn = fl.Quat.from_euler(y=-50) * fl.Quat.from_euler(x=20) * fl.Quat.from_euler(z=110)
    slerped = fl.Quat().slerp(turn, 0.25) * fl.Vec3(1, 0, 0)
    expected = [turn * fl.Vec3(1, 2, 3), (20, -50, 110), slerped, (1, 2, 0), (0, 0.6, 0.8)]
    assert [[float(n) for n in row.split()] for row in rows] == [
        pytest.approx(list(row), abs=2e-3) for row in expected
    ]
    assert word == "é 1 told 7"


def test_a_reload_keeps_fields_and_a_broken_edit_keeps_the_old_code(project):
    game = project.start({"scripts": [entry("Counter", step=2)]})
    game.step()
    project.edit("scripts/Shared.cpp", '"old"', "nwe")
    game.reload()
    game.step()
    assert project.places(game) == [line_of(project, "nwe", "scripts/Shared.cpp")]
    project.edit("scripts/Shared.cpp", "nwe", '"new"')
    game.reload()
    game.step()
    assert project.printed() == ["c++ starts 1", "old 2", "old 4", "c++ starts 1", "new 6"]
    assert (project.saved(game), game.diagnostics) == ([{"count": 6, "step": 2}], [])


def test_a_missing_definition_is_located_and_writing_it_heals(project):
    (source := project.root / "scripts/Shared.cpp").rename(project.root / "aside")
    game = project.start({"scripts": [entry("Counter")]})
    assert line_of(project, "word", "scripts/Shared.h") in project.places(game)
    (project.root / "aside").rename(source)
    game.reload()
    assert (project.printed(), game.diagnostics) == (["c++ starts 1"], [])


def test_without_a_compiler_it_says_what_to_install_unless_prebuilt(project, monkeypatch):
    project.write("tag.lua", TAG_LUA)
    with monkeypatch.context() as patch:
        patch.setenv("CXX", "no-such-compiler")
        game = project.start({"scripts": [entry("Counter"), "tag.lua"]})
    [fault] = game.diagnostics
    assert "install" in fault.fix
    prebuild(game.library, project.root)
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert not project.start().diagnostics
    assert project.printed() == ["lua starts", "c++ starts 1", "lua starts"]


def test_a_thousand_loads_leave_nothing_behind(project):
    project.write(
        "tag.lua",
        TAG_LUA.replace('print("lua starts")', "collectgarbage() print(collectgarbage('count'))"),
    )
    project.write("tag.py", TAG_PYTHON)
    game = project.start({"scripts": ["tag.lua", entry("Counter"), "tag.py"]})
    first, counts = game.scene, []
    for loads in (100, 900):
        for _ in range(loads):
            game.load("main.scene.yaml")
        counts.append(float(project.printed()[-3]))
        gc.collect()
        counts.append(len(gc.get_objects()))
    assert counts[2] - counts[0] < 2, "kilobytes of Lua"
    assert counts[3] - counts[1] < 50, "Python objects"
    assert not any(first.events.by_name().values())
    gone, first = weakref.ref(first), None
    gc.collect()
    assert gone() is None


def test_editing_a_saved_value_reaches_the_running_script(project):
    project.write("s.lua", "return { properties = { { name = 'step', type = 'int' } } }")
    lua = {"path": "s.lua", "properties": {"step": 2}}
    game = project.start({"scripts": [entry("Counter", step=2)]}, {"scripts": [lua]})
    game.step()
    project.edit("main.scene.yaml", "step: 2", "step: 5")
    game.reload()
    game.step()
    assert project.printed() == ["c++ starts 1", "old 2", "old 7"]
    assert project.saved(game) == [{"count": 7, "step": 5}, {"step": 5}]


@pytest.mark.parametrize(("presses", "name"), [(0, "It went on"), (1, "It went on"), (2, "It")])
def test_ctrl_c_waits_for_a_handler_and_a_second_one_stops_it(project, presses, name):
    def interrupt(row):
        raise KeyboardInterrupt

    game = project.start({"name": "It", "scripts": [entry("Interrupted", presses=presses)]}, {})
    if not presses:
        game.scene.world.destroying.add(interrupt)
    with pytest.raises(KeyboardInterrupt):
        game.step()
    assert game.scene.by_id(1).name == name
    assert project.places(game) == [line_of(project, "ENGINE_EVENT(onDraw)")] * (presses == 2)


def test_shapes_decals_and_trails(project):
    find = project.start({"scripts": [entry("Painter")]}).scene.find
    assert find("Hole").receivers == [find("Box")] and find("Smoke").width == (2, 0)
