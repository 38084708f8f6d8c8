"""`new`."""

import shlex
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def new(folder: Path) -> None:
    """Make a small working project."""
    from footlight.editor.starting import create_project
    from footlight.editor.tree import Refused
    from footlight.scripting.reference import write_editor_files

    try:
        files = create_project(folder)
    except Refused as refusal:
        raise click.UsageError(str(refusal)) from None
    write_editor_files(folder)
    place = shlex.quote(str(folder))
    click.echo(f"Made {', '.join(files)} in {place}. Next:")
    click.echo(f"  footlight run {place}\n  footlight edit {place}")
