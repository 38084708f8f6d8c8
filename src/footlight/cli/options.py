"""What several commands share."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from footlight.assets.files import File
from footlight.assets.project import project_root
from footlight.engine.engine import Engine
from footlight.engine.stage import show

F = TypeVar("F", bound=Callable[..., Any])
EXISTING = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def locations(command: F) -> F:
    """Add `--assets` and `--no-recurse`."""
    assets = click.option(
        "--assets", multiple=True, type=EXISTING, metavar="DIR", help="Also search a folder or zip."
    )
    flat = click.option("--no-recurse", "flat", is_flag=True, help="Leave subfolders out.")
    return assets(flat(command))


def size_option(command: F) -> F:
    return click.option("--size", metavar="WxH", callback=_size, help="In pixels.")(command)


def staging(command: F) -> F:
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


def staged(
    file: Path,
    name: str | None,
    pipeline: str | None,
    assets: Sequence[Path],
    flat: bool,
    **options: Any,
) -> Engine:
    """Return an engine that runs a project, or shows a file."""
    if file.is_dir():
        engine = Engine(file, assets=assets, recurse=not flat, **options)
    else:
        zipped = file.suffix.lower() == ".zip"
        engine = Engine(
            root=file if zipped else project_root(file), assets=assets, recurse=not flat, **options
        )
        library = engine.library
        inside = sorted(library.files.roots[0].files.values(), key=_showiness) if zipped else []
        found = next(filter(library.reader_of, inside), None) or library.files.on_disk(file)
        if found is None:
            raise click.UsageError(f"{file} holds nothing to show")
        show(engine, found, name)
    engine.pipeline = pipeline
    return engine


def _showiness(file: File) -> tuple[bool, bool, int]:
    """A world comes first, then other files with no suffix, then what is nearest the top."""
    base = file.name.rpartition("/")[2]
    return base != "world", "." in base, file.name.count("/")
