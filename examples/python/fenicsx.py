"""Poisson's equation and elasticity in FEniCSx, solved through Cairn's plug-in for PETSc.

    PETSC_OPTIONS="-dll_append /path/to/libcairnpetsc.so" mpiexec -n 2 python fenicsx.py

Both solutions are quadratic, so that quadratic elements hold them exactly.
"""

from typing import Any

import numpy as np
import ufl
from dolfinx import fem, mesh
from dolfinx.fem.petsc import LinearProblem
from mpi4py import MPI
from petsc4py import PETSc

cube = mesh.create_unit_cube(MPI.COMM_WORLD, 8, 8, 8)
cube.topology.create_connectivity(2, 3)
x = ufl.SpatialCoordinate(cube)
Expression = Any


def solve(name: str, exact: Expression, flux: Expression) -> None:
    """Solves -div(flux(u)) = f, with the f and the boundary values of `exact`."""
    space = fem.functionspace(cube, ("Lagrange", 2, exact.ufl_shape))
    wanted = fem.Function(space)
    wanted.interpolate(fem.Expression(exact, space.element.interpolation_points))
    boundary = fem.locate_dofs_topological(space, 2, mesh.exterior_facet_indices(cube.topology))
    u, v = ufl.TrialFunction(space), ufl.TestFunction(space)

    problem = LinearProblem(
        ufl.inner(flux(u), ufl.grad(v)) * ufl.dx,
        ufl.inner(-ufl.div(flux(exact)), v) * ufl.dx,
        bcs=[fem.dirichletbc(wanted, boundary)],
        petsc_options_prefix=f"{name}_",
        petsc_options={"ksp_type": "cairn", "ksp_rtol": 1e-10},
    )
    if exact.ufl_shape:  # the coordinates give the rotations
        nodes = space.dofmap.index_map.size_local
        problem.solver.getPC().setCoordinates(space.tabulate_dof_coordinates()[:nodes])
    solution = problem.solve()

    error = cube.comm.allreduce(np.abs(solution.x.array - wanted.x.array).max(), MPI.MAX)
    PETSc.Sys.Print(f"{name}: {problem.solver.its} iterations, error {error:.1e}")
    assert problem.solver.getType() == "cairn" and error < 1e-6


def stress(u: Expression) -> Expression:
    return 2 * ufl.sym(ufl.grad(u)) + 1.5 * ufl.div(u) * ufl.Identity(3)


solve("poisson", 1 + x[0] ** 2 + 2 * x[1] * x[2], ufl.grad)
solve("elasticity", ufl.as_vector([x[1] ** 2, x[0] * x[2], x[2] ** 2 - x[0]]), stress)
