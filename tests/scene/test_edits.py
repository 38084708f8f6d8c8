"""An edited file, reloaded, gives the scene and the faults that loading it afresh gives."""

import gc
import random

import pytest

import footlight as fl
from footlight.assets import scene_file
from footlight.editor.session import Editor
from footlight.formats.ogre.materials import MaterialDefinition
from footlight.scene import prefabs

from support import faults, write

SCENE, PREFAB = "main.scene.yaml", "part.prefab.yaml"
COMPONENTS = {
    "transform": ["{}", "{position: [1, 2, 3]}", "{scale: 2, position: [4, 0, 0]}"],
    "mesh": ["gone.obj", "{source: gone.obj}", "{color: red}", "{material: Gone}"],
    "light": ["spot", "{range: 2}", "{rnage: 2}"],
    "lihgt": ["spot"],
}


class Document:
    """A random scene file, in which each entity keeps its own style."""

    def __init__(self, chance, extra=None):
        self.chance, self.components = chance, COMPONENTS | (extra or {})
        self.top, self.next_id, self.head = [], 1, 0
        for _ in range(8):
            self.insert()

    def lists(self, entities=None):
        yield (entities := self.top if entities is None else entities)
        for entity in entities:
            yield from self.lists(entity["children"])

    def place(self, entity):
        siblings = self.chance.choice(list(self.lists()))
        siblings.insert(self.chance.randint(0, len(siblings)), entity)

    def take(self):
        siblings = self.chance.choice([each for each in self.lists() if each])
        return siblings.pop(self.chance.randrange(len(siblings)))

    def any(self):
        return self.chance.choice([entity for each in self.lists() for entity in each])

    def insert(self):
        self.next_id += 1
        keys = {"name": self.chance.choice("ab")}
        keys |= {"id": self.next_id} if self.chance.random() < 0.5 else {}
        entity = {"keys": keys, "children": [], "flow": self.chance.random() < 0.4, "notes": 0}
        self.place(entity)
        self.set(entity)

    def set(self, entity=None):
        key = self.chance.choice(list(self.components))
        (entity or self.any())["keys"][key] = self.chance.choice(self.components[key])

    def unset(self):
        self.any()["keys"].pop(self.chance.choice(list(self.components)), None)

    def rename(self):
        self.any()["keys"]["name"] = self.chance.choice("abc")

    def move(self):
        self.place(self.take())

    def delete(self):
        self.take()
        self.insert()

    def comment(self):
        self.any()["notes"] = self.head = self.chance.randrange(3)

    def edit(self):
        edits = self.insert, self.set, self.unset, self.rename, self.move, self.delete, self.comment
        for _ in range(self.chance.randint(1, 2)):
            self.chance.choice(edits)()

    def lines(self, entity, indent):
        yield from [f"{indent}# A note."] * entity["notes"]
        keys = [f"{key}: {value}" for key, value in entity["keys"].items()]
        if entity["flow"] and not entity["children"] and len(keys) < 3:
            yield f"{indent}- {{{', '.join(keys)}}}"
            return
        yield from (f"{indent}{' ' if n else '-'} {key}" for n, key in enumerate(keys))
        yield from [f"{indent}  children:"] * bool(entity["children"])
        for child in entity["children"]:
            yield from self.lines(child, f"{indent}  ")

    def bytes(self):
        lines = [line for entity in self.top for line in self.lines(entity, "")]
        text = "\n" * self.head + "entities:\n" + "\n".join(lines)
        return ("\ufeff" + text.replace("\n", "\r\n") if self.head == 1 else text).encode()


def described(game):
    world = game.scene.world
    rows = world.store.descendants(0)
    data = [prefabs.component_data(world, row) for row in rows]
    return [world.names[row] for row in rows], [len(world.store.children(r)) for r in rows], data


