"""The reader of sound files."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import numpy as np

from footlight.assets.files import File
from footlight.assets.library import Reader
from footlight.assets.sound import RATE, START_SECONDS, Audio, AudioStart
from footlight.core.diagnostics import ContentError

MAX_MINUTES = 30
_FORMAT: dict[str, Any] = {"nchannels": 2, "sample_rate": RATE, "frames_to_read": 16384}


class SoundReader(Reader):
    suffixes = (".wav", ".ogg", ".mp3", ".flac")
    threaded = True

    def read(self, kind: type, file: File, part: str) -> object | None:
        if kind is AudioStart and not part:
            return _start(file)
        if kind is not Audio or part:
            return None
        import miniaudio

        samples = bytearray()
        try:
            for chunk in miniaudio.stream_memory(self.library.read(file), **_FORMAT):
                samples += chunk
                if len(samples) > MAX_MINUTES * 60 * RATE * 4:
                    message = f"lasts more than {MAX_MINUTES} minutes"
                    raise ContentError(file.at(), "limit", message, fix="split it")
        except miniaudio.MiniaudioError:
            message, fix = "cannot be decoded", "save it as WAV, Ogg Vorbis (not Opus), MP3 or FLAC"
            raise ContentError(file.at(), "syntax", message, fix=fix) from None
        if not samples:
            raise ContentError(file.at(), "truncated", "holds no sound", fix="export it again")
        return Audio(np.frombuffer(samples, np.int16).reshape(-1, 2))

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        return [(Audio, file.name)]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        read = {file.name: self.library.get(Audio, file.name) for file in files}
        sounds = {name: {"seconds": round(a.seconds, 3)} for name, a in read.items() if a}
        return {"sounds": sounds} if sounds else {}


def _start(file: File) -> AudioStart | None:
    """Return None for a short sound, or one with a fault, which reading it whole will report."""
    import miniaudio

    count, samples = START_SECONDS * RATE, bytearray()
    with suppress(ContentError, OSError, ValueError, miniaudio.MiniaudioError):
        if file.member:
            chunks = miniaudio.stream_memory(file.read_untracked(), **_FORMAT)
        else:
            chunks = miniaudio.stream_file(str(file.path), **_FORMAT)
        with closing(chunks):
            for chunk in chunks:
                samples += chunk
                if len(samples) > count * 4:
                    return AudioStart(np.frombuffer(samples, np.int16, count * 2).reshape(-1, 2))
    return None
