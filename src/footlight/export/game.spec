# PyInstaller's recipe for a game. `freezing.py` writes the options.json that it reads.

import json
import re
from fnmatch import fnmatchcase
from importlib.metadata import packages_distributions
from pathlib import Path

from PyInstaller.utils import hooks

options = json.loads(Path(SPECPATH, "options.json").read_text())
modules, data = options["modules"], [tuple(pair) for pair in options["data"]]
binaries = hooks.collect_dynamic_libs("glfw")
for package in options["packages"]:
    modules += hooks.collect_submodules(package)
distributions = packages_distributions()
for top in options["foreign"]:
    data += hooks.collect_data_files(top)
    binaries += hooks.collect_dynamic_libs(top)
    for distribution in distributions.get(top, ()):
        data += hooks.copy_metadata(distribution)
# A plug-in is found by the entry point in its metadata.
for distribution in options["distributions"]:
    data += hooks.copy_metadata(distribution)
# Their metadata holds their licences, which must go with them.
data += hooks.copy_metadata("footlight", recursive=True)

found = Analysis(
    ["start.py"],
    pathex=options["search"],
    binaries=binaries,
    datas=data,
    # What only C code imports, PyInstaller cannot see.
    hiddenimports=[*modules, "_cffi_backend"],
    excludes=options["left_out"],
)
program = EXE(
    PYZ(found.pure),
    found.scripts,
    [("X utf8", None, "OPTION")],
    exclude_binaries=True,
    name=options["name"],
    # `start.py` finds a pipe or the parent's console all the same.
    console=options["platform"] not in ("win32", "darwin"),
    icon=options["icon"],
    upx=False,
    contents_directory=options["library_folder"],
)
shipped = [
    entry
    for entry in found.binaries
    if entry[2] == "SYMLINK"
    # A wheel's private copy of a library has a hash in its name, so no system has it.
    or re.search(r"-[0-9a-f]{8}\.so", entry[0])
    or not any(fnmatchcase(entry[0], pattern) for pattern in options["system_libraries"])
]
# These two say where the package was installed from, which is the author's own business.
private = ("direct_url.json", "RECORD")
kept = [entry for entry in found.datas if Path(entry[0]).name not in private]
# Bills of materials, of no use to a player.
kept = [entry for entry in kept if Path(entry[0]).parent.name != "sboms"]
# PyInstaller's hook for uniseg collects its manual, 11 MB, along with it.
kept = [entry for entry in kept if Path(entry[0]).parts[:2] != ("uniseg", "docs")]
folder = COLLECT(program, shipped, kept, name="game", upx=False)
if options["platform"] == "darwin":
    BUNDLE(
        folder,
        name=options["name"] + ".app",
        icon=options["icon"],
        bundle_identifier=options["bundle_id"],
        info_plist={
            "CFBundleDisplayName": options["title"],
            "LSApplicationCategoryType": "public.app-category.games",
        },
    )
