"""Path finding over the static bodies, and characters that walk those paths."""

from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.navigation.api import SceneNavigation, draw_mesh, draw_settings
from footlight.navigation.components import NavAgent, NavMesh
from footlight.navigation.system import NavigationSystem
from footlight.navigation.walking import BodyWalking, Walk, draw_route
from footlight.physics.api import BodyHandle


def setup(engine: Registry) -> None:
    engine.add_component(NavMesh)
    engine.add_component(NavAgent)
    engine.add_gizmo(NavMesh, draw_settings)
    engine.add_scene_gizmo("Navigation Mesh", draw_mesh)
    engine.add_gizmo(NavAgent, draw_route)
    engine.add_system(NavigationSystem, name="navigation", before="physics")
    engine.add_members(Scene, SceneNavigation, shared_names=True)
    engine.add_members(BodyHandle, BodyWalking)
    engine.add_value("walk", Walk)
