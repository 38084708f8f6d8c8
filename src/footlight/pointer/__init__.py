"""Pointer events on what is drawn in the world: clicks and hovering."""

from footlight.api.registry import Registry
from footlight.pointer.system import PointerSystem


def setup(engine: Registry) -> None:
    engine.add_system(PointerSystem, name="pointer")
