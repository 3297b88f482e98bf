#include <cairn/eigen/eigen_solver.hpp>

CAIRN_INSTANTIATE(cairn::EigenSolver, cairn::DefaultDevice)
