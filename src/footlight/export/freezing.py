"""Bundling Python, Footlight and further modules into a program, with PyInstaller."""

import json
import shutil
import subprocess
import sys
from collections.abc import Collection
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from footlight.assets.decoder_process import DECODERS
from footlight.assets.decoders import SERVE_OPTION
from footlight.engine.plugins import ENTRY_POINT_GROUP
from footlight.export.errors import ExportError

PACKAGE = Path(__file__).parent.parent
LIBRARY_FOLDER = "_internal"
SUFFIX = ".exe" if sys.platform == "win32" else ""
START = f"""import sys

if sys.argv[1:] == [{SERVE_OPTION!r}]:
    from footlight.assets.decoder_process import serve

    serve()
else:
    from footlight.cli import exported, main

    main(exported.game, None)
"""
# Bundled only if the project itself imports them. The GPL of readline would bind the whole game.
TOOLS = ("PyInstaller", "distributed", "imgui_bundle", "mypy", "pytest", "readline")
# Libraries import these where they are installed, for work that Footlight never asks of them.
UNUSED = (
    *("PIL._avif", "IPython", "matplotlib", "psutil", "pygame", "pyglet", "scipy"),
    *("setuptools", "tkinter", "watchfiles"),
)
# The player's graphics driver needs the player's own copies of these, which may be newer.
SYSTEM_LIBRARIES = (
    *("libstdc++.so*", "libgcc_s.so*", "libX*.so*", "libxcb.so*", "libxkbcommon.so*"),
    *("libwayland-*", "libGL*", "libEGL*", "libbsd.so*", "libmd.so*"),
)


def freeze(
    modules: Collection[str],
    packages: Collection[str],
    plugins: Collection[str],
    work: Path,
    program: Path,
) -> None:
    """Write a program that starts `cli.exported`, and its libraries beside it.

    It can import `modules` and all of `packages`, and finds the entry points of `plugins`.
    `work` is a scratch folder on the same disk.
    """
    points = [point for point in entry_points(group=ENTRY_POINT_GROUP) if point.name in plugins]
    modules = {*modules, *(point.module for point in points)}
    # PyInstaller does not follow the import hooks of editable installs.
    folders = {_import_root(name) for name in ("footlight", *(point.module for point in points))}
    tops = {name.partition(".")[0] for name in (*modules, *packages)}
    foreign = tops - {*sys.stdlib_module_names, "footlight", "numpy", "PIL", "lxml", "yaml"}
    # Another package may well need what Footlight does not.
    unused = [name for name in UNUSED if foreign <= {*DECODERS} and name not in tops]
    unused += [name for name in TOOLS if name not in tops]
    own_modules, own_data = _own_files()
    options = {
        "search": sorted(folders - {*sys.path}),
        "distributions": [point.dist.name for point in points if point.dist],
        "modules": sorted({*own_modules, *modules}),
        "packages": sorted(packages),
        "foreign": sorted(foreign),
        "data": own_data,
        "left_out": ["footlight.editor", "footlight.lsp", *unused],
        "system_libraries": SYSTEM_LIBRARIES,
        "library_folder": LIBRARY_FOLDER,
    }
    (work / "options.json").write_text(json.dumps(options), "ascii")
    (work / "start.py").write_text(START, "ascii")
    shutil.copyfile(Path(__file__).with_name("game.spec"), work / "game.spec")
    result = subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level=WARN", "game.spec"],
        cwd=work,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if result.returncode:
        log = "\n".join(result.stdout.decode(errors="replace").splitlines()[-12:])
        raise ExportError(f"PyInstaller failed:\n{log}", "fix what it names, and export again")
    made = work / "dist" / "game"
    (made / f"game{SUFFIX}").rename(program)
    _strip((made / LIBRARY_FOLDER).rename(program.with_name(LIBRARY_FOLDER)))


def _import_root(module: str) -> str:
    """Return the folder that holds an importable module's top-level package."""
    spec = find_spec(module)
    assert spec is not None and spec.origin is not None
    return str(Path(spec.origin).parents[module.count(".") + bool(spec.submodule_search_locations)])


def _own_files() -> tuple[list[str], list[tuple[str, str]]]:
    """Return Footlight's modules, and its data files with their folders, without the tools."""
    modules, data = [], []
    for path in sorted(PACKAGE.rglob("*.*")):
        inner = path.relative_to(PACKAGE.parent)
        if inner.parts[1] in ("editor", "lsp") or path.is_dir():
            continue
        if path.suffix == ".py":
            modules.append(".".join(inner.with_suffix("").parts).removesuffix(".__init__"))
        elif path.suffix not in (".pyc", ".pyi", ".so", ".pyd"):
            data.append((str(path), str(inner.parent)))
    return modules, data


def _strip(folder: Path) -> None:
    """Drop the debugging data of a Python built from source. Wheels' libraries would break."""
    own = [*folder.glob("libpython*"), *folder.glob("**/lib-dynload/*.so")]
    if sys.platform == "linux" and own and (strip := shutil.which("strip")):
        subprocess.run([strip, "--strip-debug", *own], capture_output=True)
