"""Preview scenes for particle effects and fonts."""

from footlight.api.objects import Camera
from footlight.api.scene import Scene
from footlight.assets.font import Font
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.particles import ParticleEffect
from footlight.core.vectors import Vec3
from footlight.engine.engine import Engine
from footlight.particles.api import Particles
from footlight.particles.preview import preview
from footlight.scene.view import framing_distance
from footlight.ui.api import Panel, Text

DARK_BACKGROUND = (0.09, 0.1, 0.13)
LIGHT_BACKGROUND = (0.62, 0.66, 0.72)
"""For effects that darken what is behind them."""
SPECIMEN = "Sphinx of black quartz, judge my vow! 0123456789"


def show_particles(name: str, engine: Engine) -> Scene:
    """Return a scene that frames an effect at its fullest, and plays it again when it ends."""
    effect = engine.library.get(ParticleEffect, name) or ParticleEffect()
    scene = Scene(background=DARK_BACKGROUND)
    # An effect that aims along -Z is made to be turned by its owner, most often upward.
    upright = all(emitter.direction == (0, 0, -1) for emitter in effect.emitters)
    shown = scene.add(Particles(name, seed=0, rotation=(90 * upright, 0, 0)))
    model = (
        engine.library.get(Model, effect.model) if isinstance(effect.model, str) else effect.model
    )
    box = model.bounds() if model else None
    best = preview(effect, shown.world_matrix, 0, 0.5 if box is None else float(abs(box).max()))
    shown.warm_up = best.seconds
    material = effect.material
    material = (
        engine.library.get(MaterialAsset, material) if isinstance(material, str) else material
    )
    passes = material.passes if isinstance(material, MaterialAsset) else ()
    behind = passes[0].state.blend.destination if passes else ""
    if behind.endswith("src_color") or (behind != "one" and best.brightness < 0.3):
        scene.background = LIGHT_BACKGROUND

    def again() -> None:
        shown.warm_up, shown.seed = 0, None
        shown.reset()

    shown.event("particles_end").add(again)
    centre, forward = (best.low + best.high) / 2, Vec3(-0.3, -0.3, -1).normalized()
    distance = min(framing_distance(best.high - best.low, forward, 40, 4 / 3), 1e12) + 0.01
    lens = {"fov": 40, "near": distance / 100, "far": distance * 100}
    # The effects of files were made for engines that blend in sRGB space.
    eye = centre - forward * distance
    scene.add(Camera(position=eye, target=centre, pipeline="classic", **lens))
    return scene


def show_font(name: str, engine: Engine) -> Scene:
    font = engine.library.get(Font, name) or Font()
    scene = Scene(background=DARK_BACKGROUND)
    sheet = scene.add(Panel(layout="column", width="92%", color=(0, 0, 0, 0)))
    scene.add(Text(name, anchor="left", size=18, color=(0.6, 0.65, 0.75)), sheet)
    sample = "".join(font.cells) or SPECIMEN
    for size in ("12vh", "7vh", "4vh", "2.5vh"):
        scene.add(Text(sample, font=name, size=size, anchor="left"), sheet)
    return scene
