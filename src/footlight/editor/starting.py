"""What a new project, and a new scene, start as."""

import json
import os
import re
import secrets
from pathlib import Path

from footlight.assets.project import PROJECT_FILE
from footlight.core.atomic_files import case_variants
from footlight.editor.tree import CommandError

TEMPLATE = Path(__file__).parent / "template"
DEFAULT_TEMPLATE = "basic"
NOT_COPIED = re.compile(r"^README\.md$|^tools/|(^|/)(\.|__pycache__/)")

IGNORED = ".footlight/\n.pytest_cache/\n.venv/\n__pycache__/\n"
NEW_SCENE = """\
format: 1
entities:
  - name: Camera
    id: 1
    transform: {position: [0, 3, 8]}
    camera: {target: [0, 0.5, 0]}
  - name: Sun
    id: 2
    transform: {position: [2, 4, 2]}
    light: {type: directional, direction: [-1, -2, -1]}
"""


def templates() -> dict[str, Path]:
    """Return each template's folder by its name. An example is one if it has a `test_game.py`."""
    # Building a wheel copies them here from the checkout's `examples`.
    installed = Path(__file__).parent / "examples"
    examples = installed if installed.is_dir() else Path(__file__).parents[3] / "examples"
    tests = sorted(examples.glob("*/test_game.py"))
    return {DEFAULT_TEMPLATE: TEMPLATE} | {test.parent.name: test.parent for test in tests}


def create_project(folder: Path, template: str = DEFAULT_TEMPLATE) -> list[str]:
    """Write a small game into a folder and return its files' names. Nothing is ever replaced."""
    if template not in (known := templates()):
        choices = f"use one of {', '.join(known)}"
        raise CommandError(f"no template is named {template!r}: {choices}")
    files = _template_files(known[template])
    taken = [name for name in files if case_variants(folder / name)]
    folders = {folder / parent for name in files for parent in Path(name).parents}
    taken += (path.name for path in folders if os.path.lexists(path) and not path.is_dir())
    if taken:
        raise CommandError(f"{folder} already has {', '.join(taken)}: choose another folder")
    files[PROJECT_FILE] = _named(files[PROJECT_FILE], folder.resolve().name)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as file:
            file.write(content)
    if not case_variants(folder / ".gitignore"):
        (folder / ".gitignore").write_text(IGNORED)
    return list(files)


def _template_files(template: Path) -> dict[str, bytes]:
    files = {}
    for path in sorted(template.rglob("*")):
        name = path.relative_to(template).as_posix()
        if path.is_file() and not NOT_COPIED.search(name):
            # The default template's Python is `.py.txt`, so that it is no module of the package.
            files[re.sub(r"\.py\.txt$", ".py", name)] = path.read_bytes()
    return files


def _named(settings: bytes, name: str) -> bytes:
    """Return a project file with another name, and an id that no other project has."""
    title = json.dumps(name, ensure_ascii=False).replace("\x7f", "\\u007f")
    words = re.findall(r"[a-z0-9]+", name.lower()[:40])
    header = (
        f"name = {title}\n"
        "# Names the folder of its saved games and settings. Give a copy of the project another.\n"
        f'id = "{"-".join([*words, secrets.token_hex(6)])}"\n'
    )
    return header.encode(errors="replace") + re.sub(rb"(?m)^name *=.*\n", b"", settings, count=1)
