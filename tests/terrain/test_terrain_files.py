"""Terrain in files: reading, saving, reloading, checking, editing, scripting and exporting."""

import io
import json
import struct
import zlib

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from pytest import approx
from saved_games import save_and_load

import footlight as fl
from footlight.cli import footlight
from footlight.editor import commands, sections
from footlight.editor.asset_index import AssetIndex
from footlight.editor.session import Editor
from footlight.export.selection import select
from footlight.scripting.cpp.build import find_compiler
from footlight.terrain.maps import Heightmap

from support import faults, write

SCENE = """
    entities:
      - name: Land
        transform: {}
        terrain:
          heights: %s
          size: [10, 65535, 10]
"""
DEEP = np.array([[1, 258, 30001], [65535, 77, 4097]], np.uint16)


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def deep_png(samples, color_type):
    """Pillow writes 16 bits only for plain grey."""
    others = [np.full_like(samples, 9)] * {0: 0, 4: 1, 2: 2, 6: 3}[color_type]
    rows = b"".join(b"\0" + row.tobytes() for row in np.dstack([samples, *others]).astype(">u2"))
    header = struct.pack(">2I5B", *samples.shape[::-1], 16, color_type, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def png(pixels):
    Image.fromarray(np.uint8(pixels)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


FILES = {
    **{f"type{n}.png": deep_png(DEEP, n) for n in (0, 2, 4, 6)},
    "whole.npy": npy(DEEP.astype(">u2")),
    "floats.npy": npy(np.asfortranarray(DEEP / 65535)),
}


@pytest.mark.parametrize("name", FILES)
def test_files_keep_their_precision(start, tmp_path, name):
    write(tmp_path, {name: FILES[name], "main.scene.yaml": SCENE % name})
    land = start().scene.find("Land")
    assert land.height_at([-5, 0, 5], [[-5], [5]]) == approx(DEEP, abs=0.01)


def test_a_file_is_read_before_the_scene_runs(tmp_path):
    program = write(tmp_path, {"art/h.png": png([[51, 51], [51, 51]])}) / "game.py"
    code = "found = fl.Terrain(name, size=(1, 10, 1)).height_at(0, 0)"
    exec(compile(code, str(program), "exec"), names := {"fl": fl, "name": "h.png"})
    assert names["found"] == approx(2)
    with pytest.raises(ValueError, match=r"game\.py:1.*nowhere\.png"):
        exec(compile(code, str(program), "exec"), {"fl": fl, "name": "nowhere.png"})


@pytest.mark.parametrize(
    ("heights", "content", "fault", "words"),
    [
        ("h.npy", npy([[0, 0], [0, np.nan]]), ("h.npy", "bad-value"), "nan at row 1, column 1"),
        ("h.npy", npy(np.ones((9, 9)))[:-8], ("h.npy", "bad-value"), "cut short"),
        ("h.npy", npy([[{}, 1], [2, 3]]), ("h.npy", "bad-value"), "heights"),
        ("h.npy", b"", ("h.npy", "bad-value"), "heights"),
        ("h.png", FILES["type2.png"][:45], ("h.png", "truncated"), "damaged"),
        ("[[0, 1], [.nan, 1]]", None, ("main.scene.yaml:5", "bad-value"), "nan at row 1, column 0"),
        ("[[0, 1], [1]]", None, ("main.scene.yaml:5", "bad-value"), "differ in length"),
        ("h.npy", npy([[0, 1e30], [0, 0]]), ("h.npy", "bad-value"), "1e+30 at row 0, column 1"),
        ("h.npy", npy([[0, 0], [-3.4e38, 0]]), ("h.npy", "bad-value"), "row 1, column 0"),
        ("data:AAAA", None, ("main.scene.yaml:5", "bad-value"), "damaged"),
        ("lost.png", None, ("main.scene.yaml:5", "missing-asset"), "lost.png"),
    ],
    ids=range(11),
)
def test_bad_heights_are_located_and_the_game_goes_on(
    start, tmp_path, heights, content, fault, words
):
    write(tmp_path, {"main.scene.yaml": SCENE % heights})
    write(tmp_path, {} if content is None else {heights: content})
    game = start()
    game.step()
    [found] = game.diagnostics
    assert (str(found.where), found.code) == fault and words in found.message
    checked = CliRunner().invoke(footlight, ["check", str(tmp_path), "--json"])
    assert fault[1] in [each["code"] for each in json.loads(checked.stdout)["diagnostics"]]
    game.scene.save("copy.scene.yaml")
    assert heights in (tmp_path / "copy.scene.yaml").read_text("utf-8")


def test_a_misspelt_layer_is_reported_until_it_is_mended(start, tmp_path):
    text = SCENE % "builtin:flat" + "          scatter:\n            - {layer: gras}\n"
    write(tmp_path, {"main.scene.yaml": text})
    checked = CliRunner().invoke(footlight, ["check", str(tmp_path)])
    assert "main.scene.yaml:8" in checked.output and "'grass'" in checked.output
    game = start()
    assert faults(game) == [("main.scene.yaml", 8, "unknown-value")]
    write(tmp_path, {"main.scene.yaml": text.replace("gras", "grass")})
    game.reload()
    assert not game.diagnostics and len(game.scene.find("Land").scattered(0, 0, 0, 5))


@pytest.mark.parametrize(("side", "files"), [(9, 0), (200, 1)])
def test_an_array_is_saved_exactly_and_the_scene_stays_small(start, tmp_path, bumps, side, files):
    scene, layers = fl.Scene(), [fl.TerrainLayer("a"), fl.TerrainLayer("b", "red", height=(90, 99))]
    land = scene.add(fl.Terrain(bumps(side, side), name="Land", layers=layers))
    land.scatter = [fl.Scatter(layer="b", density=0.1)]
    land.paint(20, 20, 9, "b")
    for _ in range(2):
        scene.save(tmp_path / "main.scene.yaml")
    assert (tmp_path / "main.scene.yaml").stat().st_size < 12_000
    assert len(list(tmp_path.glob("*.npy"))) == files
    game = start()
    loaded = game.scene.find("Land")
    assert np.array_equal(loaded.get_heights(), land.get_heights()) and not game.diagnostics
    assert (loaded.layers, loaded.scatter) == (land.layers, land.scatter)
    assert loaded.layer_at(20, 20) == "b"


@pytest.mark.parametrize("slot", [False, True])
def test_a_saved_game_and_a_duplicate_keep_the_edits(start, bumps, slot):
    game = start(land := fl.Terrain(bumps(70, 70), name="Land"))
    land.sculpt(3, 4, 20, 5)
    land.paint(3, 4, 9, "sand")
    wanted, twin = land.get_heights().copy(), land.duplicate()
    assert np.array_equal(twin.get_heights(), wanted)
    twin.sculpt(3, 4, 20, 5)
    twin.destroy()
    if slot:
        game.scene.save_game("one")
        land.sculpt(-50, 0, 20, 5)
        game.scene.load_game("one")
        game.step()
    land = (game.scene if slot else save_and_load(game)).find("Land")
    assert np.array_equal(land.get_heights(), wanted) and land.layer_at(3, 4) == "sand"
    assert game.scene.raycast((3, 99, 4), (0, -1, 0)).point.y == approx(land.height_at(3, 4))


def test_a_heightmap_reloads_under_its_edits_and_outlasts_a_bad_version(start, tmp_path):
    write(tmp_path, {"h.npy": npy(np.zeros((11, 11))), "main.scene.yaml": SCENE % "h.npy"})
    game = start()
    (land := game.scene.find("Land")).sculpt(0, 0, 2, 3)
    for height, errors in (2 / 65535, 0), (np.nan, 1):
        write(tmp_path, {"h.npy": npy(np.full((11, 11), height))})
        game.reload()
        assert land.height_at([0, 4], 0) == approx([5, 2]) and len(game.diagnostics) == errors
        assert game.scene.raycast((4, 9, 0), (0, -1, 0)).point.y == approx(2)


def test_the_editor_creates_edits_and_undoes(tmp_path):
    files = {"h.png": png([[255, 255], [255, 255]]), "g.npy": npy(DEEP)}
    write(tmp_path, {"footlight.toml": "", "main.scene.yaml": "entities: []", **files})
    with Editor(tmp_path) as editor:
        [preset] = [each for each in commands.presets(editor) if each[1] == "Terrain"]
        id = commands.create_preset(editor, *preset, at=(0, 0, 0))

        def top():
            return max(line[0][..., 1].max() for line in editor.gizmos(id).lines)

        sections.change(editor, sections.Part("terrain"), "heights", "h.png")
        assert top() == 30
        editor.undo()
        assert top() == 0 and not editor.diagnostics
        (index := AssetIndex(editor.engine)).scan(99)
        assert {*files, "builtin:hills"} <= {*index.names(Heightmap)}
        index.close()


def test_an_export_takes_its_files_even_if_git_ignores_them(start, tmp_path):
    files = {".gitignore": "*.npy", "h.npy": npy(DEEP), "draft.npy": npy(DEEP)}
    write(tmp_path, {"main.scene.yaml": SCENE % "h.npy", **files})
    names = {file.name for file in select(start(), None, (), ()).files}
    assert "h.npy" in names and "draft.npy" not in names


LUA = """
    local S = {}
    function S:init()
        local land = Terrain(self.scene)
        land:setHeightMap("h.png")
        land:setBlendMap("blend.png")
        land:setTextureDetailGreen("h.png")
        land.textureDetailTiles, land.levels = 10, 4
        land.size, land.maxHeight = 50, 10
        land:sculpt(25, 25, 5, 3)
        print(land:getHeightAt(25, 25), land:getLayerAt(-25, 0), land.textureDetailTiles)
    end
    return S
"""
CPP = """
    #include "ScriptBase.h"
    #include "Terrain.h"
    #include <cstdio>
    class Maker : public doriax::ScriptBase {
    public:
        Maker(doriax::Scene* scene, doriax::Entity entity) : ScriptBase(scene, entity), land(scene) {
            land.setHeightMap("h.png");
            land.setBlendMap("blend.png");
            land.setSize(50);
            land.setMaxHeight(10);
            land.setTextureDetailTiles(10);
            land.sculpt(25, 25, 5, 3);
            std::printf("%.1f %s %d\\n", land.getHeightAt(25, 25), land.getLayerAt(-25, 0).c_str(),
                        land.getTextureDetailTiles());
            std::fflush(stdout);
        }
        doriax::Terrain land;
    };
"""


@pytest.mark.parametrize("language", ["lua", "cpp"])
def test_scripts_make_one_by_doriaxs_names(start, tmp_path, capfd, language):
    if language == "cpp" and not find_compiler():
        pytest.skip("no C++ compiler")
    name, text = ("s.lua", LUA) if language == "lua" else ("Maker.h", CPP)
    entry = name if language == "lua" else "{path: Maker.h, class: Maker}"
    maps = {"h.png": png([[51, 51]] * 2), "blend.png": png([[(0, 255, 0), (0, 0, 0)]] * 2)}
    write(tmp_path, {name: text, "main.scene.yaml": f"entities: [{{scripts: [{entry}]}}]", **maps})
    assert not start().diagnostics
    height, *others = capfd.readouterr().out.split()
    assert (float(height), others) == (approx(5), ["green", "10"])


ISLAND = """
    import footlight as fl

    class Island(fl.Terrain):
        def on_start(self):
            self.spare = [fl.Scatter("builtin:rock", 0.5), fl.TerrainLayer("mud", "brown")]

        def on_update(self, dt):
            self.sculpt(0, 0, 3, 1)
            print(round(self.height_at(0, 0)), self.spare[0].density)
"""


def test_a_script_of_its_own_is_saved(start, tmp_path, capsys):
    scene = SCENE % "builtin:flat" + "        scripts: [island.py]"
    write(tmp_path, {"island.py": ISLAND, "main.scene.yaml": scene})
    (game := start()).step()
    save_and_load(game)
    game.step()
    assert capsys.readouterr().out == "1 0.5\n2 0.5\n"


def test_a_prefabs_terrain_keeps_its_own_edits_in_a_saved_game(start, tmp_path):
    (part := fl.Scene()).add(fl.Terrain(np.zeros((99, 99)), name="Land")).sculpt(-60, 0, 9, 1, 1)
    part.save(tmp_path / "land.prefab.yaml")
    write(tmp_path, {"main.scene.yaml": "entities: [{transform: {}, prefab: land.prefab.yaml}]"})
    (game := start()).scene.find("Land").sculpt(60, 0, 9, 2, 1)
    land = save_and_load(game).find("Land")
    assert land.height_at([-60, 0, 60], 0) == approx([1, 0, 2])
    land.sculpted = {}
    assert not save_and_load(game).find("Land").get_heights().any()
