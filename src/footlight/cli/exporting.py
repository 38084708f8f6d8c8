"""`export`."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from footlight.app.icon import game_icon
from footlight.assets.files import File
from footlight.assets.project import PROJECT_FILE, project_root
from footlight.cli.checking import CheckResults, open_paths
from footlight.cli.excerpts import echo, printable
from footlight.cli.options import EXISTING, require_extra
from footlight.cli.progress import Progress
from footlight.core.command_lines import quoted
from footlight.engine.engine import Engine
from footlight.engine.usage import Certainty
from footlight.export import content, delivery, freezing, imports, trial
from footlight.export.delivery import earlier_export
from footlight.export.errors import ExportError, OutputError
from footlight.export.imports import is_installed
from footlight.export.layout import PROGRAM_NAME_FILE, PROJECT_FOLDER, Layout, resource_folder
from footlight.export.libraries import OPTIONAL, unused_libraries
from footlight.export.selection import ExportSelection, select
from footlight.export.summary import summary
from footlight.scripting.cpp.build import prebuild
from footlight.user_data.folders import project_id

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("project", type=EXISTING, default=".")
@click.option(
    "-o", "--output", metavar="DIR", type=FOLDER, required=True, help="The folder to make."
)
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave out files or folders.")
@click.option("--include", metavar="GLOB", multiple=True, help="Keep what would be left out.")
@click.option(
    "--include-module",
    "packages",
    metavar="NAME",
    multiple=True,
    help="Bundle a module, with all below it, that no import statement names.",
)
@click.option("--no-trial", is_flag=True, help="Do not start the built game to test it.")
def export(
    project: Path,
    output: Path,
    exclude: tuple[str, ...],
    include: tuple[str, ...],
    packages: tuple[str, ...],
    no_trial: bool,
) -> None:
    """Make a folder with a program that plays the project where there is no Python.

    PROJECT is a folder with footlight.toml, or a Python program that calls fl.run.
    """
    root, output = project_root(project), output.resolve()
    is_program = project.is_file() and project.suffix == ".py"
    if not (is_program or (root / PROJECT_FILE).is_file()):
        fix = "`footlight new` makes a project, or name the Python program"
        raise click.UsageError(f"{project} has no {PROJECT_FILE}; {fix}")
    if _holds(output, root):
        raise click.BadParameter("it holds the project; name a new folder", param_hint="--output")
    for name in packages:
        if not is_installed(name.partition(".")[0]):
            raise click.BadParameter(f"{name!r} is not installed", param_hint="--include-module")
    require_extra("export", "PyInstaller", "export needs PyInstaller")
    try:
        earlier_export(output)
        with open_paths([root], (), False)[0] as engine:
            if any(_holds(output, location.path) for location in engine.library.files.roots):
                raise OutputError("it holds assets of the project; name a new folder")
            program = engine.library.files.on_disk(project.absolute()) if is_program else None
            selection = _chosen(engine, program, exclude, include)
            click.echo(_export(engine, program, selection, output, packages, tried=not no_trial))
    except OutputError as error:
        raise click.BadParameter(str(error), param_hint="--output") from None
    except ExportError as error:
        sys.exit(str(error))


def program_name(title: str) -> str:
    """Return a title as a portable file name that clashes with no folder of the export."""
    name = " ".join(re.sub(r"[^\w+&'!(),-]", " ", title).split())[:60].strip(" -") or "game"
    taken = re.fullmatch(r"content|_internal|con|prn|aux|nul|com\d|lpt\d", name, re.IGNORECASE)
    return f"{name} game" if taken else name


def _holds(folder: Path, path: Path) -> bool:
    return folder.exists() and any(map(folder.samefile, (path, *path.parents)))


def _chosen(
    engine: Engine, program: File | None, exclude: Sequence[str], include: Sequence[str]
) -> ExportSelection:
    selection = select(engine, program, exclude, include)
    for file, use in selection.missed:
        if file == program:
            raise ExportError(f"the program {file.name} would be left out", "narrow --exclude")
        if use.certainty == Certainty.IMPORTED:
            message = f"{file.name} would be left out, but {use.by} imports it"
            raise ExportError(message, "narrow --exclude")
    return selection


def _export(
    engine: Engine,
    program: File | None,
    selection: ExportSelection,
    output: Path,
    packages: Sequence[str],
    *,
    tried: bool,
) -> str:
    modules = imports.imported_modules(engine.library, selection.files)
    (found := CheckResults()).add(engine, selection.files)
    modules |= engine.library.decoders.used
    absent = {name for names in selection.left_out.values() for name in names}
    found.faults = [pair for pair in dict.fromkeys(found.faults) if pair[0].file not in absent]
    if found.faults:
        echo(str(found), err=True)
    if found.errors:
        sys.exit("Nothing was exported: fix the errors first.")
    for line in summary(selection):
        echo(printable(line))
    recipe = _recipe(engine, program, selection, modules, packages)
    if unused := [f"{name} ({OPTIONAL[name].purpose})" for name in recipe.unused]:
        echo(f"Left out (libraries that the game does not use): {', '.join(unused)}")
    layout = recipe.layout
    output.parent.mkdir(parents=True, exist_ok=True)
    # By this name the editor finds the folder of an export that it had to kill.
    prefix = f".export-{os.environ.get('FOOTLIGHT_JOB', '')}"
    with (
        tempfile.TemporaryDirectory(prefix=prefix, dir=output.parent) as scratch,
        Progress("Exporting", 3 + tried) as progress,
    ):
        built = (work := Path(scratch)) / "built"
        resources = resource_folder(built / layout.program)
        progress.advance("copying files and compiling scripts", slow=True)
        content.copy_content(engine, selection, resources / PROJECT_FOLDER)
        if program is not None:
            (resources / PROGRAM_NAME_FILE).write_text(program.name, "utf-8")
        progress.clear()
        _finish_copy(resources / PROJECT_FOLDER, found, (engine.root / PROJECT_FILE).is_file())
        progress.advance("bundling Python, which takes a while", slow=True)
        for warning in freezing.freeze(recipe, work, built):
            progress.clear()
            echo(printable(warning), err=True)
        if layout.platform == "darwin":
            freezing.sign(built / layout.opened)
        if tried:
            progress.advance("starting the game to test it", slow=True)
            trial.try_out(built, layout, work)
        progress.advance("moving into place", slow=True)
        size = delivery.deliver(built, output)
    return f"Made {quoted(output / layout.opened)} ({size / 1e6:.0f} MB with its folder)"


def _recipe(
    engine: Engine,
    program: File | None,
    selection: ExportSelection,
    modules: set[str],
    packages: Sequence[str],
) -> freezing.Recipe:
    settings = engine.settings
    title = settings.name or (program.path.stem if program else engine.root.name)
    return freezing.Recipe(
        Layout(program_name(title)),
        title,
        project_id(settings, engine.root),
        partial(game_icon, engine),
        modules,
        packages,
        settings.plugins,
        [] if settings.plugins else unused_libraries(selection.files, {*modules, *packages}),
    )


def _finish_copy(project: Path, before: CheckResults, had_settings: bool) -> None:
    """Check the project as players get it, and compile its C++ scripts."""
    engine, files = open_paths([project], (), False)
    # The settings written for a lone program name a default scene, which it need not have.
    files = [file for file in files if had_settings or file.name != PROJECT_FILE]
    with engine:
        (found := CheckResults()).add(engine, files)
        known = {fault.message for fault, _ in before.faults}
        for fault, _ in found.faults:
            if fault.message not in known:
                fix = "name it by its path in the project; if it was left out, narrow --exclude"
                echo(printable(str(replace(fault, fix=f"{fix} or give --include"))), err=True)
        if found.errors:
            cause = "a path leads outside it, or --exclude leaves out what is needed"
            sys.exit(f"Nothing was exported: the copy has errors, as when {cause}.")
        prebuild(engine.library, project)
