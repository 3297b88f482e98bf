#pragma once

#include <cairn/precond/detail/dense_block.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn::detail {

/// y = B x for a block diagonal B, by unknown on a GPU and by node on a CPU.
template <class Scalar, class Device, int Block>
struct BlockDiagonalProduct {
  Ptr<const Scalar> blocks;
  int block;
  Ptr<const Scalar> x;
  Ptr<Scalar> y;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset index) const {
    const Offset size = Block > 0 ? Block : block;
    const Offset first = is_gpu<Device> ? index - index % size : index * size;
    for (Offset r = 0; r < (is_gpu<Device> ? 1 : size); ++r) {
      const Offset i = is_gpu<Device> ? index : first + r;
      Ptr<const Scalar> row = blocks + first * size + (i - first);
      Scalar sum = row[0] * x[first];
      for (Offset c = 1; c < size; ++c) sum += row[c * size] * x[first + c];
      y[i] = sum;
    }
  }
};

/// Multiplies by the inverse of each node's diagonal block.
template <class Scalar, class Device>
class PointBlockJacobi : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  explicit PointBlockJacobi(const Matrix& matrix)
      : Preconditioner<Scalar, Device>(matrix.row_layout()),
        block_(matrix.block_size()),
        inverses_(executor().template allocate<Scalar>(
            "cairn::pbjacobi", Offset{matrix.row_layout().local_size()} * block_)) {
    invert_blocks(matrix.split().owned);
  }

  void invert_blocks(const Csr<Scalar>& owned) {
    const auto scratch =
        executor().template allocate<ColumnNote<Scalar>>("cairn::pbjacobi", owned.row_count);
    const CsrRef<Scalar> a = owned.ref();
    const int size = block_;
    Ptr<ColumnNote<Scalar>> notes = scratch.ptr();
    Ptr<Scalar> inverses = inverses_.ptr();
    executor().for_each(
        "cairn::pbjacobi::invert", owned.row_count / size, CAIRN_LAMBDA(LocalIndex node) {
          const LocalIndex first = node * size;
          const DenseBlock<Scalar> block{inverses + Offset{first} * size, size};
          block.gather(Lanes<Device>{}, a, [&](int i) { return first + i; });
          block.invert(Lanes<Device>{}, notes + first);
        });
  }

  void apply(const Vector& x, Vector& y) const override {
    with_block_size(block_, [&](auto known) {
      executor().for_each("cairn::pbjacobi", x.local_size() / (is_gpu<Device> ? 1 : block_),
                          BlockDiagonalProduct<Scalar, Device, decltype(known)::value>{
                              inverses_.ptr(), block_, x.ptr(), y.ptr()});
    });
  }

  std::string description() const override { return text("pbjacobi (blocks of ", block_, ")"); }

 private:
  const Executor<Device>& executor() const { return this->context().template executor<Device>(); }

  int block_;
  Array<Scalar> inverses_;
};

}  // namespace cairn::detail
