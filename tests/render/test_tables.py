"""Objects and materials in tables on the GPU."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import footlight as fl
from footlight.core.ranges import RangeAllocator
from footlight.gpu.buffers import Heap
from footlight.render.renderer import Renderer

from support import assert_close, flat_scene, quad, write

SIDE = 40
OFFSETS = 0


def cells(indices):
    """Return the centres of pixels of a flat scene's picture, counted along its rows."""
    down, across = np.divmod(np.asarray(indices), SIDE)
    return np.column_stack([(across + 0.5) / SIDE * 2 - 1, 1 - (down + 0.5) / SIDE * 2, 0 * down])


def pixels(game):
    return game.render(SIDE, SIDE)[..., :3].reshape(-1, 3) / 255


def test_materials_that_differ_only_in_values_are_one_draw():
    greys = np.arange(SIDE * 2) / 100
    scene = flat_scene()
    for grey, place in zip(greys, cells(range(len(greys))), strict=True):
        scene.add(quad((grey, 0, 1 - grey), position=place, scale=2 / SIDE))
    with fl.Engine(scene) as game:
        assert_close(pixels(game)[: len(greys)], np.c_[greys, 0 * greys, 1 - greys], 1)
        assert (game.stats.draw_calls, game.stats.pass_changes) == (1, 1)


@pytest.mark.parametrize("inputs", [{}, {"unused": 1}])
@pytest.mark.parametrize("shading", ["pbr", "blinn", "vertex", "unlit"])
def test_changing_a_materials_values_plans_nothing_again(shading, inputs):
    def scene_of(material, **more):
        light = fl.Light(position=(0.3, 0, 1))
        return flat_scene(quad(material=material, **more), light, ambient=(0.2, 0.2, 0.2))

    material = fl.Material(shading=shading, specular="grey")
    with fl.Engine(scene_of(material, inputs=inputs)) as game:
        before, [mesh] = pixels(game), game.scene.find_all(fl.Mesh)
        planned = dict(game.renderer.geometry.planner.tokens)
        mesh.material = changed = material.changed(
            color="teal", emissive=(0.3, 0, 0), emissive_strength=2, specular="gold",
            shininess=5, metallic=0.5, roughness=0.3,
        )  # fmt: skip
        after = pixels(game)
        assert game.renderer.geometry.planner.tokens == planned
        assert mesh.material == changed
    # A lowered material has its values in its pass, as those from files have.
    with fl.Engine(scene_of(changed.lower())) as game:
        assert_close(after, pixels(game), 0)
    assert abs(after - before).mean() > 0.1


def test_values_that_need_another_pass_get_it():
    material = fl.Material(shading="vertex", color="black")
    light = fl.Light(type="directional")
    scene = flat_scene(mesh := quad(material=material), light, background=(0, 0, 1))
    with fl.Engine(scene) as game:
        assert_close(pixels(game), 0)
        mesh.material = material.changed(color=(0, 0, 0, 0.5))
        assert_close(pixels(game), (0, 0, 0.5))
        mesh.material = material.changed(specular=(0, 1, 0), shininess=0)
        assert_close(pixels(game), (0, 1, 0))


def test_materials_that_nothing_uses_are_freed():
    material = fl.Material()
    scene = flat_scene(mesh := quad(material=material))
    for n in range(200):
        mesh.material = material.changed(roughness=n / 200)
    assert len(scene.world.renderables.by_id) == 1
    assert scene.world.store.capacity()[1] < 20


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.integers(1, 1500), st.booleans())
def test_the_picture_follows_any_edits(seed, count, grouped):
    chance = np.random.default_rng(seed)
    places = chance.permutation(SIDE * SIDE)
    shown, free = places[:count].copy(), list(places[count:])
    scene = flat_scene()
    group = scene.add(fl.Object()) if grouped else None
    crowd = scene.spawn(quad(scale=2 / SIDE, parent=group), cells(shown))
    members, tints, own = list(crowd), np.ones((count, 3)), np.ones((count, 3))
    with fl.Engine(scene) as game:
        for _ in range(8):
            one, edit = chance.integers(count), chance.integers(7)
            if edit == 0:
                shown = np.roll(shown, 1)
                crowd.positions = cells(shown)
            elif edit == 1:
                crowd.colors = tints = chance.uniform(size=(count, 3))
            elif edit == 2:
                scene.spawn(fl.Object(), np.zeros((chance.integers(900), 3)))
            elif not members[one].alive:
                continue
            elif edit == 3:
                shown[one] = free.pop()
                members[one].position = cells(shown[one : one + 1])[0]
            elif edit == 4:
                own[one] = chance.uniform(size=3)
                members[one].material = fl.Material(color=own[one], shading="unlit")
            elif edit == 5:
                members[one].visible = not members[one].visible
            else:
                members[one].destroy()
            game.advance(chance.uniform(0, 0.05))
            wanted, drawn = np.zeros((SIDE * SIDE, 3)), crowd.alive & crowd.visible
            wanted[shown[drawn]] = (tints * own)[drawn]
            assert_close(pixels(game), wanted, 1)
            assert game.stats.visible == game.stats.instances == drawn.sum()


def test_only_what_changed_is_uploaded(monkeypatch):
    scene = flat_scene()
    crowd = scene.spawn(quad(), np.zeros((20_000, 3)) + 9)
    scene.add(quad())
    with fl.Engine(scene) as game:
        game.draw(4, 4)
        written, write_staged = [], Heap.write_staged
        monkeypatch.setattr(
            Heap, "write_staged", lambda *call: (written.append(call[2]), write_staged(*call))
        )

        def uploaded():
            written.clear()
            game.step()
            game.draw(4, 4)
            return written

        assert uploaded() == []
        scene.camera.position += (0.1, 0, 0)
        scene.camera.rotate(z=5)
        assert uploaded() == []
        crowd[9000].x += 1
        assert uploaded() == [512]
        crowd[0].color = crowd[19_000].color = "red"
        assert uploaded() == [512, 512]
        crowd.positions[9000] += 1
        assert 0 < sum(uploaded()) <= 1024


