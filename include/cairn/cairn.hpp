#pragma once

// Everything that a first program needs. Assembly is in linalg/assembly.hpp, files are in
// io/io.hpp, and model problems are in gallery/gallery.hpp.

#include <cairn/core/context.hpp>
#include <cairn/core/options.hpp>
#include <cairn/core/version.hpp>
#include <cairn/eigen/eigen_solver.hpp>
#include <cairn/gamg/gamg.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>
#include <cairn/linalg/dist_vector.hpp>
#include <cairn/linalg/function_operator.hpp>
#include <cairn/precond/registry.hpp>
#include <cairn/product/product.hpp>
#include <cairn/solver.hpp>
#include <cairn/solver/make_preconditioner.hpp>
