"""Paints the tileset, and writes level.tmx over any changes that were made to it in Tiled."""

from itertools import product
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from paint import ROOT, blank, color, drawn, foliage, grown, outlined, paste, save, sheet

# Ground is #, / and \. = is a plank, ^ spikes, ~ water, T a tree and * a bush; see also THINGS.
PARTS = r"""
........................................
........................................
........................................
........................................
........................................
.........................ooo............
........................................
...............ooo.......===.....oo.....
................................o..o....
............../####\.....===............
..T....*.ooo./######\.*......s........T.
################################~~~#####
################################~~~#####
################################~~~#####

........................................
........................................
........................................
.....ooo................................
..........T..s..F.........o.o.o.........
.....===###########.....................
........###########...............*.....
........###########..............###\...
.....===###########..............####\..
..o.....###########..............#####\.
..^^....###########..............######\
###################~~~~~~~~~~~~~~#######
###################~~~~~~~~~~~~~~#######
###################~~~~~~~~~~~~~~#######

..........................................
..........................................
.......................ooo................
..........................................
.........................*..s.............
.........oo..........o..#######\..........
........................########\.........
.........==..........o..#########\........
...............oo.......##########\..G..T.
.....................o..##################
..T...s..^^.............##################
###############~~##~~~~~##################
###############~~##~~~~~##################
###############~~##~~~~~##################
"""
ROWS = ["".join(row) for row in zip(*map(str.split, PARTS.split("\n\n")), strict=True)]
WIDTH, HEIGHT, COLUMNS = len(ROWS[0]), len(ROWS), 12
THINGS = {"o": ("coin", 9), "s": ("snail", 16), "F": ("checkpoint", 19), "G": ("goal", 24)}
BACKDROP = {
    "sky": (20, 0),
    "clouds": (20, 0.08),
    "peaks": (76, 0.15),
    "hills": (120, 0.3),
    "woods": (160, 0.55),
}
"""Each picture's top, and its parallax."""
SHAPES = {
    "#": "0,0 16,0 16,16 0,16", "/": "0,16 16,0 16,16", "\\": "0,0 16,16 0,16",
    "=": "0,0 16,0 16,5 0,5",
}  # fmt: skip
PLANK = """
    kkkkkkkkkkkkkkkk tttttttBtttttttB bbbBbbbBbbbbbBbB bbbbbbbBbBbbbbbB BBBBBBBdBBBBBBBd
    kkkkkkkkkkkkkkkk ..kBdk....kBdk.. ...kk......kk...
"""
SPIKE = "...k.... ..kwk... ..kwk... .kwwSk.. .kwsSk.. .kwsSk.. kwwsSSk. kwssSSk. kwssSSkk"
PLANTS = [
    "....l...... .l..m...l.. .m..m.l.m.. ..m.n.mn...",
    ".w......... wyw.....p.. .w.....pyp. .n..l...p.. .nm.m..mn..",
    "..rrr.. .rwrrr. rrrrwrR .RRRRR. ...w... ...e..l",
    "..sss.... .swssS... ssssSSS.l sSSSSSS.m",
    "....l..l ..l.m.m. ...mn.n.",
]
Y, X = np.indices((48, 48))
tiles: dict[tuple[bytes, str], np.ndarray] = {}


def gid(picture: np.ndarray, kind: str = "") -> int:
    """Return a tile's number in the map. A new one joins the tileset."""
    if not picture[..., 3].any():
        return 0
    tiles.setdefault(key := (picture.tobytes(), kind), picture)
    return list(tiles).index(key) + 1


def at(x: int, y: int) -> str:
    return ROWS[min(max(y, 0), HEIGHT - 1)][min(max(x, 0), WIDTH - 1)]


