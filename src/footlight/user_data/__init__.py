"""Saved games and settings, in the user's data folder."""

from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.user_data.api import SceneUserData


def setup(engine: Registry) -> None:
    engine.add_members(Scene, SceneUserData)
