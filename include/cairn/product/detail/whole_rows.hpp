#pragma once

#include <cairn/product/detail/loose_rows.hpp>
#include <cairn/sparse/detail/select_rows.hpp>

namespace cairn::detail {

/// For a CPU: a right factor with each row in one piece, for each owned and then each ghost column
/// of the left factor. Only the rows with ghosts and the fetched ones are copied.
template <class Scalar>
class WholeRows {
 public:
  struct Row {
    Ptr<const LocalIndex> columns;
    Ptr<const Scalar> values;
    int length;
    /// The entries that can be read from there on.
    Offset readable;
  };

  template <class Device>
  WholeRows(const Executor<Device>& executor, const RightFactor<Scalar>& factor)
      : owned_(factor.local.owned),
        spans_(
            allocate_spans(executor, Offset{owned_.row_count} + factor.fetched.owned.row_count)) {
    const auto boundary = nonempty_rows(executor, factor.local.ghost);
    copies_ = loosen(executor, RightFactor<Scalar>{select_rows(executor, factor.local, boundary),
                                                   factor.fetched});
    const GraphRef graph = owned_.graph_ref();
    Ptr<RowSpan> spans = spans_.ptr();
    executor.for_each("cairn::whole_rows", owned_.row_count, [=](LocalIndex i) {
      const GraphRow row = graph.row(i);
      spans[i] = {row.begin, smaller(row.length, longest_loose_row<Scalar, Device> + 1)};
    });
    executor.for_each("cairn::whole_rows", copies_.spans.size(), [&](Offset k) {
      const Offset i =
          k < boundary.size() ? boundary.ptr()[k] : owned_.row_count + k - boundary.size();
      const RowSpan copy = copies_.spans.ptr()[k];
      spans[i] = {owned_.entries() + copy.begin(), copy.length()};
    });
    executor.fence();
    arrays_[0] = {owned_.columns.ptr(), owned_.values.ptr(), 0, owned_.entries()};
    arrays_[1] = {copies_.columns.ptr(), copies_.values.ptr(), 0, copies_.columns.size()};
  }

  [[gnu::always_inline]] Row operator[](Offset i) const {
    const RowSpan span = spans_.ptr()[i];
    const Offset is_copy = span.begin() >= arrays_[0].readable ? 1 : 0;
    const Row& all = arrays_[is_copy];
    const Offset begin = span.begin() - is_copy * arrays_[0].readable;
    return {all.columns + begin, all.values + begin, span.length(), all.readable - begin};
  }

 private:
  Csr<Scalar> owned_;
  /// Those of the copies begin past the owned block's last entry.
  Array<RowSpan> spans_;
  LooseRows<Scalar> copies_;
  Row arrays_[2];
};

}  // namespace cairn::detail
