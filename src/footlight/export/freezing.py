"""Bundling Python, Footlight and further modules into a program, with PyInstaller."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib.metadata import entry_points, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from footlight.assets.decoder_process import DECODERS
from footlight.assets.decoders import SERVE_OPTION
from footlight.engine.plugins import ENTRY_POINT_GROUP
from footlight.export import elf
from footlight.export.errors import ExportError
from footlight.export.imports import is_installed
from footlight.export.layout import LIBRARY_FOLDER, Layout
from footlight.export.libraries import OPTIONAL, foreign_packages

PACKAGE = Path(__file__).parent.parent
ICON_SIDE = 1024
# Bundled only if the project itself imports them. The GPL of readline would bind the whole game.
TOOLS = ("PyInstaller", "distributed", "imgui_bundle", "mypy", "pytest", "readline")
# Libraries import these where they are installed, for work that Footlight never asks of them.
UNUSED = (
    *("IPython", "charset_normalizer", "matplotlib", "psutil", "pydoc_data"),
    *("pygame", "pyglet", "scipy", "setuptools", "tkinter", "watchfiles"),
    *("lxml.builder", "lxml.html", "lxml.isoschematron", "lxml.objectify", "lxml.sax"),
    "numpy.f2py",
)
# The trial run loads these, since a game may first need one, and its DLLs, hours later.
NATIVE_MODULES = (
    *("footlight.gpu.glfw_binding", "miniaudio", "uharfbuzz", "lxml.etree", "yaml", "pymunk"),
    *("rapier3d", "lupa.lua54", "PIL._imagingft", "PIL._imagingcms", "PIL._webp", "numpy.fft"),
    *("numpy.random", "ssl", "_bz2", "_lzma", "pyexpat"),
)
# Another package's libraries are left whole: one might read its own sections.
STRIPPED = (
    *("libpython", "python3", "lib-dynload", "footlight", "numpy", "PIL", "pillow", "rapier3d"),
    *("pymunk", "lxml", "yaml", "uharfbuzz", "lupa", "glfw", "_miniaudio", "_cffi", *DECODERS),
)
# The player's graphics driver needs the player's own copies of these, which may be newer.
SYSTEM_LIBRARIES = (
    *("libstdc++.so*", "libgcc_s.so*", "libX*.so*", "libxcb.so*", "libxkbcommon.so*"),
    *("libwayland-*", "libGL*", "libEGL*", "libbsd.so*", "libmd.so*"),
)


@dataclass(frozen=True)
class Recipe:
    layout: Layout
    title: str
    id: str
    icon: Callable[[int], NDArray[np.uint8]]
    """Draws it with that side."""
    modules: Collection[str]
    packages: Collection[str]
    """Bundled with all that is below them."""
    plugins: Collection[str]
    unused: Collection[str]
    """Keys of `libraries.OPTIONAL`."""


def freeze(recipe: Recipe, work: Path, built: Path) -> list[str]:
    """Put a program that starts `cli.exported` into `built`, with its libraries.

    `work` is a scratch folder on the same disk. Returns warnings of libraries that were not found.
    """
    write_spec(recipe, work)
    result = subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level=WARN", "game.spec"],
        cwd=work,
        env=build_environment(Path(sys.base_prefix)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    log = result.stdout.decode(errors="replace")
    if result.returncode:
        last = "\n".join(log.splitlines()[-12:])
        raise ExportError(f"PyInstaller failed:\n{last}", "fix what it names, and export again")
    gather(work / "dist", recipe.layout, built)
    if recipe.layout.platform == "linux":
        _strip(built / LIBRARY_FOLDER)
    return missing_libraries(log)


def write_spec(recipe: Recipe, work: Path) -> None:
    """Write `game.spec` and all that it reads."""
    icon = {"win32": "icon.ico", "darwin": "icon.icns"}.get(recipe.layout.platform)
    if icon:
        Image.fromarray(recipe.icon(ICON_SIDE)).save(work / icon)
    native = [
        name
        for name in NATIVE_MODULES
        if is_installed(top := name.partition(".")[0]) and not {name, top} & {*recipe.unused}
    ]
    launch = {
        "title": recipe.title,
        "id": recipe.id,
        "version": version("footlight"),
        "left_out": {name: OPTIONAL[name].purpose for name in recipe.unused},
        "native_modules": native,
        "serve_option": SERVE_OPTION,
    }
    options = _analysis_options(recipe, native) | {
        "name": recipe.layout.name,
        "title": recipe.title,
        "platform": recipe.layout.platform,
        "icon": icon,
        # Apple allows only these characters.
        "bundle_id": "footlight." + re.sub("[^A-Za-z0-9]", "-", recipe.id),
        "system_libraries": SYSTEM_LIBRARIES,
        "library_folder": LIBRARY_FOLDER,
    }
    (work / "options.json").write_text(json.dumps(options), "ascii")
    (work / "launch.json").write_text(json.dumps(launch), "ascii")
    shutil.copyfile(PACKAGE / "cli/export_launcher.py", work / "start.py")
    shutil.copyfile(Path(__file__).with_name("game.spec"), work / "game.spec")


def _analysis_options(recipe: Recipe, native: list[str]) -> dict[str, Any]:
    points = [p for p in entry_points(group=ENTRY_POINT_GROUP) if p.name in recipe.plugins]
    modules = {*recipe.modules, *(point.module for point in points)}
    # PyInstaller does not follow the import hooks of editable installs.
    folders = {_import_root(name) for name in ("footlight", *(point.module for point in points))}
    tops = {name.partition(".")[0] for name in (*modules, *recipe.packages)}
    foreign = foreign_packages(tops) - {*OPTIONAL}
    # From Python 3.12 PyInstaller makes it an alias into setuptools, and fails if it is excluded.
    distutils = {"distutils"} & sys.stdlib_module_names
    # Another package may well need what Footlight does not.
    unused = [*TOOLS, *((*UNUSED, *distutils) if foreign <= {*DECODERS} else ())]
    unused = [name for name in unused if name.partition(".")[0] not in tops]
    unused += [each for name in recipe.unused for each in (name, *OPTIONAL[name].companions)]
    own_modules, own_data = _own_files()
    return {
        "search": sorted(folders - {*sys.path}),
        "distributions": [point.dist.name for point in points if point.dist],
        "modules": sorted({*own_modules, *modules, *native}),
        "packages": sorted({*recipe.packages} - {*OPTIONAL}),
        "foreign": sorted(foreign),
        "data": [*own_data, ("launch.json", ".")],
        "left_out": ["footlight.editor", "footlight.lsp", *unused],
    }


def build_environment(python: Path) -> dict[str, str]:
    """PyInstaller seeks DLLs on PATH, which has conda's only while its environment is active."""
    variables = dict(os.environ)
    if (dlls := python / "Library" / "bin").is_dir():
        variables["PATH"] = os.pathsep.join([str(dlls), *os.get_exec_path()])
    return variables


