import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest

import footlight as fl
from footlight.gpu import context

from support import faults, flat_scene, needs_egl, quad, write

LEVEL = """
    environment: {background: [0, 0, 0]}
    entities:
      - name: Player
        transform: {position: [0, 1, 0]}
        mesh: {color: [1, 0, 0]}
        scripts: [{path: walker.py, properties: {speed: 2}}]
      - {name: Rock, transform: {}}
"""
WALKER = """
    import footlight as fl
    steps = []
    class Walker(fl.Mesh):
        speed: float = 1.0
        walked: int = 0
        def on_update(self, dt):
            steps.append(dt)
            self.walked = len(steps)
            self.x += self.speed * self.scene.input.axis("move") * dt
"""


@pytest.fixture
def level(tmp_path):
    return write(tmp_path, {"main.scene.yaml": LEVEL, "walker.py": WALKER}) / "main.scene.yaml"


def test_a_game_is_played_by_input_alone(level):
    with fl.Engine(level) as game:
        game.input.hold("move", (1, 0))
        game.step(60)
        game.input.release("move")
        game.input.hold("a")
        game.step(15)
        assert game.scene.find("Player").x == pytest.approx(1.5)
        assert (game.diagnostics, game.scene.time) == ([], pytest.approx(1.25))


@needs_egl
def test_stepping_and_inspecting_load_no_gl(level):
    program = f"""
import footlight as fl, sys
fl.Engine({str(level)!r}).step(3)
maps = open("/proc/self/maps").read()
sys.exit("libEGL" in maps or "libGL" in maps or "glfw" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@needs_egl
def test_a_missing_driver_says_what_to_install(monkeypatch):
    monkeypatch.setattr(context, "EGL_LIBRARY", "libNoSuchDriver.so")
    with fl.Engine() as engine, pytest.raises(fl.GraphicsError, match="apt-get install libegl1"):
        engine.draw(8, 8)


def test_two_engines_share_nothing(level):
    with fl.Engine(level, seed=1) as first, fl.Engine(level, seed=1) as second:
        first.input.hold("d")
        first.step(5)
        second.step(2)
        second.scene.background = (0, 0, 0.8)
        assert [game.scene.find("Player").walked for game in (first, second)] == [5, 2]
        assert second.scene.find("Player").x == 0
        assert first.scene.random.random() == second.scene.random.random()
        corners = [game.render(16, 16)[0, 0, 2] for game in (first, second, first)]
        first.close()
        assert [*corners, second.render(16, 16)[0, 0, 2]] == [0, 204, 0, 204]


def test_a_frame_runs_in_the_documented_order():
    calls = []

    class Log(fl.ScriptBase):
        pass

    for name in [
        "start",
        "scene_loaded",
        "key_down",
        "fixed_update",
        "update",
        "post_update",
        "draw",
        "shutdown",
        "destroy",
    ]:
        setattr(Log, f"on_{name}", lambda self, *arguments, name=name: calls.append(name))
    scene = fl.Scene()
    scene.add(Log())
    with fl.Engine(scene) as engine:
        engine.input.tap("space")
        engine.advance(2.5 / 60)
    assert calls == [
        "start",
        "scene_loaded",
        "key_down",
        "fixed_update",
        "fixed_update",
        "update",
        "post_update",
        "draw",
        "shutdown",
        "destroy",
    ]


def test_presses_last_one_frame_even_when_shorter_than_one():
    with fl.Engine() as engine:
        keys, seen = engine.input, []
        keys.bind("dash", "q", "pad_x")
        engine.scene.events.update.add(
            lambda dt: seen.append((keys.pressed("dash"), keys.down("dash")))
        )
        keys.hold("pad_x")
        engine.step(2)
        keys.release("pad_x")
        keys.hold("q")
        keys.release("q")
        engine.step(2)
        assert seen == [(True, True), (False, True), (True, False), (False, False)]
        with pytest.raises(ValueError, match="did you mean 'space'"):
            keys.down("spcae")


def test_directions_are_at_most_one_long_and_sticks_have_a_dead_zone():
    with fl.Engine() as engine:
        for name, value in (("w", 1), ("d", 1), ("pad_right_x", 0.1), ("pad_right_y", -1)):
            engine.input.hold(name, value)
        engine.step()
        assert engine.input.vector("move") == pytest.approx((0.5**0.5,) * 2)
        assert engine.input.vector("look") == (0, -1)


def test_the_project_file_names_the_scene_assets_and_actions(tmp_path):
    toml = 'scene = "in/b.scene.yaml"\nassets = ["../more"]\nwidht = 3\n[input]\ndash = ["q"]\n'
    files = {"game/footlight.toml": toml, "game/in/b.scene.yaml": LEVEL, "more/walker.py": WALKER}
    with fl.Engine(write(tmp_path, files) / "game") as engine:
        engine.input.hold("q")
        engine.step()
        assert (engine.input.down("dash"), engine.scene.find("Player").speed) == (True, 2)
        assert faults(engine) == [("footlight.toml", 3, "unknown-key")]


def test_saving_the_scene_file_changes_only_what_was_edited(level):
    with fl.Engine(level) as game:
        game.input.hold("d")
        game.step(30)
        player = game.scene.find("Player")
        edited = LEVEL.replace("[1, 0, 0]", "[0, 1, 0]").replace("speed: 2", "speed: 4")
        write(level.parent, {level.name: edited.replace("Rock", "Tree")})
        assert game.reload()
        assert (player.color, player.speed, player.walked) == ((0, 1, 0, 1), 4, 30)
        assert player.x == pytest.approx(1)
        assert [entity.name for entity in game.scene] == ["Player", "Tree"]
        write(level.parent, {level.name: "entities: ["})
        game.reload()
        assert (faults(game), len(game.scene)) == ([(level.name, 1, "syntax")], 2)


def test_prefabs_fill_entities_reload_and_are_saved_by_name(tmp_path):
    tree = "entities: [{name: Trunk, transform: {position: [0, 1, 0]}}]"
    write(
        tmp_path,
        {"tree.prefab.yaml": tree, "self.prefab.yaml": "entities: [{prefab: self.prefab.yaml}]"},
    )
    with fl.Engine(root=tmp_path) as engine:
        scene = engine.scene
        holder = scene.add(fl.Object(prefab="tree.prefab.yaml", x=3))
        copy = scene.instantiate("tree.prefab.yaml", x=7)
        assert (holder.find("Trunk").world_position, copy.position) == ((3, 1, 0), (7, 1, 0))
        write(tmp_path, {"tree.prefab.yaml": tree.replace("Trunk", "Stem")})
        engine.reload()
        assert [child.name for child in holder.children] == ["Stem"]
        scene.save(tmp_path / "out.scene.yaml")
        assert len(fl.Scene.load(tmp_path / "out.scene.yaml")) == 2
        scene.add(fl.Object(prefab="self.prefab.yaml"))
        assert faults(engine) == [("self.prefab.yaml", 1, "cycle")]


def test_switching_scenes_keeps_time_and_input(level):
    with fl.Engine(flat_scene(quad()), root=level.parent) as engine:
        engine.draw(8, 8)
        engine.input.hold("d")
        engine.scene.switch(level.name)
        engine.step(31)
        assert engine.scene.find("Player").x == pytest.approx(1)
        assert engine.render(9, 9)[4, 4, 0] > 100


def test_a_fixed_step_sees_each_press_once_at_any_frame_rate():
    for seconds in (1 / 240, 1 / 20):
        with fl.Engine() as engine:
            seen = []
            engine.scene.events.fixed_update.add(
                lambda dt, seen=seen: seen.append(engine.input.pressed("jump"))
            )
            engine.input.tap("space")
            for _ in range(8):
                engine.advance(seconds)
            assert sum(seen) == 1


def test_held_directions_and_bindings_as_people_write_them():
    with fl.Engine() as engine:
        engine.input.bind("turn", x="left")
        engine.input.hold("move", np.array([3, 4]))
        engine.input.hold("left")
        engine.step()
        assert engine.input.vector("move") == pytest.approx((0.6, 0.8))
        assert engine.input.axis("turn") == 1


def test_a_second_engine_neither_disturbs_the_first_nor_inherits_its_input():
    scene, following = fl.Scene(), fl.Scene()
    scene.input.bind("dash", "q")
    following.input.bind("duck", "c")
    with fl.Engine(scene) as first:
        first.input.hold("q")
        first.step(60)
        with pytest.raises(ValueError, match="another engine"):
            fl.Engine(scene)
        first.load(following)
        with fl.Engine(scene) as second:
            with pytest.raises(ValueError, match="another engine"):
                second.load(following)
            second.step()
            assert (second.input.down("dash"), first.input.down("dash")) == (False, True)
        assert (following.time, following.input.down("duck")) == (pytest.approx(1), False)


@pytest.mark.parametrize("seconds", [-1, float("nan")])
def test_time_cannot_be_spoilt(seconds):
    with fl.Engine() as engine, pytest.raises(ValueError, match="seconds"):
        engine.advance(seconds)


def test_a_levels_assets_are_freed_when_another_begins(tmp_path):
    files = {"a.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3", "b.scene.yaml": "entities: []"}
    write(tmp_path, {"a.scene.yaml": "entities: [{mesh: a.obj}]", **files})
    with fl.Engine(tmp_path / "a.scene.yaml") as engine:
        mesh = weakref.ref(engine.scene.world.renderable(1).model.parts[0].mesh)
        engine.load(tmp_path / "b.scene.yaml")
        gc.collect()
        assert mesh() is None


def test_an_engine_that_is_never_closed_is_collected():
    engine = fl.Engine(flat_scene(fl.Mesh(source="gone.obj")), on_diagnostic=None)
    engine.draw(8, 8)
    held = [weakref.ref(item) for item in (engine.scene, engine.library, engine.renderer)]
    del engine
    gc.collect()
    assert [reference() for reference in held] == [None] * 3


def test_a_python_materials_fault_is_at_the_line_that_made_it():
    material, line = fl.Material(texture="gone.png"), sys._getframe().f_lineno
    assert material.where[:2] == (__file__, line)


def test_a_mesh_that_outlives_an_engine_does_not_keep_it():
    mesh = fl.MeshData([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
    scene = flat_scene(fl.Mesh(mesh, material="gone"))
    scene.camera.effects = ["fxaa"]
    engine = fl.Engine(scene, on_diagnostic=None)
    engine.draw(8, 8)
    library = weakref.ref(engine.library)
    del engine, scene
    gc.collect()
    mesh.update()
    assert library() is None


def test_stopped_time_stays_with_its_scene():
    with fl.Engine() as engine:
        engine.scene.time_scale = 0
        engine.scene.switch(fl.Scene())
        engine.step(61)
        assert engine.scene.time == pytest.approx(1)


def test_names_given_in_python_are_missed_at_their_line():
    line = sys._getframe().f_lineno
    scene = fl.Scene(sky="gone.hdr")
    scene.add(fl.Camera(pipeline="gone"))
    scene.add(fl.Object(prefab="gone.prefab.yaml"))
    with fl.Engine(scene, on_diagnostic=None) as engine:
        engine.draw(8, 8)
        assert sorted(faults(engine)) == [(__file__, line + n, "missing-asset") for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("keywords", "fix"),
    [
        ({"source": "cube"}, "'builtin:cube'"),
        ({"source": "ship"}, "'kit/ship.obj'"),
        ({"material": "a.png"}, "{texture: a.png}"),
    ],
)
def test_a_name_that_is_nearly_right_is_completed(tmp_path, keywords, fix):
    write(tmp_path, {"kit/ship.obj": "", "ship.txt": "", "a.png": ""})
    with fl.Engine(flat_scene(fl.Mesh(**keywords)), root=tmp_path, on_diagnostic=None) as engine:
        assert fix in engine.diagnostics[-1].fix


def test_a_script_picks_what_is_under_the_mouse():
    scene = flat_scene(target := quad(scale=0.5))
    with fl.Engine(scene) as engine:
        engine.input.move_mouse(640, 360)
        engine.step()
        assert (scene.pick(), scene.pick(5, 5)) == (target, None)


def test_prefabs_that_multiply_past_the_limit_are_refused_before_any_is_made(tmp_path):
    for n in range(12):
        write(tmp_path, {f"{n}.prefab.yaml": "entities:" + f"\n- prefab: {n + 1}.prefab.yaml" * 10})
    with fl.Engine(tmp_path / "0.prefab.yaml", on_diagnostic=None) as engine:
        assert (len(engine.scene), {code for *_, code in faults(engine)}) == (10, {"limit"})


def test_a_program_named_for_its_scripts_is_not_started(tmp_path):
    files = {
        "main.scene.yaml": "entities: [{scripts: [game.py]}]",
        "game.py": WALKER + "    fl.run(fl.Scene(), headless=True, frames=1)",
    }
    with fl.Engine(write(tmp_path, files), on_diagnostic=None) as engine:
        assert faults(engine) == [("game.py", 10, "script")]
        assert "__main__" in str(engine.diagnostics[0])


def test_a_file_is_not_suggested_for_a_name_that_it_misses_itself(tmp_path):
    write(tmp_path, {"a.mtl": "newmtl B\nbump A"})
    scene = flat_scene(fl.Mesh(material="a.mtl#B"))
    with fl.Engine(scene, root=tmp_path, on_diagnostic=None) as engine:
        engine.draw(8, 8)
        assert ("a.mtl", 2, "missing-asset") in faults(engine)
