#pragma once

#include <cairn/device/detail/row_kernels.hpp>

namespace cairn::detail {

/// The threads that step through a slice together. A CPU plays all of them, in vector registers.
template <class Device>
inline constexpr int slice_width = is_gpu<Device> ? max_lanes : 8;

using ShortGap = std::uint16_t;

/// How a slice gives its columns. Always as the gap from a thread's last column to its next.
enum class Gaps : std::uint32_t {
  /// One LocalIndex a step for all threads, each of which starts at its own row. This suits rows
  /// that lie on the same diagonals, as those of a stencil do.
  shared,
  /// A ShortGap for each thread.
  two_bytes,
  /// A LocalIndex for each thread.
  four_bytes
};

struct alignas(8) SliceForm {
  std::uint32_t steps : 30;
  std::uint32_t kind : 2;
  /// The column that all threads start at or, with shared gaps, the row that has every diagonal.
  LocalIndex origin;

  KOKKOS_FORCEINLINE_FUNCTION Gaps gaps() const { return static_cast<Gaps>(kind); }

  /// What the values and then the gaps take, rounded up so that a step's values share a cache line.
  KOKKOS_FORCEINLINE_FUNCTION Offset bytes(Offset width, Offset value_bytes) const {
    const Offset gap_bytes = gaps() == Gaps::shared      ? Offset{sizeof(LocalIndex)}
                             : gaps() == Gaps::two_bytes ? width * Offset{sizeof(ShortGap)}
                                                         : width * Offset{sizeof(LocalIndex)};
    const Offset line = width * Offset{sizeof(float)};
    return divide_up(steps * (width * value_bytes + gap_bytes), line) * line;
  }
};

/// What a kernel sees of one slice.
template <class T>
struct Slice {
  SliceForm form;
  int steps;
  Ptr<T> values;
  Ptr<char> gap_bytes;

  /// `width` is the number of gaps in a step.
  template <class Gap>
  KOKKOS_FORCEINLINE_FUNCTION Ptr<Gap> gaps(int width) const {
    return ptr_cast<Gap>(gap_bytes, Offset{steps} * width);
  }
};

template <class T, class Device>
struct SlicesRef {
  Ptr<const Offset> starts;
  Ptr<const SliceForm> forms;
  Ptr<char> storage;

  KOKKOS_FORCEINLINE_FUNCTION Slice<T> slice(Offset index, int block) const {
    const SliceForm form = forms[index];
    const Ptr<char> start = storage + starts[index];
    const Offset values = Offset{form.steps} * block * slice_width<Device>;
    return {form, static_cast<int>(form.steps), ptr_cast<T>(start, values),
            start + values * Offset{sizeof(T)}};
  }
};

/// Whether a thread takes several of a node's rows. A GPU needs the threads that single rows give
/// it.
template <class T, class Device>
inline constexpr bool takes_rows_together = !is_gpu<Device> && std::is_arithmetic_v<T>;

/// How many it then takes, of a node with this many.
constexpr int height_for(int rows) {
  return rows % 6 == 0 ? 6 : rows % 3 == 0 ? 3 : rows % 2 == 0 ? 2 : 1;
}

/// A matrix laid out for products with vectors, in sliced ELL form.
///
/// Each scalar row has `lanes` threads, and a slice holds the rows of slice_width threads, padded
/// to one length. At each step those threads read consecutive memory: the gap to a block column,
/// and the `block` values that go with it.
///
/// Where `height` is more than one, a thread takes that many of a node's rows together. They then
/// share the gaps and the reads of the vector, and `rows` and `row_indices` count them as one.
template <class T, class Device>
struct SlicedMatrix {
  LocalIndex rows = 0;
  int lane_bits = 0;
  int block = 1;
  int height = 1;
  Array<Offset> starts;
  Array<SliceForm> forms;
  Array<char> storage;
  /// The result's index for each row, if the matrix holds only some rows or has sorted them.
  Array<LocalIndex> row_indices;

  int lanes() const { return 1 << lane_bits; }
  SlicesRef<T, Device> ref() const { return {starts.ptr(), forms.ptr(), storage.ptr()}; }
  std::int64_t bytes() const {
    return starts.bytes() + forms.bytes() + storage.bytes() + row_indices.bytes();
  }
};

}  // namespace cairn::detail
