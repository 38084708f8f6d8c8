"""Sculpting, painting, scattering and tiles, without a window."""

import random

import numpy as np
import pytest
from pytest import approx

from footlight import Vec3
from footlight.assets.prefab import Prefab
from footlight.assets.scene_file import scene_text
from footlight.editor import commands, sections
from footlight.editor.brushes.scatter import ScatterBrush, ScatterStroke, ground_of
from footlight.editor.brushes.terrain import EditedTerrain, TerrainBrush, TerrainStroke, terrains
from footlight.editor.brushes.tiles import (
    ERASER,
    PencilStroke,
    TileLayer,
    flipped,
    stamp_of,
    tile_maps,
)
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError

TILTED = "transform: {position: [5, 2, 0], rotation: [10, 30, 0], scale: [2, 3, 0.5]}"


@pytest.fixture
def with_entity(opened):
    def open_it(text, **files):
        scene = f"entities:\n  - {{id: 1, {text}}}\n"
        return opened({"main.scene.yaml": scene, **files})

    return open_it


@pytest.fixture
def flat(with_entity):
    return with_entity("transform: {}, terrain: builtin:flat")


@pytest.fixture
def hills(with_entity):
    return with_entity("transform: {}, terrain: {}")


@pytest.fixture
def tiles(with_entity):
    return with_entity("transform: {}, tilemap: {tiles: [0 0 0 0, 0 1 1 0, 1 0 1 0]}")


def thing(editor):
    return editor.engine.scene.by_id(1)


def sweep(stroke, start, end, shares=(0.5, 1), seconds=1.0):
    stroke.move(start)
    for before, share in zip((0, *shares), shares, strict=False):
        stroke.move(Vec3(*start).lerp(end, share), (share - before) * seconds)


def hold(editor, at, seconds=1.0, **brush):
    sweep(TerrainStroke(editor, 1, TerrainBrush(**brush)), at, at, seconds=seconds)


def test_a_new_terrain_is_flat_and_a_held_brush_raises_it_by_its_strength(opened):
    editor = opened({"main.scene.yaml": "entities: []"})
    commands.create_preset(editor, *next(p for p in commands.presets(editor) if p[1] == "Terrain"))
    assert not thing(editor).get_heights().any()
    hold(editor, (0, 0, 0), radius=10, strength=0.5)
    assert thing(editor).height_at(0, 0) == approx(21 * 0.04 * 10 * 0.5, abs=0.01)
    assert thing(editor).height_at(11, 0) == 0 and len(editor.history.done) == 2
    hold(editor, (0, 0, 0), mode="lower", radius=10, strength=0.5)
    assert "sculpted" not in editor.tree.components(1)["terrain"]


@pytest.mark.parametrize("mode", ["raise", "smooth", "flatten", "paint"])
def test_a_stroke_is_one_step_and_alike_at_any_frame_rate(hills, mode):
    text, results = hills.document.text(), []
    uneven = sorted(random.Random(1).random() ** n for n in range(40))
    for shares in (1,), np.linspace(0, 1, 30)[1:].tolist(), uneven:
        stroke = TerrainStroke(hills, 1, TerrainBrush(mode, 9, layer=4))
        sweep(stroke, (-30, 0, 4), (25, 0, 20), shares)
        ground = EditedTerrain(hills, 1).ground
        results.append(ground.paint / 255 if mode == "paint" else ground.heights * 30)
        assert hills.document.text() != text
        hills.undo()
        assert hills.document.text() == text
    for result in results[1:]:
        assert np.abs(result - results[0]).max() < 0.005


def test_flatten_goes_to_the_first_height_and_smooth_removes_a_spike(hills):
    land = thing(hills)
    level = land.height_at(0, 0)
    hold(hills, (0, 0, 0), 2, mode="flatten", radius=20, strength=1, hardness=0.8)
    assert land.height_at([-10, 8], [5, -9]) == approx([level] * 2, abs=0.01)
    hold(hills, (0, 0, 0), 2, radius=1.5, strength=1)
    assert land.height_at(0, 0) > level + 2
    hold(hills, (0, 0, 0), mode="smooth", radius=8, strength=1)
    assert level < land.height_at(0, 0) < level + 0.2


def test_paint_reaches_its_layer_and_erasing_leaves_nothing_in_the_file(flat):
    hold(flat, (9, 0, 9), 3, mode="paint", layer=4, radius=5, strength=0.2)
    assert (thing(flat).layer_at(9, 9), thing(flat).layer_at(15, 9)) == ("sand", "grass")
    hold(flat, (9, 0, 9), mode="erase", radius=9, strength=1, hardness=1)
    assert "painted" not in flat.tree.components(1)["terrain"]


