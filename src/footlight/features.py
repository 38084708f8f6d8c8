"""The features that every engine has. Each is a package with a `setup(engine)`, as a plug-in is."""

from footlight import (
    animation,
    audio,
    debug,
    decals,
    graphics2d,
    navigation,
    particles,
    physics,
    pointer,
    profiling,
    realistic,
    rigs,
    terrain,
    trails,
    ui,
    user_data,
)
from footlight.api.registry import DEFAULTS, Registry

DEFAULT_FEATURES = [
    animation,
    physics,
    navigation,
    rigs,
    graphics2d,
    audio,
    ui,
    pointer,
    particles,
    trails,
    decals,
    profiling,
    user_data,
    terrain,
    debug,
    realistic,
]
"""Their systems run in this order."""


def add_default_features(registry: Registry) -> None:
    for feature in DEFAULT_FEATURES:
        feature.setup(registry)


add_default_features(DEFAULTS)
