"""Spreading a range of frames over a Dask cluster whose workers see the same files."""

import itertools
import math
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import click

from footlight.cli.filming import Shoot, film
from footlight.cli.options import Hear
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.gpu.errors import GraphicsError

CONNECT_SECONDS = 10
BATCHES_PER_WORKER = 2
MAX_BATCH_FRAMES = 60
RETRIES = 2


@dataclass
class Batch:
    """What a worker sends back."""

    pictures: list[bytes] = field(default_factory=list)
    faults: list[Diagnostic] = field(default_factory=list)
    failure: str = ""


def film_on_cluster(shoot: Shoot, address: str, hear: Hear) -> Iterator[bytes]:
    """Yield the same as `film` does for all of a shoot's frames."""
    from distributed import KilledWorker

    with _connect(address) as client:
        workers = sum(client.nthreads().values())
        if not workers:
            click.echo(f"Waiting for a worker to join {address}", err=True)
        try:
            yield from _gather(client, shoot, max(workers, 1), hear)
        except (KilledWorker, subprocess.CalledProcessError) as error:
            message = "the same frames failed on every try; the workers' logs say why"
            raise click.ClickException(message) from error


def draw_batch(shoot: Shoot, frames: range, skip: int = 0) -> Batch:
    """Runs on a worker. The first `skip` frames are drawn but not kept.

    It takes a process of its own: Dask draws on the same random generator as scripts do.
    """
    if missing := [path for path in (shoot.file, *shoot.assets) if not path.exists()]:
        return Batch(failure=f"{missing[0]} is not there; mount it at the same path everywhere")
    with tempfile.TemporaryDirectory() as scratch:
        (letter := Path(scratch, "letter")).write_bytes(pickle.dumps((shoot, frames, skip)))
        code = "import sys, footlight.cli.farm as farm; farm.answer(sys.argv[1])"
        subprocess.run([sys.executable, "-P", "-c", code, letter], check=True)
        batch: Batch = pickle.loads(letter.read_bytes())
    return batch


def answer(letter: str) -> None:
    """Replace the order in a file with its batch."""
    shoot, frames, skip = pickle.loads(Path(letter).read_bytes())
    batch = Batch()
    try:
        batch.pictures += itertools.islice(film(shoot, frames, batch.faults.append), skip, None)
    except (ContentError, GraphicsError, click.ClickException) as error:
        batch.failure = str(error)
    Path(letter).write_bytes(pickle.dumps(batch))


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        fix = "write an address such as tcp://HOST:8786"
        raise click.BadParameter(f"{error}; {fix}", param_hint="--scheduler") from None
    except OSError:
        message = f"no Dask scheduler answers at {address}; start one with `dask scheduler`"
        raise click.ClickException(message) from None


def _gather(client: Any, shoot: Shoot, workers: int, hear: Hear) -> Iterator[bytes]:
    """Batches overlap by a frame. Where two disagree on it, pictures depend on earlier ones."""
    frames = shoot.frames
    length = min(math.ceil(len(frames) / workers / BATCHES_PER_WORKER), MAX_BATCH_FRAMES)
    submit = partial(client.submit, draw_batch, shoot, pure=False, retries=RETRIES)
    pending = {
        at: submit(frames[at : at + length + 1], priority=-at)
        for at in range(0, max(len(frames) - 1, 1), length)
    }
    last = b""
    for at in list(pending):
        pictures = _received(pending.pop(at), hear)
        if at and pictures[0] != last:
            click.echo(
                f"Two workers drew frame {frames[at]} differently, as they do under motion blur "
                "or with different drivers; one worker draws the rest",
                err=True,
            )
            client.cancel(list(pending.values()))
            yield from _received(submit(frames, at + 1), hear)
            return
        yield from pictures[bool(at) :]
        last = pictures[-1]


def _received(future: Any, hear: Hear) -> list[bytes]:
    batch: Batch = future.result()
    for fault in batch.faults:
        hear(fault)
    if batch.failure:
        raise click.ClickException(f"on a worker: {batch.failure}")
    return batch.pictures
