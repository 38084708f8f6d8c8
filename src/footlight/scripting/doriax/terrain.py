"""Terrain. Doriax's has a base texture, and one for each colour of its blend map."""

from typing import Any

from footlight.scripting.doriax.model import Class, Function, alias, method, value
from footlight.scripting.doriax.session import Session
from footlight.terrain.api import Terrain
from footlight.terrain.components import TerrainLayer

_NAMES = "red", "green", "blue", "base"
_DETAILS, _BASE = (0, 1, 2), (3,)
_DETAIL_TILES = 20


def _has_blend_layers(terrain: Any) -> bool:
    return tuple(layer.name for layer in terrain.layers) == _NAMES


def _layers(terrain: Any) -> list[TerrainLayer]:
    if _has_blend_layers(terrain):
        return list(terrain.layers)
    width = terrain.size.x
    details = [TerrainLayer(name, tile=width / _DETAIL_TILES, variation=0) for name in _NAMES[:3]]
    return [*details, TerrainLayer("base", tile=width, slope=(0, 90), variation=0)]


def _change(terrain: Any, numbers: tuple[int, ...], **values: object) -> None:
    layers = enumerate(_layers(terrain))
    terrain.layers = [layer.changed(**values) if n in numbers else layer for n, layer in layers]


def _resize(s: Session, terrain: Any, size: float) -> None:
    old, terrain.size = terrain.size.x, (size, terrain.size.y, size)
    if _has_blend_layers(terrain):
        terrain.layers = [layer.changed(tile=layer.tile * size / old) for layer in terrain.layers]


def _set_blend_map(s: Session, terrain: Any, file: str) -> None:
    terrain.layers, terrain.weights = terrain.layers or _layers(terrain), file


def _texture(name: str, number: int) -> list[Function]:
    return method(f"{name}(file: string)", lambda s, it, file: _change(it, (number,), texture=file))


def _tiles(name: str, numbers: tuple[int, ...]) -> list[Function]:
    return value(
        f"{name}: int",
        lambda s, it: round(it.size.x / _layers(it)[numbers[0]].tile),
        lambda s, it, tiles: _change(it, numbers, tile=it.size.x / max(tiles, 1)),
    )


def _unused(name: str, default: int) -> list[Function]:
    return value(
        f"{name}: int",
        lambda s, it: s.note(it).get(name, default),
        lambda s, it, given: s.note(it).update({name: given}),
        "No effect: the levels of detail follow from the heights.",
    )


_BRUSH = "x z radius: float"
CLASSES = (
    Class(
        "Terrain",
        "handle",
        "An entity's [`terrain`](terrain.md). Setting a texture gives it the layers `red`, "
        "`green`, `blue` and `base`. `Component` sets the rest.",
        [
            method("createTerrain() -> bool", lambda s, it: True, "It needs no such call."),
            alias("setHeightMap(file: string)", "heights"),
            method("setBlendMap(file: string)", _set_blend_map),
            *(_texture(f"setTextureDetail{_NAMES[n].capitalize()}", n) for n in _DETAILS),
            _texture("setTexture", 3),
            value(
                "color: Vector4",
                lambda s, it: _layers(it)[3].color,
                lambda s, it, color: _change(it, _BASE, color=tuple(color)),
                "Of the layer `base`.",
            ),
            value("size: float", lambda s, it: it.size.x, _resize),
            value(
                "maxHeight: float",
                lambda s, it: it.size.y,
                lambda s, it, height: setattr(it, "size", (it.size.x, height, it.size.z)),
            ),
            _tiles("textureBaseTiles", _BASE),
            _tiles("textureDetailTiles", _DETAILS),
            _unused("resolution", 32),
            _unused("rootGridSize", 2),
            _unused("levels", 6),
            value("castShadows: bool", "cast_shadows"),
            method("getHeightAt(x z: float) -> float", "height_at"),
            method("getNormalAt(x z: float) -> Vector3", "normal_at"),
            method("getLayerAt(x z: float) -> string", "layer_at"),
            method(f"sculpt({_BRUSH}, amount hardness?: float)", "sculpt"),
            method(f"flatten({_BRUSH}, height? strength? hardness?: float)", "flatten"),
            method(f"paint({_BRUSH}, layer: string, strength? hardness?: float)", "paint"),
        ],
        base="Object",
        wrapper=Terrain,
        make=lambda s: Terrain("builtin:flat", size=(200, 5, 200)),
    ),
)
