"""Where an export's parts lie, on each system."""

import sys
from dataclasses import dataclass
from pathlib import Path

LIBRARY_FOLDER = "_internal"
PROJECT_FOLDER = "content/project"
PROGRAM_NAME_FILE = "content/program.txt"
"""Names the Python file to run, where the game is one."""


@dataclass(frozen=True)
class Layout:
    """Its paths are relative to the export's folder."""

    name: str
    platform: str = sys.platform

    @property
    def opened(self) -> Path:
        """What the player double-clicks."""
        return Path(self.name + {"win32": ".exe", "darwin": ".app"}.get(self.platform, ""))

    @property
    def program(self) -> Path:
        in_bundle = self.platform == "darwin"
        return self.opened / "Contents/MacOS" / self.name if in_bundle else self.opened


def resource_folder(program: Path) -> Path:
    """Return the folder that holds a program's `content`. A signed .app has only code in MacOS."""
    in_bundle = program.parent.match("*.app/Contents/MacOS")
    return program.parent.with_name("Resources") if in_bundle else program.parent
