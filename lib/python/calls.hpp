#pragma once

// How Python calls cairn.h: without the GIL, one thread at a time, and with exceptions.

#include <cairn/cairn.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <functional>
#include <map>
#include <mutex>
#include <stdexcept>

namespace cairn::python {

namespace nb = nanobind;

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Kokkos and MPI serve one thread at a time.
inline std::recursive_mutex library_lock;

/// A monitor takes the GIL while its thread holds the lock, so the GIL must go first.
template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  const std::scoped_lock lock(library_lock);
  return work();
}

inline void check(cairn_status status) {
  if (status == CAIRN_SUCCESS || status == CAIRN_NOT_CONVERGED) return;
  if (status != CAIRN_OUT_OF_MEMORY) throw Error(cairn_message());
  PyErr_SetString(PyExc_MemoryError, cairn_message());
  throw nb::python_error();
}

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  check(without_gil([&] { return function(arguments...); }));
}

using Input = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig>;
using Output = nb::ndarray<nb::ndim<1>, nb::c_contig>;

template <class Array>
cairn_array described(const Array& array) {
  constexpr nb::dlpack::dtype complex{static_cast<uint8_t>(nb::dlpack::dtype_code::Complex), 128,
                                      1};
  const auto dtype = array.dtype();
  const int type = dtype == nb::dtype<int32_t>()   ? CAIRN_INT32
                   : dtype == nb::dtype<int64_t>() ? CAIRN_INT64
                   : dtype == nb::dtype<float>()   ? CAIRN_FLOAT
                   : dtype == nb::dtype<double>()  ? CAIRN_DOUBLE
                   : dtype == complex              ? CAIRN_COMPLEX
                                                   : 0;
  const bool is_on_host = array.device_type() == nb::device::cpu::value ||
                          array.device_type() == nb::device::cuda_host::value ||
                          array.device_type() == nb::device::rocm_host::value;
  return {array.data(), static_cast<int64_t>(array.size()), type,
          is_on_host ? CAIRN_HOST : CAIRN_DEVICE};
}

/// Python may keep objects past the end of MPI. This says how to destroy the handle of each.
inline std::map<const void*, std::function<void()>> open_handles;

template <class Handle, cairn_status (*Destroy)(Handle**)>
struct Owner {
  /// Calls make(arguments..., &handle).
  template <class Make, class... Arguments>
  explicit Owner(Make make, Arguments... arguments) {
    call([&] {
      const cairn_status status = make(arguments..., &handle);
      if (status == CAIRN_SUCCESS) open_handles[this] = [this] { Destroy(&handle); };
      return status;
    });
  }
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    without_gil([&] { open_handles.extract(this).mapped()(); });
  }

  Handle* handle = nullptr;
};

}  // namespace cairn::python
