"""Which variables of a game's modules and classes are its state: those that have changed.

The others are constants. They follow today's code, and a saved game names the objects within them.
"""

import random
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase
from footlight.api.scene import Scene
from footlight.api.views import ComponentView
from footlight.saving.program import GameCode
from footlight.scripting.modules import ScriptModule
from footlight.scripting.variables import (
    ABSENT,
    SCALARS,
    InitialValue,
    Reached,
    cell_contents,
    variables_of,
)

Names = Mapping[str, Collection[str]]
"""Of variables, by file."""
GLOBAL_RANDOM: dict[str, tuple[re.Pattern[bytes], Any, Any]] = {
    "python": (
        re.compile(rb"(from|import) [\w ,]*\brandom\b"),
        random.getstate,
        random.setstate,
    ),
    "numpy": (
        re.compile(rb"\b(np|numpy)\.random\b|from numpy import [\w ,]*\brandom\b"),
        lambda: np.random.get_state(),
        lambda state: np.random.set_state(state),
    ),
}
"""The process's generators: how a file that uses one reads, and how to get and set its state."""


class Variable(NamedTuple):
    file: str
    name: str
    value: object
    original: bool
    """Whether what a new run gives it can stand in for the parts that cannot be saved."""
    optional: bool = False
    """Whether the main program sets it again by itself, as it does the one with the engine."""


class ModuleState:
    """A game's variables now, sorted into state and constants."""

    def __init__(self, scene: Scene, program: GameCode) -> None:
        self._scene, self._program = scene, program
        self.changed: list[Variable] = []
        self.unchanged: dict[str, list[str]] = {}
        self.constants: dict[int, tuple[str, str, Reached]] = {}
        """By address, each object within a constant, with that constant's file and name."""
        sources = program.sources()
        for file, source in sources.items():
            for name, value in variables_of(source.namespace).items():
                self._sort(file, source, name, value)
        for file, name, cell in program.outer_cells():
            self._add_constant(file, name, [Reached(cell, None, None, None)])
            for value in cell_contents(cell):
                self._sort_outer(file, name, cell, value, file in sources)
        # Those of a test's module are no part of the game.
        for file, namespace in program.borrowed().items():
            for name, value in variables_of(namespace).items():
                self._add_constant(file, name, [Reached(value, None, None, None)])
        for variable in self.changed:
            if (known := self.constants.get(id(variable.value))) and known[0] not in sources:
                del self.constants[id(variable.value)]

    def _sort(self, file: str, source: ScriptModule, name: str, value: object) -> None:
        initial = source.initial.get(name)
        if initial and initial.holds(value) and not self._is_live(initial.reached):
            self._add_constant(file, name, initial.reached)
            if not _is_code(value):
                self.unchanged.setdefault(file, []).append(name)
            return
        if initial is None and source.foreign and _is_code(value):
            return  # The program has defined it since the engine started.
        driver = self._program.is_driver_variable(file, name)
        immutable = type(value) in SCALARS or isinstance(value, tuple)
        if driver and immutable and not self._is_live(self._reached(value)):
            return
        first = initial.value if initial else ABSENT
        original = value is first or type(value) is not type(first) or _scene_of(value) is not None
        optional = driver or (source.foreign and initial is None)
        self.changed.append(Variable(file, name, value, original, optional))

    def _sort_outer(self, file: str, name: str, cell: object, value: object, own: bool) -> None:
        """The function's other variables are like the main program's, but have no initial value."""
        mutable = isinstance(value, list | dict | set | deque)
        mutable = mutable or self._program.class_name(type(value)) is not None
        state = own and (mutable or name.rpartition(":")[2] in self._program.nonlocals(file))
        if state or self._is_live(self._reached(value)):
            self.changed.append(Variable(file, name, value, True))
        elif not isinstance(value, type):
            path = Reached(cell, None, None, None), "attribute", "cell_contents"
            self._add_constant(file, name, [Reached(value, None, None, path)])

    def _reached(self, value: object) -> list[Reached]:
        return InitialValue(value, self._program.module_names()).reached

    def _add_constant(self, file: str, name: str, reached: Iterable[Reached]) -> None:
        for entry in reached:
            if entry.named and _scene_of(entry.value) is not self._scene:
                self.constants.setdefault(id(entry.value), (file, name, entry))

    def _is_live(self, reached: Iterable[Reached]) -> bool:
        """Tell whether any is of this scene, which loading replaces, or may change unseen."""
        return any(
            _scene_of(entry.value) is self._scene or isinstance(entry.value, Iterator)
            for entry in reached
        )


def _is_code(value: object) -> bool:
    described = hasattr(type(value), "__get__") and not isinstance(value, MethodType)
    return described or isinstance(value, type)


def _scene_of(value: object) -> Scene | None:
    if isinstance(value, MethodType):
        value = value.__self__
    try:
        if isinstance(value, ComponentView):
            value = value.entity
        scene = value.scene if isinstance(value, EntityHandle | ScriptBase | Crowd) else value
    except RuntimeError:  # It has not been added.
        return None
    return scene if isinstance(scene, Scene) else None


def global_random(program: GameCode) -> dict[str, object]:
    """Return the state of each of the process's generators that the game's files use."""
    texts = [source.data for source in program.sources().values()]
    used = ((name, use, get) for name, (use, get, _) in GLOBAL_RANDOM.items())
    return {name: get() for name, use, get in used if any(map(use.search, texts))}


def reset_variables(program: GameCode, names: Names) -> None:
    """Give these variables their initial values again."""
    for file, source in program.sources().items():
        present = variables_of(source.namespace)
        for name in names.get(file, ()):
            initial = source.initial.get(name)
            if initial is not None:
                initial.restore()
            if initial is None and source.foreign:
                continue  # The program may have set it since the engine started.
            value = ABSENT if initial is None else initial.value
            if present.get(name, ABSENT) is not value and not program.is_driver_variable(
                file, name
            ):
                program.assign(file, name, value)


def other_variables(program: GameCode, names: Names) -> Names:
    """Return the game's variables but for these."""
    return {
        file: [n for n in variables_of(source.namespace) if n not in names.get(file, ())]
        for file, source in program.sources().items()
    }


def reusable_objects(program: GameCode, saved: Names) -> dict[int, object]:
    """Return, by address, the objects that loading may refill, since others may hold them too."""
    reusable: dict[int, object] = {}
    constant: set[int] = set()
    for file, source in program.sources().items():
        for name, initial in source.initial.items():
            objects = {id(entry.value): entry.value for entry in initial.reached}
            if name in saved.get(file, ()):
                reusable |= objects
            else:
                constant |= objects.keys()
    for file, name, cell in program.outer_cells():
        if name in saved.get(file, ()):
            reached = InitialValue(cell, program.module_names()).reached
            reusable |= {id(entry.value): entry.value for entry in reached}
    return {address: value for address, value in reusable.items() if address not in constant}
