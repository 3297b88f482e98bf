#pragma once

// An operation that only moves a scalar matrix's values is repeated quickly by a map. The map is
// what the operation makes of numbered() values.

#include <cairn/core/scalar.hpp>
#include <cairn/sparse/detail/csr.hpp>

namespace cairn::detail {

/// An entry's place, counted from one. Zero stands for an entry that is not stored.
using EntryNumber = std::uint32_t;
using EntryMap = Array<EntryNumber>;

template <class Scalar>
bool can_be_numbered(const Csr<Scalar>& matrix) {
  return matrix.shape.size() == 1 && matrix.entries() < std::numeric_limits<EntryNumber>::max();
}

template <class Device>
Csr<EntryNumber> numbered(const Executor<Device>& executor, const Graph& graph) {
  const Offset entries = graph.entries();
  return {
      graph,
      {},
      executor.template sequence<EntryNumber>("cairn::entry_map", entries + 1).slice(1, entries)};
}

template <class Scalar, class Device>
void follow_map(const Executor<Device>& executor, const EntryMap& map, const Csr<Scalar>& from,
                bool conjugates, const Csr<Scalar>& to) {
  Ptr<const EntryNumber> number = map.ptr();
  Ptr<const Scalar> source = from.values.ptr();
  Ptr<Scalar> target = to.values.ptr();
  executor.for_each(
      "cairn::follow_map", map.size(), CAIRN_LAMBDA(Offset e) {
        const Scalar value = number[e] > 0 ? source[number[e] - 1] : Scalar{};
        target[e] = conjugates ? conjugate(value) : value;
      });
}

}  // namespace cairn::detail