def gather(dist: Path, layout: Layout, built: Path) -> None:
    """Move what PyInstaller has made into `built`, which may hold the content already."""
    made = dist / layout.opened if layout.platform == "darwin" else dist / "game"
    pending = [(made, built / made.name if layout.platform == "darwin" else built)]
    while pending:
        source, target = pending.pop()
        if target.is_dir():
            pending += [(inner, target / inner.name) for inner in source.iterdir()]
        else:
            source.rename(target)


def sign(app: Path) -> None:
    """Seal an .app anew, ad hoc: with content added, macOS would call it damaged."""
    command = "/usr/bin/codesign", "--sign", "-", "--force", "--deep", app
    if (result := subprocess.run(command, capture_output=True, errors="replace")).returncode:
        fix = "fix what it names, and export again"
        raise ExportError(f"codesign failed: {result.stderr.strip()}", fix)


def missing_libraries(log: str) -> list[str]:
    """Return a warning for each library that PyInstaller's log says it did not find."""
    users: dict[str, set[str]] = {}
    for library, path in re.findall(r"could not resolve '(.+)', dependency of '(.+)'", log):
        users.setdefault(library, set()).add(re.split(r"[\\/]", path)[-1])
    fix = "install it, or add its folder to PATH (LD_LIBRARY_PATH on Linux), and export again"
    return [
        f"warning: the export lacks {library}, needed by {', '.join(sorted(names))}\n  fix: {fix}"
        for library, names in sorted(users.items())
    ]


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
    for path in folder.rglob("*.so*"):
        known = path.relative_to(folder).parts[0].startswith(STRIPPED)
        if known and path.is_file() and not path.is_symlink():
            path.write_bytes(elf.stripped(path.read_bytes()))
