"""Decides when a mesh is worth simplifying, and has that done on worker threads."""

import weakref
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from footlight.assets.mesh import MeshData
from footlight.assets.model import Part
from footlight.assets.simplify import SimplifiedLevel, simplify
from footlight.assets.workers import Workers
from footlight.core.disk_cache import DiskCache, user_cache_folder

SETTLE_FRAMES = 30
"""How long a mesh must last unchanged, where there is reason to think that it will not."""
MAX_SETTLE_FRAMES = 960

Job = Future[tuple[SimplifiedLevel, ...]]


@dataclass(eq=False)
class _MeshState:
    version: int
    since: int
    """The frame in which that version was first seen."""
    settle_frames: int
    jobs: dict[range, Job] = field(default_factory=dict)


class LodBuilder:
    """Holds the levels of each mesh for as long as the mesh lives and does not change."""

    def __init__(self, workers: Workers) -> None:
        self.frame = 0
        self._states = weakref.WeakKeyDictionary[MeshData, _MeshState]()
        self._cache = DiskCache(user_cache_folder("lod"))
        self._workers = workers

    def request(self, parts: Sequence[Part], *, lasting: bool) -> list[Job] | None:
        """Return a job for each part, or None while a mesh has yet to settle.

        A new mesh needs no time to settle if it is thought to be `lasting`.
        """
        states = [self._state(part.mesh, lasting) for part in parts]
        if any(self.frame < state.since + state.settle_frames for state in states):
            return None
        return [self._job(part, state) for part, state in zip(parts, states, strict=True)]

    def _state(self, mesh: MeshData, lasting: bool) -> _MeshState:
        state = self._states.get(mesh)
        if state is None:
            state = _MeshState(mesh.version, self.frame, 0 if lasting else SETTLE_FRAMES)
        elif state.version != mesh.version:
            for job in state.jobs.values():
                job.cancel()
            # Each time that levels go to waste, the next ones are put off for twice as long.
            frames = max(state.settle_frames * (2 if state.jobs else 1), SETTLE_FRAMES)
            state = _MeshState(mesh.version, self.frame, min(frames, MAX_SETTLE_FRAMES))
        self._states[mesh] = state
        return state

    def _job(self, part: Part, state: _MeshState) -> Job:
        mesh, run = part.mesh, part.run
        if run not in state.jobs:
            triangles = mesh.triangles[run.start : run.stop]
            cache = None if state.settle_frames else self._cache
            # An update replaces the mesh's arrays and never writes to them, so these are safe.
            job = self._workers.submit(simplify, mesh.attributes, triangles, mesh.morphs, cache)
            state.jobs[run] = job
        return state.jobs[run]
