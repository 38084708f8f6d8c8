"""Which variables of a game's modules and classes are its state: those that have changed.

The others are constants. They follow the current code, and a saved game refers to their objects.
"""

import random
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle, ScriptBase
from footlight.api.scene import Scene
from footlight.api.views import ComponentView
from footlight.saving.program import GameProgram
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
"""Variables' names, by file."""


class GlobalRandom(NamedTuple):
    """One of the process's random generators."""

    usage: bytes
    """A pattern that matches the text of a file that uses it."""
    get_state: Callable[[], Any]
    set_state: Callable[[Any], None]


GLOBAL_RANDOM = {
    "python": GlobalRandom(rb"(from|import) [\w ,]*\brandom\b", random.getstate, random.setstate),
    "numpy": GlobalRandom(
        rb"\b(np|numpy)\.random\b|from numpy import [\w ,]*\brandom\b",
        np.random.get_state,
        np.random.set_state,
    ),
}


class Variable(NamedTuple):
    file: str
    name: str
    value: object
    reproducible: bool
    """Whether its value in a new run can replace the parts that cannot be saved."""
    optional: bool = False
    """Whether the main program sets it again by itself, like the variable that holds the engine."""


class ModuleState:
    """A game's variables now, sorted into state and constants."""

    def __init__(self, scene: Scene, program: GameProgram) -> None:
        self._scene, self._program = scene, program
        self.changed: list[Variable] = []
        self.unchanged: dict[str, list[str]] = {}
        self.constants: dict[int, tuple[str, str, Reached]] = {}
        """By address, each object within a constant, with that constant's file and name."""
        sources = program.sources()
        for file, source in sources.items():
            for name, value in variables_of(source.namespace).items():
                self._classify(file, source, name, value)
        for file, name, cell in program.closure_cells():
            self._add_constant(file, name, [Reached(cell)])
            for value in cell_contents(cell):
                self._classify_cell(file, name, cell, value, file in sources)
        # The variables of a test's module are not game state.
        for file, namespace in program.external_namespaces().items():
            for name, value in variables_of(namespace).items():
                self._add_constant(file, name, [Reached(value)])
        for variable in self.changed:
            if (known := self.constants.get(id(variable.value))) and known[0] not in sources:
                del self.constants[id(variable.value)]

    def _classify(self, file: str, source: ScriptModule, name: str, value: object) -> None:
        initial = source.initial.get(name)
        if initial and initial.holds(value) and not self._is_live(initial.reached):
            self._add_constant(file, name, initial.reached)
            if not _is_code(value):
                self.unchanged.setdefault(file, []).append(name)
            return
        if initial is None and source.foreign and _is_code(value):
            return  # The program has defined it since the engine started.
        main_only = self._program.is_main_only(file, name)
        immutable = type(value) in SCALARS or isinstance(value, tuple)
        if main_only and immutable and not self._is_live(self._reached(value)):
            return
        first = initial.value if initial else ABSENT
        same, retyped = value is first, type(value) is not type(first)
        reproducible = same or retyped or scene_of(value) is not None
        optional = main_only or (source.foreign and initial is None)
        self.changed.append(Variable(file, name, value, reproducible, optional))

    def _classify_cell(self, file: str, name: str, cell: object, value: object, own: bool) -> None:
        """A captured variable is treated like the main program's, but has no initial value."""
        mutable = isinstance(value, list | dict | set | deque)
        mutable = mutable or self._program.class_name(type(value)) is not None
        state = own and (mutable or name.rpartition(":")[2] in self._program.nonlocals(file))
        if state or self._is_live(self._reached(value)):
            self.changed.append(Variable(file, name, value, True))
        elif not isinstance(value, type):
            path = Reached(cell), "attribute", "cell_contents"
            self._add_constant(file, name, [Reached(value, path=path)])

    def _reached(self, value: object) -> list[Reached]:
        return InitialValue(value, self._program.module_names()).reached

    def _add_constant(self, file: str, name: str, reached: Iterable[Reached]) -> None:
        for entry in reached:
            if entry.named and scene_of(entry.value) is not self._scene:
                self.constants.setdefault(id(entry.value), (file, name, entry))

    def _is_live(self, reached: Iterable[Reached]) -> bool:
        """Tell whether any belongs to this scene, which loading replaces, or is an iterator."""
        return any(
            scene_of(entry.value) is self._scene or isinstance(entry.value, Iterator)
            for entry in reached
        )


def _is_code(value: object) -> bool:
    described = hasattr(type(value), "__get__") and not isinstance(value, MethodType)
    return described or isinstance(value, type)


def scene_of(value: object) -> Scene | None:
    """Return the scene that an entity, script, crowd or one of their methods belongs to."""
    if isinstance(value, MethodType):
        value = value.__self__
    try:
        if isinstance(value, ComponentView):
            value = value.entity
        scene = value.scene if isinstance(value, EntityHandle | ScriptBase | Crowd) else value
    except RuntimeError:  # It has not been added.
        return None
    return scene if isinstance(scene, Scene) else None


def in_other_engine(program: GameProgram, file: str, name: str, scene: Scene) -> bool:
    """Tell whether a variable holds anything of another scene that is running."""
    reached = InitialValue(program.variable(file, name), program.module_names()).reached
    others = (other for entry in reached if (other := scene_of(entry.value)) and other is not scene)
    return any(other.library is not None for other in others)


def global_random(program: GameProgram) -> dict[str, object]:
    """Return the state of each of the process's generators that the game's files use."""
    texts = [source.data for source in program.sources().values()]
    return {
        name: generator.get_state()
        for name, generator in GLOBAL_RANDOM.items()
        if any(re.search(generator.usage, text) for text in texts)
    }


def reset_variables(program: GameProgram, names: Names) -> None:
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
            changed = present.get(name, ABSENT) is not value
            if changed and not program.is_main_only(file, name):
                program.assign(file, name, value)


def other_variables(program: GameProgram, names: Names) -> Names:
    """Return the names of all the game's variables except these."""
    return {
        file: [n for n in variables_of(source.namespace) if n not in names.get(file, ())]
        for file, source in program.sources().items()
    }


def reusable_objects(program: GameProgram, saved: Names) -> dict[int, object]:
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
    for file, name, cell in program.closure_cells():
        if name in saved.get(file, ()):
            reached = InitialValue(cell, program.module_names()).reached
            reusable |= {id(entry.value): entry.value for entry in reached}
    return {address: value for address, value in reusable.items() if address not in constant}
