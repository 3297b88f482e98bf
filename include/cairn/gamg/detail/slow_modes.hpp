#pragma once

#include <cairn/gamg/detail/hidden_nodes.hpp>
#include <cairn/krylov/detail/panel_cg.hpp>
#include <cairn/linalg/detail/panel_algebra.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>

namespace cairn::detail {

/// Finds modes for a solid that came with no coordinates, as adaptive smoothed aggregation does.
/// A cycle that knows only translations leaves errors that bend and twist. On each aggregate those
/// are rotations, so they can stand in for the true ones. All calls are collective.
template <class Scalar, class Device>
class SlowModes {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Row = Pack<Scalar>;

  /// `matrix` is Hermitian, and `cycle` is its preconditioner.
  SlowModes(const DistCsrMatrix<Scalar, Device>& matrix, PanelPreconditioner<Scalar, Device> cycle)
      : matrix_(matrix), a_(matrix.panel_map()), m_(std::move(cycle)) {
    matrix.get_diagonal(diagonal_);
  }

  /// The constants of the components and as many slow errors, or nothing if no error is slow.
  std::vector<Vector> run() {
    const auto nodes = matrix_.block_size() > 1
                           ? std::nullopt
                           : NodeFinder<Scalar, Device>(matrix_.split()).run(1);
    const int size = nodes ? nodes->size : matrix_.block_size();
    start();
    double quotient = reduce_errors();
    for (int round = 1; round < most_adaptation_rounds; ++round) {
      const double before = std::exchange(quotient, reduce_errors());
      if (!(quotient < hidden_mode_share * before)) break;
    }
    const auto weights = slowest_combinations(size);
    if (!weights) return {};
    algebra_.combine(errors_[0], *weights, cg_.e());

    std::vector<Vector> modes;
    modes.reserve(std::size_t{2} * size);
    for (int c = 0; c < size; ++c)
      modes.push_back(constant(c, size, nodes ? nodes->places.ptr() : nullptr));
    for (int c = 0; c < size; ++c) {
      modes.push_back(Vector::workspace(layout(), label));
      unpack_columns<Device, Scalar>(layout(), cg_.e(),
                                     PanelColumns<Scalar>().set(c, modes.back()));
    }
    return modes;
  }

  // CUDA allows kernels only in public members.

  /// From noise that the cycle has smoothed twice, in which slow errors have a larger share.
  void start() const {
    Ptr<const Scalar> diagonal = diagonal_.ptr();
    Ptr<Row> x = errors_[0];
    Ptr<Row> r = cg_.r();
    const GlobalIndex first_row = layout().begin();
    for (const bool is_first : {true, false}) {
      diagonal_.for_each(
          "cairn::gamg::slow_modes::start", CAIRN_LAMBDA(LocalIndex i) {
            for (int c = 0; c < pack_width; ++c)
              r[i][c] = is_first
                            ? Scalar(math::sqrt(magnitude(diagonal[i])) * noise(first_row + i, c))
                            : diagonal[i] * x[i][c];
          });
      m_(r, x);
    }
    a_(x, r);
  }

  /// A round of CG on A x = 0. Returns the errors' energy over that which A's diagonal gives them.
  double reduce_errors() {
    using Energies = Sums<double, 2>;
    Ptr<const Scalar> diagonal = diagonal_.ptr();
    Ptr<Row> x = errors_[0];
    Ptr<Row> e = cg_.e();
    Ptr<const Row> r = cg_.r();
    PerColumn<int> steps{};
    PerColumn<bool> all;
    all.fill(true);
    cg_.run(all, diagonal, [&](int c, double, double) { return ++steps[c] == adaptation_steps; });
    const Energies energies = diagonal_.template sum<Energies>(
        "cairn::gamg::slow_modes::subtract", CAIRN_LAMBDA(LocalIndex i, Energies & sums) {
          x[i] += Real<Scalar>(-1) * e[i];
          e[i] = {};
          for (int c = 0; c < pack_width; ++c)
            sums +=
                Energies{{real_dot(x[i][c], r[i][c]), real_dot(x[i][c], diagonal[i] * x[i][c])}};
        });
    return energies[0] / energies[1];
  }

  Vector constant(int component, int size, Ptr<const LocalIndex> places) const {
    auto mode = Vector::workspace(layout(), label);
    Ptr<Scalar> entries = mode.ptr();
    mode.for_each(
        "cairn::gamg::slow_modes::constant", CAIRN_LAMBDA(LocalIndex i) {
          entries[i] = (places != nullptr ? places[i] : i) % size == component ? 1 : 0;
        });
    return mode;
  }

 private:
  static constexpr const char* label = "cairn::gamg::slow_modes";

  const Layout& layout() const { return matrix_.row_layout(); }

  /// The Ritz vectors of M A among the errors, if there are `count` and the first is slow.
  std::optional<SmallMatrix<Wide<Scalar>>> slowest_combinations(int count) const {
    a_(errors_[0], cg_.r());
    m_(cg_.r(), cg_.e());
    auto energy = algebra_.inner_products(errors_[0], 1, cg_.r());
    auto reduced = algebra_.inner_products(cg_.r(), 1, cg_.e());
    const double sign = phase(real_part(energy(0, 0)));
    for (auto* part : {&energy, &reduced}) {
      for (auto& value : part->values) value *= sign;
      if (!part->is_finite()) return std::nullopt;
    }
    const auto basis = energy.orthonormalizer(0, std::pow(epsilon<Scalar>, basis_cancellation));
    auto vectors = basis.adjoint() * reduced * basis;
    const auto values = vectors.diagonalize();
    auto weights = (basis * vectors).block(0, 0, pack_width, pack_width);
    layout().comm().broadcast(weights.values);
    if (layout().comm().any(basis.columns < count || values.front() > slow_eigenvalue))
      return std::nullopt;
    return weights;
  }

  const DistCsrMatrix<Scalar, Device>& matrix_;
  PanelMap<Scalar> a_;
  PanelPreconditioner<Scalar, Device> m_;
  Vector diagonal_ = Vector::workspace(layout(), label);
  Panels<Scalar, Device> errors_{layout()};
  PanelCg<Scalar, Device> cg_{layout(), a_, m_};
  PanelAlgebra<Scalar, Device> algebra_{layout(), 1};
};

CAIRN_EXTERN(SlowModes, DefaultDevice)

}  // namespace cairn::detail
