import pytest

from footlight.editor.session import Editor
from footlight.editor.starting import create_project

from support import write


@pytest.fixture
def project(tmp_path):
    create_project(tmp_path / "game")
    return (tmp_path / "game").resolve()


@pytest.fixture
def opened(project):
    """Opens the project, after writing files into it: `opened({"a.py": "..."})`."""
    editors = []

    def open_it(files=None):
        write(project, files or {})
        editors.append(Editor(project))
        return editors[-1]

    yield open_it
    for editor in editors:
        editor.close()


@pytest.fixture
def editor(opened):
    """On the template: Camera 1, Sun 2, Ground 3, Player 4, and Coins 5 with 6, 7 and 8."""
    return opened()
