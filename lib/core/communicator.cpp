#include <algorithm>
#include <array>
#include <cairn/core/communicator.hpp>
#include <limits>
#include <new>

namespace cairn {
namespace {

// MPI counts are ints, so longer messages go in pieces.
constexpr std::int64_t piece_bytes = std::int64_t{1} << 30;
constexpr int data_tag = 0;
constexpr int first_announcement_tag = 1;

// Marks an exception that all ranks are throwing, so that no rank votes on it again.
struct Agreed {};

template <class Base>
struct AgreedFailure : Base, Agreed {
  using Base::Base;
};

struct Failure {
  enum Kind : std::int64_t { error, out_of_memory };
  std::array<std::int64_t, 3> facts{error, 0, 0};  // kind, bytes needed, bytes available
  std::string message;
};

Failure describe(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const OutOfMemory& e) {
    return {{Failure::out_of_memory, e.needed_bytes(), e.available_bytes()}, e.what()};
  } catch (const std::bad_alloc&) {
    return {{Failure::out_of_memory, 0, 0}, "out of host memory"};
  } catch (const std::exception& e) {
    return {{Failure::error, 0, 0}, e.what()};
  } catch (...) {
    return {{Failure::error, 0, 0}, "unknown exception"};
  }
}

template <class Use>
void in_pieces(void* data, std::int64_t bytes, const Use& use) {
  for (std::int64_t done = 0; done < bytes; done += piece_bytes) {
    use(static_cast<char*>(data) + done, static_cast<int>(std::min(piece_bytes, bytes - done)));
  }
}

}  // namespace

Communicator::Communicator(MPI_Comm comm) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized == 0) throw Error("initialise MPI before making a cairn::Context");
  if (comm == MPI_COMM_NULL) throw Error("a cairn::Context cannot be made from MPI_COMM_NULL");
  MPI_Comm_dup(comm, &comm_);
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator::~Communicator() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Comm_free(&comm_);
}

void Communicator::run_collectively(const std::function<void()>& work) const {
  struct Depth {
    int& depth;
    ~Depth() { --depth; }
  } const scope{++collective_depth_};
  try {
    work();
  } catch (const Agreed&) {
    throw;
  } catch (...) {
    vote(std::current_exception());
  }
  vote();
}

void Communicator::vote(const std::exception_ptr& own_failure) const {
  if (collective_depth_ == 0) return;
  int first_failed = own_failure ? rank_ : size_;
  if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, comm_);
  if (first_failed == size_) return;

  Failure failure = rank_ == first_failed ? describe(own_failure) : Failure{};
  auto length = static_cast<int>(failure.message.size());
  MPI_Bcast(failure.facts.data(), 3, MPI_INT64_T, first_failed, comm_);
  MPI_Bcast(&length, 1, MPI_INT, first_failed, comm_);
  failure.message.resize(static_cast<std::size_t>(length));
  MPI_Bcast(failure.message.data(), length, MPI_CHAR, first_failed, comm_);
  if (failure.facts[0] == Failure::error) throw AgreedFailure<Error>(failure.message);
  if (size_ > 1) failure.message += detail::text(", on rank ", first_failed);
  throw AgreedFailure<OutOfMemory>(failure.message, failure.facts[1], failure.facts[2]);
}

void Communicator::barrier() const {
  vote();
  MPI_Barrier(comm_);
}

void Communicator::all_reduce(void* values, int count, MPI_Datatype type, MPI_Op operation) const {
  if (size_ == 1) return;
  vote();
  MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, comm_);
}

std::vector<std::int64_t> Communicator::all_gather(std::int64_t value) const {
  std::vector<std::int64_t> all(static_cast<std::size_t>(size_));
  vote();
  // NOLINTNEXTLINE(mpi-type-mismatch): the check does not see through the vector's value_type
  MPI_Allgather(&value, 1, MPI_INT64_T, all.data(), 1, MPI_INT64_T, comm_);
  return all;
}

void Communicator::all_gather_bytes(const void* own, const std::vector<std::int64_t>& sizes,
                                    void* all) const {
  std::vector<int> counts;
  std::vector<int> starts;
  std::int64_t total = 0;
  for (const auto bytes : sizes) {
    starts.push_back(static_cast<int>(total));
    counts.push_back(static_cast<int>(bytes));
    total += bytes;
  }
  if (total > std::numeric_limits<int>::max()) throw Error("cannot gather more than 2 GB");
  vote();
  MPI_Allgatherv(own, counts[static_cast<std::size_t>(rank_)], MPI_BYTE, all, counts.data(),
                 starts.data(), MPI_BYTE, comm_);
}

void Communicator::broadcast_bytes(void* data, std::int64_t bytes, int root) const {
  vote();
  in_pieces(data, bytes, [&](char* piece, int n) { MPI_Bcast(piece, n, MPI_BYTE, root, comm_); });
}

// Synchronous sends complete only once received, so a barrier entered after one's own have
// completed ends when all have arrived (Hoefler, Siebert and Lumsdaine's NBX).
std::vector<Communicator::Message> Communicator::announce(const std::vector<Message>& sends) const {
  if (size_ == 1 && sends.empty()) return {};
  std::vector<MPI_Request> requests(sends.size());
  vote();
  // A fast rank may begin the next round before a slow one has seen this round's barrier end.
  const int tag = first_announcement_tag + (announcements_ ^= 1);
  for (std::size_t i = 0; i < sends.size(); ++i) {
    MPI_Issend(&sends[i].bytes, 1, MPI_INT64_T, sends[i].rank, tag, comm_, &requests[i]);
  }
  std::vector<Message> receives;
  MPI_Request barrier = MPI_REQUEST_NULL;
  int all_sent = 0;
  for (int done = 0; done == 0;) {
    int waiting = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, comm_, &waiting, &status);
    if (waiting != 0) {
      auto& message = receives.emplace_back(Message{status.MPI_SOURCE, nullptr, 0});
      MPI_Recv(&message.bytes, 1, MPI_INT64_T, message.rank, tag, comm_, MPI_STATUS_IGNORE);
    } else if (all_sent != 0) {
      MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    } else {
      MPI_Testall(static_cast<int>(requests.size()), requests.data(), &all_sent,
                  MPI_STATUSES_IGNORE);
      if (all_sent != 0) MPI_Ibarrier(comm_, &barrier);
    }
  }
  return receives;
}

void Communicator::start(const std::vector<Message>& sends, const std::vector<Message>& receives,
                         std::vector<MPI_Request>& requests) const {
  vote();
  for (const auto& message : receives) {
    in_pieces(message.data, message.bytes, [&](char* piece, int n) {
      MPI_Irecv(piece, n, MPI_BYTE, message.rank, data_tag, comm_, &requests.emplace_back());
    });
  }
  for (const auto& message : sends) {
    in_pieces(message.data, message.bytes, [&](char* piece, int n) {
      MPI_Isend(piece, n, MPI_BYTE, message.rank, data_tag, comm_, &requests.emplace_back());
    });
  }
}

void Communicator::wait(std::vector<MPI_Request>& requests) {
  for (auto& request : requests) MPI_Wait(&request, MPI_STATUS_IGNORE);
  requests.clear();
}

}  // namespace cairn
