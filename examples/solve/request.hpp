#pragma once

#include <cairn/core/options.hpp>
#include <cairn/io/read_options.hpp>
#include <optional>
#include <string>

/// What cairn-solve was asked to do.
struct Request {
  std::string matrix_file;
  std::string rhs_file;
  std::string mass_file;
  bool is_eigenproblem = false;
  std::string coordinates_file;
  std::string near_null_space_file;
  std::string gradient_file;
  std::string vertices_file;
  cairn::io::ReadOptions reading;
  std::string problem;
  std::optional<int> n;

  std::string solution_file;
  std::string json_file;
  int repeat = 1;
  cairn::Options options;

  /// If not empty, the text to print in place of solving.
  std::string help;
};

/// Throws cairn::Error if the command line is wrong, or if an output would replace an input.
Request read_request(int argc, const char* const* argv);
