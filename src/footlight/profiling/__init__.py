"""The profiler: `scene.profile`, the panel that F3 shows, and traces."""

from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.profiling.api import SceneProfile


def setup(engine: Registry) -> None:
    engine.add_members(Scene, SceneProfile)
