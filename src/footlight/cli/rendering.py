"""`render`."""

import io
import itertools
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click
from PIL import Image

from footlight.cli.farm import render_on_cluster
from footlight.cli.frames import RenderJob, render_frames
from footlight.cli.options import OUTPUT, preview_options, require_extra, up_option
from footlight.cli.pictures import check_pictures, picture_kind
from footlight.cli.progress import Progress
from footlight.core.atomic_files import case_variants, folded_name, write_atomically
from footlight.core.diagnostics import Diagnostics
from footlight.engine.engine import print_diagnostic
from footlight.scene.runtime import STEP_SECONDS

TURN = range(0, 240, 2)
# An animation is put together in memory.
MAX_ANIMATION_PIXELS = 500_000_000
# A GIF counts in hundredths of a second, and browsers slow down one that asks for less than two.
GIF_TICK_MS, GIF_LEAST_MS = 10, 20


def _frames(
    context: click.Context, option: click.Parameter, text: str | None
) -> int | range | None:
    if text is None:
        return None
    if not re.fullmatch(r"\d{1,9}(:\d{1,9}(:[1-9]\d{0,8})?)?", text):
        raise click.BadParameter("write a frame such as 60, or a range such as 0:120 or 0:120:2")
    if ":" not in text:
        return int(text)
    if not (frames := range(*map(int, text.split(":")))):
        raise click.BadParameter("A:B runs from A to just before B, so B must be the greater")
    return frames


@click.command()
@preview_options
@up_option
@click.option("-o", "--output", type=OUTPUT, required=True, help="The picture to write.")
@click.option(
    "--frames",
    metavar="N|A:B[:STEP]",
    callback=_frames,
    help="Draw frame N, or those from A to just before B. There are 60 to a second.",
)
@click.option("--turntable", is_flag=True, help="Circle the scene once over the frames.")
@click.option("--seed", type=int, default=0, help="The random seed.")
@click.option("--scheduler", metavar="ADDRESS", help="Spread the frames over a Dask cluster.")
def render(
    file: Path,
    name: str | None,
    pipeline: str | None,
    size: tuple[int, int] | None,
    assets: tuple[Path, ...],
    flat: bool,
    up: str,
    output: Path,
    frames: int | range | None,
    turntable: bool,
    seed: int,
    scheduler: str | None,
) -> None:
    """Draw a scene, model, world, material or effect to a picture. Needs no display.

    A range of frames gives an animation if the output is a .gif or .webp. Otherwise, or if its
    name has ### in it, each frame is a numbered picture.
    """
    kind = picture_kind(output, "--output")
    if turntable and isinstance(frames, int):
        raise click.BadParameter(f"a turn needs a range, such as 0:{frames}", param_hint="--frames")
    frames = (TURN if turntable else 0) if frames is None else frames
    numbers = frames if isinstance(frames, range) else range(frames, frames + 1)
    animated = frames is numbers and kind in ("GIF", "WEBP") and "#" not in output.stem
    numbered = frames is numbers and not animated
    taken = _taken(output, numbers) if numbered else case_variants(output)
    check_pictures(taken, "--output", file, assets, flat)
    places = tuple(path.absolute() for path in assets)
    job = RenderJob(
        file.absolute(), name, pipeline, size, places, flat, up, seed, numbers, turntable
    )
    report, progress = Diagnostics(), Progress("Rendering", len(numbers))
    report.listeners += (lambda _: progress.clear()), print_diagnostic
    output.parent.mkdir(parents=True, exist_ok=True)
    with progress, closing(_pictures(job, scheduler, report, progress)) as pictures:
        if animated:
            write_atomically(output, _animation(pictures, numbers, kind))
        else:
            for number, png in zip(numbers, pictures, strict=True):
                path = _numbered(output, number, numbers) if numbered else output
                write_atomically(path, png if kind == "PNG" else _encoded([png], kind))
    sys.exit(int(bool(report.errors)))


def _pictures(
    job: RenderJob, scheduler: str | None, report: Diagnostics, progress: Progress
) -> Generator[bytes, None, None]:
    if scheduler is None:
        pictures = render_frames(
            job, job.frames, report.add, lambda name: click.echo(f"Drawing with {name}")
        )
    else:
        require_extra("farm", "distributed", "--scheduler needs Dask")
        pictures = render_on_cluster(job, scheduler, report.add)
    for png in pictures:
        progress.advance()
        yield png


def _numbered(output: Path, number: int, numbers: range) -> Path:
    """Put the number in place of the name's last #s, or after it, so that the files sort."""
    marked = re.fullmatch(r"(.*?)(#+)([^#]*)", output.stem)
    before, marks, after = marked.groups() if marked else (output.stem, "####", "")
    digits = max(len(marks), len(str(numbers[-1])))
    return output.with_stem(f"{before}{number:0{digits}}{after}")


def _taken(output: Path, numbers: range) -> list[Path]:
    """Return the files that have the name of one of the numbered pictures, in any letter case."""
    digits = len(str(numbers[-1]))

    def is_taken(name: str) -> bool:
        found = (int(text) for text in re.findall(rf"(?=([0-9]{{{digits}}}))", name))
        names = (_numbered(output, number, numbers).name for number in found if number in numbers)
        return folded_name(name) in map(folded_name, names)

    return [path for path in output.parent.glob("*") if is_taken(path.name)]


def _animation(pictures: Iterator[bytes], frames: range, kind: str) -> bytes:
    width, height = Image.open(io.BytesIO(first := next(pictures))).size
    if width * height * len(frames) > MAX_ANIMATION_PIXELS:
        most = MAX_ANIMATION_PIXELS // (width * height)
        message = f"an animation of {width}x{height} holds at most {most} frames"
        raise click.UsageError(f"{message}; choose a smaller --size, a STEP, or numbered PNGs")
    tick, least = (GIF_TICK_MS, GIF_LEAST_MS) if kind == "GIF" else (1, 1)
    period = max(frames.step * STEP_SECONDS * 1000, least)
    # The times are rounded, not their differences, so that no error adds up.
    times = [round(index * period / tick) * tick for index in range(len(frames) + 1)]
    durations = [end - start for start, end in itertools.pairwise(times)]
    return _encoded([first, *pictures], kind, save_all=True, duration=durations, loop=0)


def _on_black(picture: Image.Image) -> Image.Image:
    if picture.mode != "RGBA":
        return picture
    return Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture).convert("RGB")


def _encoded(pictures: Iterable[bytes], kind: str, **options: Any) -> bytes:
    first, *others = (_on_black(Image.open(io.BytesIO(png))) for png in pictures)
    first.save(data := io.BytesIO(), kind, append_images=others, quality=90, **options)
    return data.getvalue()
