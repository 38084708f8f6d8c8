"""What the benchmarks share: the driver's settings, CPU timing, and reporting against targets."""

import gc
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

STEADY = {
    "LP_NUM_THREADS": "0",
    "GALLIUM_THREAD": "0",
    "OPENBLAS_NUM_THREADS": "1",
    # Or page faults shift results by milliseconds.
    "MALLOC_TRIM_THRESHOLD_": "268435456",
    "MALLOC_MMAP_THRESHOLD_": "33554432",
}


def environment(*, rasterise: bool) -> dict[str, str]:
    """Return the variables to time under. Without rasterising, only the engines' own cost shows."""
    return {**os.environ, **STEADY, "GALLIUM_NOOP": "0" if rasterise else "1"}


def steady(*, rasterise: bool = False) -> None:
    """Start this program again under those variables, unless it already runs under them."""
    if (wanted := environment(rasterise=rasterise)) != dict(os.environ):
        os.execve(sys.executable, sys.orig_argv, wanted)


def cpu_seconds(work: Callable[[], object], times: int = 1) -> float:
    start = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - start) / times


def interleaved(
    frames: Sequence[Callable[[], object]], rounds: int = 9, times: int = 10
) -> list[float]:
    """Return each function's median CPU seconds, interleaved so that drift affects all alike."""
    for frame in frames:
        cpu_seconds(frame, 3)
    samples = [[cpu_seconds(frame, times) for frame in frames] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def resident_bytes() -> int:
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def verdict(text: str, met: bool) -> bool:
    print(f"{text}  {'ok' if met else 'MISSED'}", flush=True)
    return met
