"""What several commands share."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import click

from footlight.api.objects import Object
from footlight.assets.files import File
from footlight.assets.project import PROJECT_FILE, ProjectSettings, project_root
from footlight.core.command_lines import quoted
from footlight.core.diagnostics import NOWHERE, Diagnostic
from footlight.core.vectors import Quat
from footlight.engine.engine import Engine, print_diagnostic
from footlight.engine.previews import ALWAYS, TimeRange, show
from footlight.formats.ogre.reader import ScriptReader

F = TypeVar("F", bound=Callable[..., Any])
EXISTING = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
MAX_OTHER_FAULTS = 5
Listener = Callable[[Diagnostic], object]
up_option = click.option(
    "--up", type=click.Choice(["y", "z"], False), default="y", help="A model's upright axis."
)


def locations(command: F) -> F:
    """Add `--assets` and `--no-recurse`."""
    assets = click.option(
        "--assets", multiple=True, type=EXISTING, metavar="DIR", help="Also search a folder or zip."
    )
    flat = click.option("--no-recurse", "flat", is_flag=True, help="Leave subfolders out.")
    return assets(flat(command))


def size_option(command: F) -> F:
    return click.option("--size", metavar="WxH", callback=_size, help="In pixels.")(command)


def preview_options(command: F) -> F:
    """Add FILE, and the options that choose what of it to show."""
    name = click.option("--name", help="Which of the file's assets to show; else the first.")
    pipeline = click.option("--pipeline", metavar="NAME", help="In place of the camera's.")
    return click.argument("file", type=EXISTING)(name(pipeline(size_option(locations(command)))))


def _size(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([1-9]\d{0,4})[x×X]([1-9]\d{0,4})", text)
    if match is None or max(map(int, match.groups())) > 16384:
        raise click.BadParameter("write WIDTHxHEIGHT, such as 1280x720, each at most 16384")
    return int(match[1]), int(match[2])


def require_extra(extra: str, module: str, message: str) -> None:
    """Exit with the message, and how to install the extra, unless its module is there."""
    if find_spec(module) is None:
        sys.exit(f"""error: {message}\n  fix: run pip install ".[{extra}]" in Footlight's folder""")


@contextmanager
def as_usage_error(option: str) -> Iterator[None]:
    """Turn the refusal to replace a file into a usage error of the option that names it."""
    try:
        yield
    except (FileExistsError, PermissionError) as error:
        message = f"{error.filename}: {error.strerror}; name another file"
        raise click.BadParameter(message, param_hint=option) from None


def refuse_program(file: Path) -> None:
    if file.suffix == ".py":
        raise click.UsageError(f"{file} is a program of its own: run `python {file}`")


def open_preview(
    file: Path,
    name: str | None,
    pipeline: str | None,
    assets: Sequence[Path],
    flat: bool,
    *,
    up: str = "y",
    seed: int = 0,
    size: tuple[int, int] | None = None,
    seconds: TimeRange = ALWAYS,
    listener: Listener = print_diagnostic,
) -> Engine:
    """Return an engine that runs a project, or shows a file."""
    start = partial(Engine, assets=assets, recurse=not flat, seed=seed, size=size)
    if not file.is_dir():
        engine = _preview_file(file, name, seconds, start, listener)
    elif (project_root(file) / PROJECT_FILE).is_file() or any(file.rglob(ProjectSettings.scene)):
        engine = start(file, on_diagnostic=listener)
    else:
        raise click.UsageError(
            f"{file} has no {PROJECT_FILE} or {ProjectSettings.scene}: name a file in it"
        )
    if up == "z":
        for top in engine.scene.find_all(Object):
            if top.parent is None:
                top.position = Quat.from_euler(-90, 0) * top.position
                top.rotate(x=-90, local=False)
    engine.pipeline = pipeline
    return engine


def _preview_file(
    file: Path,
    name: str | None,
    seconds: TimeRange,
    start: Callable[..., Engine],
    listener: Listener,
) -> Engine:
    refuse_program(file)
    zipped = file.suffix.lower() == ".zip"
    root = file if zipped else project_root(file)
    engine = start(root=root, on_diagnostic=None)
    library = engine.library
    inside = sorted(library.files.roots[0].files.values(), key=_preview_order) if zipped else []
    found = next(filter(library.reader_of, inside), None) or library.files.on_disk(file)
    try:
        if found is not None:
            show(engine, found, name, seconds)
    finally:
        for fault in _relevant_diagnostics(engine, found):
            listener(fault)
    if found is None:
        raise click.UsageError(f"{file} holds nothing to show")
    engine.report.listeners.append(listener)
    return engine


def _relevant_diagnostics(engine: Engine, shown: File | None) -> Iterator[Diagnostic]:
    """To find one OGRE material all scripts are read; unused ones' faults are only counted."""
    library, renderables = engine.library, engine.scene.world.renderables.by_id.values()
    used = {material.where.file for renderable in renderables for material in renderable.materials}
    idle = {file.name for file in library.listing(*ScriptReader.suffixes) if file != shown} - used
    others = {fault for fault in engine.report if fault.file in idle}
    for fault in engine.report:
        if fault not in others or len(others) <= MAX_OTHER_FAULTS:
            yield _with_hint(fault, engine)
    if len(others) > MAX_OTHER_FAULTS:
        message = f"{len(others)} faults in other scripts are not shown"
        yield Diagnostic(
            "warning", NOWHERE, "ignored", message, "run `footlight check` to see them"
        )


def _with_hint(fault: Diagnostic, engine: Engine) -> Diagnostic:
    """An OGRE game keeps `models` and `materials` side by side."""
    above = engine.root.parent
    searched = any(above.is_relative_to(root.path) for root in engine.library.files.roots)
    if fault.message.startswith("no material") and not searched and (above / "materials").is_dir():
        return replace(fault, fix=f"try --assets {quoted(above)}, which has `materials`")
    return fault


def _preview_order(file: File) -> tuple[bool, bool, int]:
    """A world comes first, then other files with no suffix, then what is nearest the top."""
    base = file.name.rpartition("/")[2]
    return base != "world", "." in base, file.name.count("/")
