"""`fl.Decal`."""

from contextlib import closing

import numpy as np
import pytest
from saved_games import save_and_load

import footlight as fl
from footlight.assets.model import Joint, Part, Skeleton, Skin
from footlight.decals.components import DecalComponent
from footlight.editor import commands
from footlight.editor.session import Editor
from footlight.engine.checking import check
from footlight.gpu.context import headless_context
from footlight.scene.colliders import ChunkedCollider, Triangles

from support import assert_close, faults, flat_scene, picture, quad, write

UNLIT = fl.Material(color="black", shading="unlit")


def decal(**keywords):
    """Return one that faces a flat scene's camera."""
    return fl.Decal(**{"rotation": (90, 0, 0), "color": (1, 0, 0), "name": "Decal", **keywords})


def red_box(game):
    """Return the top, bottom, left and right of the red pixels, or None."""
    rows, columns = np.nonzero(game.render(32, 32)[..., 0] > 127)
    assert game.diagnostics == []
    return (rows.min(), rows.max() + 1, columns.min(), columns.max() + 1) if len(rows) else None


def test_its_picture_is_upright_and_stays_in_its_box():
    corners = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], "uint8")
    image = fl.Image.from_array(corners.repeat(8, 0).repeat(8, 1))
    scene = flat_scene(wall := quad(material=UNLIT, scale=(50, 3, 1), rotation=(0, 0, 30)))
    scene.add(fl.Decal(image)).place((0, 0, 0), (0, 0, 1), wall)
    pixels = picture(scene)
    assert_close(pixels[8:24:15, 8:24:15], corners / 255)
    assert pixels.any(axis=2).sum() == 16 * 16


@pytest.mark.parametrize(
    ("pipeline", "shading"),
    [("classic", "pbr"), ("classic", "vertex"), ("forward", "pbr"), ("realistic", "pbr")],
)
def test_it_is_lit_as_the_curved_surface_under_it_would_be(pipeline, shading):
    def ball(color, *decals):
        material = fl.Material(color=color, shading=shading, roughness=0.35)
        sun = fl.Light(type="directional", direction=(1, -1, -1), intensity=0.6)
        mesh = fl.Mesh("builtin:sphere", scale=2, material=material)
        return picture(flat_scene(mesh, sun, *decals, pipeline=pipeline, ambient=(0.3, 0.3, 0.3)))

    painted = ball("blue", decal(color=(0.8, 0.4, 0.2), z=1, size=1.5))
    assert_close(painted[9:23, 9:23], ball((0.8, 0.4, 0.2))[9:23, 9:23], 4)


@pytest.mark.parametrize(
    ("normal", "faces"), [((0, 0, 1), [1, 0, 0]), ((1, 0, 1), [1, 1, 0]), ((1, 0, 9), [1, 0, 0])]
)
def test_it_wraps_a_corner_and_spares_steep_sides_and_the_back(normal, faces):
    scene = flat_scene(box := fl.Mesh(material=UNLIT))
    scene.add(decal(size=4)).place((0.5, 0, 0.5), normal)
    with fl.Engine(scene) as game:
        game.step()
        for turn, painted in zip((0, -90, 180), faces, strict=True):
            box.rotation = 0, turn, 0
            assert red_box(game) == ((8, 24, 8, 24) if painted else None)


@pytest.mark.parametrize("pipeline", ["classic", "forward"])
def test_no_z_fighting_at_a_grazing_angle_far_from_the_origin(pipeline):
    scene = fl.Scene(background="black")
    scene.add(fl.Camera(position=(1e6, 1, 0), rotation=(0, 20, 0), far=2000, pipeline=pipeline))
    scene.add(fl.Mesh("builtin:grid", x=1e6, scale=3000, material=UNLIT.changed(color="blue")))
    scene.add(fl.Decal(x=1e6, size=900, color=(1, 0, 0)))
    below = picture(scene, 64)[33:]
    assert below[..., 0].min() > 0.8 and below[..., 2].max() < 0.2


def test_paint_sticks_and_spares_what_passes_even_in_a_saved_game(tmp_path):
    crate, passer = fl.Mesh(name="Crate", material=UNLIT), fl.Mesh(x=9, material=UNLIT)
    with fl.Engine(flat_scene(crate, passer, decal(z=0.5, size=0.5)), root=tmp_path) as game:
        game.step()
        crate.y, passer.position = 0.5, (0, -0.5, 0)
        game.step()
        assert red_box(game) == (4, 12, 12, 20)
        assert game.pick(640, 180) == crate and crate.children == []
        scene = save_and_load(game)
        game.step()
        assert red_box(game) == (4, 12, 12, 20)
        scene.find("Crate").source = "builtin:cylinder"
        assert red_box(game) == (4, 12, 12, 20)
        scene.find("Crate").destroy()
        assert red_box(game) is None and scene.find("Decal").receivers == []


