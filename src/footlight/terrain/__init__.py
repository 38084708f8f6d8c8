"""Terrain: a heightmap with levels of detail, layers, a collider and scattered plants."""

from footlight.api.registry import Registry
from footlight.terrain.api import Terrain, draw_bounds
from footlight.terrain.components import Scatter, TerrainComponent, TerrainLayer
from footlight.terrain.system import TerrainSystem


def setup(engine: Registry) -> None:
    engine.add_component(TerrainComponent, wrapper=Terrain)
    engine.add_system(TerrainSystem, name="terrain")
    engine.add_value("Scatter", Scatter)
    engine.add_value("TerrainLayer", TerrainLayer)
    engine.add_gizmo(TerrainComponent, draw_bounds)