def test_a_map_from_high_above_uploads_nothing_again():
    scene = flat_scene(quad())
    scene.add(fl.Camera(z=900, size=30, viewport=(0, 0, 0.5, 0.5), pipeline="classic"))
    with fl.Engine(scene) as game:
        game.draw(64, 64)
        version, _ = scene.world.store.changes(0)
        assert game.render(64, 64)[16, 16, 0] == 255
        assert scene.world.store.changes(version)[1] == []


def test_a_mesh_that_changes_shape_leaves_other_bounds_alone():
    triangle = fl.MeshData([(5, 5, 0), (6, 5, 0), (5, 6, 0)])
    scene = flat_scene(quad(source=triangle, scale=1))
    scene.spawn(quad(), np.zeros((20_000, 3)) + 9)
    scene.add(quad(source=triangle, scale=1))
    with fl.Engine(scene) as game:
        game.draw(4, 4)
        store = scene.world.store
        version, _ = store.changes(0)
        triangle.positions = [(-1, -1, 0), (3, -1, 0), (-1, 3, 0)]
        game.draw(4, 4)
        assert game.stats.visible == 2
        assert store.changes(version)[1] == [(OFFSETS, 0, 512), (OFFSETS, 19_968, 36)]


def test_each_renderer_keeps_its_own_copy_up_to_date():
    scene = flat_scene(mesh := quad())
    with fl.Engine(scene) as game:
        other = Renderer(game.library)
        for color in ((1, 0, 0), (0, 0, 1)):
            mesh.color = color
            assert_close(pixels(game), color)
            other.draw(scene.world, game.view(4, 4))
            assert_close(other.read()[..., :3] / 255, color)
        other.close()


@pytest.mark.parametrize("count", [2, 700, 1500])
def test_coplanar_things_keep_their_order_as_the_view_moves(count):
    scene = flat_scene()
    scene.spawn(quad((1, 0, 0)), np.zeros((count, 3)))
    scene.add(quad((1, 0, 0), x=4))
    scene.spawn(quad((1, 0, 0), scale=0.1), np.zeros((600, 3)) + (0.9, 0.9, 0))
    scene.add(quad((1, 0, 0), scale=1)).color = "black"
    with fl.Engine(scene) as game:
        for size in (2, 12):
            scene.camera.size = size
            assert game.render(13, 13)[6, 6, 0] == 0


MOTION = """
void vertex(inout Vertex v) { v.color.rgb = v.world[3].xyz - v.previous_world[3].xyz + 0.5; }
"""


@pytest.mark.parametrize("away", [0, 100_000])
def test_hooks_get_the_transform_of_the_last_frame_drawn(tmp_path, away):
    material = fl.Material(shading="unlit", hook="motion.glsl")
    scene = flat_scene(mesh := quad(material=material, scale=2000, x=away))
    scene.camera.x = away
    with fl.Engine(scene, root=write(tmp_path, {"motion.glsl": MOTION})) as game:

        def motion():
            game.advance(0.013)
            first = pixels(game)[0] - 0.5
            assert_close(pixels(game)[0] - 0.5, first, 0)
            return first

        assert_close(motion(), 0)
        mesh.position += (0.25, -0.125, 0)
        assert_close(motion(), (0.25, -0.125, 0))
        assert_close(motion(), 0)
        mesh.y += 0.25
        scene.camera.x += 700  # The origin moves too.
        assert_close(motion(), (0, 0.25, 0))
        assert_close(motion(), 0)
        mesh.destroy()
        scene.add(quad(material=material, scale=2000, x=away + 3))
        assert_close(motion(), 0)


@given(st.integers(0, 2**32))
def test_a_crowds_positions_are_written_whole_or_not_at_all(seed):
    chance = np.random.default_rng(seed)
    scene, count = fl.Scene(), int(chance.integers(600, 1200))
    crowd = scene.spawn(fl.Object(), wanted := chance.uniform(size=(count, 3)))
    parent, gone, bad = (int(index) for index in chance.choice(count, 3, replace=False))
    child = scene.add(fl.Object(x=1), crowd[parent])
    crowd[gone].destroy()
    other = scene.add(fl.Object(x=7))  # It takes the destroyed member's row.
    crowd.positions += 1
    wanted += 1
    wanted[gone] = np.nan
    broken = wanted + 1
    broken[bad, chance.integers(3)] = chance.choice([np.nan, np.inf, -1e31])
    with pytest.raises(ValueError, match=f"row {bad} "):
        crowd.positions = broken
    np.testing.assert_array_equal(crowd.positions, wanted)
    assert child.world_position == pytest.approx(tuple(wanted[parent] + (1, 0, 0)))
    assert other.position == (7, 0, 0)


@given(st.lists(st.integers(-20, 20), max_size=60))
def test_allocated_ranges_never_overlap_and_all_come_back(steps):
    ranges, held = RangeAllocator(), []
    for step in steps:
        if step >= 0:
            held.append((ranges.allocate(step), step))
        elif held:
            ranges.free(*held.pop(step % len(held)))
        used = [n for first, count in held for n in range(first, first + count)]
        assert len(used) == len(set(used)) and max(used, default=-1) < ranges.end
    for each in held:
        ranges.free(*each)
    assert ranges.end == 0
