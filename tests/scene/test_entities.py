import copy
import dataclasses
import gc
import math
import pickle
import random
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import footlight as fl
from footlight.core.matrices import compose


@pytest.fixture
def scene():
    return fl.Scene()


def test_children_follow_their_parents(scene):
    parent = scene.add(fl.Object(position=(1, 0, 0), rotation=(0, 90, 0), scale=2))
    child = scene.add(fl.Object(name="c", position=(0, 0, -1), parent=parent))
    assert child.world_position == pytest.approx((-1, 0, 0), abs=1e-6)
    child.world_position = (1, 4, 0)
    assert child.position == pytest.approx((0, 2, 0), abs=1e-6)
    assert (child.parent, parent.children, parent.find("c")) == (parent, [child], child)


def test_turning_reads_back_as_it_was_meant(scene):
    thing = scene.add(fl.Object())
    for _ in range(4):
        thing.rotate(y=30)
    assert thing.rotation == (0, 120, 0)
    thing.translate(z=-2, local=True)
    assert thing.position == pytest.approx(thing.forward * 2)
    thing.look_at(thing.position + (3, 4, 0))
    assert thing.forward == pytest.approx((0.6, 0.8, 0))


def test_find_wraps_and_never_creates(scene):
    lamp = scene.add(fl.Light(name="Lamp", mesh="builtin:sphere"))
    assert scene.find("Lamp", fl.Mesh) == lamp == scene.find("Lamp", fl.Object)
    assert len({lamp, scene.find("Lamp", fl.Mesh)}) == len(scene) == 1
    with pytest.raises(LookupError, match="did you mean 'Lamp'"):
        scene.find("lamp")
    with pytest.raises(LookupError, match="is no Camera"):
        scene.find("Lamp", fl.Camera)


def test_a_handle_stays_stale_when_its_row_is_reused(scene):
    parent = scene.add(fl.Mesh())
    child = scene.add(fl.Mesh(), parent)
    parent.destroy()
    others = [scene.add(fl.Mesh(x=5)) for _ in range(2)]
    for use in (
        lambda: child.position,
        lambda: setattr(child, "x", 1),
        lambda: child.rotate(y=1),
        lambda: child.name,
        lambda: child.color,
        lambda: scene.add(fl.Mesh(), parent),
        lambda: setattr(others[0], "parent", child),
    ):
        with pytest.raises(fl.StaleEntityError):
            use()
    child.destroy()
    assert ([other.x for other in others], child.alive, len(scene)) == ([5, 5], False, 2)


def test_an_argument_that_destroys_the_entity_while_it_is_read(scene):
    victim = scene.add(fl.Object())

    class Sly:
        def __float__(self):
            victim.destroy()
            scene.spawn(fl.Object(), np.zeros((5000, 3)))
            return 1.0

    with pytest.raises(fl.StaleEntityError):
        victim.position = (Sly(), 0, 0)


def test_parent_cycles_are_refused(scene):
    a = scene.add(fl.Object())
    c = scene.add(fl.Object(), scene.add(fl.Object(), a))
    for parent in (a, c):
        with pytest.raises(ValueError, match="its own descendant"):
            a.parent = parent
    with pytest.raises(ValueError, match="another scene"):
        a.parent = fl.Scene().add(fl.Object())


