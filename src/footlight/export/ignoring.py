"""Which files git ignores. Its rules are read here, so they hold with no git and no repository."""

import os
import re
import subprocess
import sys
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

IGNORE_FILE = ".gitignore"
GIT_SECONDS = 60
MAX_ZIPPED_BYTES = 1 << 20
# As git does by default on these systems.
_FLAGS = re.DOTALL | (re.IGNORECASE if sys.platform in ("darwin", "win32") else 0)
_TOKEN = re.compile(r"(?<![^/])\*\*+(?:/|$)|\*+|\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]])*\]|.")
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "blank": r" \t",
    "space": r"\s",
    "xdigit": "0-9a-fA-F",
}


class Rule(NamedTuple):
    folder: Path
    pattern: re.Pattern[str]
    negated: bool
    folders_only: bool


class GitIgnore:
    """The rules for one asset location of a project. A zip counts as a folder.

    The game asks for the location itself, so a rule that ignores all of it is skipped.
    """

    def __init__(self, location: Path, project: Path) -> None:
        above = (location, *location.parents)
        repository = next((folder for folder in above if (folder / ".git").exists()), None)
        self._top = repository or (project if project in above else location)
        self._location = location
        self._tracked: set[Path] = set()
        self._rules: dict[Path, list[Rule] | None] = {}
        self._outermost: list[Rule] = []
        if repository is not None:
            self._tracked = {repository / name for name in _git(repository, "ls-files", "-z")}
            for file in _exclude_files(repository):
                self._outermost += _read_rules(file, repository)

    def ignores(self, path: Path) -> bool:
        """Tell whether git ignores a file within the location."""
        if path in self._tracked:
            return False
        rules = self._rules_in(path.parent)
        return rules is None or _deciding(rules, path, folder=False) is not None

    def _rules_in(self, folder: Path) -> list[Rule] | None:
        """Return the rules that hold in a folder, the strongest last; None if it is ignored."""
        if folder not in self._rules:
            rules = self._outermost if folder == self._top else self._rules_in(folder.parent)
            if folder in self._tracked:  # A zip, a link or a submodule.
                rules = rules if rules and folder.is_file() else []
            elif folder != self._top:
                while rules and (rule := _deciding(rules, folder, folder=not folder.is_file())):
                    asked_for = self._location.is_relative_to(folder)
                    rules = [other for other in rules if other is not rule] if asked_for else None
            if rules is not None:
                rules = rules + _read_rules(folder / IGNORE_FILE, folder)
            self._rules[folder] = rules
        return self._rules[folder]


def _deciding(rules: list[Rule], path: Path, *, folder: bool) -> Rule | None:
    """Return the rule by which a path is ignored, if it is."""
    for rule in reversed(rules):
        if (folder or not rule.folders_only) and rule.pattern.fullmatch(
            path.relative_to(rule.folder).as_posix()
        ):
            return None if rule.negated else rule
    return None


def _read(file: Path) -> bytes:
    """Return the bytes of a file, which may lie in a zip; none if it cannot be read."""
    with suppress(OSError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error):
        for zipped in filter(Path.is_file, file.parents):
            name = file.relative_to(zipped).as_posix()
            with zipfile.ZipFile(zipped) as archive, archive.open(name) as member:
                return member.read(MAX_ZIPPED_BYTES)
        return file.read_bytes()
    return b""


def _read_rules(file: Path, folder: Path) -> list[Rule]:
    rules = []
    text = _read(file).decode("utf-8-sig", "surrogateescape")
    for line in text.replace("\r\n", "\n").split("\n"):
        glob = re.sub(r"(?<!\\) +$", "", line).removeprefix("!")
        if glob.strip("/") and not line.startswith("#"):
            anywhere = "" if "/" in glob[:-1] else "(?:.*/)?"
            body = _TOKEN.sub(_translated, glob.removesuffix("/").removeprefix("/"))
            # Git matches nothing with a broken pattern.
            with suppress(re.error):
                pattern = re.compile(anywhere + body, _FLAGS)
                rules.append(Rule(folder, pattern, line.startswith("!"), glob.endswith("/")))
    return rules


def _translated(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] == "*":
        whole = len(token) > 1 and match.string[: match.start()][-1:] in ("", "/")
        if token.endswith("/"):
            return "(?:.*/)?"
        return ".+" if whole and match.end() == len(match.string) else "[^/]*"
    if token[0] == "[" and len(token) > 1:
        negated = token[1] in "!^"
        members = re.sub(
            r"\[:(\w+):\]|\\?([^-])",
            lambda part: _CLASSES.get(part[1], "") if part[1] else re.escape(part[2]),
            token[1 + negated : -1],
        )
        return f"(?!/)[{'^' * negated}{members}]"
    return "[^/]" if token == "?" else re.escape(token[-1])


def _exclude_files(repository: Path) -> list[Path]:
    """Return the user's own list of what to ignore, and then the repository's."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    chosen = _git(repository, "config", "-z", "--path", "core.excludesFile")
    own = _git(repository, "rev-parse", "--git-path", "info/exclude") or [".git/info/exclude"]
    return [repository / (chosen[0] if chosen else settings / "git/ignore"), repository / own[0]]


def _git(repository: Path, *words: str) -> list[str]:
    """Return the names that a command prints; none if git is absent or fails."""
    # A repository's settings may name a program for git to run as its file monitor.
    command = ["git", "-c", "core.fsmonitor=", *words]
    try:
        done = subprocess.run(
            command, cwd=repository, capture_output=True, check=True, timeout=GIT_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return [name for name in os.fsdecode(done.stdout).rstrip("\n").split("\0") if name]
