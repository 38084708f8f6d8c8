import pytest

import footlight as fl


@pytest.fixture
def game(tmp_path):
    with fl.Engine(root=tmp_path, on_diagnostic=None) as engine:
        yield engine


@pytest.fixture
def box(game):
    return game.scene.add(fl.Mesh())


def near(value):
    return pytest.approx(tuple(value), abs=1e-4)


def test_a_tween_eases_and_lands_exactly(game, box):
    done = []
    tween = box.tween(position=(8, 0, 0), rotation=(0, 720, 0), color="#000", easing="in_quad")
    tween.then(lambda: done.append(box.x))
    game.step(30)
    assert (near(box.position), near(box.rotation)) == ((2, 0, 0), (0, 180, 0))
    assert near(box.color) == (0.75, 0.75, 0.75, 1)
    game.step(29)
    assert (done, tween.active) == ([], True)
    game.step()
    assert (done, tween.active) == ([8], False)


def test_a_delayed_tween_starts_from_where_the_last_ended(game, box):
    box.tween(x=4, seconds=0.5)
    box.tween(x=0, scale=3, seconds=0.5, delay=0.5)
    game.step(45)
    assert near((box.x, *box.scale)) == (2, 2, 2, 2)


def test_a_later_tween_takes_over_only_what_it_moves(game, box):
    box.tween(x=6, y=6)
    game.step(30)
    box.tween(x=0, seconds=0)
    game.step(15)
    assert near(box.position) == (0, 4.5, 0)


def test_yoyo_and_loop(game, box):
    tween = box.tween(y=4, seconds=0.5, yoyo=True, loop=True)
    heights = []
    for _ in range(6):
        game.step(15)
        heights.append(box.y)
    assert near(heights) == (2, 4, 2, 0, 2, 4)
    tween.cancel()
    game.step(10)
    assert box.y == pytest.approx(4)


def test_an_overshoot_stops_at_the_end_of_a_range(game):
    lamp = game.scene.add(fl.Light())
    lamp.tween(intensity=0, easing="out_back")
    game.step(40)
    assert (lamp.intensity, game.diagnostics) == (0, [])


def test_any_object_can_be_tweened_until_the_owner_goes(game, box):
    box.tween(game.scene, exposure=3)
    game.scene.tween(box, x=1)
    box.after(0.75, lambda: pytest.fail("the timer outlived its entity"))
    game.step(30)
    box.destroy()
    game.step(30)
    assert (game.scene.exposure, game.diagnostics) == (pytest.approx(2), [])


def test_timers_keep_their_order_and_do_not_drift(game):
    calls = []
    game.scene.every(0.07, lambda: calls.append("tick"))
    game.scene.after(0.1, lambda: calls.append("once"))
    game.advance(0.25)
    assert calls == ["tick", "once", "tick", "tick"]
    game.step(405)
    assert calls.count("tick") == 100


def test_a_timer_of_no_time_runs_once_a_frame(game):
    calls = []

    def again():
        calls.append(game.runtime.frame)
        game.scene.after(0, again)

    game.scene.after(0, again)
    game.scene.every(0, lambda: calls.append("every"))
    game.step(2)
    assert calls == [0, "every", 1, "every"]


def test_a_failing_callback_is_reported_and_the_rest_run(game, box):
    box.after(0.1, lambda: 1 / 0)
    box.after(0.1, box.destroy)
    game.step(6)
    assert (box.alive, [fault.code for fault in game.diagnostics]) == (False, ["script"])


def test_jobs_given_before_the_scene_runs_wait_for_it(tmp_path):
    scene = fl.Scene()
    kept, gone = scene.add(fl.Mesh()), scene.add(fl.Mesh())
    kept.tween(x=2)
    gone.tween(x=2)
    gone.destroy()
    with fl.Engine(scene, root=tmp_path) as game:
        game.step(30)
        assert (kept.x, game.diagnostics) == (pytest.approx(1), [])


@pytest.mark.parametrize(("kind", "event"), [(fl.Alarm, "alarm"), (fl.TweenComponent, "tween_end")])
def test_setting_a_components_own_value_starts_it_again(kind, event):
    with fl.Engine() as game:
        entity, times, seconds = game.scene.add(fl.Object()), [], 0.5
        entity.set(kind(seconds=seconds))
        entity.event(event).add(lambda: times.append(game.scene.time))
        for _ in range(3):
            fl.ComponentView(entity, kind).seconds = seconds
            game.step(20)
        game.step(20)
        assert times == [pytest.approx(40 / 60 + seconds, abs=0.02)]


def test_components_in_a_scene_file(tmp_path):
    (tmp_path / "a.scene.yaml").write_text(
        "format: 1\nentities:\n  - name: Lift\n    transform: {}\n    mesh: {}\n    alarm: 0.25\n"
        "    tween: {position: [0, 4, 0], scale: 3, color: [0, 0, 0], seconds: 0.5}\n"
    )
    with fl.Engine(tmp_path / "a.scene.yaml") as game:
        lift, seen = game.scene.find("Lift"), []
        for event in ("alarm", "tween_end"):
            lift.event(event).add(lambda: seen.extend([lift.y, lift.color.r]))
        game.step(60)
        assert (near(seen), near(lift.scale)) == ((2, 0.5, 4, 0), (3, 3, 3))


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"postion": (1, 2, 3)}, "did you mean 'position'"),
        ({"x": 1, "easing": "out_qaud"}, "did you mean 'out_quad'"),
        ({"x": 1, "seconds": -1}, "from 0 up"),
        ({"visible": False}, "only numbers, vectors and colours"),
        ({"color": "loud"}, "color"),
        ({}, "something to move"),
    ],
)
def test_mistakes_are_refused_at_the_call(box, keywords, words):
    with pytest.raises((TypeError, ValueError), match=words):
        box.tween(**keywords)
