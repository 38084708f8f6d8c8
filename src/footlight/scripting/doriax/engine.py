"""The engine's events, input, and the managers of prefabs, scenes and settings."""

import sys
from typing import Any

from footlight.scene.controls import KEYS, MOUSE_BUTTONS, PAD_AXES, PAD_BUTTONS
from footlight.scripting.doriax.model import (
    Class,
    Function,
    Run,
    Signal,
    alias,
    enum,
    event,
    method,
    parameters,
    value,
)
from footlight.scripting.doriax.scenes import preference
from footlight.scripting.doriax.session import Session
from footlight.user_data.slots import SavedGame, is_slot_name
from footlight.user_data.store import UserData

_PLATFORMS = "MacOS", "iOS", "Web", "Android", "Linux", "Windows"
_SYSTEMS = {"darwin": "MacOS", "win32": "Windows"}
_MODIFIERS = {"shift": 1, "control": 2, "alt": 4, "super": 8}
_CURSORS = {
    "ARROW": "arrow",
    "IBEAM": "text",
    "CROSSHAIR": "crosshair",
    "POINTING_HAND": "hand",
    "RESIZE_EW": "resize_x",
    "RESIZE_NS": "resize_y",
    "RESIZE_NWSE": "move",
    "RESIZE_NESW": "move",
    "RESIZE_ALL": "move",
    "NOT_ALLOWED": "not_allowed",
}
_KEY_NAMES, _MOUSE_NAMES, _BUTTON_NAMES, _AXIS_NAMES = (
    {code: name for name, code in table.items()}
    for table in (KEYS, MOUSE_BUTTONS, PAD_BUTTONS, PAD_AXES)
)


def _input_constants() -> dict[str, int]:
    def named(prefix: str, table: dict[str, int], dropped: str = "") -> dict[str, int]:
        return {prefix + name.removeprefix(dropped).upper(): code for name, code in table.items()}

    pad = {f"d{name}" if code > 10 else name: code for name, code in PAD_BUTTONS.items()}
    return {
        **named("KEY_", KEYS),
        **named("MOUSE_BUTTON_", MOUSE_BUTTONS | {"1": 0, "2": 1, "3": 2}, "mouse_"),
        **named("GAMEPAD_BUTTON_", pad, "pad_"),
        **named("GAMEPAD_BUTTON_", {"cross": 0, "circle": 1, "square": 2, "triangle": 3}),
        **named("GAMEPAD_AXIS_", PAD_AXES, "pad_"),
        **named("MODIFIER_", _MODIFIERS),
    }


def _modifiers(s: Session) -> int:
    down = s.runtime.input.down
    return sum(
        bit for key, bit in _MODIFIERS.items() if down(f"left_{key}") or down(f"right_{key}")
    )


def _axis(name: str, amount: float) -> float:
    """Return an axis in GLFW's convention: down is positive, and triggers rest at -1."""
    return 2 * amount - 1 if "trigger" in name else 0 - amount if name[-1] == "y" else amount


def _named(names: dict[int, str], code: int, prefix: str) -> str:
    if code not in names:
        raise ValueError(f"{code} is no code of that kind: use one of the {prefix}_* constants")
    return names[code]


def _pad_axis(s: Session, pad: int, axis: int) -> float:
    controls, name = s.runtime.input.gamepads.get(pad), _named(_AXIS_NAMES, axis, "GAMEPAD_AXIS")
    return 0.0 if controls is None else _axis(name, controls.get(name, 0.0))


def _is_down(names: dict[int, str], prefix: str) -> Run:
    return lambda s, code: s.runtime.input.down(_named(names, code, prefix))


def _key(repeat: bool) -> Run:
    return lambda s, name: (KEYS[name], repeat, _modifiers(s))


def _mouse(s: Session, name: str, x: float, y: float) -> tuple[float, ...]:
    return MOUSE_BUTTONS[name], *_moved(s, x, y)


def _moved(s: Session, x: float, y: float) -> tuple[float, ...]:
    return x / s.canvas_scale, y / s.canvas_scale, _modifiers(s)


def _scrolled(s: Session, x: float, y: float) -> tuple[float, ...]:
    return x, y, _modifiers(s)


def _never(signature: str) -> list[Signal]:
    return event(signature, {}, "Never fires, and says so once: there is no touch input.")


def _log(name: str, prefix: str = "") -> list[Function]:
    def write(s: Session, text: str) -> None:
        if not s.silent:
            print(prefix + text, file=sys.stderr if prefix else sys.stdout)

    return method(f"{name}(text: string)", write, "To stderr." if prefix else "To stdout.")


def _preferred_canvas(s: Session) -> tuple[int, int]:
    if doriax := s.settings.doriax:
        return doriax.canvas_width, doriax.canvas_height
    return s.settings.width, s.settings.height


def _show_cursor(s: Session, show: bool) -> None:
    if show == (s.scene.window.cursor in ("hidden", "locked")):
        s.scene.window.cursor = "arrow" if show else "hidden"


