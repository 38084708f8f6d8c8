"""Pipeline states: a program with its render state and textures, as the walker knows them."""

import itertools
import weakref

from footlight.core.render_state import RenderState
from footlight.gpu.device import GpuDevice
from footlight.gpu.drawlist import pack_state
from footlight.gpu.shaders import GpuProgram


class PipelineState:
    """Only draws with the same one merge. Its `id` is freed when it is collected."""

    def __init__(self, id: int) -> None:
        self.id = id


class PipelineStates:
    def __init__(self, device: GpuDevice) -> None:
        self._walker = device.walker
        self._shared = weakref.WeakValueDictionary[object, PipelineState]()
        self._free_ids: list[int] = []
        self._new_ids = itertools.count()

    def get(
        self, program: GpuProgram, state: RenderState, bindings: bytes, calls: int, *, shared: bool
    ) -> PipelineState:
        """Return a new one, or if it is `shared` any equal one that is."""
        key = program, state, bindings
        found = self._shared.get(key) if shared else None
        if found is None:
            found = PipelineState(self._free_ids.pop() if self._free_ids else next(self._new_ids))
            weakref.finalize(found, self._free_ids.append, found.id)
            self.redefine(found, program, state, bindings, calls)
            if shared:
                self._shared[key] = found
        return found

    def redefine(
        self,
        own: PipelineState,
        program: GpuProgram,
        state: RenderState,
        bindings: bytes,
        calls: int,
    ) -> None:
        """Change one that is not shared."""
        self._walker.define(own.id, program.name, pack_state(state), bindings, calls)
