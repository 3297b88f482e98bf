#pragma once

#include <cairn/cairn.hpp>
#include <cairn/gallery/gallery.hpp>
#include <cairn/io/io.hpp>

#include "request.hpp"

// Reads the matrices and vectors that a Request names.

template <class Scalar>
cairn::DistCsrMatrix<Scalar> read_square_matrix(const cairn::Context& context,
                                                const Request& request) {
  auto matrix = cairn::io::read_matrix<Scalar>(context, request.matrix_file, request.reading);
  const auto rows = matrix.row_layout().global_size();
  const auto columns = matrix.column_layout().global_size();
  if (rows != columns) {
    throw cairn::Error(request.matrix_file + ": the matrix is " + std::to_string(rows) + " x " +
                       std::to_string(columns) + ", not square");
  }
  if (request.coordinates_file.empty() || context.comm().size() == 1) return matrix;
  // Each rank must own whole nodes.
  auto reading = request.reading;
  reading.block_size =
      cairn::io::block_size_for_coordinates(matrix, request.coordinates_file, reading);
  if (reading.block_size == matrix.block_size()) return matrix;
  return cairn::io::read_matrix<Scalar>(context, request.matrix_file, reading);
}

template <class Scalar>
struct Inputs {
  cairn::DistCsrMatrix<Scalar> matrix;
  /// Unset for an eigenproblem.
  std::optional<cairn::DistMultiVector<Scalar>> rhs = {};
  std::optional<cairn::DistCsrMatrix<Scalar>> mass = {};
};

template <class Scalar>
Inputs<Scalar> read_system(const cairn::Context& context, const Request& request) {
  Inputs<Scalar> inputs{read_square_matrix<Scalar>(context, request)};
  const auto& layout = inputs.matrix.row_layout();
  std::size_t used = 1;
  if (request.rhs_file.empty() && !request.is_eigenproblem) {
    auto rhs =
        cairn::io::read_following_vector<Scalar>(layout, request.matrix_file, request.reading);
    if (rhs) ++used;
    if (!rhs)
      inputs.matrix.apply(cairn::gallery::suite_vector<Scalar>(layout), rhs.emplace(layout));
    inputs.rhs.emplace(std::vector{*rhs});
  }
  const std::size_t held = cairn::io::count_objects(context, request.matrix_file, request.reading);
  if (held > used) {
    context.output() << "Note: " << request.matrix_file << " holds " << held
                     << " matrices and vectors, of which "
                     << (used == 1 ? "the first is" : "the first two are") << " used\n";
  }
  return inputs;
}

template <class Scalar>
Inputs<Scalar> make_model(const cairn::Context& context, const Request& request) {
  auto [matrix, rhs] = cairn::gallery::make<Scalar>(context, request.problem, *request.n);
  if (request.reading.block_size > 0) matrix.set_block_size(request.reading.block_size);
  Inputs<Scalar> inputs{matrix};
  if (!request.is_eigenproblem) inputs.rhs.emplace(std::vector{rhs});
  return inputs;
}

template <class Scalar>
Inputs<Scalar> load_inputs(const cairn::Context& context, const Request& request) {
  if (const auto& file = request.coordinates_file; !file.empty()) {
    if (const std::size_t count = cairn::io::count_objects(context, file, request.reading);
        count > 1) {
      throw cairn::Error(file + ": the file holds " + std::to_string(count) +
                         " vectors or matrices, and only one can be used");
    }
  }
  auto inputs = request.problem.empty() ? read_system<Scalar>(context, request)
                                        : make_model<Scalar>(context, request);
  auto& matrix = inputs.matrix;
  const auto read_vectors = [&](const std::string& file) {
    return cairn::io::read_vectors<Scalar>(matrix.row_layout(), file, request.reading);
  };
  if (!request.rhs_file.empty()) inputs.rhs.emplace(read_vectors(request.rhs_file));
  if (!request.coordinates_file.empty())
    cairn::io::read_coordinates(matrix, request.coordinates_file, request.reading);
  if (!request.near_null_space_file.empty())
    matrix.set_near_null_space(read_vectors(request.near_null_space_file));
  if (!request.gradient_file.empty())
    cairn::io::read_discrete_gradient(matrix, request.gradient_file, request.vertices_file,
                                      request.reading);
  if (!request.mass_file.empty())
    inputs.mass =
        cairn::io::read_matrix<Scalar>(matrix.row_layout(), request.mass_file, request.reading);
  return inputs;
}
