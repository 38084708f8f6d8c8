import numpy as np
import pytest
from frames import FRAMES, split
from hypothesis import given
from hypothesis import strategies as st
from models.support import Gltf
from saved_games import Saved, save_and_load

import footlight as fl


def robot(reach=6):
    """Slide moves the body along x, Rise along y, and Wave moves only the hand; each takes 1 s."""
    gltf = Gltf()
    gltf.mesh(targets=[{"POSITION": gltf.accessor([[0, 0, 1]] * 3)}])
    gltf.json["meshes"][0]["extras"] = {"targetNames": ["Smile"]}
    gltf.add("nodes", name="Body", children=[1], mesh=0)
    gltf.add("nodes", name="Hand")
    gltf.clip("Slide", (0, "translation", [0, 1], [[0, 0, 0], [reach, 0, 0]]))
    gltf.clip("Rise", (0, "translation", [0, 1], [[0, 6, 0], [0, 6, 0]]))
    gltf.clip("Wave", (1, "translation", [0, 1], [[0, 0, 2], [0, 0, 2]]))
    gltf.clip("Grin", (0, "weights", [0, 1], [0, 1]))
    return gltf.binary()


@pytest.fixture
def game(tmp_path):
    (tmp_path / "robot.glb").write_bytes(robot())
    with fl.Engine(root=tmp_path, on_diagnostic=None) as engine:
        yield engine


@pytest.fixture
def bot(game):
    return game.scene.add(fl.Mesh(source="robot.glb"))


def at(bot, node="Hand"):
    return pytest.approx(tuple(bot.node_position(node)), abs=1e-4)


def heard(bot, event):
    clips = []
    bot.event(event).add(clips.append)
    return clips


def test_a_clip_loops_on_game_time(game, bot):
    laps = heard(bot, "animation_loop")
    bot.play("Slide", speed=2)
    game.step(15)
    assert (at(bot), laps) == ((3, 0, 0), [])
    game.step(50)
    assert (at(bot), laps) == ((1, 0, 0), ["Slide"] * 2)
    game.runtime.time_scale = 0
    game.step(5)
    assert (at(bot), bot.clip_lengths()["Slide"]) == ((1, 0, 0), 1)


@pytest.mark.parametrize(("speed", "end"), [(1, 6), (-1, 0)])
def test_a_clip_that_does_not_loop_ends_once_and_holds(game, bot, speed, end):
    ends = heard(bot, "animation_end")
    bot.play("Slide", loop=False, speed=speed)
    game.step(59)
    assert (ends, bot.playing()) == ([], "Slide")
    game.step()
    assert (ends, bot.playing()) == (["Slide"], None)
    game.step(30)
    assert (ends, at(bot)) == (["Slide"], (end, 0, 0))
    bot.play("Slide", loop=False, speed=speed)
    game.step(30)
    assert at(bot) == (3, 0, 0)


def test_play_may_be_called_every_frame(game, bot):
    bot.play("Slide", start=0.25)
    for _ in range(15):
        bot.play("Slide", fade=0.2)
        game.step()
    assert bot.clip_time == pytest.approx(0.5)
    bot.play("Slide", restart=True)
    assert at(bot) == (0, 0, 0)
    bot.clip_time = 0.75
    assert at(bot) == (4.5, 0, 0)


def test_fading_over_back_again_and_out(game, bot):
    bot.play("Slide")
    bot.play("Rise", fade=0.5)
    game.step(15)
    assert at(bot) == (0.75, 3, 0)
    bot.play("Slide", fade=0.5)
    assert at(bot) == (0.75, 3, 0)
    game.step(15)
    assert at(bot) == (2.25, 1.5, 0)
    game.step(15)
    assert at(bot) == (4.5, 0, 0)
    bot.stop(fade=1)
    game.step(45)
    assert (at(bot), bot.playing()) == ((0.75, 0, 0), None)
    game.step(15)
    assert at(bot) == (0, 0, 0)


def test_a_layer_covers_only_what_it_moves_and_leaves_when_it_ends(game, bot):
    bot.play("Slide")
    bot.play("Wave", layer=2, loop=False, fade=0.5)
    game.step(30)
    assert (at(bot), at(bot, "Body")) == ((3, 0, 2), (3, 0, 0))
    game.step(45)
    assert (at(bot), bot.playing(2)) == ((1.5, 0, 1), None)
    game.step(15)
    assert at(bot) == (3, 0, 0)


