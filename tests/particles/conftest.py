import json

import pytest

import footlight as fl
from footlight.particles.system import ParticleSystem


class Stage:
    """One effect before a camera that sees 8 × 8 units, from +Z, on black."""

    def __init__(self, folder):
        self.folder, self.engines = folder, []

    def run(self, source=None, *, seed=0, **keywords):
        scene = fl.Scene(background=(0, 0, 0))
        self.camera = scene.add(fl.Camera(position=(0, 0, 50), size=8, pipeline="classic"))
        self.particles = scene.add(fl.Particles(source, **keywords))
        self.game = fl.Engine(scene, root=self.folder, seed=seed, on_diagnostic=None)
        self.engines.append(self.game)
        return self.particles

    def write_ogre(self, emitter="", rest="", kind="Point", material="lighting off"):
        """Unless told otherwise: one still particle of 2 × 1 that lives ten seconds."""
        (self.folder / "fx.material").write_text(
            f"material M {{ technique {{ pass {{\n{material}\n}} }} }}"
        )
        (self.folder / "fx.particle").write_text(
            "particle_system Fx {\nmaterial M\nquota 5000\nparticle_width 2\nparticle_height 1\n"
            f"emitter {kind} {{\nduration -1\nemission_rate 1\nvelocity 0\ntime_to_live 10\n"
            f"{emitter}\n}}\n{rest}\n}}".replace(";", "\n"),
            "utf-8",
        )

    def ogre(self, *parts, steps=1, **named):
        self.write_ogre(*parts, **named)
        self.run("Fx")
        self.game.step(steps)
        return self.particles

    def cubes(self, emission=None, particle=None, steps=1, **top):
        """Unless told otherwise: one still cube that lives a second."""
        document = {
            "loops": False,
            "emission": {"rate": {"kind": "BURST", "values": [[0, 1]]}, **(emission or {})},
            "particle": {
                "speed": {"start": {"kind": "CONSTANT", "values": [0]}},
                **(particle or {}),
            },
            **top,
        }
        (self.folder / "fx.cubemitter.json").write_text(json.dumps(document))
        self.run("fx.cubemitter.json")
        self.game.step(steps)
        return self.particles

    def drawn(self, particles=None):
        """Return each particle's matrix (3 × 4), colour and frame."""
        batch = self.game.scene.world.render.instance_batches[
            ParticleSystem, (particles or self.particles)._row
        ]
        rows = batch.instances(self.game.view(64, 64)).astype(float)
        rows[:, 3:12:4] += batch.origin()
        return rows[:, :12].reshape(-1, 3, 4), rows[:, 12:16], rows[:, 16]

    def picture(self):
        """Return 64 × 64 pixels: eight to the unit."""
        pixels = self.game.render(64, 64)[..., :3].astype(int)
        assert self.game.renderer.device.error() == 0
        return pixels

    def faults(self):
        return [(d.severity, d.code, d.line) for d in self.game.diagnostics]


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    yield stage
    for engine in stage.engines:
        engine.close()