@pytest.mark.parametrize("name", ["position", "rotation", "scale", "x", "orientation"])
@pytest.mark.parametrize(
    "value", [(math.nan, 0, 0), (0, math.inf, 0), (1e300, 0, 0), math.nan, (1, 2), "abc", None]
)
def test_bad_values_raise_and_change_nothing(scene, name, value):
    thing = scene.add(fl.Object())
    with pytest.raises((TypeError, ValueError)):
        setattr(thing, name, value)
    np.testing.assert_array_equal(thing.world_matrix, np.eye(4))


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: fl.Mesh(postion=(0, 0, 0)), "did you mean 'position'"),
        (lambda: fl.Light(type="spott"), "did you mean 'spot'"),
        (lambda: fl.Scene().add(fl.Mesh), r"write Mesh\(\)"),
        (lambda: fl.MeshData(np.zeros((3, 2))), r"shape \(n, 3\)"),
        (lambda: fl.MeshData(np.zeros((3, 3)), [[0, 1, 3]]), "vertex 3, but the mesh has 3"),
        (lambda: fl.MeshData(np.zeros((3, 3)), [[0, 1, -1]]), "vertex -1"),
        (lambda: fl.MeshData(np.zeros((3, 3)), normals=np.zeros((2, 3))), "2 rows for 3"),
        (lambda: fl.MeshData([[0, 0, math.nan]] * 3), "NaN"),
        (lambda: fl.MeshData(np.zeros((6, 3)), [0, 1, 5]).update(positions=np.zeros((3, 3))), "5"),
        (lambda: type("S", (fl.Mesh,), {"on_updaet": print}), "did you mean 'on_update'"),
    ],
)
def test_mistakes_name_their_fix(make, text):
    with pytest.raises((TypeError, ValueError), match=text):
        make()


def test_a_crowd_moves_ordinary_entities(scene):
    crowd = scene.spawn(fl.Mesh(name="ant"), np.arange(9).reshape(3, 3), scales=[1, 2, 3])
    crowd.positions += 1
    crowd.positions[:, 1] *= 10
    np.add(crowd.positions, 1)
    assert [ant.position for ant in scene.find_all(fl.Mesh, "ant")] == [
        (1, 20, 3),
        (4, 50, 6),
        (7, 80, 9),
    ]
    assert crowd[2].scale == (3, 3, 3)
    crowd[1].destroy()
    stranger = scene.add(fl.Mesh())
    crowd.positions -= 1
    assert (stranger.position, crowd.alive.tolist(), len(list(crowd))) == (
        (0, 0, 0),
        [True, False, True],
        2,
    )
    with pytest.raises(fl.StaleEntityError):
        crowd[1]


def test_a_bad_array_changes_no_member(scene):
    crowd = scene.spawn(fl.Mesh(), np.zeros((3, 3)))
    for values, text in (
        (np.ones((2, 3)), r"\(3, 3\)"),
        ([[1] * 3, [1] * 3, [math.nan] * 3], "row 2"),
    ):
        with pytest.raises(ValueError, match=text):
            crowd.positions = values
    with pytest.raises(ValueError, match="row 0"):
        scene.spawn(fl.Mesh(), [[math.inf] * 3])
    assert (crowd.positions.any(), len(scene)) == (False, 3)


def test_spawned_scripts_have_state_of_their_own(scene):
    class Ant(fl.Mesh):
        trail: list[float] = []  # noqa: RUF012

        def on_update(self, dt):
            self.trail.append(self.x)

    crowd = scene.spawn(Ant(trail=[9]), [(1, 0, 0), (2, 0, 0)])
    with fl.Engine(scene) as engine:
        engine.step()
    assert [ant.trail for ant in crowd] == [[9, 1], [9, 2]]


def test_a_very_deep_chain_needs_no_recursion(scene):
    top = last = scene.add(fl.Object())
    for _ in range(20_000):
        last = scene.add(fl.Object(x=1), last)
    assert last.world_position == (20_000, 0, 0)
    top.destroy()
    assert len(scene) == 0


def test_random_edits_keep_world_matrices_true(scene):
    chance, alive = random.Random(1), []

    def expected(thing):
        own = compose(thing.position, thing.orientation, thing.scale)
        return own if thing.parent is None else expected(thing.parent) @ own

    with fl.Engine(scene) as engine:
        for turn in range(3000):
            alive = [thing for thing in alive if thing.alive] or [scene.add(fl.Mesh())]
            a, b, action = chance.choice(alive), chance.choice(alive), chance.randrange(12)
            if action < 4:
                alive.append(scene.add(fl.Mesh(x=chance.random()), a if action else None))
            elif action == 4:
                a.destroy()
            elif action < 7 and a != b and not scene.world.descends(b._row, a._row):
                a.parent = b if action == 5 else None
            elif action < 9:
                a.rotate(chance.uniform(-90, 90), 20)
                a.scale = chance.choice([(1, 1, 1), (-1, 1, 0.9)])
            else:
                np.testing.assert_allclose(a.world_matrix, expected(a), atol=1e-3)
            if not turn % 100:
                engine.draw(8, 8)


