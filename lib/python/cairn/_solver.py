"""Solves linear systems."""

from collections.abc import Callable
from itertools import starmap
from typing import Literal, Unpack, get_args

from . import _core
from ._arrays import Array, Matrix, as_array, as_csr, library_of, shaped_like
from ._result import Result, joined
from ._system import Hints, take_system

Monitor = Callable[[int, float], object]
Reuse = Literal["keep", "refresh", "rebuild", "automatic"]  # in the order of cairn.h


class Solver:
    """Solves A x = b, for as many b as you like. To make one is the setup.

    `options` are as on a command line: "-ksp_rtol 1e-6 -ksp_monitor". A is copied. With a
    communicator every call is collective, and each rank gives its own rows of A, b and x.
    """

    def __init__(self, A: Matrix, options: str = "", **hints: Unpack[Hints]) -> None:
        self._system, matrix = take_system(A, options, hints)
        # A guess of zeros is taken for none. Only preonly refuses guesses.
        guess = "" if "preonly" in options.split() else "\n-ksp_initial_guess_nonzero"
        self._solver = _core.Solver(matrix, options + guess)

    def solve(
        self, b: Array, x0: Array | None = None, *, monitor: Monitor | None = None
    ) -> tuple[Array, Result]:
        """Returns x, which is a new array like b, and the result. Look at `result.converged`.

        b has one dimension, or a column for each right-hand side. `x0` is the first guess.
        `monitor(iteration, residual_norm)` may end the solve by raising an exception.
        """
        with self._system.ranks.together():
            if monitor is not None and not callable(monitor):
                raise TypeError(f"monitor must be callable, not {type(monitor).__name__}")
            b = as_array(b)
            count, loads = self._system.columns(b, "b")
            x = library_of(loads).zeros_like(loads)
            if x0 is not None:
                x0 = as_array(x0)
                if library_of(x0) is not library_of(b) or x0.shape != b.shape:
                    raise ValueError("x0 must be an array like b, of the same shape")
                x[:] = self._system.columns(x0, "x0")[1]
        if len(set(self._system.ranks.gather(count))) > 1 or count == 0:
            raise ValueError("b must have at least one column, and as many on each rank")
        results = list(starmap(Result, self._solver.solve(count, loads, x, monitor)))
        return shaped_like(x, b), results[0] if b.ndim == 1 else joined(results)

    def update(self, A: Matrix, reuse: Reuse = "automatic") -> None:
        """Takes a new matrix of the same size, with the old hints.

        `reuse` says what becomes of the preconditioner.
        """
        kinds = get_args(Reuse)
        with self._system.ranks.together():
            if reuse not in kinds:
                raise ValueError(f"reuse must be one of {kinds}, not {reuse!r}")
            csr = as_csr(A, "A")
        self._solver.update(self._system.make_matrix(csr), kinds.index(reuse))

    def __str__(self) -> str:
        """The method, the levels and the memory."""
        return self._solver.view()


def solve(
    A: Matrix,
    b: Array,
    options: str = "",
    *,
    x0: Array | None = None,
    monitor: Monitor | None = None,
    **hints: Unpack[Hints],
) -> tuple[Array, Result]:
    """Sets up and solves once; see Solver."""
    return Solver(A, options, **hints).solve(b, x0, monitor=monitor)
