"""Marks that say when a field applies, in terms of the fields beside it."""

from collections.abc import Callable, Iterator, Mapping, Sized
from enum import Enum
from typing import Any, ClassVar, NamedTuple


class When:
    """Has the inspector show a field only while all of these hold: `When(type="spot")`.

    A keyword names another field and gives its value, or a tuple of values. A name alone asks that
    the field be true or not empty.
    """

    _wanted: ClassVar[bool] = True

    def __init__(self, /, *names: str, **values: object) -> None:
        self._names, self._values = names, values

    def __conditions__(self, convert: Callable[[str, object], object]) -> Iterator["Condition"]:
        """Yield its conditions. `convert` gives a value in its field's type."""
        yield from (Condition(name, None, self._wanted) for name in self._names)
        for name, given in self._values.items():
            options = given if type(given) is tuple else (given,)
            yield Condition(name, tuple(convert(name, each) for each in options), self._wanted)


class Unless(When):
    """Like `When`, but the field is shown only while none of these holds: `Unless("mass")`."""

    _wanted: ClassVar[bool] = False


class Condition(NamedTuple):
    name: str
    options: tuple[object, ...] | None
    """None stands for any value that is true or not empty."""
    wanted: bool

    def holds(self, values: Mapping[str, Any]) -> bool:
        value = values[self.name]
        if self.options is not None:
            return (value in self.options) == self.wanted
        is_set = len(value) if isinstance(value, Sized) else value not in (None, 0)
        return bool(is_set) == self.wanted

    def failure(self, values: Mapping[str, Any]) -> str:
        """Return why it does not hold, such as `type is point`."""
        value = values[self.name]
        if isinstance(value, bool):
            state = "on" if value else "off"
        elif self.options is None or value is None:
            state = "not set" if self.wanted or value is None else "set"
        else:
            state = value.name if isinstance(value, Enum) else str(value)
        return f"{self.name} is {state}"
