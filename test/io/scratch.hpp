#pragma once

#include <zlib.h>

#include <cairn/io/io.hpp>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <support/reference.hpp>
#include <support/world.hpp>

namespace cairn::test {

inline std::string content_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// A temporary folder that all ranks see. All calls but path() are collective.
class Scratch {
 public:
  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "cairn-test-XXXXXX";
    on_one_rank([&] {
      if (mkdtemp(name.data()) == nullptr) throw Error("cannot make " + name);
    });
    std::vector<char> shared(name.begin(), name.end());
    context.comm().broadcast(shared);
    folder_.assign(shared.begin(), shared.end());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    context.comm().barrier();
    std::error_code ignored;
    if (context.comm().rank() == 0) std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  template <class Work>
  void on_one_rank(const Work& work) const {
    context.comm().barrier();
    context.comm().collectively([&] {
      if (context.comm().rank() == 0) work();
    });
  }

  std::string file(const std::string& content, const std::string& name = "a") const {
    on_one_rank([&] {
      std::filesystem::remove(path(name));  // truncating makes some file systems flush
      std::ofstream(path(name), std::ios::binary) << content;
    });
    return path(name);
  }

  std::string gzipped(const std::string& content, const std::string& name = "z") const {
    on_one_rank([&] {
      gzFile out = gzopen(path(name).c_str(), "wb1");
      gzwrite(out, content.data(), static_cast<unsigned>(content.size()));
      gzclose(out);
    });
    return path(name);
  }

  Context context = world();

 private:
  std::string folder_;
};

/// The numbers as big-endian bytes.
template <class Number>
std::string big_endian(const std::vector<Number>& numbers) {
  std::string bytes;
  for (const Number number : numbers) {
    std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t> bits = 0;
    std::memcpy(&bits, &number, sizeof number);
    std::string each(sizeof number, 0);
    for (auto byte = each.rbegin(); byte != each.rend(); ++byte, bits /= 256) {
      *byte = static_cast<char>(bits % 256);
    }
    bytes += each;
  }
  return bytes;
}

inline constexpr int petsc_matrix = 1211216;
inline constexpr int petsc_vector = 1211214;

/// [1 0 2; 0 0 0; 0 3 4] in PETSc's format.
template <class Integer = std::int32_t, class Value = double>
std::string small_petsc_matrix() {
  return big_endian<Integer>({petsc_matrix, 3, 3, 4, 2, 0, 2, 0, 2, 1, 2}) +
         big_endian<Value>({1, 2, 3, 4});
}

inline std::string petsc_vector_of(const std::vector<double>& values) {
  return big_endian<int>({petsc_vector, static_cast<int>(values.size())}) + big_endian(values);
}

inline std::string matrix_market(const std::string& rest) {
  return "%%MatrixMarket matrix " + rest;
}

}  // namespace cairn::test
