#pragma once

#include <cairn/gamg/detail/hierarchy.hpp>

namespace cairn::detail {

/// Smoothed-aggregation multigrid with its cycle in precision T.
template <class T, class Scalar, class Device>
class Gamg : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective.
  Gamg(const Matrix& matrix, Options options, const MatrixFacts& facts)
      : Preconditioner<Scalar, Device>(matrix.row_layout()),
        options_(std::move(options)),
        facts_(facts),
        shape_(shape_of(matrix)) {
    set_up(matrix);
  }

  /// The first call works out the patterns again, unless the options had them kept. If there is no
  /// room to keep them, it is left to the caller to rebuild.
  bool refresh(const Matrix& matrix) override {
    if (shape_of(matrix) != shape_ || is_short_of_memory_) return false;
    options_.gamg.keeps_patterns = true;
    return try_to_build(matrix, false);
  }

  bool rebuild_in_less_memory(const Matrix& matrix) override {
    if (is_short_of_memory_) return false;
    is_short_of_memory_ = true;
    transfers_.clear();
    build_with_nothing_spare(matrix);
    return true;
  }

  void apply(const Vector& r, Vector& z) const override {
    Ptr<const Scalar> left = weighted_scale_ ? weighted_scale_->ptr() : scale_.ptr();
    Ptr<const Scalar> scale = scale_.ptr();
    const UnknownOrder order = unknown_order();
    Ptr<const Scalar> residual = r.ptr();
    Ptr<T> b = cycle_->rhs();
    r.executor().for_each(
        "cairn::gamg::scale_in", r.local_size(),
        CAIRN_LAMBDA(LocalIndex i) { b[i] = static_cast<T>(left[i] * residual[order[i]]); });
    Ptr<const T> x = cycle_->run();
    Ptr<Scalar> result = z.ptr();
    r.executor().for_each(
        "cairn::gamg::scale_out", r.local_size(),
        CAIRN_LAMBDA(LocalIndex i) { result[order[i]] = magnitude(scale[i]) * Scalar(x[i]); });
  }

  std::optional<NarrowSystem<Scalar, Device>> narrow_system() const override {
    if constexpr (!std::is_same_v<T, Scalar>) {
      using Narrow = DistVector<T, Device>;
      const Layout& layout = this->row_layout();
      const auto& finest = cycle_->finest();
      const auto multiply = [this](const Narrow& x, Narrow& y) {
        cycle_->finest().matrix->apply({1, x.ptr()}, {}, {}, y.ptr());
      };
      const auto cycle = [this](const Narrow& r, Narrow& z) { cycle_->run(r.ptr(), z.ptr()); };
      if (finest.matrix && !weighted_scale_) {
        return {{scale_.ptr(),
                 unknown_order(),
                 {layout, multiply},
                 finest.matrix->bytes(),
                 {layout, cycle},
                 Narrow::workspace(layout, finest.b)}};
      }
    }
    return std::nullopt;
  }

  std::string description() const override {
    return text("gamg (", options_.gamg.cycle_type == CycleType::v ? "V" : "W", "-cycle in ",
                sizeof(Real<T>) == 4 ? "single" : "double", " precision",
                is_parked_ ? ", set up in host memory)" : ")");
  }

  std::vector<LevelReport> levels() const override { return reports_; }

  /// It holds a kernel, which CUDA allows only in public members.
  void take_row_weights(const Array<Scalar>& weights) {
    const auto& executor = this->context().template executor<Device>();
    weighted_scale_ = executor.template allocate<Scalar>("cairn::gamg::scale", weights.size());
    Ptr<const Scalar> weight = weights.ptr();
    Ptr<const Scalar> scale = scale_.ptr();
    Ptr<Scalar> product = weighted_scale_->ptr();
    executor.for_each(
        "cairn::gamg::weigh_scale", weights.size(),
        CAIRN_LAMBDA(LocalIndex i) { product[i] = scale[i] * weight[i]; });
  }

 private:
  static std::array<std::size_t, 4> shape_of(const Matrix& matrix) {
    return {static_cast<std::size_t>(matrix.block_size()),
            static_cast<std::size_t>(matrix.dimensions()), matrix.near_null_space().size(),
            matrix.null_space().size()};
  }

  UnknownOrder unknown_order() const { return {order_ ? order_->ptr() : nullptr}; }

  void set_up(const Matrix& matrix);
  void build_with_nothing_spare(const Matrix& matrix);
  bool try_to_build(const Matrix& matrix, bool is_last_try);
  void build(const Matrix& matrix);
  void require_room(const Matrix& matrix) const;

  Options options_;
  MatrixFacts facts_;
  std::array<std::size_t, 4> shape_;
  bool is_short_of_memory_ = false;
  bool is_parked_ = false;
  std::vector<Transfer<Scalar>> transfers_;
  std::optional<Cycle<T, Device>> cycle_;
  std::vector<LevelReport> reports_;
  Array<Scalar> scale_;
  /// What the residual is scaled by instead, if the rows were weighted.
  std::optional<Array<Scalar>> weighted_scale_;
  /// Set on all ranks if the nodes are renumbered. It is found by the first build.
  std::optional<Array<LocalIndex>> order_;
};

