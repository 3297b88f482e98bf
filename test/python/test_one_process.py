"""The package with no launcher and no mpi4py. SciPy's direct solver is the reference."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata, resources

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as la

import cairn

# No method gets there, and this one does not notice.
ENDLESS = "-ksp_type richardson -pc_type jacobi -ksp_norm_type none -ksp_max_it 2000000000"


def assert_solves(A, b, outcome, tolerance=1e-6):
    x, result = outcome
    exact = la.spsolve(sp.csc_array(A), np.asarray(b))
    assert result.converged
    assert np.linalg.norm(np.asarray(x) - exact) <= tolerance * np.linalg.norm(exact)


def test_package():
    assert cairn.__version__ == metadata.version("cairn")
    assert all((resources.files(cairn) / name).is_file() for name in ("py.typed", "_core.pyi"))


def test_edge_elements():
    n = 40
    step, one = sp.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(n - 1, n)), sp.eye_array
    G = sp.vstack([sp.kron(one(n), step), sp.kron(step, one(n))])
    curl = sp.hstack([sp.kron(step, one(n - 1)), -sp.kron(one(n - 1), step)])
    A = curl.T @ curl + 1e-3 * one(G.shape[0])
    b = np.random.default_rng(2).standard_normal(G.shape[0])
    points = np.column_stack(np.divmod(np.arange(n * n), n)).astype(float)
    x, result = cairn.solve(A, b, discrete_gradient=G, vertex_coordinates=points)
    assert_solves(A, b, (x, result))
    assert result.iterations < 30
    with pytest.raises(ValueError, match="go together"):
        cairn.solve(A, b, discrete_gradient=G)


def test_result(A, b):
    x, result = cairn.solve(A, b, "-ksp_rtol 1e-4")
    assert result.reason == "CONVERGED_RTOL" and 1e-8 < result.relative_residual <= 1e-4
    assert result.residual_norm == pytest.approx(np.linalg.norm(b - A @ x))
    _, result = cairn.solve(A, b, "-ksp_max_it 2 # a comment")
    assert not result.converged and result.iterations == 2 and result.advice
    assert_solves(A, b, cairn.solve(A, b, "-ksp_type preonly -pc_type lu"))
    assert not cairn.solve(A, b * np.nan)[1].converged


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("form", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
def test_formats(A, b, form):
    A = A + 0.5 * sp.eye_array(len(b), k=1)  # so that a transpose would show
    A.setdiag(4.5)
    assert_solves(A, b, cairn.solve(A.asformat(form), b))
    assert_solves(A, b, cairn.solve(sp.csr_matrix(A).asformat(form), b))


def test_types_and_strides(A, b):
    assert_solves(A, b, cairn.solve(A.astype(int), list(b)))
    assert_solves(A, b, cairn.solve(A.toarray(), b.astype(">f8")))
    assert_solves(A, b[::-1], cairn.solve(A, b[::-1]))
    assert_solves(A, b * 0 + 1, cairn.solve(A, np.broadcast_to(1.0, b.shape)))
    wide = A.copy()
    wide.indices, wide.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    assert_solves(A, b, cairn.solve(wide, b))
    assert_solves(A, 1j * b, cairn.solve(A, 1j * b, dtype=complex))
    turned = A + 0.1j * sp.eye_array(len(b))
    assert_solves(turned, b, cairn.solve(turned.astype(np.complex64), b))
    single = cairn.solve(A.astype(np.float32), b)
    assert single[0].dtype == np.float32
    assert_solves(A, b, single, 1e-2)
    assert cairn.solve(sp.csr_array((0, 0)), [])[0].shape == (0,)


@pytest.mark.parametrize("order", "CF")
def test_columns(A, b, order):
    B = np.array([b, 0 * b, b**2]).T.copy(order)
    X, result = cairn.solve(A, B)
    assert_solves(A, B, (X, result))
    assert [each.iterations > 0 for each in result.columns] == [True, False, True]
    assert not cairn.solve(A, B, "-ksp_max_it 2")[1].converged


def test_more_columns_than_go_in_step(A):
    B = np.random.default_rng(2).standard_normal((A.shape[0], 11))
    assert_solves(A, B, cairn.solve(A, B))


@pytest.mark.parametrize("has_mass", [False, True])
def test_eigenpairs(A, b, has_mass):
    M = sp.diags_array(1 + b**2) if has_mass else None
    values, vectors, result = cairn.eigenpairs(A, 5, M)
    assert result.converged and len(result.columns) == 5
    assert values == pytest.approx(np.sort(la.eigsh(A, 5, M, sigma=0)[0]), rel=1e-7)
    assert np.allclose(vectors.T @ A @ vectors, np.diag(values))
    assert "-eps_max_it" in cairn.eigenpairs(A, 5, M, "-eps_max_it 1")[2].advice


def test_sequence(A, b):
    solver = cairn.Solver(A)
    assert "gamg" in str(solver)
    x, first = solver.solve(b)
    guess = x.copy()
    assert solver.solve(b, guess)[1].iterations == 0
    solver.solve(2 * b, guess)
    assert np.array_equal(guess, x) and solver.solve(b)[1] == first
    for step, reuse in enumerate(["keep", "refresh", "rebuild", "automatic"]):
        shifted = A + (step + 1) * 0.01 * sp.eye_array(len(b))
        solver.update(shifted, reuse)
        assert_solves(shifted, b, solver.solve(b))


def test_hints():
    points = np.indices((60, 8)).reshape(2, -1).T.astype(float)
    pairs = np.argwhere(np.triu(np.abs(points[:, None] - points).max(axis=2) == 1))
    along = points[pairs[:, 1]] - points[pairs[:, 0]]
    entries = np.hstack([along, -along]).ravel()
    places = (2 * pairs[:, [0, 0, 1, 1]] + [0, 1, 0, 1]).ravel()
    stretch = sp.csr_array((entries, (np.arange(len(places)) // 4, places)))
    free = stretch.T @ stretch  # a lattice of springs
    modes = np.zeros((points.size, 3))
    modes[::2, 0] = modes[1::2, 1] = 1
    modes[:, 2] = (points[:, ::-1] * [-1, 1]).ravel()
    held = free + sp.diags_array((np.arange(points.size) < 16) * 1.0)
    b = np.ones(points.size)

    def iterations(**hints):
        options = "-pc_gamg_coarse_eq_limit 20 -pc_type gamg"
        outcome = cairn.solve(held, b, options, block_size=2, **hints)
        assert_solves(held, b, outcome)
        return outcome[1].iterations

    assert iterations(coordinates=points) < iterations(near_null_space=modes[:, :2])
    assert iterations(near_null_space=modes) < iterations(near_null_space=modes[:, :2])
    x, result = cairn.solve(free, free @ np.sin(np.arange(len(b))), null_space=modes)
    assert result.converged and np.abs(modes.T @ x).max() < 1e-8


@pytest.mark.parametrize("method", [la.cg, la.gmres, la.bicgstab])
def test_preconditioner(A, b, method):
    M = cairn.Preconditioner(A)
    x, status = method(A, b, rtol=1e-10, M=M, maxiter=1 if method is la.gmres else 30)
    assert np.linalg.norm(b - A @ x) < 1e-6 * np.linalg.norm(b)
    assert np.allclose(M @ np.column_stack([b, 3 * b]) @ [3, -1], 0, atol=1e-12)


def test_pytorch(A, b):
    torch = pytest.importorskip("torch")
    dense = torch.tensor(A.toarray())
    for matrix in (dense, dense.to_sparse(), dense.to_sparse_csr()):
        x, result = cairn.solve(matrix, torch.tensor(b, requires_grad=True))
        assert isinstance(x, torch.Tensor)
        assert_solves(A, b, (x, result))
    assert cairn.eigenpairs(dense, 2)[1].norm(dim=0).tolist() == pytest.approx([1, 1])
    B = np.column_stack([b, 1j * b])
    assert_solves(A, B.conj(), cairn.solve(A, torch.tensor(B).conj(), dtype=complex))
    assert_solves(A, b, cairn.solve(A, torch.tensor(B.real)[:, 0], x0=torch.tensor(b)))
    assert np.allclose(cairn.Preconditioner(A, "-pc_type jacobi").apply(torch.tensor(b)), b / 4)


def test_arrays_stay_on_the_gpu(A, b):
    cupy = pytest.importorskip("cupy")
    sparse = pytest.importorskip("cupyx.scipy.sparse")
    torch = pytest.importorskip("torch")
    B = np.column_stack([b, b[::-1], 1 + b, b**2])
    for matrix in (A, sparse.csr_matrix(A), sparse.coo_matrix(A), sparse.csc_matrix(A)):
        solver = cairn.Solver(matrix)
        for loads in (b, B):
            # A stream of its own, which Cairn's kernels would overtake unless they waited.
            with cupy.cuda.Stream(non_blocking=True):
                x, result = solver.solve(cupy.asarray(loads / 2) * 2)
                assert isinstance(x, cupy.ndarray)
                assert_solves(A, loads, (x.get(), result))
    matrix = torch.tensor(A.toarray()).to_sparse_csr().cuda()
    x, result = cairn.solve(matrix, torch.tensor(b).cuda())
    assert x.is_cuda
    assert_solves(A, b, (x.cpu(), result))


def with_index(A, index):
    A = A.copy()
    A.indices[3] = index
    return A


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "sparse matrix", lambda A, b: cairn.solve(None, b)),
        (TypeError, "sparse matrix", lambda A, b: cairn.solve(la.aslinearoperator(A), b)),
        (TypeError, "numbers", lambda A, b: cairn.solve(A, None)),
        (TypeError, "numbers", lambda A, b: cairn.solve(A, b.astype(str))),
        (TypeError, "complex", lambda A, b: cairn.solve(A, 1j * b)),
        (TypeError, "string", lambda A, b: cairn.solve(A, b, {"rtol": 1})),
        (TypeError, "rtol", lambda A, b: cairn.solve(A, b, rtol=1e-3)),
        (TypeError, "mpi4py", lambda A, b: cairn.solve(A, b, comm=0)),
        (TypeError, "integer", lambda A, b: cairn.solve(A, b, block_size=2.5)),
        (TypeError, "callable", lambda A, b: cairn.solve(A, b, monitor=1)),
        (ValueError, "two dimensions", lambda A, b: cairn.solve(b, b)),
        (ValueError, "square", lambda A, b: cairn.solve(A[:, 1:], b)),
        (ValueError, "shape", lambda A, b: cairn.solve(A, b[1:])),
        (ValueError, "shape", lambda A, b: cairn.solve(A, b, x0=b[1:])),
        (ValueError, "shape", lambda A, b: cairn.solve(A, b, null_space=b[None])),
        (ValueError, "each point", lambda A, b: cairn.solve(A, b, coordinates=b)),
        (ValueError, "keeps its size", lambda A, b: cairn.Solver(A).update(A[1:, 1:])),
        (ValueError, "reuse", lambda A, b: cairn.Solver(A).update(A, "all")),
        (ValueError, "at least one", lambda A, b: cairn.solve(A, np.empty((len(b), 0)))),
        (ValueError, "count", lambda A, b: cairn.eigenpairs(A, 0)),
        (cairn.Error, "Hermitian", lambda A, b: cairn.eigenpairs(sp.triu(A), 1)),
        (cairn.Error, "outside", lambda A, b: cairn.solve(with_index(A, len(b)), b)),
        (cairn.Error, "outside", lambda A, b: cairn.solve(with_index(A, -1), b)),
        (cairn.Error, "block", lambda A, b: cairn.solve(A, b, block_size=7)),
        (cairn.Error, "-ksp_rtol", lambda A, b: cairn.solve(A, b, "-ksp_rtoll 1")),
        (cairn.Error, "NaN", lambda A, b: cairn.Preconditioner(A * np.nan)),
        (MemoryError, "1024 are", lambda A, b: cairn.solve(A, b, "-memory_budget 1K")),
    ],
)
def test_refusals(A, b, error, words, call):
    with pytest.raises(error, match=words):
        call(A, b)


def test_array_on_another_gpu(A, b):
    class Elsewhere(np.ndarray):
        def __dlpack_device__(self):
            return 2, 99

    with pytest.raises(ValueError, match="lies on GPU 99"):
        cairn._ranks.require_reachable(b.view(Elsewhere))


def test_monitor(A, b):
    solver = cairn.Solver(A)
    seen = []
    _, result = solver.solve(b, monitor=lambda *step: seen.append(step))
    assert [step for step, _ in seen] == list(range(result.iterations + 1))
    assert seen[0][1] == pytest.approx(np.linalg.norm(b))
    with pytest.raises(ZeroDivisionError):
        solver.solve(b, monitor=lambda step, _: 1 / (step - 2))
    with pytest.raises(cairn.Error, match="a monitor may not"):
        solver.solve(b, monitor=lambda *_: solver.solve(b))
    assert_solves(A, b, solver.solve(b))


@pytest.mark.parametrize("columns", [1, 8])
def test_interrupt(A, b, columns):
    """The signal comes from a thread, which runs only if the solve has released the GIL."""
    solver = cairn.Solver(A, ENDLESS)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        solver.solve(np.column_stack([b] * columns))
    signal.signal(signal.SIGINT, previous)


def test_threads(A, b):
    solver = cairn.Solver(A)
    with ThreadPoolExecutor(4) as pool:
        shared = pool.map(lambda k: solver.solve(k * b, monitor=max), range(1, 9))
        own = pool.map(lambda k: cairn.solve(A, k * b), range(1, 9))
        for k, outcomes in enumerate(zip(shared, own, strict=True), 1):
            for outcome in outcomes:
                assert_solves(A, k * b, outcome)


def test_more_solves_than_communicators():
    assert all(cairn.solve(np.eye(2), [1, 2])[1].converged for _ in range(2100))


def test_objects_alive_at_exit():
    program = "import cairn, numpy; s = cairn.Solver(numpy.eye(3)); s.cycle = s"
    ending = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ending.returncode, ending.stderr) == (0, "")
