#pragma once

// The part of reading and writing that depends on no scalar type or device. All of it is
// collective, and must run inside Communicator::collectively().

#include <array>
#include <cairn/core/scalar.hpp>
#include <cairn/device/detail/array.hpp>
#include <cairn/io/read_options.hpp>
#include <cairn/parallel/layout.hpp>
#include <complex>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cairn::detail::io {

/// What to read, and what the caller's scalar type can hold.
struct Request {
  std::string path;
  cairn::io::ReadOptions options;
  bool takes_complex;
  double largest_value;
};

/// Values in host memory. `imaginary` is empty if the file is real.
struct Values {
  Array<double> real;
  Array<double> imaginary;
};

/// A rank's rows in CSR form, with each row's entries in the order of the file.
struct FileRows {
  Array<Offset> offsets;
  Array<GlobalIndex> columns;
  Values values;
};

struct FileMatrix {
  Layout row_layout;
  Layout column_layout;
  int block_size;
  FileRows rows;
};

struct Coordinates {
  int dimensions;
  Array<double> interleaved;
};

/// With `given_rows` it has no block size.
FileMatrix read_matrix(const Context& context, const Request& request, const Layout* given_rows);
Values read_vector(const Layout& layout, const Request& request);
std::optional<Values> read_following_vector(const Layout& layout, const Request& request);
std::vector<Values> read_vectors(const Layout& layout, const Request& request);
/// The rows and columns of the first object, with a single row as a column.
std::array<GlobalIndex, 2> read_shape(const Context& context, const Request& request);
Coordinates read_coordinates(const Layout& nodes, const Request& request);

/// This rank's values, by position.
struct ValuesToWrite {
  bool is_complex;
  std::function<std::complex<double>(Offset)> at;
};

struct MatrixToWrite {
  const Layout& row_layout;
  GlobalIndex column_count;
  int block_size;
  const std::vector<Offset>& offsets;
  const std::vector<GlobalIndex>& columns;
  ValuesToWrite values;
};

/// `column(j)` is valid until the next call.
void write_vectors(const std::string& path, const Layout& layout, int count,
                   const std::function<ValuesToWrite(int)>& column);
void write_matrix(const std::string& path, const MatrixToWrite& matrix);

}  // namespace cairn::detail::io
