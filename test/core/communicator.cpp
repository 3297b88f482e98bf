#include <support/catch.hpp>
#include <support/world.hpp>

namespace cairn::test {

TEST_CASE("an exception on one rank is thrown on all, wherever it arises", "[core]") {
  const Communicator comm(MPI_COMM_WORLD);
  constexpr int steps = 5;
  for (int culprit = 0; culprit < comm.size(); ++culprit) {
    for (int failing = 0; failing < steps; ++failing) {
      const auto step = [&](int number) {
        if (comm.rank() == culprit && number == failing) throw std::logic_error("step failed");
      };
      const auto work = [&] {
        step(0);
        comm.sum(1.0);
        step(1);
        comm.collectively([&] {
          comm.all_gather(std::int64_t{1});
          step(2);
        });
        step(3);
        comm.exchange(Communicator::Mail<int>{{(comm.rank() + 1) % comm.size(), {1}}});
        step(4);
      };
      CHECK(error_of([&] { comm.collectively(work); }) == "step failed");
    }
  }
  CHECK(comm.collectively([&] { return comm.sum(std::int64_t{1}); }) == comm.size());
}

TEST_CASE("all ranks get the failure of the lowest, with its kind and figures", "[core]") {
  const Communicator comm(MPI_COMM_WORLD);
  const int lowest = comm.size() / 2;
  std::int64_t needed = -1;
  std::int64_t available = -1;
  try {
    comm.collectively([&] {
      if (comm.rank() == lowest) throw OutOfMemory("full", 100 + comm.rank(), 7);
      if (comm.rank() > lowest) throw Error("other");
    });
  } catch (const OutOfMemory& error) {
    needed = error.needed_bytes();
    available = error.available_bytes();
  }
  CHECK(needed == 100 + lowest);
  CHECK(available == 7);
}

TEST_CASE("exchange delivers each message to its rank, round after round", "[core]") {
  const Communicator comm(MPI_COMM_WORLD);
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    Communicator::Mail<int> outgoing;
    Communicator::Mail<int> expected;
    for (int from = 0; from < comm.size(); ++from) {
      for (int to = 0; to < comm.size(); ++to) {
        // Some are empty, and some too long for MPI to send eagerly.
        const auto length = random() % 3 * (round % 10 == 0 ? 50'000 : 2);
        const std::vector<int> message(length, 100 * round + 10 * from + to);
        if (from == comm.rank()) outgoing[to] = message;
        if (to == comm.rank() && length > 0) expected[from] = message;
      }
    }
    CHECK((comm.exchange(outgoing) == expected));
  }
}

TEST_CASE("gathers and broadcasts take lists of any length", "[core]") {
  const Communicator comm(MPI_COMM_WORLD);
  std::vector<int> joined;
  for (int rank = 0; rank < comm.size(); ++rank) joined.insert(joined.end(), rank, rank);
  std::vector<int> own(comm.rank(), comm.rank());
  CHECK(comm.all_gather(own) == joined);
  const int last = comm.size() - 1;
  comm.broadcast(own, last);
  CHECK(own == std::vector<int>(last, last));
  CHECK_THAT(error_of([] { Communicator{MPI_COMM_NULL}; }), contains("MPI_COMM_NULL"));
}

}  // namespace cairn::test
