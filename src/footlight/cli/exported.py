"""The program of an exported game."""

import random
import runpy
import sys
from pathlib import Path
from typing import Any

import click

import footlight
from footlight.app import play
from footlight.cli.options import size_option
from footlight.cli.running import frames_option, profile_option
from footlight.export.layout import PROGRAM_NAME_FILE, PROJECT_FOLDER, resource_folder


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--headless", is_flag=True, help="No window and no sound; frames of 1/60 s.")
@frames_option
@click.option("--seed", type=int, help="The random seed; by default a new one.")
@profile_option
@size_option
def game(
    headless: bool,
    frames: int | None,
    seed: int | None,
    profile: Path | None,
    size: tuple[int, int] | None,
) -> None:
    """Play the game."""
    random.seed(seed := play.new_seed() if seed is None else seed)
    home = resource_folder(Path(sys.executable))
    given = {"size": size, "frames": frames, "headless": headless or None, "profile": profile}

    def run(scene: Any, **own: Any) -> None:
        chosen = {name: value for name, value in given.items() if value is not None}
        options: dict[str, Any] = {"seed": seed} | own | chosen | {"watch": False}
        if not play.run(scene, **options):
            sys.exit(1)

    if not (home / PROGRAM_NAME_FILE).exists():
        run(home / PROJECT_FOLDER)
        return
    # The program calls fl.run itself, which must obey this command line.
    vars(footlight)["run"] = run
    program = home / PROJECT_FOLDER / (home / PROGRAM_NAME_FILE).read_text("utf-8")
    sys.path.insert(0, str(program.parent))
    del sys.argv[1:]  # They are not for a parser of its own.
    runpy.run_path(str(program), run_name="__main__")
