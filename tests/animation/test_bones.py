import math

import pytest
from pytest import approx
from saved_games import save_and_load

import footlight as fl
from footlight.editor.session import Editor

from support import footlight, write


def tip(seconds, reach=2):
    angle = seconds * math.pi / 2
    return approx((reach * math.cos(angle), 1, -reach * math.sin(angle)), abs=1e-4)


@pytest.fixture
def sword(stage, hero):
    hero.play("Swing")
    return stage.scene.add(fl.Mesh(name="Sword", x=1, scale=0.2), hero.node("Hand"))


def test_a_sword_follows_within_the_frame(stage, hero, sword):
    assert sword.world_position == tip(0) and hero.node("Hand") == sword.parent
    seen = []
    stage.scene.events.post_update.add(lambda dt: seen.append(sword.world_position))
    stage.advance(0.37)
    assert seen == [tip(0.37)]


def test_its_trigger_hits_what_the_swing_passes(stage, sword):
    sword.body, hits = "trigger", []
    sword.event("trigger_enter").add(lambda other: hits.append(other.name))
    for name, place in ("Foe", (1.4, 1, -1.4)), ("Hips", (0, 1, 0)):
        stage.scene.add(fl.Mesh(name=name, position=place, scale=0.2, body="kinematic"))
    stage.step(50)
    assert hits == ["Foe"]


def test_it_lasts_through_saving_copying_and_reloading(stage, sword):
    stage.step(20)
    scene = save_and_load(stage)
    sword = scene.find("Sword")
    assert sword.world_position == tip(1 / 3)
    twin = scene.find("Hero").duplicate()
    stage.export(arm=3)
    stage.reload()
    stage.step(10)
    assert (sword.world_position, twin.find("Sword").world_position) == (tip(0.5, 4), tip(1 / 6, 4))
    stage.export(hand="Hands")
    stage.reload()
    assert sword.alive and {d.fix for d in stage.diagnostics} == {"did you mean 'Hands'?"}
    stage.export()
    stage.reload()
    assert not stage.diagnostics


def test_in_a_prefab_and_before_the_scene_runs(stage):
    scene = fl.Scene()
    knight = scene.add(fl.Mesh("walker.glb", animation="Swing"))
    scene.add(fl.Mesh(name="Sword", x=1), knight.node("Hand"))
    scene.save(stage.root / "knight.prefab.yaml")
    use = stage.scene.add(fl.Object(prefab="knight.prefab.yaml"))
    stage.step(30)
    assert use.find("Sword").world_position == tip(0.5)


def test_a_wrong_name_gets_a_suggestion(stage, hero):
    with pytest.raises(LookupError, match="no node 'hand': did you mean 'Hand'"):
        hero.node("hand")
    text = "entities:\n- transform: {}\n  mesh: walker.glb\n  children:\n  - {transform: {}, bone: Hnd}"
    write(stage.root, {"a.scene.yaml": text + "\n- {transform: {}, bone: Hand}"})
    result = footlight("check", stage.root)
    checked = result.stdout + result.stderr
    assert "did you mean 'Hand'" in checked and "a bone has no parent" in checked
    stage.load("a.scene.yaml")
    assert [(d.line, d.fix[:18]) for d in stage.diagnostics] == [
        (5, "did you mean 'Hand"),
        (6, "make it a child of"),
    ]


def test_lua_gets_a_bone_and_blends(stage):
    code = """local A = {}
    function A:init()
        Model(self.scene, self.entity):getBone("Hand").name = "Grip"
        Component(self.scene, self.entity, "animation"):add({blend = {Walk = 1, Run = 1}, root_motion = true})
    end
    return A"""
    write(stage.root, {"A.lua": code})
    hero = stage.scene.add(fl.Mesh("walker.glb", scripts=["A.lua"]))
    stage.step(45)
    assert not stage.diagnostics
    assert hero.find("Grip").world_position == approx((1, 1, 2.5), abs=1e-4)


def test_the_editor_shows_it_in_the_hand_and_saves_the_file_as_it_was(stage):
    text = """entities:
    - {id: 1, transform: {}, mesh: walker.glb, children: [{id: 2, transform: {}, bone: Hand}]}
    - {id: 3, transform: {}, camera: {}, first_person: {entity: 1}}
    """
    write(stage.root, {"main.scene.yaml": text.replace("\n    ", "\n")})
    with Editor(stage.root) as editor:
        editor.engine.render(8, 8)
        assert editor.gizmos(2).lines[0][0][0] == approx((1, 1, 0), abs=1e-4)
        assert editor.gizmos(3).lines and not editor.diagnostics
        assert editor.document.text() == editor.path.read_text("utf-8")


def test_asking_about_a_new_model_poses_only_that_one(stage):
    add, poses = stage.scene.add, stage.scene.world.render.poses
    first = add(fl.Mesh("walker.glb", animation="Walk"))
    stage.step(30)
    before = poses[first._row]
    second = add(fl.Mesh("walker.glb", animation={"clip": "Walk", "start": 0.25}))
    assert second.node("Hips").z == approx(0.5, abs=1e-4) and poses[first._row] is before
    first.clip_time = 0.75
    assert first.node_position("Hips").z == approx(1.5, abs=1e-4)
    assert second.node_position("Hips").z == approx(0.5, abs=1e-4)
