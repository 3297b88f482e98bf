"""The package under mpiexec. Where there is a mistake, only the last rank makes it."""

import numpy as np
import pytest
import scipy.sparse.linalg as la
from mpi4py import MPI

import cairn

world = MPI.COMM_WORLD
is_last = world.rank == world.size - 1


def share(b, first_share=0.3):
    ends = [0, *np.linspace(first_share * len(b), len(b), world.size).astype(int)[:-1], len(b)]
    return slice(ends[world.rank], ends[world.rank + 1])


@pytest.mark.parametrize("first_share", [0, 0.3])
def test_solves(A, b, first_share):
    own = share(b, first_share)
    B = np.column_stack([b, b**2])
    exact = la.spsolve(A.tocsc(), B)[own]
    solver = cairn.Solver(A[own], "-ksp_rtol 1e-10", comm=world)
    x, result = solver.solve(b[own])
    assert result.converged and np.allclose(x, exact[:, 0])
    solver.update(2 * A[own], "refresh")
    assert np.allclose(2 * solver.solve(B[own])[0], exact)
    values = cairn.eigenpairs(A[own], 2, comm=world)[0]
    assert values == pytest.approx(np.sort(la.eigsh(A, 2, sigma=0)[0]))
    inverse = cairn.Preconditioner(A[own], "-pc_type jacobi", comm=world)
    assert np.allclose(inverse @ b[own], b[own] / 4)


def test_other_communicators(A, b):
    assert cairn.solve(A * (1 + world.rank), b)[1].converged
    alone = world.Split(world.rank)
    solver = cairn.Solver(A, comm=alone)
    alone.Free()
    assert solver.solve(b)[1].converged
    with pytest.raises(ValueError, match="freed"):
        cairn.Solver(A, comm=alone)


def test_refusals(A, b):
    own = share(b)
    with pytest.raises(TypeError, match="sparse matrix"):
        cairn.Solver(None if is_last else A[own], comm=world)
    with pytest.raises(cairn.Error, match="-nonsense"):
        cairn.Solver(A[own], "-nonsense" if is_last else "", comm=world)
    with pytest.raises(ValueError, match="block|hints"):
        cairn.Solver(A[own], block_size=7 if is_last else None, comm=world)
    solver = cairn.Solver(A[own], comm=world)
    with pytest.raises(ValueError, match="shape"):
        solver.solve(b[own][int(is_last) :])
    with pytest.raises(ZeroDivisionError if is_last else cairn.Error):
        solver.solve(b[own], monitor=(lambda *_: 1 / 0) if is_last else None)
    assert solver.solve(b[own])[1].converged
