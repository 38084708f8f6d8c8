"""`footlight export`, run in a process of its own so that the editor goes on and can cancel it."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

COMMAND = sys.executable, "-P", "-m", "footlight", "export"
CLEANUP_SECONDS = 5.0
_STEP = re.compile(r"progress: (\d+)/(\d+) (.*)")
_USAGE = "Usage: ", "Try '"


class Log:
    """What an export has printed so far."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.step, self.fraction = "checking the project", 0.0

    def read(self, stream: IO[str]) -> None:
        with stream:
            for line in map(str.rstrip, stream):
                if step := _STEP.fullmatch(line):
                    self.step, self.fraction = step[3], int(step[1]) / (int(step[2]) + 1)
                elif not line.startswith(_USAGE) and (line or self.lines):
                    self.lines.append(line)


class ExportJob:
    """Exports the project as it is on disk. One that is dropped is cancelled."""

    def __init__(self, root: Path, output: Path, options: Sequence[str] = ()) -> None:
        settings = {"FOOTLIGHT_PROGRESS": "1", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}
        output, job = root / output.expanduser(), secrets.token_hex(4)
        self._process = subprocess.Popen(
            [*COMMAND, root, f"--output={output}", *options],
            env=os.environ | settings | {"FOOTLIGHT_JOB": job},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        self.log, self._cancelled = Log(), False
        self._reader = threading.Thread(
            target=self.log.read, args=[self._process.stdout], daemon=True
        )
        self._reader.start()
        self._end = weakref.finalize(self, _end, self._process, output.resolve().parent, job)

    @property
    def state(self) -> Literal["running", "done", "failed", "cancelled"]:
        if self._reader.is_alive() or self._process.poll() is None:
            return "running"
        return (
            "done" if not self._process.returncode else "cancelled" if self._cancelled else "failed"
        )

    def wait(self) -> None:
        self._process.wait()
        self._reader.join()

    def cancel(self) -> None:
        """End it, with the compilers and PyInstaller that it has started."""
        self._cancelled = True
        self._end()


def _end(process: "subprocess.Popen[str]", folder: Path, job: str) -> None:
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)  # As for Ctrl-C, it deletes its temporary files.
            try:
                process.wait(CLEANUP_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    for scratch in folder.glob(f".export-{job}*"):  # One that was killed has left it.
        shutil.rmtree(scratch, ignore_errors=True)
