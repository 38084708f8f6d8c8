"""How a use of a prefab differs from the prefab's file."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl
from footlight.scene.prefabs import component_data

from support import faults, footlight, write

BEE = """
    import footlight as fl
    class Bee(fl.ScriptBase):
        speed: float = 1.0
        sting: int = 1
        hive: fl.EntityHandle | None = None
"""
TREE = """
    entities:
      - name: Trunk
        id: 7
        transform: {position: [0, 1, 0]}
        mesh: {source: "builtin:cylinder", color: brown, material: {roughness: 0.2, metallic: 1}}
        children:
          - {name: Leaf, transform: {}, mesh: "builtin:quad", light: spot}
          - {name: Leaf, transform: {}, scripts: [{path: bee.py, properties: {speed: 2, hive: {entity: 7}}}]}
"""
WOOD = """
    entities:
      - name: Oak
        id: 1
        transform: {}
        prefab: {source: tree.prefab.yaml, overrides: {7: {id: 5, mesh: {color: green}, children: [{entity: 2}]}}}
        children: [{name: Nest, id: 2, transform: {}, follow: {entity: 5}}]
      - {name: Elm, transform: {}, prefab: tree.prefab.yaml}
"""
FILES = {"bee.py": BEE, "tree.prefab.yaml": TREE, "wood.prefab.yaml": WOOD}


def use(source, overrides="{}"):
    return f"entities:\n- {{name: Use, transform: {{}}, prefab: {{source: {source}.prefab.yaml, overrides: {overrides}}}}}"


@pytest.fixture
def start(tmp_path):
    engines = []

    def start(text=None, **files):
        write(tmp_path, FILES | files | ({"main.scene.yaml": text} if text else {}))
        engines.append(fl.Engine(tmp_path, on_diagnostic=None))
        return engines[-1]

    yield start
    for engine in engines:
        engine.close()


def bee(entity):
    return entity.scene.world.scripts.attached[entity._row][0].script


def test_an_override_changes_only_the_fields_that_it_names(start):
    overrides = """{7: {name: Stem, mesh: {color: red, material: {roughness: 0.9}}},
        Trunk/Leaf: {light: false, mesh: "builtin:cube", body: static},
        "Trunk/Leaf#2": {scripts: [{path: bee.py, properties: {sting: 5}}]}}"""
    game = start(use("tree", overrides))
    stem = game.scene.find("Stem")
    first, second = stem.children
    assert (stem.source, stem.color, stem.y) == ("builtin:cylinder", (1, 0, 0, 1), 1)
    assert (stem.material.roughness, stem.material.metallic) == (0.9, 1)
    assert (first.source, first.body.type, game.scene.find_all(fl.Light)) == (
        "builtin:cube",
        "static",
        [],
    )
    assert (bee(second).speed, bee(second).sting, bee(second).hive) == (2, 5, stem)
    assert faults(game) == []


def test_overrides_of_nested_prefabs_add_up(start):
    game = start(
        use(
            "wood",
            "{1: {prefab: {overrides: {7: {transform: {scale: 2}}, Trunk/Leaf: {removed: true}}}}}",
        )
    )
    oak, elm = (game.scene.find(name).find("Trunk") for name in ("Oak", "Elm"))
    assert (oak.color, oak.scale.x, oak.y) == (fl.Color("green"), 2, 1)
    assert [child.name for child in oak.children] == ["Leaf", "Nest"]
    assert (elm.scale.x, len(elm.children)) == (1, 2)
    assert game.scene.find("Nest").get(fl.Follow).target.id == oak.id


def test_saving_writes_the_differences_and_they_outlast_a_change_of_the_prefab(start, tmp_path):
    game = start(
        use("tree").replace(", overrides: {}", ""),
        **{"tree.prefab.yaml": TREE.replace("scripts", "x")},
    )
    trunk = game.scene.find("Trunk")
    trunk.color, trunk.y = "red", 0
    trunk.children[0].destroy()
    game.scene.add(fl.Object(name="Owl"), trunk)
    game.scene.save("main.scene.yaml")
    [saved] = yaml.safe_load((tmp_path / "main.scene.yaml").read_text("utf-8"))["entities"]
    assert saved["prefab"]["overrides"] == {
        7: {
            "transform": {"position": [0, 0, 0]},
            "mesh": {"color": [1, 0, 0]},
            "children": [{"entity": saved["children"][0]["id"]}],
        },
        "Trunk/Leaf": {"removed": True},
    }
    later = TREE.replace("cylinder", "capsule").replace(
        "children:", "children:\n          - {name: Moss}"
    )
    write(tmp_path, {"tree.prefab.yaml": later})
    game.reload()
    for scene in game.scene, start(**{"tree.prefab.yaml": later}).scene:
        trunk = scene.find("Trunk")
        assert (trunk.source, trunk.color, trunk.y) == ("builtin:capsule", (1, 0, 0, 1), 0)
        assert sorted(child.name for child in trunk.children) == ["Leaf", "Moss", "Owl"]


def test_a_scripts_untouched_fields_follow_the_prefab_after_a_save(start):
    game = start(use("tree"))
    bee(game.scene.find("Trunk").children[1]).speed = 9
    game.scene.save("main.scene.yaml")
    scene = start(**{"tree.prefab.yaml": TREE.replace("speed: 2", "speed: 3, sting: 4")}).scene
    script = bee(scene.find("Trunk").children[1])
    assert (script.speed, script.sting) == (9, 4)


def test_an_edit_of_an_override_shows_at_once(start):
    game = start(use("tree", "{7: {mesh: {color: red}}}"))
    trunk = game.scene.find("Trunk")
    for overrides, color in ("{7: {mesh: {color: blue}}}", "blue"), ("{}", "brown"):
        write(game.root, {"main.scene.yaml": use("tree", overrides)})
        game.reload()
        assert trunk.color == pytest.approx(fl.Color(color))


def test_a_duplicate_has_the_overrides_and_parts_of_its_own(start):
    game = start(use("wood"))
    game.scene.find("Elm").find("Trunk").x = 3
    lamp = game.scene.add(
        fl.Camera(name="Eye", follow=game.scene.find("Trunk")), game.scene.find("Nest")
    )
    twin = game.scene.find("Use").duplicate()
    assert twin.find("Elm").find("Trunk").x == 3
    assert twin.find("Eye").parent == twin.find("Nest") != lamp.parent
    assert twin.find("Eye").follow.target == twin.find("Oak").find("Trunk")
    assert faults(game) == []


@pytest.mark.parametrize(
    ("overrides", "code"),
    [
        ("{\n Trunc: {name: X}}", "missing-entity"),
        ("{7:\n {mesh: {colour: red}}}", "unknown-key"),
        ("{7: {mesh:\n {color: rde}}}", "bad-value"),
        ("{7: {mesh:\n {material: gone.material}}}", "missing-asset"),
    ],
)
def test_a_fault_in_an_override_is_reported_at_its_line_and_kept(start, overrides, code):
    game = start(text := use("tree", overrides))
    game.step()
    assert [(file, code) for file, _, code in faults(game)] == [("main.scene.yaml", code)]
    assert faults(game)[0][1] == 3
    assert f"[{code}]" in (checked := footlight("check", game.root)).stdout + checked.stderr
    game.scene.save("main.scene.yaml")
    assert text.split("\n ")[-1].strip("{}").split(":")[0] in (
        game.root / "main.scene.yaml"
    ).read_text("utf-8")


CHANGES = {
    "move": lambda a, b: setattr(a, "x", a.x + 1),
    "rename": lambda a, b: setattr(a, "name", "Leaf"),
    "destroy": lambda a, b: a.destroy(),
    "reparent": lambda a, b: setattr(a, "parent", b),
    "free": lambda a, b: setattr(a, "parent", None),
    "add": lambda a, b: a.scene.add(fl.Object(name="New", prefab="tree.prefab.yaml"), a),
    "refer": lambda a, b: a.set(fl.Follow(b, lag=1e9)),
    "unfollow": lambda a, b: a.remove(fl.Follow),
    "script": lambda a, b: a.attach({"path": "bee.py", "properties": {"hive": {"entity": b.id}}}),
    "copy": lambda a, b: a.duplicate(),
}


@given(
    st.lists(st.tuples(st.sampled_from([*CHANGES, "save"]), *[st.integers(0, 99)] * 2), max_size=9)
)
def test_any_changes_to_parts_are_saved(tmp_path_factory, changes):
    def seen(scene):
        return [
            (
                e.id,
                e.name,
                e.parent and e.parent.id,
                component_data(scene.world, e._row) | {"prefab": 0},
            )
            for e in scene
        ]

    folder = write(tmp_path_factory.mktemp("wood"), FILES | {"main.scene.yaml": use("wood")})
    with fl.Engine(folder, on_diagnostic=None) as game:
        game.advance(0)
        for change, one, other in [*changes, ("save", 0, 0)]:
            if change == "save":
                before = seen(game.scene)
                game.scene.save("slot.scene.yaml")
                game.load("slot.scene.yaml")
                assert seen(game.scene) == before
            elif entities := list(game.scene):
                a, b = entities[one % len(entities)], entities[other % len(entities)]
                if a != b and not game.scene.world.descends(b._row, a._row):
                    CHANGES[change](a, b)
        assert not game.report.errors


LAMPS = ["- {name: Lamp, light: spot}\n", "- {name: Lamp, light: point}\n", "- {name: Door}\n"]
LIT = use("row", '{"Lamp#2": {enabled: false}, Door: {enabled: false}}')


@pytest.mark.parametrize(
    ("lines", "fix"),
    [
        ([LAMPS[1], LAMPS[0], LAMPS[2]], "row.prefab.yaml:2"),
        (["- {name: Lamp}\n", *LAMPS], "row.prefab.yaml:4"),
        ([LAMPS[2], LAMPS[0], LAMPS[1]], None),
        ([LAMPS[0], LAMPS[1].replace("point", "directional"), LAMPS[2]], None),
    ],
)
def test_an_edit_that_redirects_an_override_is_reported_with_the_part_it_meant(
    start, tmp_path, lines, fix
):
    game = start(LIT, **{"row.prefab.yaml": "entities:\n" + "".join(LAMPS)})
    assert not game.diagnostics
    write(tmp_path, {"row.prefab.yaml": "entities:\n" + "".join(lines)})
    game.reload()
    found = [(f.file, f.line, f.code, fix in f.fix) for f in game.diagnostics]
    assert found == [("main.scene.yaml", 2, "ambiguous-name", True)] * bool(fix)


def test_check_warns_of_a_part_that_is_named_by_its_order(tmp_path):
    write(tmp_path, {"main.scene.yaml": LIT, "row.prefab.yaml": "entities:\n" + "".join(LAMPS)})
    done = footlight("check", tmp_path)
    output = done.stdout + done.stderr
    assert output.count("[ambiguous-name]") == 1 and "main.scene.yaml:2" in output
    assert "'Lamp#2'" in output and "row.prefab.yaml:3" in output


def test_a_fault_in_a_new_override_is_reported_until_it_is_mended(start, tmp_path):
    game = start(use("tree", "{7: {mesh: {color: red}}}"))
    for gone in False, True:
        if gone:
            game.scene.find("Trunk").destroy()
        for color, codes in ("rde", ["bad-value"]), ("blue", []):
            write(
                tmp_path, {"main.scene.yaml": use("tree", f"{{7: {{mesh: {{color: {color}}}}}}}")}
            )
            game.reload()
            assert [(f.file, f.code) for f in game.diagnostics] == [
                ("main.scene.yaml", c) for c in codes
            ]
