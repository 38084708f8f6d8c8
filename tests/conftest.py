import os

import gl_debug
import pytest
from hypothesis import HealthCheck, settings

from support import USER_FOLDER_VARIABLES

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Keep ids short: pytest puts them in a variable, which on Windows holds 32,767 characters."""
    if isinstance(val, str | bytes) and len(val) > 500:
        return f"{argname}-of-{len(val)}"
    return None


@pytest.fixture(scope="session", autouse=True)
def gl_debug_output():
    with pytest.MonkeyPatch.context() as monkeypatch:
        gl_debug.install(monkeypatch)
        yield


@pytest.fixture(scope="session", autouse=True)
def cache_folder(request, tmp_path_factory):
    """Keep out of the user's cache. In pytest's, C++ is compiled once, not once a run."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        if "FOOTLIGHT_CACHE" not in os.environ:
            cache = getattr(request.config, "cache", None)
            folder = cache.mkdir("footlight") if cache else tmp_path_factory.mktemp("cache")
            monkeypatch.setenv("FOOTLIGHT_CACHE", str(folder))
        yield


@pytest.fixture(scope="session", autouse=True)
def user_folders(tmp_path_factory):
    """Keep games that are played in a window out of the user's own folders."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.delenv("FOOTLIGHT_USER_DATA", raising=False)
        for name in USER_FOLDER_VARIABLES:
            monkeypatch.setenv(name, str(tmp_path_factory.mktemp("user")))
        yield


@pytest.fixture(autouse=True)
def gl_messages(request):
    """Fail a test in which the driver reports a misuse of GL. `-rA` shows its other messages."""
    yield
    faults, notes = ("\n".join(dict.fromkeys(m)) for m in (gl_debug.faults, gl_debug.notes))
    gl_debug.faults.clear()
    gl_debug.notes.clear()
    request.node.add_report_section("teardown", "KHR_debug", notes)
    if faults:
        pytest.fail(f"the OpenGL driver reported:\n{faults}", pytrace=False)
