"""The slow part of `check`: the faults that show only as a game starts."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from footlight.api.scene import Scene
from footlight.assets.files import File
from footlight.assets.scene_file import SceneReader
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.engine.checking import reporting_errors
from footlight.engine.engine import Engine
from footlight.gpu.errors import GraphicsError
from footlight.scripting.cpp.build import BuildError, library_bytes
from footlight.scripting.cpp.project import Project
from footlight.scripting.language import LANGUAGES

PICTURE_SIZE = 32, 18


def build_faults(engine: Engine, files: Iterable[File]) -> list[Diagnostic]:
    """Return the errors of compiling the project's C++ scripts, if some are among the files."""
    if "cpp" not in (LANGUAGES.get(PurePosixPath(file.name).suffix.lower()) for file in files):
        return []
    try:
        if (project := Project(engine.library)).classes:
            library_bytes(project, engine.library)
    except BuildError as error:
        return error.faults
    except ContentError as error:
        return [error.diagnostic]
    return []


def first_frame_faults(engine: Engine, files: Sequence[File]) -> Iterator[Diagnostic]:
    """Run each scene for a frame, with no script, and yield what `check` had not reported.

    The engine is left in the last of them. While errors stand, none is run: they would only echo.
    """
    if engine.report.errors:
        return
    known = {(fault.file, fault.message) for fault in engine.report}
    scenes = [file for file in files if _is_scene(file, engine)]
    # A pass's function may need what scripts set up. What it reads and writes is still checked.
    engine.render_passes = tuple(
        each if isinstance(each.draw, str) else replace(each, draw=lambda frame: None)
        for each in engine.render_passes
    )
    shader_passes = any(isinstance(each.draw, str) for each in engine.render_passes)
    found: list[Diagnostic] = []
    engine.report.listeners.append(found.append)
    for file in scenes:
        with reporting_errors(engine.report, file.at()):
            _run_frame(engine, file)
    if shader_passes and not scenes:
        _run_frame(engine, None)
    engine.report.listeners.remove(found.append)
    for fault in found:
        # Components of modules that have not run are unknown here, and have been looked into.
        if (fault.file, fault.message) not in known and fault.code != "unknown-key":
            yield fault


def _is_scene(file: File, engine: Engine) -> bool:
    is_yaml = isinstance(engine.library.reader_of(file), SceneReader)
    return is_yaml and not file.member and not file.name.lower().endswith(".prefab.yaml")


def _run_frame(engine: Engine, file: File | None) -> None:
    engine.load(file.path if file else Scene.with_registry(engine))
    engine.step()
    with suppress(GraphicsError):  # There is no driver, and all else has been checked.
        engine.draw(*PICTURE_SIZE)
