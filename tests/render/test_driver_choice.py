"""Mesa offers its software driver twice, surfaceless and as a device, so one can pose as a GPU."""

import sys
from contextlib import closing

import pytest

import footlight as fl
from footlight.gpu.context import EglContext

from support import footlight, write


@pytest.mark.skipif(sys.platform != "linux", reason="other systems choose the driver themselves")
@pytest.mark.parametrize(
    ("names", "forced", "taken"),
    [
        (["llvmpipe", "GeForce"], "", 1),
        (["Radeon", "GeForce"], "", 0),
        (["llvmpipe", "llvmpipe"], "", 0),
        (["llvmpipe", "GeForce"], "1", 0),
    ],
)
def test_a_gpu_is_taken_before_software(monkeypatch, names, forced, taken):
    displays = []

    def renderer(context, real=EglContext._renderer):
        assert real(context)
        displays.append(context._display)
        return names[min(len(displays) - 1, 1)]

    monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
    with closing(EglContext()) as surfaceless:
        monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", forced)
        monkeypatch.setattr(EglContext, "_is_gpu", lambda *_: True)
        monkeypatch.setattr(EglContext, "_renderer", renderer)
        with closing(EglContext()) as context:
            assert (context._display != surfaceless._display) == taken


def test_render_says_which_driver_draws(tmp_path):
    write(tmp_path, {"main.scene.yaml": "entities: []"})
    done = footlight("render", tmp_path, "-o", tmp_path / "a.png", "--size", "8x8")
    with fl.Engine() as game:
        assert done.stdout == f"Drawing with {game.driver}\n" and game.driver
