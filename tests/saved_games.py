"""Saving a running game and loading it, for the tests of systems that keep progress."""

from footlight.core.fields import Nested


class Saved:
    """A game as it is now."""

    def __init__(self, game):
        self.game, world = game, game.scene.world
        self.file = game.root / "slot.scene.yaml"
        game.scene.save(self.file)
        self.states = {
            kind: {world.ids[r]: Nested(kind.state).encode(s) for r, s in it.save_state().items()}
            for kind, it in world.systems.items()
            if kind.state
        }

    def load(self):
        self.game.reload()
        self.game.load(self.file)
        scene = self.game.scene
        for kind, states in self.states.items():
            scene.world.system(kind).load_state(
                {
                    scene.world.rows.get(i, 0): Nested(kind.state).convert(s)
                    for i, s in states.items()
                }
            )
        assert self.game.diagnostics == []
        return scene


def save_and_load(game):
    return Saved(game).load()
