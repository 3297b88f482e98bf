! Cairn for Fortran, with indices that count from 1. docs/fortran.md is the manual.
!
! Every call on an object is collective. A failure sets `stat`, or without one stops the program.
! `memory` says where all of a call's arrays lie: CAIRN_HOST, unless it is given.
module cairn
  use cairn_arrays
  use cairn_c_interface
  use mpi_f08, only: MPI_Comm
  implicit none (type, external)
  private
  public :: cairn_initialize, cairn_finalize, cairn_message, cairn_eigenpairs
  public :: CAIRN_SUCCESS, CAIRN_ERROR, CAIRN_OUT_OF_MEMORY, CAIRN_NOT_CONVERGED
  public :: CAIRN_HOST, CAIRN_DEVICE, CAIRN_KEEP, CAIRN_REFRESH, CAIRN_REBUILD, CAIRN_AUTOMATIC

  type, public :: cairn_context
    type(c_ptr), private :: handle = c_null_ptr
  contains
    generic :: create => create_context, create_context_from_integer
    procedure, private :: create_context, create_context_from_integer
    procedure :: destroy => destroy_context
  end type

  type, public :: cairn_matrix
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: from_csr, from_coo, set_values
    procedure :: set_block_size, set_coordinates, set_near_null_space, set_null_space
    procedure :: set_discrete_gradient
    procedure :: apply => apply_matrix
    procedure :: destroy => destroy_matrix
  end type

  type, public :: cairn_solver
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => create_solver
    generic :: solve => solve_vector, solve_columns
    procedure, private :: solve_vector, solve_columns
    procedure :: update
    procedure :: destroy => destroy_solver
  end type

  type, public :: cairn_preconditioner
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => create_preconditioner
    procedure :: apply => apply_preconditioner
    procedure :: destroy => destroy_preconditioner
  end type

  type, public :: cairn_result
    logical :: converged = .false.
    integer :: iterations = 0
    real(c_double) :: residual_norm = 0, relative_residual = 0
    character(:), allocatable :: reason, advice
  end type

  integer(c_int), parameter :: base = 1

