"""Culling, sorting and instancing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl
from footlight.assets.mesh import tangents
from footlight.assets.shapes import SHAPES
from footlight.render.renderer import Renderer

from support import assert_close, faults, flat_scene, picture, quad, write


def test_equal_materials_and_own_colours_share_one_draw():
    scene = flat_scene(*(quad(x=n / 100, scale=0.1) for n in range(50)))
    for number, mesh in enumerate(scene.find_all(fl.Mesh)):
        mesh.color = (number / 50, 0, 0)
    with fl.Engine(scene) as engine:
        engine.draw(8, 8)
        assert (engine.stats.draw_calls, engine.stats.instances, engine.stats.triangles) == (
            1,
            50,
            100,
        )


def test_statistics_say_why_a_batch_broke():
    scene = flat_scene(
        quad(), quad(scale=(-1, 1, 1)), quad(source="builtin:cube"), quad(material=fl.Material())
    )
    with fl.Engine(scene) as engine:
        engine.renderer.explain = True
        engine.draw(8, 8)
        assert dict(engine.stats.breaks) == {
            2: "first of its step",
            3: "mirrored by a negative scale",
            4: "another mesh",
            5: "another material",
        }


def test_culling_keeps_exactly_the_spheres_that_touch_the_view():
    points = np.random.default_rng(0).uniform(-3, 3, (5000, 3)) * (1, 1, 0)
    scene = flat_scene()
    crowd = scene.spawn(quad(scale=0.2), points[np.argsort(points[:, 0])])
    with fl.Engine(scene) as engine:
        for shift in (0, 2.5):
            crowd.positions += (shift, 0, 0)
            engine.draw(8, 8)
            assert (
                engine.stats.visible == (abs(crowd.positions).max(axis=1) <= 1 + 0.1 * 2**0.5).sum()
            )


@given(st.integers(0, 2**32), st.integers(1, 1100), st.booleans())
def test_what_is_in_view_is_drawn_once_through_any_edits(seed, count, in_order):
    chance = np.random.default_rng(seed)
    points = chance.uniform(-2, 2, (count, 3)) * (1, 1, 0)
    colors = [(1, 0, 0), (0, 1, 0), (0, 0, 1, 0.5)]
    scene = flat_scene()
    quads = [
        scene.add(
            quad(
                colors[chance.integers(3)], position=p, scale=(chance.choice([-0.2, 0.2]), 0.2, 0.2)
            )
        )
        for p in (points[np.argsort(points[:, 0])] if in_order else points)
    ]
    with fl.Engine(scene) as engine:
        for _ in range(3):
            engine.draw(8, 8)
            seen = sum(q.visible and max(abs(q.x), abs(q.y)) <= 1 + 0.1 * 2**0.5 for q in quads)
            assert engine.stats.visible == engine.stats.instances == seen
            for one in chance.choice(len(quads), 5):
                quads[one].x = chance.uniform(-2, 2)
            quads[chance.integers(len(quads))].visible = False
            quads.pop(chance.integers(len(quads))).destroy()
            quads.append(scene.add(quad(scale=0.2, y=chance.uniform(-2, 2))))


@pytest.mark.parametrize("far", [1e9, -1e9, 1e25])
def test_something_parked_far_away_does_not_hide_its_neighbours(far):
    scene = flat_scene(near := quad(), quad(x=far))
    with fl.Engine(scene) as engine:
        for x in range(-90, 90, 7):
            near.x = scene.camera.x = x
            engine.draw(8, 8)
            assert engine.stats.visible == 1


def test_hiding_a_parent_hides_its_children():
    scene = flat_scene()
    scene.add(quad(), scene.add(fl.Object(visible=False)))
    assert not picture(scene).any()


@pytest.mark.parametrize("scale", [(2, 2, 2), (-2, 2, 2), (-2, -2, 2)])
def test_a_mirrored_front_is_still_a_front(scale):
    assert_close(picture(flat_scene(quad(scale=scale))), 1)
    assert_close(picture(flat_scene(quad(scale=scale, rotation=(0, 180, 0)))), 0)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_translucent_things_blend_far_to_near(order):
    layers = [quad((1, 0, 0, 0.5), z=-1), quad(color=(0, 1, 0, 0.5)), quad(z=1)]
    layers[2].color = (0, 0, 1, 0.5)
    assert_close(picture(flat_scene(*(layers[n] for n in order))), (0.125, 0.25, 0.5))


def test_a_crowd_member_turns_translucent():
    scene = flat_scene(quad((1, 0, 0), z=-1))
    scene.spawn(quad(), [(0, 0, 0)]).colors[0, 3] = 0.5
    assert_close(picture(scene), (1, 0.5, 0.5))


def test_plain_gl_3_3_draws_the_same():
    scene = flat_scene(*(quad((n / 4, 1, 0), x=n / 2 - 1, scale=0.4) for n in range(5)))
    wanted = picture(scene)
    with fl.Engine(scene) as engine:
        renderer = Renderer(engine.library, extensions=False)
        renderer.draw(scene.world, (32, 32))
        assert_close(renderer.read()[..., :3] / 255, wanted, 0)
        renderer.close()
    assert len(np.unique(wanted[16, :, 0])) == 5


def test_a_changed_mesh_shows_and_meshes_survive_the_heap_growing():
    triangle = fl.MeshData([(5, 5, 0), (6, 5, 0), (5, 6, 0)])
    scene = flat_scene(quad(source=triangle, scale=1))
    with fl.Engine(scene) as engine:
        assert not engine.render(8, 8)[..., :3].any()
        triangle.positions = [(-1, -1, 0), (3, -1, 0), (-1, 3, 0)]
        engine.draw(8, 8)
        scene.add(quad(source=fl.MeshData(np.zeros((30_000, 3)))))
        assert engine.render(8, 8).min() == 255


def test_what_is_missing_draws_as_a_placeholder_and_names_its_line():
    scene = flat_scene()
    scene.add(fl.Mesh(source="builtin:cub", scale=2))
    with fl.Engine(scene) as engine:
        [fault] = engine.diagnostics
        assert (fault.file, fault.fix) == (__file__, "did you mean 'builtin:cube'?")
        assert {tuple(pixel) for pixel in engine.render(16, 16)[0]} == {
            (255, 40, 255, 255),
            (40, 40, 40, 255),
        }
        assert faults(engine)[0][2] == "missing-asset"


def test_picking_and_the_outline_follow_what_is_drawn():
    holed = fl.Material(
        texture=fl.Image.from_array([[(9, 9, 9, 255), (9, 9, 9, 0)]]), filter="pixels"
    )
    scene = flat_scene(front := quad(material=holed, z=1), back := quad((0, 0, 1), scale=(2, 1, 1)))
    with fl.Engine(scene) as engine:
        view = engine.view(32, 32)
        assert [engine.pick(x, y, view) for x, y in ((8, 16), (24, 16), (24, 2))] == [
            front,
            back,
            None,
        ]
        engine.renderer.outlined = [scene.row_of(back)]
        column = engine.render(32, 32)[:, 24, :3].tolist()
        assert (column[4], column[7][0], column[8]) == ([0, 0, 0], 255, [0, 0, 255])


@pytest.mark.parametrize("name", ["cube", "sphere", "cylinder", "capsule"])
def test_built_in_solids_are_closed_and_face_outward(name):
    with fl.Engine() as engine:
        mesh = engine.library.get(fl.Model, f"builtin:{name}").parts[0].mesh
    a, b, c = mesh.positions[mesh.triangles].transpose(1, 0, 2)
    volumes = {"cube": 1, "sphere": np.pi / 6, "cylinder": np.pi / 4, "capsule": np.pi * 5 / 12}
    assert (a * np.cross(b, c)).sum() / 6 == pytest.approx(volumes[name], rel=0.01)
    assert ((np.cross(b - a, c - a) * mesh.normals[mesh.triangles[:, 0]]).sum(axis=1) > 0).all()


def test_made_tangents_run_along_u():
    cube = SHAPES["builtin:cube"]()
    rights = np.repeat(cube.positions[1::4] - cube.positions[::4], 4, axis=0)
    np.testing.assert_allclose(tangents(cube), np.column_stack([rights, np.ones(24)]), atol=1e-6)


def test_a_pipeline_that_can_draw_nothing_says_so(tmp_path):
    odd = '<Pipeline><CommandQueue><Stage><DrawGeometry context="ODD"/></Stage></CommandQueue></Pipeline>'
    scene = flat_scene(quad(), pipeline="odd.pipeline.xml")
    with fl.Engine(scene, root=write(tmp_path, {"odd.pipeline.xml": odd})) as engine:
        engine.draw(4, 4)
        assert faults(engine) == [("odd.pipeline.xml", 1, "ignored")]
        scene.camera.pipeline = "classic"
        engine.draw(4, 4)
        assert faults(engine) == []
        engine.load(flat_scene(quad(source=fl.MeshData([]))))
        engine.draw(4, 4)
        assert faults(engine) == []
