#include "arrays.hpp"
#include "handles.hpp"

namespace cairn::c {

/// Writes from[i] - 1, and returns whether any was 0. A negative index stays negative.
template <class Device>
bool count_from_zero(const detail::Executor<Device>& executor, IndexSpan::Ref from,
                     detail::Ptr<GlobalIndex> to) {
  const auto lower = CAIRN_LAMBDA(Offset i, Offset & has_zero) {
    to[i] = from[i] < 0 ? -1 : from[i] - 1;
    if (from[i] == 0) has_zero = 1;
  };
  return executor.template max<Offset>("cairn::count_from_zero", from.size, lower) > 0;
}

namespace {

/// The caller's indices, counted from 0.
class Indices {
 public:
  Indices(const Context& context, const cairn_array& array, int base, const char* name)
      : span_(array.type == CAIRN_INT32 ? IndexSpan(span_of<std::int32_t>(array, name))
                                        : IndexSpan(span_of<std::int64_t>(array, name))) {
    if (base != 0 && base != 1) throw Error(detail::text("the base must be 0 or 1, not ", base));
    if (base == 0) return;
    const auto lower = [&](const auto& executor) {
      copy_ = executor.template allocate<GlobalIndex>("cairn::indices", array.size);
      return count_from_zero(executor, span_.ref(), copy_.ptr());
    };
    if (is_on_host(array) ? lower(context.host_executor()) : lower(context.executor()))
      throw Error(detail::text(name, " count from 1, but one of them is 0"));
    span_ = IndexSpan(detail::span_of(copy_.data(), array.size, is_on_host(array)));
  }

  const IndexSpan& operator*() const { return span_; }

 private:
  IndexSpan span_;
  detail::Array<GlobalIndex> copy_;
};

/// Collective. The library's messages count from 0, which a caller who counts from 1 must be told.
template <class Work>
auto naming_base(const Context& context, int base, const Work& work) {
  context.comm().vote();
  try {
    return work();
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    if (base == 0) throw;
    throw Error(detail::text(error.what(), " (this message counts from 0)"));
  }
}

/// Collective. make(values), with the values as a Span of their type, returns a MatrixOf.
template <class Make>
cairn_status create_matrix(const cairn_context* context, const cairn_array& values,
                           cairn_matrix** matrix, const Make& make) {
  return create(context, "the context", matrix, [&] {
    context->comm().require_equal({{"the type of the values", 1.0 * values.type}});
    const auto make_as = [&](auto scalar) {
      return new cairn_matrix(context->comm().collectively(
          [&] { return make(span_of<decltype(scalar)>(values, "the values")); }));
    };
#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
    if (values.type == CAIRN_FLOAT) return make_as(float{});
    if (values.type == CAIRN_COMPLEX) return make_as(Kokkos::complex<double>{});
#endif
    return make_as(double{});
  });
}

/// Collective. Runs change(MatrixOf&), which may throw on one rank alone.
template <class Change>
cairn_status change_matrix(cairn_matrix* matrix, const Change& change) {
  return guarded([&] {
    non_null(matrix, "the matrix").comm().collectively([&] { std::visit(change, matrix->typed); });
  });
}

template <class Scalar>
std::vector<DistVector<Scalar>> copy_vectors(const MatrixOf<Scalar>& matrix, int count,
                                             const cairn_array& array) {
  const Layout& layout = matrix.csr.row_layout();
  const Columns<Scalar> given(layout, count, array, "the vectors");
  std::vector<DistVector<Scalar>> vectors;
  vectors.reserve(static_cast<std::size_t>(count));
  for (int k = 0; k < count; ++k) vectors.emplace_back(layout, given.span(k));
  layout.comm().vote();
  return vectors;
}

template <class Scalar>
void set_values(MatrixOf<Scalar>& matrix, const cairn_array& values) {
  if (!matrix.coo) throw Error("only a matrix from COO form takes new values; make a new matrix");
  matrix.coo->set_values(span_of<Scalar>(values, "the values"));
  matrix.csr.context().executor().fence();
}

template <class Scalar>
MatrixOf<Scalar> from_csr(const Context& context, const Indices& offsets, const Indices& columns,
                          Span<Scalar> values) {
  return {DistCsrMatrix<Scalar>(context, *offsets, *columns, values)};
}

template <class Scalar>
MatrixOf<Scalar> from_coo(const Layout& layout, const Indices& rows, const Indices& columns,
                          Span<Scalar> values) {
  CooMatrix<Scalar> coo(layout, *rows, *columns);
  coo.set_values(values);
  return {coo.matrix(), coo};
}

}  // namespace
}  // namespace cairn::c

