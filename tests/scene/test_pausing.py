"""`scene.paused`, and jobs on unscaled time."""

import pytest
from saved_games import save_and_load

import footlight as fl

from support import write

UNEVEN = [0.013, 0.021, 0.05, 0.004, 0.0167, 0.03] * 6


def busy_scene():
    scene = fl.Scene()
    ball = scene.add(fl.Mesh(name="Ball", position=(0, 5, 0), body="dynamic"))
    scene.add(fl.Mesh(name="Slider")).tween(x=3, seconds=2)
    scene.add(fl.Camera(name="Eye", follow=fl.Follow(target=ball, lag=0.3)))
    scene.add(fl.Particles("builtin:fire", name="Fire"))
    lift = scene.add(fl.Mesh(name="Lift", x=9, body="kinematic"))
    scene.events.update.add(lambda dt: setattr(lift, "y", lift.y + dt))
    ball.every(0.1, lambda: setattr(scene, "exposure", scene.exposure + 1))
    return scene


def state(scene):
    places = [part for entity in scene for part in entity.world_position]
    return [*places, scene.time, scene.exposure, scene.find("Fire").living]


def test_a_game_that_was_paused_plays_as_one_that_was_not():
    runs = []
    for pauses in (False, True):
        with fl.Engine(busy_scene()) as game:
            runs.append(run := [])
            for number, seconds in enumerate(UNEVEN):
                game.advance(seconds)
                run += state(game.scene)
                if pauses and number % 5 == 2:
                    game.scene.paused, before = True, state(game.scene)
                    for _ in range(3):
                        game.advance(0.2)
                        assert state(game.scene) == pytest.approx(before, abs=1e-6)
                    game.scene.paused = False
    assert runs[1] == pytest.approx(runs[0], abs=1e-6)


@pytest.mark.parametrize("stop", [{"paused": True}, {"time_scale": 0}, {"time_scale": 3}])
def test_unscaled_jobs_keep_real_time(stop):
    with fl.Engine() as game:
        scene, heard = game.scene, []
        for name, value in stop.items():
            setattr(scene, name, value)

        async def blink():
            await fl.wait(0.25, unscaled=True)
            await thing.tween(y=1, seconds=0.1, unscaled=True)
            heard.append("task")

        thing = scene.add(fl.Object())
        thing.tween(x=2, seconds=1, unscaled=True)
        thing.every(0.2, lambda: heard.append("every"), unscaled=True)
        scene.after(0.45, lambda: heard.append("after"), unscaled=True)
        scene.start_task(blink())
        game.step(30)
        assert heard == ["every", "task", "every", "after"]
        assert thing.x == pytest.approx(1) and scene.unscaled_dt == 1 / 60


def test_a_menu_works_while_paused_and_a_system_rests():
    with fl.Engine(size=(200, 100)) as game:
        scene, calls = game.scene, []
        game.add_system(lambda s, dt: calls.append("game"), name="game")
        game.add_system(lambda s, dt: calls.append(dt), name="menu", while_paused=True)
        scene.add(
            fl.Button("Go", anchor="center", on_click=lambda: setattr(scene, "paused", False))
        )
        scene.paused = True
        game.step(2)
        assert calls == [0, 0]
        game.input.click(100, 50)
        game.step(2)
        assert not scene.paused and calls[-2:] == ["game", 1 / 60]


def test_an_unscaled_tween_takes_over_from_a_paused_one():
    with fl.Engine() as game:
        thing = game.scene.add(fl.Object())
        first = thing.tween(x=10, seconds=1)
        game.step(30)
        game.scene.paused = True
        thing.tween(x=0, seconds=1, unscaled=True)
        game.step(30)
        assert thing.x == pytest.approx(2.5) and not first.active


def test_a_game_saved_in_its_menu_goes_on_there(tmp_path):
    script = """
        import footlight as fl

        class Menu(fl.Object):
            async def on_start(self):
                self.scene.paused = True
                self.tween(x=1, seconds=1, unscaled=True)
                self.tween(y=1, seconds=1)
                await fl.wait(0.75, unscaled=True)
                self.z = 7
    """
    scene = "entities: [{name: Menu, transform: {}, scripts: [menu.py]}]"
    with fl.Engine(write(tmp_path, {"menu.py": script, "main.scene.yaml": scene})) as game:
        game.step(30)
        menu = save_and_load(game).find("Menu")
        game.step(14)
        assert game.scene.paused and menu.position == pytest.approx((44 / 60, 0, 0))
        game.step()
        assert menu.z == 7
        game.load(fl.Scene())
        assert not game.scene.paused


@pytest.mark.parametrize("unscaled", [False, True])
@pytest.mark.parametrize("frames", [[1 / 60], UNEVEN])
def test_repeated_waits_do_not_drift(frames, unscaled):
    with fl.Engine() as game:
        times = []

        async def beat():
            while True:
                await fl.wait(0.11, unscaled=unscaled)
                times.append(game.scene.time)

        game.scene.start_task(beat())
        while len(times) < 100:
            for seconds in frames:
                game.advance(seconds)
        assert all(-1e-5 < t - 0.11 * n < max(frames) for n, t in enumerate(times, 1))
