"""Flat things in the world: sprites, text and tile maps, and a camera for 2D games."""

from footlight.api.objects import Camera
from footlight.api.registry import Registry
from footlight.graphics2d.camera import Camera2D, Camera2DSystem, draw_camera_bounds
from footlight.graphics2d.quads import QuadSystem
from footlight.graphics2d.sprites.api import Sprite3D
from footlight.graphics2d.sprites.components import Sprite3DComponent, SpriteAnimation
from footlight.graphics2d.sprites.system import SpriteSystem
from footlight.graphics2d.text.api import Text3D
from footlight.graphics2d.text.components import Text3DComponent
from footlight.graphics2d.text.system import TextSystem
from footlight.graphics2d.tilemaps.api import (
    MapObject,
    TileMap,
    draw_map_colliders,
    draw_map_outlines,
)
from footlight.graphics2d.tilemaps.components import Tile, TileMapComponent
from footlight.graphics2d.tilemaps.system import TileMapSystem


def setup(engine: Registry) -> None:
    engine.add_component(Sprite3DComponent, wrapper=Sprite3D)
    engine.add_component(Text3DComponent, wrapper=Text3D)
    engine.add_component(TileMapComponent, wrapper=TileMap)
    engine.add_component(Camera2D, attribute_of=Camera)
    engine.add_system(QuadSystem, name="quads")
    engine.add_system(SpriteSystem, name="sprites")
    engine.add_system(TextSystem, name="text3d")
    engine.add_system(TileMapSystem, name="tilemaps")
    engine.add_system(Camera2DSystem, name="camera2d")
    engine.add_gizmo(TileMapComponent, draw_map_outlines)
    engine.add_gizmo(TileMapComponent, draw_map_colliders, group="Colliders")
    engine.add_gizmo(Camera2D, draw_camera_bounds)
    for kind in MapObject, SpriteAnimation, Tile:
        engine.add_value(kind.__name__, kind)
