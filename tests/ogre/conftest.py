import pytest

from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.formats.images.reader import ImageReader
from footlight.formats.ogre.reader import ScriptReader


class Project:
    """A folder of scripts and the library that reads it."""

    def __init__(self, folder):
        self.folder = folder
        self.library = Library()
        self.library.files.add(folder)
        self.library.register(ImageReader)
        self.scripts = self.library.register(ScriptReader)

    def save(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.library.reload()
        return self

    def files(self):
        return [f for f in self.library.files if self.library.reader_of(f) is self.scripts]

    def inspect(self):
        return self.scripts.inspect(self.files())

    def check(self):
        for file in self.files():
            for kind, name in self.scripts.contents(file):
                self.library.require(kind, name)
        return list(self.library.report)

    def errors(self):
        self.inspect()
        return [(error.file, error.line, error.code) for error in self.library.report.errors]

    def passes(self, name="M"):
        return self.inspect()["materials"][name]["techniques"][0]["passes"]

    def material(self, name="M"):
        return self.library.get(MaterialAsset, name)

    def lower(self, body):
        """Return the neutral pass for the body of a pass."""
        self.save({"m.material": f"material M {{ technique {{ pass {{\n{body}\n}} }} }}"})
        return self.material().passes[0]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def open_project():
    return Project
