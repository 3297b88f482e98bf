#pragma once

#include <cairn/linalg/detail/split_matrix.hpp>
#include <cstring>

namespace cairn::detail {

/// A number that, all but certainly, changes with any of this rank's values.
template <class Device, class Scalar>
std::uint64_t checksum_of_values(const SplitMatrix<Scalar>& matrix) {
  const auto& executor = matrix.context().template executor<Device>();
  std::uint64_t checksum = 0;
  for (const Array<Scalar>& block : {matrix.owned.values, matrix.ghost.values}) {
    const Scalar* values = block.data();
    checksum += executor.template sum<std::uint64_t>(
        "cairn::checksum", block.size(), CAIRN_LAMBDA(Offset e, std::uint64_t & sum) {
          std::uint64_t words[divide_up(sizeof(Scalar), sizeof(std::uint64_t))] = {};
          memcpy(words, values + e, sizeof(Scalar));
          // Without the shift, changes to many exponents could cancel.
          for (const std::uint64_t word : words) sum += (word ^ word >> 32) * (2 * e + 1);
        });
  }
  return checksum;
}

}  // namespace cairn::detail