def test_a_morph_set_by_hand_wins_over_the_clip(game, bot):
    def weight():
        game.step(15)
        return game.scene.world.render.poses[bot._row][-1, 0]

    bot.play("Grin")
    assert weight() == 0.25
    bot.set_morph("Smile", 2)
    assert weight() == 2
    bot.set_morph("Smile", None)
    assert weight() == 0.75


def test_a_script_chains_clips_or_goes_at_the_end(game):
    class Performer(fl.Mesh):
        def on_animation_end(self, clip):
            self.play("Rise", loop=False) if clip == "Slide" else self.destroy()

    once = {"clip": "Slide", "loop": False}
    cast = [game.scene.add(Performer(source="robot.glb", animation=once)) for _ in range(3)]
    game.step(60)
    assert [at(each) for each in cast] == [(0, 6, 0)] * 3
    game.step(60)
    assert not (
        any(each.alive for each in cast) or game.scene.world.render.poses or game.diagnostics
    )


def test_what_plays_is_saved(game, tmp_path):
    scene, bot = fl.Scene(), fl.Mesh(name="Bot", source="robot.glb", position=(0, 1, 0))
    bot.play("Slide", speed=0.5, start=0.25)
    scene.add(bot).play("Wave", layer=1)
    scene.save(tmp_path / "a.scene.yaml")
    game.load("a.scene.yaml")
    game.step(30)
    assert at(game.scene.find("Bot")) == (3, 1, 2)


def test_a_reloaded_model_carries_on(game, bot, tmp_path):
    bot.play("Slide", fade=0.1)
    game.step(30)
    (tmp_path / "robot.glb").write_bytes(robot(reach=10))
    game.reload()
    assert at(bot) == (5, 0, 0)
    bot.source = "builtin:cube"
    game.step()
    assert (game.scene.world.render.poses, game.diagnostics[0].code) == ({}, "unknown-value")
    bot.remove(fl.Animation)
    assert not game.diagnostics


def test_unknown_names(game, bot, tmp_path):
    with pytest.raises(ValueError, match=r"robot\.glb has no clip 'slid': did you mean 'Slide'"):
        bot.play("slid")
    with pytest.raises(ValueError, match="did you mean 'Smile'"):
        bot.set_morph("smiel", 1)
    with pytest.raises(ValueError, match="speed"):
        bot.play("Slide", speed=float("nan"))
    text = "format: 1\nentities:\n  - mesh: robot.glb\n    animation: Wav\n"
    (tmp_path / "a.scene.yaml").write_text(text, "utf-8")
    game.reload()
    game.load("a.scene.yaml")
    game.step()
    (fault,) = game.diagnostics
    assert (str(fault.where), fault.fix) == ("a.scene.yaml:4", "did you mean 'Wave'?")


ORDERS = st.fixed_dictionaries(
    {
        "clip": st.sampled_from(["Slide", "Rise", "Wave", None]),
        "fade": st.sampled_from([0, 0.05, 0.4]),
        "loop": st.booleans(),
        "speed": st.sampled_from([1, 9, 0, -3]),
        "layer": st.integers(0, 1),
    }
)


@given(st.lists(st.tuples(st.integers(0, 2), ORDERS, st.integers(0, 9)), max_size=12))
def test_entities_that_share_a_model_move_as_each_would_alone(tmp_path, script):
    (tmp_path / "robot.glb").write_bytes(robot())

    def run(count):
        with fl.Engine(root=tmp_path) as game:
            bots = [game.scene.add(fl.Mesh(source="robot.glb")) for _ in range(count)]
            for who, order, frames in script:
                if who < count and order["clip"]:
                    bots[who].play(**order)
                elif who < count:
                    bots[who].stop(fade=order["fade"], layer=order["layer"])
                game.step(frames)
                yield tuple(bots[0].node_position("Hand"))

    assert np.allclose(list(run(1)), list(run(3)), atol=1e-5)


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("workshop")).joinpath("robot.glb").write_bytes(robot())
    return folder


