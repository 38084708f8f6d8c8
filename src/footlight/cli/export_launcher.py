"""The first code of an exported game: it keeps the log, and tells the player of a crash.

It runs as a script, and imports Footlight only once a failure to do so can be told.
"""

import faulthandler
import importlib
import io
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import IO, Any, NoReturn

from platformdirs import user_log_path

MAX_LOG_BYTES = 10 << 20
ENDED = b"The game has ended.\n"
# What `faulthandler` writes. On Windows it does so for exceptions that are then handled, too.
_FATAL = re.compile(rb"^(Fatal Python error|Windows fatal exception)", re.MULTILINE)


class Log:
    """A file that never fails the game. The run before is kept beside it."""

    def __init__(self, path: Path) -> None:
        self.path, self.previous = path, path.with_suffix(f".previous{path.suffix}")
        self.file: IO[bytes] | None = None
        self.follows_crash, self.room = False, MAX_LOG_BYTES
        with suppress(OSError):  # Also while another instance has it open, on Windows.
            if path.is_file():
                text = path.replace(self.previous).read_bytes()
                self.follows_crash = bool(_FATAL.search(text)) and not text.endswith(ENDED)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            self.file = path.open("ab", buffering=0)

    def write(self, data: bytes, *, always: bool = False) -> None:
        if self.file is not None and (self.room > 0 or always):
            self.room -= len(data)
            full = b"\nThe log is full.\n" if self.room <= 0 and not always else b""
            with suppress(OSError):
                self.file.write(data + full)


class Tee(io.RawIOBase):
    """Writes to the log, and to a standard stream where there is one."""

    name = "<log>"

    def __init__(self, log: Log, stream: IO[bytes] | None) -> None:
        self._log, self._stream = log, stream

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def fileno(self) -> int:
        file = self._stream or self._log.file
        return file.fileno() if file else super().fileno()

    def write(self, data: Any) -> int:
        self._log.write(bytes(data))
        if self._stream is not None:
            with suppress(OSError):
                self._stream.write(data)
                self._stream.flush()
        return len(data)


class LeftOut:
    """The last import hook: it explains the absence of a library that the export left out."""

    def __init__(self, purposes: Mapping[str, str]) -> None:
        self._purposes = purposes

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        return ModuleSpec(name, self) if name in self._purposes else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> NoReturn:
        name = spec.name
        fact = f"this game was exported without {name}, the library for {self._purposes[name]}"
        fix = f"its author can export it with --include-module {name}"
        raise ModuleNotFoundError(f"{fact}; {fix}", name=name)

    exec_module = create_module


def parent_console() -> IO[bytes] | None:
    """Return the console of the command prompt that started a windowed program, if one did."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.AttachConsole(-1)
        with suppress(OSError):
            return open("CONOUT$", "wb")
    return None


def show_error(title: str, text: str) -> None:
    """Show a message box, and wait until it is closed."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, text, title, 0x10010)  # Error icon, in front.
        return
    alert = "display alert (item 1 of argv) message (item 2 of argv) as critical"
    # PyInstaller points this at the game's libraries, which would break the system's programs.
    variables = os.environ | {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH_ORIG", "")}
    for command in (
        ["osascript", "-e", "on run argv", "-e", alert, "-e", "end run", "--", title, text],
        ["zenity", "--error", "--no-markup", f"--title={title}", f"--text={text}"],
        ["kdialog", "--title", title, "--error", text],
        ["xmessage", "-center", text],
    ):
        if shutil.which(command[0]):
            subprocess.run(command, env=variables, capture_output=True)
            return


def launch(settings: Mapping[str, Any], play: Callable[[], object]) -> int:
    """Run the game with its output logged, and return its status."""
    title = settings["title"]
    usual = user_log_path("footlight", appauthor=False) / f"{settings['id']}.log"
    log = Log(Path(os.environ.get("FOOTLIGHT_LOG") or usual).absolute())
    started = f"{title}, {time.strftime('%Y-%m-%d %H:%M:%S')}, {sys.platform} {platform.machine()}"
    log.write(f"{started}, Footlight {settings['version']}\n".encode())
    for name in "stdout", "stderr":
        stream = getattr(sys, name)
        tee = Tee(log, stream.buffer if stream else parent_console())
        setattr(sys, name, io.TextIOWrapper(tee, "utf-8", "backslashreplace", line_buffering=True))
    if log.file is not None:
        faulthandler.enable(log.file)
    sys.meta_path.append(LeftOut(settings["left_out"]))
    # A message box would hold up a run that nobody watches.
    attended = not any(word.startswith(("--headless", "--frames")) for word in sys.argv[1:])
    if attended and log.follows_crash:
        show_error(title, f"{title} crashed when it last ran. The log is in\n\n{log.previous}")
    status, cause = _outcome(play, log)
    if cause:
        place = f"The log is in {log.path}" if log.file else f"No log can be written to {log.path}"
        print(place, file=sys.stderr)
        if attended and not sys.stderr.isatty():
            show_error(title, f"{title} has stopped.\n\n{cause[:1000]}\n\n{place}")
    sys.stdout.flush()
    log.write(ENDED, always=True)
    return status


def _outcome(play: Callable[[], object], log: Log) -> tuple[int, str]:
    """Return the status, and the cause if it has crashed."""
    try:
        play()
    except SystemExit as end:
        if end.code is None or isinstance(end.code, int):
            return end.code or 0, ""
        cause = details = str(end.code)
    except Exception as error:
        cause, details = traceback.format_exception_only(error)[-1], traceback.format_exc()
    else:
        return 0, ""
    log.room = MAX_LOG_BYTES
    print(details.rstrip(), file=sys.stderr)
    return 1, cause.strip()


def main() -> None:
    folder = Path(vars(sys)["_MEIPASS"])
    settings = json.loads((folder / "launch.json").read_bytes())

    def play() -> None:
        if os.environ.get("FOOTLIGHT_TRIAL"):
            for name in settings["native_modules"]:
                importlib.import_module(name)
        from footlight import cli
        from footlight.cli import exported

        cli.main(exported.game, None)

    if sys.argv[1:] == [settings["serve_option"]]:
        from footlight.assets.decoder_process import serve

        serve()
    else:
        sys.exit(launch(settings, play))


if __name__ == "__main__":
    main()
