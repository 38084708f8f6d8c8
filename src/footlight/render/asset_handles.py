"""The assets that frames name, each kept loaded for as long as every frame asks for it."""

from typing import Any, TypeVar

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.core.diagnostics import Location

T = TypeVar("T")


class AssetHandles:
    def __init__(self, library: Library) -> None:
        self.library = library
        self._held: dict[object, CacheHandle[Any]] = {}
        self._used: dict[object, CacheHandle[Any]] = {}

    def get(self, kind: type[T], given: T | str | None, where: Location) -> T | None:
        """Return the asset of that name, or the asset that was given in place of a name."""
        if not isinstance(given, str):
            return given
        key = kind, given, where
        handle = self._held.get(key) or self._used.get(key)
        self._used[key] = handle = handle or self.library.handle(kind, given, where)
        asset: T | None = handle.value
        return asset

    def end_frame(self, *, partial: bool) -> None:
        """Let go of what the frame did not ask for, unless it drew only some of the views."""
        self._held, self._used = self._held | self._used if partial else self._used, {}
