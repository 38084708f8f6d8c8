"""Command lines as the system's own shell writes them."""

import errno
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence

WINDOWS = sys.platform == "win32"


def split_words(text: str) -> list[str]:
    """Return a line's words, or raise ValueError. On Windows, `\\` and `'` are ordinary."""
    if not WINDOWS:
        return shlex.split(text)
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape, lexer.quotes = True, "", "", '"'
    return list(lexer)


def split_command(text: str) -> list[str]:
    """Return a command's words. A program's path may have spaces and no quotes."""
    text = text.strip()
    for space in reversed(list(re.finditer(r"\s|$", text))):
        if shutil.which(program := text[: space.start()]):
            return [program, *split_words(text[space.end() :])]
    return split_words(text)


def quoted(word: str | os.PathLike[str]) -> str:
    """Return a word as the user would type it."""
    text = os.fspath(word)
    if WINDOWS:
        return text if re.fullmatch(r"[\w.:\\/-]+", text) else f'"{text}"'
    return shlex.quote(text)


def launch(words: Sequence[str]) -> None:
    """Start a program and do not wait for it. Each word reaches it as text."""
    # Windows itself looks only for .exe files, and `code` is code.cmd.
    if (program := shutil.which(words[0])) is None:
        raise FileNotFoundError(errno.ENOENT, "There is no such program", words[0])
    command: str | list[str] = [program, *words[1:]]
    if WINDOWS and program.lower().endswith((".bat", ".cmd")):
        # cmd.exe reads these arguments: `&` is safe in quotes, but `%` and `"` are not.
        if unsafe := next((word for word in words[1:] if re.search('[%"]', word)), None):
            raise OSError(
                errno.EINVAL, f'A batch file such as {program} cannot take % or "', unsafe
            )
        command = " ".join(f'"{word}"' for word in command)
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    threading.Thread(target=process.wait, daemon=True).start()
