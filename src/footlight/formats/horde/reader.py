"""The reader of Horde3D and Stonehearth files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import Library, Reader
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.pipeline import Pipeline
from footlight.formats.horde.kinds import KINDS, FileKind
from footlight.formats.horde.paths import GAME_FOLDER, Paths
from footlight.formats.horde.sniffing import JsonSniffer, sniff

_PIPELINE_FILE = re.compile(r"\.pipeline[^/]*\.xml$", re.IGNORECASE)
_NAMED_PIPELINE = re.compile(r"(?:^|/)pipelines/([^/]+)\.pipeline\.xml$")


class HordeReader(Reader):
    suffixes = tuple(KINDS)
    threaded = True

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self.paths = Paths(library)
        self.commands: set[str] = set()
        """The pipeline commands that the application has registered; others draw a warning."""
        self._sniffer = JsonSniffer()
        self._kinds = {suffix: kind(self.paths, self.commands) for suffix, kind in KINDS.items()}

    def claims(self, file: File) -> bool:
        return bool(_PIPELINE_FILE.search(file.name) or self._sniffer.suffix_of(file))

    def redirect(self, name: str) -> str:
        if "/" not in name.replace("\\", "/") and not self.paths.mods.overrides:
            return name
        path, mark, part = name.rpartition("#") if "#" in name else (name, "", "")
        file = self.paths.resolve(path)
        # Outside Stonehearth's files, the end of a user's path is enough to beat a built-in.
        if file is None or (file.root is self.library.files.builtin and path[0] != "/"):
            return name
        return self.paths.asset_name(file) + mark + part

    def read(self, kind: type, file: File, part: str) -> object | None:
        return self._kind_of(file).read(kind, file, part)

    def lookup(self, kind: type, name: str) -> object | None:
        """Find a pipeline by its bare name, or a material, pipeline or entity in any file."""
        suffix = {Pipeline: ".pipeline.xml", MaterialAsset: ".material.json", Model: ".entity.json"}
        if kind not in suffix or name.startswith("builtin:"):
            return None
        if kind is Pipeline and (file := self.paths.resolve(f"pipelines/{name}.pipeline.xml")):
            return self.read(kind, file, "")
        path, _, part = self.redirect(name).partition("#")
        if path.startswith(f"/{GAME_FOLDER}") and (file := self.paths.resolve(path)):
            return self.read(kind, file, part)
        if not path.lower().endswith(".json" if kind is Model else (".json", ".xml")):
            return None
        if (file := self.library.find(path)) is None or self.library.reader_of(file):
            return None
        return self._kinds[suffix[kind]].read(kind, file, part)

    def names(self, kind: type) -> Iterable[str]:
        if kind is not Pipeline:
            return ()
        files = *self.library.listing(".pipeline.xml"), *self.library.files.builtin.files.values()
        return sorted({match[1] for file in files if (match := _NAMED_PIPELINE.search(file.name))})

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        name = self.paths.asset_name(file)
        held = self._kind_of(file).contents(file)
        return [(kind, f"{name}#{part}" if part else name) for kind, part in held]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        sections: dict[str, dict[str, Any]] = {}
        for file in files:
            kind = self._kind_of(file)
            if (described := kind.inspect(file)) is not None:
                sections.setdefault(kind.section, {})[file.name] = described
        return sections

    def suffix_of(self, file: File, text: str | None = None) -> str:
        """Return the usual suffix for a file's kind, which its name or else its content tells.

        `text` stands in for that content.
        """
        endings = (suffix for suffix in self.suffixes if file.name.lower().endswith(suffix))
        if named := next(endings, ""):
            return named
        return (
            self._sniffer.suffix_of(file) if text is None else sniff(text.encode(errors="replace"))
        )

    def _kind_of(self, file: File) -> FileKind:
        return self._kinds[self.suffix_of(file) or ".pipeline.xml"]
