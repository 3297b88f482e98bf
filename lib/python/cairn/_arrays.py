"""Turns the arrays and matrices of NumPy, SciPy, CuPy and PyTorch into flat arrays.

Each stays with its own library, and so on its own device. Nothing here communicates.
"""

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse

Array: TypeAlias = Any
"""Of NumPy, CuPy or PyTorch, or what NumPy can make an array of."""
Matrix: TypeAlias = Any
"""Sparse, of SciPy, CuPy or PyTorch, or a two-dimensional NumPy array."""

_HOST_MEMORIES = (1, 3, 11)  # DLPack's codes for ordinary and for pinned memory


class Csr(NamedTuple):
    offsets: Array
    columns: Array
    values: Array
    shape: tuple[int, int]


def _library_name(array: Array) -> str:
    return type(array).__module__.partition(".")[0]


def library_of(array: Array) -> Array:
    name = _library_name(array)
    return sys.modules[name] if name in ("cupy", "torch") else np


def as_array(given: Array) -> Array:
    library = library_of(given)
    return given.detach() if library.__name__ == "torch" else library.asarray(given)


def gpu_of(array: Array) -> int | None:
    memory, number = array.__dlpack_device__()
    return None if memory in _HOST_MEMORIES else int(number)


def scalar_for(array: Array, name: str) -> str:
    """The name of the one of Cairn's scalar types that is nearest to the array's."""
    own = str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")
    if own.startswith("complex"):
        return "complex128"
    if not own.startswith(("float", "bfloat", "int", "uint", "bool")):
        raise TypeError(f"{name} must hold numbers, not {own}")
    return "float32" if own == "float32" else "float64"


def flat(array: Array, scalar: str, name: str) -> Array:
    """The entries by rows, with a copy only if their type or their order calls for one."""
    if scalar_for(array, name) == "complex128" and scalar != "complex128":
        raise TypeError(f"{name} is complex, but must be real")
    library = library_of(array)
    entries = library.asarray(array, dtype=getattr(library, scalar)).ravel()
    # PyTorch may hold a conjugate or a negative as a flag.
    return entries.resolve_conj().resolve_neg() if library.__name__ == "torch" else entries


def flat_columns(array: Array, rows: int, scalar: str, name: str) -> tuple[int, Array]:
    """The number of columns, and their entries one column after another."""
    scalar_for(array, name)
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        raise ValueError(
            f"{name} must have the shape ({rows},) or ({rows}, k), not {tuple(array.shape)}"
        )
    if array.ndim == 1:
        return 1, flat(array, scalar, name)
    return array.shape[1], flat(array.T, scalar, name)


def shaped_like(entries: Array, model: Array) -> Array:
    """The inverse of flat_columns()."""
    return entries if model.ndim == 1 else entries.reshape(model.shape[1], model.shape[0]).T


def zeros_beside(model: Array, size: int, scalar: str) -> Array:
    """Of the model's library, and on its device."""
    library = library_of(model)
    if library.__name__ == "torch":
        return model.new_zeros(size, dtype=getattr(library, scalar))
    return library.zeros_like(model, dtype=scalar, shape=size)


def as_csr(matrix: Matrix, name: str) -> Csr:
    library = _library_name(matrix)
    is_known = scipy.sparse.issparse(matrix) or isinstance(matrix, np.ndarray)
    if not is_known and library not in ("cupyx", "torch"):
        raise TypeError(f"{name} must be a sparse matrix, not {type(matrix).__name__}")
    if len(matrix.shape) != 2:
        raise ValueError(f"{name} must have two dimensions, not {len(matrix.shape)}")
    scalar_for(matrix, name)
    if library == "torch":
        csr = matrix.detach().to_sparse_csr()
        return Csr(csr.crow_indices(), csr.col_indices(), csr.values(), tuple(csr.shape))
    csr = scipy.sparse.csr_array(matrix) if isinstance(matrix, np.ndarray) else matrix.tocsr()
    return Csr(csr.indptr.ravel(), csr.indices.ravel(), csr.data, csr.shape)
