"""A first solve: -u'' = 1 on (0, 1) with u = 0 at both ends, by finite differences.

Run it alone, or on any number of ranks: mpiexec -n 2 python poisson.py
"""

import numpy as np
import scipy.sparse
from mpi4py import MPI

import cairn

comm = MPI.COMM_WORLD
rows = 500  # on each rank
n = rows * comm.size
h = 1 / (n + 1)

# Each rank makes its own rows, with all the columns.
diagonals = comm.rank * rows + np.array([-1, 0, 1])
A = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=diagonals, shape=(rows, n))
x, result = cairn.solve(A, np.full(rows, h * h), comm=comm)

# The exact solution is t (1 - t) / 2, whose integral is 1 / 12.
integral = comm.allreduce(h * x.sum())
if comm.rank == 0:
    print(f"{result.reason} in {result.iterations} iterations; the integral of u is {integral:.5f}")
