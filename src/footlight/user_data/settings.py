"""Values that last between runs, in a JSON file."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any

import numpy as np

from footlight.core.atomic_files import write_atomically
from footlight.core.diagnostics import ContentError, Diagnostics, Location
from footlight.core.vectors import Vec3

MAX_DEPTH = 100


class UserSettings(MutableMapping[str, Any]):
    """A dictionary of numbers, text, booleans, lists and dictionaries that lasts between runs.

    A change is written when its frame ends. A tuple, vector or colour reads back as a list.
    """

    def __init__(
        self, path: Path | None, report: Diagnostics, touched: Callable[[], object]
    ) -> None:
        """`touched` is called when there may be something to `write`."""
        self._path, self._report, self._touched = path, report, touched
        self._values = self._read() or {}
        self._written = {key: json.dumps(value) for key, value in self._values.items()}
        """Each value as the file had it, which shows changes made inside a list too."""

    def __getitem__(self, key: str) -> Any:
        if isinstance(value := self._values[key], list | dict):
            self._touched()
        return value

    def __setitem__(self, key: str, value: object) -> None:
        self._values |= _plain({key: value})
        self._touched()

    def __delitem__(self, key: str) -> None:
        del self._values[key]
        self._touched()

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"UserSettings({self._values})"

    def setdefault(self, key: str, default: Any = None) -> Any:
        """Return a value, setting it first if there is none."""
        if key not in self._values:
            self[key] = default
        return self[key]

    def write(self) -> None:
        """Add the changes to the file, which another copy of the game may have changed too."""
        if (path := self._path) is None:
            return
        fix = "check that the disk has room and that the file may be written"
        try:
            values = _plain(self._values)
            texts = {key: json.dumps(value) for key, value in values.items()}
            if texts != self._written:
                self._merge(path, values, texts)
                self._written = texts
            return
        except OSError as error:
            cause = error.strerror
        except ContentError as error:
            cause = f"the file {error.diagnostic.message}"
        except (TypeError, ValueError) as error:
            cause, fix = str(error), "put no such value into a list or dictionary of the settings"
        message = f"the user settings cannot be written: {cause}"
        self._report.error(Location(str(path)), "unwritable-file", message, fix=fix)

    def _merge(self, path: Path, values: dict[str, Any], texts: dict[str, str]) -> None:
        if (stored := self._read()) is None and path.exists():
            path.replace(path.with_suffix(".damaged"))
        for key in {**self._written, **texts}:
            if stored is not None and texts.get(key) == self._written.get(key):
                values.pop(key, None)
            elif stored is not None:
                stored.pop(key, None)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps((stored or {}) | values, indent=1, sort_keys=True)
        write_atomically(path, text.encode())

    def _read(self) -> dict[str, Any] | None:
        """Return the file's values, or None if there is no file or it is damaged."""
        try:
            values = _plain(json.loads(self._path.read_bytes())) if self._path else {}
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            message, fix = f"cannot be read: {error.strerror}", "check that it may be read"
            where = Location(str(self._path))
            raise ContentError(where, "unreadable-file", message, fix=fix) from None
        except (ValueError, RecursionError) as error:
            values = error
        if isinstance(values, dict):
            return values
        self._report.error(
            Location(str(self._path), getattr(values, "lineno", 1)),
            "syntax",
            "the user settings are damaged, so the game starts with none",
            fix="mend or delete the file; the next change renames it to settings.damaged",
        )
        return None


def _plain(value: Any, depth: int = 0) -> Any:
    """Return a copy as JSON gives it back, or raise an error if that would be another value."""
    if depth > MAX_DEPTH:
        raise ValueError(f"a setting cannot hold itself, or be nested over {MAX_DEPTH} deep")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"a setting needs a finite number, not {value}")
    if value is None or isinstance(value, str | int | float):
        return json.loads(json.dumps(value))
    if isinstance(value, list | tuple | Vec3):
        return [_plain(item, depth + 1) for item in value]
    if not isinstance(value, Mapping):
        raise TypeError(f"a setting holds numbers, text, lists and dictionaries, not {value!r}")
    for key in value:
        if not isinstance(key, str):
            raise TypeError(f"a setting's key needs text, not {key!r}")
    return {key: _plain(item, depth + 1) for key, item in value.items()}
