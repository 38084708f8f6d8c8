"""The libraries that Footlight installs without, on platforms for which they have no wheel."""

from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from footlight.core.diagnostics import NOWHERE, Diagnostic, Diagnostics, Location, caller


class Dependency(NamedTuple):
    feature: str
    requirement: str
    """As in `pyproject.toml`."""
    advice: str
    """For the platforms that have no wheel."""


_COMPILE = "on Windows ARM64 that needs a C++ compiler, or an x64 Python"
DEPENDENCIES = {
    "rapier3d": Dependency(
        "3D physics",
        "rapier3d>=0.36.1,<0.37",
        "on Windows ARM64 that needs an x64 Python, and there is none for Intel Macs",
    ),
    "pymunk": Dependency("2D physics", "pymunk>=7.4", _COMPILE),
    "uharfbuzz": Dependency("text", "uharfbuzz>=0.57", _COMPILE),
}


def missing_library(module: str, places: Iterable[Location]) -> list[Diagnostic]:
    """Return one error, at the first of the places that need a library, if it does not load."""
    if (where := next(iter(places), None)) is None:
        return []
    try:
        import_module(module)
    except ImportError as error:
        feature, requirement, advice = DEPENDENCIES[module]
        absent = isinstance(error, ModuleNotFoundError) and error.name == module
        cause = "is not installed" if absent else f"does not load: {error}"
        message = f"{feature} needs the library {module}, which {cause}"
        fix = f'run pip install "{requirement}"; {advice}'
        where = where if where.file else caller()
        return [Diagnostic("error", where, "missing-module", message, fix)]
    return []


def has_library(module: str) -> bool:
    return not missing_library(module, [NOWHERE])


def require_library(module: str, where: Location, report: Diagnostics) -> bool:
    """Tell whether a library loads. If not, report that, unless it has been reported."""
    faults = missing_library(module, [where])
    for fault in faults:
        report.add_once(fault)
    return not faults