@pytest.mark.parametrize("seed", range(12))
def test_reloading_equals_loading(tmp_path, seed):
    chance = random.Random(seed)
    files = {SCENE: Document(chance, {"prefab": [PREFAB]} if seed % 2 else None)}
    files[PREFAB] = Document(chance)
    if seed % 2:  # Which of a part and an entity of the scene comes first is not defined.
        files[SCENE].components["mesh"] = ["other.obj"]
        files[SCENE].top = [{"keys": {"prefab": PREFAB}, "children": [], "flow": 0, "notes": 0}]
        files[SCENE].place = lambda entity: files[SCENE].top.insert(chance.randrange(3), entity)
    for name, document in files.items():
        (tmp_path / name).write_bytes(document.bytes())
    with fl.Engine(tmp_path / SCENE, on_diagnostic=None) as game:
        for _ in range(12):
            files[name := chance.choice([SCENE, PREFAB if seed % 2 else SCENE])].edit()
            (tmp_path / name).write_bytes(files[name].bytes())
            game.reload()
            with fl.Engine(tmp_path / SCENE, on_diagnostic=None) as fresh:
                assert described(game) == described(fresh)
                assert set(game.diagnostics) == set(fresh.diagnostics)


@pytest.mark.parametrize("seed", range(8))
def test_saving_keeps_the_comments_of_any_file(tmp_path, seed):
    document = Document(chance := random.Random(seed))
    for _ in range(4):
        document.comment()
    (path := tmp_path / SCENE).write_bytes(
        b"# Mine.\n" + document.bytes().removeprefix(b"\xef\xbb\xbf")
    )
    scene, notes = fl.Scene.load(path), path.read_text("utf-8").count("#")
    for _ in range(5):
        one, other = chance.sample(list(scene), 2)
        one.name += "x"
        scene.add(fl.Object(name="New"), other)
        scene.save(path)
        assert (
            prefabs.snapshot(fl.Scene.load(path).world).entities
            == prefabs.snapshot(scene.world).entities
        )
        assert path.read_text("utf-8").count("#") == notes


@pytest.mark.parametrize("seed", range(4))
def test_the_editor_takes_up_an_edit_as_it_would_open_the_file(tmp_path, seed):
    def held(editor):
        ids, tree = list(editor.tree.walk()), editor.tree
        data = [(tree.name(id), tree.components(id), len(tree.children(id))) for id in ids]
        return data, described(editor.editing), set(editor.diagnostics), editor.document.text()

    document, path = Document(random.Random(seed)), tmp_path / SCENE
    path.write_bytes(document.bytes())
    with Editor(path) as editor:
        for _ in range(8):
            before = held(editor)[0]
            document.edit()
            path.write_bytes(document.bytes())
            editor.reload()
            editor.tick()
            with Editor(path) as fresh:
                assert held(editor) == held(fresh)
            if held(editor)[0] != before:
                editor.undo()
                assert held(editor)[0] == before
                editor.redo()


@pytest.mark.parametrize(
    ("file", "material", "text"),
    [
        ("a.mtl", "a.mtl#M", "newmtl M\nKd 1 0 0\nmap_Kd gone.png"),
        (
            "a.material",
            "M",
            "material M { technique { pass {\ntexture_unit {\ntexture gone.png\n}}}}",
        ),
    ],
)
def test_the_fault_of_a_material_follows_its_line(tmp_path, file, material, text):
    write(tmp_path, {SCENE: f"entities: [{{mesh: {{material: '{material}'}}}}]", file: text})
    with fl.Engine(tmp_path / SCENE, on_diagnostic=None) as game:
        game.draw(8, 8)
        [(_, line, code)] = faults(game)
        (tmp_path / file).write_text(f"\n\n{text}")
        game.reload()
        game.draw(8, 8)
        assert faults(game) == [(file, line + 2, code)]


def test_editing_one_material_of_a_script_rebuilds_only_those_that_it_reaches(tmp_path):
    text = """
        sampler S { filtering none }
        material A { technique { pass { diffuse 1 0 0 } } }
        material B : A { receive_shadows off }
        material C { technique { pass { texture_unit { sampler_ref S } } } }
        material D { }
    """
    with fl.Engine(root=write(tmp_path, {"a.material": text})) as game:
        for edited, reached in (
            ((text := text.replace("1 0 0", "0 1 0")), "AB"),
            (
                text.replace("none", "bilinear"),
                "C",
            ),
        ):
            before = {name: game.library.get(MaterialDefinition, name) for name in "ABCD"}
            write(tmp_path, {"a.material": edited})
            game.reload()
            new = [n for n in "ABCD" if game.library.get(MaterialDefinition, n) is not before[n]]
            assert ("".join(new), game.diagnostics) == (reached, [])


