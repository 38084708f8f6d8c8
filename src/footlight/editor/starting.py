"""What a new project, and a new scene, start as."""

import json
import os
from pathlib import Path

from footlight.core.atomic_files import case_variants
from footlight.editor.tree import CommandError

TEMPLATE = Path(__file__).parent / "template"

IGNORED = ".footlight/\n.pytest_cache/\n.venv/\n__pycache__/\n"
NEW_SCENE = """\
format: 1
entities:
  - name: Camera
    transform: {position: [0, 3, 8]}
    camera: {target: [0, 0.5, 0]}
  - name: Sun
    transform: {position: [2, 4, 2]}
    light: {type: directional, direction: [-1, -2, -1]}
"""


def create_project(folder: Path) -> list[str]:
    """Write a small game into a folder and return its files' names. Nothing is ever replaced."""
    # The template's Python is content, which the package must not import, so it is `.py.txt`.
    sources = sorted(path for path in TEMPLATE.rglob("*") if path.is_file())
    files = {path.relative_to(TEMPLATE).as_posix().removesuffix(".txt"): path for path in sources}
    taken = [name for name in files if case_variants(folder / name)]
    folders = {(folder / name).parent for name in files}
    taken += (path.name for path in folders if os.path.lexists(path) and not path.is_dir())
    if taken:
        raise CommandError(f"{folder} already has {', '.join(taken)}: choose another folder")
    title = json.dumps(folder.resolve().name, ensure_ascii=False).replace("\x7f", "\\u007f")
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("x", encoding="utf-8", errors="replace") as file:
            file.write(source.read_text("utf-8").replace('"$NAME"', title))
    if not case_variants(folder / ".gitignore"):
        (folder / ".gitignore").write_text(IGNORED)
    return list(files)
