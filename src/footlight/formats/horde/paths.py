"""Path resolution: mods, their overrides, the game's folder and the built-in files."""

import os
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from footlight.assets.files import File, escapes, normalise
from footlight.assets.library import Library, derived
from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import ContentError, Diagnostic, Location, Severity, closest
from footlight.formats.horde.located_json import Checker, parse_json

GAME_FOLDER = "stonehearth/data/horde/"
MAX_NESTING = 32


@dataclass(frozen=True, slots=True)
class Mod:
    """A manifest. Its tables give mod paths (`mod/rest`), each with its place."""

    namespace: str
    manifest: File
    overrides: dict[str, tuple[str, Location]]
    aliases: dict[str, tuple[str, Location]]

    @property
    def folder(self) -> str:
        return self.manifest.name[: -len("manifest.json")]


@dataclass(frozen=True, slots=True)
class Mods:
    by_name: dict[str, Mod] = field(default_factory=dict)
    overrides: dict[str, tuple[str, Location]] = field(default_factory=dict)


class Paths:
    """Resolves references, which never start at the referring file."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.report = library.report

    @property
    def mods(self) -> Mods:
        return self.library.derive(Mods, self._gather_mods) or Mods()

    def resolve(self, reference: str) -> File | None:
        """Return the file that a reference means, overrides applied."""
        name = reference.replace("\\", "/")
        if not name or escapes(name.lstrip("/")):
            return None
        if name.startswith("/"):
            return self._in_mod(normalise(name.lstrip("/")))
        if (file := self._users(name)) is None:
            return self._in_mod(GAME_FOLDER + normalise(name))
        path = self.mod_path(file)
        return self._in_mod(path) if path.casefold() in self.mods.overrides else file

    def require(
        self, reference: str, where: Location, what: str, severity: Severity = "error"
    ) -> File | None:
        """Like `resolve`, but report why there is no such file."""
        if (file := self.resolve(reference)) is not None:
            return file
        if escapes(reference.replace("\\", "/").lstrip("/")):
            code, message = "outside-location", f"{what} {reference!r} leaves its location"
            fix = "start the path at the location's root or at /MOD/, without '..'"
        else:
            code, message = "missing-asset", f"{what} {reference!r} does not exist"
            fix = self._advice(normalise(reference))
        self.report.add(Diagnostic(severity, where, code, message, fix))
        return None

    def mod_path(self, file: File) -> str:
        """Return a file's name as `mod/rest`."""
        holders = [
            mod
            for mod in self.mods.by_name.values()
            if mod.manifest.root is file.root and file.name.startswith(mod.folder)
        ]
        mod = max(holders, key=lambda mod: len(mod.folder), default=None)
        return f"{mod.namespace}/{file.name[len(mod.folder) :]}" if mod else file.name

    def asset_name(self, file: File) -> str:
        """Return the name under which the library finds this very file."""
        if self.library.find(file.name) == file:
            return file.name
        if file.root is self.library.files.builtin:
            return f"/{GAME_FOLDER}{file.name}"
        return os.fspath(file.root.path / file.name)

    def _users(self, name: str) -> File | None:
        file = self.library.find(name, exact=True)
        return None if file is None or file.root is self.library.files.builtin else file

    def _overridden(self, path: str) -> tuple[str, Location | None]:
        overrides, where = self.mods.overrides, None
        seen: set[str] = set()
        while (key := path.casefold()) in overrides and key not in seen:
            seen.add(key)
            path, where = overrides[key]
        return path, where

    def _in_mod(self, path: str) -> File | None:
        path, _ = self._overridden(path)
        namespace, _, rest = path.partition("/")
        if escapes(path):
            return None
        if mod := self.mods.by_name.get(namespace.casefold()):
            file = self._users(os.fspath(mod.manifest.root.path / mod.folder / rest))
        else:
            file = self._users(path)
        if file is None and path.casefold().startswith(GAME_FOLDER):
            return self.library.files.builtin.at(path[len(GAME_FOLDER) :])
        return file

    def _advice(self, name: str) -> str:
        target, where = self._overridden(name[1:] if name[0] == "/" else GAME_FOLDER + name)
        if where is not None:
            return f"create /{target}, which {where} puts in its place"
        base = posixpath.basename(name)
        suffix = posixpath.splitext(base)[1].lower()
        if self.library.listing(double := "." + ".".join(base.lower().split(".")[-2:])):
            suffix = double  # Of a mod's many `.json` files, few are a `.material.json`.
        alike = [*self.library.listing(suffix), *self.library.files.builtin.files.values()]
        by_base = {posixpath.basename(f.name): f for f in reversed(alike)}
        # Without their shared ending, which would make any two names look alike.
        stems = {key.partition(".")[0]: key for key in by_base if key.lower().endswith(suffix)}
        match = base if base in by_base else stems.get(closest(base.partition(".")[0], stems) or "")
        if match is None:
            return "create it, or add the folder that its path starts in (--assets)"
        path = self.mod_path(file := by_base[match])
        in_mod = path != file.name or path.partition("/")[0].casefold() in self.mods.by_name
        return f"did you mean {f'/{path}' if in_mod else path!r}? (paths start at the location)"

    def _gather_mods(self) -> Mods:
        found = (
            _load_mod(self, file)
            for file in self.library.listing("manifest.json")
            if posixpath.basename(file.name).lower() == "manifest.json"
            and file.name.lower().rpartition(".zip/")[2].count("/") <= 1
        )
        mods = Mods()
        for mod in sorted(filter(None, found), key=lambda mod: mod.namespace):
            mods.by_name.setdefault(mod.namespace.casefold(), mod)
            for path, (target, where) in mod.overrides.items():
                if earlier := mods.overrides.get(path.casefold()):
                    message = f"{path} is also overridden at {earlier[1]}; this mod wins by name"
                    self.report.warning(where, "duplicate-name", message, fix="remove one")
                mods.overrides[path.casefold()] = target, where
        return mods


