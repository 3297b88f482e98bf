#include <algorithm>
#include <array>
#include <cairn/io/detail/files.hpp>
#include <cairn/io/detail/output_file.hpp>
#include <cairn/io/io.hpp>
#include <charconv>

#include "info_file.hpp"
#include "petsc_format.hpp"

namespace cairn::detail::io {
namespace {

/// A file that rank 0 writes, from pieces that the ranks send in turn. All calls are collective.
class SharedOutput {
 public:
  SharedOutput(const Communicator& comm, const std::string& path) : comm_(comm) {
    if (comm.rank() == 0) file_.emplace(path);
  }

  /// True on rank 0 alone, and not for a device or a pipe.
  bool holds_regular_file() const { return file_ && file_->is_regular(); }

  void write_once(std::string_view bytes) {
    if (file_) file_->write(bytes);
  }

  /// Writes all ranks' items in rank order. append(i, bytes) spells out this rank's item i.
  template <class Append>
  void write_items(Offset count, const Append& append) {
    const auto counts = comm_.all_gather(count);
    std::string piece;
    for (int rank = 0; rank < comm_.size(); ++rank) {
      for (Offset first = 0; first < counts[static_cast<std::size_t>(rank)]; first += piece_items) {
        piece.clear();
        if (rank == comm_.rank()) {
          for (Offset i = first; i < std::min(first + piece_items, count); ++i) append(i, piece);
        }
        if (rank == 0) {
          write_once(piece);
        } else {
          auto mail = comm_.exchange(Communicator::Mail<char>{{0, {piece.begin(), piece.end()}}});
          write_once({mail[rank].data(), mail[rank].size()});
        }
      }
    }
  }

  void commit() {
    comm_.barrier();  // throws if any rank has failed
    if (file_) file_->commit();
  }

 private:
  // A few megabytes: little to hold, and much beside the cost of a message.
  static constexpr Offset piece_items = Offset{1} << 16;

  const Communicator& comm_;
  std::optional<OutputFile> file_;
};

bool names_matrix_market(const std::string& path) { return has_ending(without_gz(path), ".mtx"); }

std::string banner(const char* format, const ValuesToWrite& values) {
  return text("%%MatrixMarket matrix ", format, values.is_complex ? " complex" : " real",
              " general\n");
}

/// The shortest spelling that reads back as the same number.
template <class Number>
void append_text(Number number, char separator, std::string& line) {
  std::array<char, 32> digits;
  line.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
  line += separator;
}

void append_text_value(const ValuesToWrite& values, Offset i, std::string& line) {
  const auto value = values.at(i);
  if (values.is_complex) append_text(value.real(), ' ', line);
  append_text(values.is_complex ? value.imag() : value.real(), '\n', line);
}

void write_text_matrix(SharedOutput& output, const MatrixToWrite& matrix, Offset entries) {
  output.write_once(text(banner("coordinate", matrix.values), matrix.row_layout.global_size(), " ",
                         matrix.column_count, " ", entries, "\n"));
  std::size_t rows_begun = 0;
  output.write_items(matrix.offsets.back(), [&](Offset e, std::string& line) {
    while (matrix.offsets[rows_begun] <= e) ++rows_begun;
    append_text(matrix.row_layout.begin() + static_cast<GlobalIndex>(rows_begun), ' ', line);
    append_text(matrix.columns[static_cast<std::size_t>(e)] + 1, ' ', line);
    append_text_value(matrix.values, e, line);
  });
}

/// Writes a PETSc header, and returns the function that encodes integers at its width: 4 bytes, as
/// a default build of PETSc expects, unless a size needs more.
auto write_binary_header(SharedOutput& output, std::initializer_list<std::int64_t> header) {
  const bool is_wide = std::max(header) >= petsc::uncounted_marker;
  const auto encode = [is_wide](std::int64_t number, std::string& bytes) {
    if (is_wide) {
      petsc::encode(number, bytes);
    } else {
      petsc::encode(static_cast<std::int32_t>(number), bytes);
    }
  };
  std::string bytes;
  for (const std::int64_t number : header) encode(number, bytes);
  output.write_once(bytes);
  return encode;
}

void write_binary_values(SharedOutput& output, Offset count, const ValuesToWrite& values) {
  output.write_items(count, [&](Offset i, std::string& bytes) {
    const auto value = values.at(i);
    petsc::encode(value.real(), bytes);
    if (values.is_complex) petsc::encode(value.imag(), bytes);
  });
}

void write_binary_matrix(SharedOutput& output, const MatrixToWrite& matrix, Offset entries) {
  const auto encode = write_binary_header(
      output, {petsc::matrix_class, matrix.row_layout.global_size(), matrix.column_count, entries});
  const Offset* offsets = matrix.offsets.data();
  const GlobalIndex* columns = matrix.columns.data();
  output.write_items(matrix.row_layout.local_size(), [&](Offset i, std::string& bytes) {
    encode(offsets[i + 1] - offsets[i], bytes);
  });
  output.write_items(matrix.offsets.back(),
                     [&](Offset e, std::string& bytes) { encode(columns[e], bytes); });
  write_binary_values(output, matrix.offsets.back(), matrix.values);
}

}  // namespace

void write_vectors(const std::string& path, const Layout& layout, int count,
                   const std::function<ValuesToWrite(int)>& column) {
  SharedOutput output(layout.comm(), path);
  for (int j = 0; j < count; ++j) {
    const ValuesToWrite values = column(j);
    if (names_matrix_market(path)) {
      if (j == 0)
        output.write_once(text(banner("array", values), layout.global_size(), " ", count, "\n"));
      output.write_items(layout.local_size(),
                         [&](Offset i, std::string& line) { append_text_value(values, i, line); });
    } else {
      write_binary_header(output, {petsc::vector_class, layout.global_size()});
      write_binary_values(output, layout.local_size(), values);
    }
  }
  output.commit();
}

void write_matrix(const std::string& path, const MatrixToWrite& matrix) {
  const Communicator& comm = matrix.row_layout.comm();
  SharedOutput output(comm, path);
  // An old NAME.info would give the new matrix the old block size.
  std::optional<OutputFile> info;
  if (output.holds_regular_file()) {
    const InfoFile old(path);
    if (matrix.block_size > 1 || old.exists())
      info.emplace(old.new_path()).write(old.with_block_size(matrix.block_size));
  }
  const Offset entries = comm.sum(matrix.offsets.back());
  if (names_matrix_market(path)) {
    write_text_matrix(output, matrix, entries);
  } else {
    write_binary_matrix(output, matrix, entries);
  }
  output.commit();
  if (info) info->commit();
}

}  // namespace cairn::detail::io

void cairn::io::require_writable(const Context& context, const std::string& path) {
  context.comm().collectively([&] {
    // Opening a pipe would wait for its reader, and closing it would end that reader's input.
    std::error_code ignored;
    if (context.comm().rank() == 0 && !std::filesystem::is_fifo(path, ignored))
      const detail::io::OutputFile uncommitted(path);
  });
}

void cairn::io::write_text(const Context& context, const std::string& path, std::string_view text) {
  context.comm().collectively([&] {
    detail::io::SharedOutput output(context.comm(), path);
    output.write_once(text);
    output.commit();
  });
}
