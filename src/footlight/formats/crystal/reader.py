"""The reader that the library knows. It imports the rest only once it meets a file of its own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from footlight.assets.files import File
from footlight.assets.library import Reader
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.core.diagnostics import ContentError

if TYPE_CHECKING:
    from footlight.formats.crystal.loader import Loader

HEAD_BYTES = 1 << 16
ROOT_ELEMENT = re.compile(
    rb"(?>(?:\xef\xbb\xbf|\s|<!--.*?-->|<\?.*?\?>|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*)"
    rb"<(world|library|meshfact|meshobj)[\s/>]",
    re.DOTALL,
)
STYLED = "genmesh:"
"""Starts the name of a material together with the way in which a genmesh wears it."""


class CrystalReader(Reader):
    """Worlds are prefabs; factories and objects are models, named `FILE#NAME` or just `NAME`."""

    suffixes = (".cslib", ".meshfact", ".meshobj")

    def claims(self, file: File) -> bool:
        return self._root_element(file) is not None

    def root_tag(self, file: File) -> str | None:
        """Return the root element of a file that is this reader's."""
        return self._root_element(file) if self.library.reader_of(file) is self else None

    def read(self, kind: type, file: File, part: str) -> object | None:
        return self.loader.read(kind, file, part)

    def lookup(self, kind: type, name: str) -> object | None:
        if kind is MaterialAsset and name.startswith(STYLED):
            return self.loader.styled_material(name)
        if name.startswith("builtin:") or not self._may_name(kind):
            return None
        return self.loader.lookup(kind, name)

    def names(self, kind: type) -> Iterable[str]:
        return self.loader.names(kind) if self._may_name(kind) else ()

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        return self.loader.contents(file)

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        return self.loader.inspect(files)

    @cached_property
    def loader(self) -> "Loader":
        from footlight.formats.crystal.loader import Loader

        return Loader(self.library, self.root_tag)

    def _may_name(self, kind: type) -> bool:
        def has_files() -> bool:
            return any(self.root_tag(file) for file in self.library.listing())

        return kind in (Model, MaterialAsset) and bool(
            self.library.derive("crystal files", has_files)
        )

    def _root_element(self, file: File) -> str | None:
        def sniff() -> str | None:
            try:
                head = self.library.read(file) if file.member else _head(file)
            except (ContentError, OSError):
                return None
            found = ROOT_ELEMENT.match(head, 0, HEAD_BYTES)
            return found[1].decode() if found else None

        return self.library.derive(("crystal root", file), sniff, probe=not file.member)


def _head(file: File) -> bytes:
    """Every file that no reader knows is asked, and one may be a film."""
    if not file.path.is_file():
        return b""
    with file.path.open("rb") as stream:
        return stream.read(HEAD_BYTES)


READERS = (CrystalReader,)
