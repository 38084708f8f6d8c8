"""`entity.enabled`, and changing parents in place."""

import numpy as np
import pytest
import yaml
from saved_games import Saved, save_and_load

import footlight as fl

from support import faults, flat_scene, quad, write


class Counter(fl.Object):
    def __init__(self, log, **keywords):
        super().__init__(**keywords)
        self.log = log

    def on_update(self, dt):
        self.log.append(self.name)

    def on_enable(self):
        self.log.append(f"+{self.name}")

    def on_disable(self):
        self.log.append(f"-{self.name}")


def test_scripts_stop_with_their_ancestors_and_keep_their_order():
    with fl.Engine() as game:
        scene, log = game.scene, []
        a = scene.add(Counter(log, name="a"))
        b = scene.add(Counter(log, name="b"), a)
        c = scene.add(Counter(log, name="c", enabled=False), a)
        d = scene.add(Counter(log, name="d"))

        def frame():
            game.step()
            return " ".join([log.pop(0) for _ in list(log)])

        a.enabled = False
        assert frame() == "-a -b d" and b.enabled and not b.enabled_in_hierarchy
        a.enabled = True
        assert frame() == "+a +b a b d"
        d.parent = c
        assert frame() == "-d a b"
        c.enabled = True
        assert frame() == "+c +d a b c d"
        a.enabled = False
        log.clear()
        a.destroy()
        scene.add(Counter(log, name="e"))
        assert frame() == "e" and game.diagnostics == []


def test_nothing_of_it_is_drawn():
    scene = flat_scene(quad((1, 0, 0), name="Quad"))
    group = scene.add(fl.EntityHandle(enabled=False))
    scene.add(fl.Panel(width="100%", height="100%", color=(0, 1, 0)), group)
    with fl.Engine(scene) as game:
        assert game.render(8, 8)[4, 4, :3].tolist() == [255, 0, 0]
        scene.find("Quad").enabled = False
        assert game.render(8, 8)[4, 4, :3].tolist() == [0, 0, 0] and scene.find("Quad").visible
        group.enabled = True
        assert game.render(8, 8)[4, 4, :3].tolist() == [0, 255, 0]
        second = scene.add(fl.Camera())
        scene.find("Eye").enabled = False
        assert scene.camera == second


@pytest.mark.parametrize("key", ["body", "body2d"])
def test_a_pool_of_bullets_that_are_disabled_as_they_hit(key):
    hits = []

    class Bullet(fl.Mesh):
        def on_contact_begin(self):
            hits.append(self.name)
            self.enabled = False

    with fl.Engine(fl.Scene(gravity=(0, 0, 0))) as game:
        game.scene.add(fl.Mesh(x=5, scale=(1, 9, 9), **{key: "static"}))
        made = (Bullet(name=n, scale=0.2, enabled=False, **{key: "dynamic"}) for n in "abc")
        pool = list(map(game.scene.add, made))
        game.step(5)
        assert [tuple(bullet.position) for bullet in pool] == [(0, 0, 0)] * 3
        for bullet in pool[0], pool[1], pool[0], pool[0]:
            bullet.position, bullet.enabled = (0, 0, 0), True
            getattr(bullet, key).velocity = (30, 0, 0)[: 3 if key == "body" else 2]
            game.step(20)
            assert not bullet.enabled and 4 < bullet.x < 4.6
        assert hits == list("abaa") and game.diagnostics == []
        if key == "body":
            assert game.scene.raycast((-3, 0, 0), (1, 0, 0)).point.x == pytest.approx(4.5)


def test_jobs_wait_and_go_on_from_where_they_were():
    with fl.Engine() as game:
        thing, heard = game.scene.add(fl.Object(alarm=1)), []

        async def later():
            await fl.wait(1)
            heard.append("task")

        thing.tween(x=2, seconds=1)
        thing.after(1, lambda: heard.append("timer"), unscaled=True)
        thing.start_task(later())
        thing.event("alarm").add(lambda: heard.append("alarm"))
        thing.listen(game.scene.events.key_down, heard.append)
        game.step(30)
        thing.enabled = False
        game.input.tap("a")
        game.step(100)
        thing.enabled = True
        game.step(29)
        assert heard == [] and thing.x == pytest.approx(2 * 59 / 60)
        game.input.tap("b")
        game.step()
        assert sorted(heard) == ["alarm", "b", "task", "timer"] and thing.x == 2


