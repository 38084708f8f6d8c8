"""Maps from Tiled's XML and JSON."""

import base64
import gzip
import json
import zlib

import numpy as np
import pytest
from pixel_art import noise, png, shot, stage
from saved_games import save_and_load

import footlight as fl

from support import faults, write

ATLAS = noise(11, 11)
H, V, D, HEXAGONAL = 1 << 31, 1 << 30, 1 << 29, 1 << 28
GIDS = [1, 2 | H, 0, 4 | D | V | HEXAGONAL]
CUT = 'tilewidth="4" tileheight="4" margin="1" spacing="1"'
TILESET = '<tileset firstgid="1" source="../art/set.tsx"/>'


def tile(id):
    return ATLAS[1 + id // 2 * 5 :, 1 + id % 2 * 5 :][:4, :4]


WANTED = np.vstack(
    [np.hstack([tile(0), tile(1)[:, ::-1]]), np.hstack([tile(0) * 0, np.rot90(tile(3))])]
)


def tmx(*lines, attributes='width="2" height="2"', tileset=TILESET):
    """The given lines are the file's from the third on."""
    return "\n".join(
        [f'<map tilewidth="4" tileheight="4" {attributes}>', tileset, *lines, "</map>"]
    )


def layer(gids=GIDS, attributes='name="Ground"', inside=""):
    data = ",".join(map(str, gids))
    return f'<layer width="2" height="2" {attributes}>{inside}<data encoding="csv">{data}</data></layer>'


def flag(name, value="true", type="bool"):
    return f'<properties><property name="{name}" type="{type}" value="{value}"/></properties>'


def packed(compress):
    return base64.b64encode(compress(np.array(GIDS, "<u4").tobytes())).decode()


@pytest.fixture
def start(tmp_path):
    games = []

    def start(text, name="maps/a.tmx", tiles="", files=(), at=(1, -1), **fields):
        tileset = f'<tileset {CUT}>\n<image source="set.png"/>\n{tiles}</tileset>'
        write(
            tmp_path, {"art/set.png": png(ATLAS), "art/set.tsx": tileset, name: text, **dict(files)}
        )
        level = fl.TileMap(name, name="Level", pixels_per_unit=4, **fields)
        games.append(fl.Engine(stage(level, height=8, at=at), root=tmp_path))
        return games[-1], level

    yield start
    for game in games:
        game.close()


@pytest.mark.parametrize(
    "data",
    [
        f'<data encoding="csv">\n{GIDS[0]},{GIDS[1]},\n{GIDS[2]},{GIDS[3]}\n</data>',
        f'<data encoding="base64">\n  {packed(bytes)}\n</data>',
        f'<data encoding="base64" compression="zlib">{packed(zlib.compress)}</data>',
        f'<data encoding="base64" compression="gzip">{packed(gzip.compress)}</data>',
        "<data>" + "".join(f'<tile gid="{n}"/>' if n else "<tile/>" for n in GIDS) + "</data>",
    ],
    ids=["csv", "base64", "zlib", "gzip", "xml"],
)
def test_every_encoding_gives_the_same_picture(start, data):
    game, _ = start(tmx(f'<layer name="A" width="2" height="2">{data}</layer>'))
    assert np.array_equal(shot(game, 8), WANTED) and faults(game) == []


@pytest.mark.parametrize("name", ["maps/a.tmj", "maps/a.json"])
def test_an_infinite_json_map_may_lie_anywhere_and_keeps_its_edits(start, name):
    chunks = [
        {"x": -34, "y": -2, "width": 2, "height": 2, "data": GIDS},
        {"x": 6, "y": 0, "width": 1, "height": 1, "data": [3]},
    ]
    tileset = {"image": "set.png", "tilewidth": 4, "tileheight": 4, "margin": 1, "spacing": 1}
    level = {"tilewidth": 4, "tileheight": 4, "infinite": True, "width": 9, "height": 9}
    level["tilesets"] = [{"firstgid": 1, "source": "../art/set.tsj"}]
    level["layers"] = [{"type": "tilelayer", "name": "A {", "chunks": chunks}]
    files = {"art/set.tsj": json.dumps(tileset)}
    game, level = start(json.dumps(level), name, files=files, at=(-33, 1), solid=True)
    assert np.array_equal(shot(game, 8), WANTED) and level.area == (-34, -2, 41, 3)
    level.set_tile(-34, -1, 2)
    level = save_and_load(game).find("Level")
    assert level.find_tiles(2) == [(-34, -1), (6, 0)]
    assert game.scene.raycast((-33.5, -5), (0, 1)).point.y == pytest.approx(0, abs=0.01)


def test_layers_groups_and_tilesets_combine(start):
    tall = noise(4, 8, 1)
    tall[:, :2] = 255, 0, 255
    second = '<tileset firstgid="9"><tile id="5"><image source="tall.png" trans="ff00ff"/></tile></tileset>'
    text = tmx(
        layer([1, 1, 1, 1]),
        f'<group offsetx="3" tintcolor="#00ff00">{layer([0, 0, 14, 0], """name="Ground" offsetx="1" """)}</group>',
        f'<group visible="0">{layer([2] * 4, """name="Hidden" """)}</group>',
        tileset=TILESET + second,
    )
    game, level = start(text, files={"maps/tall.png": png(tall)})
    wanted = np.tile(tile(0), (2, 2, 1))
    wanted[:, 6:] = tall[:, 2:] * (0, 1, 0)
    assert np.array_equal(shot(game, 8), wanted)
    assert (
        level.layers == ["Ground", "Ground 2", "Hidden"] and level.get_tile(0, 1, "Ground 2") == 13
    )


def test_an_image_layer_repeats_and_scrolls_by_its_parallax(start):
    text = tmx('<imagelayer repeatx="1" parallaxx="0.5"><image source="b.png"/></imagelayer>')
    game, _ = start(text, files={"maps/b.png": png(back := noise(4, 8))}, at=(100.5, -1))
    assert np.array_equal(shot(game, 8), np.tile(np.roll(back, -1, axis=1), (1, 2, 1)))


def test_frames_last_for_their_own_durations(start):
    frames = '<frame tileid="2" duration="100"/><frame tileid="3" duration="300"/>'
    game, _ = start(tmx(layer()), tiles=f'<tile id="0"><animation>{frames}</animation></tile>')
    for seconds, id in (0.05, 2), (0.05, 3), (0.15, 3), (0.14, 3), (0.02, 2):
        game.advance(seconds)
        assert np.array_equal(shot(game, 8)[:4, :4], tile(id))


def test_shapes_are_flipped_with_their_tiles_and_may_be_concave(start):
    notch = '<object x="0" y="0"><polygon points="0,0 1,0 1,3 3,3 3,2 4,2 4,4 0,4"/></object>'
    ledge = f'<object x="0" y="1" width="4" height="1">{flag("one_way")}</object>'
    tiles = "".join(
        f'<tile id="{n}"><objectgroup>{s}</objectgroup></tile>'
        for n, s in enumerate([notch, ledge])
    )
    decoration = layer([1] * 4, 'name="Back" offsety="-8"', flag("solid", "false"))
    game, level = start(tmx(layer([1, 1 | H, 2, 2]), decoration), tiles=tiles)
    tops = [game.scene.raycast((x / 4 + 0.125, 5), (0, -1)).point.y * 4 for x in range(8)]
    assert tops == pytest.approx([0, -3, -3, -2, -2, -3, -3, 0], abs=0.05)
    [platform] = [p for p in game.scene.world.colliders.supplied[level._row].build(0) if p.one_way]
    assert sorted(map(tuple, platform.points)) == [(0, -1.5), (0, -1.25), (2, -1.5), (2, -1.25)]


def test_objects_are_read_drawn_and_may_be_solid(start):
    template = f'<template><tileset firstgid="7" source="../art/set.tsx"/><object name="Gem" gid="8" width="4" height="4">{flag("worth", 5, "int")}</object></template>'
    text = tmx(
        '<objectgroup name="Things">',
        f'<object id="3" template="gem.tx" x="4" y="8">{flag("tint", "#80ff0000", "color")}</object>',
        '<object type="zone" x="8" y="0" width="8" height="4" rotation="90"/></objectgroup>',
        f'<objectgroup name="Walls" offsety="40">{flag("solid")}<object x="0" y="0" width="8" height="8"><ellipse/></object>',
        '<object x="20" y="0"><polyline points="0,0 8,8"/></object></objectgroup>',
    )
    game, level = start(text, tiles='<tile id="1" type="pickup"/>', files={"maps/gem.tx": template})
    gem, zone = level.objects(layer="Things")
    assert (gem.name, gem.type, gem.id, gem.tile, gem.position) == (
        "Gem",
        "pickup",
        3,
        1,
        (1.5, -1.5, 0),
    )
    assert gem.properties == {"type": "pickup", "worth": 5, "tint": (1, 0, 0, 128 / 255)}
    assert (zone.position, zone.size, zone.rotation) == ((1.5, -1, 0), (2, 1), -90)
    assert np.array_equal(shot(game, 8)[4:, 4:], tile(1))
    tops = [game.scene.raycast((x, 5), (0, -1)).point.y for x in (1, 6)]
    assert tops == pytest.approx([-10, -11], abs=0.02)
    level.hidden_layers = ["Things"]
    assert not shot(game, 8).any() and faults(game) == []


def test_a_tileset_reloads_and_a_broken_edit_leaves_the_map(start, tmp_path):
    game, level = start(tmx(layer()))
    level.set_tile(0, 1, 2)
    write(tmp_path, {"art/set.png": png(255 - ATLAS)})
    game.reload()
    assert np.array_equal(shot(game, 8)[4:, :4], 255 - tile(2))
    write(tmp_path, {"maps/a.tmx": tmx(layer())[:-9]})
    game.reload()
    assert level.get_tile(1, 0) == 1 and faults(game) == [("maps/a.tmx", 3, "syntax")]


DATA = '<layer name="A" width="2" height="2">\n<data encoding="%s">%s</data></layer>'


@pytest.mark.parametrize(
    ("text", "line", "code"),
    [
        (tmx(DATA % ("csv", "\n1,1,\n1,5\n")), 6, "bad-value"),
        (tmx(DATA % ("csv", "1,1,1")), 4, "truncated"),
        (tmx(DATA % ("csv", "1,1,x,-1")), 4, "syntax"),
        (tmx(DATA % ('base64" compression="zstd', "AAAA")), 4, "unsupported"),
        (tmx(DATA % ('base64" compression="zlib', "AAAA")), 4, "syntax"),
        (tmx(attributes='orientation="isometric"'), 1, "unsupported"),
        (tmx(layer(), attributes='width="99999" height="99999"'), 1, "limit"),
        (tmx(layer(attributes='opacity="nan"')), 3, "bad-value"),
        (tmx(layer(attributes='mode="add"')), 3, "ignored"),
        (tmx(layer(), tileset=TILESET.replace("set.", "gone.")), 2, "missing-asset"),
        (tmx('<objectgroup>\n<object gid="77"/></objectgroup>'), 4, "bad-value"),
        ('{"tilewidth": 4,\n"layers": [{}],\n"tileheight": []}', 3, "bad-value"),
        ('{"tilewidth": 4,\n"layers": [{', 2, "syntax"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_fault_is_reported_once_at_its_line(start, text, line, code):
    game, _ = start(text)
    game.step()
    assert faults(game) == [("maps/a.tmx", line, code)]
