"""Algebraic multigrid and Krylov solvers for large sparse systems.

x, result = cairn.solve(A, b)
"""

from ._core import Error
from ._core import version as __version__
from ._preconditioner import Preconditioner
from ._solver import Result, Solver, solve

__all__ = ["Error", "Preconditioner", "Result", "Solver", "__version__", "solve"]