@given(frames=FRAMES, speed=st.sampled_from([1, 0.7, 9, -1, -2.9]))
def test_each_lap_and_end_is_told_once_in_any_frames(workshop, frames, speed):
    with fl.Engine(root=workshop) as game:
        looper, ender = (game.scene.add(fl.Mesh("robot.glb")) for _ in range(2))
        laps, ends = heard(looper, "animation_loop"), heard(ender, "animation_end")
        looper.play("Slide", speed=speed)
        ender.play("Slide", speed=speed, loop=False)
        for seconds in split(3.3, frames):
            game.advance(seconds)
        assert looper.clip_time == pytest.approx(3.3 * speed % 1, abs=1e-4)
        assert (len(laps), ends) == (int(3.3 * abs(speed)), ["Slide"])


@given(frames=FRAMES)
def test_fades_are_the_same_in_any_frames(workshop, frames):
    with fl.Engine(root=workshop) as game:
        bot = game.scene.add(fl.Mesh("robot.glb", animation="Slide"))
        bot.play("Rise", fade=3)
        bot.play(
            "Wave", layer=1, loop=False, fade=2
        )  # It ends half faded in, and fades from there.
        for seconds in split(1.5, frames):
            game.advance(seconds)
        assert at(bot) == (1.5, 3, 0.75)


def test_saved_clips_go_on_with_their_fades_and_layers(game, bot):
    bot.play("Slide", speed=0.5)
    game.step(30)
    bot.play("Rise", fade=1)
    bot.play("Wave", layer=2, loop=False, fade=0.5, speed=4)
    game.step(20)
    saved, before = Saved(game), at(bot)
    game.step(15)
    later, id = at(bot), bot.id
    twin = saved.load().by_id(id)
    assert twin.node_position("Hand") == before
    game.step(15)
    assert twin.node_position("Hand") == later


def test_a_clip_that_had_ended_stays_so_when_loaded(game, bot):
    bot.play("Slide", loop=False)
    bot.play("Wave", loop=False, layer=1)
    game.step(70)
    id = bot.id
    twin = save_and_load(game).by_id(id)
    ends = heard(twin, "animation_end")
    assert (at(twin), twin.playing(), twin.playing(1)) == ((6, 0, 0), None, None)
    game.step(70)
    assert ends == []


def test_a_game_saved_at_one_clips_end_still_tells_the_others(game):
    bots = [game.scene.add(fl.Mesh("robot.glb")) for _ in range(2)]
    saves, ids = [], [bot.id for bot in bots]
    bots[0].event("animation_end").add(lambda clip: saves.append(Saved(game)))
    for bot in bots:
        bot.play("Slide", loop=False)
    game.step(60)
    scene = saves[0].load()
    ends = [heard(scene.by_id(id), "animation_end") for id in ids]
    game.step(70)
    assert ends == [[], ["Slide"]]


def test_what_on_start_plays_gives_way_to_the_saved_clip(game):
    (game.root / "dancer.py").write_text(
        "import footlight as fl\nclass Dancer(fl.Mesh):\n"
        "    def on_start(self):\n        self.play('Slide', fade=0.2, restart=True)\n"
    )
    game.reload()
    game.scene.add(fl.Mesh("robot.glb", name="Dancer", scripts=["dancer.py"]))
    game.step(30)
    assert at(save_and_load(game).find("Dancer")) == (3, 0, 0)


def test_a_clip_waits_while_its_entity_is_disabled_or_the_scene_is_paused(game, bot):
    bot.play("Slide")
    game.step(10)
    bot.enabled = False
    game.step(20)
    [bot] = save_and_load(game)
    bot.enabled = game.scene.paused = True
    game.step(20)
    game.scene.paused = False
    game.step(10)
    assert at(bot) == (2, 0, 0)


def test_face_camera_turns_within_a_turned_parent(stage):
    stage.scene.add(fl.Camera(position=(0, 3, 4)))
    parent = stage.scene.add(fl.Object(rotation=(20, 70, 40)))
    bars = [stage.scene.add(fl.Mesh(face_camera={"upright": it}), parent) for it in (False, True)]
    stage.step()
    assert bars[0].forward.distance((0, -0.6, -0.8)) < 1e-6 > abs(bars[0].right.y)
    assert bars[1].forward.distance((0, 0, -1)) < 1e-6
