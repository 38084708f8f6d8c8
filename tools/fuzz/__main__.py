"""Fuzzes one target: python -m tools.fuzz TARGET [SECONDS]

Its corpus and finds are kept in build/fuzz/TARGET. It exits with 1 if there is a find.
"""

import gc
import os
import random
import resource
import shutil
import signal
import sys
import time
import traceback
import warnings
from pathlib import Path
from types import FunctionType
from typing import NoReturn

import atheris

import footlight
from tools.fuzz.harness import Harness
from tools.fuzz.mutator import dictionary, mutate
from tools.fuzz.targets import TARGETS

PACKAGE = Path(footlight.__file__).parent
MAX_SECONDS = 3.0
"""Of CPU time for an input, which is at most a few times as long as a seed."""
MAX_BYTES = 2 << 30


class Hang(BaseException):
    """Is no `Exception`, so that nothing reports it as a script's error and goes on."""


def hang(*_: object) -> NoReturn:
    raise Hang


def instrument(prefixes: list[str]) -> list[Path]:
    """Instrument the functions of the modules that begin so, and return their files."""
    paths = [
        path
        for path in PACKAGE.rglob("*.py")
        if ".".join(path.relative_to(PACKAGE).parts).startswith(tuple(prefixes))
    ]
    names = set(map(str, paths))
    for item in gc.get_objects():
        if isinstance(item, FunctionType) and item.__code__.co_filename in names:
            atheris.instrument_func(item)
    return paths


class Fuzzer:
    """Goes on after a find, and keeps the first input of each kind."""

    def __init__(self, name: str, seconds: float) -> None:
        self._name, self._folder = name, Path("build/fuzz", name).resolve()
        for stale in "seeds", "finds":
            shutil.rmtree(self._folder / stale, ignore_errors=True)
        for needed in "corpus", "finds":
            (self._folder / needed).mkdir(parents=True, exist_ok=True)
        self._harness = Harness(TARGETS[name], self._folder / "seeds")
        for number, data in enumerate(self._harness.inputs):
            (self._folder / f"corpus/seed-{number}").write_bytes(data)
        self._harness.run(self._harness.inputs[0])  # Some modules are imported on first use.
        self._words = dictionary(instrument(TARGETS[name].modules.split()))
        self._finds: set[str] = set()
        self._runs, self._end = 0, time.process_time() + seconds

    def fuzz(self) -> None:
        warnings.simplefilter("error", RuntimeWarning)  # NumPy's, of overflow and NaN.
        signal.signal(signal.SIGPROF, hang)
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
        longest = 6000 + max(path.stat().st_size for path in (self._folder / "corpus").iterdir())
        options = f"-max_len={longest}", "-len_control=0", f"-artifact_prefix={self._folder}/finds/"
        arguments = [sys.argv[0], str(self._folder / "corpus"), "-verbosity=0", *options]
        atheris.Setup(arguments, self._run, custom_mutator=self._mutate)
        atheris.Fuzz()

    def _mutate(self, data: bytes, longest: int, seed: int) -> bytes:
        chance, content = random.Random(seed), data[1:]
        if chance.random() < 0.3:  # Most of a corpus is broken, and so never gets far.
            content = self._harness.file_of(data)[2]
        elif chance.random() < 0.4:
            return data[:1] + bytes(atheris.Mutate(content, longest - 1))
        return (data[:1] + mutate(content, self._words, chance))[:longest]

    def _run(self, data: bytes) -> None:
        self._runs += 1
        signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
        try:
            self._harness.run(data)
        except (Exception, Hang) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._keep(data, error)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() > self._end:
            print(f"{self._name}: {self._runs:,} executions, {len(self._finds)} finds", flush=True)
            self._harness.close()
            os._exit(bool(self._finds))  # libFuzzer has no way to return.

    def _keep(self, data: bytes, error: BaseException) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        last = ([f for f in frames if f.filename.startswith(str(PACKAGE))] or frames)[-1]
        kind = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        if isinstance(error, AssertionError) and error.args:
            kind += f"-{getattr(error.args[0], 'code', '')}"
        if kind not in self._finds:
            self._finds.add(kind)
            seed, name, _ = self._harness.file_of(data)
            shutil.copytree(seed, folder := self._folder / "finds" / kind)
            (folder / name).write_bytes(data[1:])
            text = "".join(traceback.format_exception(error))
            (folder.parent / f"{kind}.txt").write_text(text, "utf-8", "replace")
            (self._folder / "corpus" / kind).write_bytes(data)  # The next run tries it again.
            print(folder / name, flush=True)


if __name__ == "__main__":
    if not sys.argv[1:] or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    Fuzzer(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 120).fuzz()
