"""Algebraic multigrid and Krylov solvers for large sparse systems.

x, result = cairn.solve(A, b)
"""

from ._core import Error
from ._core import version as __version__
from ._eigenpairs import eigenpairs
from ._preconditioner import Preconditioner
from ._result import Result
from ._solver import Solver, solve

__all__ = ["Error", "Preconditioner", "Result", "Solver", "__version__", "eigenpairs", "solve"]
