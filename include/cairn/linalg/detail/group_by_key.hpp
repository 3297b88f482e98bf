#pragma once

#include <algorithm>
#include <cairn/core/error.hpp>
#include <cairn/linalg/detail/transpose_graph.hpp>
#include <limits>
#include <vector>

namespace cairn::detail {

/// Throws unless a LocalIndex can number that many of `what`.
inline void require_local_count(Offset count, const char* what) {
  constexpr Offset limit = std::numeric_limits<LocalIndex>::max();
  if (count > limit) throw Error(text("a rank has ", count, ' ', what, "; the limit is ", limit));
}

/// A graph whose row k lists, in ascending order, the positions in `keys` that hold k. Negative
/// keys are left out.
template <class Device>
Graph group_by_key(const Executor<Device>& executor, const Array<LocalIndex>& keys,
                   LocalIndex key_count) {
  const auto count = static_cast<LocalIndex>(keys.size());
  const auto lengths = allocate_offsets(executor, count);
  const LocalIndex* key = keys.data();
  Offset* offsets = lengths.data();
  executor.for_each(
      "cairn::group::mark", count, CAIRN_LAMBDA(Offset e) { offsets[e] = key[e] >= 0 ? 1 : 0; });
  const Offset kept = executor.counts_to_offsets(offsets, count);
  Graph key_of{count, key_count, lengths, keys};
  if (kept < count) {
    key_of.columns = executor.template allocate<LocalIndex>("cairn::keys", kept);
    LocalIndex* packed = key_of.columns.data();
    executor.for_each(
        "cairn::group::pack", count, CAIRN_LAMBDA(Offset e) {
          if (key[e] >= 0) packed[offsets[e]] = key[e];
        });
  }
  return transpose_graph(executor, key_of);
}

/// The distinct item(e) among those e < count for which is_wanted(e), ascending and on the host.
template <class T, class Device, class IsWanted, class Item>
std::vector<T> distinct_where(const Executor<Device>& executor, Offset count,
                              const IsWanted& is_wanted, const Item& item) {
  const auto wanted = executor.template sum<Offset>(
      "cairn::distinct::count", count,
      CAIRN_LAMBDA(Offset e, Offset & total) { total += call(is_wanted, e) ? 1 : 0; });
  if (wanted == 0) return {};
  const auto list = executor.template allocate<T>("cairn::distinct", wanted);
  const auto counter = executor.template filled<LocalIndex>("cairn::distinct", 1, 0);
  T* items = list.data();
  LocalIndex* next = counter.data();
  executor.for_each(
      "cairn::distinct::list", count, CAIRN_LAMBDA(Offset e) {
        if (call(is_wanted, e)) items[Kokkos::atomic_fetch_add(next, 1)] = call(item, e);
      });
  auto result = executor.download(list);
  std::sort(result.begin(), result.end());
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

/// The first e < count for which is_wanted(e), or count.
template <class Device, class IsWanted>
Offset first_where(const Executor<Device>& executor, Offset count, const IsWanted& is_wanted) {
  return count - executor.template max<Offset>(
                     "cairn::first_where", count, CAIRN_LAMBDA(Offset e, Offset & from_end) {
                       if (call(is_wanted, e)) from_end = larger(from_end, count - e);
                     });
}

}  // namespace cairn::detail
