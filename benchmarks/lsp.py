"""How soon the language server answers a keystroke, as a client sees it.

    python benchmarks/lsp.py FOLDER

In FOLDER it opens the largest and a middling file of each format, and types into each in turn:
a letter at the end of a word, which mostly makes a fault, and then its deletion.
"""

import argparse
import random
import re
import statistics
import sys
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from lsp_client import Session

SUFFIXES = (".cubemitter.json", ".material.json", ".shader", ".glsl", ".pipeline.xml", ".material")
SUFFIXES += (".scene.yaml", "world")
TARGET_MS = {"diagnostics": 100, "completion": 50}


def milliseconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return (time.perf_counter() - start) * 1000


def server_seconds():
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def type_into(document, keystrokes):
    """Return the times of each kind of answer."""
    text, chance = document.text, random.Random(1)
    places = [word.end() for word in re.finditer(r"[A-Za-z]\w+", text)]
    times = {name: [] for name in TARGET_MS}
    for place in chance.choices(places, k=keystrokes):
        typed = f"{text[:place]}x{text[place:]}"
        times["diagnostics"] += (milliseconds(document.diagnostics, each) for each in (typed, text))
        document.type(typed)
        times["completion"].append(milliseconds(document.at, "completion", place + 1))
        document.diagnostics(text)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keystrokes", type=int, default=30)
    options = parser.parse_args()
    folder, missed = options.folder.resolve(), False
    files = sorted((p for p in folder.rglob("*") if p.is_file()), key=lambda p: p.stat().st_size)
    print(f"{len(files):,} files. Milliseconds: median, 95th percentile and greatest.")
    with Session(folder) as session:
        for suffix in SUFFIXES:
            alike = [path for path in files if path.name.endswith(suffix)]
            for path in dict.fromkeys(alike[len(alike) // 2 :][:1] + alike[-1:]):
                document = session.open(path)
                cells = [f"opened in {milliseconds(document.diagnostics):5.0f}"]
                time.sleep(0.1)  # Until the first keystroke, the server lists assets.
                cells.append(
                    f"ready after {milliseconds(document.ask, 'documentSymbol'):5.0f} more"
                )
                used = server_seconds()
                for name, times in type_into(document, options.keystrokes).items():
                    most = statistics.quantiles(times, n=20, method="inclusive")[-1]
                    missed |= most > TARGET_MS[name]
                    cells.append(
                        f"{name} {statistics.median(times):4.0f} {most:4.0f} {max(times):4.0f}"
                    )
                # Each round of `type_into` sends four texts.
                share = (server_seconds() - used) * 1000 / (4 * options.keystrokes)
                cells.append(f"CPU a keystroke {share:3.0f}")
                lines = document.text.count("\n")
                print(f"{path.name[-44:]:44} {lines:6} lines  {'  '.join(cells)}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
