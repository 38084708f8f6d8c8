import numpy as np
import pytest
from pytest import approx

from footlight.core._native import nearest_face
from footlight.core.data import resolved
from footlight.core.vectors import Vec3
from footlight.editor import placing
from footlight.editor.box_selection import entities_within
from footlight.editor.camera import SIDES, ViewportCamera, facing_axis
from footlight.editor.surfaces import Surfaces
from footlight.editor.tree import CommandError

SIZE = 200, 200
FLOOR = "{id: 1, transform: {position: [0, -0.5, 0], scale: [20, 1, 20]}, mesh: {}}"
RAMP = "{id: 1, transform: {rotation: [0, 0, 45], scale: [-10, 1, 10]}, mesh: 'builtin:plane'}"
HILL = "{id: 1, transform: {position: [0, 1, 0]}, terrain: {heights: hill.npy, size: [16, 8, 16]}}"


@pytest.fixture
def scene(opened, project):
    """Opens a scene of these entities. The hill rises from 1 at x = -8 to 9 at x = 8."""
    np.save(project / "hill.npy", np.tile(np.linspace(0, 1, 17), (17, 1)))
    return lambda *entities: opened({"main.scene.yaml": f"entities: [{', '.join(entities)}]"})


def thing(id, position, shape="cube", more=""):
    return f"{{id: {id}, transform: {{position: {list(position)}{more}}}, mesh: 'builtin:{shape}'}}"


def dropped(editor, *ids):
    editor.select(ids)
    placing.drop_to_floor(editor)
    return [editor.engine.scene.by_id(id).world_position.y for id in ids]


@pytest.mark.parametrize(("ground", "height"), [(FLOOR, 0), (RAMP, 2), (HILL, 6)])
@pytest.mark.parametrize("start", [30, -30])
def test_a_thing_drops_or_rises_to_the_real_surface(scene, ground, height, start):
    assert dropped(scene(ground, thing(2, (2, start, 1))), 2) == [height + 0.5]


def test_a_thing_falls_through_a_hole_and_past_what_is_hidden_or_above(scene):
    ring, hidden = thing(3, (0, 2, 0), "torus"), thing(4, (0, 4, 0), more=", visible: false")
    editor = scene(FLOOR, thing(2, (0, 6, 0)), ring, hidden, thing(5, (0, 9, 0)))
    assert dropped(editor, 2) == [0.5]


def test_a_tilted_ball_rests_on_its_surface_and_not_on_its_box(scene):
    editor = scene(FLOOR, thing(2, (0, 6, 0), "sphere", ", rotation: [45, 0, 45]"))
    assert dropped(editor, 2) == approx([0.5], abs=0.01)


def test_a_stack_stays_one_and_an_entity_without_a_mesh_lands_by_its_origin(scene):
    empty = "{id: 4, transform: {position: [0, 20, 0]}}"
    editor = scene(FLOOR, thing(2, (0, 9, 0)), thing(3, (0, 4, 0)), empty)
    text = editor.document.text()
    assert dropped(editor, 2, 3, 4) == [1.5, 0.5, 2]
    editor.undo()
    assert editor.document.text() == text


def test_beyond_the_ground_it_says_so(scene):
    editor = scene(HILL, thing(2, (9, 30, 0)), thing(3, (0, 30, 0)))
    with pytest.raises(CommandError, match="no mesh or terrain"):
        dropped(editor, 2)
    assert dropped(editor, 2, 3) == [30, 5.5] and "1 of them" in editor.notice


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
@pytest.mark.parametrize(("ground", "height"), [(FLOOR, 0), (RAMP, 2), (HILL, 6), ("", 0)])
def test_what_is_dropped_at_a_pixel_lands_on_the_real_surface(scene, ground, height, projection):
    editor = scene(ground)
    camera = ViewportCamera(Vec3(1, height, 0), yaw=-50, pitch=-40, projection=projection)
    editor.engine.submit(view := camera.view(SIZE), whole=True)
    pixel = view.project((2, height, 1))
    assert placing.point_under(editor, view, pixel, 0.5, camera.distance) == (2, height, 1)


def test_in_a_side_view_it_lands_on_the_wall_there_or_on_the_grid(scene):
    editor, camera = scene(thing(1, (0.1, 0, 0))), ViewportCamera(Vec3(5, 0, 0))
    camera.view_side("Right")
    view = camera.view(SIZE)
    for point in (0.6, 0.25, 0.25), (0, 2, -3):
        found = placing.point_under(editor, view, view.project(point), 0.25, camera.distance)
        assert found == approx(point, abs=1e-3)


@pytest.mark.parametrize("id", [1, 2, 6])
def test_aligning_to_the_view_and_back_is_a_round_trip(editor, id):
    """For a camera with a target, a sun with a direction, and a scaled child."""
    editor.select([id])
    text, camera = editor.document.text(), ViewportCamera(Vec3(1, 2, 3), 7, yaw=140, pitch=-20)
    scale = editor.engine.scene.by_id(id).scale
    placing.align_to_view(editor, camera)
    placing.align_view(editor, other := ViewportCamera(projection="orthographic"))
    assert [*other.position, *other.forward] == approx([*camera.position, *camera.forward], 1e-3)
    assert not other.orthographic and editor.engine.scene.by_id(id).scale == scale
    if id == 1:
        assert editor.engine.view(*SIZE).matrix == approx(camera.view(SIZE).matrix, abs=1e-3)
        assert resolved(editor.tree.components(1))["transform"]["rotation"] == [-20, 140, 0]
    if id == 2:
        shine = editor.live.world.matrix(editor.live.row(2))[:3, :3] @ (-1, -2, -1)
        assert Vec3(*shine).normalized() == approx(camera.forward, abs=1e-4)
    editor.undo()
    assert editor.document.text() == text


