"""Compiling a project's C++ into one library. Outputs are cached by a hash of their inputs."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from footlight.assets.files import normalise
from footlight.assets.library import Library
from footlight.core.command_lines import split_command
from footlight.core.diagnostics import ContentError, Diagnostic, Location
from footlight.core.disk_cache import user_cache_folder
from footlight.scripting.cpp.headers import HEADER, sdk_files
from footlight.scripting.cpp.project import Project

SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
# With its symbols visible, a reloaded library would silently go on calling the old one's code.
FLAGS = (
    "-std=c++17",
    "-O2",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-delete-null-pointer-checks",
    "-w",
)
LINK_FLAGS = {"win32": ("-static",), "darwin": ()}.get(sys.platform, ("-Wl,--no-undefined",))
INSTALL = {
    "win32": "install MinGW-w64 (`winget install BrechtSanders.WinLibs.POSIX.UCRT`)",
    "darwin": "run `xcode-select --install`",
}.get(sys.platform, "install g++ or clang (`sudo apt install g++`)")
MAX_SECONDS = 300
MAX_ERRORS = 10
UNUSED_SECONDS = 30 * 24 * 3600
_LOCATED = re.compile(r"(?:In file included from|\s+from)?\s*(.+?):(\d+)(?::(\d+))?[:,]\s*(.*)")
_UNDEFINED = re.compile(
    r"""undefined (?:reference to|symbol:) [`']?([^'\n]+)|"(.+)", referenced from"""
)


class BuildError(ContentError):
    """A build has failed. `diagnostic` is the first of its `faults`."""

    def __init__(self, faults: list[Diagnostic]) -> None:
        first, self.faults = faults[0], faults
        super().__init__(first.where, first.code, first.message, fix=first.fix)


def find_compiler() -> list[str] | None:
    """Return the command that `CXX` names, or else the first C++ compiler on the path."""
    named = split_command(os.environ.get("CXX", ""))
    for command, *options in [named] if named else (["c++"], ["g++"], ["clang++"]):
        if path := shutil.which(command):
            return [path, *options]
    return None


def library_name(project: Project) -> str:
    """Return the name of the library that exactly these sources give on this kind of machine."""
    digest = _digest(sdk_files(), project.units, sys.platform, platform.machine())
    return f"footlight-scripts-{digest}{SUFFIX}"


def library_bytes(project: Project, library: Library) -> bytes:
    """Return the prebuilt library if it matches the sources, else build; raise `BuildError`."""
    if (prebuilt := library.find(library_name(project), exact=True)) is not None:
        return library.read(prebuilt)
    where, compiler = project.classes[0].where, find_compiler()
    if compiler is None:
        sought = (
            f"CXX names {os.environ['CXX']!r}, which was" if os.environ.get("CXX") else "one was"
        )
        message = f"C++ scripts need a compiler, and {sought} not found"
        raise BuildError([Diagnostic("error", where, "script", message, f"{INSTALL}, or set CXX")])
    try:
        return _Build(project, compiler, where).library().read_bytes()
    except (OSError, subprocess.TimeoutExpired) as error:
        fix = (
            "check the compiler (CXX), and that FOOTLIGHT_CACHE names a folder that may be written"
        )
        raise BuildError(
            [Diagnostic("error", where, "script", f"cannot build: {error}", fix)]
        ) from None


def prebuild(library: Library, folder: Path) -> Path | None:
    """Write the project's C++ library, if it has C++ scripts, into an exported project.

    Raises `ContentError` if they do not compile.
    """
    project = Project(library)
    if not project.classes:
        return None
    data = library_bytes(project, library)
    (path := folder / library_name(project)).write_bytes(data)
    return path


class _Build:
    def __init__(self, project: Project, compiler: list[str], where: Location) -> None:
        self._project, self._compiler, self._where = project, compiler, where
        status = Path(compiler[0]).stat()
        tools = _digest(compiler, status.st_size, status.st_mtime, FLAGS, sdk_files())
        self._folder = user_cache_folder("cpp") / tools

    def library(self) -> Path:
        units = self._project.units
        target = self._folder / (_digest(units) + SUFFIX)
        if _is_cached(target):
            return target
        self._folder.mkdir(parents=True, exist_ok=True)
        _prune(self._folder)
        with (
            tempfile.TemporaryDirectory(dir=self._folder) as stage,
            ThreadPoolExecutor(os.cpu_count()) as pool,
        ):
            self._stage = Path(stage)
            for name, text in sdk_files().items():
                if not _is_cached(self._folder / name):
                    self._write(name, text).replace(self._folder / name)
            for files in units.values():
                for name, text in files.items():
                    self._write(name, text)
            source = str(self._folder / "runtime.cpp")
            jobs = [pool.submit(self._make, "runtime.o", "-c", source)]
            self._make(f"{HEADER}.gch", "-x", "c++-header", str(self._folder / HEADER))
            common = "-I.", f"-I{self._folder}", "-include", str(self._folder / HEADER), "-c"
            jobs += [
                pool.submit(self._make, f"{_digest(name, files)}.o", *common, f"./{name}")
                for name, files in units.items()
            ]
            failures = [error for job in jobs if isinstance(error := job.exception(), BuildError)]
            if failures:
                faults = dict.fromkeys(fault for error in failures for fault in error.faults)
                raise BuildError(list(faults)[:MAX_ERRORS])
            return self._make(target.name, "-shared", *(str(j.result()) for j in jobs), *LINK_FLAGS)

    def _write(self, name: str, text: str) -> Path:
        (path := self._stage / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    def _make(self, name: str, *arguments: str) -> Path:
        """Run the compiler unless its output is cached, and publish the output atomically."""
        if _is_cached(target := self._folder / name):
            return target
        output = self._stage / f"output-{name}"
        result = subprocess.run(
            [*self._compiler, *FLAGS, *arguments, "-o", str(output)],
            cwd=self._stage,
            env=os.environ | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=MAX_SECONDS,
        )
        if result.returncode:
            texts = {file.name: text for file, text in self._project.texts.items()}
            raise BuildError(
                read_errors(result.stderr.decode(errors="replace"), texts, self._where)
            )
        return output.replace(target)


def read_errors(output: str, texts: Mapping[str, str], fallback: Location) -> list[Diagnostic]:
    """Return a compiler's errors, each at the line of the project's own files that led to it."""
    lines = [found for line in output.splitlines() if (found := _LOCATED.fullmatch(line))]
    places = [Location(normalise(f[1]), int(f[2]), int(f[3] or 0)) for f in lines]
    errors = [i for i, found in enumerate(lines) if re.match(r"(fatal )?error: ", found[4])]
    faults: list[Diagnostic] = []
    for at, following in zip(errors, [*errors[1:], len(lines)], strict=False):
        notes = (i for i in range(at + 1, following) if lines[i][4].startswith("note: in "))
        order = at, *notes, *reversed(range(at))
        where = next((places[i] for i in order if places[i].file in texts), fallback)
        message, _, meant = lines[at][4].partition("error: ")[2].partition("; did you mean")
        fix = meant and f"did you mean{meant}"
        if all(fault.where[:2] != where[:2] for fault in faults):  # The rest follow from the first.
            faults.append(Diagnostic("error", where, "syntax", message, fix))
    for symbol in dict.fromkeys(a or b for a, b in _UNDEFINED.findall(output)):
        *scopes, word = symbol.partition("(")[0].split(" ")[-1].split("::")
        # A declaration: it follows a type, or starts a line as a constructor does.
        wanted = re.compile(rf"^[ \t]*(?:[\w:<>]+[ *&]+)*{re.escape(word)} *[(;]", re.MULTILINE)
        written_at = [
            Location(name, text.count("\n", 0, written.start()) + 1)
            for name, text in sorted(texts.items(), key=lambda item: ".h" not in item[0])
            if all(scope in text for scope in scopes) and (written := wanted.search(text))
        ]
        message, fix = f"{symbol} is declared but not defined", "write its body in a .cpp file"
        faults.append(Diagnostic("error", (written_at or [fallback])[0], "script", message, fix))
    return faults or [Diagnostic("error", fallback, "script", f"cannot build:\n{output[-1500:]}")]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def _is_cached(path: Path) -> bool:
    """Tell whether a file is cached, and mark it as used. Headers keep their mtime."""
    if exists := path.is_file():
        with suppress(OSError):
            os.utime(path.parent)
            if path.suffix in (".o", SUFFIX):
                os.utime(path)
    return exists


def _prune(folder: Path) -> None:
    """Delete what has long been unused: other versions' folders, and this one's objects."""
    for path in (*folder.parent.iterdir(), *folder.glob("*.o"), *folder.glob(f"*{SUFFIX}")):
        with suppress(OSError):
            if path != folder and time.time() - path.stat().st_mtime > UNUSED_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
