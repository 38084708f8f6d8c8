import copy
import json
import random
import shutil

import pytest
from click.testing import CliRunner
from doriax_files import RED, box2d, entity, layout, quad, script, submesh, texture

from footlight.cli import footlight
from footlight.core import command_lines
from footlight.core.diagnostics import ContentError

from support import needs_symlinks


def run(*words):
    return CliRunner().invoke(footlight, list(map(str, words)), catch_exceptions=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def line_of(doriax, fault):
    return (doriax.root / fault.file).read_text("utf-8").splitlines()[fault.line - 1]


def sampler(doriax):
    """Most kinds of component, once."""
    doriax.picture("a.png", [[RED] * 4] * 3, 2)
    doriax.write("S.lua", "return {}")
    flat, image = {"submeshes": [submesh("a.png", textureRect=[0, 0, 1, 1])]}, texture("a.png")
    rects = [{"name": "a", "rect": [0, 0, 2, 2]}]
    tiles = {"tilesRect": rects, "tiles": [{"position": [0, 0], "width": 4, "height": 4}]}
    solid = {"type": "dynamic", "shapes": [{"type": "capsule", "radius": 1, "density": 2}]}
    timed = {"timedaction": {"duration": 1}, "scaleaction": {"endScale": [2, 2, 2]}}
    emitter = {"rate": 3, "lifeInitializer": {"minLife": 1}, "sizeModifier": {"toTime": 1}}
    override = {"bundleOverrides": [{"registryEntity": 1, "components": {"light": {"range": 3}}}]}
    doriax.bundle("b.bundle", entity(1, "Part", light={"type": "spot", "intensity": 2}))
    doriax.scene(
        entity(1, "Wall", mesh=quad(submesh("a.png")), body3d=solid),
        entity(2, "Eye", camera={"yfov": 1}, script=script("S.lua", a=(9, 1, 2), b=(5, [1, 2, 3]))),
        entity(3, "Sky", None, sky={"texture": image}, fog={"density": 0.1}),
        entity(4, "Hero", mesh=flat, sprite={"width": 4, "height": 4, "framesRect": rects}),
        entity(5, "Map", mesh=flat, tilemap=tiles, body2d={"shapes": [box2d(0, 0, 4, 4)]}),
        entity(6, "Use", extra=override, bundle={"path": "b.bundle"}),
        entity(7, "Grow", None, action={"target": 1}, **timed),
        entity(8, "Smoke", None, action={"target": 1}, particles=emitter),
        entity(9, "Land", terrain={"heightMap": image, "terrainSize": 9, "maxHeight": 1}),
        childScenes=[2],
        mainCamera=2,
    )
    label = entity(2, "Label", uilayout=layout(9, 9), text={"text": "No", "fontSize": 9})
    parts = {"uilayout": layout(9, 9, (0, 1)), "image": {}, "button": {"label": 2}}
    doriax.scene(entity(1, "Button", children=[label], **parts), name="HUD", kind="scene_ui")
    doriax.save()


def test_the_result_passes_check_and_the_original_is_untouched(doriax):
    sampler(doriax)
    before = contents(doriax.root)
    doriax.output.mkdir()
    result = run("import", doriax.root, "-o", doriax.output, "--json")
    assert result.exit_code == 0 and json.loads(result.stdout)["diagnostics"] == []
    assert "b.prefab.yaml" in json.loads(result.stdout)["files"] and contents(doriax.root) == before
    checked = run("check", "--strict", doriax.output)
    assert checked.exit_code == 0, checked.output


def test_nothing_is_replaced(doriax):
    sampler(doriax)
    assert run("import", doriax.root, "-o", doriax.output).exit_code == 0
    before = contents(doriax.root.parent)
    for folder, cause in (doriax.output, "not empty"), (doriax.root / "new", "inside the original"):
        result = run("import", doriax.root, "-o", folder)
        assert result.exit_code == 2 and cause in result.stderr
    assert contents(doriax.root.parent) == before


def test_a_folder_that_is_no_project_makes_nothing(doriax):
    doriax.write("notes.txt", "")
    with pytest.raises(ContentError, match=r"has no project\.yaml"):
        run("import", doriax.root, "-o", doriax.output)
    assert not doriax.output.exists()


def test_files_as_windows_saves_them_give_the_same_project(doriax):
    sampler(doriax)
    doriax.convert()
    clean = contents(doriax.output)
    shutil.rmtree(doriax.output)
    for name in doriax.documents:
        text = (doriax.root / name).read_text("utf-8").replace("a.png", ".\\A.PNG")
        (doriax.root / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert doriax.convert(save=False) == [] and contents(doriax.output) == clean


@needs_symlinks
def test_no_path_or_link_leads_out(doriax, tmp_path):
    (private := tmp_path / "private.png").write_text("private")
    paths = "../../private.png", str(private), "link.png"
    doriax.scene(*(entity(n, "A", mesh=quad(submesh(path))) for n, path in enumerate(paths, 1)))
    doriax.documents["Main.scene"]["name"] = "../../escaped"
    doriax.write("assets/keep.txt", "")
    (doriax.root / "assets/link.png").symlink_to(private)
    (doriax.root / "up").symlink_to(tmp_path, target_is_directory=True)
    codes = sorted(fault.code for fault in doriax.convert())
    assert codes == ["missing-asset", "not-imported", *["outside-location"] * 4]
    assert not any(b"private" in data for data in contents(doriax.output).values())
    assert {path.name for path in tmp_path.iterdir()} == {"private.png", "original", "new"}


def test_a_scene_is_no_texture(doriax):
    doriax.scene(entity(1, "A", mesh={"submeshes": [submesh("Main.scene")]}, sprite={}))
    assert [fault.code for fault in doriax.convert()] == ["wrong-kind"]


def test_what_is_lost_is_reported_at_its_line(doriax):
    doriax.write("S.lua", "-- Engine.unknown\nEngine.setCanvasSize(1, 1)\nreturn {}")
    doriax.bundle("loop.bundle", entity(1, "Again", bundle={"path": "loop.bundle"}))
    doriax.scene(
        entity(
            1,
            "A",
            mirror={"on": True},
            light={"type": "spot", "range": "far"},
            sound={"volume": 99},
        ),
        entity(2, "B", camera={"renderToTexture": True}, script=script("S.lua", to=(9, 77))),
    )
    doriax.scene(name="Broken")
    doriax.save()
    doriax.write("Broken.scene", "id: 2\nentities: [")
    faults = doriax.convert(save=False)
    assert all(fault.fix for fault in faults) and (doriax.output / "Main.scene.yaml").exists()
    expected = {
        "mirror": "not-imported",
        "range: far": "bad-value",
        "type: Entity": "not-imported",
        "renderToTexture": "not-imported",
        "value: 77": "not-imported",
        "setCanvasSize": "not-imported",
        "entities: [": "syntax",
    }
    for text, code in expected.items():
        assert any(text in line_of(doriax, f) and f.code == code for f in faults), text
    assert len(faults) == len(expected) + 1 and "cycle" in {fault.code for fault in faults}


JUNK = [None, -1, 0, 1, 2, 0.5, 1e11, 1e300, float("nan"), True, "", "x: y\n", "b.bundle", "S.lua"]
JUNK += [[], {}, [0, 0], [0, 0, 0], [0, 0, 0, 0], [[1]], [{}], {"path": "a.png"}, "../x"]


def places(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(value, dict | list):
            yield from places(value)


def damage(doriax, whole, seed):
    chance, doriax.documents = random.Random(seed), json.loads(json.dumps(whole))
    found = [place for data in doriax.documents.values() for place in places(data)]
    for owner, key in chance.sample(found, 12):
        owner[key] = copy.deepcopy(chance.choice(JUNK))


def test_damaged_files_give_located_faults_and_a_readable_project(doriax):
    sampler(doriax)
    whole = doriax.documents
    for seed in range(25):
        damage(doriax, whole, seed)
        shutil.rmtree(doriax.output, ignore_errors=True)
        faults = doriax.convert()
        assert all(f.file in whole and f.line and f.fix for f in faults), seed
        if seed % 5 == 0:
            found = json.loads(run("check", "--json", doriax.output).stdout)
            errors = [f for f in found["diagnostics"] if f["severity"] == "error"]
            assert not {"internal", "syntax", "bad-value"} & {f["code"] for f in errors}


def test_the_next_commands_are_quoted_for_cmd_on_windows(doriax, tmp_path, monkeypatch):
    sampler(doriax)
    monkeypatch.setattr(command_lines, "WINDOWS", True)
    output = tmp_path / "my game"
    assert f'footlight run "{output}"' in run("import", doriax.root, "-o", output).stdout