def test_a_task_may_disable_its_entity_for_a_while():
    with fl.Engine() as game:
        thing = game.scene.add(fl.Object())

        async def respawn():
            thing.enabled = False
            await fl.wait(0.5)
            thing.enabled = True

        thing.start_task(respawn())
        game.step(30)
        assert thing.enabled


def test_particles_go_and_start_again():
    with fl.Engine() as game:
        fire = game.scene.add(fl.Particles("builtin:fire", destroy_at_end=True))
        game.step(20)
        fire.enabled = False
        game.step(20)
        assert fire.living == 0 and list(game.scene.each(fire.__component__)) == []
        fire.enabled = True
        game.step(20)
        assert fire.living > 0


SCRIPT = """
    import footlight as fl

    class Mine(fl.Object):
        def on_start(self):
            self.frames = 0
            self.tween(x=1, seconds=1)
            self.after(1, self.go_off)

        def go_off(self):
            self.y = 5

        def on_update(self, dt):
            self.frames += 1
"""


@pytest.mark.parametrize("before", [0, 30])
def test_it_lasts_through_a_saved_game_and_a_reload(tmp_path, before):
    entity = f"{{name: M, transform: {{}}, enabled: {bool(before)}, scripts: [mine.py]}}"
    write(tmp_path, {"mine.py": SCRIPT, "main.scene.yaml": f"entities: [{entity}]"})
    with fl.Engine(tmp_path) as game:
        game.step(before)
        game.scene.find("M").enabled = False
        game.step(10)
        write(tmp_path, {"mine.py": SCRIPT.replace("+= 1", "+= 2 - 1 + 0 * dt")})
        assert game.reload()
        game.step(10)
        mine = save_and_load(game).find("M")
        game.step(90)
        assert not mine.enabled and mine.frames == before and mine.x == pytest.approx(before / 60)
        mine.enabled = True
        game.step(59 - before)
        assert mine.y == 0
        game.step()
        assert (mine.x, mine.y, mine.frames) == (1, 5, 60)


def test_files_and_overrides_hold_it(tmp_path):
    parts = "entities: [{id: 1, name: A, transform: {}}, {id: 2, name: B, enabled: false}]"
    main = "entities:\n- {name: Use, prefab: p.scene.yaml}\n- {name: C, enabled: true}\n"
    write(tmp_path, {"p.scene.yaml": parts, "main.scene.yaml": main})

    def flags(scene):
        return [scene.find(name).enabled for name in "ABC"]

    with fl.Engine(tmp_path) as game:
        assert flags(game.scene) == [True, False, True]
        write(tmp_path, {"main.scene.yaml": main.replace("true", "false")})
        game.reload()
        game.scene.find("A").enabled, game.scene.find("B").enabled = False, True
        game.scene.save("main.scene.yaml")
    use, plain = yaml.safe_load((tmp_path / "main.scene.yaml").read_text("utf-8"))["entities"]
    assert use["prefab"]["overrides"] == {1: {"enabled": False}, 2: {"enabled": True}}
    assert plain["enabled"] is False
    with fl.Engine(tmp_path) as game:
        assert flags(game.scene) == [False, True, False]
        write(tmp_path, {"main.scene.yaml": main.replace("true", "maybe")})
        game.reload()
        assert faults(game) == [("main.scene.yaml", 3, "bad-value")]


