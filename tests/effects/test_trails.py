"""`fl.Trail`."""

import numpy as np
import pytest
from saved_games import save_and_load

import footlight as fl

from support import assert_close, faults, flat_scene, quad, write


def moved(game, entity, places, seconds=0.1):
    """Take a frame to each place, as a script would."""
    for place in places:
        game.scene.events.update.add(lambda dt, at=place: setattr(entity, "position", at), "move")
        game.advance(seconds)
        game.scene.events.update.remove("move")


def along_x(*xs):
    return [(x, 0, 0) for x in xs]


def spans(trail):
    return [(round(strip[0, 0], 6), round(strip[-1, 0], 6)) for strip in trail.strips]


def test_width_and_colour_run_over_the_lifetime():
    trail = fl.Trail(x=-3, width=(1, 0), color=((1, 0, 0), (0, 0, 1)), opacity=1)
    with fl.Engine(flat_scene(trail)) as game:
        moved(game, trail, along_x(*np.linspace(-2.5, 1, 8)), 0.25)
        pixels = game.render(32, 32)[..., :3] / 255
    age = 1 - (np.arange(32) + 0.5) / 32
    assert_close(pixels[16, 2:], np.column_stack([1 - age, 0 * age, age])[2:])
    assert pixels.any(axis=2).sum(axis=0) == pytest.approx(16 * (1 - age), abs=1)


@pytest.mark.parametrize("frames", [[1 / 240], [1 / 60], [1 / 8], [0.01, 0.11, 0.03]])
def test_it_follows_a_circle_at_any_frame_rate(frames):
    arm = fl.Object()
    scene = flat_scene(arm)
    trail = scene.add(fl.Trail(parent=arm, x=1))
    scene.events.update.add(lambda dt: arm.rotate(z=240 * dt))
    with fl.Engine(scene) as game:
        while scene.time < 1.5:
            for seconds in frames:
                game.advance(seconds)
        [strip] = trail.strips
    assert np.linalg.norm((strip[1:] + strip[:-1]) / 2, axis=1) == pytest.approx(1, abs=0.006)
    assert np.linalg.norm(np.diff(strip, axis=0), axis=1).sum() == pytest.approx(4.189, abs=0.03)
    assert len(strip) < 150


@pytest.mark.parametrize(
    ("xs", "pieces"),
    [
        ((1, 2, 30, 31), [(0, 2), (30, 31)]),
        ((30, 30, 31), [(30, 31)]),
        ((30, -30, -29), [(-30, -29)]),
        ((30, 60, 90), [(0, 90)]),
    ],
)
def test_a_teleport_leaves_no_streak_but_a_bullet_does(xs, pieces):
    with fl.Engine(flat_scene(trail := fl.Trail())) as game:
        moved(game, trail, along_x(*xs))
        assert spans(trail) == pieces
        trail.x += 5000
        assert spans(trail) == pieces


def test_gaps_pausing_and_disabling():
    with fl.Engine(flat_scene(trail := fl.Trail())) as game:
        for emitting, x in (True, 1), (False, 2), (True, 3):
            trail.emitting = emitting
            moved(game, trail, along_x(x))
        game.scene.paused = True
        game.step(120)
        assert spans(trail) == [(0, 1), (2, 3)]
        game.scene.paused = False
        game.advance(0.75)
        assert spans(trail) == [(0.5, 1), (2, 3)]
        trail.enabled = False
        moved(game, trail, along_x(4))
        trail.enabled = True
        moved(game, trail, along_x(5))
        assert spans(trail) == [(4, 5)]


@pytest.mark.parametrize(
    ("facing", "rows"), [("camera", [8, 8]), ("flat", [0, 8]), ("blade", [8, 0])]
)
def test_facing_from_the_front_and_from_above(facing, rows):
    scene = flat_scene(trail := fl.Trail(x=-0.75, width=0.5, opacity=1, facing=facing))
    above = fl.Camera(y=5, rotation=(-90, 0, 0), size=2, pipeline="classic", active=False)
    scene.add(above)
    with fl.Engine(scene) as game:
        moved(game, trail, along_x(0, 0.75))
        seen = [game.render(32, 32, camera=c)[:, 16, 0] for c in (scene.find("Eye"), above)]
        assert [np.count_nonzero(column) for column in seen] == rows


@pytest.mark.parametrize("pipeline", ["classic", "forward"])
def test_a_skid_mark_keeps_its_tread_in_place_and_is_lit_as_the_road(pipeline):
    tread = fl.Image.from_array(np.repeat([[255, 0]], 32, axis=1).astype("uint8"))
    look = {"texture": tread, "texture_length": 1, "lit": True, "opacity": 1, "lifetime": 9}
    trail = fl.Trail(x=-1, rotation=(90, 0, 0), facing="flat", **look)
    road = quad(material=fl.Material(roughness=0.9))
    scene = flat_scene(
        trail, road, fl.Light(type="directional", direction=(1, 0, -1)), pipeline=pipeline
    )
    with fl.Engine(scene) as game:
        for x in 0.3, 0.9:
            moved(game, trail, along_x(x))
            pixels = game.render(32, 32)[..., 0] / 255
            assert_close(pixels[16, 12], pixels[2, 12])
            assert pixels[16, 4] < pixels[2, 4] / 3 and game.diagnostics == []


@pytest.mark.parametrize("linger", [False, True])
def test_it_outlives_its_entity_if_asked_even_in_a_saved_game(tmp_path, linger):
    trail = fl.Trail(x=-1, linger=linger, color="red")
    other = fl.Trail(name="Other", position=(-1, 0.5, 0))
    with fl.Engine(flat_scene(trail, other), root=tmp_path) as game:
        other.x = -1
        moved(game, trail, along_x(0, 1))
        trail.destroy()
        moved(game, other, [(0, 0.5, 0)])
        before = game.render(32, 32)
        assert before[16, 16, 0] == (pytest.approx(255 * 0.8, abs=3) if linger else 0)
        other = save_and_load(game).find("Other")
        assert (game.render(32, 32) == before).all()
        moved(game, other, [(1, 0.5, 0)])
        assert spans(other) == [(-1, 1)]
        game.advance(1.01)
        assert not game.render(32, 32)[..., :3].any()


def test_a_file_is_checked_and_reloaded(tmp_path):
    text = "entities:\n  - name: T\n    transform: {{}}\n    trail: {{{}}}\n"
    write(tmp_path, {"main.scene.yaml": text.format("lifetime: 5")})
    with fl.Engine(tmp_path) as game:
        moved(game, trail := game.scene.find("T"), along_x(1))
        write(tmp_path, {"main.scene.yaml": text.format("lifetime: 6, width: [1, -1]")})
        game.reload()
        assert faults(game) == [("main.scene.yaml", 4, "bad-value")]
        write(tmp_path, {"main.scene.yaml": text.format("lifetime: 6, width: [1, 0]")})
        game.reload()
        assert (trail.width, spans(trail), faults(game)) == ((1, 0), [(0, 1)], [])
        assert np.ptp(game.draw_gizmos(trail).lines[0][0][:, 0]) == 1
