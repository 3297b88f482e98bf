#pragma once

#include <initializer_list>

#include "file_names.hpp"
#include "scattered_entries.hpp"
#include "text_scanner.hpp"

namespace cairn::detail::io {

/// A Matrix Market file's banner and size line.
struct MatrixMarketHeader : Header {
  /// False for the object "vector", whose lines name no column.
  bool has_columns = true;
  bool is_pattern = false;
  Symmetry symmetry;
  /// Where the entries start.
  std::int64_t data_offset = 0;
  std::int64_t lines = 0;

  /// The first row that an array stores of a column.
  GlobalIndex first_stored_row(GlobalIndex column) const {
    if (!symmetry.mirrors) return 0;
    return symmetry.real_sign < 0 ? column + 1 : column;
  }
};

/// The next word in lower case, which must be among `choices`.
inline std::string keyword(TextScanner& scanner, std::initializer_list<const char*> choices) {
  const std::string_view found = scanner.word();
  std::string word = lower_case(found);
  std::string listed;
  for (const char* choice : choices) {
    if (word == choice) return word;
    listed += text(listed.empty() ? "one of " : ", ", choice);
  }
  scanner.expected(listed.c_str(), found);
}

inline void parse_banner(TextScanner& scanner, MatrixMarketHeader& header) {
  std::string_view first;
  while (first.empty() && scanner.next_line()) first = scanner.word();
  if (const auto word = lower_case(first); word != "%%matrixmarket" && word != "%matrixmarket") {
    scanner.expected("a %%MatrixMarket banner in ASCII or UTF-8, or a PETSc matrix or vector,",
                     first);
  }
  header.has_columns = keyword(scanner, {"matrix", "vector"}) == "matrix";
  header.is_dense = keyword(scanner, {"coordinate", "array"}) == "array";
  const auto field =
      keyword(scanner, {"real", "complex", "integer", "pattern", "double", "unsigned-integer"});
  header.is_complex = field == "complex";
  header.is_pattern = field == "pattern";
  const auto symmetry = keyword(scanner, {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (symmetry == "symmetric") header.symmetry = {true, 1, 1};
  if (symmetry == "skew-symmetric") header.symmetry = {true, -1, -1};
  if (symmetry == "hermitian") header.symmetry = {true, 1, -1};
  scanner.require_end();
  if (header.is_dense && header.is_pattern) scanner.fail("an array cannot be a pattern");
}

inline void parse_sizes(TextScanner& scanner, std::int64_t most_bytes, MatrixMarketHeader& header) {
  do {
    if (!scanner.next_line()) scanner.fail("the file ends before the line with the sizes");
  } while (!scanner.has_more());
  header.rows = scanner.integer("the number of rows");
  if (header.has_columns) header.columns = scanner.integer("the number of columns");
  if (!header.is_dense) header.entries = scanner.integer("the number of entries");
  scanner.require_end();
  if (std::min({header.rows, header.columns, header.entries}) < 0)
    scanner.fail("a size is negative");
  if (header.symmetry.mirrors && header.rows != header.columns) {
    scanner.fail("a ", header.rows, " x ", header.columns, " matrix cannot have a symmetry");
  }

  // In double, since the product of two wrong sizes may overflow.
  auto entries = static_cast<double>(header.entries);
  if (header.is_dense) {
    const auto height = static_cast<double>(header.rows - header.first_stored_row(0));
    entries =
        height * (header.symmetry.mirrors ? (height + 1) / 2 : static_cast<double>(header.columns));
  }
  if (entries > static_cast<double>(most_bytes)) {
    scanner.fail("the file is too short for the ", entries, " entries that this line announces");
  }
  header.entries = static_cast<Offset>(entries);
}

inline MatrixMarketHeader parse_matrix_market_header(InputFile& file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr auto mark_bytes = static_cast<std::int64_t>(byte_order_mark.size());
  const auto start = file.view(0, InputFile::view_bytes);
  if (start.find('\n') == std::string_view::npos && start.find('\r') != std::string_view::npos) {
    throw Error(text(file.path(), ":1: lines must end in LF or CR LF, not in CR alone"));
  }
  TextScanner scanner(file, start.substr(0, mark_bytes) == byte_order_mark ? mark_bytes : 0, 0);
  MatrixMarketHeader header;
  parse_banner(scanner, header);
  parse_sizes(scanner, file.most_bytes(), header);
  header.place = scanner.place();
  header.data_offset = scanner.offset();
  header.lines = scanner.line();
  // As parsed and as sorted; or, with the images, as sorted and in the matrix.
  header.bytes_per_entry = header.symmetry.mirrors ? 2 * (16 + 12) : 24 + 16;
  return header;
}

}  // namespace cairn::detail::io
