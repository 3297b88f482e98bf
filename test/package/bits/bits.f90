! Passes if it gets the bits that reference.cpp left.
program bits
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use cairn
  use mpi_f08
  implicit none (type, external)

  integer :: rank, file
  integer(int64) :: rows, all_rows, entries
  integer(int64), allocatable :: offsets(:), columns(:), wanted(:)
  real(real64), allocatable :: values(:), b(:), x(:)
  type(cairn_context) :: context
  type(cairn_matrix) :: a
  type(cairn_solver) :: solver

  call cairn_initialize()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  open (newunit=file, file="bits."//achar(iachar("0") + rank), access="stream", status="old")
  read (file) rows, all_rows, entries
  allocate (offsets(rows + 1), columns(entries), values(entries), b(rows), x(rows), wanted(rows))
  read (file) offsets, columns, values, b, wanted

  call context%create(MPI_COMM_WORLD)
  call a%from_csr(context, offsets + 1, int(columns + 1), values)
  call solver%create(a)
  call solver%solve(b, x)
  if (any(transfer(x, wanted) /= wanted)) error stop "the bits differ"
  call solver%destroy()
  call a%destroy()
  call context%destroy()
  call cairn_finalize()
end program
