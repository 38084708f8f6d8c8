"""Finding and parsing script files through the library, so that edits are noticed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from footlight.assets.files import File, normalise
from footlight.assets.library import Library, derived
from footlight.core.diagnostics import NOWHERE, ContentError, Diagnostic
from footlight.formats.ogre.syntax import Import, ParsedScript, parse


class ScriptUnit(NamedTuple):
    """A file of a group, parsed."""

    key: object
    name: str
    group: str
    script: ParsedScript


def find_near(library: Library, name: str, near: str, group: str | None = None) -> File | None:
    """Return the file that a script names. Of several matches, the one in the nearest folder."""
    file = library.find(name)
    if file and group in (None, file.root.group):
        return file
    tail = f"/{normalise(name)}".lower()
    namesakes = [
        file
        for file in (_by_base_name(library) or {}).get(tail.rpartition("/")[2], ())
        if f"/{file.name}".lower().endswith(tail) and group in (None, file.root.group)
    ]
    folders = near.split("/")[:-1]

    def nearness(file: File) -> tuple[int, int]:
        own = file.name.split("/")[:-1]
        pairs = enumerate(zip(own, folders, strict=False))
        shared = next((n for n, (a, b) in pairs if a != b), min(len(own), len(folders)))
        return shared, -len(own)

    return max(namesakes, key=nearness, default=None)


@derived
def _by_base_name(library: Library) -> dict[str, list[File]]:
    files: dict[str, list[File]] = {}
    for file in library.listing():
        files.setdefault(file.name.rpartition("/")[2].lower(), []).append(file)
    return files


class Sources:
    def __init__(self, library: Library, words: Callable[[], Mapping[str, int]]) -> None:
        self.library, self._words = library, words

    def in_order(
        self,
        suffixes: Sequence[str],
        files: Iterable[File],
        manual: Iterable[tuple[str, tuple[str | None, str]]],
    ) -> list[ScriptUnit]:
        """Return the scripts by group, then suffix, then file name; those given to `parse` last."""
        groups = [root.group for root in self.library.files.roots]

        def order(file: File) -> tuple[int, int, str, str]:
            lower = file.name.lower()
            rank = next(n for n, suffix in enumerate(suffixes) if lower.endswith(suffix))
            return groups.index(file.root.group), rank, file.name.rpartition("/")[2], file.name

        units: dict[object, ScriptUnit] = {
            file: self._file(file) for file in sorted(files, key=order)
        }
        for name, (text, group) in manual:
            if text is not None:
                units[name] = ScriptUnit(name, name, group, self._text(name, text))
            elif file := self.library.find(name):
                units.setdefault(file, self._file(file))
            else:
                missing = ParsedScript(
                    faults=[self.library.missing_file(name, NOWHERE, what="script")]
                )
                units[name] = ScriptUnit(name, name, group, missing)
        return list(units.values())

    def find(self, source: str, importer: ScriptUnit) -> ScriptUnit | None:
        file = find_near(self.library, source, importer.name, importer.group)
        return self._file(file) if file else None

    def missing(self, request: Import, importer: ScriptUnit) -> Diagnostic:
        if file := self.library.find(request.source):
            message = f"{request.source} is in the group {file.root.group}, not {importer.group}"
            fix = "put both locations in one group"
            return Diagnostic("error", request.where, "missing-asset", message, fix)
        return self.library.missing_file(request.source, request.where, what="script")

    def _file(self, file: File) -> ScriptUnit:
        def read() -> ParsedScript:
            try:
                return parse(self.library.text(file), file.name, self._words())
            except ContentError as error:
                return ParsedScript(faults=[error.diagnostic])

        script = self.library.derive(("ogre script", file), read)
        assert script
        return ScriptUnit(file, file.name, file.root.group, script)

    def _text(self, name: str, text: str) -> ParsedScript:
        def read() -> ParsedScript:
            clean = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
            return parse(clean, name, self._words())

        script = self.library.derive(("ogre text", name, text), read)
        assert script
        return script