namespace c = cairn::c;

cairn_status cairn_matrix_from_csr(const cairn_context* context, cairn_array offsets,
                                   cairn_array columns, cairn_array values, int base,
                                   cairn_matrix** matrix) {
  return c::create_matrix(context, values, matrix, [&](auto numbers) {
    const cairn::Context& own = context->context();
    const c::Indices starts(own, offsets, base, "the offsets");
    const c::Indices places(own, columns, base, "the columns");
    return c::naming_base(own, base, [&] { return c::from_csr(own, starts, places, numbers); });
  });
}

cairn_status cairn_matrix_from_coo(const cairn_context* context, int64_t local_rows,
                                   cairn_array rows, cairn_array columns, cairn_array values,
                                   int base, cairn_matrix** matrix) {
  return c::create_matrix(context, values, matrix, [&](auto numbers) {
    const cairn::Context& own = context->context();
    const cairn::Layout layout(own, local_rows);
    const c::Indices down(own, rows, base, "the rows");
    const c::Indices across(own, columns, base, "the columns");
    auto made =
        c::naming_base(own, base, [&] { return c::from_coo(layout, down, across, numbers); });
    own.executor().fence();
    return made;
  });
}

cairn_status cairn_matrix_set_values(cairn_matrix* matrix, cairn_array values) {
  return c::change_matrix(matrix, [&](auto& typed) { c::set_values(typed, values); });
}

cairn_status cairn_matrix_apply(const cairn_matrix* matrix, cairn_array x, cairn_array y) {
  return c::guarded([&] {
    std::visit([&](const auto& typed) { c::apply(typed.csr, x, y); },
               c::non_null(matrix, "the matrix").typed);
  });
}

cairn_status cairn_matrix_destroy(cairn_matrix** matrix) { return c::destroy(matrix); }

cairn_status cairn_matrix_set_block_size(cairn_matrix* matrix, int block_size) {
  return c::change_matrix(matrix, [&](auto& typed) {
    matrix->comm().require_equal({{"the block size", 1.0 * block_size}});
    typed.csr.set_block_size(block_size);
  });
}

cairn_status cairn_matrix_set_coordinates(cairn_matrix* matrix, int dimensions,
                                          cairn_array coordinates) {
  return c::change_matrix(matrix, [&](auto& typed) {
    typed.csr.set_coordinates(dimensions, c::span_of<double>(coordinates, "the coordinates"));
  });
}

cairn_status cairn_matrix_set_discrete_gradient(cairn_matrix* matrix, cairn_array offsets,
                                                cairn_array columns, cairn_array values, int base,
                                                int dimensions, cairn_array coordinates) {
  return c::change_matrix(matrix, [&]<class Scalar>(c::MatrixOf<Scalar>& typed) {
    const cairn::Context& own = typed.csr.context();
    const c::Indices starts(own, offsets, base, "the offsets");
    const c::Indices places(own, columns, base, "the columns");
    const auto points = c::span_of<double>(coordinates, "the coordinates");
    const cairn::Layout vertices(own, points.size() / std::max(dimensions, 1));
    const cairn::DistCsrMatrix<Scalar> gradient(typed.csr.row_layout(), vertices, *starts, *places,
                                                c::span_of<Scalar>(values, "the values"));
    typed.csr.set_discrete_gradient(gradient, dimensions, points);
  });
}

cairn_status cairn_matrix_set_near_null_space(cairn_matrix* matrix, int count,
                                              cairn_array vectors) {
  return c::change_matrix(matrix, [&](auto& typed) {
    typed.csr.set_near_null_space(c::copy_vectors(typed, count, vectors));
  });
}

cairn_status cairn_matrix_set_null_space(cairn_matrix* matrix, int count, cairn_array vectors) {
  return c::change_matrix(matrix, [&](auto& typed) {
    typed.csr.set_null_space(c::copy_vectors(typed, count, vectors));
  });
}
