"""`edit`."""

import io
import sys
from contextlib import closing
from pathlib import Path

import click
from PIL import Image

from footlight.assets.project import project_root
from footlight.cli.options import EXISTING, OUTPUT, locations, require_extra, size_option
from footlight.cli.pictures import check_pictures, picture_kind
from footlight.cli.running import frames_option
from footlight.core.atomic_files import case_variants, write_atomically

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
    require_extra("editor", "imgui_bundle", "the editor needs imgui-bundle")
    from footlight.editor.open_tabs import reopen_tabs
    from footlight.editor.session import Editor
    from footlight.editor.tree import CommandError
    from footlight.editor.window.app import App
    from footlight.editor.window.stall_prompt import StallPrompt

    if screenshot is not None:
        kind = picture_kind(screenshot, "--screenshot")
        check_pictures(
            case_variants(screenshot), "--screenshot", project_root(project), assets, flat
        )
        frames = SCREENSHOT_FRAMES if frames is None else max(frames, 1)
    prompt = StallPrompt()
    try:
        editor = Editor(project.absolute(), assets, recurse=not flat, on_stall=prompt)
    except CommandError as refusal:
        raise click.UsageError(str(refusal)) from None
    with editor, closing(App(editor, size, prompt)) as app:
        if frames is None:
            reopen_tabs(editor, keep_current=project.is_file())
        app.run(frames)
        if screenshot is not None:
            Image.fromarray(app.pixels()).save(data := io.BytesIO(), kind)
            write_atomically(screenshot, data.getvalue())
        errors = editor.editing.report.errors if frames is not None else []
        for error in errors:
            click.echo(error, err=True)
    sys.exit(int(bool(errors)))
