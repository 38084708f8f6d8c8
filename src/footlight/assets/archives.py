"""Zips that are not held open, since Windows lets nobody replace a file that is."""

import io
import zipfile
from pathlib import Path
from typing import Any


def open_archive(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BufferedReader(_OpenedPerRead(path)))


class _OpenedPerRead(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._path, self._position = path, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = self._path.stat().st_size if whence == io.SEEK_END else self._position * whence
        if start + offset < 0:
            raise OSError("it is too short")
        self._position = start + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._path.open("rb", buffering=0) as file:
            file.seek(self._position)
            count: int = file.readinto(buffer)
        self._position += count
        return count