def ground(x: int, y: int) -> np.ndarray:
    """Paint a cell among its eight neighbours: turf on top, and stones that darken inwards."""
    v, u = np.indices((16, 16))
    masks = {"#": u >= 0, "/": u + v >= 15, "\\": v >= u}
    solid = np.block([[masks.get(at(x + i, y + j), u < 0) for i in (-1, 0, 1)] for j in (-1, 0, 1)])
    depth, reached = np.zeros((48, 48), int), ~solid
    for _ in range(16):
        depth, reached = depth + ~reached, grown(reached)
    centres = np.array([(3, 2), (11, 4), (6, 9), (14, 12), (5, 15)])
    dx, dy = ((axis[..., None] - centres[:, n] + 8) % 16 - 8 for n, axis in enumerate((X, Y)))
    distances = np.hypot(dx * 0.8, dy)
    nearest, second = np.sort(distances).transpose(2, 0, 1)[:2]
    dx, dy = (np.take_along_axis(d, distances.argmin(2)[..., None], 2)[..., 0] for d in (dx, dy))
    deep = np.digitize(depth[(Y - dy).clip(0, 47), (X - dx).clip(0, 47)], (10, 16))
    shade = np.where(second - nearest < 0.9, 2, dx + 2 * dy > -4) + deep
    inks = np.array([color(ink) for ink in ("t", "b", "B", "d", "#4c3048")])
    picture = inks[np.where(deep == 2, np.maximum(shade, 3), shade)]
    picture[depth == 1] = color("D")
    fringe = np.array([5, 6, 7, 6, 5, 5, 6, 5, 4, 5, 7, 8, 7, 5, 4, 4])[X % 16]
    below = np.cumprod([np.roll(solid, n, axis=0) for n in range(12)], axis=0).sum(axis=0)
    for limit, ink in (
        (fringe + 2, "d"),
        (fringe + 1, "N"),
        (fringe, "n"),
        (fringe - 2, "m"),
        (1, "l"),
    ):
        picture[below <= limit] = color(ink)
    return (picture * solid[..., None])[16:32, 16:32]


def water(phase: int | None) -> np.ndarray:
    picture, (y, x) = blank(16, 16), np.indices((16, 16))
    down = y + 20 if phase is None else y - 5 - np.round(1.2 * np.sin((x + phase * 4) * np.pi / 8))
    for top, ink in (0, "w"), (1, "c"), (3, "#48b0e0f0"), (7, "#3888d0f0"):
        picture[down >= top] = color(ink)
    return picture


def tree() -> np.ndarray:
    trunk = drawn("tbbBBd " * 9 + "tbBBbd bbbBBd " * 6 + "tbbBBd " * 3)
    picture = paste(paste(blank(48, 64), trunk, 21, 40), drawn(".tbbbBBBd. tbbBbbBBdd"), 19, 62)
    clumps = [(24, 14, 12), (12, 24, 10), (35, 23, 11), (14, 35, 9), (34, 35, 9), (24, 29, 11)]
    return outlined(paste(picture, foliage(48, 64, clumps, list("Nnml")), 0, 0), "#1e4a48")


