"""Cairn's preconditioner for SciPy's Krylov methods."""

from typing import Unpack

import numpy as np
from scipy.sparse.linalg import LinearOperator

from . import _core
from ._arrays import Array, Matrix, as_array, library_of, shaped_like
from ._system import Hints, take_system


class Preconditioner(LinearOperator):
    """One cycle of GAMG, or what -pc_type names: cg(A, b, M=cairn.Preconditioner(A)).

    It takes the arguments of Solver.
    """

    def __init__(self, A: Matrix, options: str = "", **hints: Unpack[Hints]) -> None:
        self._system, matrix = take_system(A, options, hints)
        self._inverse = _core.Preconditioner(matrix, options)
        shape = (self._system.rows, self._system.rows)
        super().__init__(np.dtype(self._system.scalar), shape)  # type: ignore[call-arg]

    def apply(self, r: Array) -> Array:
        """M r. Unlike SciPy's `M @ r`, it leaves an array of CuPy or PyTorch where it is."""
        with self._system.ranks.together():
            r = as_array(r)
            entries = self._system.columns(r, "r")[1]
            z = library_of(entries).empty_like(entries)
        self._inverse.apply(entries, z)
        return shaped_like(z, r)

    _matvec = apply
