"""Definitions, references and renaming, across files and formats."""

import json
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from lsp_client import covered, edited, png
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from footlight.cli import footlight

DOT = png()
FILES = {
    "art/rock.png": DOT,
    "base.material": "\ufeff// Rock\r\nmaterial Rock { technique { pass { texture_unit { texture rock.png } } } }\r\n",
    "more.material": 'import Rock from "base.material"\nmaterial Wet : Rock {}\nmaterial Rocky :\n Rock { set $m Rock }\n',
    "dust.particle": "particle_system Rock { material Rock }\n",
    "level.scene.yaml": """
        entities:
          - {name: Rock, id: 4, mesh: {material: Rock}}
          - {name: 🎭, mesh: {source: "shapes.cslib#ball", material: {texture: art/rock.png}}}
          - {follow: {target: {entity: 4}}, scripts: [{path: door.py, class: Door, properties: {speed: 1}}]}
    """,
    "shapes.cslib": '<library><meshfact name="ball"><plugin>genmeshfact</plugin><params><sphere/><material>Rock</material></params></meshfact></library>',
    "sky.material.xml": '<Material><Sampler name="a" map="art/rock.png"/></Material>',
    "door.py": "import footlight as fl\n\nclass Door(fl.Object):\n    speed: float = 2\n\nfl.Mesh(material='Rock')\n",
}


def places(locations):
    """Return each as the name of its file, its line from 1, and its text."""
    paths = [Path(to_fs_path(each.uri)) for each in locations]
    texts = [path.read_bytes().decode("utf-8-sig", "replace") for path in paths]
    return sorted(
        (path.name, each.range.start.line + 1, covered(text, each.range))
        for each, path, text in zip(locations, paths, texts, strict=True)
    )


def apply(edit):
    for change in edit.document_changes:
        if isinstance(change, types.RenameFile):
            Path(to_fs_path(change.old_uri)).rename(to_fs_path(change.new_uri))
        else:
            path = Path(to_fs_path(change.text_document.uri))
            path.write_bytes(edited(path.read_bytes().decode("utf-8-sig"), change.edits).encode())


def checked(folder):
    return json.loads(CliRunner().invoke(footlight, ["check", str(folder), "--json"]).stdout)[
        "diagnostics"
    ]


def test_go_to_definition(project):
    scene = project(FILES)("level.scene.yaml")
    for place, wanted in {
        "material: R|ock": ("base.material", 2, "Rock"),
        "art/r|ock": ("rock.png", 1, ""),
        "sha|pes.cslib": ("shapes.cslib", 1, ""),
        "#ba|ll": ("shapes.cslib", 1, "ball"),
        "entity: |4": ("level.scene.yaml", 2, "4"),
        "class: D|oor": ("door.py", 3, ""),
        "spe|ed": ("door.py", 4, ""),
    }.items():
        assert places(scene.at("definition", place)) == [wanted]
    assert not scene.at("definition", "name: R|ock")


def test_a_material_is_found_and_renamed_in_every_format_but_its_namesakes_are_not(project):
    scene = project(FILES)("level.scene.yaml")
    assert [place[:2] for place in places(scene.references("material: R|ock"))] == [
        ("base.material", 2),
        ("door.py", 6),
        ("dust.particle", 1),
        ("level.scene.yaml", 2),
        ("more.material", 1),
        ("more.material", 2),
        *[("more.material", 4)] * 2,
        ("shapes.cslib", 1),
    ]
    assert len(scene.references("material: R|ock", declarations=False)) == 8
    folder = scene.path.parent
    before = checked(folder)
    apply(scene.at("rename", "material: R|ock", new_name="Stones/Granite"))
    assert checked(folder) == before
    assert (folder / "dust.particle").read_text(
        "utf-8"
    ) == "particle_system Rock { material Stones/Granite }\n"
    assert "{name: Rock, id: 4, mesh: {material: Stones/Granite}}" in scene.path.read_text("utf-8")


def test_a_file_is_renamed_with_the_paths_to_it(project):
    mtl = "newmtl a\nmap_Kd -s 2 2 2 rock.png\n"
    scene = project({**FILES, "art/a.mtl": mtl, "a.py": 'a = "rock.png"\nb = f"art/{a}.png"\n'})(
        "level.scene.yaml"
    )
    assert covered(scene.text, scene.at("prepareRename", "a|rt/rock")) == "rock.png"
    folder = scene.path.parent
    before = checked(folder)
    apply(scene.at("rename", "a|rt/rock", new_name="stone.png"))
    assert checked(folder) == before and (folder / "art/stone.png").read_bytes() == DOT
    assert (folder / "art/a.mtl").read_text("utf-8") == mtl.replace("rock", "stone")
    assert (folder / "a.py").read_text("utf-8").startswith('a = "stone.png"')
    assert 'map="art/stone.png"' in (folder / "sky.material.xml").read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "name", "text", "written"),
    [
        ("é.png", "a.material.json", '{"samplers": [{"name": "a", "map": "art/@"}]}', r"\u00e9.png"),
        ("a&b.png", "a.material.xml", '<Material><Sampler name="a" map="art/@"/></Material>', "a&amp;b.png"),
        ("a#1.png", "a.prefab.yaml", "entities: [{picture: '@'}]", "a#1.png"),
        ("a.png", "data/levels.json", '{"bare": "@", "beside": "../art/@"}', "a.png"),
    ],
)  # fmt: skip
def test_a_file_is_renamed_however_it_is_written(project, old, name, text, written):
    files = {f"art/{old}": DOT, "other/b.png": DOT, name: text.replace("@", written)}
    scene = project(files)("main.scene.yaml", f"entities: [{{picture: 'art/{old}'}}]")
    new = "b.png" if "art/@" in text and "bare" not in text else "c.png"
    edit = scene.at("rename", "a|rt/", new_name=new)
    changes = {
        Path(to_fs_path(c.text_document.uri)).name: c.edits for c in edit.document_changes[:-1]
    }
    assert edited(files[name], changes[Path(name).name]) == text.replace("@", new)


