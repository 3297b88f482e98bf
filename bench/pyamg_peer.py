#!/usr/bin/env python3
"""Times cairn.solve beside PyAMG's best setting, on one core.

    pyamg_peer.py FOLDER [NAME ...] [--limit SECONDS]

FOLDER holds NAME.A and NAME.b in PETSc's binary format, and for elasticity NAME.xyz. Times are
processor seconds for setup and solve, the better of two runs. A solve counts if its true residual
meets the tolerance.
"""

import argparse
import math
import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pyamg
import scipy.sparse

import cairn

Array = Any
# Rounding bars the usual tolerance on these.
LOOSE = {"bimaterial", "rubber", "shell"}


def read_numbers(data: bytes, start: int, count: int) -> Array:
    is_complex = len(data) - start == 16 * count
    numbers = np.frombuffer(data, ">c16" if is_complex else ">f8", count, start)
    return numbers.astype(complex if is_complex else float)


def read_vector(path: Path) -> Array:
    data = path.read_bytes()
    return read_numbers(data, 8, int.from_bytes(data[4:8]))


def read_matrix(path: Path) -> Array:
    data = path.read_bytes()
    rows, _, entries = np.frombuffer(data, ">i4", 3, 4).tolist()
    indices = np.frombuffer(data, ">i4", rows + entries, 16).astype(np.int32)
    offsets = np.concatenate([[0], np.cumsum(indices[:rows])]).astype(np.int32)
    values = read_numbers(data, 16 + 4 * (rows + entries), entries)
    return scipy.sparse.csr_array((values, indices[rows:], offsets), shape=(rows, rows))


def rigid_motions(points: Array) -> Array:
    axes = np.eye(3)
    motions = [np.broadcast_to(axis, points.shape) for axis in axes]
    motions += [np.cross(axis, points - points.mean(axis=0)) for axis in axes]
    return np.column_stack([motion.ravel() for motion in motions])


def settings(
    A: Array, points: Array, is_hermitian: bool
) -> Iterator[tuple[str, Callable[[], Any]]]:
    """The setups to try, by name."""
    symmetry = "hermitian" if is_hermitian else "nonsymmetric"
    if points is None:
        aggregate = partial(pyamg.smoothed_aggregation_solver, A, symmetry=symmetry)
        is_real = A.dtype == float  # the classical methods take nothing else
        if is_real:
            yield "classical", partial(pyamg.ruge_stuben_solver, A)
        if is_real and not is_hermitian:
            yield "AIR", partial(pyamg.air_solver, A)
    else:
        blocks = A.tobsr((3, 3))
        aggregate = partial(pyamg.smoothed_aggregation_solver, blocks, rigid_motions(points))
    yield "SA", aggregate
    lean = partial(aggregate, improve_candidates=None, max_coarse=300)
    sweeps = {
        "presmoother": ("block_gauss_seidel", {"sweep": "forward"}),
        "postsmoother": ("block_gauss_seidel", {"sweep": "backward"}),
    }
    yield "SA, one sweep", partial(lean, **sweeps)
    yield "SA, one sweep, 0.05", partial(lean, strength=("symmetric", {"theta": 0.05}), **sweeps)


def run_pyamg(set_up: Callable[[], Any], b: Array, method: str, rtol: float, end: float) -> Array:
    def watch(_: Array) -> None:
        if time.process_time() > end:
            raise TimeoutError

    return set_up().solve(b, tol=rtol, accel=method, maxiter=10000, callback=watch)


def compare(folder: Path, name: str, limit: float) -> float | None:
    """Prints a row. Returns PyAMG's time over Cairn's, if PyAMG solves the system."""
    A, b = read_matrix(folder / f"{name}.A"), read_vector(folder / f"{name}.b")
    xyz = folder / f"{name}.xyz"
    is_elastic = xyz.exists() and A.dtype == float
    points = read_vector(xyz).reshape(-1, 3) if is_elastic else None
    rtol = 1e-6 if name in LOOSE else 1e-8
    is_hermitian = abs(A - A.conj().T).max() <= 1e-12 * abs(A).max()

    def seconds(solve: Callable[[], Array]) -> float:
        start = time.process_time()
        try:
            x = solve()
        except (TimeoutError, ValueError, np.linalg.LinAlgError):
            return math.inf
        taken = time.process_time() - start
        return taken if np.linalg.norm(b - A @ x) <= 1.1 * rtol * np.linalg.norm(b) else math.inf

    method = "cg" if is_hermitian else "bicgstab"
    setups = dict(settings(A, points, is_hermitian))
    best, setting = math.inf, ""

    def time_pyamg(label: str) -> tuple[float, str]:
        end = time.process_time() + min(best, limit)
        return seconds(partial(run_pyamg, setups[label], b, method, rtol, end)), label

    for label in setups:
        best, setting = min((best, setting), time_pyamg(label))
    if best == math.inf:
        print(f"| {name} | | not solved | | |", flush=True)
        return None
    best, setting = min((best, setting), time_pyamg(setting))
    solve = partial(cairn.solve, A, b, f"-ksp_rtol {rtol}", coordinates=points)
    own = min(seconds(lambda: solve()[0]) for _ in range(2))
    print(f"| {name} | {own:.2f} | {best:.2f} | {setting} | {best / own:.1f} |", flush=True)
    return best / own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--limit", type=float, default=30, help="seconds for each setting")
    given = parser.parse_args()
    names = given.names or sorted(path.stem for path in given.folder.glob("*.A"))
    cairn.solve(np.eye(1), [1])  # starts MPI
    print("| System | Cairn, s | PyAMG, s | Its setting | Ratio |\n|---|---|---|---|---|")
    ratios = [
        each for name in names if (each := compare(given.folder, name, given.limit)) is not None
    ]
    if ratios:
        print(f"Geometric mean: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
