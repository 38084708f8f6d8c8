"""Recognising keys, credentials and environment files, by name and by content."""

import io
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import IO

NAMES = (
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*_rsa", "*_ed25519"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.pkcs12", "*.ppk", "*.pvk", "*.snk", "*.der"),
    *("*.jks", "*.keystore", "keystore.properties", "*.kdbx", "*.gpg", "*.mobileprovision"),
    *("env", "env.local", "*.env", "*.env.*", "*.envrc", "?netrc", ".npmrc", ".pypirc"),
    *("secret", "secret.*", "secrets", "secrets.*", "*.secret", "*.secrets", "*.token"),
    *("*credentials", "*credentials.*", "client_secret*", "service[-_]account*.json"),
    *("*api_key*", "*api-key*", "*apikey*", "butler_creds"),
)
_KEY = re.compile(
    rb"-----? ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1"
    # The access tokens of GitHub, GitLab, AWS, Slack and Stripe.
    rb"|\b(?:gh[pousr]_\w{36}|github_pat_\w{22}|glpat-[\w-]{20}|AKIA[A-Z0-9]{16}\b"
    rb"|xox[abpr]-[\w-]{10}|[rs]k_live_\w{10})"
)
_VARIABLE = re.compile(
    rb"(?m)^(?:export +|set +)?(?:[A-Z0-9]+_)*"
    rb"(?:SECRET|TOKEN|PASSWORD|(?:API|ACCESS|PRIVATE|SECRET)_?KEY)=\S"
)
HEAD_BYTES = 4 << 20
MAX_ARCHIVE_DEPTH = 3
MAX_NESTED_BYTES = 256 << 20
_TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_UNREADABLE = OSError, ValueError, EOFError, RuntimeError, zlib.error


def has_secret_name(name: str) -> bool:
    base = posixpath.basename(name).lower()
    return any(fnmatchcase(base, pattern) for pattern in NAMES)


def holds_secret(name: str, stream: IO[bytes], depth: int = 0) -> bool:
    """Tell whether a file holds a private key or a token, or is an archive of a file that does."""
    head = stream.read(HEAD_BYTES)
    # PowerShell writes UTF-16.
    text = head[2:].replace(b"\0", b"") if head[:2] in (b"\xff\xfe", b"\xfe\xff") else head
    if _KEY.search(text) or _VARIABLE.search(text):
        return True
    zipped = head.startswith(b"PK\3\4")
    if depth < MAX_ARCHIVE_DEPTH and (zipped or name.lower().endswith(_TAR_SUFFIXES)):
        whole = stream if depth == 0 else io.BytesIO(head + stream.read(MAX_NESTED_BYTES))
        whole.seek(0)
        with suppress(*_UNREADABLE, zipfile.BadZipFile, tarfile.TarError):
            return any(
                has_secret_name(member) or holds_secret(member, inner, depth + 1)
                for member, inner in _members(whole, zipped)
            )
    return False


def _members(stream: IO[bytes], zipped: bool) -> Iterator[tuple[str, IO[bytes]]]:
    if zipped:
        with zipfile.ZipFile(stream) as archive:
            for name in archive.namelist():
                with archive.open(name) as member:
                    yield name, member
    else:
        with tarfile.open(fileobj=stream) as tar:
            for entry in tar:
                if entry.isfile() and (inner := tar.extractfile(entry)):
                    yield entry.name, inner