@derived
def _load_mod(paths: Paths, file: File) -> Mod | None:
    data = paths.library.read(file)
    if b'"info"' not in data and b'"overrides"' not in data and data.strip():
        return None  # Some other program's manifest.
    root = parse_json(paths.library.text(file), file, paths.report)
    check = Checker(paths.report)
    folder = posixpath.dirname(file.name).rpartition("/")[2] or file.root.path.stem
    namespace = check.text(root.get("info", "namespace"), folder)

    def table(key: str) -> dict[str, tuple[str, Location]]:
        return {
            normalise(name).lstrip("/"): (mod_target(target, namespace), value.where)
            for name, value in check.members(root.get(key)).items()
            if (target := check.text(value))
        }

    return Mod(namespace, file, table("overrides"), table("aliases"))


def material_name(paths: Paths, reference: str, where: Location) -> str | None:
    """Return the library's name for a material file, or for a material of any other format."""
    is_file = paths.resolve(reference) or paths.library.find(reference)
    if not is_file and paths.library.get(MaterialAsset, reference) is not None:
        return reference
    file = paths.require(reference, where, "material")
    return paths.asset_name(file) if file else None


def mod_target(target: str, folder: str) -> str:
    """Return the mod path meant by `mod/rest`, or by `file(rest)` written in a mod's folder."""
    if target.startswith("file(") and target.endswith(")"):
        inner = target[5:-1]
        return normalise(f"{folder.partition('/')[0] if inner[:1] == '/' else folder}/{inner}")
    return normalise(target).lstrip("/")


def closes_cycle(
    paths: Paths,
    owner: File,
    included: File,
    where: Location,
    includes: Callable[[File], Iterable[File]],
) -> bool:
    """Tell, and report, whether `included` leads back to `owner`; refuse too deep a chain."""
    seen: set[File] = set()

    def chain_from(file: File, depth: int) -> list[str]:
        if depth > MAX_NESTING:
            message = f"references nest more than {MAX_NESTING} deep"
            raise ContentError(where, "limit", message, fix="shorten the chain")
        if file == owner:
            return [file.name]
        if file not in seen:
            seen.add(file)
            for inner in includes(file):
                if chain := chain_from(inner, depth + 1):
                    return [file.name, *chain]
        return []

    if chain := chain_from(included, 1):
        message = f"{owner.name} refers to itself: {' > '.join([owner.name, *chain])}"
        paths.report.error(where, "cycle", message, fix="remove one of these references")
    return bool(chain)
