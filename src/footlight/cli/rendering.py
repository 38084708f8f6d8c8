"""`render`."""

import sys
from pathlib import Path

import click

from footlight.cli.options import OUTPUT, staged, staging


@click.command()
@staging
@click.option("-o", "--output", type=OUTPUT, required=True, help="The picture to write.")
@click.option("--frames", type=click.IntRange(0), default=0, help="Frames to run first.")
def render(
    file: Path,
    name: str | None,
    pipeline: str | None,
    size: tuple[int, int] | None,
    assets: tuple[Path, ...],
    flat: bool,
    output: Path,
    frames: int,
) -> None:
    """Draw a scene, model, world, material or effect to a picture. Needs no display."""
    from PIL import Image

    if output.suffix.lower() not in Image.registered_extensions():
        raise click.BadParameter("name a picture, such as out.png", param_hint="--output")
    with staged(file, name, pipeline, assets, flat) as engine:
        engine.runtime.size = size = size or engine.runtime.size
        engine.step(frames)
        Image.fromarray(engine.render(*size)).convert("RGB").save(output)
    sys.exit(int(bool(engine.report.errors)))
