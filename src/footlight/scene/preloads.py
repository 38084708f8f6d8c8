"""What a game has asked to have loaded ahead, and how far scripts are told that it has got."""

from dataclasses import dataclass
from itertools import count

from footlight.core.diagnostics import Location

Names = tuple[str, ...]


@dataclass(eq=False)
class PreloadRequest:
    number: int
    """How a recording refers to it."""
    names: Names
    where: Location
    progress: float = 0.0
    """It changes only between frames."""
    scenes_left: int = 2


class Preloads:
    def __init__(self) -> None:
        self.requests: dict[Names, PreloadRequest] = {}
        self._numbers = count()

    def add(self, names: Names, where: Location) -> None:
        if names not in self.requests:
            self.requests[names] = PreloadRequest(next(self._numbers), names, where)
        self.requests[names].scenes_left = PreloadRequest.scenes_left

    def end_scene(self) -> None:
        for request in list(self.requests.values()):
            request.scenes_left -= 1
            if not request.scenes_left:
                del self.requests[request.names]
