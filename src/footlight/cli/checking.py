"""`inspect` and `check`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from footlight.assets.files import File
from footlight.assets.project import project_root
from footlight.assets.yaml_data import inline_yaml
from footlight.cli.options import EXISTING, locations
from footlight.core.diagnostics import Diagnostic
from footlight.engine import checking
from footlight.engine.engine import Engine

paths_argument = click.argument("paths", type=EXISTING, nargs=-1, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def open_paths(
    paths: Sequence[Path], assets: Sequence[Path], flat: bool
) -> tuple[Engine, list[File]]:
    """Return an engine that runs no script and can find the paths, and the files they name."""
    roots = [path if path.suffix.lower() == ".zip" else project_root(path) for path in paths]
    engine = Engine(
        root=roots[0], assets=[*roots, *assets], recurse=not flat, scripts=False, on_diagnostic=None
    )
    files: dict[File | None, None] = {}
    for path in paths:
        place = path.resolve()
        if path.is_dir() or path.suffix.lower() == ".zip":
            files |= {
                file: None for file in engine.library.files if file.path.is_relative_to(place)
            }
        else:
            files[engine.library.files.on_disk(path)] = None
    return engine, [file for file in files if file is not None]


def _sorted(engine: Engine) -> list[Diagnostic]:
    return sorted(engine.diagnostics, key=lambda diagnostic: diagnostic.where)


@click.command()
@paths_argument
@json_option
@locations
def inspect(paths: tuple[Path, ...], as_json: bool, assets: tuple[Path, ...], flat: bool) -> None:
    """Print what files, or the files in folders, resolve to."""
    engine, files = open_paths(paths, assets, flat)
    with engine:
        sections = checking.inspect(engine.library, files)
    if as_json:
        click.echo(json.dumps({**sections, "diagnostics": [d.to_json() for d in _sorted(engine)]}))
    else:
        for section, items in sections.items():
            for name, item in items.items():
                click.echo(f"{section} {inline_yaml(name)}:")
                for key, value in item.items() if isinstance(item, dict) else [("value", item)]:
                    click.echo(f"  {key}: {inline_yaml(value)}")
        for diagnostic in _sorted(engine):
            click.echo(diagnostic, err=True)
    sys.exit(int(bool(engine.report.errors)))


@click.command()
@paths_argument
@json_option
@locations
def check(paths: tuple[Path, ...], as_json: bool, assets: tuple[Path, ...], flat: bool) -> None:
    """Report every fault in files or folders, with its line and a fix. Compiles shaders."""
    engine, files = open_paths(paths, assets, flat)
    with engine:
        checking.inspect(engine.library, files)
        checker = checking.Checker(engine)
        for file in files:
            checker.check(file)
        found = _sorted(engine)
    errors = sum(diagnostic.severity == "error" for diagnostic in found)
    if as_json:
        click.echo(json.dumps({"diagnostics": [diagnostic.to_json() for diagnostic in found]}))
    else:
        for diagnostic in found:
            click.echo(diagnostic)
        click.echo(f"{errors} errors and {len(found) - errors} warnings in {len(files)} files")
    sys.exit(int(errors > 0))