def test_ten_thousand_frames_of_creating_and_destroying_leave_memory_flat():
    class Spark(fl.Mesh):
        def on_update(self, dt):
            self.y += 1
            if self.y > 3:
                self.destroy()

    scene = fl.Scene()
    scene.add(fl.Camera(position=(0, 0, 9), pipeline="classic"))

    def run(frames):
        for frame in frames:
            own = (
                fl.Material(color=(frame / 10_000, 0, 0), shading="unlit")
                if frame % 9 == 0
                else None
            )
            scene.add(fl.Light(), scene.add(Spark(name=f"spark {frame}", material=own)))
            engine.step()
            if frame % 10 == 0:
                engine.draw(4, 4)
        gc.collect()
        return tracemalloc.get_traced_memory()[0], len(engine.renderer.device.objects)

    with fl.Engine(scene) as engine:
        run(range(7000))
        tracemalloc.start()
        try:
            (before, objects), (after, objects_after) = (
                run(range(7000, 8000)),
                run(range(8000, 10_000)),
            )
        finally:
            tracemalloc.stop()
    assert after - before < 40_000  # Caches settle by some 24,000 on Python 3.13.
    assert (objects_after, len(scene.world.ids) < 20) == (objects, True)


def test_a_child_that_is_rescued_while_its_parent_is_destroyed_runs_on():
    class Cart(fl.Object):
        def on_destroy(self):
            self.children[0].parent = None

    class Rider(fl.Object):
        def on_update(self, dt):
            self.x += 1

    with fl.Engine() as engine:
        rider = engine.scene.add(Rider(), cart := engine.scene.add(Cart()))
        cart.destroy()
        engine.step()
        assert rider.x == 1


@pytest.mark.parametrize("scale", [0, (1, 1, -1)])
def test_an_objects_own_scale_does_not_turn_it(scale):
    scene = fl.Scene()
    child = scene.add(fl.Object(scale=scale), scene.add(fl.Object(rotation=(0, 90, 0))))
    assert tuple(child.forward) == pytest.approx((-1, 0, 0), abs=1e-6)


@pytest.mark.parametrize("count", [0, 3, 4])
def test_a_crowds_size_does_not_change_what_its_arguments_mean(count):
    crowd = fl.Scene().spawn(fl.Mesh(), [(0, 0, 0)] * count, scales=(1, 2, 3))
    assert crowd.scales.tolist() == [[1, 2, 3]] * count
    crowd.scales = np.arange(count)
    assert crowd.scales.tolist() == [[size] * 3 for size in range(count)]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: fl.Mesh(model="cube"), "'source'"),
        (lambda: fl.Mesh(texture="a.png"), "fl.Material"),
        (lambda: fl.Mesh(color=(255, 128, 0)), "from 0 to 1"),
        (lambda: setattr(fl.Scene(), "backgroud", "red"), "'background'"),
        (lambda: fl.Scene().switch(fl.Scene), r"write Scene\(\)"),
        (lambda: fl.Material(colour="red"), "'color'"),
        (lambda: fl.Color("redd"), "'red'"),
        (lambda: fl.Scene().spawn(fl.Mesh(), [(0, 0, 0)], colors=[(255, 0, 0)]), "from 0 to 1"),
        (lambda: fl.Scene().add(fl.Mesh()).attach(fl.ScriptBase), r"write ScriptBase\(\)"),
        (lambda: type("Gold", (fl.Material,), {"metallic": 1})(), "Gold.metallic .* @dataclass"),
        (lambda: fl.Scene().input.down("shift"), "'left_shift'"),
    ],
)
def test_a_newcomers_mistake_is_told_its_fix(mistake, words):
    with pytest.raises((TypeError, ValueError, AttributeError), match=words):
        mistake()


