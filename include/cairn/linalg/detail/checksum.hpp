#pragma once

#include <cairn/linalg/detail/split_matrix.hpp>
#include <cstring>

namespace cairn::detail {

template <class Scalar, class Device>
std::uint64_t checksum_of(const Executor<Device>& executor, const Array<Scalar>& array) {
  const Scalar* values = array.data();
  return executor.template sum<std::uint64_t>(
      "cairn::checksum", array.size(), CAIRN_LAMBDA(Offset e, std::uint64_t & sum) {
        constexpr int count = (sizeof(Scalar) + 7) / 8;
        std::uint64_t words[count] = {};
        memcpy(words, values + e, sizeof(Scalar));
        // Without the shift, changes to many exponents could cancel.
        for (int w = 0; w < count; ++w) sum += (words[w] ^ words[w] >> 32) * (2 * e + 1);
      });
}

/// A number that, all but certainly, changes with any of this rank's values.
template <class Device, class Scalar>
std::uint64_t checksum_of_values(const SplitMatrix<Scalar>& matrix) {
  const auto& executor = matrix.context().template executor<Device>();
  return checksum_of(executor, matrix.owned.values) + checksum_of(executor, matrix.ghost.values);
}

}  // namespace cairn::detail
