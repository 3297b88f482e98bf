! Describes a Fortran array to cairn.h. What is wrong with one is left for that to refuse, on all
! ranks.
module cairn_arrays
  use cairn_c_interface
  implicit none (type, external)
  private
  public :: described

  ! The caller's own argument must be a target, so that the pointer lasts through its call.
  interface described
    module procedure described_vector, described_columns
  end interface

contains

  type(c_array) function described_vector(values, memory) result(array)
    class(*), intent(in), target :: values(:)
    integer, intent(in), optional :: memory

    array = c_array(size=size(values, kind=c_int64_t))
    if (present(memory)) array%memory = memory
    select type (values)
    type is (integer(c_int32_t)); array%type = CAIRN_INT32
    type is (integer(c_int64_t)); array%type = CAIRN_INT64
    type is (real(c_float)); array%type = CAIRN_FLOAT
    type is (real(c_double)); array%type = CAIRN_DOUBLE
    type is (complex(c_double)); array%type = CAIRN_COMPLEX
    end select
    if (array%size == 0) return
    array%data = address_of(values(1))
    call drop_unless_contiguous(array, values(array%size), array%size - 1)
  end function

  type(c_array) function described_columns(values, memory) result(array)
    class(*), intent(in), target :: values(:, :)
    integer, intent(in), optional :: memory

    array = c_array(type=CAIRN_DOUBLE)
    if (size(values, 2) == 0) return
    array = described_vector(values(:, 1), memory)
    if (array%size == 0) return
    call drop_unless_contiguous(array, values(1, size(values, 2)), &
                                array%size*(size(values, 2) - 1))
    array%size = size(values, kind=c_int64_t)
  end function

  ! `item` must lie `place` items after the first.
  subroutine drop_unless_contiguous(array, item, place)
    type(c_array), intent(inout) :: array
    class(*), intent(in), target :: item
    integer(c_int64_t), intent(in) :: place
    integer(c_intptr_t) :: bytes

    bytes = transfer(address_of(item), bytes) - transfer(array%data, bytes)
    if (bytes /= place*(storage_size(item)/8)) array%data = c_null_ptr
  end subroutine

  type(c_ptr) function address_of(item)
    type(*), intent(in), target :: item

    address_of = c_loc(item)
  end function

end module
