"""The caller's matrix and hints, as the library's."""

import operator
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import (
    Array,
    Csr,
    Matrix,
    as_array,
    as_csr,
    flat,
    flat_columns,
    scalar_for,
    zeros_beside,
)
from ._ranks import Ranks, require_reachable

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm


class Hints(TypedDict, total=False):
    """What may be said of a matrix by keyword."""

    block_size: int | None
    """The number of consecutive unknowns at each node."""
    coordinates: Array | None
    """A row for each of this rank's nodes."""
    near_null_space: Array | None
    """A column for each vector that A nearly annihilates."""
    null_space: Array | None
    """A column for each vector that A annihilates."""
    discrete_gradient: Matrix | None
    """For edge elements: a row for each of this rank's edges, with -1 and 1 at its vertices."""
    vertex_coordinates: Array | None
    """With that, a row for each of this rank's vertices."""
    dtype: DTypeLike | None
    """The type to work in, if not that of A."""
    comm: "Intracomm | None"
    """The ranks that share A by rows. Without one, this process works alone."""


def _flat_points(given: Array, name: str) -> tuple[int, Array]:
    """The number of dimensions, and the interleaved positions."""
    points = as_array(given)
    if points.ndim != 2:
        raise ValueError(f"{name} must have a row for each point")
    entries = flat(points, "float64", name)
    require_reachable(entries)
    return points.shape[1], entries


class System:
    """One context, and what stays the same from one matrix to the next."""

    def __init__(self, ranks: Ranks, csr: Csr, hints: Hints) -> None:
        self.ranks = ranks
        self.rows = csr.shape[0]
        self.size: int = sum(ranks.gather(self.rows))
        with ranks.together():
            dtype = hints.get("dtype")
            self.scalar = scalar_for(csr.values if dtype is None else np.empty(0, dtype), "A")
            self._nothing = zeros_beside(csr.values, 0, self.scalar)
        self._hints = hints
        self._context = ranks.make_context(csr.values)

    def columns(self, array: Array, name: str) -> tuple[int, Array]:
        """Does not communicate."""
        count, entries = flat_columns(array, self.rows, self.scalar, name)
        require_reachable(entries)
        return count, entries

    def zeros(self, count: int) -> Array:
        """Flat columns, where the first matrix lay. Does not communicate."""
        return zeros_beside(self._nothing, count * self.rows, self.scalar)

    def make_matrix(self, csr: Csr, name: str = "A", has_hints: bool = True) -> _core.Matrix:
        with self.ranks.together():
            if csr.shape != (self.rows, self.size):
                raise ValueError(
                    f"{name} must have the shape {self.rows, self.size}, not {csr.shape}: "
                    "the system is square, and keeps its size"
                )
            values = flat(csr.values, self.scalar, name)
            require_reachable(values)
            hints = self._flat_hints() if has_hints else {}
        if any(names != list(hints) for names in self.ranks.gather(list(hints))):
            raise ValueError("all ranks must give the same kinds of hints")
        matrix = _core.Matrix(self._context, csr.offsets, csr.columns, values)
        for hint, arguments in hints.items():
            getattr(matrix, f"set_{hint}")(*arguments)
        return matrix

    def _flat_hints(self) -> dict[str, tuple[object, ...]]:
        hints: dict[str, tuple[object, ...]] = {}
        if (size := self._hints.get("block_size")) is not None:
            if not 0 < operator.index(size) < 2**31:
                raise ValueError(f"block_size must be from 1 to 2^31 - 1, not {size}")
            hints["block_size"] = (operator.index(size),)
        if (given := self._hints.get("coordinates")) is not None:
            hints["coordinates"] = _flat_points(given, "coordinates")
        gradient = self._hints.get("discrete_gradient")
        vertices = self._hints.get("vertex_coordinates")
        if gradient is not None and vertices is not None:
            csr = as_csr(gradient, "discrete_gradient")
            values = flat(csr.values, self.scalar, "discrete_gradient")
            require_reachable(values)
            points = _flat_points(vertices, "vertex_coordinates")
            hints["discrete_gradient"] = (csr.offsets, csr.columns, values, *points)
        elif gradient is not None or vertices is not None:
            raise ValueError("discrete_gradient and vertex_coordinates go together")
        for name in ("near_null_space", "null_space"):
            if (vectors := self._hints.get(name)) is not None:
                hints[name] = self.columns(as_array(vectors), name)
        return hints


def take_system(matrix: Matrix, options: str, hints: Hints) -> tuple[System, _core.Matrix]:
    """Checks the arguments that every entry point takes."""
    ranks = Ranks(hints.get("comm"))
    with ranks.together():
        if unknown := hints.keys() - Hints.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
        if not isinstance(options, str):
            raise TypeError(f"options must be a string, not {type(options).__name__}")
        csr = as_csr(matrix, "A")
    system = System(ranks, csr, hints)
    return system, system.make_matrix(csr)
