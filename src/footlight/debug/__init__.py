"""Debug drawing: `scene.debug`."""

from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.debug.api import SceneDebug
from footlight.debug.system import DebugSystem


def setup(engine: Registry) -> None:
    engine.add_system(DebugSystem, name="debug")
    engine.add_members(Scene, SceneDebug, shared_names=True)
