#!/usr/bin/env python3
"""Runs a task in this clone: python3 dev.py TASK [ARGUMENT...]

Each task first installs what it needs into .venv, and on Debian or Ubuntu through apt-get.
"""

import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
BUILD_INPUTS = "pyproject.toml", "setup.py", "src/native/*"

ENGINE_PACKAGES = """gcc libc6-dev libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libx11-6 libxcursor1
    libxi6 libxinerama1 libxrandr2"""
TEST_PACKAGES = "binutils g++ git openbox weston x11-utils xdotool xvfb"
WINE_PACKAGES = "gcc-mingw-w64-x86-64-win32 git xauth xvfb"
BENCHMARKS = """
compare workloads interleaving scaling million lights realistic hitches scenes starting voxels
"""


def run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=True)


def output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.stdout.strip()


def module(*words: str | Path, **variables: str) -> None:
    run(PYTHON, "-m", *words, **variables)


def install_system_packages(wanted: str) -> None:
    if sys.platform != "linux" or not (shutil.which("apt-get") and shutil.which("dpkg-query")):
        return
    names = [*ENGINE_PACKAGES.split(), *wanted.split()]
    if importlib.util.find_spec("ensurepip") is None:
        names.append("python3-venv")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        names.append("python3-dev")
    states = output("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n", *names)
    if missing := [name for name in names if f"{name} installed" not in states.splitlines()]:
        print("Installing", *missing, flush=True)
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        if os.geteuid() != 0:
            apt.insert(0, "sudo")
        run(*apt, "update")
        run(*apt, "install", "-y", "--no-install-recommends", *missing)


def make_venv() -> None:
    if not (PYTHON.exists() and output(PYTHON, "-m", "pip", "--version")):
        run(sys.executable, "-m", "venv", "--clear", VENV)


def install(extras: str = "", packages: str = "") -> None:
    """Install Footlight with extras, unless that was done since the build's inputs changed."""
    install_system_packages(packages)
    inputs = sorted(path for pattern in BUILD_INPUTS for path in ROOT.glob(pattern))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest()
    stamp, wanted = VENV / ".footlight", {digest, *extras.split()}
    done = set(stamp.read_text("ascii").split()) if PYTHON.exists() and stamp.exists() else set()
    if wanted <= done:
        return
    target = f".[{','.join(extras.split())}]" if extras else "."
    print(f"Installing {target} into {VENV}", flush=True)
    make_venv()
    module("pip", "install", "-q", "-e", target)
    stamp.write_text(" ".join(wanted | done if digest in done else wanted), "ascii")


def demo(*options: str) -> None:
    """Play the example game; with no display, draw it to demo.png."""
    install()
    if sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY"):
        module("footlight", "run", "examples/lanterns", *options)
    else:
        level = "examples/lanterns/level.scene.yaml"
        module("footlight", "render", level, "--frames", "90", "-o", "demo.png", *options)
        print(f"There is no display, so the game was drawn to {ROOT / 'demo.png'}")


def test(*options: str, **variables: str) -> None:
    """Run the tests. Arguments go to pytest."""
    install("dev", TEST_PACKAGES)
    module("compileall", "-q", "src")
    module("pytest", "-q", "-n", "auto", "--dist", "loadfile", *options, **variables)


def lowest(*options: str) -> None:
    """Run the tests on the lowest allowed version of each library. It needs Python 3.11."""
    install_system_packages(TEST_PACKAGES)
    import tomllib  # Here, so that an older Python gets as far as `main`'s message.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = chain(project["dependencies"], *project["optional-dependencies"].values())
    bounds = filter(None, (re.match(r"([\w-]+)>=([\w.]+)", each) for each in wanted))
    run(sys.executable, "-m", "venv", "--clear", venv := ROOT / "build/lowest")
    (pins := venv / "pins.txt").write_text("".join(f"{it[1]}=={it[2]}\n" for it in bounds))
    python = venv / PYTHON.relative_to(VENV)
    run(python, "-m", "pip", "install", "-q", "-c", pins, "-e", ".[dev]")
    run(python, "-m", "pytest", "-q", "-n", "auto", "--dist", "loadfile", *options)


