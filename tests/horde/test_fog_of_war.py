from pathlib import Path

import footlight as fl

EXAMPLE = Path(__file__).parents[2] / "examples" / "fog_of_war"
SIZE = 160, 90


def test_land_is_dark_then_seen_then_remembered():
    place = 5.0, 0.0, -2.5
    with fl.Engine(EXAMPLE) as game:
        scout = game.scene.find("Scout", fl.Mesh)
        x, y = map(int, game.view(*SIZE).project(place))
        levels = []
        for position in (-5, 0, 0), (4.5, 0, -3.8), (-5, 0, 0):
            scout.position = position
            levels.append(int(game.render(*SIZE)[y, x, :3].max()))
        unknown, seen, remembered = levels
        assert unknown + 10 < remembered < seen - 10
        assert game.diagnostics == []
