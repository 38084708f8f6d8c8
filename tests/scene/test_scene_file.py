import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl
from footlight.api.registry import DEFAULTS
from footlight.assets.prefab import Node, Prefab
from footlight.assets.scene_file import SceneWriter, parse_scene, scene_text
from footlight.assets.yaml_data import inline_yaml, parse_yaml
from footlight.core import kinds
from footlight.core.data import resolved
from footlight.core.fields import Nested, schema_of

from support import faults, write

numbers = st.floats(-1e6, 1e6) | st.integers(-999, 999)
triples = st.tuples(numbers, numbers, numbers)
colors = st.tuples(*[st.integers(0, 1000).map(lambda n: n / 1000)] * 4)
texts = st.text() | st.sampled_from(
    ["No", "null", "1e3", "a: b", "- x", "#", " ", "0x1", "<<", "*a"]
)
data = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)
placing = {
    "name": texts,
    "position": triples,
    "rotation": triples,
    "scale": triples,
    "visible": st.booleans(),
}
objects = st.one_of(
    st.builds(
        fl.Mesh,
        source=texts,
        color=colors,
        material=texts | st.builds(fl.Material, colors),
        **placing,
    ),
    st.builds(fl.Light, type=st.sampled_from(["spot", "point"]), color=colors, direction=triples),
    st.builds(fl.Camera, target=st.none() | triples, effects=st.lists(texts, max_size=2)),
    st.builds(
        fl.EntityHandle,
        scripts=st.lists(
            st.fixed_dictionaries(
                {"path": texts, "properties": st.dictionaries(texts, data, max_size=3)}
            ),
            max_size=2,
        ),
    ),
)


@given(data)
def test_any_data_reads_back_the_same_here_and_in_pyyaml(value):
    text = f"key: {inline_yaml(value)}"
    assert "\n" not in text
    assert resolved(parse_yaml(text, "f")) == yaml.safe_load(text) == {"key": value}


@given(st.lists(st.tuples(objects, st.integers(0, 99)), max_size=8))
def test_random_scenes_round_trip(tmp_path_factory, items):
    scene, added = fl.Scene(ambient=(0.1, 0.2, 0.3)), [None]
    for item, parent in items:
        added.append(scene.add(item, added[parent % len(added)]))
    path = tmp_path_factory.getbasetemp() / "random.scene.yaml"
    scene.save(path)
    first, loaded = path.read_bytes(), fl.Scene.load(path)
    assert not loaded.diagnostics
    for old, new in zip(scene, loaded, strict=True):
        assert (old.id, old.name, old.parent and old.parent.id) == (
            new.id,
            new.name,
            new.parent and new.parent.id,
        )
        for kind in scene.world.tables:
            assert kind.key == "scripts" or old.get(kind) == new.get(kind)
    loaded.save(path)
    assert path.read_bytes() == first


STRANGE = """\
format: 1
environment: {ambient: [0.2, 0.2, 0.2], weather: rain}
author: "007"
entities:
  - name: "No"
    id: 7
    transform: {position: [0.1, 1, 0], rotation: [0, 450, 0], scale: big}
    mesh: {source: "builtin:sphere", sheen: 0x1F}
    light: [1, 2]
    properties: {zzzz: {deep: [yes, 1e3, {entity: 7}]}}
    scripts:
      - {path: gone.py, class: Gone, properties: {who: {entity: 7}}, extra: 1.50}
    hologram: {since: 2001-12-14, at: 12:30}
"""


def test_what_is_not_known_survives_loading_copying_and_saving(tmp_path):
    path = write(tmp_path, {"a.scene.yaml": STRANGE}) / "a.scene.yaml"
    with fl.Engine(path) as engine:
        assert {line for _, line, _ in faults(engine)} >= {2, 3, 7, 8, 9, 12, 13}
        engine.scene.find("No").duplicate()
        engine.scene.save(path)
    wanted = yaml.safe_load(STRANGE)
    wanted["entities"] += yaml.safe_load(STRANGE.replace(": 7", ": 8"))["entities"]
    assert yaml.safe_load(path.read_text("utf-8")) == wanted


def test_one_edit_is_one_changed_line(tmp_path):
    path = write(tmp_path, {"a.scene.yaml": STRANGE}) / "a.scene.yaml"
    scene = fl.Scene.load(path)
    scene.save(path)
    before = path.read_text("utf-8").splitlines()
    scene.find("No").y = 2
    scene.save(path)
    changed = [
        new
        for old, new in zip(before, path.read_text("utf-8").splitlines(), strict=True)
        if old != new
    ]
    assert changed == ["    transform: {position: [0.1, 2, 0], rotation: [0, 450, 0], scale: big}"]