@pytest.mark.parametrize("scale", [2, (-1, 1, 1)])
def test_set_parent_leaves_it_where_it_is(scale):
    scene = fl.Scene()
    one = scene.add(fl.Object(position=(1, 2, 3), rotation=(10, 20, 30), scale=scale))
    other = scene.add(fl.Object(position=(-4, 0, 1), rotation=(0, 90, 45), scale=0.5))
    child = scene.add(fl.Object(position=(1, 0, 0), rotation=(5, 6, 7), scale=(1, 2, 3)), one)
    before = child.world_matrix
    for parent in other, None, one:
        child.set_parent(parent)
        assert child.parent == parent
        np.testing.assert_allclose(child.world_matrix, before, atol=1e-5)
    with pytest.raises(ValueError, match="scale of 0"):
        child.set_parent(scene.add(fl.Object(scale=(1, 0, 1))))
    with pytest.raises(ValueError):
        one.set_parent(child)
    np.testing.assert_allclose(child.world_matrix, before, atol=1e-5)


@pytest.mark.parametrize("scale", [1, (1, 3, 0.5), (-1, 1, 1)])
def test_world_orientation_reads_back(scale):
    scene = fl.Scene()
    parent = scene.add(fl.Object(rotation=(10, 50, 30), scale=scale))
    child, wanted = scene.add(fl.Camera(target=(1, 1, 1)), parent), fl.Quat.from_euler(20, -70, 5)
    child.world_orientation = wanted
    assert abs(np.dot(child.world_orientation, wanted)) == pytest.approx(1)


def test_a_start_that_runs_again_after_an_edit_sets_timers_that_wait(tmp_path):
    scene = "entities: [{name: M, transform: {}, enabled: false, scripts: [mine.py]}]"
    with fl.Engine(write(tmp_path, {"mine.py": SCRIPT, "main.scene.yaml": scene})) as game:
        write(tmp_path, {"mine.py": SCRIPT.replace("x=1", "x=20")})
        assert game.reload()
        game.step(90)
        mine = game.scene.find("M")
        assert tuple(mine.position) == (0, 0, 0)
        mine.enabled = True
        game.step(60)
        assert tuple(mine.position) == (20, 5, 0)


GUN = """
    import footlight as fl

    class Bullet(fl.Mesh):
        def on_enable(self):
            self.timer = self.after(0.5, self.put_back)
            self.body.velocity = (10, 0, 0)

        def on_disable(self):
            self.timer.cancel()

        def put_back(self):
            self.enabled = False

    class Gun(fl.Object):
        def on_start(self):
            made = (Bullet(y=2 * n, body="dynamic", enabled=False) for n in range(4))
            self.pool = [self.scene.add(bullet) for bullet in made]
            self.every(0.2, self.fire)

        def fire(self):
            bullet = next(each for each in self.pool if not each.enabled)
            bullet.x, bullet.enabled = 0, True
"""


@pytest.mark.parametrize("frames", [5, 30, 50])
def test_a_pool_goes_on_alike_after_loading(tmp_path, frames):
    scene = "environment: {gravity: [0, 0, 0]}\nentities: [{name: G, scripts: [{path: gun.py, class: Gun}]}]"
    with fl.Engine(write(tmp_path, {"gun.py": GUN, "main.scene.yaml": scene})) as game:

        def play():
            pool = game.scene.find("G").pool
            return [game.step() or [(b.enabled, round(b.x, 3)) for b in pool] for _ in range(60)]

        game.step(frames)
        saved = Saved(game)
        first = play()
        saved.load()
        assert play() == first and max(x for frame in first for _, x in frame) == pytest.approx(
            5, abs=0.2
        )


@pytest.mark.parametrize("key", ["body", "body2d"])
@pytest.mark.parametrize("kind", ["dynamic", "kinematic"])
def test_a_body_stands_still_and_then_has_its_old_velocity(key, kind):
    with fl.Engine(fl.Scene(gravity=(0, 0, 0))) as game:
        thing = game.scene.add(fl.Mesh(**{key: {"type": kind, "angular_damping": 0}}))
        body = getattr(thing, key)
        body.velocity, body.angular_velocity = (
            ((3, 0, 0), (0, 0, 60)) if key == "body" else ((3, 0), 60)
        )
        game.step(10)
        thing.enabled = False
        game.step(20)
        assert thing.x == pytest.approx(0.5, abs=1e-4)
        thing.enabled = True
        game.step(10)
        assert (thing.x, thing.rotation.z) == pytest.approx((1, 20), abs=1e-2)
