// What GAMG does with patterns alone, and so needs only once for all scalar types.

#include <cairn/gamg/detail/fill_in.hpp>
#include <cairn/gamg/detail/truncation.hpp>
#include <cairn/sparse/detail/slice_plan.hpp>

namespace cairn::detail {

template class Aggregation<DefaultDevice>;
template Aggregates relabelled<DefaultDevice>(const Aggregates&, const StrongGraph&);
template bool would_fill_in<DefaultDevice>(const StrongGraph&, const Aggregates&, double);
template Split<Graph> prolongator_pattern<DefaultDevice>(const StrongGraph&, const Aggregates&,
                                                         Truncation);
template SlicePlan plan_slices(const Executor<DefaultDevice>&, const Graph&, ScalarRows, bool, int);

}  // namespace cairn::detail
