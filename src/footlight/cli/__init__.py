"""The `footlight` command. Status: 0 clean, 1 errors in content or scripts, 2 misuse."""

import io
import os
import sys

import click

from footlight.cli.checking import check, inspect
from footlight.cli.editing import edit
from footlight.cli.exporting import export
from footlight.cli.importing import import_project
from footlight.cli.rendering import render
from footlight.cli.running import run, view
from footlight.cli.serving import lsp
from footlight.cli.starting import new
from footlight.core.diagnostics import ContentError
from footlight.gpu.errors import GraphicsError


@click.group(
    commands=[new, run, edit, view, render, inspect, check, export, import_project, lsp],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="footlight")
def footlight() -> None:
    """A data-driven 3D engine."""


def main(command: click.Command = footlight, name: str | None = "footlight") -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows has the system's code page, which lacks most of Unicode.
            chosen = sys.platform != "win32" or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")
    try:
        command(prog_name=name)
    except ContentError as error:
        sys.exit(str(error))
    except (GraphicsError, OSError) as error:
        sys.exit(f"error: {error}")
