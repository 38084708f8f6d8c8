import pytest

import footlight as fl

from support import write


@pytest.fixture
def start(tmp_path):
    """Returns a function that writes a project and runs its scene, or goes on with another."""
    engines = []

    def start(files=(), scene="main.scene.yaml"):
        write(tmp_path, {"footlight.toml": "", **dict(files)})
        engines.append(fl.Engine(tmp_path / scene, on_diagnostic=None))
        return engines[-1]

    yield start
    for engine in engines:
        engine.close()
