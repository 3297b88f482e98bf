#pragma once

#include <cairn/io/detail/files.hpp>
#include <cmath>

#include "input_file.hpp"

namespace cairn::detail::io {

/// What a file says about one matrix or vector, checked against the file's length.
struct Header {
  /// The file and the line or byte, to begin a message with.
  std::string place;
  GlobalIndex rows = 0;
  GlobalIndex columns = 1;
  Offset entries = 0;
  bool is_complex = false;
  bool is_dense = false;
  bool is_petsc_vector = false;
  /// The host memory that an entry of the file takes at the height of reading it.
  int bytes_per_entry = 0;
};

/// A file of one format, opened by every rank.
class Reader {
 public:
  virtual ~Reader() = default;

  /// The header of the file's matrix or vector at `index`, or nothing if there are no more.
  virtual std::optional<Header> header(std::size_t index) = 0;

  /// Takes a matrix of one row as one column from now on, where the format allows.
  virtual void turn_row_into_column() {}

  /// Collective. This rank's rows of an object whose header has been asked for.
  virtual FileRows read(std::size_t index, const Layout& layout) = 0;
};

inline Values allocate_values(const Context& context, Offset count, bool is_complex) {
  const auto& host = context.host_executor();
  return {host.allocate<double>("cairn::io::real", count),
          host.allocate<double>("cairn::io::imaginary", is_complex ? count : 0)};
}

/// Room for the entries that `offsets` counts.
inline FileRows allocate_rows(const Context& context, const Array<Offset>& offsets,
                              bool is_complex) {
  const Offset entries = offsets.data()[offsets.size() - 1];
  return {offsets, context.host_executor().allocate<GlobalIndex>("cairn::io::columns", entries),
          allocate_values(context, entries, is_complex)};
}

inline bool fits(double value, const Request& request) {
  return std::abs(value) <= request.largest_value;
}

/// Why a value does not fit.
inline std::string misfit(double value) {
  return text("the value ", value,
              std::isfinite(value) ? " is too large for single precision" : " is not finite");
}

}  // namespace cairn::detail::io
