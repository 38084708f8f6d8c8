"""The pictures that commands write. One may replace only a picture that nothing uses."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import click
from PIL import Image

from footlight.assets.project import PROJECT_FILE
from footlight.cli.checking import open_paths
from footlight.cli.options import as_usage_error
from footlight.core.atomic_files import check_writable
from footlight.engine.usage import entry_points, find_usage
from footlight.formats.images.reader import ImageReader

KINDS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "TIFF", "BMP", "TGA", "PPM", "DDS")


def picture_kind(path: Path, option: str) -> str:
    """Return Pillow's name for the format of a picture that is to be written."""
    kind = Image.registered_extensions().get(path.suffix.lower(), "")
    if kind not in KINDS:
        raise click.BadParameter("name a picture, such as out.png", param_hint=option)
    return kind


def check_pictures(
    taken: Sequence[Path], option: str, shown: Path, assets: Sequence[Path], flat: bool
) -> None:
    """Raise a usage error unless all these existing files may be overwritten."""
    taken = [path for path in taken if path.exists()]
    for path in taken:
        with as_usage_error(option):
            check_writable(path)
        if path.samefile(shown) or not _is_picture(path):
            problem = "is what is drawn" if path.samefile(shown) else "is not a picture"
            raise click.BadParameter(f"{path} {problem}; name another file", param_hint=option)
    for path, user in _users(taken, shown, assets, flat) if taken else ():
        raise click.BadParameter(f"{path} is used by {user}; name another file", param_hint=option)


def _users(
    pictures: Sequence[Path], shown: Path, assets: Sequence[Path], flat: bool
) -> list[tuple[Path, str]]:
    """Return the pictures that a project, or else the one file, uses; each with its user."""
    wanted = {_identity(path): path for path in pictures}
    engine, files = open_paths([shown], assets, flat)
    with engine:
        everything = engine.library.files
        inside = any(everything.on_disk(path.resolve()) for path in pictures)
        # Loading a whole project takes a while.
        if not (inside or any(_identity(file.path) in wanted for file in everything)):
            return []
        whole = shown.is_dir() or (engine.root / PROJECT_FILE).is_file()
        starts = entry_points(engine, everything if whole else files)
        # A picture that nothing names may well be the last one that was drawn.
        others = (f for f in starts if not f.name.lower().endswith(ImageReader.suffixes))
        used = {_identity(f.path): use.by for f, use in find_usage(engine, others).files.items()}
    return [(path, used[identity]) for identity, path in wanted.items() if identity in used]


def _identity(path: Path) -> object:
    """Return a file's device and inode, which all links to it share."""
    try:
        status = path.stat()
    except OSError:
        return path
    return status.st_dev, status.st_ino


def _is_picture(path: Path) -> bool:
    try:
        if path.stat().st_size or path.is_symlink():
            with warnings.catch_warnings(action="ignore"):
                Image.open(path, formats=KINDS).close()
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False
    return True
