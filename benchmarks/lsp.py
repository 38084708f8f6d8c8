"""How soon the language server answers a keystroke, as a client sees it.

    python benchmarks/lsp.py FOLDER

In FOLDER it opens the largest and a middling file of each format, and types into each in turn:
a letter at the end of a word, which mostly makes a fault, and then its deletion. It needs Linux.
The targets are judged by the server's CPU time, which other programs do not disturb.
"""

import argparse
import random
import re
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from lsp_client import Session

SUFFIXES = (".cubemitter.json", ".material.json", ".shader", ".glsl", ".pipeline.xml", ".material")
SUFFIXES += (".scene.yaml", "world")
TARGET_MS = {"diagnostics": 100, "completion": 50}


def timed(session, call, *arguments):
    """Return the milliseconds that the client waits for a call, and those of the server's CPU."""
    clocks = time.CLOCK_MONOTONIC, (~session.pid << 3) | 2  # As `clock_getcpuclockid` gives it.
    starts = list(map(time.clock_gettime, clocks))
    call(*arguments)
    return [(time.clock_gettime(c) - start) * 1000 for c, start in zip(clocks, starts, strict=True)]


def type_into(session, document, keystrokes):
    """Return the times of each kind of answer."""
    text, chance = document.text, random.Random(1)
    places = [word.end() for word in re.finditer(r"[A-Za-z]\w+", text)]
    times = {name: [] for name in TARGET_MS}
    for place in chance.choices(places, k=keystrokes):
        typed = f"{text[:place]}x{text[place:]}"
        times["diagnostics"] += (timed(session, document.diagnostics, t) for t in (typed, text))
        times["completion"].append(timed(session, document.type(typed).at, "completion", place + 1))
        document.diagnostics(text)
    return times


def settle(document):
    document.diagnostics()
    time.sleep(0.05)  # The server goes on to list the assets that completion will need.
    document.ask("documentSymbol")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keystrokes", type=int, default=40)
    options = parser.parse_args()
    folder, missed = options.folder.resolve(), False
    files = sorted((p for p in folder.rglob("*") if p.is_file()), key=lambda p: p.stat().st_size)
    print(f"{len(files):,} files. Milliseconds as median/95th percentile: waited, and then CPU.")
    with Session(folder) as session:
        for suffix in SUFFIXES:
            alike = [path for path in files if path.name.endswith(suffix)]
            for path in dict.fromkeys(alike[len(alike) // 2 :][:1] + alike[-1:]):
                document = session.open(path)
                cells = ["opening {:5.0f} {:5.0f}".format(*timed(session, settle, document))]
                for name, times in type_into(session, document, options.keystrokes).items():
                    waited, used = np.percentile(times, [50, 95], axis=0).T
                    missed |= used[1] > TARGET_MS[name]
                    cells.append(
                        "{} {:3.0f}/{:<3.0f} {:3.0f}/{:<3.0f}".format(name, *waited, *used)
                    )
                lines = document.text.count("\n")
                print(f"{path.name[-36:]:36} {lines:5} lines  {'  '.join(cells)}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
