"""Starting a built game once, as on a computer that has none of its author's tools."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from footlight.export.errors import ExportError
from footlight.export.layout import Layout

FRAMES = 3
MAX_SECONDS = 300
SHOWN_LINES = 20
SKIP = "if the game cannot run unattended, give --no-trial"
# Windows itself needs these.
_KEPT_VARIABLES = "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PROCESSOR_ARCHITECTURE"


def try_out(built: Path, layout: Layout, work: Path) -> None:
    """Raise `ExportError` unless it loads its libraries and runs a few frames with no error."""
    # A copy, so that nothing which the game writes is shipped.
    folder = shutil.copytree(built, work / "trial", symlinks=True)
    (home := work / "home").mkdir()
    try:
        result = subprocess.run(
            [folder / layout.program, "--headless", "--frames", str(FRAMES), "--seed", "0"],
            cwd=home,
            env=clean_environment(home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=MAX_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        message = f"the built game did not finish {FRAMES} frames in {MAX_SECONDS} seconds"
        raise ExportError(message + _quoted(error.output or b""), SKIP) from None
    except OSError as error:
        fix = "export to a disk that may run programs, or give --no-trial"
        raise ExportError(f"the built game cannot be started: {error.strerror}", fix) from None
    if status := result.returncode:
        fix = "add the module with --include-module" if _lacks(result.stdout) else "mend that"
        code = f"{status:#x}" if status > 255 else status  # As Windows documents its codes.
        message = f"the built game failed at its start, with status {code}"
        raise ExportError(message + _quoted(result.stdout), f"{fix}; {SKIP}")


def clean_environment(home: Path) -> dict[str, str]:
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    search = Path(kept["SYSTEMROOT"], "System32") if sys.platform == "win32" else home
    folders = dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "TMPDIR", "TEMP", "TMP"), str(home))
    own = {"FOOTLIGHT_LOG": str(home / "game.log"), "FOOTLIGHT_TRIAL": "1"}
    return kept | folders | own | {"PATH": str(search)}


def _lacks(output: bytes) -> bool:
    return b"ModuleNotFoundError" in output


def _quoted(output: bytes) -> str:
    lines = output.decode(errors="replace").splitlines()[-SHOWN_LINES:]
    return "".join(f"\n    {line}" for line in lines)
