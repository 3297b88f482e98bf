"""Passes if it gets the bits that reference.cpp left."""

import numpy as np
import scipy.sparse
from mpi4py import MPI

import cairn

with open(f"bits.{MPI.COMM_WORLD.rank}", "rb") as file:
    rows, all_rows, entries = np.fromfile(file, np.int64, 3)
    offsets, columns = (np.fromfile(file, np.int64, size) for size in (rows + 1, entries))
    values, b, wanted = (np.fromfile(file, np.float64, size) for size in (entries, rows, rows))

A = scipy.sparse.csr_array((values, columns, offsets), shape=(rows, all_rows))
x, result = cairn.solve(A, b, comm=MPI.COMM_WORLD)
assert result.converged and x.tobytes() == wanted.tobytes()
