#include <interop/foreign_method.hpp>

#include "arrays.hpp"
#include "handles.hpp"

struct cairn_preconditioner : cairn::c::Handle {
  template <class Scalar>
  explicit cairn_preconditioner(const cairn::c::PreconditionerOf<Scalar>& inverse)
      : Handle(inverse->context()), typed(inverse) {}

  cairn::c::ForAnyScalar<cairn::c::PreconditionerOf> typed;
};

namespace c = cairn::c;

cairn_status cairn_preconditioner_create(const cairn_matrix* matrix, const char* options,
                                         cairn_preconditioner** preconditioner) {
  return c::create(matrix, "the matrix", preconditioner, [&] {
    const auto parsed = matrix->read_options(cairn::detail::options_for_foreign_method(), options);
    return std::visit(
        [&](const auto& typed) {
          return new cairn_preconditioner(
              cairn::detail::make_for_foreign_method(typed.csr, parsed));
        },
        matrix->typed);
  });
}

cairn_status cairn_preconditioner_apply(const cairn_preconditioner* preconditioner, cairn_array r,
                                        cairn_array z) {
  return c::guarded([&] {
    std::visit([&](const auto& typed) { c::apply(*typed, r, z); },
               c::non_null(preconditioner, "the preconditioner").typed);
  });
}

cairn_status cairn_preconditioner_destroy(cairn_preconditioner** preconditioner) {
  return c::destroy(preconditioner);
}
