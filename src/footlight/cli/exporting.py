"""`export`."""

import re
import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from footlight.assets.project import PROJECT_FILE, project_root
from footlight.cli.checking import Findings, open_paths
from footlight.cli.excerpts import echo, printable
from footlight.cli.exported import PROGRAM_NOTE, PROJECT_FOLDER
from footlight.cli.options import EXISTING, require_extra
from footlight.cli.progress import Progress
from footlight.engine.engine import Engine

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("project", type=EXISTING, default=".")
@click.option(
    "-o", "--output", metavar="DIR", type=FOLDER, required=True, help="The folder to make."
)
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave out files or folders.")
@click.option(
    "--include-module",
    "packages",
    metavar="NAME",
    multiple=True,
    help="Bundle a module, with all below it, that no import statement names.",
)
def export(
    project: Path, output: Path, exclude: tuple[str, ...], packages: tuple[str, ...]
) -> None:
    """Make a folder with a program that plays the project where there is no Python.

    PROJECT is a folder with footlight.toml, or a Python program that calls fl.run.
    """
    from footlight.export.delivery import earlier_export
    from footlight.export.errors import ExportError
    from footlight.export.imports import is_installed

    root, output = project_root(project), output.resolve()
    program = project.resolve() if project.is_file() and project.suffix == ".py" else None
    if not (program or (root / PROJECT_FILE).is_file()):
        fix = "`footlight new` makes a project, or name the Python program"
        raise click.UsageError(f"{project} has no {PROJECT_FILE}; {fix}")
    if root.is_relative_to(output):
        raise click.BadParameter("it holds the project; name a new folder", param_hint="--output")
    for name in packages:
        if not is_installed(name.partition(".")[0]):
            raise click.BadParameter(f"{name!r} is not installed", param_hint="--include-module")
    require_extra("export", "PyInstaller", "export needs PyInstaller")
    try:
        earlier_export(output)
        with open_paths([root], (), False)[0] as engine:
            click.echo(_export(engine, program, output, exclude, packages))
    except ExportError as error:
        sys.exit(str(error))


def program_name(title: str) -> str:
    """Return a title as a file's name that every system takes, and that no part of it has."""
    name = " ".join(re.sub(r"[^\w+&'!(),-]", " ", title).split())[:60].strip(" -") or "game"
    taken = re.fullmatch(r"content|_internal|con|prn|aux|nul|com\d|lpt\d", name, re.IGNORECASE)
    return f"{name} game" if taken else name


def _export(
    engine: Engine,
    program: Path | None,
    output: Path,
    exclude: Sequence[str],
    packages: Sequence[str],
) -> str:
    from footlight.export import content, delivery, freezing, imports
    from footlight.export.errors import ExportError

    files = content.chosen_files(engine, exclude)
    if program is not None and program not in (file.path for file in files):
        fix = "narrow --exclude, or rename it: tests and hidden files are never exported"
        raise ExportError(f"the program {program.name} would be left out", fix)
    modules = imports.imported_modules(engine.library, files)
    (found := Findings()).add(engine, files)
    if found.faults:
        echo(str(found), err=True)
    if found.errors:
        sys.exit("Nothing was exported: mend the errors first.")
    name = (
        program_name(engine.settings.name or (program.stem if program else engine.root.name))
        + freezing.SUFFIX
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".export-", dir=output.parent) as scratch,
        Progress("Exporting", 3) as progress,
    ):
        built = Path(scratch, "built")
        progress.advance("copying files and compiling scripts", slow=True)
        content.copy_content(engine, files, built / PROJECT_FOLDER)
        if program is not None:
            (built / PROGRAM_NOTE).write_text(program.relative_to(engine.root).as_posix(), "utf-8")
        if exclude:
            progress.clear()
            _check_copy(built / PROJECT_FOLDER, found, (engine.root / PROJECT_FILE).is_file())
        progress.advance("bundling Python, which takes a while", slow=True)
        freezing.freeze(modules, packages, Path(scratch), built / name)
        progress.advance("moving into place", slow=True)
        size = delivery.deliver(built, output)
    return f"Made {shlex.quote(str(output / name))} ({size / 1e6:.0f} MB with its folder)"


def _check_copy(project: Path, before: Findings, had_settings: bool) -> None:
    """Tell of the faults that come of leaving files out."""
    engine, files = open_paths([project], (), False)
    # The settings written for a lone program name a default scene, which it need not have.
    files = [file for file in files if had_settings or file.name != PROJECT_FILE]
    with engine:
        (found := Findings()).add(engine, files)
    known = {fault.message for fault, _ in before.faults}
    for fault, _ in found.faults:
        if fault.message not in known:
            echo(printable(str(replace(fault, fix="narrow --exclude"))), err=True)
    if found.errors:
        sys.exit("Nothing was exported: --exclude leaves out what is needed.")
