"""One frame of a running scene: input, fixed steps, scripts and systems."""

from footlight.engine.preloading import Preloader
from footlight.scene.input import InputEvent
from footlight.scene.probe import Probe
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.world import System, World
from footlight.scripting.host import ScriptHost


def run_frame(
    world: World, seconds: float, preloader: Preloader, host: ScriptHost | None
) -> list[InputEvent]:
    """Run a frame that lasts so many real seconds, and return the input that it took."""
    runtime, events, systems = world.runtime, world.events, list(world.systems.values())
    if (probe := runtime.probe) is not None:
        systems = probe.timed(systems)
    for kind, *size in runtime.input.queue:
        if kind == "resize":
            runtime.size = size[0], size[1]
    progress = preloader.update(runtime.input.queue)
    input_events = progress + runtime.input.begin_frame(events.by_name(), seconds)
    dt = runtime.dt = seconds * runtime.time_scale
    runtime.time += dt
    _run_fixed_steps(world, systems, dt, probe)
    events.update(dt)
    if host is not None:
        host.update(dt)
    for system in systems:
        if not system.paused:
            system.update(dt)
    world.renderables.animate(runtime.time, events.update.on_error)
    events.post_update(dt)
    events.draw()
    world.renderables.resolve()
    world.renderables.take_loaded()
    return input_events


def _run_fixed_steps(world: World, systems: list[System], dt: float, probe: Probe | None) -> None:
    runtime = world.runtime
    runtime.accumulator += dt
    for system in systems:
        system.before_steps()
    while runtime.accumulator > STEP_SECONDS * (1 - 1e-6):
        runtime.accumulator -= STEP_SECONDS
        if probe is not None:
            probe.begin("engine", "fixed step")
        runtime.input.begin_step()
        world.events.fixed_update(STEP_SECONDS)
        for system in systems:
            system.fixed_update(STEP_SECONDS)
        runtime.input.end_step()
        if probe is not None:
            probe.end()
    if not dt:  # What is pressed while time stands still must not act when it goes on.
        runtime.input.end_step()
    # While every frame is exactly one step, it shows that step; else it lies between two.
    runtime.even &= dt in (0, STEP_SECONDS)
    runtime.interpolation = 1.0 if runtime.even else max(runtime.accumulator / STEP_SECONDS, 0.0)
    for system in systems:
        system.after_steps()
