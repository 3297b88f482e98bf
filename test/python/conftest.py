import numpy as np
import pytest
import scipy.sparse as sp


def laplacian(n):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n))
    return sp.csr_array(sp.kronsum(line, line))


@pytest.fixture
def A():
    return laplacian(40)


@pytest.fixture
def b(A):
    return np.random.default_rng(1).standard_normal(A.shape[0])
