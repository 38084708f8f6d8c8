"""Tile maps from arrays and rows: pixels, edits, colliders and faults."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pixel_art import drawn, enlarged, noise, png, shot, stage
from saved_games import save_and_load

import footlight as fl
from footlight.engine.checking import check
from footlight.graphics2d.tilemaps import lowering
from footlight.graphics2d.tilemaps.colliders import MapCollider
from footlight.physics.system import Physics2D

from support import faults, write

ATLAS = noise(12, 8)
LEGEND = {
    "#": fl.Tile(0, solid=True),
    "=": fl.Tile(1, one_way=True),
    "/": fl.Tile(2, slope=(0, 1)),
    "~": fl.Tile(3, frames=(3, 4), fps=2, properties={"wet": True}),
    "P": None,
}


def tile(number):
    return ATLAS[number // 3 * 4 :, number % 3 * 4 :][:4, :4] if number >= 0 else ATLAS[:4, :4] * 0


def picture_of(numbers):
    return np.vstack([np.hstack([tile(n) for n in row]) for row in numbers])


def tilemap(cells, **keywords):
    usual = {"tileset": fl.Image.from_array(ATLAS), "tile_size": 4, "pixels_per_unit": 4}
    return fl.TileMap(cells, **{**usual, "name": "Level", **keywords})


def polygons(level):
    collider = level.scene.world.colliders.supplied[level._row]
    return [p for index in range(len(collider.bounds)) for p in collider.build(index)]


@pytest.mark.parametrize("pipeline", ["classic", "forward"])
def test_any_part_of_a_large_map_is_exact(pipeline):
    numbers = np.random.default_rng(1).integers(-1, 6, (900, 900))
    with fl.Engine(stage(tilemap(numbers), pipeline=pipeline)) as game:
        for x, y in (2, 2), (33, 9), (897, 700):
            game.scene.find("Eye").position = x + 0.01, -y, 0
            wanted = picture_of(numbers[y - 2 : y + 2, x - 2 : x + 2])
            assert np.array_equal(shot(game, 32), enlarged(wanted, 2))
            assert game.stats.instances < 2000


@pytest.mark.parametrize("filter", ["pixels", "smooth"])
@pytest.mark.parametrize(("side", "gap"), [(8, 0), (7, 1)])
def test_nothing_bleeds_or_cracks_at_any_zoom_or_angle(filter, side, gap):
    atlas = np.full((3 * side + 4 * gap,) * 2 + (3,), (255, 0, 0), np.uint8)
    atlas[side + 2 * gap :, side + 2 * gap :][:side, :side] = 0, 255, 0
    fields = {
        "tile_size": side,
        "margin": gap,
        "spacing": gap,
        "filter": filter,
        "pixels_per_unit": side * 0.9,
    }
    scene = fl.Scene(background="blue")
    scene.add(
        fl.TileMap(
            np.full((200, 200), 4),
            tileset=fl.Image.from_array(atlas),
            position=(-99, 99, 0),
            **fields,
        )
    )
    camera = scene.add(fl.Camera(tone_map="none"))
    with fl.Engine(scene) as game:
        for n, distance in enumerate([0.7, 3.1, 9.3, 23.7, 61]):
            camera.position, camera.rotation = (n * 0.37, n * 0.11, distance), (n * 3, 0, n * 7)
            assert (shot(game, 40) == (0, 255, 0)).all()


def test_a_large_map_from_afar_shows_each_tiles_mean_colour_and_its_edits():
    numbers = np.random.default_rng(2).integers(-1, 6, (300, 300))
    means = np.array([tile(n).mean(axis=(0, 1)) for n in (*range(6), -1)])
    with fl.Engine(stage(level := tilemap(numbers), height=1200, at=(150, -150))) as game:
        for numbers[260, 5] in 1, 2:
            level.set_tile(5, 260, numbers[260, 5])
            assert abs(shot(game, 300) - means[numbers]).max() <= 1 and game.stats.instances == 8


def test_tiles_and_the_overview_meet_on_a_plain_that_runs_to_the_horizon():
    scene = fl.Scene(background="blue")
    scene.add(fl.TileMap(np.zeros((900, 900), int), color="red", rotation=(-90, 0, 0)))
    scene.add(fl.Camera(position=(450, 8, 890), rotation=(-26.5, 10, 0), pipeline="classic"))
    with fl.Engine(scene) as game:
        assert (shot(game, 96)[1:] == (255, 0, 0)).all() and 200 < game.stats.instances < 9000


def test_flips_and_edits_show():
    with fl.Engine(stage(level := tilemap(np.zeros((4, 4), int)), at=(2, -2))) as game:
        shot(game)
        level.set_tile(0, 0, 1, flip_x=True)
        level.set_tile(1, 0, 1, flip_y=True)
        level.set_tile(2, 0, 1, transpose=True)
        level.set_tile(3, 0, 1, transpose=True, flip_x=True)
        level.set_tiles(0, 1, [[5, -1, 4, 3]])
        turned = tile(1)[:, ::-1], tile(1)[::-1], tile(1).swapaxes(0, 1), np.rot90(tile(1), -1)
        assert np.array_equal(shot(game)[:4], np.hstack(turned))
        assert np.array_equal(shot(game)[4:8], picture_of([[5, -1, 4, 3]]))


def test_rows_have_marks_properties_and_animations():
    level = tilemap("~#\n.P", legend=LEGEND)
    with fl.Engine(stage(level, at=(2, -2))) as game:
        assert level.get_tiles().tolist() == [[3, 0], [-1, -1]] and level.find_tiles("#") == [
            (1, 0)
        ]
        assert [each.position for each in level.objects("P")] == [(1.5, -1.5, 0)]
        assert (level.tile_properties(0, 0), level.tile_properties(9, 9)) == ({"wet": True}, {})
        for number, game.scene.paused in (3, False), (4, True), (4, False), (3, False):
            assert np.array_equal(shot(game)[:4, :4], tile(number))
            game.step(30)


def test_sprites_are_in_front_unless_it_has_a_higher_order():
    scene = stage(fl.Sprite3D(color="red"), level := tilemap([[0, 1], [2, 3]], position=(-1, 1, 0)))
    assert drawn(scene)[8, 8].tolist() == [255, 0, 0]
    level.order = 1
    assert np.array_equal(drawn(scene)[8, 8], tile(3)[0, 0])


def test_cells_and_points_convert_both_ways_before_it_runs():
    level = fl.Scene().add(tilemap([[0]], position=(3, 1, 2), rotation=(-90, 0, 0), scale=2))
    assert level.cell_to_world(1, 2) == pytest.approx((6, 1, 7), abs=1e-5)
    for cell in (0, 0), (-3, 7), (12, -1):
        assert level.world_to_cell(level.cell_to_world(*cell)) == cell
    level.set_tile(0, 0, 4)
    assert level.get_tile(0, 0) == 4


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(0.1, 1))
def test_boxes_cover_each_solid_cell_once(seed, share):
    solid = np.random.default_rng(seed).random((35, 40)) < share
    with fl.Engine(stage(level := tilemap(solid.astype(int), solid=[1]))) as game:
        level.set_tile(33, 34, int(not solid[34, 33]))
        solid[34, 33] ^= True
        covered = np.zeros(solid.shape, int)
        for polygon in polygons(level):
            corners = np.abs(polygon.points).astype(int)
            (x0, y0), (x1, y1) = corners.min(axis=0), corners.max(axis=0)
            covered[y0:y1, x0:x1] += 1
        assert np.array_equal(covered, solid) and game.diagnostics == []


def test_a_full_chunk_is_one_box_and_decoration_has_no_collider():
    solid, plain = tilemap(np.zeros((32, 64), int), solid=True), tilemap([[0]])
    with fl.Engine(stage(solid, plain)) as game:
        assert len(polygons(solid)) == 2 and plain._row not in game.scene.world.colliders.supplied


def test_many_edits_build_a_chunk_once(monkeypatch):
    built, build = [], MapCollider.build
    monkeypatch.setattr(MapCollider, "build", lambda self, n: built.append(n) or build(self, n))
    with fl.Engine(stage(level := tilemap(np.zeros((20, 64), int), solid=True))) as game:
        game.step()
        built.clear()
        for y in range(9):
            level.set_tile(40, y, None)
        assert game.scene.raycast((40.5, 5), (0, -1)).point.y == pytest.approx(-9, abs=0.02)
        assert built == [1]


def test_a_character_crosses_chunks_climbs_a_slope_and_uses_a_platform():
    rows = [" " * 40 + "=" * 9, "", " " * 36 + "/" + "#" * 20, "#" * 57]
    hero = fl.Object(position=(28, -2.5, 0), body2d=fl.Body2D("character", size=(0.8, 1)))
    with fl.Engine(stage(level := tilemap(rows, legend=LEGEND), hero)) as game:
        for _ in range(150):
            hero.body2d.walk(6)
            game.step()
        hero.body2d.walk(0)
        assert (
            hero.x > 41.5
            and hero.y == pytest.approx(-1.5, abs=0.05)
            and hero.body2d.ground == level
        )
        hero.body2d.jump(2.6)
        game.step(120)
        assert hero.y == pytest.approx(0.5, abs=0.05)
        level.set_tiles(38, 0, np.full((3, 12), -1))
        game.step(90)
        assert hero.y == pytest.approx(-2.5, abs=0.05)
        level.enabled = False
        game.step(30)
        assert hero.y < -3


def test_edits_are_saved_copied_and_dropped_by_load(tmp_path):
    write(tmp_path, {"a.png": png(ATLAS)})
    level = tilemap(np.zeros((40, 40), int), tileset="a.png", legend=LEGEND)
    with fl.Engine(stage(level, at=(32, -2)), root=tmp_path) as game:
        level.set_tiles(30, 1, [[1, -1, 2, 5]])
        level.set_tile(31, 2, "/", flip_x=True, transpose=True)
        before, numbers = shot(game), level.get_tiles()
        level = save_and_load(game).find("Level")
        assert np.array_equal(shot(game), before) and np.array_equal(level.get_tiles(), numbers)
        twin = level.duplicate()
        twin.set_tile(30, 1, None)
        assert (level.get_tile(30, 1), twin.get_tile(30, 1), twin.get_tile(33, 1)) == (1, -1, 5)
        twin.edits = {}
        assert not twin.get_tiles().any()
        level.load(np.ones((3, 40), int))
        assert (level.get_tiles() == 1).all()


class Spawner(fl.Object):
    def on_key_down(self, key):
        self.marks = self.scene.find("Level").objects()


def test_a_script_keeps_objects_through_a_saved_game(tmp_path):
    scene = stage(fl.TileMap([".P"], legend=LEGEND, name="Level"), Spawner(name="Spawner"))
    with fl.Engine(scene, root=tmp_path) as game:
        game.input.tap("a")
        game.step()
        [mark] = game.scene.find("Spawner").marks
        assert save_and_load(game).find("Spawner").marks == [mark]


def test_mistakes_in_code_raise_and_change_nothing():
    with fl.Engine(stage(level := tilemap([[0, 1]]))) as game:
        for error, words, arguments in [
            (ValueError, "past its tileset of 6", (0, 0, 6)),
            (ValueError, "legend", (0, 0, "#")),
            (IndexError, "outside", (-1, 0, 1)),
            (TypeError, "world_to_cell", (0.5, 0, 1)),
            (LookupError, "did you mean 'tiles'", (0, 0, 1, "tile")),
        ]:
            with pytest.raises(error, match=words):
                level.set_tile(*arguments)
        for bad in [[0, np.nan]], [[0], [1, 2]], [[-2]], [0, 1]:
            with pytest.raises(ValueError, match="rows of equal length"):
                level.load(bad)
        assert level.get_tiles().tolist() == [[0, 1]]
        level.edits = {"tiles": ["1 0: 77x"]}
        assert level.get_tile(1, 0) == 77 and "tile 77 at cell (1, 0)" in str(*game.diagnostics)


BAD = """
entities:
  - transform: {}
    tilemap: {tileset: a.png, tile_size: 4, tiles: [[0, 6], "1 -1"]}
  - transform: {}
    tilemap:
      tileset: a.png
      tile_size: 4
      legend:
        "#": 0
        x: 9
      rows:
        - "##x"
        - "#?#"
