"""The files of the original, and those of the project that is being made."""

import io
import os
import posixpath
import re
import shutil
import tempfile
from pathlib import Path

from PIL import Image

from footlight.assets.files import MAX_FILE_BYTES, MAX_FILES, escapes
from footlight.assets.project import PROJECT_FILE
from footlight.assets.yaml_data import parse_yaml
from footlight.core.atomic_files import folded_name
from footlight.core.diagnostics import ContentError, Diagnostics, Location, suggest
from footlight.importer.document import Fields

DORIAX_FILE = "project.yaml"
_LEFT_BEHIND = (DORIAX_FILE, PROJECT_FILE, "cmakelists.txt")
_CONVERTED = (".scene", ".bundle", ".material")
"""A scene has a copy of each material that it uses."""
_UNSAFE = re.compile(r'[<>:"/\\|?*#\x00-\x1f]')


def is_copied(name: str) -> bool:
    return name.lower() not in _LEFT_BEHIND and not name.lower().endswith(_CONVERTED)


class Original:
    """Only what its listing holds is ever opened, so no path leads out of it."""

    def __init__(self, root: Path, report: Diagnostics) -> None:
        self.root, self.report = root.resolve(), report
        self.assets = ""
        """The folder in which the paths of assets start."""
        self.files: dict[str, Path] = {}
        for folder, folders, names in os.walk(self.root, onerror=self._unreadable):
            for name in sorted(folders + names):
                self._list(Path(folder, name))
            built = (name for name in folders if Path(folder, name, "CMakeCache.txt").exists())
            folders[:] = sorted({name for name in folders if name[0] != "."} - set(built))
        self._folded = {folded_name(name): name for name in self.files}

    def _unreadable(self, error: OSError) -> None:
        where, fix = Location(str(error.filename)), "make it readable"
        self.report.error(where, "unreadable-file", f"cannot be read: {error.strerror}", fix=fix)

    def _list(self, path: Path) -> None:
        name = path.relative_to(self.root).as_posix()
        if path.name.startswith("."):
            return
        if len(self.files) >= MAX_FILES:
            message, fix = f"the project has more than {MAX_FILES:,} files", "remove its builds"
            raise ContentError(Location(name), "limit", message, fix=fix)
        real = Path(os.path.realpath(path))
        if path.is_symlink() and not (real.is_relative_to(self.root) and real.is_file()):
            message = "is a link to a folder or out of the project, and is not followed"
            fix = "put a copy of what it leads to in its place"
            self.report.warning(Location(name), "outside-location", message, fix=fix)
        elif real.is_file() and os.access(real, os.R_OK):
            self.files[name] = real
        elif real.is_file():
            self._unreadable(PermissionError(0, "permission denied", name))

    def lookup(self, written: str, *folders: str) -> str | None:
        """Return the true name of a file in the first of the folders that has it, or at the top."""
        path = re.sub(r"^(asset|lua)://", "", written).replace("\\", "/")
        names = (posixpath.normpath(posixpath.join(folder, path)) for folder in (*folders, ""))
        found = (
            name if name in self.files else self._folded.get(folded_name(name)) for name in names
        )
        return next(filter(None, found), None)

    def find(self, written: str, where: Location, *folders: str) -> str | None:
        """Like `lookup`, but it reports a file that is missing."""
        if not written or (found := self.lookup(written, *folders)):
            return found if written else None
        path = posixpath.join(*folders[:1], written.replace("\\", "/"))
        if escapes(path) or re.match(r"/|\w:", written):
            message, fix = f"{written!r} is outside the project", "move it inside, in Doriax"
            self.report.error(where, "outside-location", message, fix=fix)
        else:
            beside = (name for name in self.files if name.endswith(Path(written).suffix))
            fix = suggest(path, beside, "restore the file, and import again")
            self.report.error(where, "missing-asset", f"{written!r} does not exist", fix=fix)
        return None

    def asset(self, fields: Fields, key: str) -> str | None:
        return self.asset_at(fields.text(key), fields.at(key))

    def asset_at(self, written: str, where: Location) -> str | None:
        name = self.find(written, where, self.assets)
        if name is not None and not is_copied(name):
            self.report.error(where, "wrong-kind", f"{name} is no asset", fix="name another file")
            return None
        return name

    def text(self, name: str) -> str:
        if self.files[name].stat().st_size > MAX_FILE_BYTES:
            raise ContentError(Location(name), "limit", "is over 1 GiB", fix="split it")
        try:
            return self.files[name].read_text("utf-8-sig")
        except UnicodeDecodeError:
            fix = "save it as UTF-8"
            raise ContentError(Location(name), "encoding", "is not UTF-8", fix=fix) from None

    def document(self, name: str) -> Fields:
        if not isinstance(data := parse_yaml(self.text(name), name), dict):
            fix = "save it again in Doriax"
            raise ContentError(Location(name, 1), "wrong-kind", "is no file of Doriax's", fix=fix)
        return Fields(data, Location(name, 1), self.report)


class Output:
    """The new project, which reaches the disk whole or not at all."""

    def __init__(self) -> None:
        self.files: dict[str, Path | bytes] = {}
        self._taken: set[str] = set()
        self._generated: dict[bytes, str] = {}

    def put(self, name: str, content: Path | bytes) -> None:
        self.files[name] = content
        self._taken.add(folded_name(name))

    def reserve(self, folder: str, stem: str, suffix: str) -> str:
        """Return a name that no other file has, and that every system allows."""
        stem = _UNSAFE.sub("_", stem)[:60].strip(". ") or "unnamed"
        while folded_name(folder) in self._taken:
            folder += "_"
        name, count = posixpath.join(folder, stem + suffix), 1
        while folded_name(name) in self._taken:
            name = posixpath.join(folder, f"{stem} {(count := count + 1)}{suffix}")
        self.put(name, b"")
        return name

    def generate(self, stem: str, suffix: str, content: bytes) -> str:
        """Add a file that was data inside a scene, once however many entities share it."""
        if content not in self._generated:
            self._generated[content] = name = self.reserve("imported", stem, suffix)
            self.put(name, content)
        return self._generated[content]

    def generate_picture(self, stem: str, picture: Image.Image) -> str:
        picture.save(encoded := io.BytesIO(), "PNG")
        return self.generate(stem, ".png", encoded.getvalue())

    def write(self, folder: Path) -> None:
        """Make the folder, or fill it if it is empty."""
        folder.parent.mkdir(parents=True, exist_ok=True)
        within = folder if folder.is_dir() else folder.parent
        with tempfile.TemporaryDirectory(prefix=".import-", dir=within) as temporary:
            staged = Path(temporary, "project")
            for name, content in self.files.items():
                (staged / name).parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, Path):
                    shutil.copyfile(content, staged / name)
                else:
                    (staged / name).write_bytes(content)
            if within == folder:
                for entry in list(staged.iterdir()):
                    entry.rename(folder / entry.name)
            else:
                staged.rename(folder)
