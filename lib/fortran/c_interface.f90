! cairn.h, as Fortran sees it.
module cairn_c_interface
  use, intrinsic :: iso_c_binding
  implicit none (type, external)

  enum, bind(c)
    enumerator :: CAIRN_SUCCESS, CAIRN_ERROR, CAIRN_OUT_OF_MEMORY, CAIRN_NOT_CONVERGED, CAIRN_STOPPED
  end enum
  enum, bind(c)
    enumerator :: CAIRN_INT32 = 1, CAIRN_INT64, CAIRN_FLOAT, CAIRN_DOUBLE, CAIRN_COMPLEX
  end enum
  enum, bind(c)
    enumerator :: CAIRN_HOST, CAIRN_DEVICE
  end enum
  enum, bind(c)
    enumerator :: CAIRN_KEEP, CAIRN_REFRESH, CAIRN_REBUILD, CAIRN_AUTOMATIC
  end enum
  integer(c_int), parameter :: CAIRN_ANY_GPU = -1

  type, bind(c) :: c_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: size = 0
    integer(c_int) :: type = 0
    integer(c_int) :: memory = CAIRN_HOST
  end type

  type, bind(c) :: c_result
    integer(c_int) :: converged = 0, iterations = 0
    real(c_double) :: residual_norm = 0, relative_residual = 0
    type(c_ptr) :: reason = c_null_ptr, advice = c_null_ptr
  end type

  abstract interface
    integer(c_int) function c_destroy(handle) bind(c)
      import
      type(c_ptr), intent(inout) :: handle
    end function

    integer(c_int) function c_create_from_matrix(matrix, options, made) bind(c)
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function c_apply(map, x, y) bind(c)
      import
      type(c_ptr), value :: map
      type(c_array), value :: x, y
    end function

    integer(c_int) function c_hint(matrix, count, array) bind(c)
      import
      type(c_ptr), value :: matrix
      integer(c_int), value :: count
      type(c_array), value :: array
    end function
  end interface

  procedure(c_destroy), bind(c) :: cairn_context_destroy, cairn_matrix_destroy, &
    cairn_solver_destroy, cairn_preconditioner_destroy
  procedure(c_create_from_matrix), bind(c) :: cairn_solver_create, cairn_preconditioner_create
  procedure(c_apply), bind(c) :: cairn_matrix_apply, cairn_preconditioner_apply
  procedure(c_hint), bind(c) :: cairn_matrix_set_coordinates, cairn_matrix_set_near_null_space, &
    cairn_matrix_set_null_space

  interface
    type(c_ptr) function c_message() bind(c, name="cairn_message")
      import
    end function

    integer(c_int) function c_initialize(gpu) bind(c, name="cairn_initialize")
      import
      integer(c_int), value :: gpu
    end function

    integer(c_int) function c_finalize() bind(c, name="cairn_finalize")
      import
    end function

    integer(c_int) function cairn_context_create_fortran(comm, context) bind(c)
      import
      integer(c_int), value :: comm
      type(c_ptr), intent(out) :: context
    end function

    integer(c_int) function cairn_matrix_from_csr(context, offsets, columns, values, base, matrix) &
      bind(c)
      import
      type(c_ptr), value :: context
      type(c_array), value :: offsets, columns, values
      integer(c_int), value :: base
      type(c_ptr), intent(out) :: matrix
    end function

    integer(c_int) function cairn_matrix_from_coo(context, local_rows, rows, columns, values, &
                                                  base, matrix) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: local_rows
      type(c_array), value :: rows, columns, values
      integer(c_int), value :: base
      type(c_ptr), intent(out) :: matrix
    end function

    integer(c_int) function cairn_matrix_set_values(matrix, values) bind(c)
      import
      type(c_ptr), value :: matrix
      type(c_array), value :: values
    end function

    integer(c_int) function cairn_matrix_set_block_size(matrix, block_size) bind(c)
      import
      type(c_ptr), value :: matrix
      integer(c_int), value :: block_size
    end function

    integer(c_int) function cairn_matrix_set_discrete_gradient(matrix, offsets, columns, values, &
                                                               base, dimensions, vertices) bind(c)
      import
      type(c_ptr), value :: matrix
      type(c_array), value :: offsets, columns, values, vertices
      integer(c_int), value :: base, dimensions
    end function

    integer(c_int) function cairn_solver_solve_columns(solver, count, b, x, results) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: count
      type(c_array), value :: b, x
      type(c_result), intent(inout) :: results(*)
    end function

    integer(c_int) function cairn_solver_update(solver, matrix, reuse) bind(c)
      import
      type(c_ptr), value :: solver, matrix
      integer(c_int), value :: reuse
    end function

    integer(c_int) function c_eigenpairs(k, m, options, count, values, vectors, results) &
      bind(c, name="cairn_eigenpairs")
      import
      type(c_ptr), value :: k, m
      character(kind=c_char), intent(in) :: options(*)
      integer(c_int), value :: count
      real(c_double), intent(inout) :: values(*)
      type(c_array), value :: vectors
      type(c_result), intent(inout) :: results(*)
    end function

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function from_c_string(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)

    text = ""
    if (.not. c_associated(pointer)) return
    call c_f_pointer(pointer, letters, [strlen(pointer)])
    text = transfer(letters, repeat(" ", size(letters)))
  end function

  function to_c_string(text) result(letters)
    character(*), intent(in), optional :: text
    character(:, c_char), allocatable :: letters

    letters = c_null_char
    if (present(text)) letters = trim(text)//c_null_char
  end function

end module
