"""Clips of a glTF file that is used as a prefab."""

import math

import numpy as np
import pytest
from models.support import Gltf
from saved_games import save_and_load

import footlight as fl

HALF = math.sqrt(0.5)


def level(hinge=2):
    """Open turns the door a quarter about y and Lift raises the lift by 4; each takes 1 s."""
    gltf = Gltf(extensions={"KHR_lights_punctual": {"lights": [{"type": "point"}]}})
    plain = gltf.mesh()
    face = gltf.mesh(targets=[{"POSITION": gltf.accessor([[0, 0, 1]] * 3)}])
    gltf.json["meshes"][face]["extras"] = {"targetNames": ["Smile"]}
    joints, weights = gltf.accessor([[0] * 4] * 3, "u1"), gltf.accessor([[1, 0, 0, 0]] * 3)
    cloth = gltf.mesh(attributes={"JOINTS_0": joints, "WEIGHTS_0": weights})
    gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    lamp = {"KHR_lights_punctual": {"light": 0}}
    gltf.add("nodes", name="Flag", mesh=cloth, skin=gltf.add("skins", joints=[6]))
    gltf.add("nodes", name="Lamp", translation=[1, 0, 0], extensions=lamp)
    gltf.add("nodes", name="Door", translation=[hinge, 0, 0], mesh=plain, children=[1])
    gltf.add("nodes", name="Lift", mesh=plain)
    gltf.add("nodes", name="Eye", camera=0)
    gltf.add("nodes", name="Face", mesh=face)
    gltf.add("nodes", name="Pole")
    gltf.clip("Open", (2, "rotation", [0, 1], [[0, 0, 0, 1], [0, HALF, 0, HALF]]))
    gltf.clip("Lift", (3, "translation", [0, 1], [[0, 0, 0], [0, 4, 0]]))
    gltf.clip("Fly", (4, "translation", [0, 1], [[0, 0, 0], [0, 0, 8]]))
    gltf.clip("Grow", (2, "scale", [0, 1], [[1, 1, 1], [5, 1, 1]]))
    gltf.clip("Grin", (5, "weights", [0, 1], [0, 1]))
    gltf.clip("Hoist", (6, "translation", [0, 1], [[0, 0, 0], [0, 6, 0]]))
    gltf.clip("Null", (2, "rotation", [0], [[0] * 4] * 3, "CUBICSPLINE"))
    return gltf.binary()


@pytest.fixture
def game(tmp_path):
    (tmp_path / "level.glb").write_bytes(level())
    with fl.Engine(root=tmp_path, on_diagnostic=None) as engine:
        yield engine
        assert not engine.diagnostics


@pytest.fixture
def use(game):
    return game.scene.add(fl.Object(name="Level", prefab="level.glb"))


def at(under, name):
    return pytest.approx(tuple(under.find(name).world_position), abs=1e-4)


def palette(game, name):
    return game.scene.world.render.poses.get(game.scene.find(name)._row)


def test_a_clip_moves_the_entities_and_what_hangs_from_them(game, use):
    use.y, ends = 10, []
    game.scene.add(fl.Object(name="Sign", parent=use.find("Door"), x=3))
    use.event("animation_end").add(lambda clip: ends.append((clip, at(use, "Lamp"))))
    use.play("Open", loop=False)
    use.play("Fly", layer=1)
    game.step(30)
    assert (at(use, "Lamp"), at(use, "Eye")) == ((2 + HALF, 10, -HALF), (0, 10, 4))
    game.step(45)
    assert (ends, at(use, "Sign")) == ([("Open", (2, 10, -1))], (2, 10, -3))
    assert use.clip_lengths()["Open"] == 1


def test_only_the_animated_values_of_one_use_change(game, use):
    other = game.scene.add(fl.Object(prefab="level.glb", animation="Lift"))
    use.find("Door").z = use.find("Lift").y = 7
    use.play("Open", loop=False)
    game.step(75)
    assert (at(use, "Lamp"), at(use, "Lift")) == ((2, 0, 6), (0, 7, 0))
    assert (at(other, "Lamp"), at(other, "Lift")) == ((3, 0, 0), (0, 1, 0))


@pytest.mark.parametrize("end", [lambda use: use.stop(), lambda use: use.remove(fl.Animation)])
def test_stopping_returns_to_rest_and_lets_go(game, use, end):
    use.play("Hoist")
    game.step(30)
    end(use)
    game.step()
    assert at(use, "Pole") == (0, 0, 0)
    assert palette(game, "Flag") is None or palette(game, "Flag")[-1, 7] == 0
    use.find("Pole").y = 5
    game.step()
    assert at(use, "Pole") == (0, 5, 0)