contains

  ! What the last call that failed had to say.
  function cairn_message() result(text)
    character(:), allocatable :: text

    text = from_c_string(c_message())
  end function

  subroutine check(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(:), allocatable :: text

    if (present(stat)) stat = status
    if (present(stat) .or. status == CAIRN_SUCCESS) return
    text = "Cairn: "//cairn_message()
    error stop text
  end subroutine

  ! Starts MPI and Kokkos, unless they run. GPUs count from 0, as in CUDA.
  subroutine cairn_initialize(gpu, stat)
    integer, intent(in), optional :: gpu
    integer, intent(out), optional :: stat
    integer(c_int) :: chosen

    chosen = CAIRN_ANY_GPU
    if (present(gpu)) chosen = gpu
    call check(c_initialize(chosen), stat)
  end subroutine

  subroutine cairn_finalize(stat)
    integer, intent(out), optional :: stat

    call check(c_finalize(), stat)
  end subroutine

  subroutine create_context(self, comm, stat)
    class(cairn_context), intent(out) :: self
    type(MPI_Comm), intent(in) :: comm
    integer, intent(out), optional :: stat

    call self%create(comm%MPI_VAL, stat)
  end subroutine

  subroutine create_context_from_integer(self, comm, stat)
    class(cairn_context), intent(out) :: self
    integer, intent(in) :: comm
    integer, intent(out), optional :: stat

    call check(cairn_context_create_fortran(comm, self%handle), stat)
  end subroutine

  subroutine destroy_context(self, stat)
    class(cairn_context), intent(inout) :: self
    integer, intent(out), optional :: stat

    call check(cairn_context_destroy(self%handle), stat)
  end subroutine

  subroutine from_csr(self, context, offsets, columns, values, memory, stat)
    class(cairn_matrix), intent(out) :: self
    type(cairn_context), intent(in) :: context
    class(*), intent(in), target :: offsets(:), columns(:), values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_matrix_from_csr(context%handle, described(offsets, memory), &
                                     described(columns, memory), described(values, memory), &
                                     base, self%handle), stat)
  end subroutine

  subroutine from_coo(self, context, local_rows, rows, columns, values, memory, stat)
    class(cairn_matrix), intent(out) :: self
    type(cairn_context), intent(in) :: context
    integer, intent(in) :: local_rows
    class(*), intent(in), target :: rows(:), columns(:), values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_matrix_from_coo(context%handle, int(local_rows, c_int64_t), &
                                     described(rows, memory), described(columns, memory), &
                                     described(values, memory), base, self%handle), stat)
  end subroutine

  subroutine set_values(self, values, memory, stat)
    class(cairn_matrix), intent(inout) :: self
    class(*), intent(in), target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_matrix_set_values(self%handle, described(values, memory)), stat)
  end subroutine

  subroutine set_block_size(self, block_size, stat)
    class(cairn_matrix), intent(inout) :: self
    integer, intent(in) :: block_size
    integer, intent(out), optional :: stat

    call check(cairn_matrix_set_block_size(self%handle, block_size), stat)
  end subroutine

  ! coordinates(:, k) is the position of this rank's node k.
  subroutine set_coordinates(self, coordinates, memory, stat)
    class(cairn_matrix), intent(inout) :: self
    class(*), intent(in), target :: coordinates(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_matrix_set_coordinates(self%handle, size(coordinates, 1), &
                                            described(coordinates, memory)), stat)
  end subroutine

  subroutine set_near_null_space(self, vectors, memory, stat)
    class(cairn_matrix), intent(inout) :: self
    class(*), intent(in), target :: vectors(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_matrix_set_near_null_space(self%handle, size(vectors, 2), &
                                                described(vectors, memory)), stat)
  end subroutine

  subroutine set_null_space(self, vectors, memory, stat)
    class(cairn_matrix), intent(inout) :: self
    class(*), intent(in), target :: vectors(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_matrix_set_null_space(self%handle, size(vectors, 2), &
                                           described(vectors, memory)), stat)
  end subroutine

  ! For edge elements: G in CSR form, and the positions of this rank's vertices.
  subroutine set_discrete_gradient(self, offsets, columns, values, vertices, memory, stat)
    class(cairn_matrix), intent(inout) :: self
    class(*), intent(in), target :: offsets(:), columns(:), values(:), vertices(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_matrix_set_discrete_gradient(self%handle, described(offsets, memory), &
                                                  described(columns, memory), &
                                                  described(values, memory), base, &
                                                  size(vertices, 1), described(vertices, memory)), &
               stat)
  end subroutine

  subroutine apply_matrix(self, x, y, memory, stat)
    class(cairn_matrix), intent(in) :: self
    class(*), intent(in), target :: x(:)
    class(*), intent(inout), target :: y(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_matrix_apply(self%handle, described(x, memory), described(y, memory)), stat)
  end subroutine

  subroutine destroy_matrix(self, stat)
    class(cairn_matrix), intent(inout) :: self
    integer, intent(out), optional :: stat

    call check(cairn_matrix_destroy(self%handle), stat)
  end subroutine

  subroutine create_solver(self, matrix, options, stat)
    class(cairn_solver), intent(out) :: self
    type(cairn_matrix), intent(in) :: matrix
    character(*), intent(in), optional :: options
    integer, intent(out), optional :: stat

    call check(cairn_solver_create(matrix%handle, to_c_string(options), self%handle), stat)
  end subroutine

  subroutine solve_vector(self, b, x, result, memory, stat)
    class(cairn_solver), intent(inout) :: self
    class(*), intent(in), target :: b(:)
    class(*), intent(inout), target :: x(:)
    type(cairn_result), intent(out), optional :: result
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(c_result) :: raw(1)

    call judge(cairn_solver_solve_columns(self%handle, 1, described(b, memory), &
                                          described(x, memory), raw), present(result), stat)
    if (present(result)) call convert(raw(1), result)
  end subroutine

  subroutine solve_columns(self, b, x, results, memory, stat)
    class(cairn_solver), intent(inout) :: self
    class(*), intent(in), target :: b(:, :)
    class(*), intent(inout), target :: x(:, :)
    type(cairn_result), allocatable, intent(out), optional :: results(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(c_result) :: raw(size(b, 2))

    call judge(cairn_solver_solve_columns(self%handle, size(b, 2), described(b, memory), &
                                          described(x, memory), raw), present(results), stat)
    if (present(results)) allocate (results(size(raw)))
    if (present(results)) call convert(raw, results)
  end subroutine

  ! The lowest eigenpairs of K x = lambda M x, as many as `values` has room for. That lies on the
  ! host.
  subroutine cairn_eigenpairs(k, values, vectors, m, options, results, memory, stat)
    type(cairn_matrix), intent(in) :: k
    real(c_double), intent(inout) :: values(:)
    class(*), intent(inout), target :: vectors(:, :)
    type(cairn_matrix), intent(in), optional :: m
    character(*), intent(in), optional :: options
    type(cairn_result), allocatable, intent(out), optional :: results(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(c_result) :: raw(size(values))
    type(c_ptr) :: stiffness, mass

    stiffness = k%handle
    mass = c_null_ptr
    if (present(m)) mass = m%handle
    ! An M that was never made must be refused, and not be taken for the identity.
    if (present(m) .and. .not. c_associated(mass)) stiffness = c_null_ptr
    call judge(c_eigenpairs(stiffness, mass, to_c_string(options), size(values), values, &
                            described(vectors, memory), raw), present(results), stat)
    if (present(results)) allocate (results(size(raw)))
    if (present(results)) call convert(raw, results)
  end subroutine

  ! To miss the tolerance is a failure too, unless the caller asks for the results.
  subroutine judge(status, are_results_read, stat)
    integer(c_int), intent(in) :: status
    logical, intent(in) :: are_results_read
    integer, intent(out), optional :: stat

    if (status == CAIRN_NOT_CONVERGED .and. are_results_read .and. .not. present(stat)) return
    call check(status, stat)
  end subroutine

  impure elemental subroutine convert(raw, result)
    type(c_result), intent(in) :: raw
    type(cairn_result), intent(out) :: result

    result = cairn_result(raw%converged /= 0, raw%iterations, raw%residual_norm, &
                          raw%relative_residual)
    result%reason = from_c_string(raw%reason)
    result%advice = from_c_string(raw%advice)
  end subroutine

  subroutine update(self, matrix, reuse, stat)
    class(cairn_solver), intent(inout) :: self
    type(cairn_matrix), intent(in) :: matrix
    integer, intent(in) :: reuse
    integer, intent(out), optional :: stat

    call check(cairn_solver_update(self%handle, matrix%handle, reuse), stat)
  end subroutine

  subroutine destroy_solver(self, stat)
    class(cairn_solver), intent(inout) :: self
    integer, intent(out), optional :: stat

    call check(cairn_solver_destroy(self%handle), stat)
  end subroutine

  subroutine create_preconditioner(self, matrix, options, stat)
    class(cairn_preconditioner), intent(out) :: self
    type(cairn_matrix), intent(in) :: matrix
    character(*), intent(in), optional :: options
    integer, intent(out), optional :: stat

    call check(cairn_preconditioner_create(matrix%handle, to_c_string(options), self%handle), stat)
  end subroutine

  subroutine apply_preconditioner(self, r, z, memory, stat)
    class(cairn_preconditioner), intent(in) :: self
    class(*), intent(in), target :: r(:)
    class(*), intent(inout), target :: z(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat

    call check(cairn_preconditioner_apply(self%handle, described(r, memory), &
                                          described(z, memory)), stat)
  end subroutine

  subroutine destroy_preconditioner(self, stat)
    class(cairn_preconditioner), intent(inout) :: self
    integer, intent(out), optional :: stat

    call check(cairn_preconditioner_destroy(self%handle), stat)
  end subroutine

end module
