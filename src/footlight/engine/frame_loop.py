"""One frame of a running scene: input, fixed steps, scripts and systems."""

from footlight.engine.preloading import Preloader
from footlight.scene.input import InputEvent
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.world import World
from footlight.scripting.host import ScriptHost


def run_frame(
    world: World, seconds: float, preloader: Preloader, host: ScriptHost | None
) -> list[InputEvent]:
    """Run a frame that lasts so many real seconds, and return the input that it took."""
    runtime, events = world.runtime, world.events
    for kind, *size in runtime.input.queue:
        if kind == "resize":
            runtime.size = size[0], size[1]
    progress = preloader.update(runtime.input.queue)
    input_events = progress + runtime.input.begin_frame(events.by_name(), seconds)
    # Read once, so that no system misses time that has passed for the others.
    paused = runtime.paused
    dt = runtime.dt = 0.0 if paused else seconds * runtime.time_scale
    runtime.time += dt
    runtime.unscaled_dt = seconds
    runtime.unscaled_time += seconds
    _run_fixed_steps(world, dt)
    events.update(dt)
    if host is not None:
        host.update(dt)
    for system in world.schedule.systems("update"):
        if not system.paused and (system.while_paused or not paused):
            system.update(dt)
    world.renderables.animate(runtime.time, events.update.on_error)
    events.post_update(dt)
    events.draw()
    world.renderables.resolve()
    world.renderables.take_loaded()
    return input_events


def _run_fixed_steps(world: World, dt: float) -> None:
    runtime, schedule, probe = world.runtime, world.schedule, world.runtime.probe
    schedule.stepping = True
    runtime.accumulator += dt
    for system in schedule.systems("before_steps"):
        system.before_steps()
    while runtime.accumulator > STEP_SECONDS * (1 - 1e-6):
        runtime.accumulator -= STEP_SECONDS
        if probe is not None:
            probe.begin("engine", "fixed step")
        runtime.input.begin_step()
        world.events.fixed_update(STEP_SECONDS)
        for system in schedule.systems("fixed_update"):
            system.fixed_update(STEP_SECONDS)
        runtime.input.end_step()
        if probe is not None:
            probe.end()
    if not dt:  # What is pressed while time stands still must not act when it goes on.
        runtime.input.end_step()
    # While every frame is exactly one step, it shows that step; else it lies between two.
    runtime.even &= dt in (0, STEP_SECONDS)
    runtime.interpolation = 1.0 if runtime.even else max(runtime.accumulator / STEP_SECONDS, 0.0)
    schedule.stepping = False
    for system in schedule.systems("after_steps"):
        system.after_steps()