def test_a_clip_scales_and_node_position_agrees(game, use):
    use.play("Grow")
    game.step(30)
    assert at(use, "Lamp") == tuple(use.node_position("Lamp")) == pytest.approx((5, 0, 0))


def test_clips_crossfade(game, use):
    use.play("Lift", start=0.5, speed=0)
    use.play("Fly", start=0.5, speed=0, fade=1)
    game.step(15)
    assert (at(use, "Lift"), at(use, "Eye")) == ((0, 1.5, 0), (0, 0, 1))


def test_a_part_that_is_asked_to_play_names_the_way(use):
    with pytest.raises(ValueError, match="an entity whose mesh or prefab is a model with clips"):
        use.find("Door").play("Open")


def test_skins_and_morphs_follow(game, use):
    use.play("Hoist")
    use.play("Grin", layer=1)
    game.step(30)
    assert np.allclose(palette(game, "Flag")[-1], [1, 0, 0, 0, 0, 1, 0, 3, 0, 0, 1, 0])
    assert np.allclose(palette(game, "Face"), [[0.5, *[0] * 11]])
    assert (at(use, "Pole"), at(use, "Flag")) == ((0, 3, 0), (0, 0, 0))
    use.set_morph("Smile", 0.25)
    use.find("Flag").source = "builtin:cube"
    game.step()
    assert (palette(game, "Face")[0, 0], palette(game, "Flag")) == (0.25, None)


def test_a_skinned_part_keeps_a_clip_of_its_own(game, use):
    use.play("Hoist")
    use.find("Flag").play("Hoist", speed=0.5)
    game.step(30)
    assert use.find("Flag").node_position("Pole").y == pytest.approx(1.5)


def test_a_kinematic_part_carries_a_body(game, use):
    use.find("Lift").body = fl.Body("kinematic", shape="box", size=(4, 1, 4), center=(0, 0, 0))
    crate = game.scene.add(fl.Mesh(y=1, body="dynamic"))
    use.play("Lift", loop=False, speed=0.5)
    game.step(240)
    assert crate.y == pytest.approx(5, abs=0.05)


def test_parts_that_are_destroyed_or_taken_out_are_left_alone(game, use):
    use.play("Lift")
    use.play("Open", layer=1)
    game.step(15)
    use.find("Door").destroy()
    use.find("Lift").parent = None
    game.step(15)
    assert at(game.scene, "Lift") == (0, 1, 0)
    use.destroy()
    game.step()
    assert at(game.scene, "Lift") == (0, 1, 0) and not game.scene.world.render.poses


def test_a_zero_quaternion_is_no_rotation(game, use):
    use.play("Null")
    game.step()
    assert at(use, "Lamp") == (3, 0, 0)


def test_a_saved_game_goes_on(game, use):
    use.play("Lift")
    use.play("Open", layer=1)
    game.step(30)
    scene = save_and_load(game)
    game.step(60)
    assert (at(scene, "Lift"), at(scene, "Lamp")) == ((0, 2, 0), (2 + HALF, 0, -HALF))
    scene.find("Level").stop()
    scene = save_and_load(game)
    game.step()
    assert at(scene, "Lift") == (0, 0, 0)


def test_a_scene_that_is_only_drawn_saves_no_overrides(game, use):
    use.play("Lift", start=0.5)
    for system in game.scene.world.systems.values():
        system.update_preview(0.1)
        system.prepare()
    game.scene.save("edited.scene.yaml")
    assert (
        "transform"
        not in (game.root / "edited.scene.yaml").read_text("utf-8").partition("prefab")[2]
    )


def test_a_clip_goes_on_when_the_file_is_saved(game, use):
    use.play("Open")
    game.step(15)
    (game.root / "level.glb").write_bytes(level(hinge=20))
    game.reload()
    game.step(15)
    assert at(use, "Lamp") == (20 + HALF, 0, -HALF)


def test_an_unknown_clip_is_located_and_a_missing_file_is_the_only_fault(tmp_path):
    (tmp_path / "level.glb").write_bytes(level())
    uses = "- prefab: level.glb\n  animation: Opne\n- prefab: gone.glb\n  animation: Open\n"
    (tmp_path / "a.scene.yaml").write_text(f"entities:\n{uses}")
    with fl.Engine(root=tmp_path, on_diagnostic=None) as game:
        game.load("a.scene.yaml")
        game.step()
        missing, unknown = sorted(game.diagnostics, key=lambda fault: fault.code)
    assert (missing.code, str(unknown.where)) == ("missing-asset", "a.scene.yaml:3")
    assert (unknown.message, "'Open'" in unknown.fix) == ("level.glb has no clip 'Opne'", True)
