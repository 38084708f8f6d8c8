"""Saving a running game and loading it."""

SLOT = "slot.scene.yaml"


class Saved:
    """A game as it is now."""

    def __init__(self, game):
        self.game, self.file = game, game.root / SLOT
        game.scene.save(SLOT)

    def load(self):
        self.game.load(SLOT)
        assert not (faults := self.game.diagnostics), "\n".join(map(str, faults))
        return self.game.scene


def save_and_load(game):
    return Saved(game).load()
