#include <cairn/io/io.hpp>
#include <cairn/parallel/detail/host_memory.hpp>

#include "info_file.hpp"
#include "matrix_market_reader.hpp"
#include "petsc_reader.hpp"

namespace cairn::detail::io {
namespace {

// Rows and columns cost memory even when empty. These bound that cost by the size of the file, and
// leave room for any matrix that comes from a real problem.
constexpr GlobalIndex rows_without_entries = GlobalIndex{1} << 20;
constexpr GlobalIndex rows_per_entry = 64;
// Far above any near-null space. Each vector is held whole, however few entries the file gives.
constexpr std::size_t most_vectors = 256;

std::unique_ptr<Reader> open(const Communicator& comm, const Request& request) {
  InputFile file(request.path);
  if (comm.max(file.bytes_on_disk()) != file.bytes_on_disk()) {
    throw Error(text(request.path, ": the ranks see files of different sizes"));
  }
  if (file.view(0, 1).empty()) throw Error(text(request.path, ": the file is empty"));
  if (PetscReader::integer_bytes_of(file) > 0)
    return std::make_unique<PetscReader>(std::move(file), request);
  return std::make_unique<MatrixMarketReader>(std::move(file), request);
}

template <class... Parts>
[[noreturn]] void fail(const Header& header, const Parts&... parts) {
  throw Error(text(header.place, ": ", parts...));
}

std::string describe(const Header& header) {
  return header.columns == 1 ? text("a vector of length ", header.rows)
                             : text("a ", header.rows, " x ", header.columns, " matrix");
}

/// The checks before anything large is allocated. Each row will take `bytes_per_row` too.
void require_readable(const Header& header, const Layout& layout, const Request& request,
                      std::size_t bytes_per_row) {
  if (header.is_complex && !request.takes_complex) {
    fail(header, "the values are complex, and cannot be read into a real matrix or vector");
  }
  const double bytes =
      static_cast<double>(header.entries) * header.bytes_per_entry / layout.comm().size() +
      static_cast<double>(bytes_per_row) * layout.local_size();
  require_host_memory(layout.comm(), bytes, "reading " + request.path);
}

int block_size_for(const Header& header, const Request& request) {
  const bool is_given = request.options.block_size != 0;
  const int size = is_given ? request.options.block_size : InfoFile(request.path).block_size();
  if (size < 1) throw Error(text("block size ", size, " is not positive"));
  if (header.rows % size != 0) {
    fail(header, "block size ", size, is_given ? "" : " from " + InfoFile(request.path).path(),
         " does not divide the ", header.rows, " rows");
  }
  return size;
}

void drop_zeros(FileRows& rows) {
  Offset* offsets = rows.offsets.data();
  double* real = rows.values.real.data();
  double* imaginary = rows.values.imaginary.data();
  Offset kept = 0;
  for (Offset i = 1, e = 0; i < rows.offsets.size(); offsets[i++] = kept) {
    for (; e < offsets[i]; ++e) {
      if (real[e] == 0 && (imaginary == nullptr || imaginary[e] == 0)) continue;
      rows.columns.data()[kept] = rows.columns.data()[e];
      if (imaginary != nullptr) imaginary[kept] = imaginary[e];
      real[kept++] = real[e];
    }
  }
  rows.columns = rows.columns.slice(0, kept);
  rows.values = {rows.values.real.slice(0, kept),
                 rows.values.imaginary.slice(0, imaginary != nullptr ? kept : 0)};
}

/// Each column of an object, with zero where the file has no entry.
std::vector<Values> read_columns(Reader& reader, std::size_t index, const Layout& layout,
                                 const Request& request) {
  const Header header = reader.header(index).value();
  const auto count = static_cast<std::size_t>(header.columns);
  require_readable(header, layout, request, count * sizeof(double));
  const FileRows rows = reader.read(index, layout);
  std::vector<Values> columns(count);
  for (Values& column : columns)
    column = allocate_values(layout.context(), layout.local_size(), header.is_complex);
  const auto spread = [&](Array<double> Values::* part) {
    for (Values& column : columns) std::fill_n((column.*part).data(), layout.local_size(), 0.0);
    for (LocalIndex i = 0; i < layout.local_size(); ++i) {
      for (Offset e = rows.offsets.data()[i]; e < rows.offsets.data()[i + 1]; ++e) {
        double& sum = (columns[static_cast<std::size_t>(rows.columns.data()[e])].*part).data()[i];
        const double value = (rows.values.*part).data()[e];
        sum = sum == 0 ? value : sum + value;  // keeps the sign of a zero
      }
    }
  };
  spread(&Values::real);
  if (header.is_complex) spread(&Values::imaginary);
  return columns;
}

Values read_one_vector(Reader& reader, std::size_t index, const Layout& layout,
                       const Request& request) {
  const Header header = reader.header(index).value();
  if (header.rows != layout.global_size() || header.columns != 1) {
    fail(header, "expected a vector of length ", layout.global_size(), " but found ",
         describe(header));
  }
  return read_columns(reader, index, layout, request).front();
}

bool is_petsc_vector(const std::optional<Header>& header) {
  return header && header->is_petsc_vector;
}

}  // namespace

FileMatrix read_matrix(const Context& context, const Request& request, const Layout* given_rows) {
  const auto reader = open(context.comm(), request);
  const Header header = reader->header(0).value();
  if (std::max(header.rows, header.columns) >
      rows_without_entries + rows_per_entry * header.entries) {
    fail(header, describe(header), " with ", header.entries,
         " entries is refused as almost empty; the limit is ", rows_without_entries,
         " rows or columns and ", rows_per_entry, " more for each entry");
  }
  if (given_rows != nullptr && header.rows != given_rows->global_size())
    fail(header, "expected ", given_rows->global_size(), " rows but found ", describe(header));
  const int block_size = given_rows != nullptr ? 1 : block_size_for(header, request);
  const auto rows =
      given_rows != nullptr ? *given_rows : Layout::even(context, header.rows, block_size);
  const auto columns = header.columns == header.rows
                           ? rows
                           : Layout::even(context, header.columns,
                                          header.columns % block_size == 0 ? block_size : 1);
  require_readable(header, rows, request, 3 * sizeof(Offset));
  FileMatrix matrix{rows, columns, block_size, reader->read(0, rows)};
  context.comm().barrier();  // no rank builds its part if another has found a fault
  if (header.is_dense) drop_zeros(matrix.rows);
  return matrix;
}

Values read_vector(const Layout& layout, const Request& request) {
  const auto reader = open(layout.comm(), request);
  reader->turn_row_into_column();
  return read_one_vector(*reader, 0, layout, request);
}

std::optional<Values> read_following_vector(const Layout& layout, const Request& request) {
  const auto reader = open(layout.comm(), request);
  if (!is_petsc_vector(reader->header(1))) return std::nullopt;
  return read_one_vector(*reader, 1, layout, request);
}

std::vector<Values> read_vectors(const Layout& layout, const Request& request) {
  const auto reader = open(layout.comm(), request);
  if (layout.global_size() != 1) reader->turn_row_into_column();
  const Header header = reader->header(0).value();
  if (header.rows != layout.global_size() || header.columns == 0) {
    fail(header, "expected vectors of length ", layout.global_size(), " but found ",
         describe(header));
  }
  auto count = static_cast<std::size_t>(header.columns);
  while (header.is_petsc_vector && count <= most_vectors && is_petsc_vector(reader->header(count)))
    ++count;
  if (count > most_vectors) fail(header, "a file may hold at most ", most_vectors, " vectors");
  if (!header.is_petsc_vector) return read_columns(*reader, 0, layout, request);
  std::vector<Values> vectors(count);
  for (std::size_t i = 0; i < count; ++i) vectors[i] = read_one_vector(*reader, i, layout, request);
  return vectors;
}

std::array<GlobalIndex, 2> read_shape(const Context& context, const Request& request) {
  const auto reader = open(context.comm(), request);
  reader->turn_row_into_column();
  const Header header = reader->header(0).value();
  return {header.rows, header.columns};
}

Coordinates read_coordinates(const Layout& nodes, const Request& request) {
  const auto reader = open(nodes.comm(), request);
  reader->turn_row_into_column();
  const Header header = reader->header(0).value();
  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    const bool is_array = header.rows == nodes.global_size() && header.columns == dimensions;
    const bool is_vector = header.rows == nodes.global_size() * dimensions && header.columns == 1;
    if (!is_array && !is_vector) continue;
    const auto columns =
        read_columns(*reader, 0, is_array ? nodes : nodes.times(dimensions), request);
    const auto interleaved =
        allocate_values(nodes.context(), Offset{nodes.local_size()} * dimensions, false).real;
    for (Offset i = 0; i < interleaved.size(); ++i) {
      const Values& column = columns[static_cast<std::size_t>(i % header.columns)];
      interleaved.data()[i] = column.real.data()[i / header.columns];
      // A complex build of PETSc writes its coordinates as complex numbers.
      if (header.is_complex && column.imaginary.data()[i / header.columns] != 0) {
        fail(header, "coordinates cannot have imaginary parts");
      }
    }
    return {dimensions, interleaved};
  }
  fail(header, "expected 1, 2 or 3 coordinates for each of ", nodes.global_size(),
       " nodes (the rows over the block size) but found ", describe(header));
}

}  // namespace cairn::detail::io

std::size_t cairn::io::count_objects(const Context& context, const std::string& path,
                                     const ReadOptions& options) {
  return context.comm().collectively([&] {
    const auto reader = detail::io::open(
        context.comm(), detail::io::request_for<Kokkos::complex<double>>(path, options));
    std::size_t count = 0;
    while (reader->header(count)) ++count;
    return count;
  });
}

bool cairn::io::is_complex_file(const Context& context, const std::string& path,
                                const ReadOptions& options) {
  return context.comm().collectively([&] {
    const auto request = detail::io::request_for<Kokkos::complex<double>>(path, options);
    return detail::io::open(context.comm(), request)->header(0).value().is_complex;
  });
}
