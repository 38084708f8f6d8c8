import pytest

import footlight as fl


@pytest.fixture
def game(tmp_path):
    """An empty scene that runs, and must end with no fault."""
    with fl.Engine(fl.Scene(), root=tmp_path) as engine:
        yield engine
        assert engine.diagnostics == []


@pytest.fixture
def scene(game):
    return game.scene


@pytest.fixture(params=["body", "body2d"])
def key(request):
    return request.param


@pytest.fixture
def floor(scene):
    """Its top is at y = 0."""
    return scene.add(fl.Mesh(name="Floor", y=-0.5, scale=(60, 1, 60), body="static"))


@pytest.fixture
def listen():
    """Return a list that fills with an entity's meetings, as (event, the other's name)."""

    def start(entity):
        heard = []
        for name in ("contact_begin", "contact_end", "trigger_enter", "trigger_exit"):
            entity.event(name).add(
                lambda other, name=name: heard.append((name, entity.scene.by_id(other.id).name))
            )
        return heard

    return start
