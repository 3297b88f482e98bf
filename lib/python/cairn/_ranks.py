"""MPI and Kokkos: starting them, and keeping the ranks together when one of them fails."""

import atexit
import contextlib
import functools
import sys
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING

from . import _core
from ._arrays import Array, gpu_of

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm


@functools.cache
def _prepare() -> None:
    # Another MPI's functions would take Cairn's handles for addresses.
    if ("Open MPI" in _core.mpi_library()) != _core.is_for_open_mpi:
        raise _core.Error("this process has loaded another MPI than Cairn was built with")
    atexit.register(_core.finalize)


def _require_usable(comm: "Intracomm") -> None:
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Intracomm):
        raise TypeError(f"comm must be an Intracomm of mpi4py, not {type(comm).__name__}")
    if not comm:
        raise ValueError("comm is null, or has been freed")
    own, other = (
        text.partition("\n")[0].strip("\0")
        for text in (_core.mpi_library(), mpi.Get_library_version())
    )
    if own != other:
        raise _core.Error(f"Cairn uses '{own}', but mpi4py uses '{other}'")


class Ranks:
    """Those of an mpi4py communicator, or this process alone."""

    def __init__(self, comm: "Intracomm | None") -> None:
        _prepare()
        if comm is not None:
            _require_usable(comm)
        # A copy, as the caller may free its own, or be using it in another thread.
        self._comm = None if comm is None else comm.Dup()
        if self._comm is not None:
            weakref.finalize(self, self._comm.free)

    def make_context(self, sample: Array) -> _core.Context:
        """If Kokkos has yet to start, it does so on the GPU that holds `sample`."""
        gpu = gpu_of(sample)
        _core.initialize(-1 if gpu is None else gpu)
        return _core.Context(None if self._comm is None else self._comm.py2f())

    def gather(self, value: object) -> list[Array]:
        return [value] if self._comm is None else self._comm.allgather(value)

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """What one rank raises inside, all raise. The body must not communicate."""
        try:
            yield
        except Exception as error:
            kinds = (TypeError, ValueError, MemoryError)
            kind = next((each for each in kinds if isinstance(error, each)), RuntimeError)
            self.gather(kind(str(error)))
            raise
        for rank, failure in enumerate(self.gather(None)):
            if failure is not None:
                raise type(failure)(f"{failure}, on rank {rank}")


def require_reachable(*arrays: Array) -> None:
    own = _core.gpu()
    for gpu in map(gpu_of, arrays):
        if gpu not in (None, own):
            place = "the CPU" if own < 0 else f"GPU {own}"
            raise ValueError(f"an array lies on GPU {gpu}, but Cairn runs on {place}")
