#pragma once

#include <Kokkos_Core.hpp>
#include <set>
#include <string>

namespace cairn::test {

/// The labels of the kernels that `work` launches on this rank.
template <class Work>
std::multiset<std::string> kernels_of(const Work& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::multiset<std::string> labels;
  labels.clear();
  const auto before = tools::get_callbacks();
  const auto note = [](const char* label, std::uint32_t, std::uint64_t*) { labels.insert(label); };
  tools::set_begin_parallel_for_callback(note);
  tools::set_begin_parallel_reduce_callback(note);
  work();
  tools::set_callbacks(before);
  return labels;
}

}  // namespace cairn::test
