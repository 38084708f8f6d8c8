"""Saving a running scene's files."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl

from support import faults, write

SCENE = "main.scene.yaml"
SEEKER = """
    import footlight as fl
    class Seeker(fl.ScriptBase):
        target: fl.EntityHandle | None = None
        lives: int = 3
"""


@pytest.fixture
def start(tmp_path):
    engines = []

    def start(text, **files):
        write(tmp_path, {SCENE: text, "seeker.py": SEEKER, **files})
        engines.append(fl.Engine(tmp_path / SCENE, on_diagnostic=None))
        return engines[-1]

    yield start
    for engine in engines:
        engine.close()


def edit(engine, text, name=SCENE):
    write(engine.root, {name: text})
    engine.reload()


def script(entity, index=0):
    return entity.scene.world.scripts.attached[entity._row][index].script


def listed(*entities):
    return f"entities: [{', '.join(entities)}]"


def seeker(id):
    return f"{{name: A, id: 1, scripts: [{{path: seeker.py, properties: {{target: {id}}}}}]}}"


def test_a_new_id_that_play_has_used_still_means_the_files_entity(start):
    game = start(listed(seeker("null")))
    bullet = game.scene.add(fl.Object(name="Bullet"))
    edit(game, listed(seeker(f"{{entity: {bullet.id}}}"), f"{{name: Door, id: {bullet.id}}}"))
    assert script(game.scene.find("A")).target.name == "Door"


def test_the_id_of_a_deleted_entity_is_not_given_to_another(start):
    game = start(listed(seeker("{entity: 2}"), "{name: Stranger}"))
    assert game.scene.find("Stranger").id != 2
    assert script(game.scene.find("A")).target is None


def test_a_scene_that_saves_itself_is_not_disturbed(start):
    game = start(listed("{name: Player, transform: {}}"))
    player, coin = game.scene.find("Player"), game.scene.add(fl.Object(name="Coin"))
    player.x = 1
    game.scene.save(game.scene.path)
    player.x = 2
    game.reload()
    assert (list(game.scene), player.x) == ([player, coin], 2)
    edit(game, game.scene.path.read_text("utf-8").replace("Coin", "Gem"))
    assert (list(game.scene), coin.name) == ([player, coin], "Gem")


@pytest.mark.parametrize(
    "edited",
    [
        "{name: Ship, id: 9, transform: {}, children: [{name: Gun, id: 8}]}, {name: Dock, id: 7}",
        "{name: Boat, transform: {}, children: [{name: Gun}]}, {name: Dock}",
        "{name: Dock, children: [{name: Ship, transform: {}, children: [{name: Gun}]}]}",
    ],
    ids=["given ids", "renamed", "moved"],
)
def test_entities_without_ids_keep_their_state(start, edited):
    game = start(listed("{name: Ship, transform: {}, children: [{name: Gun}]}", "{name: Dock}"))
    before, ship = set(game.scene), game.scene.find("Ship")
    ship.x = 5
    edit(game, listed(edited))
    assert (set(game.scene), ship.x) == (before, 5)
    assert [e.name for e in game.scene] == [e.name for e in fl.Scene.load(game.scene.path)]


def test_deleting_one_of_many_namesakes_deletes_that_one(start):
    coins = [f"{{name: Coin, transform: {{position: [{x}, 0, 0]}}}}" for x in range(3)]
    game = start(listed(*coins))
    game.scene.find("Coin").destroy()
    edit(game, listed(*coins[1:]))
    assert [coin.x for coin in game.scene] == [1, 2]


def test_the_order_of_siblings_follows_the_file(start):
    game = start(listed("{name: a}", "{name: b}"))
    edit(game, listed("{name: b}", "{name: new}", "{name: a}"))
    assert [entity.name for entity in game.scene] == ["b", "new", "a"]


def test_an_edit_of_the_environment_leaves_what_play_has_set(start):
    game = start("environment: {exposure: 2}")
    game.scene.background = (1, 0, 0)
    edit(game, "environment: {exposure: 3}")
    assert (game.scene.background, game.scene.exposure) == ((1, 0, 0, 1), 3)


def test_adding_a_script_leaves_the_others_fields(start):
    game = start(listed("{name: A, scripts: [{path: seeker.py}]}"), **{"other.py": SEEKER})
    (first := script(game.scene.find("A"))).lives = 1
    edit(game, listed("{name: A, scripts: [{path: other.py}, {path: seeker.py}]}"))
    assert (script(game.scene.find("A"), 1), first.lives) == (first, 1)


def test_a_field_that_play_has_spoilt_does_not_stop_an_edit(start):
    entity = "{name: A, light: {range: 1}, scripts: [{path: seeker.py, properties: {lives: 3}}]}"
    game = start(listed(entity))
    script(game.scene.find("A")).lives = 2.5
    edit(game, listed(entity.replace("1", "4").replace("3", "9")))
    assert (game.scene.find("A").range, script(game.scene.find("A")).lives) == (4, 9)


@pytest.mark.parametrize("key", ["mesh", "prefab"])
def test_mending_a_name_withdraws_its_fault_at_once(start, key):
    game = start(listed(f"{{{key}: gone.obj}}"))
    assert faults(game) == [(SCENE, 1, "missing-asset")]
    edit(game, listed(f"{{{key}: null}}"))
    assert faults(game) == []


def test_a_fault_moves_with_its_line(start):
    game = start(text := listed("{light: {range: far}}"))
    edit(game, f"# A comment.\n{text}")
    assert faults(game) == [(SCENE, 2, "bad-value")]


def test_mending_an_instantiated_prefab_withdraws_its_fault(start):
    game = start(listed(), **{"a.prefab.yaml": listed("{light: {range: far}}")})
    game.scene.instantiate("a.prefab.yaml")
    assert faults(game) == [("a.prefab.yaml", 1, "bad-value")]
    edit(game, listed("{light: {range: 1}}"), "a.prefab.yaml")
    assert faults(game) == []


def test_a_scene_loaded_by_hand_reloads_too(tmp_path):
    scene = fl.Scene.load(write(tmp_path, {SCENE: listed("{id: 1, light: {range: x}}")}) / SCENE)
    with fl.Engine(scene, on_diagnostic=None) as game:
        edit(game, listed("{id: 1, light: {range: 3}}"))
        assert (scene.by_id(1).range, faults(game)) == (3, [])


def test_what_is_taken_out_of_a_prefab_becomes_the_scenes_own(start, tmp_path):
    game = start(listed("{prefab: a.prefab.yaml}"), **{"a.prefab.yaml": listed("{name: Key}")})
    game.scene.find("Key").parent = None
    game.scene.save(tmp_path / "out.scene.yaml")
    assert fl.Scene.load(tmp_path / "out.scene.yaml").find("Key").parent is None


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        (listed("{camera: {pipeline: gone}}"), "classic"),
        (listed("{mesh: {material: {texture: gone}}}"), "null"),
        ("environment: {sky: gone}", "null"),
    ],
)
def test_mending_a_name_that_only_drawing_reads_withdraws_its_fault(start, text, mended):
    game = start(text)
    game.draw(8, 8)
    assert faults(game) == [(SCENE, 1, "missing-asset")]
    edit(game, text.replace("gone", mended))
    game.draw(8, 8)
    assert faults(game) == []


trees = st.lists(
    st.tuples(st.sampled_from("abc"), st.booleans(), st.integers(0, 2), st.integers(0, 9)),
    max_size=7,
).flatmap(lambda items: st.tuples(st.just(items), st.permutations(range(1, 8))))


def tree_text(items, ids):
    families = [[]]
    for (name, numbered, x, parent), id in zip(items, ids, strict=False):
        node = {"name": name, "transform": {"position": [x, 0, 0]}, "children": []}
        families[parent % len(families)].append(node | ({"id": id} if numbered else {}))
        families.append(node["children"])
    return json.dumps({"entities": families[0]})


@given(st.lists(trees, min_size=2, max_size=4))
def test_any_edits_leave_the_scene_as_a_fresh_load_would(tmp_path_factory, versions):
    def shape(scene):
        return [(entity.name, entity.x, len(entity.children)) for entity in scene]

    folder = write(tmp_path_factory.getbasetemp() / "edits", {SCENE: tree_text(*versions[0])})
    with fl.Engine(folder / SCENE) as game:
        for version in versions[1:]:
            edit(game, tree_text(*version))
            assert shape(game.scene) == shape(fl.Scene.load(folder / SCENE))


def test_a_mistyped_value_leaves_the_last_good_one(start):
    text = """
        environment: {exposure: 2}
        entities: [{id: 1, transform: {scale: 2}, mesh: {material: {shininess: 2, color: red}}}]
    """
    game = start(text)
    edit(game, text.replace("2", "two").replace("red", "blue"))
    mesh = game.scene.by_id(1)
    assert (game.scene.exposure, mesh.scale.x, mesh.material.shininess) == (2, 2, 2)
    assert (mesh.material.color, len(faults(game))) == ((0, 0, 1, 1), 3)


@pytest.mark.parametrize("edited", range(4))
@pytest.mark.parametrize("edit", ["mesh: {color: red}", "mesh: {}, children: [{name: New}]"])
def test_an_edit_of_one_of_identical_entities_is_an_edit_of_that_one(start, tmp_path, edited, edit):
    lines = ["  - {name: Slot, transform: {}, mesh: {}}\n"] * 4
    game = start("entities:\n" + "".join(lines))
    slots = game.scene.find_all(fl.Mesh)
    lines[edited] = lines[edited].replace("mesh: {}", edit)
    write(tmp_path, {SCENE: "entities:\n" + "".join(lines)})
    game.reload()
    assert game.scene.world.store.children(0) == list(map(game.scene.row_of, slots))
    changed = [slot.color != (1, 1, 1, 1) or bool(slot.children) for slot in slots]
    assert changed == [n == edited for n in range(4)]
