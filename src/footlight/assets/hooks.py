"""Reading a surface's GLSL hook, with its includes."""

from footlight.assets import glsl
from footlight.assets.files import File
from footlight.assets.library import Reader
from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import Location


class HookReader(Reader):
    """Any text file can be a hook. An include starts at the including file, or at a location."""

    def lookup(self, kind: type, name: str) -> ShaderSource | None:
        file = self.library.find(name) if kind is ShaderSource else None
        if file is None:
            return None
        return glsl.expand(self._source(file), self._include, self.library.report)

    def _source(self, file: File) -> ShaderSource:
        return glsl.located(self.library.text(file), file.at(1))

    def _include(self, name: str, where: Location) -> ShaderSource | None:
        includer = self.library.find(where.file)
        beside = includer and self.library.find(includer.sibling(name), exact=True)
        if file := beside or self.library.find(name):
            return self._source(file)
        self.library.report.add(self.library.missing_file(name, where, what="include"))
        return None
