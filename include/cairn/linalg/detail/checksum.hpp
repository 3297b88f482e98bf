#pragma once

#include <cairn/linalg/detail/split_matrix.hpp>
#include <cstring>

namespace cairn::detail {

template <class Scalar, class Device>
std::uint64_t checksum_of(const Executor<Device>& executor, const Array<Scalar>& array,
                          Offset first_place) {
  Ptr<const Scalar> values = array.ptr();
  return executor.template sum<std::uint64_t>(
      "cairn::checksum", array.size(), CAIRN_LAMBDA(Offset e, std::uint64_t & sum) {
        constexpr int count = (sizeof(Scalar) + 7) / 8;
        std::uint64_t words[count] = {};
        memcpy(words, &values[e], sizeof(Scalar));
        // Were it linear in the place or in the bits, changes in a regular pattern could cancel.
        auto bits = static_cast<std::uint64_t>(first_place + e) * 0x9e3779b97f4a7c15U;
        for (int w = 0; w < count; ++w) {
          bits = (bits ^ words[w] ^ words[w] >> 32) * 0xd6e8feb86659fd93U;
          bits ^= bits >> 32;
        }
        sum += bits;
      });
}

/// A number that, all but certainly, changes with any of this rank's values.
template <class Device, class Scalar>
std::uint64_t checksum_of_values(const SplitMatrix<Scalar>& matrix) {
  const auto& executor = matrix.context().template executor<Device>();
  return checksum_of(executor, matrix.owned.values, 0) +
         checksum_of(executor, matrix.ghost.values, matrix.owned.values.size());
}

}  // namespace cairn::detail