def test_a_material_may_have_a_number_sign_in_its_name(project):
    scene = "entities: [{mesh: {material: 'Material#25'}}]"
    files = {"a.material": "material Material#25 {}", "main.scene.yaml": scene}
    document = project(files)("a.material")
    apply(document.at("rename", "Mat|erial#", new_name="Stone"))
    renamed = document.path.with_name("main.scene.yaml").read_text("utf-8")
    assert renamed == scene.replace("Material#25", "Stone")


def test_an_import_or_a_variable_does_not_follow_a_namesake_of_another_kind(project):
    more = 'import Rock from "dust.particle"\nparticle_system More : Rock {}'
    open = project(FILES | {"more.particle": more})
    wanted = [("dust.particle", 1, "Rock"), *(("more.particle", n, "Rock") for n in (1, 2))]
    assert places(open("dust.particle").references("system R|ock")) == wanted
    assert places(open("more.particle").references("import R|ock")) == wanted


def test_in_a_mod_an_override_keeps_the_path_that_it_replaces(project):
    overrides = {"stonehearth/data/horde/states/a.state": "file(states/a.state)"}
    open = project(
        {
            "manifest.json": json.dumps({"info": {"namespace": "mine"}, "overrides": overrides}),
            "states/a.state": "",
            "own.material.json": '{"surface": {"state": "/mine/states/a.state"}}',
            "game.material.json": '{"surface": {"state": "/stonehearth/data/horde/states/a.state"}}',
        }
    )
    own = open("own.material.json")
    assert len(own.references("a.st|ate")) == 3
    apply(own.at("rename", "a.st|ate", new_name="b.state"))
    folder = own.path.parent
    assert checked(folder) == [] and "a.state" in (folder / "game.material.json").read_text("utf-8")
    assert "file(states/b.state)" in (folder / "manifest.json").read_text("utf-8")


def test_a_local_name_is_renamed_only_in_its_file(project):
    text = '<Pipeline><Setup><RenderTarget id="a"/></Setup><CommandQueue><Stage id="a"><Copy sourceRT="a"/>'
    document = project({"other.pipeline.xml": text})("a.pipeline.xml", text)
    (change,) = document.at("rename", 'RT="|a', new_name="b").document_changes
    assert edited(text, change.edits) == text.replace('t id="a', 't id="b').replace('T="a', 'T="b')


@pytest.mark.parametrize(
    ("files", "place", "new", "reason"),
    [
        ({}, "material: R|ock", "Wet", "more.material defines 'Wet' already"),
        ({}, "material: R|ock", 'a", b: {', "not valid"),
        ({"a.mesh": b"\x00\x10Rock\n"}, "material: R|ock", "B", "a.mesh names it too"),
        ({"art/B.png": DOT}, "r|ock.png", "b.png", "exists already"),
        ({}, "r|ock.png", "up/b.png", "same folder"),
        ({"a.py": "name = f'art/ro{n}.png'"}, "r|ock.png", "b.png", "a.py names it as"),
        ({"a.fbx": b"\0\0\0art/rock.png\0"}, "r|ock.png", "b.png", "a.fbx names it as"),
        ({}, "entity: |4", "5", "only files"),
        ({}, "material: R|ock", "null", "no value"),
        ({}, "r|ock.png", "stone", r"keep \.png"),
        ({"b/b.png": DOT}, "r|ock.png", "b.png", "base.material:2.* from b/b.png"),
        (
            {"a.prefab.yaml": 'entities: [{picture: "r\\x6fck.png"}] # rock.png'},
            "r|ock.png",
            "b.png",
            "escapes",
        ),
    ],
)
def test_a_rename_that_would_break_something_is_refused(project, files, place, new, reason):
    with pytest.raises(JsonRpcException, match=reason):
        project(FILES | files)("level.scene.yaml").at("rename", place, new_name=new)


def test_a_name_that_a_zip_uses_is_not_renamed(project, server):
    scene = project(FILES)("level.scene.yaml")
    with zipfile.ZipFile(pack := scene.path.parent / "pack.zip", "w") as archive:
        archive.writestr("b.particle", "particle_system B { material Rock }")
    server.changed_on_disk(pack)
    with pytest.raises(JsonRpcException, match="is in a zip"):
        scene.at("rename", "material: R|ock", new_name="B")
