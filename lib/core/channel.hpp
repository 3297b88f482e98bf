#pragma once

#include <algorithm>
#include <array>
#include <cairn/core/communicator.hpp>

namespace cairn::detail {

/// A communicator's messages in flight, and the votes by which its ranks learn of a failure.
///
/// A vote is a reduction, so it comes only before collectives, and carries a short one with it. A
/// rank that waits for a neighbour instead listens for an alarm, which a failed rank raises and the
/// others pass on. All then meet in the same vote, and clear away the messages left over.
class Channel {
 public:
  using Message = Communicator::Message;
  using Ticket = Communicator::Ticket;

  enum class Join : std::int64_t { nothing, sum, max };

  /// Numbers to be joined over the ranks during a vote.
  struct Load {
    Join join = Join::nothing;
    std::int64_t whole = 0;
    std::array<double, 16> reals{};
  };

  /// Tags from this one on are free for other uses.
  static constexpr int first_free_tag = 2;

  /// `name` is this rank's number in the application's communicator, or none if that is alone.
  Channel(MPI_Comm comm, std::optional<int> name, Counts& counts);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  void run_collectively(const std::function<void()>& work);
  bool is_voting() const { return depth_ > 0; }

  /// Throws if any rank has failed, and otherwise returns the joined loads.
  Load vote(const Load& load, const std::exception_ptr& own_failure = nullptr);

  Ticket start(const std::vector<Message>& sends, const std::vector<Message>& receives);
  void wait(Ticket ticket);

 private:
  struct Pending {
    Ticket ticket;
    bool is_receive;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void send(Ticket ticket, void* data, int bytes, int rank, int tag);
  bool hears_alarm();
  void raise_alarm();
  void clear_messages();
  [[noreturn]] void throw_failure_of(int rank, const std::exception_ptr& own_failure);

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
  std::optional<int> name_;
  Counts& counts_;
  MPI_Datatype ballot_type_ = MPI_DATATYPE_NULL;
  MPI_Op join_ballots_ = MPI_OP_NULL;
  int depth_ = 0;
  bool is_alarmed_ = false;
  Ticket last_ticket_ = 0;
  std::vector<Pending> pending_;
  /// Sends less receives. Summed over the ranks, the messages that no receive has claimed.
  std::int64_t unclaimed_ = 0;
};

/// Calls use(piece, bytes) for each piece of a message, since MPI counts are ints.
template <class Use>
void in_pieces(void* data, std::int64_t bytes, const Use& use) {
  constexpr std::int64_t piece_bytes = std::int64_t{1} << 30;
  for (std::int64_t done = 0; done < bytes; done += piece_bytes) {
    use(static_cast<char*>(data) + done, static_cast<int>(std::min(piece_bytes, bytes - done)));
  }
}

inline bool is_mpi_finalized() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

}  // namespace cairn::detail