def _screenshot(s: Session, name: str) -> None:
    if not is_slot_name(name):
        raise ValueError(f"{name!r} cannot name a screenshot: use a word, with no path")
    s.scene.screenshot(s.runtime.services[UserData].folder / "screenshots" / f"{name}.png")


def _slot(s: Session, index: int) -> SavedGame:
    slots: list[SavedGame] = s.runtime.services[UserData].slots.list()
    if not 0 <= index < len(slots):
        raise LookupError(f"there is no saved game number {index}: ask getCount first")
    return slots[index]


def _setting(word: str, type: str, zero: object) -> list[Function]:
    def get(s: Session, key: str, default: object = zero) -> Any:
        return s.saved.get(key, default)

    return [
        *method(f"get{word}ForKey(key: string, fallback?: {type}) -> {type}", get),
        *method(f"set{word}ForKey(key: string, value: {type})", Session.store),
    ]


_SETTINGS = (
    _setting("Bool", "bool", False),
    _setting("Integer", "int", 0),
    _setting("Float", "float", 0.0),
    _setting("String", "string", ""),
    method("removeKey(key: string)", lambda s, key: s.store(key, None)),
)

CLASSES = (
    enum("Platform", "What the game runs on.", " ".join(_PLATFORMS)),
    Class(
        "Engine",
        "static",
        "Time, the view's size, and the events of every frame. That size and the mouse are in the "
        "window's units, or in the pixels of a `camera2d` with pivot 0, 0 and no `whole_scale`, "
        "or of an imported project's canvas.",
        [
            value("deltatime: float", "runtime.dt", False, about="Seconds of this frame."),
            value("updateTime: float", lambda s: 1 / 60, about="Seconds of a fixed step."),
            value("systemTime: float", "runtime.time", False, about="Game seconds so far."),
            value("framerate: float", lambda s: s.runtime.dt and 1 / s.runtime.dt),
            value("timeScale: float", "scene.time_scale"),
            value("paused: bool", "scene.paused", about="Stops game time and sounds."),
            value("unscaledDeltatime: float", "scene.unscaled_dt", False, about="Real seconds."),
            value("canvasWidth: int", lambda s: round(s.runtime.size[0] / s.canvas_scale)),
            value("canvasHeight: int", lambda s: round(s.runtime.size[1] / s.canvas_scale)),
            value("preferredCanvasWidth: int", lambda s: _preferred_canvas(s)[0]),
            value("preferredCanvasHeight: int", lambda s: _preferred_canvas(s)[1]),
            value("scene: Scene", lambda s: None),
            value(
                "platform: Platform",
                lambda s: _PLATFORMS.index(_SYSTEMS.get(sys.platform, "Linux")),
            ),
            method(
                "isSceneRunning(scene: Scene) -> bool",
                lambda s, scene: True,
                "Always, since the scripts of a child scene run only while it is shown.",
            ),
            preference("asyncLoading: bool", False, "Changes nothing: a window always streams."),
            event("onFixedUpdate()", "fixed_update"),
            event("onUpdate()", "update"),
            event("onPostUpdate()", "post_update"),
            event("onDraw()", "draw"),
            event("onInit()", "scene_loaded"),
            event("onViewLoaded()", "scene_loaded"),
            event("onSceneLoaded()", "scene_loaded", "After all its scripts have started."),
            event("onGameLoaded()", "game_loaded", "After a saved game has been restored."),
            event("onViewChanged()", "resize"),
            event("onCanvasChanged()", "resize"),
            event("onPause()", "pause"),
            event("onResume()", "resume"),
            event("onViewDestroyed()", "shutdown"),
            event("onShutdown()", "shutdown"),
            event(
                "onKeyDown(key: int, repeated: bool, mods: int)",
                {"key_down": _key(False), "key_repeat": _key(True)},
            ),
            event("onKeyUp(key: int, repeated: bool, mods: int)", {"key_up": _key(False)}),
            event("onCharInput(code: int)", {"text": lambda s, text: (ord(text[0]),)}),
            event("onMouseDown(button: int, x y: float, mods: int)", {"mouse_down": _mouse}),
            event("onMouseUp(button: int, x y: float, mods: int)", {"mouse_up": _mouse}),
            event("onMouseMove(x y: float, mods: int)", {"mouse_move": _moved}),
            event("onMouseScroll(x y: float, mods: int)", {"mouse_scroll": _scrolled}),
            event("onMouseEnter()", "mouse_enter"),
            event("onMouseLeave()", "mouse_leave"),
            event("onGamepadConnect(id: int)", "gamepad_connect"),
            event("onGamepadDisconnect(id: int)", "gamepad_disconnect"),
            *(
                event(
                    f"onGamepadButton{way.title()}(id button: int)",
                    {f"gamepad_{way}": lambda s, pad, name: (pad, PAD_BUTTONS[name])},
                )
                for way in ("down", "up")
            ),
            event(
                "onGamepadAxisMove(id axis: int, value: float)",
                {"gamepad_move": lambda s, pad, name, v: (pad, PAD_AXES[name], _axis(name, v))},
            ),
            *(_never(f"onTouch{w}(pointer: int, x y: float)") for w in ("Start", "Move", "End")),
            _never("onTouchCancel()"),
        ],
    ),
    Class(
        "Touch",
        "struct",
        "An item of C++'s `Input::getTouches()`, which is empty.",
        fields=parameters("pointer: int, position: Vector2"),
    ),
    Class(
        "Input",
        "static",
        "Codes are GLFW's. `Input.KEY_A` in Lua is `D_KEY_A` in C++.",
        [
            method("isKeyPressed(key: int) -> bool", _is_down(_KEY_NAMES, "KEY")),
            method("isMousePressed(button: int) -> bool", _is_down(_MOUSE_NAMES, "MOUSE_BUTTON")),
            method(
                "getMousePosition() -> Vector2",
                lambda s: _moved(s, *s.runtime.input.mouse_position),
                "From the top left.",
            ),
            alias("getMouseScroll() -> Vector2", "runtime.input.mouse_scroll"),
            method("getModifiers() -> int", _modifiers),
            method("isTouch() -> bool", lambda s: False, "There is no touch input."),
            method("numTouches() -> int", lambda s: 0),
            method("numGamepads() -> int", lambda s: len(s.runtime.input.gamepads)),
            method(
                "getGamepadId(index: int) -> int",
                lambda s, index: dict(enumerate(s.runtime.input.gamepads)).get(index, -1),
            ),
            method(
                "isGamepadConnected(id: int) -> bool", lambda s, id: id in s.runtime.input.gamepads
            ),
            method("getGamepadAxis(id axis: int) -> float", _pad_axis),
            method(
                "isGamepadButtonPressed(id button: int) -> bool",
                lambda s, id, code: s.runtime.input.gamepads.get(id, {}).get(
                    _named(_BUTTON_NAMES, code, "GAMEPAD_BUTTON")
                ),
            ),
            method(
                "isActionDown(action: string) -> bool",
                lambda s, name: s.runtime.input.down(name),
                "By the name of an action, such as `jump`, or of a control.",
            ),
            method(
                "isActionPressed(action: string) -> bool", lambda s, n: s.runtime.input.pressed(n)
            ),
            method(
                "getActionVector(action: string) -> Vector2", lambda s, n: s.runtime.input.vector(n)
            ),
        ],
        constants=_input_constants(),
    ),
    Class(
        "Log",
        "static",
        "In C++ the text is a `printf` format.",
        [
            *map(_log, ("print", "verbose", "debug")),
            _log("warn", "warning: "),
            _log("error", "error: "),
        ],
    ),
    Class(
        "CursorType",
        "enum",
        "The pointer's shapes.",
        constants={name: n for n, name in enumerate(_CURSORS)},
    ),
    Class(
        "System",
        "static",
        "`System::instance()` gives it too. Its keys are those of `UserSettings`.",
        [
            method("quit()", lambda s: s.scene.quit(), "When this frame ends."),
            method("getScreenWidth() -> int", lambda s: s.scene.window.size[0]),
            method("getScreenHeight() -> int", lambda s: s.scene.window.size[1]),
            method("isFullscreen() -> bool", lambda s: s.scene.window.fullscreen),
            method("requestFullscreen()", lambda s: setattr(s.scene.window, "fullscreen", True)),
            method("exitFullscreen()", lambda s: setattr(s.scene.window, "fullscreen", False)),
            alias("setWindowSize(width height: int)", "scene.window.size"),
            value("windowTitle: string", "scene.window.title"),
            value("vsync: bool", "scene.window.vsync"),
            method(
                "setMouseCursor(type: CursorType)",
                lambda s, number: setattr(s.scene.window, "cursor", [*_CURSORS.values()][number]),
            ),
            method("isTouchDevice() -> bool", lambda s: False),
            *_SETTINGS,
            method("setShowCursor(show: bool)", _show_cursor),
            method(
                "screenshot(name: string)",
                _screenshot,
                "To `screenshots/NAME.png` of the user's folder.",
            ),
        ],
    ),
    Class(
        "SavedGames",
        "static",
        "[Slots](saving.md#slots) in the user's data folder.",
        [
            method("save(slot: string, label?: string)", lambda s, *it: s.scene.save_game(*it)),
            method(
                "load(slot: string)",
                lambda s, slot: s.scene.load_game(slot),
                "When this frame ends.",
            ),
            method("remove(slot: string)", lambda s, slot: s.scene.delete_game(slot)),
            method("getCount() -> int", lambda s: len(s.scene.saved_games())),
            method("getName(index: int) -> string", _slot, "From 0, the newest."),
            method("getLabel(index: int) -> string", lambda s, index: _slot(s, index).label),
            method(
                "getTime(index: int) -> string",
                lambda s, index: _slot(s, index).time.strftime("%Y-%m-%d %H:%M"),
            ),
        ],
    ),
    Class(
        "UserSettings",
        "static",
        "Values kept between runs in the user's data folder. A headless run starts with none "
        "and writes none. They may take 4 MB in all.",
        _SETTINGS,
    ),
)
