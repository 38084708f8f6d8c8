import errno
import os
import subprocess
import sys

import pytest

from footlight.core.atomic_files import write_atomically

from support import WINDOWS, needs_rlimit, needs_symlinks

STEPS = [("fsync", 1), ("chmod", 1), ("replace", 1)]
if not WINDOWS:  # which cannot sync a folder
    STEPS.append(("fsync", 2))
KILLED = """
import os, sys
from footlight.core.atomic_files import write_atomically
name, nth = sys.argv[2], [int(sys.argv[3])]
real = getattr(os, name)
def dying(*arguments, **keywords):
    nth[0] -= 1
    return real(*arguments, **keywords) if nth[0] else os._exit(9)
setattr(os, name, dying)
write_atomically(sys.argv[1], b"new" * 9999)
"""


@pytest.mark.parametrize(("name", "nth"), STEPS)
def test_being_killed_at_any_step_leaves_one_file_whole(tmp_path, name, nth):
    (path := tmp_path / "a").write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", KILLED, path, name, str(nth)]).returncode == 9
    assert path.read_bytes() == (b"new" * 9999 if nth == 2 else b"old")


@pytest.mark.parametrize("name", ["fsync", "chmod", "replace"])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, name):
    def full(*arguments, **keywords):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, name, full)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@needs_rlimit
def test_running_out_of_room_while_writing(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))" + KILLED
    done = subprocess.run(
        [sys.executable, "-B", "-c", limited, path, "fsync", "9"], capture_output=True
    )
    assert b"File too large" in done.stderr
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@needs_symlinks
def test_links_and_permissions_stay(tmp_path):
    (real := tmp_path / "real").write_bytes(b"old")
    real.chmod(0o640)
    mode = real.stat().st_mode
    (link := tmp_path / "link").symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode) == (True, b"new", mode)


@pytest.mark.parametrize("name", ["real", pytest.param("link", marks=needs_symlinks)])
def test_a_read_only_file_is_not_replaced(tmp_path, name):
    (real := tmp_path / "real").write_bytes(b"old")
    real.chmod(0o444)
    if name == "link":
        (tmp_path / "link").symlink_to(real)
    with pytest.raises(PermissionError, match=f"read-only.*{name}"):
        write_atomically(tmp_path / name, b"new")
    assert (real.read_bytes(), set(os.listdir(tmp_path))) == (b"old", {"real", name})


@pytest.mark.skipif(WINDOWS, reason="Windows keeps no pipes in folders")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(PermissionError, match="not a regular file"):
        write_atomically(pipe, b"new")
    assert pipe.is_fifo()
