"""Footlight: a data-driven 3D engine for Python.

The names below are imported on first use, so that tools which need few of them start quickly.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from footlight.core.collector import lasting as _lasting

if TYPE_CHECKING:
    from footlight import genmesh as genmesh
    from footlight.public import *  # noqa: F403
else:

    def __getattr__(name):
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        if name == "genmesh":
            return import_module("footlight.genmesh")
        if "footlight.public" not in sys.modules:
            with _lasting():
                import_module("footlight.public")
        public = import_module("footlight.public")
        if name != "__all__" and name not in public.__all__:
            from footlight.core.diagnostics import suggest

            fix = suggest(name, public.__all__, "see docs/api.md")
            raise AttributeError(f"footlight has no {name!r}: {fix}")
        return globals().setdefault(name, getattr(public, name))

    def __dir__():
        return __getattr__("__all__")