def test_the_brush_is_round_in_the_world_and_lands_where_the_ray_does(with_entity):
    editor = with_entity(f"{TILTED}, terrain: builtin:flat")
    eye, goal = Vec3(40, 60, 30), thing(editor).world_position
    assert EditedTerrain(editor, 1).raycast(eye, (goal - eye).normalized()) == approx(
        goal, abs=1e-3
    )
    hold(editor, goal, radius=20, hardness=1)
    rows, columns = np.nonzero(thing(editor).get_heights())
    assert np.ptp([columns * 2, rows * 0.5], axis=1) * 200 / 256 == approx([40, 40], abs=3)
    hit = EditedTerrain(editor, 1).raycast(eye, (goal - eye).normalized())
    assert hit.distance(goal) > 5 and thing(editor).height_at(hit.x, hit.z) == approx(
        hit.y, abs=0.01
    )
    assert EditedTerrain(editor, 1).raycast(eye, Vec3(0, 1, 0)) is None


def test_much_sculpting_reopens_the_same_and_the_file_stops_growing(hills):
    rng, sizes = random.Random(2), []
    for number in range(120):
        mode = rng.choice(["raise", "lower", "smooth", "flatten", "paint"])
        stroke = TerrainStroke(hills, 1, TerrainBrush(mode, rng.uniform(10, 40), layer=number % 2))
        sweep(stroke, *([rng.uniform(-110, 110), 0, rng.uniform(-110, 110)] for _ in "ab"), [1], 0)
        if number % 60 == 59:
            hills.save()
            sizes.append(len("".join(hills.tree.components(1)["terrain"]["sculpted"].values())))
    assert sizes[1] < 1.3 * sizes[0] and sizes[1] < 1.5 * 257**2
    with Editor(hills.root) as again:
        old, new = (EditedTerrain(editor, 1).ground for editor in (hills, again))
        assert np.array_equal(old.heights, new.heights) and np.array_equal(old.paint, new.paint)
        assert not again.diagnostics


def test_a_damaged_patch_is_reported(with_entity):
    [fault] = with_entity("terrain: {sculpted: {0x0: 'steps:-9:AAAA'}}").diagnostics
    assert fault.line == 2 and "edits as Footlight saves them" in fault.message


def copies(editor):
    scene, tree = editor.engine.scene, editor.tree
    return [scene.by_id(id) for id in tree.walk() if tree.name(tree.parent(id)).startswith("Scat")]


def scatter(editor, start=(0, 0, 0), end=(0, 0, 0), shares=(1,), **brush):
    sweep(ScatterStroke(editor, ScatterBrush(**brush)), start, end, shares)
    return copies(editor)


def test_scattered_things_stand_on_the_ground_at_their_density(hills):
    text, at = hills.document.text(), (0, thing(hills).height_at(0, 0), 0)
    made = scatter(hills, at, at, radius=20, density=0.1, scale=(1, 2))
    assert len(made) == approx(np.pi * 400 * 0.1, rel=0.1)
    for each in made:
        assert each.y == approx(thing(hills).height_at(each.x, each.z), abs=0.01)
    assert 1 <= min(each.scale.x for each in made) < 1.1 < 1.9 < max(e.scale.x for e in made) <= 2
    assert np.ptp([each.rotation.y for each in made]) > 300
    assert len(scatter(hills, at, at, radius=20, density=0.1)) == len(made)
    hills.undo()
    assert hills.document.text() == text


def test_scattering_follows_its_seed_and_not_the_frame_rate(flat):
    def places(shares, seed):
        made = {each.position for each in scatter(flat, (0, 0, 0), (30, 0, 9), shares, seed=seed)}
        flat.undo()
        assert not copies(flat)
        return made

    assert places((1,), 1) == places((0.01, 0.3, 0.35, 1), 1) != places((1,), 2)


def test_prefabs_lean_with_a_mesh_stay_under_its_roof_and_are_erased(with_entity):
    editor = with_entity(
        "transform: {rotation: [0, 0, 20]}, children: [{transform: {scale: [40, 0.001, 40]}, mesh: {}},"
        " {transform: {position: [0, 12, 0], scale: [80, 1, 80]}, mesh: {}}]",
        **{"post.prefab.yaml": "entities: [{transform: {}, mesh: builtin:cylinder}]"},
    )
    brush = {"source": "post.prefab.yaml", "kind": Prefab, "radius": 14, "density": 0.05}
    made, up = scatter(editor, lean=1, **brush), thing(editor).up
    assert 20 < len(made) < 40 and all(abs(each.position.dot(up)) < 0.01 for each in made)
    assert np.median([each.up.dot(up) for each in made]) == approx(1, abs=1e-4)
    assert ground_of(editor).raycast(made[0].position + up * 3, -up) == approx(
        made[0].position, abs=0.01
    )
    assert len(scatter(editor, erase=True)) == len(made)
    left = scatter(editor, **brush | {"erase": True, "radius": 3})
    assert left and min(each.position.length() for each in left) >= 3


def test_too_dense_a_brush_and_a_missing_model_are_refused(flat):
    with pytest.raises(CommandError, match="lower its size or density"):
        scatter(flat, radius=100, density=5)
    with pytest.raises(CommandError, match="cannot be read"):
        scatter(flat, source="gone.glb")


