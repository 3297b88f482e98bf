#pragma once

#include <cairn/composite/detail/region.hpp>
#include <cairn/composite/detail/subdomains.hpp>
#include <cairn/gamg/detail/coarsening.hpp>
#include <cairn/gamg/detail/scalar_form.hpp>
#include <cairn/precond/lu.hpp>

namespace cairn::detail {

/// Additive Schwarz on GAMG's levels: the sum of each level's local solves.
///
/// The first level has a tiny overlapping subdomain for each aggregate, solved as a batch on the
/// device. The second has one region for each rank and the third is global, both on the host. A
/// kind of level repeats for as long as the next kind's problems would be too large to factor.
template <class Scalar, class Device>
class Schwarz : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective, and belongs inside Communicator::collectively().
  Schwarz(const Matrix& matrix, const Options& options, const MatrixFacts& facts);

  void apply(const Vector& r, Vector& z) const override { visit(0, r, z); }
  std::string description() const override { return "schwarz (additive)"; }
  std::vector<LevelReport> levels() const override { return reports_; }

 private:
  struct Coarser {
    Matrix restriction;
    Matrix prolongator;
    mutable Vector r;
    mutable Vector z;
  };

  /// It has one of the three solvers.
  struct Level {
    std::optional<SubdomainBatch<Scalar, Device>> batch;
    std::optional<RegionSolver<Scalar, Device>> region;
    std::optional<Lu<Scalar, Device>> global;
    std::optional<Coarser> coarser;
  };

  std::string add_batch(const SplitMatrix<Scalar>& matrix, const Aggregates& aggregates,
                        int most_unknowns);
  void visit(std::size_t depth, const Vector& r, Vector& z) const;

  std::vector<Level> levels_;
  std::vector<LevelReport> reports_;
};

template <class Scalar, class Device>
Schwarz<Scalar, Device>::Schwarz(const Matrix& matrix, const Options& options,
                                 const MatrixFacts& facts)
    : Preconditioner<Scalar, Device>(matrix.row_layout()) {
  const auto& comm = this->context().comm();
  const auto& memory = this->context().memory();
  const auto& executor = this->context().template executor<Device>();
  const GlobalIndex most_rows = options.schwarz.region_size;
  const Coarsening<Scalar, Device> coarsening(options, facts);
  std::optional<SetupLevel<Scalar>> fine = coarsening.finest(matrix);
  std::optional<ProductPath> path;

  for (bool has_regions = false; fine;) {
    const SplitMatrix<Scalar>& a = fine->matrix;
    const int block = fine->block_size();
    const bool is_batch = fine->depth == 0 || comm.max(Offset{a.row_count()} * block) > most_rows;
    const bool is_global = has_regions && fine->global_rows() <= most_rows;
    const bool is_exact = is_global || (!is_batch && a.rows.nonempty_ranks() == 1);
    Transfer<Scalar> transfer;
    auto coarse = is_exact ? std::nullopt : coarsening.coarsen(*fine, 1, transfer);

    const auto held = memory.held_bytes();
    Level& level = levels_.emplace_back();
    std::string solver = is_global ? "global, on the host" : "a region on each rank's host";
    if (is_batch) {
      solver = add_batch(a, transfer.aggregates.value(), options.schwarz.subdomain_size);
    } else if (is_global) {
      level.global.emplace(in_scalars<Device>(a));
    } else {
      level.region.emplace(executor, in_scalars(executor, a.owned));
      has_regions = true;
    }
    if (coarse) {
      const Matrix restriction = in_scalars<Device>(*transfer.restriction);
      level.coarser = Coarser{restriction, in_scalars<Device>(*transfer.prolongator),
                              Vector::workspace(restriction.row_layout(), "cairn::schwarz::r"),
                              Vector::workspace(restriction.row_layout(), "cairn::schwarz::z")};
    }
    LevelReport& report = reports_.emplace_back();
    report.rows = fine->global_rows();
    report.nonzeros = comm.sum(a.entries()) * a.shape().size();
    report.block_size = block;
    report.ranks = a.rows.nonempty_ranks();
    report.product = std::exchange(path, transfer.path);
    report.held_bytes = comm.max(memory.held_bytes() - held);
    report.peak_bytes = comm.max(memory.held_bytes());
    report.smoother = solver;
    fine = std::move(coarse);
  }
}

template <class Scalar, class Device>
std::string Schwarz<Scalar, Device>::add_batch(const SplitMatrix<Scalar>& matrix,
                                               const Aggregates& aggregates, int most_unknowns) {
  const auto& executor = this->context().template executor<Device>();
  const HostGraph subdomains =
      overlapping_subdomains(download_graph(executor, matrix.owned),
                             executor.download(aggregates.labels.ptr(), matrix.row_count()),
                             matrix.shape().rows, most_unknowns);
  levels_.back().batch.emplace(executor, in_scalars(executor, matrix.owned), subdomains);
  return text(matrix.comm().sum(Offset{subdomains.size()}), " subdomains on the device");
}

template <class Scalar, class Device>
void Schwarz<Scalar, Device>::visit(std::size_t depth, const Vector& r, Vector& z) const {
  const Level& level = levels_[depth];
  if (level.global) return level.global->apply(r, z);
  if (const auto& coarser = level.coarser) {
    coarser->restriction.apply(r, coarser->r);
    visit(depth + 1, coarser->r, coarser->z);
    coarser->prolongator.apply(coarser->z, z);
  } else {
    z.fill(0);
  }
  if (level.batch) level.batch->add(r.ptr(), z.ptr());
  if (level.region) level.region->add(r, z);
}

#define CAIRN_DECLARE(Scalar) extern template class Schwarz<Scalar, DefaultDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace cairn::detail
