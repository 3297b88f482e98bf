#include <numeric>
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

TEST_CASE("a failure frees ranks that wait for messages, and leaves none behind", "[core]") {
  const Communicator comm(MPI_COMM_WORLD);
  const int next = (comm.rank() + 1) % comm.size();
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();
  const auto pass_on = [&](int value, std::size_t length) {
    std::vector<int> sent(length, value);
    std::vector<int> got(length);
    const auto bytes = static_cast<std::int64_t>(length * sizeof(int));
    comm.wait(comm.start({{next, sent.data(), bytes}}, {{previous, got.data(), bytes}}));
    return got == sent;
  };
  constexpr int rounds = 6;
  // Short messages leave at once; long ones wait for their receiver.
  for (const std::size_t length : {1, 100'000}) {
    for (int failing = 0; failing < rounds; ++failing) {
      const auto work = [&] {
        for (int round = 0; round < rounds; ++round) {
          if (round == failing && comm.rank() == failing % comm.size()) throw Error("lost");
          const bool is_intact = pass_on(round, length);  // CHECK would swallow its exception
          CHECK(is_intact);
        }
      };
      CHECK(error_of([&] { comm.collectively(work); }) == "lost");
      CHECK(pass_on(-1, length));
    }
  }

  const std::int64_t before = comm.counts()->reductions;
  comm.collectively([&] {
    for (int round = 0; round < rounds; ++round) pass_on(round, 1);
    CHECK(comm.min(std::int64_t{comm.rank() - 5}) == -5);
    CHECK(comm.max(-1.0 - comm.rank()) == -1);
  });
  CHECK(comm.counts()->reductions - before == (comm.size() > 1 ? 3 : 0));
}

TEST_CASE("a failure among some of the ranks is thrown on all", "[core]") {
  const Communicator comm(MPI_COMM_WORLD);
  const auto part = comm.every(2);
  CHECK((part ? part->size() : 0) == (comm.rank() % 2 == 0 ? (comm.size() + 1) / 2 : 0));
  const int culprit = (comm.size() - 1) / 2 * 2;
  const auto in_part = [&] {
    if (comm.rank() == culprit) throw OutOfMemory("full", 2, 1);
  };
  const auto work = [&] {
    if (part) part->collectively(in_part);
  };
  CHECK(error_of([&] { comm.collectively(work); }) ==
        (comm.size() > 1 ? "full, on rank " + std::to_string(culprit) : "full"));
}

// Hidden, since it needs 5 GB.
TEST_CASE("a message may exceed 2 GB", "[.long-message]") {
  const Communicator comm(MPI_COMM_WORLD);
  constexpr std::size_t length = (std::size_t{1} << 28) + 5;
  const int last = comm.size() - 1;
  Communicator::Mail<std::size_t> mail;
  if (comm.rank() == 0) {
    mail[last].resize(length);
    std::iota(mail[last].begin(), mail[last].end(), std::size_t{0});
  }
  mail = comm.exchange(mail);
  std::size_t intact = 0;
  for (const std::size_t value : mail[0]) intact += value == intact ? 1 : 0;
  CHECK(intact == (comm.rank() == last ? length : 0));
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
