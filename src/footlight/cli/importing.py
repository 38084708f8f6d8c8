"""`import`."""

import json
import sys
from pathlib import Path

import click

from footlight.cli.excerpts import printable
from footlight.core.command_lines import quoted
from footlight.core.diagnostics import Diagnostics


@click.command("import")
@click.argument("project", metavar="DORIAX_PROJECT", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or empty folder.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the files and faults as JSON.")
def import_project(project: Path, output: Path, as_json: bool) -> None:
    """Make a Footlight project from a Doriax one, and report what does not carry over."""
    from footlight.importer.project import convert

    root = project if project.is_dir() else project.parent
    if output.resolve().is_relative_to(root.resolve()):
        raise click.UsageError(f"{output} is inside the original: name a folder outside it")
    if output.exists() and any(output.iterdir()):
        raise click.UsageError(f"{output} is not empty: name a new folder")
    report = Diagnostics()
    try:
        made = convert(root, report)
    finally:
        faults = sorted(report, key=lambda fault: fault.where[:2])
        for fault in () if as_json else faults:
            click.echo(printable(str(fault)), err=True)
    made.output.write(output.resolve())
    errors, place = len(report.errors), quoted(output)
    if as_json:
        listed = [fault.to_json() for fault in faults]
        click.echo(json.dumps({"files": sorted(made.output.files), "diagnostics": listed}))
    else:
        counts = f"errors: {errors}, warnings: {len(faults) - errors}"
        click.echo(f"Wrote {len(made.output.files)} files to {place} ({counts}). Next:")
        click.echo(f"  footlight check --run-scripts {place}\n  footlight run {place}")
    sys.exit(int(bool(errors)))
