"""A thread that compiles programs, in a GL context that shares its objects with the device's."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from footlight.gpu.context import SharedContext
from footlight.gpu.gl import GlFunctions

T = TypeVar("T")


class CompilerThread:
    """KHR_parallel_shader_compile would not do: with it Mesa still links on the calling thread."""

    def __init__(self, context: SharedContext) -> None:
        self._context, self._gl = context, GlFunctions(context.address)
        self._thread = ThreadPoolExecutor(1, "footlight-compiler")

    def submit(self, work: Callable[[GlFunctions], T]) -> Future[T]:
        """Start work, whose objects the device can use once it is done.

        The job raises `GraphicsError` if the driver refuses the thread its context.
        """
        return self._thread.submit(self._run, work)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._context.close()

    def _run(self, work: Callable[[GlFunctions], T]) -> T:
        with self._context.current():
            result = work(self._gl)
            self._gl.Finish()
        return result
