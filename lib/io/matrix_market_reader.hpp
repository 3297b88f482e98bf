#pragma once

#include <exception>

#include "matrix_market_header.hpp"

namespace cairn::detail::io {

/// The text is cut into stripes of bytes, and a line belongs to the stripe in which it starts. In
/// each round every rank parses one stripe and sends the entries to their owners.
class MatrixMarketReader : public Reader {
 public:
  MatrixMarketReader(InputFile file, Request request)
      : file_(std::move(file)),
        request_(std::move(request)),
        header_(parse_matrix_market_header(file_)) {}

  std::optional<Header> header(std::size_t index) override {
    return index == 0 ? std::optional<Header>(header_) : std::nullopt;
  }

  void turn_row_into_column() override {
    if (header_.rows != 1 || header_.columns == 1) return;
    std::swap(header_.rows, header_.columns);
    is_turned_ = true;
  }

  FileRows read(std::size_t /*index*/, const Layout& layout) override {
    const Communicator& comm = layout.comm();
    const std::int64_t stripe_bytes =
        file_.is_gzipped()
            ? gzipped_stripe_bytes
            : std::max<std::int64_t>(file_.size() - header_.data_offset, 0) / comm.size() + 1;
    ScatteredEntries entries(layout, header_.symmetry, header_.is_complex);
    Tally done{header_.lines};
    for (std::int64_t round = 0; !done.saw_end; ++round) {
      const std::int64_t first =
          header_.data_offset + (round * comm.size() + comm.rank()) * stripe_bytes;
      entries.deliver(parse_round(comm, first, first + stripe_bytes, done));
    }
    if (done.entries < header_.entries) {
      throw Error(text(file_.path(), ":", done.lines, ": the file ends after ", done.entries,
                       " of the ", header_.entries, " entries that line ", header_.lines,
                       " announces"));
    }
    return entries.take_rows();
  }

 private:
  // The length of gzipped text is not known ahead. Every rank inflates all of it, so stripes need
  // only be long enough to outweigh the messages of a round.
  static constexpr std::int64_t gzipped_stripe_bytes = std::int64_t{1} << 20;
  // Entries are kept in pieces, so that none is moved as more come. A piece spans many huge pages.
  static constexpr Offset batch_entries = Offset{1} << 20;

  enum Triangles : int { neither = 0, lower = 1, upper = 2, both = lower | upper };

  /// What a part of the file held.
  struct Tally {
    std::int64_t lines = 0;
    Offset entries = 0;
    int triangles = neither;
    bool saw_end = false;

    Tally& operator+=(const Tally& next) {
      lines += next.lines;
      entries += next.entries;
      triangles |= next.triangles;
      saw_end = saw_end || next.saw_end;
      return *this;
    }
  };

  struct Stripe {
    Tally tally;
    std::vector<Batch> batches;
  };

  /// Collective. Parses this rank's stripe, and adds all ranks' stripes to `done`.
  std::vector<Batch> parse_round(const Communicator& comm, std::int64_t first, std::int64_t last,
                                 Tally& done) {
    Stripe stripe;
    std::exception_ptr failure;
    try {
      stripe = parse(first, last, done);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    const auto tallies = comm.all_gather(std::vector{stripe.tally});
    Tally before;
    for (int rank = 0; rank < comm.size(); ++rank) {
      if (rank == comm.rank()) before = done;
      done += tallies[static_cast<std::size_t>(rank)];
    }
    // Only now is it known what precedes the stripe, so a second pass finds the line at fault.
    if (failure || done.entries > header_.entries || done.triangles == both) {
      stripe = {};
      parse(first, last, before);
      if (failure) std::rethrow_exception(failure);
    }
    if (header_.is_dense) place_array_entries(before.entries, stripe.batches);
    return std::move(stripe.batches);
  }

  Stripe parse(std::int64_t first, std::int64_t last, const Tally& before) {
    // The first line, or the rest of it, belongs to the stripe before.
    TextScanner scanner(file_, first - 1, before.lines - 1);
    Stripe stripe{{0, 0, before.triangles}, {}};
    Tally& tally = stripe.tally;
    const Offset room = header_.entries - before.entries;
    tally.saw_end = !scanner.next_line();
    while (!tally.saw_end && scanner.offset() < last) {
      tally.saw_end = !scanner.next_line();
      if (tally.saw_end) break;
      ++tally.lines;
      if (!scanner.has_more()) continue;
      if (tally.entries >= room) {
        scanner.fail("there are more entries than the ", header_.entries, " that line ",
                     header_.lines, " announces");
      }
      if (tally.entries % batch_entries == 0) {
        const Offset capacity = std::min({batch_entries, room - tally.entries, last - first});
        auto& entries = stripe.batches.emplace_back().entries;
        entries.reserve(static_cast<std::size_t>(capacity));
        prefer_huge_pages(entries.data(), capacity * Offset{sizeof(Entry)});
      }
      parse_entry(scanner, stripe.batches.back(), tally.triangles);
      ++tally.entries;
    }
    return stripe;
  }

  void parse_entry(TextScanner& scanner, Batch& batch, int& triangles) const {
    Entry& entry = batch.entries.emplace_back();
    if (!header_.is_dense) {
      if (is_turned_) {
        parse_index(scanner, "a row index", 1);
        entry.row = parse_index(scanner, "a column index", header_.rows);
      } else {
        entry.row = parse_index(scanner, "a row index", header_.rows);
        if (header_.has_columns)
          entry.column = parse_index(scanner, "a column index", header_.columns);
      }
    }
    entry.real = header_.is_pattern ? 1 : parse_value(scanner, "a value");
    if (header_.is_complex) batch.imaginary.push_back(parse_value(scanner, "an imaginary part"));
    scanner.require_end();
    if (header_.symmetry.mirrors && entry.row != entry.column) {
      triangles |= entry.row > entry.column ? lower : upper;
      if (triangles == both) {
        scanner.fail("the banner names a symmetry, but there are entries on both sides of the ",
                     "diagonal; keep one triangle, or write 'general' in the banner");
      }
    }
  }

  static GlobalIndex parse_index(TextScanner& scanner, const char* what, GlobalIndex size) {
    const GlobalIndex index = scanner.integer(what);
    if (index < 1 || index > size)
      scanner.fail("expected ", what, " from 1 to ", size, " but found ", index);
    return index - 1;
  }

  double parse_value(TextScanner& scanner, const char* what) const {
    const double value = scanner.real(what);
    if (!fits(value, request_)) scanner.fail(misfit(value));
    return value;
  }

  /// Gives rows and columns to an array's values, which go column after column.
  void place_array_entries(Offset entries_before, std::vector<Batch>& batches) {
    Offset position = entries_before;
    for (Batch& batch : batches) {
      for (Entry& entry : batch.entries) {
        while (position - column_start_ >= header_.rows - header_.first_stored_row(column_)) {
          column_start_ += header_.rows - header_.first_stored_row(column_++);
        }
        entry.column = column_;
        entry.row = header_.first_stored_row(column_) + position++ - column_start_;
      }
    }
  }

  InputFile file_;
  Request request_;
  MatrixMarketHeader header_;
  bool is_turned_ = false;
  /// The column that an array has reached, and the position of its first value.
  GlobalIndex column_ = 0;
  Offset column_start_ = 0;
};

}  // namespace cairn::detail::io