"""


def test_faults_have_their_lines_lose_nothing_and_go_when_mended(tmp_path):
    write(tmp_path, {"a.png": png(ATLAS), "main.scene.yaml": BAD})
    wanted = [("main.scene.yaml", line, "bad-value") for line in (3, 6, 10)]
    with fl.Engine(fl.Scene(), root=tmp_path) as game:
        check(game, [game.library.find("main.scene.yaml")])
        assert sorted(faults(game)) == wanted
    with fl.Engine(tmp_path) as game:
        shot(game)
        assert sorted(faults(game)) == wanted
        assert "tile 6 at cell (1, 0), past its tileset of 6" in str(game.diagnostics[0])
        write(tmp_path, {"a.png": png(noise(16, 16))})
        game.reload()
        assert faults(game) == wanted[1:2]


def test_digging_keeps_the_other_colliders_and_rays_see_each_edit():
    rng = np.random.default_rng(1)
    tiles = rng.integers(-1, 1, (40, 40))
    with fl.Engine() as game:
        level = game.scene.add(fl.TileMap(tiles, solid=True))
        for x, y, tile in rng.integers((28, 28, -1), (36, 36, 1), (40, 3)).tolist():
            tiles[y, x] = tile
            level.set_tile(x, y, tile)
            found = [bool(game.scene.overlap((n + 0.5, -y - 0.5), 0.1)) for n in range(40)]
            assert found == (tiles[y] == 0).tolist()
        assert np.array_equal(level.get_tiles(), tiles)
        body = game.scene.world.system(Physics2D).body(game.scene.row_of(level))
        before = set(body.fixtures)
        level.set_tile(5, 5, -1 - tiles[5, 5])
        game.step()
        assert 0 < len(before ^ set(body.fixtures)) < 10


def colliders_of(level):
    """Return the outlines that pymunk has for a map, and whether each is one-way."""
    system = level.scene.world.system(Physics2D)
    level.scene.overlap((0, 0), 1000)
    body = system.body(level.scene.row_of(level))
    shapes = {shape for shape in system.opened.world.shapes if shape.body is body.rigid}
    assert shapes == {fixture.shape for fixture in body.fixtures}
    return sorted((it.shape.bb, it.shape.get_vertices(), it.one_way) for it in body.fixtures)


@pytest.mark.parametrize("side", [40, 150])
def test_an_edited_map_collides_as_one_made_afresh(side):
    rng = np.random.default_rng(side)
    tiles = np.full((side, side), -1)
    tiles[20:40, 20:40] = rng.choice([-1, 0, 0, 0, 1, 2, 3], (20, 20))
    with fl.Engine() as game:
        level = game.scene.add(tilemap(tiles, legend=LEGEND))
        for x in range(26, 38, 2):
            game.scene.add(fl.Sprite3D(position=(x, -19, 0), scale=0.6, body2d="dynamic"))
        for turn in range(6):
            for x, y, width, tile in rng.integers((24, 20, 1, -1), (36, 36, 4, 4), (15, 4)):
                tiles[y, x : x + width] = tile
                level.set_tiles(x, y, [[tile] * width])
                game.step(rng.integers(2))
            level.scale = 1 + turn // 4
            with fl.Engine() as other:
                fresh = other.scene.add(tilemap(tiles, legend=LEGEND, scale=level.scale))
                assert colliders_of(level) == colliders_of(fresh) != []


def test_a_map_is_made_once_for_many_edits_before_it_runs(monkeypatch):
    made, lower = [], lowering.lower
    monkeypatch.setattr(lowering, "lower", lambda *given: made.append(1) or lower(*given))
    level = fl.TileMap(np.full((3, 40), -1), legend={"#": 0})
    for x in range(40):
        level.set_tile(x, 1, "#")
    assert level.get_tiles()[:, 39].tolist() == [-1, 0, -1] and len(made) == 1
    level.extent = (0, 0, 41, 3)
    assert level.get_tiles().shape == (3, 41) and level.get_tile(39, 1) == 0
    level.load(["#."])
    assert level.get_tiles().tolist() == [[0, -1]]


def test_hiding_a_layer_keeps_the_collider_and_is_checked():
    level = fl.TileMap([[0]], solid=True, pixels_per_unit=16)
    with fl.Engine(stage(level), on_diagnostic=None) as game:
        [collider] = game.scene.world.colliders.supplied.values()
        assert shot(game, 16, 16).any()
        level.hidden_layers = ["tiles"]
        assert not shot(game, 16, 16).any() and not game.diagnostics
        assert [*game.scene.world.colliders.supplied.values()] == [collider]
        level.hidden_layers = ["tyles"]
        assert len(game.diagnostics) == 1


def test_cells_and_points_convert_both_ways_under_any_transform():
    scene = fl.Scene()
    parent = scene.add(fl.Object(position=(3, -2, 5), rotation=(20, 30, 40), scale=(2, 1, -3)))
    level = scene.add(fl.TileMap([[0]], tile_size=(16, 8), rotation=(10, 0, 70)), parent)
    point = level.cell_to_world(7, -4)
    assert point == pytest.approx((level.world_matrix @ (7.5, 1.75, 0, 1))[:3])
    assert level.world_to_cell(point + fl.Vec3(*level.world_matrix[:3, 2]) * 9) == (7, -4)
