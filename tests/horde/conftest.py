import json

import pytest

import footlight as fl
from footlight.assets.library import Library
from footlight.formats.horde.reader import HordeReader
from footlight.formats.images.reader import ImageReader


class Folder:
    """A location on disk with a library that reads it."""

    def __init__(self, path):
        self.path = path
        self.library = Library()
        self.library.files.add(path)
        self.library.register(ImageReader)
        self.reader = self.library.register(HordeReader)

    def write(self, files):
        """Save text, bytes or JSON data (one key to a line) under each name."""
        for name, content in files.items():
            if isinstance(content, dict):
                content = json.dumps(content, indent=1)
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        return self

    @property
    def files(self):
        return [file for file in self.library.files if self.library.reader_of(file) is self.reader]

    def inspect(self):
        return self.reader.inspect(self.files)

    def lower_all(self):
        self.inspect()
        for file in self.files:
            for kind, name in self.reader.contents(file):
                self.library.require(kind, name)
        return self.faults

    @property
    def faults(self):
        return [(d.severity, str(d.where), d.code) for d in self.library.report]


@pytest.fixture
def folder(tmp_path):
    made = Folder(tmp_path)
    yield made
    made.library.close()


@pytest.fixture(scope="session")
def open_folder():
    return Folder


@pytest.fixture
def play(folder):
    """Return a function that runs entities in the folder; it must end with no fault standing."""
    engines = []

    def start(*entities, **environment):
        scene = fl.Scene(**environment)
        for entity in entities:
            scene.add(entity)
        engines.append(fl.Engine(scene, root=folder.path))
        return engines[-1]

    yield start
    for engine in engines:
        with engine:
            assert engine.diagnostics == []
            assert engine.renderer.device.error() == 0
