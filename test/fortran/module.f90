! The Fortran module, on a chain of springs whose solution is known. The program starts MPI itself.
program module_tests
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use cairn
  use mpi_f08
  implicit none (type, external)

  integer, parameter :: n = 600
  integer :: rank, ranks, first, stat
  integer, allocatable :: offsets(:), rows(:), columns(:)
  real(real64), allocatable :: values(:)
  real(real64) :: exact(n), b(n), x(n)
  type(cairn_context) :: context
  type(cairn_matrix) :: a
  type(cairn_solver) :: solver

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call context%create(MPI_COMM_WORLD, stat)
  call expect_error("cairn_initialize")
  call cairn_initialize()
  call context%create(MPI_COMM_WORLD)
  call make_chain()
  call a%from_csr(context, offsets, columns, values)
  call solver%create(a, "-ksp_rtol 1e-10")

  call test_failure_to_converge()
  call test_solves()
  call test_coo_and_reuse()
  call test_hints()
  call test_eigenpairs()
  call test_refusals()

  call cairn_finalize(stat)
  call expect_error("3 are left")
  call context%destroy()
  call a%destroy()
  call solver%destroy()
  call solver%solve(b, x, stat=stat)
  call expect_error("the solver is null")
  call cairn_finalize()
  call MPI_Finalize()

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (.not. condition) error stop what
  end subroutine

  subroutine expect_error(part)
    character(*), intent(in) :: part

    call expect(stat == CAIRN_ERROR, "no error about: "//part)
    call expect(index(cairn_message(), part) > 0, "'"//part//"' is not in: "//cairn_message())
  end subroutine

  logical function is_close(given, wanted)
    real(real64), intent(in) :: given(:), wanted(:)

    is_close = all(abs(given - wanted) < 1e-6_real64)
  end function

  ! Rows of -1, 2.01, -1, and b = A sin(i), which is summed here.
  subroutine make_chain()
    integer :: i, j

    first = rank*n
    offsets = [1]
    allocate (rows(0), columns(0), values(0))
    b = 0
    do i = 1, n
      exact(i) = sin(real(first + i, real64))
      do j = max(1, first + i - 1), min(n*ranks, first + i + 1)
        rows = [rows, first + i]
        columns = [columns, j]
        values = [values, merge(2.01_real64, -1.0_real64, j == first + i)]
        b(i) = b(i) + values(size(values))*sin(real(j, real64))
      end do
      offsets = [offsets, size(values) + 1]
    end do
  end subroutine

  subroutine test_failure_to_converge()
    type(cairn_solver) :: hasty
    type(cairn_result) :: result

    call hasty%create(a, "-ksp_max_it 2 -pc_type none")
    call hasty%solve(b, x, result)
    call expect(.not. result%converged .and. result%iterations == 2, "two iterations")
    call expect(result%reason == "DIVERGED_ITS" .and. len(result%advice) > 0, "the reason")
    call hasty%solve(b, x, stat=stat)
    call expect(stat == CAIRN_NOT_CONVERGED, "the status of a missed tolerance")
    if (command_argument_count() > 0) call hasty%solve(b, x)
    call hasty%destroy()
  end subroutine

  subroutine test_solves()
    type(cairn_result) :: result
    type(cairn_result), allocatable :: results(:)
    type(cairn_context) :: other
    type(cairn_matrix) :: diagonal
    type(cairn_preconditioner) :: jacobi
    real(real64) :: solutions(n, 3)

    call solver%solve(b, x, result)
    call expect(result%converged .and. result%reason == "CONVERGED_RTOL", "the result")
    call expect(is_close(x, exact) .and. result%relative_residual <= 1e-10_real64, "x")
    call a%apply(exact, x, CAIRN_DEVICE)
    call expect(is_close(x, b), "the product")

    solutions = 7
    call solver%solve(reshape([b, 2*b], [n, 2]), solutions(:, 2:3), results)
    call expect(size(results) == 2 .and. all(results%converged), "a result for each column")
    call expect(is_close(reshape(solutions, [3*n]), [0*b + 7, exact, 2*exact]), "the columns")

    call other%create(MPI_COMM_SELF%MPI_VAL)
    call diagonal%from_csr(other, [1, 2, 3], [1_int64, 2_int64], [2.0_real64, 4.0_real64])
    call jacobi%create(diagonal, "-pc_type jacobi")
    call jacobi%apply([1.0_real64, 1.0_real64], x(1:2))
    call expect(is_close(x(1:2), [0.5_real64, 0.25_real64]), "Jacobi")
    call jacobi%destroy()
    call diagonal%destroy()
    call other%destroy()
  end subroutine

  subroutine test_coo_and_reuse()
    type(cairn_matrix) :: coo
    integer :: reuse

    call coo%from_coo(context, n, [rows, -1], [int(columns, int64), 1_int64], [values, 9.0_real64])
    do reuse = CAIRN_KEEP, CAIRN_AUTOMATIC
      call coo%set_values([values*(reuse + 2), 9.0_real64])
      call solver%update(coo, reuse)
      call solver%solve(b, x)
      call expect(is_close(x*(reuse + 2), exact), "x for new values")
    end do
    call solver%update(a, CAIRN_REFRESH)
    call coo%destroy()
  end subroutine

  subroutine test_hints()
    type(cairn_matrix) :: hinted
    type(cairn_solver) :: projecting
    real(real64) :: points(2, n/2), ones(n, 1), total
    integer :: i

    call hinted%from_csr(context, offsets, columns, values)
    points = reshape([(real(first + i, real64), i=1, n)], shape(points))
    ones = 1
    call hinted%set_block_size(2)
    call hinted%set_coordinates(points(:, 2:), stat=stat)
    call expect_error("coordinates for 300 nodes")
    call hinted%set_coordinates(points)
    call hinted%set_near_null_space(ones(2:, :), stat=stat)
    call expect_error("the vectors must have 600 entries")
    call hinted%set_near_null_space(ones)
    call hinted%set_null_space(ones)
    call projecting%create(hinted, "-ksp_max_it 5")
    call projecting%solve(b, x, stat=stat)
    call MPI_Allreduce(sum(x), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    call expect(abs(total) < 1e-9_real64 .and. maxval(x) > 0.1, "x is orthogonal to the null space")
    call projecting%destroy()
    call set_gradient(hinted)
    call hinted%destroy()
  end subroutine

  ! A chain of edges on each rank, with vertices of its own.
  subroutine set_gradient(matrix)
    type(cairn_matrix), intent(inout) :: matrix
    real(real64) :: vertices(3, n + 1), signs(2*n)
    integer :: ends(2*n), i

    vertices = reshape([(real(i, real64), i=1, size(vertices))], shape(vertices))
    signs = [([-1, 1], i=1, n)]
    ends = rank*(n + 1) + [([i, i + 1], i=1, n)]
    call matrix%set_discrete_gradient([(2*i + 1, i=0, n)], ends, signs, vertices(:, 2:), stat=stat)
    call expect_error("a column outside")
    call matrix%set_discrete_gradient([(2*i + 1, i=0, n)], ends, signs, vertices)
  end subroutine

  subroutine test_eigenpairs()
    real(real64), parameter :: pi = acos(-1.0_real64)
    type(cairn_matrix) :: mass
    type(cairn_result), allocatable :: results(:)
    real(real64) :: lowest(2), vectors(n, 2)
    integer :: i

    call cairn_eigenpairs(a, lowest, vectors, mass, stat=stat)
    call expect_error("a matrix is null")
    call mass%from_csr(context, [(i, i=1, n + 1)], [(first + i, i=1, n)], [(0.01_real64, i=1, n)])
    call cairn_eigenpairs(a, lowest, vectors, mass, "-eps_max_it 3000", results)
    call expect(size(results) == 2 .and. all(results%converged), "a result for each pair")
    call expect(is_close(lowest, 201 - 200*cos([1, 2]*pi/(n*ranks + 1))), "the eigenvalues")
    call a%apply(vectors(:, 2), x)
    call expect(is_close(x, 0.01_real64*lowest(2)*vectors(:, 2)), "an eigenvector")
    call expect(maxval(abs(vectors(:, 2))) > 0.1, "its size")
    call mass%destroy()
  end subroutine

  ! Only the last rank is at fault, where the types allow that.
  subroutine test_refusals()
    type(cairn_matrix) :: bad
    real(real64) :: wide(2*n), tall(n + 1, 2), pair(n, 2)
    integer :: fault

    fault = merge(1, 0, rank == ranks - 1)
    call bad%from_csr(context, offsets - fault, columns, values, stat=stat)
    call expect_error("the offsets count from 1")
    call bad%from_coo(context, n, rows*(1 - fault), columns, values, stat=stat)
    call expect_error("the rows count from 1")
    call bad%from_csr(context, offsets, columns + fault, values, stat=stat)
    call expect_error("this message counts from 0")
    call bad%from_csr(context, offsets, columns, cmplx(values, kind=real32), stat=stat)
    call expect_error("of an unknown type")
    call bad%set_block_size(1, stat)
    call expect_error("the matrix is null")

    call solver%solve(real(b, real32), x, stat=stat)
    call expect_error("b must be doubles, not floats")
    call solver%solve(b, x(1 + fault:), stat=stat)
    call expect_error("x must have 600 entries")
    call solver%solve(b, wide(1:n*(1 + fault):1 + fault), stat=stat)
    call expect_error("x must be a contiguous array")
    call solver%solve(b, x(n:1:-1), stat=stat)
    call expect_error("x must be a contiguous array")
    tall = 0
    call solver%solve(tall(1:n, :), pair, stat=stat)
    call expect_error("b must be a contiguous array")
    call solver%solve(b, x)
    call expect(is_close(x, exact), "a solve after the refusals")
  end subroutine

end program
