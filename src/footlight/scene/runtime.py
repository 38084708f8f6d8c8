"""What a running scene shares with its engine: time, input, random numbers and requests."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.prefab import Prefab
from footlight.core.events import Event
from footlight.core.vectors import Vec3
from footlight.scene.input import Input
from footlight.scene.preloads import Preloads
from footlight.scene.probe import Category, Probe
from footlight.scene.view import View
from footlight.scene.window import Window

STEP_SECONDS = 1 / 60
LONGEST_REAL_FRAME = 0.25
"""After a longer stall a game in a window slows down, rather than take ever longer to catch up."""


@dataclass
class Runtime:
    input: Input = field(default_factory=Input)
    random: Random = field(default_factory=Random)
    time: float = 0.0
    """Game seconds since the engine started."""
    dt: float = STEP_SECONDS
    frame: int = 0
    interpolation: float = 1.0
    """Where this frame lies between the previous fixed step (0) and the latest (1)."""
    even: bool = True
    """Whether every frame so far has lasted one fixed step, or no time."""
    accumulator: float = 0.0
    """The game time that no fixed step has covered yet."""
    time_scale: float = 1.0
    paused: bool = False
    unscaled_time: float = 0.0
    """Like `time`, but neither `time_scale` nor `paused` affects it."""
    unscaled_dt: float = STEP_SECONDS
    size: tuple[int, int] = (1280, 720)
    """Of the view, in the units of the mouse's position. A picture may have more pixels."""
    audible: bool = False
    """Whether sound should go to a device."""
    pick: Callable[[float, float], int] | None = None
    """The engine's: returns the row that is drawn at a point of the view, or 0."""
    surface_at: Callable[[View, float, float], tuple[int, float, Vec3]] | None = None
    """The engine's: returns the id that a view draws at a point, or 0, its depth and its normal."""
    snapshot: Callable[[], Prefab] | None = None
    """The engine's: returns the running game as a file holds it."""
    when_started: list[Callable[[], object]] = field(default_factory=list)
    """To be called once, when no script is starting and no entity is being destroyed."""
    loading: bool = False
    """Whether a saved game is being loaded, so that what scripts do now will be undone."""
    thread: int = 0
    """The identifier of the one that runs the scene; 0 while none does."""
    quit: bool = False
    next_scene: object = None
    """A scene, or its file's name, to switch to at the end of the frame."""
    preloads: Preloads = field(default_factory=Preloads)
    profile: object = None
    """What `scene.profile` is, once that has been asked for. It outlasts the scenes."""
    probe: Probe | None = None
    services: dict[type, Any] = field(default_factory=dict)
    """By their classes, the objects of features that outlast the scenes."""
    closing: Event[[]] = field(default_factory=Event)
    """Called when the engine closes, after its last scene has ended."""
    render: Callable[..., NDArray[np.uint8]] | None = None
    """The engine's `render`."""

    @cached_property
    def window(self) -> Window:
        return Window(self.input, lambda: self.size)

    @contextmanager
    def span(self, category: Category, name: str) -> Iterator[None]:
        """Time a block, if the game is being profiled. Hot paths test `probe` themselves."""
        if (probe := self.probe) is not None:
            probe.begin(category, name)
        try:
            yield
        finally:
            if probe is not None:
                probe.end()


class Events:
    """A scene's events. A script handles `update` with `on_update`.

    A frame is: input events; any fixed steps; `update`; the systems; `post_update`; `draw`.
    """

    def __init__(self) -> None:
        self.key_down: Event[[str]] = Event()
        """A key went down: its name."""
        self.key_repeat: Event[[str]] = Event()
        """A held key repeated: its name."""
        self.key_up: Event[[str]] = Event()
        """A key went up: its name."""
        self.text: Event[[str]] = Event()
        """A character was typed."""
        self.mouse_down: Event[[str, float, float]] = Event()
        """A mouse button went down: its name, x and y."""
        self.mouse_up: Event[[str, float, float]] = Event()
        """A mouse button went up: its name, x and y."""
        self.mouse_move: Event[[float, float]] = Event()
        """The pointer moved: x and y."""
        self.mouse_scroll: Event[[float, float]] = Event()
        """The wheel turned: notches in x and y."""
        self.mouse_enter: Event[[]] = Event()
        """The pointer entered the window."""
        self.mouse_leave: Event[[]] = Event()
        """The pointer left the window."""
        self.gamepad_connect: Event[[int]] = Event()
        """A gamepad was connected: its number."""
        self.gamepad_disconnect: Event[[int]] = Event()
        """A gamepad was disconnected: its number."""
        self.gamepad_down: Event[[int, str]] = Event()
        """A gamepad's button went down: the pad and the control."""
        self.gamepad_up: Event[[int, str]] = Event()
        """A gamepad's button went up: the pad and the control."""
        self.gamepad_move: Event[[int, str, float]] = Event()
        """A gamepad's axis moved: the pad, the control and its value."""
        self.action: Event[[str]] = Event()
        """An action was pressed: its name."""
        self.resize: Event[[int, int]] = Event()
        """The view's size changed: width and height."""
        self.pause: Event[[]] = Event()
        """The window was minimised."""
        self.resume: Event[[]] = Event()
        """The window was restored."""
        self.scene_loaded: Event[[]] = Event()
        """The scene's scripts have started."""
        self.game_loaded: Event[[]] = Event()
        """A saved game has been restored, and its first frame is yet to run."""
        self.fixed_update: Event[[float]] = Event()
        """A fixed step, before physics: its seconds."""
        self.update: Event[[float]] = Event()
        """Once a frame, before the systems: its seconds."""
        self.post_update: Event[[float]] = Event()
        """Once a frame, after the systems: its seconds."""
        self.draw: Event[[]] = Event()
        """The last event of a frame."""
        self.shutdown: Event[[]] = Event()
        """The engine is closing."""

    def by_name(self) -> dict[str, Event[...]]:
        return vars(self)
