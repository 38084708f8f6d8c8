"""Stops a Python script that does not return, if the user says so.

A thread samples the main thread's stack. When one call into the project's code has lasted long,
it has the main thread run a signal handler, which asks. No real signal is sent, so this works on
Windows too. A script is stopped by a trace function, which raises only in the project's own
frames: the engine is never interrupted halfway through a change.
"""

import _thread
import dis
import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from footlight.core.diagnostics import Diagnostic, Location, as_error
from footlight.scripting.faults import MAX_FRAMES

STALL_SECONDS = 2.0
SAMPLE_SECONDS = 0.05
# Any that nothing else uses would do. Windows has few.
SIGNAL: int = getattr(signal, "SIGURG", None) or getattr(signal, "SIGBREAK")  # noqa: B009
LOOPS = "JUMP_BACKWARD", "POP_JUMP_BACKWARD"
LOOPS_AND_CALLS = *LOOPS, "CALL"


class Stall(NamedTuple):
    where: Location
    seconds: float


StallHandler = Callable[[Stall], bool]
"""Called on the main thread, again and again while a script runs. True stops the script."""


class _Stopped(NamedTuple):
    fault: Diagnostic
    versions: dict[str, int]
    """The modification time of each file that was on the stack."""


class Watchdog:
    """Make it on the main thread. With no `on_stall` it does nothing."""

    def __init__(self, on_stall: StallHandler | None) -> None:
        self._on_stall = on_stall
        self._stalled: tuple[FrameType, float] | None = None
        """The engine's frame that has called a script, and when that was first seen."""
        self._stopped: dict[CodeType, _Stopped] = {}
        """By the function that the engine called, and the modules being run. They stop unasked."""
        self._faults: list[Diagnostic] = []
        self._former_trace: Any = None
        self._handling = False
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        if on_stall is not None:
            self._former_handler = signal.signal(SIGNAL, self._handle)
            self._thread.start()

    def collect(self) -> list[Diagnostic]:
        """Return the faults of the scripts stopped since the last call. Call it outside scripts."""
        faults, self._faults = self._faults, []
        if faults:
            sys.settrace(self._former_trace)
        return faults

    def forget(self) -> None:
        """Give the scripts that were stopped another chance."""
        self.collect()
        self._stopped.clear()

    def close(self) -> None:
        if self._thread.is_alive():
            self._closed.set()
            self._thread.join()
            self.collect()
            signal.signal(SIGNAL, self._former_handler)

    def _watch(self) -> None:
        while not self._closed.wait(SAMPLE_SECONDS):
            if not self._handling and self._due():
                _thread.interrupt_main(signal.Signals(SIGNAL))

    def _due(self) -> bool:
        stack = [*_stack(sys._current_frames().get(threading.main_thread().ident or 0))]  # noqa: SLF001
        scripts = [*filter(_is_script, stack)]
        if self._stalled is None or self._stalled[0] not in stack:
            caller = scripts[-1].f_back if scripts else None
            self._stalled = caller and (caller, time.monotonic())
            return False
        patience = 0 if any(frame.f_code in self._stopped for frame in scripts) else STALL_SECONDS
        return bool(scripts) and time.monotonic() - self._stalled[1] >= patience

    def _handle(self, number: int, frame: FrameType | None) -> None:
        stack, stalled = [*_stack(frame)], self._stalled
        scripts = [*filter(_is_script, stack)]
        if self._handling or not (scripts and stalled and stalled[0] in stack):
            return
        self._handling = True
        try:
            self._consider(scripts, time.monotonic() - stalled[1])
        finally:
            self._handling = False

    def _consider(self, scripts: list[FrameType], seconds: float) -> None:
        known = (fault for frame in scripts if (fault := self._earlier_fault(frame.f_code)))
        if fault := next(known, None) or self._ask(scripts, seconds):
            if not self._faults:
                self._former_trace = sys.gettrace()
            self._faults.append(fault)
            for frame in scripts:
                self._arm(frame, fault)

    def _ask(self, scripts: list[FrameType], seconds: float) -> Diagnostic | None:
        assert self._on_stall is not None
        where, *callers = map(_place, scripts[:MAX_FRAMES])
        if seconds < STALL_SECONDS or not self._on_stall(Stall(where, seconds)):
            return None
        message = f"the script was stopped here, after {seconds:.0f} s without returning"
        message += "".join(f"\n  called from {place}" for place in callers)
        fix = "end the loop, or spread its work over frames with `await`"
        fault = Diagnostic("error", where, "limit", message, fix)
        codes = [frame.f_code for frame in scripts]
        versions = {code.co_filename: _version(code.co_filename) for code in codes}
        for code in codes:
            if code is codes[-1] or code.co_name == "<module>":
                self._stopped[code] = _Stopped(fault, versions)
        return fault

    def _earlier_fault(self, code: CodeType) -> Diagnostic | None:
        """Return where it was stopped before, unless a file of it has been edited since."""
        known = self._stopped.get(code)
        if known and any(_version(file) != version for file, version in known.versions.items()):
            del self._stopped[code]
            return None
        return known.fault if known else None

    def _arm(
        self, frame: FrameType, fault: Diagnostic, at: tuple[str, ...] = LOOPS_AND_CALLS
    ) -> None:
        """Have a frame raise at the next of these instructions, and then at every turn of a loop.

        So no `except` clause can go on with it, while `finally` and `with` still clean up.
        """
        frame.f_trace_opcodes = True
        frame.f_trace = tracer = partial(_raise, fault, at, armed := [frame])
        sys.settrace(self._on_call)
        # Python drops a trace function that raises, and turns tracing off.
        weakref.finalize(tracer, self._arm_again, armed, fault).atexit = False

    def _arm_again(self, armed: list[FrameType], fault: Diagnostic) -> None:
        if self._faults and armed and (frame := armed.pop()).f_trace is None:
            self._arm(frame, fault, LOOPS)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> None:
        """Every other entity with the script would stall in its turn."""
        if _is_script(frame) and (fault := self._earlier_fault(frame.f_code)):
            self._arm(frame, fault)


def _raise(
    fault: Diagnostic,
    at: tuple[str, ...],
    armed: list[FrameType],
    frame: FrameType,
    event: str,
    argument: object,
) -> None:
    if event == "return":
        armed.clear()
    elif event == "opcode":
        names = (dis.opname[number] for number in frame.f_code.co_code[frame.f_lasti :: 2])
        if next(name for name in names if name != "EXTENDED_ARG").startswith(at):
            raise as_error(fault)


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _is_script(frame: FrameType) -> bool:
    """The methods that `dataclass` writes have their module's globals too, but no file."""
    names = frame.f_globals
    return "__footlight_file__" in names and frame.f_code.co_filename == names.get("__file__")


def _place(frame: FrameType) -> Location:
    # The jump at the end of a loop may have no line of its own.
    code = frame.f_code
    lines = [line for start, _, line in code.co_lines() if line and start <= frame.f_lasti]
    return Location(frame.f_globals["__footlight_file__"].name, [code.co_firstlineno, *lines][-1])


def _version(file: str) -> int:
    """A script may lie in a zip, or have been deleted."""
    path = next(each for each in (Path(file), *Path(file).parents) if each.exists())
    return path.stat().st_mtime_ns
