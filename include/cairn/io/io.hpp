#pragma once

// Matrix Market and PETSc binary files. Every call is collective, and a file that is read must be
// visible to all ranks. docs/files.md has the formats and the limits.

#include <cairn/io/detail/files.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>
#include <limits>

namespace cairn {
namespace detail::io {

template <class Scalar>
Request request_for(const std::string& path, const cairn::io::ReadOptions& options) {
  return {path, options, is_complex<Scalar>, std::numeric_limits<Real<Scalar>>::max()};
}

template <class Scalar>
Array<Scalar> to_scalars(const Context& context, const Values& values) {
  if constexpr (std::is_same_v<Scalar, double>) {
    return values.real;
  } else {
    auto scalars =
        context.host_executor().allocate<Scalar>("cairn::io::scalars", values.real.size());
    for (Offset i = 0; i < scalars.size(); ++i) {
      scalars.data()[i] = static_cast<Real<Scalar>>(values.real.data()[i]);
    }
    if constexpr (is_complex<Scalar>) {
      for (Offset i = 0; i < values.imaginary.size(); ++i) {
        scalars.data()[i].imag() = static_cast<Real<Scalar>>(values.imaginary.data()[i]);
      }
    }
    return scalars;
  }
}

template <class Scalar, class Device>
DistVector<Scalar, Device> to_vector(const Layout& layout, const Values& values) {
  return {layout, Span<Scalar>(to_scalars<Scalar>(layout.context(), values))};
}

template <class Scalar, class Device>
DistCsrMatrix<Scalar, Device> to_matrix(const Context& context, const std::string& path,
                                        const cairn::io::ReadOptions& options, const Layout* rows) {
  return context.comm().collectively([&] {
    auto file = read_matrix(context, request_for<Scalar>(path, options), rows);
    const auto values = to_scalars<Scalar>(context, file.rows.values);
    file.rows.values = {};
    // Summing repeats turns -0 into 0, but only on a rank that has some. Make all ranks alike.
    for (Offset e = 0; e < values.size(); ++e) values.data()[e] += Scalar{};
    DistCsrMatrix<Scalar, Device> matrix(file.row_layout, file.column_layout, file.rows.offsets,
                                         file.rows.columns, values);
    matrix.set_block_size(file.block_size);
    return matrix;
  });
}

template <class Scalar>
ValuesToWrite to_write(const std::vector<Scalar>& values) {
  return {is_complex<Scalar>, [&values](Offset i) {
            const Kokkos::complex<double> value(values[static_cast<std::size_t>(i)]);
            return std::complex<double>(value.real(), value.imag());
          }};
}

}  // namespace detail::io

namespace io {

/// Whether the file's first matrix or vector needs a complex scalar type.
bool is_complex_file(const Context& context, const std::string& path,
                     const ReadOptions& options = {});

/// How many matrices and vectors the file holds. Only a PETSc file can hold more than one.
std::size_t count_objects(const Context& context, const std::string& path,
                          const ReadOptions& options = {});

/// The file's first matrix, of any shape, with its rows shared evenly in whole blocks.
template <class Scalar = double, class Device = DefaultDevice>
DistCsrMatrix<Scalar, Device> read_matrix(const Context& context, const std::string& path,
                                          const ReadOptions& options = {}) {
  return detail::io::to_matrix<Scalar, Device>(context, path, options, nullptr);
}

/// The same with the given rows, such as another matrix's. If it is square they are its columns
/// too.
template <class Scalar = double, class Device = DefaultDevice>
DistCsrMatrix<Scalar, Device> read_matrix(const Layout& rows, const std::string& path,
                                          const ReadOptions& options = {}) {
  return detail::io::to_matrix<Scalar, Device>(rows.context(), path, options, &rows);
}

/// The file's first vector: a PETSc vector, or a matrix of one column or one row.
template <class Scalar = double, class Device = DefaultDevice>
DistVector<Scalar, Device> read_vector(const Layout& layout, const std::string& path,
                                       const ReadOptions& options = {}) {
  return layout.comm().collectively([&] {
    return detail::io::to_vector<Scalar, Device>(
        layout, detail::io::read_vector(layout, detail::io::request_for<Scalar>(path, options)));
  });
}

/// The vector that follows the matrix in a PETSc file, if there is one.
template <class Scalar = double, class Device = DefaultDevice>
std::optional<DistVector<Scalar, Device>> read_following_vector(const Layout& layout,
                                                                const std::string& path,
                                                                const ReadOptions& options = {}) {
  return layout.comm().collectively([&]() -> std::optional<DistVector<Scalar, Device>> {
    const auto values =
        detail::io::read_following_vector(layout, detail::io::request_for<Scalar>(path, options));
    if (!values) return std::nullopt;
    return detail::io::to_vector<Scalar, Device>(layout, *values);
  });
}

/// The columns of a matrix, or the successive vectors of a PETSc file.
template <class Scalar = double, class Device = DefaultDevice>
std::vector<DistVector<Scalar, Device>> read_vectors(const Layout& layout, const std::string& path,
                                                     const ReadOptions& options = {}) {
  return layout.comm().collectively([&] {
    const auto columns =
        detail::io::read_vectors(layout, detail::io::request_for<Scalar>(path, options));
    std::vector<DistVector<Scalar, Device>> vectors;
    vectors.reserve(columns.size());
    for (const auto& values : columns) {
      vectors.push_back(detail::io::to_vector<Scalar, Device>(layout, values));
    }
    return vectors;
  });
}

/// The matrix's block size if it or the options have one. Otherwise that which the number of points
/// in a file of coordinates implies, if the matrix bears it out, or else one.
template <class Scalar, class Device>
int block_size_for_coordinates(const DistCsrMatrix<Scalar, Device>& matrix, const std::string& path,
                               const ReadOptions& options = {}) {
  const auto& comm = matrix.context().comm();
  comm.require_equal({{"the block size", 1.0 * matrix.block_size()}});
  if (matrix.block_size() > 1 || options.block_size > 0) return matrix.block_size();
  return comm.collectively([&] {
    const auto [rows, columns] = detail::io::read_shape(
        matrix.context(), detail::io::request_for<Kokkos::complex<double>>(path, options));
    // A vector does not say how many of its numbers make a point.
    for (const int size : {3, 2, 6, 4, 5}) {
      for (const int dimensions : {3, 2}) {
        const bool fits = (columns == 1 || columns == dimensions) && dimensions <= size &&
                          rows * columns * size == matrix.row_layout().global_size() * dimensions;
        if (fits && detail::has_nodes_of(matrix, size)) return size;
      }
    }
    return 1;
  });
}

/// Sets the matrix's coordinates from a nodes x dimensions array, or from a vector interleaved by
/// node, and its block size to block_size_for_coordinates().
template <class Scalar, class Device>
void read_coordinates(DistCsrMatrix<Scalar, Device>& matrix, const std::string& path,
                      const ReadOptions& options = {}) {
  const int block_size = block_size_for_coordinates(matrix, path, options);
  matrix.context().comm().collectively([&] {
    const auto coordinates = detail::io::read_coordinates(
        matrix.row_layout().in_blocks(block_size),
        detail::io::request_for<Kokkos::complex<double>>(path, options));
    matrix.set_block_size(block_size);
    matrix.set_coordinates(coordinates.dimensions, coordinates.interleaved);
  });
}

/// Sets the matrix's discrete gradient, and the coordinates of that one's columns.
template <class Scalar, class Device>
void read_discrete_gradient(DistCsrMatrix<Scalar, Device>& matrix, const std::string& gradient_path,
                            const std::string& coordinates_path, const ReadOptions& options = {}) {
  const auto gradient = read_matrix<Scalar, Device>(matrix.row_layout(), gradient_path, options);
  matrix.context().comm().collectively([&] {
    const auto vertices = detail::io::read_coordinates(
        gradient.column_layout(),
        detail::io::request_for<Kokkos::complex<double>>(coordinates_path, options));
    matrix.set_discrete_gradient(gradient, vertices.dimensions, vertices.interleaved);
  });
}

/// Throws if `path` could not be written now. Changes no file.
void require_writable(const Context& context, const std::string& path);

/// Writes rank 0's text. After a failure, a file that was already there is unchanged.
void write_text(const Context& context, const std::string& path, std::string_view text);

/// Writes at full precision: Matrix Market if `path` ends in .mtx, else PETSc binary, and either
/// gzipped if .gz follows. After a failure, a file that was already there is unchanged.
/// The columns become a dense array, or one PETSc vector after another.
template <class Scalar, class Device>
void write(const std::string& path, const DistMultiVector<Scalar, Device>& vectors) {
  vectors.layout().comm().collectively([&] {
    std::vector<Scalar> values;
    detail::io::write_vectors(path, vectors.layout(), vectors.columns(), [&](int j) {
      values = vectors.column(j).to_host();
      return detail::io::to_write(values);
    });
  });
}

template <class Scalar, class Device>
void write(const std::string& path, const DistVector<Scalar, Device>& vector) {
  write(path, DistMultiVector<Scalar, Device>(std::vector{vector}));
}

/// The same for a matrix. A block size goes into NAME.info.
template <class Scalar, class Device>
void write(const std::string& path, const DistCsrMatrix<Scalar, Device>& matrix) {
  matrix.context().comm().collectively([&] {
    const auto rows = matrix.to_host();
    detail::io::write_matrix(
        path, {matrix.row_layout(), matrix.column_layout().global_size(), matrix.block_size(),
               rows.offsets, rows.columns, detail::io::to_write(rows.values)});
  });
}

}  // namespace io
}  // namespace cairn
