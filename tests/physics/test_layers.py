import pytest

import footlight as fl


@pytest.fixture
def game(tmp_path):
    with fl.Engine(fl.Scene(), root=tmp_path, on_diagnostic=None) as engine:
        yield engine


def faults(game):
    return [(fault.file, fault.message, fault.fix) for fault in game.diagnostics]


@pytest.mark.parametrize(
    ("layer", "slip"), [("enemy", "enemies"), ("enemy", "enmey"), ("walls", "Wall")]
)
@pytest.mark.parametrize("where", ["raycast", "overlap", "collides_with", "ignores"])
@pytest.mark.parametrize("slip_first", [False, True])
def test_a_misspelt_layer_is_reported_where_it_is_named(
    game, scene, key, layer, slip, where, slip_first
):
    origin = (0, 0, 0)[: 3 if key == "body" else 2]
    deeds = {
        "raycast": lambda: scene.raycast(origin, (1, 0), layers=slip),
        "overlap": lambda: scene.overlap(origin, 1, layers=["default", slip]),
    }
    name = deeds.get(where, lambda: scene.add(fl.Mesh(x=9, **{key: {where: slip}})))
    steps = [lambda: scene.add(fl.Mesh(**{key: {"layer": layer}})), name]
    for deed in reversed(steps) if slip_first else steps:
        deed()
        game.step()
    assert faults(game) == [
        (__file__, f"no body has the layer {slip!r}", f"did you mean {layer!r}?")
    ]


def test_layers_whose_bodies_are_gone_or_to_come_are_ordinary(game, scene):
    scene.add(fl.Mesh(body=fl.Body(layer="team_a", ignores="shots")))
    scene.add(fl.Mesh(body=fl.Body(layer="player1")))
    enemy = scene.add(fl.Mesh(body=fl.Body(layer="enemy")))
    game.step()
    enemy.destroy()
    assert scene.overlap((0, 0, 0), 9, layers=["enemy", "boss", "team_b", "player2"]) == []
    assert faults(game) == []


def test_the_report_is_withdrawn_when_a_body_has_the_layer(game, scene):
    scene.add(fl.Mesh(body=fl.Body(layer="balls", ignores="walls")))
    game.step()
    assert len(faults(game)) == 1
    scene.add(fl.Mesh(body=fl.Body(layer="walls")))
    game.step()
    assert faults(game) == []
