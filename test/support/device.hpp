#pragma once

#include <Kokkos_Core.hpp>
#include <vector>

namespace cairn::test {

template <class T>
Kokkos::View<T*> on_device(const std::vector<T>& values) {
  Kokkos::View<T*> view("test::values", values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

}  // namespace cairn::test
