#pragma once

#include <petscmat.h>

#include <interop/guest.hpp>

#include "calls.hpp"

namespace cairn::petsc {

using Vector = DistVector<double>;

/// A Vec's entries as a Vector, for as long as this lives. If both lie in the same memory, nothing
/// is copied. Does not communicate.
class LentVec {
 public:
  enum Use { read, overwrite, change };

  LentVec(const Layout& layout, Vec vec, Use use) {
    using Borrowed = detail::BorrowedVector<double>;
    // The calls that name a memory would hand a GPU's array to a Cairn that has no GPU.
    constexpr bool takes_any = detail::is_gpu<DefaultDevice>;
    PetscMemType memory = PETSC_MEMTYPE_HOST;
    if (use == read) {
      check(takes_any ? VecGetArrayReadAndMemType(vec, &input_, &memory)
                      : VecGetArrayRead(vec, &input_));
      restore_ = on_exit([=, this] {
        return (takes_any ? VecRestoreArrayReadAndMemType : VecRestoreArrayRead)(vec, &input_);
      });
    } else if (use == overwrite) {
      check(takes_any ? VecGetArrayWriteAndMemType(vec, &output_, &memory)
                      : VecGetArrayWrite(vec, &output_));
      restore_ = on_exit([=, this] {
        return (takes_any ? VecRestoreArrayWriteAndMemType : VecRestoreArrayWrite)(vec, &output_);
      });
    } else {
      check(takes_any ? VecGetArrayAndMemType(vec, &output_, &memory) : VecGetArray(vec, &output_));
      restore_ = on_exit([=, this] {
        return (takes_any ? VecRestoreArrayAndMemType : VecRestoreArray)(vec, &output_);
      });
    }
    borrowed_.emplace(layout, use == read ? input_ : output_, PetscMemTypeHost(memory),
                      use == overwrite ? Borrowed::overwrite : Borrowed::read);
  }
  LentVec(const LentVec&) = delete;
  LentVec& operator=(const LentVec&) = delete;

  Vector& operator*() { return **borrowed_; }
  void give_back() const { borrowed_->give_back(); }

 private:
  const PetscScalar* input_ = nullptr;
  PetscScalar* output_ = nullptr;
  std::shared_ptr<void> restore_;
  std::optional<detail::BorrowedVector<double>> borrowed_;
};

inline void copy(Vec from, Vector& to) {
  LentVec lent(to.layout(), from, LentVec::read);
  to.copy_from(*lent);
  to.executor().fence();
}

inline void copy(const Vector& from, Vec to) {
  LentVec lent(from.layout(), to, LentVec::overwrite);
  (*lent).copy_from(from);
  lent.give_back();
}

/// Collective.
inline DistMultiVector<double> copy_columns(const Layout& layout, Mat dense) {
  PetscInt count = 0;
  check(MatGetSize(dense, nullptr, &count));
  const DistMultiVector<double> columns(layout, static_cast<int>(count));
  for (int j = 0; j < columns.columns(); ++j) {
    Vec from = nullptr;
    Vector to = columns.column(j);
    check(MatDenseGetColumnVecRead(dense, j, &from));
    const auto restore = on_exit([&] { return MatDenseRestoreColumnVecRead(dense, j, &from); });
    copy(from, to);
  }
  return columns;
}

/// Collective.
inline void copy_columns(const DistMultiVector<double>& columns, Mat dense) {
  for (int j = 0; j < columns.columns(); ++j) {
    Vec to = nullptr;
    check(MatDenseGetColumnVecWrite(dense, j, &to));
    const auto restore = on_exit([&] { return MatDenseRestoreColumnVecWrite(dense, j, &to); });
    copy(columns.column(j), to);
  }
}

}  // namespace cairn::petsc
