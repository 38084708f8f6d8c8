"""The lights that a pass gets through auto uniforms, in each of its iterations."""

from footlight.assets.material import Pass
from footlight.render.lights import LightList

MAX_ITERATIONS = 256


def iteration_lights(
    material_pass: Pass, lights: LightList, iteration: int
) -> tuple[LightList, int]:
    """Return the lights of one iteration of a pass, and how many iterations it has in all."""
    repeat, light_range = material_pass.repeat, material_pass.surface.light_range
    if repeat and repeat.light_type:
        lights = lights.of_type(repeat.light_type)
    if light_range is not None:
        lights = lights.part(light_range[0], sum(light_range))
    if repeat is None:
        return lights, 1
    if not repeat.lights or repeat.count < 1:
        return lights, min(repeat.count, MAX_ITERATIONS)
    first, groups = iteration // repeat.count * repeat.lights, -(-len(lights) // repeat.lights)
    return lights.part(first, first + repeat.lights), min(groups * repeat.count, MAX_ITERATIONS)
