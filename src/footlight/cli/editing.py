"""`edit`."""

import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import click

from footlight.cli.options import EXISTING, OUTPUT, locations, size_option
from footlight.cli.running import frames_option

# Enough for the panels to settle and the first thumbnails to be drawn.
SCREENSHOT_FRAMES = 30


@click.command()
@click.argument("project", type=EXISTING, default=".")
@frames_option
@click.option("--screenshot", type=OUTPUT, help="Write the last frame to a picture, and exit.")
@size_option
@locations
def edit(
    project: Path,
    frames: int | None,
    screenshot: Path | None,
    size: tuple[int, int] | None,
    assets: tuple[Path, ...],
    flat: bool,
) -> None:
    """Open a project or a scene file in the editor."""
    if find_spec("imgui_bundle") is None:
        sys.exit("error: the editor needs imgui-bundle\n  fix: pip install 'footlight[editor]'")
    from PIL import Image

    from footlight.editor.session import Editor
    from footlight.editor.tree import Refused
    from footlight.editor.window.app import App

    if screenshot is not None:
        if screenshot.suffix.lower() not in Image.registered_extensions():
            raise click.BadParameter("name a picture, such as out.png", param_hint="--screenshot")
        frames = SCREENSHOT_FRAMES if frames is None else max(frames, 1)
    try:
        editor = Editor(project.absolute(), assets, recurse=not flat)
    except Refused as refusal:
        raise click.UsageError(str(refusal)) from None
    with editor, closing(App(editor, size)) as app:
        app.run(frames)
        if screenshot is not None:
            Image.fromarray(app.pixels()).save(screenshot)
        errors = editor.editing.report.errors if frames is not None else []
        for error in errors:
            click.echo(error, err=True)
    sys.exit(int(bool(errors)))
