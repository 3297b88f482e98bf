#pragma once

#include <cairn/core/context.hpp>
#include <cairn/core/product_policy.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <map>

namespace cairn::detail {

/// The owned and ghost blocks of some rows.
template <class Scalar>
struct Blocks {
  Csr<Scalar> owned;
  Csr<Scalar> ghost;
};

template <class Scalar>
Blocks<Scalar> blocks_of(const SplitMatrix<Scalar>& matrix) {
  return {matrix.owned, matrix.ghost};
}

/// The device as a place to work. Work written against this and OnHost runs on either.
template <class Device>
struct OnDevice {
  static constexpr bool is_host = false;
  Context context;

  const Executor<Device>& executor() const { return context.executor<Device>(); }

  template <class Scalar>
  Csr<Scalar> bring(const Csr<Scalar>& matrix) const {
    return matrix.is_parked ? transfer(executor(), context.host_executor(), matrix) : matrix;
  }
};

/// The host as a place to work, outside the budget. It copies each operand only once.
template <class Scalar, class Device>
struct OnHost {
  static constexpr bool is_host = true;
  Context context;
  // Each copy is kept with its original, whose address therefore stays unique.
  mutable std::map<const LocalIndex*, std::pair<Csr<Scalar>, Csr<Scalar>>> copies = {};

  const Executor<HostDevice>& executor() const { return context.host_executor(); }

  Csr<Scalar> bring(const Csr<Scalar>& matrix) const {
    const auto& device = context.executor<Device>();
    if (matrix.is_parked || matrix.entries() == 0 || !is_gpu<Device>) {
      device.fence();
      return matrix;
    }
    auto& [original, copy] = copies[matrix.columns.data()];
    if (original.values.data() != matrix.values.data()) {
      copy = transfer(executor(), device, matrix);
      original = matrix;
    }
    return copy;
  }
};

template <class Place, class Scalar>
Blocks<Scalar> bring(const Place& place, const Blocks<Scalar>& blocks) {
  return {place.bring(blocks.owned), place.bring(blocks.ghost)};
}

/// Marks an owned and a ghost block that were computed at `place` as lying there.
template <class Place, class TwoBlocks>
TwoBlocks made_at(const Place& /*place*/, TwoBlocks blocks) {
  blocks.owned.is_parked = blocks.ghost.is_parked = Place::is_host;
  return blocks;
}

/// Brings a matrix back to the device if it is parked on the host.
template <class Device, class Scalar>
void unpark(SplitMatrix<Scalar>& matrix) {
  const OnDevice<Device> device{matrix.context()};
  matrix.owned = device.bring(matrix.owned);
  matrix.ghost = device.bring(matrix.ghost);
}

/// Runs the local steps of one product where the policy and the memory allow. Once a step has
/// gone to the host, the later ones follow it. No step communicates, so ranks may differ.
template <class Scalar, class Device>
class Placement {
 public:
  Placement(const Context& context, ProductPolicy policy)
      : policy_(policy),
        device_{context},
        host_{context},
        path_(policy == ProductPolicy::host ? ProductPath::host : ProductPath::device) {}

  /// Returns step(place).
  template <class Step>
  auto run(const Step& step) {
    if (path_ != ProductPath::host) {
      try {
        return step(device_);
      } catch (const OutOfMemory&) {
        if (policy_ == ProductPolicy::device) throw;
        path_ = ProductPath::host;
      }
    }
    return step(host_);
  }

  ProductPolicy policy() const { return policy_; }
  ProductPath path() const { return path_; }
  void note_batches() { path_ = std::max(path_, ProductPath::batched); }

 private:
  ProductPolicy policy_;
  OnDevice<Device> device_;
  OnHost<Scalar, Device> host_;
  ProductPath path_;
};

}  // namespace cairn::detail
