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

from footlight.cli.frames import RenderJob, render_frames
from footlight.cli.options import Listener
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.gpu.errors import GraphicsError

CONNECT_SECONDS = 10
BATCHES_PER_WORKER = 2
MAX_BATCH_FRAMES = 60
RETRIES = 2


@dataclass
class BatchResult:
    """What a worker sends back."""

    pictures: list[bytes] = field(default_factory=list)
    faults: list[Diagnostic] = field(default_factory=list)
    failure: str = ""


def render_on_cluster(job: RenderJob, address: str, listener: Listener) -> Iterator[bytes]:
    """Yield the same as `render_frames` does for all of a job's frames."""
    from distributed import KilledWorker

    with _connect(address) as client:
        workers = sum(client.nthreads().values())
        if not workers:
            click.echo(f"Waiting for a worker to join {address}", err=True)
        try:
            yield from _gather(client, job, max(workers, 1), listener)
        except (KilledWorker, subprocess.CalledProcessError) as error:
            message = "the same frames failed on every try; the workers' logs say why"
            raise click.ClickException(message) from error


def draw_batch(job: RenderJob, frames: range, skip: int = 0) -> BatchResult:
    """Runs on a worker. The first `skip` frames are drawn but not kept.

    It uses a subprocess, since Dask shares the `random` module's state with scripts.
    """
    if missing := [path for path in (job.file, *job.assets) if not path.exists()]:
        return BatchResult(
            failure=f"{missing[0]} is not there; mount it at the same path everywhere"
        )
    with tempfile.TemporaryDirectory() as scratch:
        (job_file := Path(scratch, "job")).write_bytes(pickle.dumps((job, frames, skip)))
        code = "import sys, footlight.cli.farm as farm; farm.run_batch_file(sys.argv[1])"
        subprocess.run([sys.executable, "-P", "-c", code, job_file], check=True)
        batch: BatchResult = pickle.loads(job_file.read_bytes())
    return batch


def run_batch_file(job_file: str) -> None:
    """Render the job pickled in a file, and overwrite the file with the result."""
    job, frames, skip = pickle.loads(Path(job_file).read_bytes())
    batch = BatchResult()
    try:
        batch.pictures += itertools.islice(
            render_frames(job, frames, batch.faults.append), skip, None
        )
    except (ContentError, GraphicsError, click.ClickException) as error:
        batch.failure = str(error)
    Path(job_file).write_bytes(pickle.dumps(batch))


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


def _gather(client: Any, job: RenderJob, workers: int, listener: Listener) -> Iterator[bytes]:
    """Batches overlap by a frame. Where two disagree on it, pictures depend on earlier ones."""
    frames = job.frames
    length = min(math.ceil(len(frames) / workers / BATCHES_PER_WORKER), MAX_BATCH_FRAMES)
    submit = partial(client.submit, draw_batch, job, pure=False, retries=RETRIES)
    pending = {
        at: submit(frames[at : at + length + 1], priority=-at)
        for at in range(0, max(len(frames) - 1, 1), length)
    }
    last = b""
    for at in list(pending):
        pictures = _received(pending.pop(at), listener)
        if at and pictures[0] != last:
            click.echo(
                f"Two workers drew frame {frames[at]} differently, as they do under motion blur "
                "or with different drivers; one worker draws the rest",
                err=True,
            )
            client.cancel(list(pending.values()))
            yield from _received(submit(frames, at + 1), listener)
            return
        yield from pictures[bool(at) :]
        last = pictures[-1]


def _received(future: Any, listener: Listener) -> list[bytes]:
    batch: BatchResult = future.result()
    for fault in batch.faults:
        listener(fault)
    if batch.failure:
        raise click.ClickException(f"on a worker: {batch.failure}")
    return batch.pictures
