#pragma once

#include <cairn/device/detail/executor.hpp>
#include <cairn/parallel/detail/gpu_aware_mpi.hpp>
#include <cairn/parallel/detail/halo_plan.hpp>
#include <vector>

namespace cairn::detail {

/// Moves `width` values of type T for each index of a HaloPlan. Device memory is staged through
/// the host, unless the Context's transport is direct at that moment.
///
/// It owns its buffers, so an exchange allocates nothing. All exchanges are collective.
template <class T, class Device>
class HaloExchange {
 public:
  HaloExchange(const Context& context, const HaloPlan& plan, int width = 1)
      : context_(context), readers_(plan.readers), width_(width) {
    const auto& executor = context.executor<Device>();
    shared_indices_ = executor.upload("cairn::halo::shared_indices", plan.shared);
    shared_ = make_side(plan.readers, plan.shared_count());
    ghost_ = make_side(plan.owners, plan.ghost_count());
  }

  HaloExchange(const HaloExchange&) = delete;
  HaloExchange& operator=(const HaloExchange&) = delete;

  // A queued copy may still be reading the staging buffers.
  ~HaloExchange() {
    if (!ghost_.values.empty() || !shared_.values.empty()) executor().fence();
  }

  int width() const { return width_; }

  /// The ghosts' values, in the plan's order.
  Ptr<T> ghosts() const { return ghost_.values.ptr(); }

  /// Starts sending the owners' values. Work queued before finish() overlaps with the messages.
  void start(Ptr<const T> owned) {
    Ptr<T> packed = shared_.values.ptr();
    Ptr<const LocalIndex> indices = shared_indices_.ptr();
    const int width = width_;
    executor().for_each(
        "cairn::halo::pack", shared_.values.size(), CAIRN_LAMBDA(Offset i) {
          packed[i] = width == 1 ? owned[indices[i]]
                                 : owned[Offset{indices[i / width]} * width + i % width];
        });
    send(shared_, ghost_);
  }

  Ptr<const T> finish() {
    receive(ghost_);
    return ghosts();
  }

  /// For an array with the ghosts' values behind those of the `owned_count` owned indices.
  void update_ghosts(Ptr<T> values, LocalIndex owned_count) {
    start(values);
    executor().copy(values + Offset{owned_count} * width_, finish(), ghost_.values.size());
  }

  /// The reverse: starts sending ghosts() to their owners.
  void start_return() { send(ghost_, shared_); }

  /// Adds what came back to `owned`, one neighbour after another so that the sum has a fixed order.
  void finish_adding(Ptr<T> owned) {
    receive(shared_);
    const int width = width_;
    for (const auto& reader : readers_) {
      Ptr<const T> values = shared_.values.ptr() + Offset{reader.first} * width;
      Ptr<const LocalIndex> indices = shared_indices_.ptr() + reader.first;
      executor().for_each(
          "cairn::halo::add", Offset{reader.count} * width, CAIRN_LAMBDA(Offset i) {
            owned[Offset{indices[i / width]} * width + i % width] += values[i];
          });
    }
  }

 private:
  using Memory = typename Device::memory_space;

  struct Side {
    Array<T> values;
    Array<T> staged;  // empty on a CPU
    std::vector<Communicator::Message> messages;
    std::vector<Communicator::Message> staged_messages;
  };

  const Executor<Device>& executor() const { return context_.template executor<Device>(); }

  Side make_side(const std::vector<HaloPlan::Neighbour>& neighbours, Offset count) const {
    Side side;
    side.values = executor().template allocate<T>("cairn::halo::values", count * width_);
    side.messages = messages_for(neighbours, side.values.data(), width_);
    if (!has_device_memory<Device>(context_)) return side;
    side.staged = executor().template allocate_pinned<T>("cairn::halo::staged", count * width_);
    side.staged_messages = messages_for(neighbours, side.staged.data(), width_);
    return side;
  }

  bool has_neighbours() const { return !shared_.messages.empty() || !ghost_.messages.empty(); }

  void send(const Side& from, const Side& to) {
    if (!has_neighbours()) return;
    is_staging_ = !context_.transport().is_gpu_aware && !(from.staged.empty() && to.staged.empty());
    if (is_staging_) {
      executor().template copy<PinnedSpace, Memory>(from.staged.ptr(), from.values.ptr(),
                                                    from.values.size());
    }
    // MPI knows nothing of the queue, where kernels may still be writing or reading the buffers.
    executor().fence();
    ticket_ = is_staging_ ? context_.comm().start(from.staged_messages, to.staged_messages)
                          : context_.comm().start(from.messages, to.messages);
  }

  void receive(const Side& side) {
    if (!has_neighbours()) return;
    context_.comm().wait(ticket_);
    if (!is_staging_) return;
    executor().template copy<Memory, PinnedSpace>(side.values.ptr(), side.staged.ptr(),
                                                  side.values.size());
  }

  Context context_;
  std::vector<HaloPlan::Neighbour> readers_;
  int width_;
  Array<LocalIndex> shared_indices_;
  Side shared_;
  Side ghost_;
  Communicator::Ticket ticket_ = 0;
  bool is_staging_ = false;
};

}  // namespace cairn::detail
