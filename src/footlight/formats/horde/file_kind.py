"""What the reader asks of each kind of file."""

from typing import Any, ClassVar

from footlight.assets.files import File
from footlight.formats.horde.paths import Paths


class FileKind:
    """A kind of file that holds one asset, of the class `asset`."""

    section: ClassVar[str]
    asset: ClassVar[type]

    def __init__(self, paths: Paths) -> None:
        self.paths = paths

    def lower(self, file: File, part: str) -> object | None:
        raise NotImplementedError

    def describe(self, file: File) -> Any:
        raise NotImplementedError

    def read(self, kind: type, file: File, part: str) -> object | None:
        return self.lower(file, part) if kind is self.asset else None

    def contents(self, file: File) -> list[tuple[type, str]]:
        """Return the class of each asset and the part of its name after `#`."""
        return [(self.asset, "")]

    def inspect(self, file: File) -> Any:
        return self.paths.library.derive((FileKind, file), lambda: self.describe(file))
