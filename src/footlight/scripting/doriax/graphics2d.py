"""Sprites and text in the world, and tile maps."""

from collections.abc import Mapping
from typing import Any

from footlight.core.vectors import Vec2, Vec3
from footlight.graphics2d.sprites.api import Sprite3D
from footlight.graphics2d.text.api import Text3D
from footlight.graphics2d.tilemaps.api import MapObject, TileMap
from footlight.graphics2d.tilemaps.components import TileMapComponent
from footlight.scripting.doriax.model import Class, Function, alias, event, method, value
from footlight.scripting.doriax.session import Session


def _flat() -> list[Function]:
    return [*value("color: Vector4", "color"), *value("order: float", "order")]


def _objects(s: Session, level: TileMap) -> list[MapObject]:
    """Listed once a frame, since a script asks for each field of each object in turn."""
    note = s.note(level)
    key = s.world.runtime.frame, level.get(TileMapComponent), level.world_matrix.tolist()
    if note.get(MapObject, (None,))[0] != key:
        note[MapObject] = key, level.objects()
    objects: list[MapObject] = note[MapObject][1]
    return objects


def _object(s: Session, level: TileMap, index: int) -> MapObject:
    if not 0 <= index < len(objects := _objects(s, level)):
        raise LookupError(f"there is no object {index}: the map has {len(objects)}, counted from 0")
    return objects[index]


def _of_object(field: str, result: str) -> list[Function]:
    return method(
        f"getObject{field.title()}(index: int) -> {result}",
        lambda s, it, index: getattr(_object(s, it, index), field),
    )


def _text(properties: Mapping[str, Any], name: str) -> str:
    found = properties.get(name, "")
    return str(found).lower() if isinstance(found, bool) else str(found)


def _cell_at(s: Session, level: TileMap, point: Vec3) -> Vec2:
    return Vec2(*level.world_to_cell(point))


CLASSES = (
    Class(
        "Sprite3D",
        "handle",
        "An entity's `sprite3d`: an image or a sheet in the world.",
        [
            _flat(),
            alias("setTexture(file: string)", "source"),
            value("frame: int", "frame"),
            value("flipX: bool", "flip_x"),
            value("flipY: bool", "flip_y"),
            method("startAnimation(name: string)", "play", "One that is playing goes on."),
            method(
                "restartAnimation(name: string)", lambda s, it, name: it.play(name, restart=True)
            ),
            method("stopAnimation()", "stop"),
            value("finished: bool", "finished", False),
            event("onAnimationEnd(name: string)", "animation_end"),
        ],
        base="Object",
        wrapper=Sprite3D,
    ),
    Class(
        "Text3D",
        "handle",
        "An entity's `text3d`: text in the world.",
        [
            _flat(),
            value("text: string", "text"),
            value("fontSize: float", "size", about="In units."),
            alias("setFont(file: string)", "font"),
        ],
        base="Object",
        wrapper=Text3D,
    ),
    Class(
        "Tilemap",
        "handle",
        "An entity's `tilemap`. It is a grid, so Doriax's free rectangles and tiles are absent. "
        "Objects count from 0, and a property comes as text, which is empty if there is none.",
        [
            _flat(),
            method("load(file: string)", "load"),
            method("getTile(x y: int, layer?: string) -> int", "get_tile"),
            method("setTile(x y tile: int, layer?: string)", "set_tile"),
            method(
                "getTileProperty(x y: int, name layer?: string) -> string",
                lambda s, it, x, y, name, layer=None: _text(it.tile_properties(x, y, layer), name),
            ),
            method("getColumns() -> int", lambda s, it: it.area[2]),
            method("getRows() -> int", lambda s, it: it.area[3]),
            method("cellToWorld(x y: float) -> Vector3", "cell_to_world"),
            method("worldToCell(point: Vector3) -> Vector2", _cell_at),
            method("getObjectCount() -> int", lambda s, it: len(_objects(s, it))),
            *(_of_object(field, "string") for field in ("name", "type", "layer")),
            _of_object("position", "Vector3"),
            _of_object("size", "Vector2"),
            method(
                "getObjectProperty(index: int, name: string) -> string",
                lambda s, it, index, name: _text(_object(s, it, index).properties, name),
            ),
        ],
        base="Object",
        wrapper=TileMap,
    ),
)