def test_a_projector_slides_over_whatever_is_there_but_its_parent():
    scene = flat_scene(wall := quad(material=UNLIT, scale=99), hero := fl.Mesh(scale=0.01, z=0.1))
    blob = scene.add(decal(parent=hero, size=50, projector=True))
    with fl.Engine(scene) as game:
        for x in 0, 0.25, 20, -0.5:
            hero.x = x
            game.step()
            left = round(12 + 16 * x)
            assert red_box(game) == (None if x > 1 else (12, 20, left, left + 8))
        platform = scene.add(quad(material=UNLIT, z=0.05))
        assert blob.receivers == [wall, platform] and red_box(game) == (12, 20, 4, 12)


def test_it_fades_and_ends_but_not_while_paused_or_disabled(tmp_path):
    scene = flat_scene(quad(material=UNLIT), it := decal(lifetime=2))
    with fl.Engine(scene, root=tmp_path) as game:
        game.advance(1.25)
        scene.paused = True
        game.advance(9)
        scene.paused, it.enabled = False, False
        game.advance(9)
        assert red_box(game) is None
        it.enabled = True
        it = save_and_load(game).find("Decal")
        assert_close(game.render(32, 32)[16, 16, 0] / 255, 0.75)
        game.advance(0.5)
        assert_close(game.render(32, 32)[16, 16, 0] / 255, 0.25)
        game.advance(0.25)
        assert not it.alive and not game.render(32, 32)[..., :3].any()


def test_order_layers_and_ground_that_comes_later():
    scene = flat_scene(red := decal(order=1), decal(color=(0, 1, 0)), decal(color=(0, 0, 1)))
    with fl.Engine(scene) as game:
        scene.add(quad(layer="gun", z=0.1, x=0.4, scale=0.1))
        game.step()
        wall = scene.add(quad(material=UNLIT))
        game.step()
        assert game.render(32, 32)[16, 16, :3].tolist() == [255, 0, 0] and red.receivers == [wall]
        red.visible = False
        assert game.render(32, 32)[16, 16, :3].tolist() == [0, 0, 255]


def test_it_bends_with_a_skin():
    corners = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
    bound = {"joints": [(1, 0, 0, 0)] * 4, "weights": [(1, 0, 0, 0)] * 4}
    part = Part(fl.MeshData(corners, [0, 1, 2, 0, 2, 3], attributes=bound))
    skins = [Skin((0, 1), np.array([np.eye(4)] * 2)) for _ in range(2)]
    model = fl.Model(tuple(Part(part.mesh, skin=s) for s in skins), Skeleton((Joint(), Joint())))
    with fl.Engine(flat_scene(mesh := fl.Mesh(model, material=UNLIT), decal(size=0.5))) as game:
        world, nodes = game.scene.world, np.array([np.eye(4)] * 2)
        for x, box in (0.25, (12, 20, 12, 20)), (0.75, (12, 20, 20, 28)):
            nodes[1, 0, 3] = x
            world.render.poses[world.rows[mesh.id]] = model.palette(nodes)
            game.step()
            assert red_box(game) == box


def test_it_follows_edits_of_a_supplied_ground():
    points = np.array([(-9, -9, 0), (9, -9, 0), (0, 9, 0)], float)
    ground = ChunkedCollider(
        np.array([[(-9, -9, 0), (9, 9, 0)]]), lambda _: Triangles(points, [(0, 1, 2)])
    )
    with fl.Engine(flat_scene(land := fl.Object(), decal(lit=False))) as game:
        colliders, row = game.scene.world.colliders, game.scene.world.rows[land.id]
        colliders.set(row, ground)
        game.step()
        assert red_box(game) == (8, 24, 8, 24)
        points[:2, 1] = 0
        colliders.update(row, [0])
        assert red_box(game) == (8, 16, 8, 24)


def test_hundreds_draw_together_and_leave_nothing_behind():
    with fl.Engine(flat_scene(quad(material=UNLIT))) as game:
        for n in range(100):
            game.scene.add(decal(x=n / 100, size=0.1, lifetime=1))
        game.render(8, 8)
        assert game.renderer.statistics.pass_changes == 2
        game.advance(1)
        world = game.scene.world
        assert sum(each.users for each in world.renderables.by_id.values()) == 1