@pytest.mark.parametrize(
    "change",
    [
        lambda array: array.__setitem__((0, 0), 0),
        lambda array: array[::-1].T[2].__setitem__(0, 7),
        lambda array: array[1].__imul__(0),
        lambda array: array.__setitem__(np.array([False, True, True]), 3),
        lambda array: np.multiply.at(array, (2, 1), 0),
        lambda array: array.__setitem__(slice(None), 0),
    ],
)
def test_an_old_copy_of_a_crowd_sets_only_what_is_changed_in_it(change):
    crowd = fl.Scene().spawn(fl.Mesh(), np.zeros((3, 3)))
    old, expected = crowd.positions, np.full((3, 3), 5.0)
    crowd.positions += 5
    change(old), change(expected)
    assert crowd.positions.tolist() == expected.tolist()


def test_part_of_a_crowd_is_a_crowd_and_colours_may_be_named():
    crowd = fl.Scene().spawn(fl.Mesh(), np.zeros((4, 3)), colors=["red", "#00f", "red", "lime"])
    crowd[1:3].positions += (1, 0, 0)
    crowd[2:].colors = "black"
    crowd[0].destroy()
    left = crowd[crowd.alive]
    assert [(m.x, m.color) for m in left] == [
        (1, (0, 0, 1, 1)),
        (1, (0, 0, 0, 1)),
        (0, (0, 0, 0, 1)),
    ]
    assert left.positions[:, 0].tolist() == [1, 1, 0]
    assert fl.Color("red", a=0.5).lerp("blue", 0.5) == (0.5, 0, 0.5, 0.75)


@pytest.mark.parametrize("value", [fl.Material(color="red"), fl.Sound("a.ogg"), fl.Orbit()])
def test_values_can_be_copied_and_pickled(value):
    assert copy.deepcopy(value) == pickle.loads(pickle.dumps(value)) == value


def test_a_material_can_be_given_other_defaults():
    @dataclasses.dataclass(frozen=True)
    class Gold(fl.Material):
        metallic: float = 1.0

    assert fl.Scene().add(fl.Mesh(material=Gold(roughness=0))).material.metallic == 1


def test_one_member_of_a_crowd_is_hidden_by_its_index():
    crowd = fl.Scene().spawn(fl.Mesh(), np.zeros((2, 3)))
    crowd.visible[1] = False
    assert [member.visible for member in crowd] == [True, False]


@pytest.mark.parametrize("seed", range(6))
def test_handlers_may_do_anything_to_the_hierarchy(tmp_path, seed):
    (tmp_path / "a.prefab.yaml").write_text("entities: [{name: p, children: [{mesh: {}}]}]")
    running, budget = set(), iter(range(400))

    class Monkey(fl.Mesh):
        def on_start(self):
            running.add(self)
            self.on_update(0)

        def on_destroy(self):
            running.remove(self)
            self.on_update(0)

        def on_update(self, dt):
            if next(budget, None) is None:
                return
            chance, scene = self.scene.random, self.scene
            one, other = (chance.choice(list(scene)) for _ in range(2))
            match chance.randrange(7):
                case 0:
                    one.destroy()
                case 1 | 2:
                    with suppress(ValueError):
                        one.parent = chance.choice([None, other])
                case 3 if len(scene) < 20:
                    one.duplicate()
                case 4:
                    scene.add(fl.Object(prefab="a.prefab.yaml"), one)
                case _:
                    scene.add(Monkey(), chance.choice([None, one]))

    with fl.Engine(root=tmp_path, seed=seed) as engine:
        for _ in range(20):
            engine.scene.add(Monkey())
            engine.step()
        assert engine.diagnostics == []
        assert running == set(engine.scene.find_all(Monkey))
        assert len(engine.scene) == len(list(engine.scene))
