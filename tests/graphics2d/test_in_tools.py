"""Sprites, text and tile maps in the editor, in Lua and C++, and in an export."""

import shutil

import numpy as np
import pytest
from pixel_art import noise, png

import footlight as fl
from footlight.editor import commands, sections
from footlight.editor.session import Editor
from footlight.engine.usage import find_usage

from support import write

MAP = """
<map width="2" height="1" tilewidth="16" tileheight="16"><tileset firstgid="1" source="set.tsx"/>
<layer name="A" width="2" height="1"><data encoding="csv">1,2</data></layer>
<objectgroup><object name="Start" x="8" y="24"><properties><property name="to" value="cave"/></properties></object></objectgroup></map>
"""
SCENE = """
entities:
  - {id: 1, name: Level, transform: {}, tilemap: a.tmx, scripts: [%s]}
  - {id: 2, name: Hero, transform: {}, sprite3d: {source: hero.png, columns: 2, animations: {hit: {frames: [1], loop: false}}}}
  - {id: 3, name: Tag, transform: {}, text3d: Hello}
  - {id: 4, transform: {}, camera: {}, camera2d: {target: {entity: 2}, within: {entity: 1}}}
"""
FILES = {
    "a.tmx": MAP,
    "set.tsx": '<tileset tilewidth="16" tileheight="16"><image source="set.png"/></tileset>',
    **dict.fromkeys(("set.png", "hero.png", "unused.png"), png(noise(32, 16))),
    "main.scene.yaml": SCENE % "",
}
LUA = """
local S = {}
function S:init()
  local level, hero = Tilemap(self.scene, 1), Sprite3D(self.scene, 2)
  level:setTile(0, 0, level:getTile(1, 0), "A")
  hero.position = level:cellToWorld(level:worldToCell(level:getObjectPosition(0)).x, 0)
  hero:startAnimation("hit")
  Text3D(self.scene, 3).text = level:getObjectName(0) .. level:getObjectProperty(0, "to")
end
return S
"""
CPP = """
#pragma once
#include "ScriptBase.h"
#include "Sprite3D.h"
#include "Text3D.h"
#include "Tilemap.h"
using namespace doriax;
class Setup : public ScriptBase {
public:
    Setup(Scene* scene, Entity entity) : ScriptBase(scene, entity) {
        Tilemap level(scene, 1);
        Sprite3D hero(scene, 2);
        level.setTile(0, 0, level.getTile(1, 0), "A");
        hero.setPosition(level.cellToWorld(level.worldToCell(level.getObjectPosition(0)).x, 0));
        hero.startAnimation("hit");
        Text3D(scene, 3).setText(level.getObjectName(0) + level.getObjectProperty(0, "to"));
    }
};
"""


@pytest.mark.parametrize("name", ["s.lua", "Setup.h"])
def test_scripts_in_other_languages(name, tmp_path):
    if name == "Setup.h" and not shutil.which("c++"):
        pytest.skip("there is no C++ compiler")
    write(
        tmp_path, {**FILES, name: LUA if name == "s.lua" else CPP, "main.scene.yaml": SCENE % name}
    )
    with fl.Engine(tmp_path) as game:
        game.step(10)
        level, hero, tag = map(game.scene.find, ("Level", "Hero", "Tag"))
        assert game.diagnostics == []
        assert (level.get_tile(0, 0), hero.position, tag.text) == (1, (0.5, -0.5, 0), "Startcave")
        assert hero.finished


@pytest.mark.parametrize(
    ("label", "key"), [("Sprite 3D", "sprite3d"), ("Text 3D", "text3d"), ("Tile Map", "tilemap")]
)
def test_the_editor_creates_changes_undoes_and_saves(label, key, tmp_path):
    with Editor(write(tmp_path, FILES)) as editor:
        [preset] = [entry for entry in commands.presets(editor) if entry[1] == label]
        id = commands.create_preset(editor, *preset, at=(0, 5, 0))
        sections.change(editor, sections.Part(key), "order", 7)
        sections.change(editor, sections.Part(key), "lit", True)
        editor.undo()
        editor.save()
        assert editor.diagnostics == []
    with fl.Engine(tmp_path) as game:
        made = game.scene.by_id(id)
        assert (made.order, made.lit) == (7, False) and made.bounds[1].x > 0


def test_an_export_finds_a_maps_tilesets_and_images(tmp_path):
    with fl.Engine(fl.Scene(), root=write(tmp_path, FILES)) as game:
        used = find_usage(game, [game.library.find("main.scene.yaml")]).files
    assert {file.name for file in used} == FILES.keys() - {"unused.png"}


def test_gizmos_outline_a_map_and_a_cameras_bounds(tmp_path):
    with fl.Engine(write(tmp_path, FILES)) as game:
        for id in 1, 4:
            outline = game.draw_gizmos(game.scene.by_id(id)).lines[0][0]
            assert np.ptp(outline, axis=0).tolist() == [2, 1, 0]
        assert game.scene.find("Hero").bounds == ((-0.5, -0.5, 0), (0.5, 0.5, 0))
