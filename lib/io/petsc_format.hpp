#pragma once

// PETSc's binary files are big-endian, with no padding. All integers are 4 bytes, or all are 8.
//   matrix: class, rows, columns, entries, each row's length, columns from 0, values
//   vector: class, length, values

#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>

namespace cairn::detail::io::petsc {

inline constexpr std::int64_t matrix_class = 1211216;
inline constexpr std::int64_t vector_class = 1211214;
/// The numbers of PETSc's other classes, such as index sets, lie here too.
inline constexpr std::int64_t first_class = 1211211;
inline constexpr std::int64_t last_class = 1211230;

/// In place of the entry count: only values follow, by rows.
inline constexpr std::int64_t dense_marker = -1;
/// In place of the entry count: it is the sum of the rows' lengths.
inline constexpr std::int64_t uncounted_marker = 2147483647;

template <class Number>
using Bits = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;

template <class Number>
Number decode(const char* bytes) {
  Bits<Number> bits = 0;
  for (std::size_t i = 0; i < sizeof bits; ++i)
    bits = bits << 8 | static_cast<unsigned char>(bytes[i]);
  Number number;
  std::memcpy(&number, &bits, sizeof number);
  return number;
}

template <class Number>
void encode(Number number, std::string& bytes) {
  Bits<Number> bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  for (int shift = 8 * sizeof bits - 8; shift >= 0; shift -= 8)
    bytes += static_cast<char>(bits >> shift);
}

}  // namespace cairn::detail::io::petsc
