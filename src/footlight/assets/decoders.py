"""Decoding compressed meshes and textures with native libraries, in processes of their own."""

import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from footlight.assets import decoder_process
from footlight.core.diagnostics import ContentError, Location

SERVE_OPTION = "--serve-decoders"
"""Makes an exported game, which has no Python to start, run as the decoder process."""
MAX_SECONDS = 120.0
Process = subprocess.Popen[bytes]


class Decoders:
    """Starts a process when first needed, and another for each thread that finds all busy."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        """The modules that it has been asked for."""
        self._idle: list[Process] = []
        weakref.finalize(self, _stop, self._idle)

    def decode(self, module: str, what: str, where: Location, *arguments: object) -> Any:
        """Return what one of `decoder_process.DECODERS` gives, or raise `ContentError`."""
        self.used.add(module)
        found = find_spec(module) is not None
        status, value = self._ask(module, arguments) if found else ("missing", "not installed")
        if status == "missing":
            message = f"{what} needs the library {module}: {value}"
            fix = f"run pip install {module}, or export the file without compression"
            raise ContentError(where, "missing-module", message, fix=fix)
        if status != "done":
            fix = "copy or export the file again"
            raise ContentError(where, "bad-value", f"{what} cannot be decoded: {value}", fix=fix)
        return value

    def close(self) -> None:
        _stop(self._idle)

    def _ask(self, module: str, arguments: tuple[object, ...]) -> tuple[str, Any]:
        process = self._take()
        assert process.stdin is not None and process.stdout is not None
        watchdog = threading.Timer(MAX_SECONDS, process.kill)
        watchdog.daemon = True
        watchdog.start()
        answer = None
        try:
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                pickle.dump((module, arguments), process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()
                answer = pickle.load(process.stdout)
        finally:
            watchdog.cancel()
            if answer is None:
                _stop([process])
            else:
                self._idle.append(process)
        return answer or ("failed", f"{module} crashed or hung on it")

    def _take(self) -> Process:
        with suppress(IndexError):
            while (process := self._idle.pop()).poll() is not None:
                _stop([process])
            return process
        script = (
            [SERVE_OPTION] if getattr(sys, "frozen", False) else ["-P", decoder_process.__file__]
        )
        return subprocess.Popen(
            [sys.executable, *script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _stop(processes: list[Process]) -> None:
    while processes:
        with suppress(OSError), processes.pop() as process:
            process.kill()
