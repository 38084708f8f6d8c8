"""Choosing a project's files, and copying them into an export."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from footlight.assets.files import File
from footlight.assets.project import PROJECT_FILE, Settings
from footlight.core.fields import schema_of
from footlight.engine.engine import Engine
from footlight.scripting.cpp.build import prebuild

LEFT_OUT = ("test_*.py", "conftest.py", "*.pyc", "*.egg-info", "Thumbs.db", "desktop.ini")


def chosen_files(engine: Engine, excluded: Sequence[str]) -> list[File]:
    """Return the files to ship. A pattern matches a file or a folder, by its path or its name."""
    patterns = [pattern.replace("\\", "/").strip("/") for pattern in (*LEFT_OUT, *excluded)]

    def wanted(file: File) -> bool:
        # A zip goes whole or not at all.
        path = PurePosixPath(file.path.relative_to(file.root.path).as_posix())
        names = (*path.parts, str(path), *map(str, path.parents[:-1]))
        return not any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

    return [file for file in engine.library.files if wanted(file)]


def copy_content(engine: Engine, files: Sequence[File], project: Path) -> None:
    """Write the project and its compiled C++ to a folder, and outside locations beside that."""
    project.mkdir(parents=True)
    places: dict[Path, str] = {}
    for number, root in enumerate(engine.library.files.roots):
        if root.path.is_relative_to(engine.root):
            places[root.path] = root.path.relative_to(engine.root).as_posix()
        else:
            places[root.path] = f"../{number}-{root.path.name}"
        if root.path.is_dir():
            (project / places[root.path]).mkdir(parents=True, exist_ok=True)
    for source, location in {file.path: file.root.path for file in files}.items():
        target = project / places[location] / source.relative_to(location)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    # Written anew, since its locations have moved.
    settings = replace(engine.settings, assets=tuple(places.values())[1:])
    data = schema_of(Settings).encode(settings)
    lines = (f"{key} = {_toml(value)}\n" for key, value in data.items())
    (project / PROJECT_FILE).write_text("".join(lines), "utf-8")
    prebuild(engine.library, project)


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