@pytest.mark.parametrize(
    ("side", "right", "up"),
    [
        ("Front", (1, 0, 0), (0, 1, 0)),
        ("Back", (-1, 0, 0), (0, 1, 0)),
        ("Right", (0, 0, -1), (0, 1, 0)),
        ("Left", (0, 0, 1), (0, 1, 0)),
        ("Top", (1, 0, 0), (0, 0, -1)),
        ("Bottom", (1, 0, 0), (0, 0, 1)),
    ],
)
def test_a_side_view_is_orthographic_until_it_turns(side, right, up):
    camera, names = ViewportCamera(), list(SIDES)
    camera.view_side(side)
    view = camera.view(SIZE)
    assert view.matrix[:2, :3] == approx(np.array([right, up])) and facing_axis(view) is not None
    camera.view_opposite()
    assert camera.side == names[names.index(side) ^ 1] and camera.orthographic
    camera.orbit(5, 0)
    assert not camera.orthographic


def test_an_orthographic_view_zooms_towards_the_mouse():
    camera, point = ViewportCamera(flat=True), (2, -1, 0)
    x, y = camera.view(SIZE).project(point)
    camera.zoom(3, (x / 200 - 0.5, y / 200 - 0.5))
    assert camera.distance < 10 and camera.view(SIZE).project(point) == approx((x, y))


def test_a_box_takes_what_is_wholly_in_it_even_if_hidden_behind_another(scene):
    behind_eye, light = thing(5, (0, 0, 20)), "{id: 6, transform: {}, light: point}"
    unseen = thing(7, (0, 0, 0), more=", visible: false")
    things = thing(2, (0, 0, 0), "sphere"), thing(3, (0, 0, -5)), thing(4, (0.8, 0, 0))
    editor = scene(FLOOR, *things, behind_eye, light, unseen)
    view = ViewportCamera(Vec3(), yaw=0, pitch=0).view(SIZE)
    corners = view.project((0.52, -0.52, 0)), view.project((-0.52, 0.52, 0))
    assert sorted(entities_within(editor, view, *corners, [editor.live.row(6)])) == [2, 3, 6]


def test_a_box_around_a_whole_prefab_takes_the_instance(opened):
    pair = f"entities: [{thing(1, (-1, 0, 0))}, {thing(2, (1, 0, 0))}]"
    use = "entities: [{id: 1, transform: {}, prefab: pair.prefab.yaml}]"
    editor = opened({"pair.prefab.yaml": pair, "main.scene.yaml": use})
    view = ViewportCamera(Vec3(), flat=True).view(SIZE)
    assert entities_within(editor, view, (0, 0), SIZE) == [1]
    assert entities_within(editor, view, (0, 0), (100, 200)) == editor.tree.children(1)[:1]


def test_many_things_each_land_on_what_is_under_them(scene):
    """So many that the search has several cells, which the plates straddle."""
    places = [(3 * (n % 20) - 30, 3 * (n // 20) - 30) for n in range(300)]
    plates = [
        thing(n + 1, (x, n % 7, z), more=", scale: [2.9, 1, 2.9]")
        for n, (x, z) in enumerate(places)
    ]
    things = [thing(n + 301, (x + 1.4, 20, z - 1.4), "sphere") for n, (x, z) in enumerate(places)]
    assert dropped(scene(*plates, *things), *range(301, 601)) == approx(
        [n % 7 + 1 for n in range(300)]
    )


@pytest.mark.parametrize(
    ("rotation", "height"),
    [
        ([0, 45, 0], 5 + 0.5**0.5),
        ([0, 0, -45], 4.1046),
    ],
)
def test_a_turned_terrain_has_its_own_heights_and_edges(scene, rotation, height):
    editor = scene(
        HILL.replace("0]}", f"0], rotation: {rotation}}}"),
        thing(2, (2, 30, 0)),
        thing(3, (9, 30, 9)),
    )
    assert dropped(editor, 2, 3) == approx([height + 0.5, 30], abs=1e-3)


@pytest.mark.parametrize(("ground", "height"), [(FLOOR, 0), (RAMP, 2), (HILL, 6)])
def test_a_slanting_ray_meets_the_real_surface(scene, ground, height):
    point, way = Vec3(2, height, 1), Vec3(1, -3, 1).normalized()
    hit = Surfaces(scene(ground).engine.scene).raycast(point - way * 9, way)
    assert hit == approx(point, abs=1e-4)


@pytest.mark.parametrize(("corner", "first", "end"), [(3, 0, 1), (2, -1, 1), (2, 0, 2)])
def test_a_ray_reads_nothing_outside_its_mesh(corner, first, end):
    points, face = np.eye(3, dtype=np.float32), np.array([0, 1, corner], np.uint32)
    with pytest.raises(ValueError, match="do not fit"):
        nearest_face(points, face, first, end, b"", 1, np.eye(4), np.ones(6), 0)