def lint() -> None:
    """Run ruff, strict mypy and import-linter."""
    install("dev", TEST_PACKAGES)
    module("ruff", "check", ".")
    module("ruff", "format", "--check", ".")
    module("mypy")
    # The stub hides this file from the run above.
    module("mypy", "--cache-dir", ".mypy_cache/init", "src/footlight/__init__.py")
    run(PYTHON.with_name("lint-imports"))


def api() -> None:
    """Write the type stub and the Python reference."""
    install("dev", TEST_PACKAGES)
    module("tools.apigen")


def docs() -> None:
    """Build the manual as a site, in site/."""
    install("dev")
    module("mkdocs", "build", NO_MKDOCS_2_WARNING="1")
    print(f"To read and search it: {PYTHON} -m http.server -b 127.0.0.1 -d site")


def vscode() -> None:
    """Package the VS Code extension. It needs Node.js."""
    run(shutil.which("npm") or "npm", "--prefix", "editors/vscode", "run", "package")


def bench() -> None:
    """Run the benchmarks, on Linux. It fails if any misses its target."""
    install("bench dev", TEST_PACKAGES)
    missed = []
    for name in BENCHMARKS.split():
        print("==", name, flush=True)
        if subprocess.run([PYTHON, f"benchmarks/{name}.py"], cwd=ROOT).returncode:
            missed.append(name)
    if missed:
        sys.exit(f"Missed: {', '.join(missed)}")


def sanitize(*options: str) -> None:
    """Run the tests under AddressSanitizer and UBSan, on Linux with GCC."""
    install("dev", TEST_PACKAGES)
    shutil.rmtree(ROOT / "build", ignore_errors=True)
    copy = ROOT / "build/sanitized"
    flags = "-g -fsanitize=address,undefined -fno-sanitize-recover=undefined"
    module("pip", "install", "-q", "--no-deps", "--no-cache-dir", "-t", copy, ".", CFLAGS=flags)
    if b"__asan_init" not in (copy / "footlight/core/_native.abi3.so").read_bytes():
        sys.exit("The extension was built without the sanitizers")
    compiler = os.getenv("CC", "cc")
    libraries = (output(compiler, f"-print-file-name=lib{n}.so") for n in ("asan", "stdc++"))
    test(
        *options,
        PYTHONPATH=str(copy),
        PYTHONMALLOC="malloc",
        ASAN_OPTIONS="detect_leaks=0",
        LD_PRELOAD=" ".join(libraries),
    )


def wine(*options: str) -> None:
    """Run the tests as a Windows program, on Debian 12. It needs micromamba."""
    if sys.platform != "linux":
        sys.exit("wine needs Debian; on Windows, run `py dev.py test`")
    install_system_packages(WINE_PACKAGES)
    make_venv()
    run("xvfb-run", "-a", "-s", "-screen 0 1400x900x24", "bash", "tools/wine.sh", PYTHON, *options)


TASKS = {
    task.__name__: task
    for task in (demo, test, lowest, lint, api, docs, vscode, bench, sanitize, wine)
}


def main(words: list[str]) -> int | str:
    if sys.version_info < (3, 11):  # noqa: UP036 - macOS comes with 3.9
        return f"Footlight needs Python 3.11 or later, and this is {sys.version.split()[0]}"
    if not words or words[0] not in TASKS:
        print(__doc__, *(f"{name:9} {task.__doc__}" for name, task in TASKS.items()), sep="\n")
        return 0 if words in ([], ["-h"], ["--help"]) else 2
    name, *options = words
    if options and name not in ("demo", "test", "lowest", "sanitize", "wine"):
        return f"{name} takes no arguments"
    try:
        TASKS[name](*options)
    except subprocess.CalledProcessError as error:
        return error.returncode
    except FileNotFoundError as error:
        return f"{name} needs {error.filename or 'a program'}, which was not found"
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
