"""Procedural meshes in Crystal Space's model, which `fl.genmesh` loads on first use."""

from footlight.formats.crystal.api import *  # noqa: F403
from footlight.formats.crystal.api import __all__ as __all__
