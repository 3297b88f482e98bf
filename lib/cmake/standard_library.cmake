# A compiler may know C++17 and still use a standard library that lacks parts of it.
function(require_standard_library)
  include(CheckCXXSourceCompiles)
  if(NOT CMAKE_CXX_STANDARD)
    set(CMAKE_CXX_STANDARD 17)
  endif()
  check_cxx_source_compiles("#include <charconv>
    #include <filesystem>
    int main(int, char** argv) {
      double value = 0;
      std::from_chars(argv[0], argv[0] + 1, value);
      std::to_chars(argv[0], argv[0] + 1, value);
      return std::filesystem::exists(argv[0]) ? 0 : 1;
    }" CAIRN_HAS_STANDARD_LIBRARY)
  if(NOT CAIRN_HAS_STANDARD_LIBRARY)
    unset(CAIRN_HAS_STANDARD_LIBRARY CACHE)
    message(FATAL_ERROR
      "The C++ standard library of ${CMAKE_CXX_COMPILER} is too old. Cairn needs <filesystem>, and "
      "std::from_chars and std::to_chars for double, which libstdc++ has from GCC 11 on. Use a "
      "newer GCC, or point your compiler at one, as with --gcc-toolchain.")
  endif()
endfunction()
require_standard_library()
