#pragma once

// Every way to fill a vector or a matrix.

#include <cairn/linalg/coo_matrix.hpp>
#include <cairn/linalg/coo_vector.hpp>
#include <cairn/linalg/dirichlet_rows.hpp>
#include <cairn/linalg/from_crs_matrix.hpp>
#include <cairn/linalg/ghosted_vector.hpp>
#include <cairn/linalg/matrix_builder.hpp>
#include <cairn/linalg/vector_builder.hpp>
