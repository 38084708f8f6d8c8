"""What a running scene shares with its engine: time, input, chance, and requests."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from footlight.assets.prefab import Prefab
from footlight.core.events import Event
from footlight.scene.input import Input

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
    between: float = 1.0
    """How far this frame lies from the last fixed step but one (0) to the last (1)."""
    even: bool = True
    """Whether every frame so far has lasted one fixed step, or no time."""
    unstepped: float = 0.0
    """The game time that no fixed step has covered yet."""
    time_scale: float = 1.0
    size: tuple[int, int] = (1280, 720)
    """Of the view, in the units of the mouse's position. A picture may have more pixels."""
    audible: bool = False
    """Whether sound should go to a device."""
    pick: Callable[[float, float], int] | None = None
    """The engine's: returns the row that is drawn at a point of the view, or 0."""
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


class Events:
    """A scene's events. A script handles `update` with `on_update`.

    A frame is: input events; any fixed steps; `update`; the systems; `post_update`; `draw`.
    """

    def __init__(self) -> None:
        self.key_down: Event[[str]] = Event()
        self.key_repeat: Event[[str]] = Event()
        self.key_up: Event[[str]] = Event()
        self.text: Event[[str]] = Event()
        self.mouse_down: Event[[str, float, float]] = Event()
        self.mouse_up: Event[[str, float, float]] = Event()
        self.mouse_move: Event[[float, float]] = Event()
        self.mouse_scroll: Event[[float, float]] = Event()
        self.mouse_enter: Event[[]] = Event()
        self.mouse_leave: Event[[]] = Event()
        self.gamepad_connect: Event[[int]] = Event()
        self.gamepad_disconnect: Event[[int]] = Event()
        self.gamepad_down: Event[[int, str]] = Event()
        self.gamepad_up: Event[[int, str]] = Event()
        self.gamepad_move: Event[[int, str, float]] = Event()
        self.action: Event[[str]] = Event()
        self.resize: Event[[int, int]] = Event()
        self.pause: Event[[]] = Event()
        self.resume: Event[[]] = Event()
        self.scene_loaded: Event[[]] = Event()
        self.fixed_update: Event[[float]] = Event()
        self.update: Event[[float]] = Event()
        self.post_update: Event[[float]] = Event()
        self.draw: Event[[]] = Event()
        self.shutdown: Event[[]] = Event()

    def by_name(self) -> dict[str, Event[...]]:
        return vars(self)
