"""Writing the picture that `scene.screenshot` takes."""

from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from footlight.core.atomic_files import write_atomically

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


def write_screenshot(path: Path, pixels: NDArray[np.uint8]) -> None:
    from PIL import Image

    if (format := FORMATS.get(path.suffix.lower())) is None:
        raise ValueError(f"{path.name!r} cannot name a screenshot: end it in .png or .jpg")
    # The game waits for this, so PNG is compressed lightly.
    Image.fromarray(pixels[..., :3]).save(data := BytesIO(), format, compress_level=1, quality=92)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data.getvalue())