def layers() -> dict[str, np.ndarray]:
    plants, land = np.zeros((2, HEIGHT, WIDTH), int)
    waves = [gid(water(phase), "~") for phase in range(4)]
    bush = outlined(
        foliage(48, 16, [(24, 11, 9), (14, 15, 7), (34, 15, 7)], list("Nnml")), "#1e4a48"
    )
    random = np.random.default_rng(2)
    for y, x in product(range(HEIGHT), range(WIDTH)):
        match kind := at(x, y):
            case "#" | "/" | "\\":
                land[y, x] = gid(ground(x, y), kind)
            case "=":
                land[y, x] = gid(paste(blank(16, 16), drawn(PLANK), 0, 0), kind)
            case "^":
                land[y, x] = gid(paste(blank(16, 16), np.tile(drawn(SPIKE), (1, 2, 1)), 0, 7), kind)
            case "~":
                land[y, x] = gid(water(None), kind) if at(x, y - 1) == "~" else waves[0]
            case _ if at(x, y + 1) == "#" and random.random() < 0.65:
                plant = drawn(PLANTS[random.integers(len(PLANTS))])
                plants[y, x] = gid(paste(blank(16, 16), plant, 3, 16 - len(plant)))
    for y, x in product(range(HEIGHT), range(WIDTH)):
        if at(x, y) in "T*":
            picture = tree() if at(x, y) == "T" else bush
            for j, i in product(range(rows := len(picture) // 16), range(3)):
                part = picture[j * 16 : j * 16 + 16, i * 16 : i * 16 + 16]
                cell = y - rows + 1 + j, x - 1 + i
                plants[cell] = gid(part) or plants[cell]
    return {"Plants": plants, "Ground": land}


def add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def add_tileset(
    level: Element, name: str, first: int, side: int, columns: int, rows: int
) -> Element:
    sizes = {"tilewidth": side, "tileheight": side, "tilecount": columns * rows, "columns": columns}
    tileset = add(level, "tileset", firstgid=first, name=name, **sizes)
    add(tileset, "image", source=f"art/{name}.png", width=columns * side, height=rows * side)
    return tileset


def describe_tiles(tileset: Element) -> None:
    for number, (_, kind) in enumerate(tiles):
        if not kind:
            continue
        tile = add(tileset, "tile", id=number)
        if kind in "^~":
            tile.set("type", "spikes" if kind == "^" else "water")
        if kind == "=":
            add(add(tile, "properties"), "property", name="one_way", type="bool", value="true")
        if kind in SHAPES:
            shape = add(add(tile, "objectgroup"), "object", id=1, x=0, y=0)
            add(shape, "polygon", points=SHAPES[kind])
        if number == 0:
            animation = add(tile, "animation")
            for frame in range(4):
                add(animation, "frame", tileid=frame, duration=180)


if __name__ == "__main__":
    grids, size = layers(), {"width": WIDTH, "height": HEIGHT}
    save(atlas := sheet(list(tiles.values()), COLUMNS), "tiles")
    level = add(
        Element(""),
        "map",
        version="1.10",
        orientation="orthogonal",
        **size,
        tilewidth=16,
        tileheight=16,
        parallaxoriginx=0,
        parallaxoriginy=HEIGHT * 16 - 90,
    )
    things = add_tileset(level, "sprites", 1, 24, 8, 4)
    for name, number in THINGS.values():
        add(things, "tile", id=number, type=name)
    describe_tiles(add_tileset(level, "tiles", 33, 16, COLUMNS, len(atlas) // 16))
    for name, (top, rate) in BACKDROP.items():
        layer = add(
            level,
            "imagelayer",
            name=name.title(),
            offsety=top,
            parallaxx=rate,
            parallaxy=rate / 2,
            repeatx=1,
        )
        add(layer, "image", source=f"art/{name}.png")
    for name, grid in grids.items():
        rows = ",\n".join(",".join(str(n and n + 32) for n in row) for row in grid)
        add(add(level, "layer", name=name, **size), "data", encoding="csv").text = f"\n{rows}\n"
    group = add(level, "objectgroup", name="Things")
    for x, y in product(range(WIDTH), range(HEIGHT)):
        if at(x, y) in THINGS:
            place = {"x": x * 16 - 4, "y": y * 16 + (20 if at(x, y) == "o" else 16)}
            add(
                group,
                "object",
                id=len(group) + 1,
                gid=THINGS[at(x, y)][1] + 1,
                **place,
                width=24,
                height=24,
            )
    walls = add(level, "objectgroup", name="Walls")
    for n, x in enumerate((-16, WIDTH * 16), len(group) + 1):
        wall = add(walls, "object", id=n, x=x, y=-64, width=16, height=HEIGHT * 16 + 64)
        add(add(wall, "properties"), "property", name="solid", type="bool", value="true")
    level.set("nextobjectid", str(len(group) + len(walls) + 1))
    indent(level, " ")
    ElementTree(level).write(ROOT / "level.tmx", "UTF-8", xml_declaration=True)
