"""Time the OGRE script compiler beside OGRE's own, its growth, and the reload after one save.

    python benchmarks/ogre_scripts.py [--materials 10000] [--runs 3]

OGRE is timed if g++ and its headers are there (Debian: libogre-1.12-dev). Times are process CPU,
the median of interleaved runs, each in a fresh process; both sides list, read and compile files.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.formats.ogre import kinds
from footlight.formats.ogre.reader import ScriptReader

PER_FILE = 10
PLAIN = """
// Number {n}.
material Wall/{n}
{{
    receive_shadows on
    technique
    {{
        pass
        {{
            ambient 0.5 0.5 0.5
            diffuse 0.{n} 0.75 0.5 1
            specular 0.2 0.2 0.2 1 12.5
            scene_blend alpha_blend
            depth_write off

            texture_unit
            {{
                texture wall_{texture}.png
                tex_address_mode clamp
                filtering trilinear
                scale 0.5 0.5
            }}
        }}
    }}
}}
"""
DERIVED = """
material Wall/{n} : Wall/{parent}
{{
    set $glow "0.{n} 0 0"
    technique
    {{
        pass
        {{
            emissive $glow
        }}
    }}
}}
"""


def write_scripts(folder: Path, materials: int, per_file: int = PER_FILE) -> Path:
    """Write that many materials; every fifth inherits and uses a variable."""
    folder.mkdir()
    for first in range(0, materials, per_file):
        text = "".join(
            (DERIVED if n % 5 == 4 else PLAIN).format(n=n, parent=n - 1, texture=n % 100)
            for n in range(first, first + per_file)
        )
        (folder / f"walls_{first:06}.material").write_text(text)
    return folder


def open_library(folder: Path) -> Library:
    library = Library()
    library.register(ScriptReader)
    library.files.add(folder)
    return library


def time_compile(folder: Path) -> None:
    start = time.process_time()
    library = open_library(folder)
    made = len(library.names(kinds.SECTIONS["materials"]))
    print(made, time.process_time() - start)


def time_reload(folder: Path, materials: int) -> float:
    """Return the seconds from saving one file until every material in use is up to date."""
    library = open_library(folder)
    handles = [library.handle(MaterialAsset, f"Wall/{n}") for n in range(materials)]
    file, times = next(folder.iterdir()), []
    for edit in range(1, 8):
        before = [handle.value for handle in handles]
        file.write_text(file.read_text().replace("ambient 0.", f"ambient 0.{edit}", 1))
        start = time.process_time()
        library.reload()
        times.append(time.process_time() - start)
        assert sum(old is not new.value for old, new in zip(before, handles, strict=True)) == 1
    return statistics.median(times)


def build_ogre(folder: Path) -> list[str] | None:
    if not (shutil.which("g++") and shutil.which("pkg-config")):
        return None
    flags = subprocess.run(["pkg-config", "--cflags", "--libs", "OGRE"], capture_output=True)
    if flags.returncode:
        return None
    source, program = Path(__file__).with_suffix(".cpp"), folder / "ogre_scripts"
    command = ["g++", "-O2", "-w", source, "-o", program, *flags.stdout.decode().split()]
    subprocess.run(command, check=True)
    return [str(program)]


def run(command: list[str], folder: Path, materials: int) -> float:
    made, seconds = subprocess.check_output([*command, folder], text=True).split()
    assert int(made) == materials, f"{command[0]} made {made} of {materials} materials"
    return float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--materials", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--compile", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.compile:
        time_compile(options.compile)
        return
    count = options.materials
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ours, theirs = [sys.executable, __file__, "--compile"], build_ogre(scratch)
        small = write_scripts(scratch / "small", count)
        large = write_scripts(scratch / "large", count * 10)
        jobs = [(ours, small, count), (ours, large, count * 10)]
        jobs += [(theirs, small, count)] if theirs else []
        rounds = [[run(*job) for job in jobs] for _ in range(options.runs)]
        base, tenfold, *ogre = map(statistics.median, zip(*rounds, strict=True))
        megabytes = sum(file.stat().st_size for file in small.iterdir()) / 1e6
        print(f"{count:,} materials, {megabytes:.1f} MB: {base:.2f} s")
        if ogre:
            print(f"OGRE: {ogre[0]:.2f} s; Footlight takes {base / ogre[0]:.1f}x (target: 15x)")
        else:
            print("OGRE: not installed")
        print(f"{count * 10:,} materials: {tenfold:.2f} s, {tenfold / base:.1f}x (target: 12x)")
        for per_file in (PER_FILE, 1000):
            seconds = time_reload(write_scripts(scratch / f"by{per_file}", 1000, per_file), 1000)
            print(f"a save, 1,000 materials in use, {per_file:,} a file: {seconds * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
