"""Procedural meshes in the manner of Crystal Space's genmesh, public as `fl.genmesh`."""

from footlight.formats.crystal.api import *  # noqa: F403
from footlight.formats.crystal.api import __all__ as __all__
