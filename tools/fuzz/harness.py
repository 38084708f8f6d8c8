"""Runs a target on one input: a byte that chooses a seed's file, and then that file's content."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from footlight.core.diagnostics import ContentError, Diagnostic
from tools.fuzz.targets import Target, Use


class Harness(ExitStack):
    def __init__(self, target: Target, folder: Path) -> None:
        super().__init__()
        self._target = target
        self._uses: dict[Path, Use] = {}
        self._files: list[tuple[Path, str, bytes]] = []
        for number, seed in enumerate(target.seeds()):
            for name, content in seed.items():
                data = content.encode() if isinstance(content, str) else content
                (path := folder / str(number) / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                if name.endswith(tuple(target.suffixes.split())):
                    self._files.append((folder / str(number), name, data))
        self.inputs = [bytes([n]) + data for n, (_, _, data) in enumerate(self._files)]

    def file_of(self, data: bytes) -> tuple[Path, str, bytes]:
        """Return the folder, the name and the sound content of the file that an input replaces."""
        return self._files[sum(data[:1]) % len(self._files)]

    def run(self, data: bytes) -> list[Diagnostic]:
        """Return the faults of an input. Any exception is a find."""
        folder, name, sound = self.file_of(data)
        if folder not in self._uses:
            self._uses[folder] = self.enter_context(self._target.open(folder))
        (folder / name).write_bytes(data[1:])
        try:
            faults: Iterable[Diagnostic] = self._uses[folder](name)
        except ContentError as error:
            faults = [error.diagnostic]
        finally:
            (folder / name).write_bytes(sound)
        for fault in faults:
            # An exception in the game's own code has no fix.
            assert fault.code == "script" or (fault.file and fault.fix), fault
            assert fault.code != "internal", fault
        return list(faults)
