"""The real-time loop."""

import itertools
import random
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from footlight.api.scene import Scene
from footlight.app.banner import DISMISS_KEY, Banner
from footlight.app.recording import Recorder, Recording, check_destination, read_recording
from footlight.app.watcher import Watcher, watching_wanted
from footlight.assets.workers import short_time_slices
from footlight.audio.output import Output
from footlight.engine.engine import Engine, PathLike
from footlight.formats.sounds.reader import SoundReader
from footlight.gpu.errors import GraphicsError
from footlight.profiling import trace
from footlight.profiling.api import profile_of
from footlight.profiling.overlay import ProfilerOverlay
from footlight.scene.runtime import LONGEST_REAL_FRAME, STEP_SECONDS
from footlight.scene.view import View
from footlight.ui.system import UiSystem
from footlight.user_data.store import UserData, restore

if TYPE_CHECKING:
    from footlight.app.window import Window

_USUAL_MODULES = *UiSystem.modules, "footlight.saving.snapshot", "numpy.ma"
"""No scene foretells text or saving, or the first `np.unique`, which imports `numpy.ma`."""
_IMPORT_FRAME = 10
"""A worker imports them once the game is under way, so that it starts no later."""


@dataclass(frozen=True)
class Options:
    headless: bool = False
    frames: int | None = None
    title: str = ""
    size: tuple[int, int] | None = None
    watch: bool = True
    replay: Recording | None = None
    viewpoint: Callable[[tuple[int, int], float], View] | None = None
    """Given the size and the frame's seconds, returns the view in place of the camera's."""


def new_seed() -> int:
    return random.Random().getrandbits(31)


def run(
    scene: Scene | PathLike,
    *,
    title: str = "",
    size: tuple[int, int] | None = None,
    assets: Iterable[PathLike] | PathLike = (),
    seed: int | None = None,
    frames: int | None = None,
    headless: bool = False,
    watch: bool = True,
    record: PathLike | None = None,
    replay: PathLike | None = None,
    profile: PathLike | None = None,
    recurse: bool = True,
) -> bool:
    """Play a scene, scene file or project in a window until it is closed or a script quits.

    Saved files reload as it runs. Returns whether it ended with no unresolved error. Where
    no window can be opened, the program exits with a message that says why. `profile` is a
    file for a trace that Perfetto opens.
    """
    if record is not None:
        check_destination(Path(record), None if replay is None else Path(replay))
    if profile is not None:
        trace.check_destination(Path(profile), None if record is None else Path(record))
    recording = None if replay is None else read_recording(Path(replay))
    seed = recording.seed if recording else new_seed() if seed is None else seed
    view = (recording and recording.size) or size
    with ExitStack() as stack:
        place: Path | bool = not headless
        if recording is not None:
            restore(place := Path(stack.enter_context(TemporaryDirectory())), recording.user_data)
        data = UserData(place, recorded=record is not None)
        options: dict[str, Any] = {"recurse": recurse, "audible": not headless, "user_data": data}
        engine = stack.enter_context(Engine(scene, assets=assets, seed=seed, size=view, **options))
        if record is not None:
            recorder = Recorder(Path(record), seed, engine.runtime.size, data)
            engine.stepped.add(stack.enter_context(closing(recorder)))
        if profile is not None:
            stack.enter_context(profile_of(engine.runtime).trace(profile))
        try:
            play(engine, Options(headless, frames, title, size, watch, recording))
        except GraphicsError as error:
            raise SystemExit(f"error: {error}") from None
    return not engine.report.errors


def play(engine: Engine, options: Options) -> None:
    """Run an engine's frames. With a window, that closes the engine."""
    with ExitStack() as stack:
        window = watcher = None
        if not options.headless:
            window = stack.enter_context(closing(_open_window(engine, options)))
            stack.enter_context(engine)
            stack.enter_context(short_time_slices())
            _open_sound(engine)
            if options.watch and watching_wanted(engine.library):
                paths = (root.path for root in engine.library.files.roots)
                watcher = stack.enter_context(closing(Watcher(paths)))
        banner, profiler = Banner(engine.report), ProfilerOverlay(engine.runtime)
        replayed = options.replay.frames if options.replay else None
        engine.preloader.replaying = replayed is not None
        seconds, last = STEP_SECONDS, time.perf_counter()
        for frame in itertools.count() if options.frames is None else range(options.frames):
            events = window.poll() if window else []
            if engine.runtime.quit or (window and window.closing):
                break
            profiler.follow(events, engine.scene)
            if replayed is not None:
                if frame == len(replayed):
                    break
                seconds, engine.input.queue = replayed[frame]
            else:
                engine.input.queue += events
            if frame == _IMPORT_FRAME:
                engine.library.workers.import_ahead(_USUAL_MODULES)
            if watcher and watcher.changed():
                engine.reload()
            engine.advance(min(seconds, LONGEST_REAL_FRAME))
            if window:
                if engine.input.pressed(DISMISS_KEY):
                    banner.dismiss()
                engine.scene.world.render.overlays[Banner] = banner
                _show(engine, window, options, seconds, profiler, banner)
                least = seconds if replayed else window.frame_seconds
                with engine.runtime.span("waiting", "frame limit"):
                    time.sleep(max(last + least - time.perf_counter(), 0))
                now = time.perf_counter()
                seconds, last = now - last, now


def _open_window(engine: Engine, options: Options) -> "Window":
    from footlight.app.icon import game_icon
    from footlight.app.window import Window  # Loads GLFW, which a headless run does not need.

    wanted = engine.runtime.window
    if options.title:
        wanted.set_defaults(options.title, wanted.fullscreen)
    size = wanted.changes.get("size") or options.size or engine.runtime.size
    window = Window(wanted.title, size, fullscreen=wanted.fullscreen)
    window.set_icon(partial(game_icon, engine))
    engine.context = window.context
    return window


def _open_sound(engine: Engine) -> None:
    """Open the device of a game that has sound files now, so that its first sound need not."""
    if engine.runtime.audible and engine.library.listing(*SoundReader.suffixes):
        Output.of(engine.runtime).open_device()


def _show(
    engine: Engine,
    window: "Window",
    options: Options,
    seconds: float,
    profiler: ProfilerOverlay,
    banner: Banner,
) -> None:
    if (wanted := engine.runtime.window).changes:
        window.apply(wanted.changes)
        wanted.changes.clear()
    window.lock_mouse(engine.input.mouse_locked)
    if options.replay is None:
        window.share_clipboard(engine.input)
    if all(size := window.pixels):
        wanted.pixels = size
        engine.submit(options.viewpoint(size, seconds) if options.viewpoint else size)
        with engine.runtime.span("engine", "present"):
            engine.renderer.present()
        profiler.present(engine.renderer, size, banner.height)
        with engine.runtime.span("waiting", "display"):
            window.swap()
