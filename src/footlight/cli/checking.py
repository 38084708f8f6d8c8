"""`inspect` and `check`."""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import click

from footlight.app.watcher import Watcher
from footlight.assets.files import File, walk_folders
from footlight.assets.library import Library
from footlight.assets.project import PROJECT_FILE, project_root
from footlight.assets.unread_models import unread_model
from footlight.assets.yaml_data import inline_yaml
from footlight.cli.excerpts import Excerpts, echo
from footlight.cli.options import EXISTING, locations
from footlight.cli.progress import Progress
from footlight.core.diagnostics import NOWHERE, Diagnostic, Location
from footlight.engine import checking, checking_startup
from footlight.engine.engine import Engine
from footlight.formats.ogre.reader import ScriptReader
from footlight.scripting.language import LANGUAGES

MAX_NAMED_REPEATS = 3
paths_argument = click.argument("paths", type=EXISTING, nargs=-1, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@dataclass
class CheckResults:
    """What a check has found, each fault with its text for people."""

    faults: list[tuple[Diagnostic, str]] = field(default_factory=list)
    files: int = 0
    locations: set[Path] = field(default_factory=set)

    def add(
        self,
        engine: Engine,
        files: Sequence[File],
        *,
        run_scripts: bool = False,
        startup: bool = False,
        muted: Collection[str] = (),
        top: Path | None = None,
    ) -> None:
        """Check files. With `startup` the engine runs their scenes, and is then of no more use.

        Faults in the files that `muted` names are left out. Their names start at `top`, if given.
        """
        read = set(files)
        # What scripts print as they load is no part of the result.
        with Progress("Checking", len(files)) as progress, redirect_stdout(sys.stderr):
            engine.library.on_read.add(read.add)
            checking.check(engine, files, lambda file: progress.advance(file.name), run_scripts)
            faults = engine.diagnostics
            if startup:
                faults += checking_startup.build_faults(engine, read) if run_scripts else ()
                faults += checking_startup.first_frame_faults(engine, files)
        excerpts, known = Excerpts(engine.library), {text for _, text in self.faults}
        for fault in _sorted(faults):
            if fault.file not in muted and (text := excerpts.format(fault)) not in known:
                self.faults.append((_named_from(top, engine.library, fault), text))
        self.files += len(files)
        self.locations.update(root.path for root in engine.library.files.roots)

    @property
    def errors(self) -> int:
        return sum(fault.severity == "error" for fault, _ in self.faults)

    def __str__(self) -> str:
        errors, warnings = self.errors, len(self.faults) - self.errors
        counts = f"{counted(errors, 'error')} and {counted(warnings, 'warning')}"
        summary = f"{counts} in {counted(self.files, 'file')}"
        return "\n\n".join([*self._folded(), summary])

    def _folded(self) -> Iterator[str]:
        """Errors come last, where a terminal leaves them in view; repeats are printed once."""
        alike: dict[object, list[tuple[Diagnostic, str]]] = {}
        for fault, text in sorted(self.faults, key=lambda pair: pair[0].severity == "error"):
            alike.setdefault(replace(fault, where=NOWHERE), []).append((fault, text))
        for (fault, text), *others in alike.values():
            named = others if fault.severity == "error" else others[:MAX_NAMED_REPEATS]
            places = [f"also at {click.unstyle(t).partition(': ')[0]}" for _, t in named]
            more = [f"and at {len(others) - len(named)} more places, which --json lists"]
            yield "\n  ".join([text, *places, *more * (len(others) > len(named))])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def open_paths(
    paths: Sequence[Path], assets: Sequence[Path], flat: bool, *, modules: bool = False
) -> tuple[Engine, list[File]]:
    """Return an engine that starts no script and can find the paths, and the files they name.

    With `modules` it runs the project's, for what they register.
    """
    roots = [path if path.suffix.lower() == ".zip" else project_root(path) for path in paths]
    with redirect_stdout(sys.stderr):  # What plug-ins print as they load is no part of the result.
        engine = Engine(
            root=roots[0],
            assets=[*roots, *assets],
            recurse=not flat,
            scripts=False,
            modules=modules,
            on_diagnostic=None,
        )
    files: dict[File, None] = {}
    for path in paths:
        if path.is_dir() or path.suffix.lower() == ".zip":
            place = path.resolve()
            files |= {f: None for f in engine.library.files if f.path.is_relative_to(place)}
        elif file := engine.library.files.on_disk(path):
            files[file] = None
            if (fault := unread_model(file.name)) and not engine.library.reader_of(file):
                engine.report.add(fault)
        else:
            fix = "name a plain file or a folder"
            engine.report.error(Location(str(path)), "unreadable-file", "is no file", fix=fix)
    return engine, list(files)


def _warn_if_unread(engine: Engine, paths: Sequence[Path], files: Sequence[File]) -> None:
    """A check of only such files as nothing reads must not look like a pass."""
    if engine.diagnostics or any(path.is_dir() or path.suffix.lower() == ".zip" for path in paths):
        return
    for file in files:
        is_script = file.path.suffix.lower() in LANGUAGES
        if is_script or file.name == PROJECT_FILE or engine.library.reader_of(file):
            return
    for file in files:
        message = "this file was not checked: its name and content are of no known kind"
        fix = "check its folder, or the scene or material that uses it"
        engine.report.warning(file.at(), "ignored", message, fix=fix)


def _sorted(faults: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(dict.fromkeys(faults), key=lambda diagnostic: diagnostic.where)


def _as_json(diagnostics: Iterable[Diagnostic]) -> dict[str, object]:
    return {"diagnostics": [d.to_json() | {"column": d.where.column} for d in diagnostics]}


def _strict_json(data: object) -> str:
    """JSON has no infinity and no NaN, which a faulty file may hold; they become null."""
    try:
        return json.dumps(data, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(data), parse_constant=lambda word: None))


@click.command()
@paths_argument
@json_option
@locations
def inspect(paths: tuple[Path, ...], as_json: bool, assets: tuple[Path, ...], flat: bool) -> None:
    """Print what files, or the files in folders, resolve to."""
    engine, files = open_paths(paths, assets, flat)
    with engine:
        sections = checking.inspect(engine.library, files)
        if as_json:
            click.echo(_strict_json({**sections, **_as_json(_sorted(engine.diagnostics))}))
        else:
            for section, items in sections.items():
                for name, item in items.items():
                    click.echo(f"{section} {inline_yaml(name)}:")
                    for key, value in item.items() if isinstance(item, dict) else [("value", item)]:
                        click.echo(f"  {key}: {inline_yaml(value)}")
            for text in map(Excerpts(engine.library).format, _sorted(engine.diagnostics)):
                echo(text, err=True)
    sys.exit(int(bool(engine.report.errors)))


@click.command()
@paths_argument
@json_option
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--watch", is_flag=True, help="Check again after each save, until Ctrl+C.")
@click.option(
    "--run-scripts", is_flag=True, help="Load scripts and compile C++, to check them too."
)
@locations
def check(
    paths: tuple[Path, ...],
    as_json: bool,
    strict: bool,
    watch: bool,
    run_scripts: bool,
    assets: tuple[Path, ...],
    flat: bool,
) -> None:
    """Report every fault in files or folders, with its line and a fix.

    It compiles shaders, and runs no script unless asked.
    """

    examine = partial(_check_projects, paths, assets, flat, run_scripts)

    def show(found: CheckResults) -> None:
        if watch and not as_json:
            click.clear()
        echo(json.dumps(_as_json(fault for fault, _ in found.faults)) if as_json else str(found))

    found = examine()
    with suppress(KeyboardInterrupt):
        show(found)
        for _ in _saves(found.locations) if watch else ():
            # Only changes are printed, or output sent to a file in the folder would never end.
            if (now := examine()).faults != found.faults:
                show(found := now)
    sys.exit(int(bool(found.faults if strict else found.errors)))


def _saves(locations: Iterable[Path]) -> Iterator[None]:
    with closing(Watcher(locations)) as watcher:
        while True:
            if watcher.changed(0.5):
                yield


def _check_projects(
    paths: Sequence[Path], assets: Sequence[Path], flat: bool, run_scripts: bool
) -> CheckResults:
    """Check each file as part of the nearest project above it, and those in none together."""
    project_of = cache(_project_of)
    groups: dict[Path | None, list[Path]] = {}
    # For a project within a folder that was named, that folder.
    tops: dict[Path | None, Path] = {}
    for path in paths:
        groups.setdefault(project_of(path), []).append(path)
        for folder, names in walk_folders(path, recurse=not flat):
            if PROJECT_FILE in names and folder != path:
                groups.setdefault(project_of(folder), []).append(folder)
                tops[project_of(folder)] = path.resolve()
    found, checked = CheckResults(), set[Path]()
    for project in sorted(groups, key=lambda project: project is None):
        others, top = groups.keys() - {project, None}, tops.get(project)
        engine, files = open_paths(groups[project], assets, flat, modules=run_scripts)
        with engine:
            _warn_if_unread(engine, groups[project], files)
            if top:  # A project's further locations may lie beside it.
                files += (file for file in engine.library.files if file.path.is_relative_to(top))
            foreign = {file for file in files if project_of(file.path.parent) in others}
            files = [f for f in dict.fromkeys(files) if f not in foreign and f.path not in checked]
            checked.update(file.path for file in files)
            # OGRE's scripts are compiled together, and all report, used or not.
            muted = {f.name for f in foreign if f.name.lower().endswith(ScriptReader.suffixes)}
            found.add(engine, files, run_scripts=run_scripts, startup=True, muted=muted, top=top)
    return found


def _project_of(path: Path) -> Path | None:
    return root if ((root := project_root(path)) / PROJECT_FILE).is_file() else None


def _named_from(top: Path | None, library: Library, fault: Diagnostic) -> Diagnostic:
    file = library.find(fault.file, exact=True) if top and fault.file else None
    if not (top and file and file.path.is_relative_to(top)):
        return fault
    name = (file.path / file.member).relative_to(top).as_posix()
    return replace(fault, where=fault.where._replace(file=name))
