"""Every code sample in the manual runs, and every link in it leads somewhere.

A `python` block is a program, run in an empty folder. A block after `<!-- file: NAME -->` is
written there instead, for the blocks below it; a file named `test_*.py` is then run by pytest.
In a `sh` block, the `footlight` commands that need no window are run.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support import write

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])
BLOCK = re.compile(r"^(?:<!-- file: (.+?) -->\n+)?```(\w*)\n(.*?)^```", re.M | re.S)
# Where a sample would open a window, it runs for a second and draws one frame.
RUNNER = """
import runpy, sys
import footlight as fl

def run(scene, assets=(), **options):
    with fl.Engine(scene, assets=assets, root=".") as game:
        game.step(60)
        game.draw(64, 36)
        assert game.diagnostics == []

fl.run = run
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def succeeds(folder, *arguments):
    variables = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, [".", os.getenv("PYTHONPATH")])),
    }
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments[-1]}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_samples_run(page, tmp_path):
    folder = tmp_path
    for name, language, text in BLOCK.findall(page.read_text("utf-8")):
        if name:
            write(folder, {name: text.encode()})
            if name.startswith("test_"):
                succeeds(folder, "-m", "pytest", "-q", name)
        elif language == "python":
            write(folder, {"sample.py": text.encode()})
            succeeds(folder, "-c", RUNNER, "sample.py")
        elif language == "sh" and page.name == "tutorial.md":
            for first, *words in (shlex.split(line, comments=True) for line in text.splitlines()):
                if first == "cd":
                    folder /= words[0]
                elif first == "footlight" and words[0] in ("new", "check", "render"):
                    succeeds(folder, "-m", "footlight", *words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
