"""Ordered lists of tagged callbacks."""

from collections.abc import Callable, Generator, Hashable, Iterator
from typing import Any, Generic, ParamSpec

P = ParamSpec("P")
ErrorHandler = Callable[[Exception], None]
Watcher = Callable[["Event[...]", Iterator[Any]], Iterator[Any]]
"""Given an event that is being called and its callbacks, yields each of them as it is needed."""


class Event(Generic[P]):
    """Callbacks called in the order they were added.

    One added during a call waits for the next; one removed during a call is not called.
    With `on_error`, an exception goes there and the remaining callbacks still run.
    """

    __slots__ = ("_places", "_running", "_suspended", "callbacks", "on_error", "watcher")

    def __init__(self, on_error: ErrorHandler | None = None) -> None:
        self.on_error: ErrorHandler | None = on_error
        """Gets the callbacks' exceptions; with None they propagate."""
        self.watcher: Watcher | None = None
        # A removal leaves a hole, so that a call in progress keeps its place.
        self.callbacks: list[Callable[P, object] | None] = []
        self._places: dict[Hashable, int] = {}
        self._suspended: dict[Hashable, Callable[P, object] | None] = {}
        self._running: list[list[Callable[P, object] | None]] = []
        """The list that each call in progress goes through. None of them may grow."""

    def add(self, callback: Callable[P, object], tag: Hashable = None) -> None:
        """Append a callback in place of any with that tag. The default tag is the callback."""
        tag = callback if tag is None else tag
        if tag in self._places:
            self.remove(tag)
        if self._running and self._running[-1] is self.callbacks:
            self.callbacks = self.callbacks.copy()
        self._places[tag] = len(self.callbacks)
        self.callbacks.append(callback)

    def remove(self, tag: Hashable) -> None:
        """Drop the callback with that tag, if there is one."""
        place = self._places.pop(tag, None)
        if place is not None:
            self._put(place, None)
            self._suspended.pop(tag, None)
            self._compact()

    def suspend(self, tag: Hashable, suspended: bool) -> None:
        """Skip the callback with that tag, or call it again. It keeps its place in the order."""
        if (place := self._places.get(tag)) is None or suspended == (tag in self._suspended):
            return
        if suspended:
            self._suspended[tag] = self.callbacks[place]
            self._put(place, None)
        else:
            self._put(place, self._suspended.pop(tag))

    def clear(self) -> None:
        """Remove every callback."""
        for tag in list(self._places):
            self.remove(tag)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        if len(self._places) == len(self._suspended):
            return
        if len(self.callbacks) == 1 and self.on_error is None and self.watcher is None:
            if len(args) == 1 and not kwargs:  # Quicker, and most events are so.
                self.callbacks[0](args[0])  # type: ignore[misc, call-arg, arg-type]
            else:
                self.callbacks[0](*args, **kwargs)  # type: ignore[misc]
            return
        self._running.append(self.callbacks)
        try:
            pending = iter(self.callbacks)
            if self.watcher is not None:
                pending = self.watcher(self, pending)
            while True:
                try:
                    if len(args) == 1 and not kwargs:  # Quicker, and most events are so.
                        [argument] = args
                        for callback in pending:
                            if callback is not None:
                                callback(argument)  # type: ignore[call-arg, arg-type]
                    for callback in pending:
                        if callback is not None:
                            callback(*args, **kwargs) if kwargs else callback(*args)  # type: ignore[call-arg]
                    return
                except Exception as error:
                    if self.on_error is None:
                        raise
                    self.on_error(error)
        finally:
            self._running.pop()
            if len(self.callbacks) != len(self._places):
                self._compact()

    @property
    def last_tag(self) -> Hashable:
        """The tag of the callback that is called last, or None."""
        return next(reversed(self._places), None)

    def items(self) -> list[tuple[Hashable, Any]]:
        """Return each tag with its callback, in order."""
        return [(t, self._suspended.get(t, self.callbacks[at])) for t, at in self._places.items()]

    def __await__(self) -> Generator[object, Any, Any]:
        """In an `async` handler, wait for the next call; gives its argument, or a tuple of them."""
        return (yield self)

    def __contains__(self, tag: Hashable) -> bool:
        return tag in self._places

    def __len__(self) -> int:
        return len(self._places)

    def _put(self, place: int, callback: Callable[P, object] | None) -> None:
        for callbacks in self.callbacks, *self._running:
            if place < len(callbacks):
                callbacks[place] = callback

    def _compact(self) -> None:
        if not self._running and len(self.callbacks) > 2 * len(self._places):
            self.callbacks = [self.callbacks[place] for place in self._places.values()]
            self._places = {tag: place for place, tag in enumerate(self._places)}


class RowEvent(Event[[int]]):
    """One of the engine's own, about an entity. It has no `on_error` and no `watcher`."""

    __slots__ = ()

    def send(self, row: int) -> None:
        """Call it, in half the time that the call operator takes."""
        callbacks = self.callbacks
        if len(callbacks) > 1:
            self._running.append(callbacks)
            try:
                for callback in callbacks:
                    if callback is not None:
                        callback(row)
            finally:
                self._running.pop()
        elif callbacks and (callback := callbacks[0]) is not None:
            callback(row)