def test_a_running_scene_keeps_nothing_for_the_collector_to_walk(tmp_path):
    def walked(count):
        line = "- {{name: n{0}, transform: {{position: [{0}, 0, 0]}}, mesh: {{color: red}}}}\n"
        write(tmp_path, {SCENE: "entities:\n" + "".join(map(line.format, range(count)))})
        with fl.Engine(tmp_path / SCENE):
            gc.collect()
            return len(gc.get_objects())

    few = walked(1)
    # Python 3.14 walks every dict, and the index of names has one for each.
    assert walked(2000) - few < 2000 * (0.1 + gc.is_tracked({1: None}))


def test_the_editor_saves_an_untouched_file_as_it_was(tmp_path):
    (path := tmp_path / SCENE).write_text(text := "format: 1\nentities:\n  - name: a\n", "utf-8")
    with Editor(path) as editor:
        editor.save()
    assert path.read_text("utf-8") == text


def test_only_what_was_edited_is_parsed(tmp_path, monkeypatch):
    text = "entities:\n" + "".join(f"- {{name: n{n}, light: spot}}\n" for n in range(100))
    with fl.Engine(write(tmp_path, {SCENE: text}) / SCENE) as game:
        made, node = [], scene_file.Node
        monkeypatch.setattr(scene_file, "Node", lambda *a: made.append(a[0]) or node(*a))
        write(tmp_path, {SCENE: "# New.\n" + text.replace("n50,", "other,")})
        game.reload()
        assert (set(made), list(game.scene)[50].name) == ({"n50", "other"}, "other")


@pytest.mark.parametrize(
    ("edited", "line", "words"),
    [
        ("- {id: 1}\n- {id: 2}\n- {id: 1, name: a}", 4, "already used on line 2"),
        ("- {id: 1}\n- {id: 2, id: 3}", 3, "given twice"),
        ("- {id: 1}\n- {id: 2, children: 5}", 3, "must be a list"),
        ("- {id: 1}\n- id: 2\n  light:\n    color: #fff", 5, "starts a comment"),
        ("- {id: 1}\n- {id: 2\n", 3, "broken YAML"),
    ],
)
def test_a_broken_edit_is_refused_at_its_line(tmp_path, edited, line, words):
    write(tmp_path, {SCENE: "entities:\n- {id: 1}\n- {id: 2}"})
    with fl.Engine(tmp_path / SCENE, on_diagnostic=None) as game:
        write(tmp_path, {SCENE: f"entities:\n{edited}"})
        game.reload()
        [fault] = game.diagnostics
        assert (fault.line, words in fault.message, len(game.scene)) == (line, True, 2)


def test_an_edit_under_an_anchor_reaches_its_aliases(tmp_path):
    text = "entities:\n- &lamp {light: {range: 1}}\n- {<<: *lamp, name: a}\n"
    with fl.Engine(write(tmp_path, {SCENE: text}) / SCENE) as game:
        write(tmp_path, {SCENE: text.replace("1", "5")})
        game.reload()
        assert [light.range for light in game.scene] == [5, 5]


def test_the_fault_of_a_shared_material_names_a_line_that_has_it(tmp_path):
    mesh = "  mesh: {material: {texture: gone.png}}\n"
    text = f"format: 1\nentities:\n- name: a\n{mesh}- name: b\n{mesh}"
    heard = []
    with fl.Engine(write(tmp_path, {SCENE: text}) / SCENE, on_diagnostic=heard.append) as game:
        mended = text.replace("{texture: gone.png}", "{}", 1)
        for version, line in (text, 4), (mended, 6), (f"#\n#\n{mended}", 8), (text, 4):
            write(tmp_path, {SCENE: version})
            game.reload()
            game.draw(8, 8)
            assert faults(game) == [(SCENE, line, "missing-asset")]
    assert [fault.line for fault in heard] == [4, 6, 4]


def test_a_fault_that_comes_after_an_edit_names_the_present_line(tmp_path):
    files = {SCENE: "entities:\n- scripts: [a.py]\n- mesh: a.obj", "a.obj": "v 0 0 0\nf 1 1 1"}
    with fl.Engine(write(tmp_path, files) / SCENE, on_diagnostic=None) as game:
        write(tmp_path, {SCENE: f"# One.\n# Two.\n{files[SCENE]}"})
        game.reload()
        (tmp_path / "a.obj").unlink()
        game.reload()
        assert sorted(faults(game)) == [(SCENE, 4, "missing-asset"), (SCENE, 5, "missing-asset")]
