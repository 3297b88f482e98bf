#include <cairn/composite/detail/field_choice.hpp>

namespace cairn::detail {

namespace {

constexpr int most_fields = Options::FieldSplit::most_fields;

FieldChoice by_components(std::size_t rows, const std::vector<int>& field_of_component) {
  FieldChoice choice{std::vector<int>(rows),
                     std::vector<int>(std::ranges::max(field_of_component) + 1)};
  for (std::size_t i = 0; i < rows; ++i)
    choice.of_row[i] = field_of_component[i % field_of_component.size()];
  for (const int field : field_of_component) ++choice.at_node[field];
  return choice;
}

// Empty if no field has a list.
std::vector<int> listed_components(int block_size, const Options::FieldSplit& options) {
  if (std::ranges::none_of(options.components, [](const auto& list) { return list.has_value(); }))
    return {};
  std::vector<int> fields(block_size, -1);
  for (int field = 0; field < most_fields; ++field) {
    for (const double component : options.components[field].value_or(std::vector<double>{})) {
      const bool exists =
          component >= 0 && component < block_size && component == std::floor(component);
      if (!exists || std::exchange(fields[static_cast<std::size_t>(component)], field) >= 0) {
        throw Error(text(
            "-pc_fieldsplit_", field, "_fields names the unknown ", component,
            exists ? ", which a field has already" : text(", but the block size is ", block_size)));
      }
    }
  }
  if (const auto left = std::ranges::find(fields, -1); left != fields.end())
    throw Error(
        text("no -pc_fieldsplit_N_fields names the unknown ", left - fields.begin(), " of a node"));
  return fields;
}

FieldChoice by_rows(const Layout& layout, const std::vector<int>& field_of_row) {
  if (std::ssize(field_of_row) != layout.local_size()) {
    throw Error(text("rank ", layout.comm().rank(), " owns ", layout.local_size(),
                     " rows, but Options::fieldsplit.field_of_row has ", field_of_row.size()));
  }
  std::int64_t last = 0;
  for (const int field : field_of_row) {
    if (field < 0 || field >= most_fields)
      throw Error(text("fields are numbered from 0 to ", most_fields - 1, ", not ", field));
    last = std::max<std::int64_t>(last, field);
  }
  return {field_of_row, std::vector<int>(layout.comm().max(last) + 1)};
}

}  // namespace

std::optional<FieldChoice> named_fields(const Layout& layout, int matrix_block_size,
                                        const Options::FieldSplit& options) {
  if (layout.comm().any(!options.field_of_row.empty()))
    return by_rows(layout, options.field_of_row);
  if (layout.comm().any(!options.pressure_rows.empty())) {
    FieldChoice choice{std::vector<int>(layout.local_size()), {0, 0}};
    for (const GlobalIndex row : options.pressure_rows) {
      if (!layout.owns(row))
        throw Error(text("rank ", layout.comm().rank(), " does not own the pressure row ", row));
      choice.of_row[row - layout.begin()] = 1;
    }
    return choice;
  }
  const int block_size = options.block_size.value_or(matrix_block_size);
  layout.in_blocks(block_size);
  std::vector<int> fields = listed_components(block_size, options);
  if (fields.empty()) {
    if (block_size == 1 || (options.type == SplitType::schur && options.block_size != 2))
      return std::nullopt;
    if (block_size > most_fields)
      throw Error(text("a split has at most ", most_fields, " fields, not ", block_size,
                       "; join some with -pc_fieldsplit_N_fields"));
    for (int component = 0; component < block_size; ++component) fields.push_back(component);
  }
  return by_components(layout.local_size(), fields);
}

FieldChoice saddle_point_fields(const Communicator& comm, int block_size,
                                std::vector<int> is_pressure) {
  std::vector<double> votes(block_size);
  for (std::size_t i = 0; i < is_pressure.size(); ++i)
    votes[i % block_size] += 2 * is_pressure[i] - 1;
  if (block_size > 1) comm.sum_each(votes.data(), block_size);
  // Multipliers of contact or ties are whole nodes.
  if (block_size == 1 || std::ranges::max(votes) <= 0) return {std::move(is_pressure), {0, 0}};
  std::vector<int> fields(block_size);
  std::ranges::transform(votes, fields.begin(), [](double vote) { return vote > 0 ? 1 : 0; });
  return by_components(is_pressure.size(), fields);
}

}  // namespace cairn::detail
