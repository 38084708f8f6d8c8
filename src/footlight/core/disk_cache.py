"""The user's cache folder, for results that are slow to make and safe to lose."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from footlight.core.atomic_files import write_atomically

CHECKSUM_BYTES = 32


def user_cache_folder(name: str) -> Path:
    """Return where one kind of result is kept. The folder may not exist yet."""
    if chosen := os.environ.get("FOOTLIGHT_CACHE"):
        return Path(chosen, name).absolute()
    usual = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(usual or os.path.expanduser("~/.cache"), "footlight", name)


class DiskCache:
    """Bytes by key, one file each. Damaged entries are misses, and failed writes are ignored."""

    def __init__(self, folder: Path, max_bytes: int = 256 << 20) -> None:
        self._folder, self._max_bytes = folder, max_bytes
        self._room = 0
        """How much more can be written before the folder's size is looked at again."""

    def get(self, key: str) -> bytes | None:
        path = self._folder / key
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        data = stored[CHECKSUM_BYTES:]
        if stored[:CHECKSUM_BYTES] != _checksum(key, data):
            return None
        with suppress(OSError):
            os.utime(path)
        return data

    def put(self, key: str, data: bytes) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._folder / key, _checksum(key, data) + data)
            self._room -= CHECKSUM_BYTES + len(data)
            if self._room < 0:
                self._evict()

    def _evict(self) -> None:
        """Delete the least recently used entries, until a quarter of the limit is free."""
        files = [(path.stat(), path) for path in self._folder.iterdir() if path.is_file()]
        self._room = self._max_bytes - sum(status.st_size for status, _ in files)
        for status, path in sorted(files, key=lambda file: file[0].st_mtime_ns):
            if self._room >= self._max_bytes // 4:
                break
            path.unlink(missing_ok=True)
            self._room += status.st_size


def _checksum(key: str, data: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(data)
    return digest.digest()
