import json
from contextlib import chdir

import pytest
from click.testing import CliRunner

from footlight.cli import exporting, footlight
from footlight.export import freezing, trial
from footlight.export.layout import Layout

from support import write


@pytest.fixture
def cli(tmp_path):
    """Runs the command in this process, in `tmp_path`."""

    def run(*words, **options):
        with chdir(tmp_path):
            return CliRunner().invoke(footlight, map(str, words), catch_exceptions=False, **options)

    return run


@pytest.fixture
def check(cli, tmp_path):
    """Writes files, checks their folder, and returns each fault as (file, line, code)."""

    def run(files):
        write(tmp_path, files)
        found = json.loads(cli("check", ".", "--json").stdout)["diagnostics"]
        return [(fault["file"], fault["line"], fault["code"]) for fault in found]

    return run


@pytest.fixture
def frozen(monkeypatch):
    """Stands in for PyInstaller, and collects the modules that it is asked for."""
    asked = set()

    def freeze(recipe, work, built):
        asked.update(recipe.modules, recipe.packages)
        write(built, {recipe.layout.name: "program", "_internal/library": "library"})
        return []

    monkeypatch.setattr(freezing, "freeze", freeze)
    monkeypatch.setattr(trial, "try_out", lambda *_: None)
    # Such tests look for `content` at the top of the export.
    monkeypatch.setattr(exporting, "Layout", lambda name: Layout(name, "linux"))
    return asked
