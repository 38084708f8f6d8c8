"""The program of an exported game."""

import random
import sys
from pathlib import Path

import click

from footlight.app import play
from footlight.cli.options import size_option
from footlight.cli.running import frames_option

PROJECT_FOLDER = "content/project"


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--headless", is_flag=True, help="No window and no sound; frames of 1/60 s.")
@frames_option
@click.option("--seed", type=int, help="Decides all chance; else a new one is drawn.")
@size_option
def game(
    headless: bool, frames: int | None, seed: int | None, size: tuple[int, int] | None
) -> None:
    """Play the game."""
    random.seed(seed := play.new_seed() if seed is None else seed)
    project = Path(sys.executable).parent / PROJECT_FOLDER
    clean = play.run(project, size=size, seed=seed, frames=frames, headless=headless, watch=False)
    sys.exit(int(not clean))
