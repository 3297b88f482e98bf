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

}  // namespace cairn::petsc
