! A first solve: -u'' = 1 on (0, 1) with u = 0 at both ends, by finite elements.
! Run it on any number of ranks: mpiexec -n 2 poisson
program poisson
  use, intrinsic :: iso_fortran_env, only: real64
  use cairn
  use mpi_f08
  implicit none (type, external)

  integer, parameter :: elements = 500  ! on each rank
  integer :: rank, ranks, own, e, nodes(2), rows(4*elements), columns(4*elements)
  real(real64) :: h, integral, values(4*elements)
  real(real64), allocatable :: b(:), x(:)
  type(cairn_context) :: context
  type(cairn_matrix) :: a
  type(cairn_solver) :: solver
  type(cairn_result) :: result

  call MPI_Init()
  call cairn_initialize()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  ! Each rank gives its own elements. A negative index drops a node that is held.
  h = 1.0_real64/(elements*ranks)
  do e = 1, elements
    nodes = rank*elements + [e - 1, e]
    where (nodes == 0 .or. nodes == elements*ranks) nodes = -1
    rows(4*e - 3:4*e) = nodes([1, 1, 2, 2])
    columns(4*e - 3:4*e) = nodes([1, 2, 1, 2])
    values(4*e - 3:4*e) = [1, -1, -1, 1]/h
  end do
  own = merge(elements - 1, elements, rank == ranks - 1)
  allocate (b(own), x(own))
  b = h

  call context%create(MPI_COMM_WORLD)
  call a%from_coo(context, own, rows, columns, values)
  call solver%create(a, "-ksp_rtol 1e-8")
  call solver%solve(b, x, result)

  ! The exact solution is t (1 - t) / 2, whose integral is 1 / 12.
  call MPI_Allreduce(h*sum(x), integral, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print "(a, ' in ', i0, ' iterations; the integral of u is ', f7.5)", &
    result%reason, result%iterations, integral

  call solver%destroy()
  call a%destroy()
  call context%destroy()
  call cairn_finalize()
  call MPI_Finalize()
end program
