"""What `scene.preload` returns."""

from collections.abc import Generator
from dataclasses import dataclass

from footlight.scene.preloads import Preloads
from footlight.timing.tasks import Wait


@dataclass(frozen=True)
class Preload:
    """Assets that are being loaded ahead of their use."""

    preloads: Preloads
    names: tuple[str, ...]
    """What was asked for."""

    @property
    def progress(self) -> float:
        """From 0 to 1. It never falls, and is the same throughout a frame."""
        request = self.preloads.requests.get(self.names)
        return 1.0 if request is None else request.progress

    @property
    def done(self) -> bool:
        """Whether everything is ready or has been reported as missing, or it was released."""
        return self.progress == 1

    def release(self) -> None:
        """Stop loading, and keep only what the game uses."""
        self.preloads.requests.pop(self.names, None)

    def __await__(self) -> Generator[object, None, None]:
        """In an `async` handler, wait until it is done."""
        return Wait(condition=self._is_done).__await__()

    def _is_done(self) -> bool:
        return self.done