// Setup normally needs less than the finished solver. Where it does not, it first stops renumbering
// and keeping patterns, and then runs with all its own arrays in host memory that the device can
// reach.
template <class T, class Scalar, class Device>
void Gamg<T, Scalar, Device>::set_up(const Matrix& matrix) {
  this->context().comm().collectively([&] { require_room(matrix); });
  // Other smoothers than Jacobi depend on the order, or would keep the copy alive.
  if (options_.gamg.smoother_pc.type == PreconditionerType::jacobi &&
      Coarsening<Scalar, Device>::gains_by_renumbering(matrix))
    order_.emplace();
  if ((order_ || options_.gamg.keeps_patterns) && try_to_build(matrix, false)) return;
  build_with_nothing_spare(matrix);
}

template <class T, class Scalar, class Device>
void Gamg<T, Scalar, Device>::build_with_nothing_spare(const Matrix& matrix) {
  order_.reset();
  options_.gamg.keeps_patterns = false;
  if (try_to_build(matrix, options_.product_policy == ProductPolicy::device)) return;
  is_parked_ = true;
  try_to_build(matrix, true);
}

template <class T, class Scalar, class Device>
bool Gamg<T, Scalar, Device>::try_to_build(const Matrix& matrix, bool is_last_try) {
  cycle_.reset();
  scale_ = {};
  weighted_scale_.reset();
  const auto shortage = this->context().comm().shortage_in([&] { build(matrix); });
  if (shortage && is_last_try) std::rethrow_exception(shortage);
  is_short_of_memory_ = is_short_of_memory_ || shortage;
  if (is_short_of_memory_) transfers_.clear();
  return !shortage;
}

template <class T, class Scalar, class Device>
void Gamg<T, Scalar, Device>::build(const Matrix& matrix) {
  const auto& executor = this->context().template executor<Device>();
  HierarchySetup<Scalar> setup{options_,
                               facts_,
                               few_rows_for(options_.gamg, matrix.row_layout().global_size()),
                               transfers_,
                               {}};
  if (is_parked_) setup.options.product_policy = ProductPolicy::host;
  std::vector<CycleLevel<T, Device>> levels;
  std::optional<Array<Scalar>> row_weights;
  {
    const auto parking = executor.pool().park_in(is_parked_ ? &executor.pinned_pool() : nullptr);
    auto finest = Coarsening<Scalar, Device>(setup.options, facts_)
                      .prepared_finest(matrix, order_ ? &*order_ : nullptr);
    row_weights = std::move(finest.row_weights);
    setup.facts.is_hermitian = finest.is_hermitian;
    if (finest.has_lost_zeros) setup.options.gamg.keeps_patterns = false;
    Hierarchy<T, Scalar, Device> hierarchy(std::move(finest.level), setup);
    levels = std::move(hierarchy.levels);
    scale_ = hierarchy.scale;
  }
  if (row_weights) take_row_weights(*std::exchange(row_weights, std::nullopt));
  cycle_.emplace(this->context(), std::move(levels), options_.gamg.cycle_type);
  reports_ = join_reports(this->context().comm(), std::move(setup.reports));
}

// Refuses at once what cannot hold even the finest level.
template <class T, class Scalar, class Device>
void Gamg<T, Scalar, Device>::require_room(const Matrix& matrix) const {
  const Offset entries = matrix.local_entries();
  const Offset bytes = entries * Offset{sizeof(T)} +
                       entries / matrix.block_size() * Offset{sizeof(LocalIndex)} +
                       matrix.row_layout().local_size() * Offset{sizeof(Scalar) + 3 * sizeof(T)};
  const Offset room = this->context().template executor<Device>().pool().room();
  if (bytes > room) this->context().memory().refuse("GAMG's finest level", bytes, room);
}

/// Collective.
template <class Scalar, class Device>
std::unique_ptr<Preconditioner<Scalar, Device>> make_gamg(
    const DistCsrMatrix<Scalar, Device>& matrix, const Options& options, const MatrixFacts& facts) {
  if (options.gamg.precision == CyclePrecision::full) {
    return std::make_unique<Gamg<Scalar, Scalar, Device>>(matrix, options, facts);
  }
  return std::make_unique<Gamg<Narrow<Scalar>, Scalar, Device>>(matrix, options, facts);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define CAIRN_DECLARE(Scalar)                                        \
  extern template std::unique_ptr<Preconditioner<Scalar>> make_gamg( \
      const DistCsrMatrix<Scalar>&, const Options&, const MatrixFacts&);
// NOLINTEND(bugprone-macro-parentheses)
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace cairn::detail
