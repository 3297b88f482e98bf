"""Solves eigenproblems."""

import operator
from typing import Unpack

import numpy as np

from . import _core
from ._arrays import Array, Matrix, as_csr
from ._result import Result, joined
from ._system import Hints, take_system


def eigenpairs(
    K: Matrix, count: int, M: Matrix | None = None, options: str = "", **hints: Unpack[Hints]
) -> tuple[Array, Array, Result]:
    """The `count` lowest eigenpairs of K x = lambda M x: values, vectors as columns, the result.

    Both matrices are Hermitian and positive semidefinite. The other arguments are Solver's. The
    values are a NumPy array, and the vectors lie where K does.
    """
    system, stiffness = take_system(K, options, hints)
    with system.ranks.together():
        if not 0 < operator.index(count) <= system.size:
            raise ValueError(f"count must be from 1 to {system.size}, not {count}")
        csr = None if M is None else as_csr(M, "M")
        values = np.empty(count)
        vectors = system.zeros(count)
    if len(set(system.ranks.gather(csr is None))) > 1:
        raise ValueError("M must be given on all ranks or on none")
    mass = None if csr is None else system.make_matrix(csr, "M", has_hints=False)
    found = _core.eigenpairs(stiffness, mass, options, values, vectors)
    return values, vectors.reshape(count, system.rows).T, joined([Result(*each) for each in found])
