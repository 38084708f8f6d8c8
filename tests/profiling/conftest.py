import time

import pytest

from footlight.profiling import api, garbage, handlers, recorder, trace
from footlight.scripting.lua import language


class Clock:
    """Stands still until a test's script moves it, so that every figure is known exactly."""

    now = 0.0

    def __call__(self):
        return self.now

    def spend(self, milliseconds):
        self.now += milliseconds / 1000


@pytest.fixture
def clock(monkeypatch):
    """Scripts in files reach it as `time.spend`."""
    clock = Clock()
    for module in api, garbage, handlers, recorder, trace, language:
        monkeypatch.setattr(module, "perf_counter", clock)
    monkeypatch.setattr(time, "spend", clock.spend, raising=False)
    return clock