def test_fill_takes_what_is_joined_by_sides(tiles):
    TileLayer(tiles, 1).fill((0, 0), stamp_of(7))
    assert thing(tiles).get_tiles().tolist() == [[7, 7, 7, 7], [7, 1, 1, 7], [1, 0, 1, 7]]
    TileLayer(tiles, 1).fill((0, 0), stamp_of(0))
    assert "edits" not in tiles.tree.components(1)["tilemap"]


def test_a_rectangle_repeats_a_picked_stamp_and_grows_the_map(tiles):
    layer, text = TileLayer(tiles, 1), tiles.document.text()
    layer.rectangle((1, 3), (-2, 3), layer.pick((0, 2), (1, 2)))
    assert thing(tiles).area == (-2, 0, 6, 4)
    assert thing(tiles).get_tiles()[2:].tolist() == [[-1, -1, 1, 0, 1, 0], [1, 0, 1, 0, -1, -1]]
    tiles.undo()
    layer.rectangle((-9, -9), (-5, -5), ERASER)
    assert tiles.document.text() == text


def test_the_pencil_leaves_no_gaps_at_any_frame_rate(tiles):
    results = []
    for shares in (1,), np.linspace(0, 1, 50):
        pencil = PencilStroke(TileLayer(tiles, 1), stamp_of(5))
        for share in 0, *shares:
            pencil.move((0.5 + 40 * share, 0.3 - 7 * share))
        results.append(thing(tiles).find_tiles(5))
        tiles.undo()
        assert not tiles.history.done
    assert results[0] == results[1] and len(results[0]) == 41 + 7


def test_layers_and_flips_reopen_the_same_and_outlast_other_changes(tiles):
    layer = TileLayer(tiles, 1, TileLayer(tiles, 1).add_layer())
    layer.rectangle((0, 0), (1, 0), flipped(stamp_of([[2, 3]]), across=True))
    assert tiles.tree.components(1)["tilemap"]["edits"] == {"tiles 2": ["0 0: 3x 2x"]}
    tiles.select([1])
    sections.change(tiles, sections.Part("tilemap"), "solid", ["tiles 2"])
    tiles.save()
    with Editor(tiles.root) as again:
        assert [thing(again).get_tile(0, 0, name) for name in ("tiles", "tiles 2")] == [0, 3]
        outline = again.gizmos(1).lines[-1][0].reshape(-1, 3)
        assert np.ptp(outline, axis=0).tolist() == [2, 1, 0] and not again.diagnostics


def test_a_ray_finds_the_cell_of_a_turned_map(with_entity):
    editor = with_entity(f"{TILTED}, tilemap: {{tiles: [0 0], tile_size: [16, 32]}}")
    eye, goal = Vec3(3, 4, 20), thing(editor).cell_to_world(3, 2)
    assert TileLayer(editor, 1).raycast(eye, (goal - eye).normalized()) == approx((3.5, 2.5))


def test_a_prefabs_parts_take_strokes_as_overrides(with_entity):
    parts = "entities: [{id: 1, children: [{id: 2, transform: {}, terrain: builtin:flat},"
    parts += " {id: 3, transform: {}, tilemap: {tiles: [0 0]}}]}]"
    editor = with_entity("transform: {}, prefab: land.prefab.yaml", **{"land.prefab.yaml": parts})
    text, [land], [tiled] = editor.document.text(), terrains(editor), tile_maps(editor)
    sweep(TerrainStroke(editor, land, TerrainBrush()), (0, 0, 0), (40, 0, 0))
    sweep(TerrainStroke(editor, land, TerrainBrush("paint")), (0, 0, 0), (40, 0, 0))
    TileLayer(editor, tiled).rectangle((0, 0), (3, 0), stamp_of(4))
    editor.save()
    with Editor(editor.root) as again:
        old, new = (EditedTerrain(e, *terrains(e)).ground.heights for e in (editor, again))
        assert old.any() and np.array_equal(old, new) and not again.diagnostics
        assert TileLayer(again, *tile_maps(again)).level.cells["tiles"].tolist() == [[5] * 4]
    for _ in range(3):
        editor.undo()
    assert editor.document.text() == text and not EditedTerrain(editor, land).ground.heights.any()


def test_a_stroke_in_play_moves_the_games_ground_until_stop(flat):
    flat.play()
    hold(flat, (0, 0, 0))
    assert flat.engine.scene.raycast((0, 50, 0), (0, -1, 0)).point.y == approx(4.2, abs=0.02)
    flat.stop()
    assert not flat.dirty and not thing(flat).get_heights().any()


@pytest.mark.parametrize("usual", [False, True])
def test_each_patch_has_a_line_so_a_small_stroke_is_a_small_diff(hills, usual):
    def lines():
        return set(
            (scene_text(hills.document.prefab()) if usual else hills.document.text()).split("\n")
        )

    sweep(TerrainStroke(hills, 1, TerrainBrush("raise", 30)), (-90, 0, -90), (90, 0, 90))
    hills.save()
    hills.revert()
    before, patches = lines(), hills.tree.components(1)["terrain"]["sculpted"]
    hold(hills, (20, 0, 20), radius=2)
    assert (
        len(before) > len(patches) > 4 and 1 <= len(lines() - before) == len(before - lines()) <= 2
    )
