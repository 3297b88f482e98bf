#pragma once

// The suite's problems, and those of a folder of files.

#include <algorithm>
#include <cairn/io/io.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "../harness.hpp"
#include "case.hpp"
#include "published.hpp"

namespace cairn::bench {

template <class Table>
std::vector<ProblemSize> sizes_of(const Table& table) {
  std::vector<ProblemSize> sizes;
  sizes.reserve(table.size());
  for (const auto& row : table) sizes.push_back({row.name, row.n});
  return sizes;
}

/// The rows of NAME:N,..., or if that is empty the published table for this kind of machine.
inline std::vector<Case> suite_cases(const std::string& only) {
  const auto published =
      detail::is_gpu<DefaultDevice> ? sizes_of(gpu_figures) : sizes_of(cpu_figures);
  std::vector<Case> cases;
  for (const auto& size : only.empty() ? published : parse_sizes(only)) {
    cases.push_back({size.name, size.n, [size](const Context& context) {
                       return gallery::make(context, size.name, size.n);
                     }});
  }
  return cases;
}

/// A line of a file of tab-separated values, by the headings in the first line.
using IndexLine = std::map<std::string, std::string>;

inline std::vector<IndexLine> read_index(const std::string& path,
                                         const std::vector<std::string>& needed_headings) {
  std::ifstream file(path);
  std::string text;
  if (!std::getline(file, text)) throw Error("cannot read " + path);
  const auto headings = split(text, '\t');
  std::vector<IndexLine> lines;
  while (std::getline(file, text)) {
    const auto cells = split(text, '\t');
    if (cells.empty()) continue;
    IndexLine& line = lines.emplace_back();
    for (std::size_t i = 0; i < std::min(cells.size(), headings.size()); ++i) {
      line[headings[i]] = cells[i];
    }
    for (const auto& heading : needed_headings) {
      if (!line.contains(heading))
        throw Error(detail::text(path, ": ", cells[0], " has no ", heading));
    }
  }
  return lines;
}

/// Unset for a word such as "-" or "fails".
inline std::optional<int> count_in(const std::string& cell) {
  int count = 0;
  return std::istringstream(cell) >> count ? std::optional(count) : std::nullopt;
}

inline LinearSystem<> read_system(const Context& context, const std::string& folder,
                                  const IndexLine& line, bool gives_hints) {
  const auto path = [&](const char* heading) { return folder + "/" + line.at(heading); };
  io::ReadOptions reading;
  reading.block_size = gives_hints ? count_in(line.at("block_size")).value_or(1) : 1;
  auto matrix = io::read_matrix(context, path("file"), reading);
  if (gives_hints && line.at("coordinates") != "-") {
    io::read_coordinates(matrix, path("coordinates"));
  }
  if (gives_hints && line.at("near_null_space") != "-") {
    matrix.set_near_null_space(io::read_vectors(matrix.row_layout(), path("near_null_space")));
  }
  return with_known_solution(matrix);
}

/// The real matrices of folder/INDEX.tsv.
inline std::vector<Case> file_cases(const std::string& folder, bool gives_hints) {
  std::vector<Case> cases;
  for (const auto& line : read_index(
           folder + "/INDEX.tsv",
           {"file", "kind", "block_size", "near_null_space", "coordinates", "petsc_gamg_its"})) {
    if (line.at("kind") == "complex") continue;
    const std::string& file = line.at("file");
    cases.push_back(
        {file.substr(0, file.find('.')), std::nullopt,
         [=](const Context& context) { return read_system(context, folder, line, gives_hints); },
         count_in(line.at("petsc_gamg_its"))});
  }
  return cases;
}

/// The real systems of a folder, each as NAME.A and NAME.b, and for a solid NAME.xyz, or for
/// edge elements NAME.gradient and NAME.vertex_xyz.
inline std::vector<Case> system_cases(const Context& world, const std::string& folder,
                                      bool gives_hints) {
  std::set<std::filesystem::path> matrices;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() == ".A") matrices.insert(file);
  }
  std::vector<Case> cases;
  for (const auto& path : matrices) {
    if (io::is_complex_file(world, path)) continue;
    const auto make = [=](const Context& context) {
      const auto beside = [&](const char* ending) {
        return path.parent_path() / path.stem() += ending;
      };
      const auto has = [&](const char* hint) {
        return gives_hints && std::filesystem::exists(beside(hint));
      };
      io::ReadOptions reading;
      reading.block_size = has(".xyz") ? 3 : 1;
      auto matrix = io::read_matrix(context, path, reading);
      if (has(".xyz")) io::read_coordinates(matrix, beside(".xyz"));
      if (has(".gradient"))
        io::read_discrete_gradient(matrix, beside(".gradient"), beside(".vertex_xyz"));
      return LinearSystem<>{matrix, io::read_vector(matrix.row_layout(), beside(".b"))};
    };
    cases.push_back({.name = path.stem(), .n = std::nullopt, .make = make, .tunes_peers = true});
  }
  return cases;
}

/// The cases named in NAME,NAME,..., or all if that is empty.
inline std::vector<Case> select_cases(const std::vector<Case>& all, const std::string& only) {
  std::vector<Case> cases;
  for (const auto& name : split(only, ',')) {
    const auto found = std::ranges::find_if(all, [&](const Case& one) { return one.name == name; });
    if (found == all.end()) throw Error("-only: there is no problem '" + name + "'");
    cases.push_back(*found);
  }
  return only.empty() ? all : cases;
}

}  // namespace cairn::bench
