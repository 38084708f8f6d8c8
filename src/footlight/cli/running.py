"""`run` and `view`."""

import random
import sys
from pathlib import Path

import click

from footlight.app import play
from footlight.app.orbit import OrbitController
from footlight.app.recording import check_destination, read_recording
from footlight.cli.options import (
    EXISTING,
    OUTPUT,
    as_usage_error,
    locations,
    open_preview,
    preview_options,
    refuse_program,
    size_option,
    up_option,
)
from footlight.profiling import trace
from footlight.scene.framing import bounds
from footlight.scene.view import View

frames_option = click.option("--frames", type=click.IntRange(0), help="Stop after so many frames.")
profile_option = click.option(
    "--profile",
    type=OUTPUT,
    is_flag=False,
    flag_value="trace.json",
    metavar="[FILE]",
    help="Write a trace that Perfetto opens; by default to trace.json.",
)


@click.command()
@click.argument("project", type=EXISTING, default=".")
@click.option("--headless", is_flag=True, help="No window and no sound; frames of 1/60 s.")
@frames_option
@click.option("--seed", type=int, help="The random seed; by default a new one.")
@click.option("--record", type=OUTPUT, help="Write the seed and all input to a file.")
@click.option("--replay", type=EXISTING, help="Repeat a recorded run.")
@profile_option
@size_option
@locations
def run(
    project: Path,
    headless: bool,
    frames: int | None,
    seed: int | None,
    record: Path | None,
    replay: Path | None,
    profile: Path | None,
    size: tuple[int, int] | None,
    assets: tuple[Path, ...],
    flat: bool,
) -> None:
    """Play a project or a scene file. Saved files reload as it runs; F3 shows a profile."""
    refuse_program(project)
    if record is not None:
        with as_usage_error("--record"):
            check_destination(record, replay)
    if profile is not None:
        with as_usage_error("--profile"):
            trace.check_destination(profile, record)
    seed = read_recording(replay).seed if replay else play.new_seed() if seed is None else seed
    # The game owns this process, so scripts that use `random` can be made deterministic too.
    random.seed(seed)
    clean = play.run(
        project,
        size=size,
        assets=assets,
        seed=seed,
        frames=frames,
        headless=headless,
        record=record,
        replay=replay,
        profile=profile,
        recurse=not flat,
    )
    sys.exit(int(not clean))


@click.command()
@preview_options
@up_option
@frames_option
def view(
    file: Path,
    name: str | None,
    pipeline: str | None,
    size: tuple[int, int] | None,
    assets: tuple[Path, ...],
    flat: bool,
    up: str,
    frames: int | None,
) -> None:
    """Show a model, world, material or effect, reloading it as it is saved.

    Drag to turn, right-drag to pan, scroll to zoom; W A S D Q E move; Escape closes.
    """
    with open_preview(file, name, pipeline, assets, flat, up=up, size=size) as engine:
        world = engine.scene.world
        box = bounds(world, world.rows.values())
        orbit = OrbitController(
            engine.view(*engine.runtime.size), box[0].distance(box[1]) if box else 10
        )

        def viewpoint(pixels: tuple[int, int], seconds: float) -> View:
            engine.runtime.quit |= engine.input.pressed("escape")
            orbit.update(engine.input, seconds)
            return orbit.view(pixels)

        play.play(
            engine, play.Options(frames=frames, title=file.name, size=size, viewpoint=viewpoint)
        )
    sys.exit(int(bool(engine.report.errors)))
