from contextlib import ExitStack

import numpy as np
import pytest

import footlight as fl


@pytest.fixture
def start(tmp_path):
    """Return a function that runs these objects, or else the project's scene."""

    def started(*objects, **environment):
        scene = fl.Scene(**environment)
        for each in objects:
            scene.add(each)
        given = scene if objects else tmp_path / "main.scene.yaml"
        return stack.enter_context(fl.Engine(given, root=tmp_path, on_diagnostic=None))

    with ExitStack() as stack:
        yield started


@pytest.fixture
def bumps():
    """Return a function that makes rough heights from 0 to 1."""

    def made(rows, columns, roughness=0.05):
        z, x = np.mgrid[:rows, :columns]
        noise = np.random.default_rng(1).random((rows, columns))
        return 0.45 + 0.4 * np.sin(x / 11) * np.cos(z / 17) + roughness * noise

    return made
