"""A project: a folder with `footlight.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from footlight.assets.files import Root
from footlight.assets.library import Library
from footlight.core.data import Scalar
from footlight.core.diagnostics import ContentError, Diagnostics, Location
from footlight.core.fields import Nested, Range, Record
from footlight.core.kinds import ReadContext

PROJECT_FILE = "footlight.toml"
# The time that tomllib takes grows with the square of a dotted key's length.
MAX_CHARACTERS = 16_000


@dataclass(frozen=True)
class InputBinding(Record):
    """The controls of an action: a list, or a list for each axis."""

    shorthand = "x"
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()


@dataclass(frozen=True)
class DoriaxSettings(Record):
    """Those of an imported project. With them, Lua and C++ scripts get Doriax's units."""

    canvas_width: Annotated[int, Range(1, 16384)] = 1280
    canvas_height: Annotated[int, Range(1, 16384)] = 720
    scaling: Literal["fitwidth", "fitheight", "letterbox", "native"] = "fitwidth"
    """Which sides of the canvas keep their length in a window of another size."""
    loading_scene: str = ""
    """Shown over a scene while `SceneManager.loadScene` reads the next."""
    loading_delay: Annotated[float, Range(0)] = 0.0
    """The least seconds for which it is shown."""

    @property
    def least_canvas(self) -> tuple[int, int] | None:
        """The size that always fits in the window, with 1 for a free side; None if unscaled."""
        width = 1 if self.scaling == "fitheight" else self.canvas_width
        height = 1 if self.scaling == "fitwidth" else self.canvas_height
        return None if self.scaling == "native" else (width, height)


@dataclass(frozen=True)
class ProjectSettings(Record):
    key = PROJECT_FILE
    name: str = ""
    id: str = ""
    """Names the folder of its saved games and settings. By default one is chosen."""
    icon: str = ""
    """An image for the window and the exported program."""
    scene: str = "main.scene.yaml"
    assets: tuple[str, ...] = ()
    """Further folders or zips, relative to the project."""
    width: Annotated[int, Range(1, 16384)] = 1280
    height: Annotated[int, Range(1, 16384)] = 720
    fullscreen: bool = False
    modules: tuple[str, ...] = ()
    """Python files to run first. One that defines `setup(engine)` has it called."""
    plugins: tuple[str, ...] = ()
    """Installed packages, by the names of their entry points."""
    lua_root: str = ""
    doriax: DoriaxSettings | None = None
    input: Mapping[str, InputBinding] = field(default_factory=dict, hash=False)


def project_root(path: Path) -> Path:
    """Return the nearest folder at or above `path` with a project file, or else its own folder."""
    path = path.absolute()
    start = (path if path.is_dir() else path.parent).resolve()
    return next((up for up in (start, *start.parents) if (up / PROJECT_FILE).is_file()), start)


def open_project(library: Library, folder: Path, *, recurse: bool = True) -> ProjectSettings:
    """Add a project's folder and further locations to a library, and return its settings."""
    root = library.files.add(folder, recurse=recurse)
    try:
        settings = _read_settings(library, root, library.report)
    except ContentError as error:
        library.report.add(error.diagnostic)
        return ProjectSettings()
    for location in settings.assets:
        try:
            library.files.add(folder / location.replace("\\", "/"), recurse=recurse)
        except FileNotFoundError:
            message = f"asset location {location!r} does not exist"
            library.report.error(
                settings.where, "missing-asset", message, fix="create or remove it"
            )
    return settings


def parse_toml(text: str) -> dict[str, Any]:
    """Return the data of a project file's text, or raise `ContentError`."""
    if len(text) > MAX_CHARACTERS:
        message = f"has more than {MAX_CHARACTERS:,} characters"
        raise ContentError(
            Location(PROJECT_FILE, 1), "limit", message, fix="keep only settings in it"
        )
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause, line = re.split(r" \(at (?:line )?|$", str(error), maxsplit=1)
        where = Location(
            PROJECT_FILE, int(line.split(",")[0]) if line[:1].isdigit() else text.count("\n") or 1
        )
        fix = 'write `key = value`, with text in "quotes" and / in paths'
        raise ContentError(where, "syntax", f"broken TOML: {cause}", fix=fix) from None


def _read_settings(library: Library, root: Root, report: Diagnostics) -> ProjectSettings:
    file = root.at(PROJECT_FILE) if (root.path / PROJECT_FILE).is_file() else None
    if file is None:
        return ProjectSettings()
    text = library.text(file)
    data = parse_toml(text)
    if isinstance(actions := data.get("input"), dict):
        start = _located("input", text).line
        data["input"] = {_located(name, text, start): value for name, value in actions.items()}
    settings: ProjectSettings = Nested(ProjectSettings).convert(
        {_located(key, text): value for key, value in data.items()},
        ReadContext(Location(file.name, 1), report),
    )
    return settings


def _located(key: str, text: str, first_line: int = 1) -> Scalar:
    pattern = re.compile(rf"[ \t\[\"']*(input\.)?{re.escape(key)}\b")
    lines = enumerate(text.split("\n")[first_line - 1 :], first_line)
    located = Scalar(key)
    located.line = next((number for number, line in lines if pattern.match(line)), first_line)
    return located