def test_a_file_is_checked_and_reloaded(tmp_path):
    text = """
        entities:
          - {name: Floor, transform: {scale: 9}, mesh: "builtin:plane"}
          - {name: D, transform: {}, decal: {texture: gone.png}}
          - {transform: {}, decal: {size: 0}, trail: {texture: lost.png}}
    """
    write(tmp_path, {"main.scene.yaml": text})
    with fl.Engine(tmp_path) as game:
        check(game, [game.library.find("main.scene.yaml")])
        assert [fault[:2] for fault in faults(game)] == [("main.scene.yaml", n) for n in (3, 4)]
        game.step()
        it = game.scene.find("D")
        assert it.receivers == [game.scene.find("Floor")]
        write(tmp_path, {"main.scene.yaml": text.replace("texture: gone.png", "layers: [sky]")})
        game.reload()
        assert it.receivers == [] and len(game.draw_gizmos(it).lines[0][0]) == 12
        with pytest.raises(ValueError, match="normal needs a direction"):
            it.place((0, 0, 0), (0, 0, 0))


def test_in_the_editor_it_follows_what_is_moved_under_it(tmp_path):
    write(
        tmp_path, {"footlight.toml": "", "main.scene.yaml": "entities: [{transform: {}, mesh: {}}]"}
    )
    with closing(Editor(tmp_path)) as editor:
        commands.create_preset(editor, DecalComponent, "Decal")
        box, it = map(editor.engine.scene.wrap, editor.engine.scene.world.store.children(0))
        for x, receivers in (0, [box]), (5, []), (0, [box]):
            box.position, it.position = (x, 0, 0), (0, 0.5, 0)
            assert it.receivers == receivers


def test_a_hidden_projector_is_not_cut_until_it_is_shown_or_asked_about():
    scene = flat_scene(wall := quad(material=UNLIT, scale=99))
    blobs = [scene.add(decal(x=9, size=0.5, projector=True, visible=False)) for _ in range(2)]
    with fl.Engine(scene) as game:
        game.step()
        assert red_box(game) is None and len(scene.world.renderables.by_id) == 1
        assert blobs[0].receivers == [wall]
        for blob in blobs:
            blob.x, blob.visible = 0, True
            assert red_box(game) == (12, 20, 12, 20)
            blob.visible = False
            assert red_box(game) is None


def test_a_projector_follows_a_change_of_shape_that_came_while_it_was_hidden():
    corners = np.array([(-9, -9, 0), (0, -9, 0), (0, 9, 0)])
    scene = flat_scene(fl.Mesh(mesh := fl.MeshData(corners), material=UNLIT))
    blob = scene.add(decal(size=0.5, projector=True))
    with fl.Engine(scene) as game:
        assert red_box(game) == (12, 20, 12, 16)
        blob.visible, mesh.positions = False, corners + (4, 0, 0)
        assert red_box(game) is None
        blob.visible = True
        assert red_box(game) == (12, 20, 12, 20)


def test_in_real_time_many_projectors_show_over_frames_unless_a_picture_needs_them():
    def patches():
        game.submit((8, 8))
        return len(game.scene.world.renderables.by_id) - 1

    def show():
        for n in range(30):
            game.scene.add(decal(x=n / 100, size=0.1, projector=True))

    data = fl.MeshData([(-9, -9, 0), (9, -9, 0), (0, 9, 0)])
    with closing(headless_context()) as context, fl.Engine(flat_scene(fl.Mesh(data))) as game:
        game.context = context
        game.step()
        assert patches() == 0
        show()
        game.step()
        assert [patches() for _ in range(4)] == [12, 24, 30, 30]
        data.positions = data.positions * 2
        assert patches() == 30, "those that show already do not flicker"
        show()
        game.render(8, 8)
        assert patches() == 60


def test_of_many_in_the_air_those_land_that_a_new_entity_reaches():
    decals = [decal(x=2 * n, size=0.5) for n in range(20)]
    with fl.Engine(flat_scene(*decals)) as game:
        game.step(2)
        wall = game.scene.add(quad(x=7, scale=3))
        game.scene.add(fl.Object(name="Later")).destroy()
        game.scene.add(quad(y=9))
        game.step()
        low, high = wall.bounds
        wanted = [[wall] if low.x - 0.25 < each.x < high.x + 0.25 else [] for each in decals]
        assert [each.receivers for each in decals] == wanted
        assert wanted.count([wall]) >= 2
