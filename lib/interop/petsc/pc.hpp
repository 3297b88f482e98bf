#pragma once

#include <cairn/solver/detail/halo_route.hpp>
#include <cairn/solver/detail/solver_log.hpp>
#include <interop/foreign_method.hpp>

#include "settings.hpp"
#include "source.hpp"

namespace cairn::petsc {

/// -pc_type cairn.
class Pc {
 public:
  explicit Pc(PC pc) : pc_(pc), source_(pc) {}

  Source& source() { return source_; }
  /// Under -ksp_type cairn, that sets up in this one's place.
  void leave_setup_to(std::function<void()> other) { other_setup_ = std::move(other); }
  bool has_other_setup() const { return static_cast<bool>(other_setup_); }
  /// Counts the calls of PCSetCoordinates and PCHYPRESetDiscreteGradient.
  int coordinates_version() const { return coordinates_version_; }

  template <class Items>
  void read_options(Items items) {
    if (!other_setup_) Settings::print_help(items, detail::options_for_foreign_method(), false);
    if (!settings_.read(object(pc_))) return;
    options_ = settings_.on_top_of(detail::options_for_foreign_method());
    log_ = detail::SolverLog(options_.log_view);
    drop();
  }

  void set_coordinates(PetscInt dimensions, PetscInt count, const PetscReal* coordinates) {
    source_.set_coordinates(dimensions, count, coordinates);
    ++coordinates_version_;
    drop();
  }

  void set_gradient(Mat gradient) {
    source_.set_gradient(gradient);
    ++coordinates_version_;
    drop();
  }

  void set_up() {
    if (!other_setup_) return build();
    drop();
    other_setup_();
  }

  void apply(Vec r, Vec z) {
    if (!inverse_) build();
    apply_map(*inverse_, r, z);
  }

  void apply_transpose(Vec r, Vec z) {
    if (!inverse_) build();
    if (inverse_->facts().is_hermitian && inverse_->keeps_symmetry()) return apply(r, z);
    if (!transposed_) {
      const Matrix matrix = source_.matrix(inverse_->context(), pc_->pmat, true);
      transposed_ = detail::make_for_foreign_method(matrix, options_);
    }
    apply_map(*transposed_, r, z);
  }

  void end_solve(KSP /*ksp*/, Vec /*b*/, Vec /*x*/) const {
    if (options_.log_view && inverse_) inverse_->context().output() << log_.report() << std::flush;
  }

  void reset() {
    drop();
    source_.forget_coordinates();
  }

  void view(PetscViewer viewer) const {
    using detail::text;
    if (other_setup_) return view_lines(viewer, "part of the KSP");
    if (!inverse_) return;
    std::string lines =
        text(inverse_->description(), " on ", DefaultDevice::execution_space::name(),
             "; builds: ", builds_, ", refreshes: ", refreshes_, "\n");
    for (const LevelReport& level : inverse_->levels()) {
      lines += text(level.rows, " rows in blocks of ", level.block_size, ", ", level.nonzeros,
                    " nonzeros: ", level.smoother, "\n");
    }
    const std::string halos = route_.description(inverse_->context());
    if (!halos.empty()) lines += "Halos: " + halos + "\n";
    for (const auto& remark : options_.remarks()) lines += "Note: " + remark + "\n";
    view_lines(viewer, lines);
  }

 private:
  void drop() {
    inverse_.reset();
    transposed_.reset();
  }

  void build() {
    auto old = inverse_;
    drop();
    const Context& context = source_.context_for(options_);
    context.comm().collectively([&] {
      const std::string idle = settings_.first_for_method();
      if (!idle.empty() && !other_setup_)
        throw Error(idle + " has no effect: the Krylov method is PETSc's");
    });
    const auto scope = log_.open<DefaultDevice>(context, detail::Phase::setup);
    route_.choose<DefaultDevice>(context, options_.use_gpu_aware_mpi);
    Matrix matrix = source_.matrix(context, pc_->pmat, false);
    matrix = matrix.with_facts(matrix.facts());
    if (old && matrix.facts().is_finite && old->refresh(matrix)) {
      inverse_ = old;
      ++refreshes_;
      return;
    }
    old.reset();
    inverse_ = detail::make_for_foreign_method(matrix, options_);
    ++builds_;
  }

  void apply_map(const Preconditioner<double>& map, Vec r, Vec z) {
    const Context& context = map.context();
    const auto scope = log_.open<DefaultDevice>(context, detail::Phase::solve);
    const detail::ScopedValue direct(context.transport().is_gpu_aware,
                                     route_.is_gpu_aware(context));
    LentVec input(map.row_layout(), r, LentVec::read);
    LentVec output(map.row_layout(), z, LentVec::overwrite);
    map.apply(*input, *output);
    output.give_back();
  }

  PC pc_;
  Source source_;
  Settings settings_;
  Options options_ = detail::options_for_foreign_method();
  std::function<void()> other_setup_;
  std::shared_ptr<Preconditioner<double>> inverse_;
  /// Built from the transposed matrix, at the first need.
  std::shared_ptr<Preconditioner<double>> transposed_;
  detail::HaloRoute route_;
  detail::SolverLog log_{false};
  int coordinates_version_ = 0;
  int builds_ = 0;
  int refreshes_ = 0;
};

}  // namespace cairn::petsc
