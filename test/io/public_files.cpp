// Files that other programs wrote. They lie in ../shared, outside the project, so
// scripts/shared_files.sh runs these tests where it is present.

#include <cairn/gallery/gallery.hpp>
#include <io/scratch.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

using Record = std::map<std::string, std::string>;

std::vector<std::string> split_at_tabs(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, '\t');) fields.push_back(field);
  return fields;
}

/// The rows of the folder's INDEX.tsv, by column name.
std::vector<Record> index_of(const std::string& folder) {
  std::ifstream file(folder + "INDEX.tsv");
  std::string line;
  REQUIRE(std::getline(file, line));
  const auto names = split_at_tabs(line);
  std::vector<Record> records;
  while (std::getline(file, line)) {
    const auto fields = split_at_tabs(line);
    Record& record = records.emplace_back();
    for (std::size_t i = 0; i < fields.size(); ++i) record[names.at(i)] = fields[i];
  }
  return records;
}

TEST_CASE("Public sample files read to their published values", "[.][shared]") {
  const std::string folder = "../shared/formats/";
  const Context context = world();
  for (const Record& record : index_of(folder)) {
    const std::string& name = record.at("file");
    INFO(name);
    io::ReadOptions options;
    options.complex64 =
        name.find("complex") != std::string::npos && name.find("float32") != std::string::npos;
    const auto whole = gather(io::read_matrix<Complex>(context, folder + name, options));
    double squares = 0;
    Complex weighted = 0;
    whole.for_each([&](GlobalIndex i, GlobalIndex j, Complex value) {
      squares += detail::squared(value);
      weighted += static_cast<double>(i + 1) * (2 * static_cast<double>(j) + 1.5) * value;
    });
    CHECK(whole.size() == std::stoll(record.at("rows")));
    CHECK(whole.columns == std::stoll(record.at("columns")));
    CHECK(difference<double>({std::sqrt(squares)}, {std::stod(record.at("frobenius"))}) < 1e-11);
    const Complex expected(std::stod(record.at("weighted_sum_re")),
                           std::stod(record.at("weighted_sum_im")));
    CHECK(difference<Complex>({weighted}, {expected}) < 1e-11);
  }
}

TEST_CASE("Public application matrices read to their published sizes", "[.][shared]") {
  const std::string folder = "../shared/matrices/";
  const Context context = world();
  for (const Record& record : index_of(folder)) {
    const std::string path = folder + record.at("file");
    INFO(path);
    CHECK(io::is_complex_file(context, path) == (record.at("kind") == "complex"));
    auto matrix = io::read_matrix<Complex>(context, path, {std::stoi(record.at("block_size"))});
    CHECK(matrix.row_layout().global_size() == std::stoll(record.at("rows")));
    CHECK(matrix.global_entries() == std::stoll(record.at("nnz")));
    if (record.at("near_null_space") != "-") {
      CHECK(io::read_vectors(matrix.row_layout(), folder + record.at("near_null_space")).size() ==
            6);
    }
    if (record.at("coordinates") != "-") {
      io::read_coordinates(matrix, folder + record.at("coordinates"));
      CHECK(matrix.dimensions() == 3);
    }
  }
}

template <class Scalar>
void check_solves(const std::string& folder, const Record& record) {
  auto matrix = io::read_matrix<Scalar>(world(), folder + record.at("file"),
                                        {std::stoi(record.at("block_size"))});
  if (record.at("near_null_space") != "-") {
    matrix.set_near_null_space(
        io::read_vectors<Scalar>(matrix.row_layout(), folder + record.at("near_null_space")));
  }
  const auto whole = gather(matrix);
  const auto solved = solve(Solver(matrix), whole,
                            whole * gather(gallery::suite_vector<Scalar>(matrix.row_layout())));
  CAPTURE(record.at("file"), solved.report);
  CHECK(solved.is_solved());
  const std::string& peer = record.at("petsc_gamg_its");
  if (peer != "fails" && peer != "-") CHECK(solved.iterations <= 2 * std::stoi(peer) + 5);
}

TEST_CASE("Public application matrices solve with no options", "[.][shared]") {
  const std::string folder = "../shared/matrices/";
  for (const Record& record : index_of(folder)) {
    if (record.at("kind") == "complex") {
#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
      check_solves<Complex>(folder, record);
#endif
    } else {
      check_solves<double>(folder, record);
    }
  }
}

}  // namespace
}  // namespace cairn::test
