"""`new`."""

from pathlib import Path

import click

from footlight.core.atomic_files import case_variants
from footlight.core.command_lines import quoted
from footlight.scripting.reference import EDITOR_FOLDER, write_editor_files


class _TemplateOption(click.Option):
    """Lists the templates only when help is asked for, so that no other command looks for them."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from footlight.editor.starting import templates

        self.help = f"The kind of game to start from: {', '.join(templates())}."
        return super().get_help_record(ctx)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--template", cls=_TemplateOption, metavar="NAME", default="basic", show_default=True)
def new(folder: Path, template: str) -> None:
    """Make a small working project."""
    # An exported game has this module, but not the editor.
    from footlight.editor.starting import create_project
    from footlight.editor.tree import CommandError

    try:
        files = create_project(folder, template)
    except CommandError as refusal:
        raise click.UsageError(str(refusal)) from None
    # Writing them would replace whatever has their names.
    if not any(
        case_variants(folder / EDITOR_FOLDER / name) for name in ("footlight.lua", "include")
    ):
        write_editor_files(folder)
    place = quoted(folder)
    click.echo(f"Made {', '.join(files)} in {place}. Next:")
    click.echo(f"  footlight run {place}\n  footlight edit {place}")
