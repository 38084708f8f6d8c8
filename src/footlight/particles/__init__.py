"""Particle effects."""

from footlight.api.registry import Registry
from footlight.particles.api import Particles
from footlight.particles.components import ParticlesComponent
from footlight.particles.gizmo import draw_region
from footlight.particles.system import ParticleSystem


def setup(engine: Registry) -> None:
    engine.add_component(ParticlesComponent, wrapper=Particles)
    engine.add_system(ParticleSystem, name="particles")
    engine.add_gizmo(ParticlesComponent, draw_region)