def test_meshes_and_materials_made_in_python_are_saved_whole(tmp_path):
    scene, material = fl.Scene(), fl.Material(color="teal", inputs={"speed": 2})
    scene.add(
        fl.Mesh(
            name="m",
            source=fl.MeshData([(0, 0, 0), (0.1, 0, 0), (0, 1, 0)], uvs=[(0, 1)] * 3),
            material=material,
        )
    )
    scene.save(tmp_path / "a.scene.yaml")
    mesh = fl.Scene.load(tmp_path / "a.scene.yaml").find("m")
    assert mesh.material == material
    assert (mesh.source.positions == scene.find("m").source.positions).all()
    assert mesh.source.uvs.tolist() == [[0, 1]] * 3


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("format: 2\n", 1, "upgrade Footlight"),
        ("entities:\n  - name: a\n\tid: 1\n", 3, "not tabs"),
        ("entities:\n  - {name: a\n  - name: b\n", 2, "brackets"),
        ("entities:\n  - id: 1\n  - id: 1\n", 3, "already used on line 2"),
        ("entities:\n  - name: a\n    name: b\n", 3, "given twice"),
        ("entities: {name: a}\n", 1, "list of entities"),
        ("a: !!python/object:os.system x\n", 1, "tags"),
        ("a: \0\n", 1, "control character"),
        ("a: " + "[" * 100_000, 1, "nest"),
        (BOMB, 19, "aliases expand"),
        ("", 1, "not a scene"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_whole_is_refused_at_its_line(text, line, words):
    with pytest.raises(fl.ContentError, match=words) as caught:
        parse_scene(text, "f")
    assert caught.value.diagnostic.line == line


@given(st.integers(0, len(STRANGE)), st.integers(0, 20), st.text("{}[]:,-&*!'\"\n #x1", max_size=3))
def test_damaged_files_give_diagnostics_only(tmp_path_factory, start, cut, insert):
    folder = write(
        tmp_path_factory.mktemp("a"),
        {"a.scene.yaml": STRANGE[:start] + insert + STRANGE[start + cut :]},
    )
    with fl.Engine(folder / "a.scene.yaml", on_diagnostic=None) as engine:
        engine.step()
        assert all(d.file == "a.scene.yaml" and d.line for d in engine.diagnostics)


def test_a_scene_in_another_encoding_is_refused_rather_than_spoilt(tmp_path):
    write(tmp_path, {"a.scene.yaml": "entities:\n- name: Café".encode("latin-1")})
    with pytest.raises(fl.ContentError, match=r"a\.scene\.yaml:2: .*UTF-8"):
        fl.Scene.load(tmp_path / "a.scene.yaml")


def test_a_save_that_fails_names_the_file_that_was_meant(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"saves.a\.scene\.yaml'"):
        fl.Scene().save(tmp_path / "saves" / "a.scene.yaml")


def test_a_field_outside_its_component_is_told_where_it_belongs(tmp_path):
    write(tmp_path, {"a.scene.yaml": "entities: [{position: [1, 2, 3]}]"})
    [fault] = fl.Scene.load(tmp_path / "a.scene.yaml").diagnostics
    assert "`transform: {position: ...}`" in fault.fix


def other_than(kind, default):
    """Return a value of a field's kind that is not its default."""
    match kind:
        case kinds.Boolean():
            return not default
        case kinds.Number():
            return next(n for n in (2, 1, kind.high, kind.low) if n != default and fits(kind, n))
        case kinds.Choice():
            return next((option for option in kind.options.values() if option != default), default)
        case kinds.Vector():
            return next(v for v in ([0.25] * kind.size, [2] * kind.size) if fits(kind, v))
        case kinds.Nullable():
            return other_than(kind.item, default)
        case kinds.ListOf():
            return [other_than(kind.item, None)]
        case kinds.DictOf():
            return {"a": other_than(kind.item, None)}
        case Nested():
            return {f.name: other_than(f.kind, f.default) for f in schema_of(kind.type)}
    guesses = ("007", (0.25, 0.5, 0.75), {"entity": 1}, 3.0, "30%")
    return next((guess for guess in guesses if fits(kind, guess)), default)


def fits(kind, value):
    try:
        kind.convert(value)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("key", sorted(DEFAULTS.components.keys() - {"scripts", "properties"}))
def test_every_field_of_every_component_round_trips(tmp_path, key):
    scene, kind = fl.Scene(), DEFAULTS.components[key]
    entity = scene.add(fl.Object(**{key: other_than(Nested(kind), None)}))
    scene.save(tmp_path / "a.scene.yaml")
    loaded = fl.Scene.load(tmp_path / "a.scene.yaml")
    assert not loaded.diagnostics
    assert loaded.by_id(entity.id).get(kind) == entity.get(kind) != kind()


def test_a_writer_gives_each_version_its_whole_text():
    leaf, write_scene = Node("Leaf", {"mesh": {}}, (), 2), SceneWriter()
    for entities in (Node("A", id=1), leaf), (Node("A", {}, (leaf,), 1),), (leaf,), ():
        assert write_scene(Prefab(entities)) == scene_text(Prefab(entities))
