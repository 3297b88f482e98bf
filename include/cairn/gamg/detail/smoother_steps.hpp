#pragma once

#include <cairn/core/options.hpp>
#include <vector>

namespace cairn::detail {

/// The weights w of the smoothing steps x += w (b - A x), for a scaled A with no eigenvalue above
/// `top`. Chebyshev's are the inverse roots of its polynomial, which spares it a third vector.
std::vector<double> smoother_steps(const Options::Gamg& options, int count, double top);

}  // namespace cairn::detail
