// bench-products: times A P, P^T A P and A x on one rank, beside Kokkos Kernels' own kernels and
// its cuSPARSE path, and prints Markdown tables.
//
//   bench-products [-only poisson7:128,elasticity:40] [-box 3] [-runs 3]
//
// A is a gallery matrix, and P has the pattern of a smoothed-aggregation prolongator on boxes of
// nodes. A peak is the device memory taken beyond A and P, the result included. A peer's failure is
// printed; the exit status is 1 if results differ.

#include <cairn/gallery/gallery.hpp>
#include <cairn/product/product.hpp>
#include <thread>

#include "../harness.hpp"
#include "../memory_watch.hpp"
#include "kernels.hpp"

namespace cairn::bench {

using Matrix = DistCsrMatrix<double>;
using Vector = DistVector<double>;

/// The bytes a second that a = b + 3 c moves, on arrays of `size` doubles.
double triad_bandwidth(const Context& context, Offset size, int runs) {
  const auto& executor = context.executor();
  const auto arrays = executor.filled("cairn::bench::triad", 3 * size, 1.0);
  double* a = arrays.data();
  const auto triad = CAIRN_LAMBDA(Offset i) { a[i] = a[size + i] + 3 * a[2 * size + i]; };
  return static_cast<double>(arrays.bytes()) / best_seconds(context, runs, [&] {
           executor.for_each("cairn::bench::triad", size, triad);
         });
}

namespace {

// Sums in another order differ by a few roundings.
constexpr double agreement = 1e-10;
// A x takes so little time that its best needs more tries than a product's.
constexpr int vector_runs = 20;

struct Request {
  std::string only = detail::is_gpu<DefaultDevice> ? "poisson7:256,poisson27:160,elasticity:80"
                                                   : "poisson7:128,poisson27:80,elasticity:40";
  int box = 3;
  int runs = 3;
};

/// Joins each box of nodes to one coarse node, which for elasticity has six unknowns.
Matrix tentative_prolongator(const Matrix& a, const ProblemSize& size, int box) {
  const auto problem = detail::gallery::find_problem(size.name, size.n);
  const detail::gallery::Grid boxes{static_cast<int>(detail::divide_up(size.n, box))};
  const int modes = a.block_size() * (a.block_size() + 1) / 2;
  HostRows<double> rows;
  for (GlobalIndex row = 0; row < a.row_layout().global_size(); ++row) {
    const auto at = problem->cell_of(row / a.block_size());
    for (int mode = 0; mode < modes; ++mode) {
      rows.columns.push_back(boxes.index({at[0] / box, at[1] / box, at[2] / box}) * modes + mode);
      rows.values.push_back(detail::gallery::uniform(row, mode));
    }
    rows.offsets.push_back(static_cast<Offset>(rows.columns.size()));
  }
  return {a.row_layout(), Layout::even(a.context(), boxes.size() * modes), rows.offsets,
          rows.columns, rows.values};
}

CsrArrays arrays_of(const Matrix& matrix) {
  const auto block = matrix.owned_block();
  return {block.numRows(),
          block.numCols(),
          matrix.local_entries(),
          block.graph.row_map.data(),
          block.graph.entries.data(),
          block.values.data()};
}

/// cuSPARSE allocates unseen by Kokkos, so a second thread keeps asking the driver.
template <class Work>
std::int64_t peak_bytes_of(const Work& work) {
  MemoryWatch watch;
  std::atomic<bool> is_done{!driver_free_bytes()};
  std::thread poller([&] {
#if defined(KOKKOS_ENABLE_CUDA)
    static_cast<void>(cudaSetDevice(Kokkos::Cuda().cuda_device()));
#endif
    while (!is_done) watch.sample();
  });
  std::exception_ptr failure;
  try {
    work();
    Kokkos::fence();
  } catch (...) {
    failure = std::current_exception();
  }
  is_done = true;
  poller.join();
  if (failure) std::rethrow_exception(failure);
  return watch.peak_bytes();
}

/// The fastest of `runs` products, the last of which stays in `result`.
template <class Result, class Product>
double time_product(const Context& context, int runs, std::optional<Result>& result,
                    const Product& product) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) {
    result.reset();
    best = std::min(best, seconds_of(context, [&] { result = product(); }));
  }
  return best;
}

/// What a matrix is compared by: its count of entries, and its product with a fixed vector.
class Fingerprint {
 public:
  explicit Fingerprint(const Matrix& matrix)
      : entries_(matrix.global_entries()),
        x_(gallery::suite_vector(matrix.column_layout())),
        y_(matrix.row_layout()) {
    matrix.apply(x_, y_);
  }

  Offset entries() const { return entries_; }

  bool matches(const AnyMatrix& other) const {
    Vector y(y_.layout());
    other.apply(x_.data(), y.data());
    y.axpy(-1, y_);
    return other.entries == entries_ && y.norm() <= agreement * y_.norm();
  }

 private:
  Offset entries_;
  Vector x_;
  Vector y_;
};

/// Measures one problem after another, into a table of products and one of A x.
class Comparison {
 public:
  Comparison(const Context& context, Request request)
      : context_(context), request_(std::move(request)) {}

  void measure(const ProblemSize& size) {
    const Matrix a = gallery::make(context_, size.name, size.n).matrix;
    const Matrix p = multiply(a, tentative_prolongator(a, size, request_.box));
    problem_ = detail::text(size.name, " ", size.n);
    peers_ = kernels_contenders(arrays_of(a), arrays_of(p));
    compare_apply(a);
    compare_product("A P", &Contender::multiply, [&](ProductPath* path) {
      return multiply(a, p, ProductPolicy::automatic, path);
    });
    compare_product("P^T A P", &Contender::ptap,
                    [&](ProductPath* path) { return ptap(a, p, ProductPolicy::automatic, path); });
    peers_.clear();
  }

  /// Returns whether all results agreed.
  bool finish() {
    products_.print_means();
    applies_.print_means();
    context_.output() << '\n' << applies_text_.str();
    return all_agree_;
  }

 private:
  using PeerProduct = std::function<AnyMatrix()> Contender::*;

  void compare_product(const std::string& name, PeerProduct product,
                       const std::function<Matrix(ProductPath*)>& own_product) {
    ProductPath path = ProductPath::device;
    std::optional<Matrix> own;
    const double own_seconds =
        time_product(context_, request_.runs, own, [&] { return own_product(&path); });
    const Fingerprint expected(*own);
    own.reset();
    products_.add("Problem", problem_);
    products_.add("Product", name);
    products_.add("Entries", std::to_string(expected.entries()));
    products_.add("Cairn, ms", milliseconds(own_seconds));
    products_.add("Peak, GB", gigabytes(peak_bytes_of([&] { own_product(nullptr); })));
    products_.add("Path", to_string(path));
    std::optional<double> speedup;
    for (const auto& peer : peers_) {
      const auto seconds = add_peer_product(peer.name, peer.*product, expected);
      if (seconds && (!speedup || *seconds / own_seconds < *speedup)) {
        speedup = *seconds / own_seconds;
      }
    }
    const bool is_ptap = product == &Contender::ptap;
    products_.add_ratio("Best peer / Cairn, A P", is_ptap ? std::nullopt : speedup);
    products_.add_ratio("Best peer / Cairn, P^T A P", is_ptap ? speedup : std::nullopt);
    products_.end_row();
  }

  /// Returns the peer's time, unless it fails.
  std::optional<double> add_peer_product(const std::string& name,
                                         const std::function<AnyMatrix()>& product,
                                         const Fingerprint& expected) {
    std::optional<double> seconds;
    std::string outcome;
    std::string peak;
    try {
      std::optional<AnyMatrix> result;
      seconds = time_product(context_, request_.runs, result, product);
      outcome = milliseconds(*seconds) + verdict(expected, *result);
      result.reset();
      peak = gigabytes(peak_bytes_of(product));
    } catch (const std::exception& error) {
      const std::string message = error.what();
      seconds.reset();
      outcome = "fails: " + message.substr(0, message.find('\n'));
    }
    products_.add(name + ", ms", outcome);
    products_.add("Peak, GB", peak);
    return seconds;
  }

  void compare_apply(const Matrix& a) {
    const Fingerprint expected(a);
    const Vector x = gallery::suite_vector(a.column_layout());
    Vector y(a.row_layout());
    // Each entry's value and column, and each row's offset, x and y, once.
    const Offset bytes = 12 * a.global_entries() + 24 * y.global_size();
    const double triad = triad_bandwidth(context_, bytes / 24, vector_runs);
    const double own_seconds = best_seconds(context_, vector_runs, [&] { a.apply(x, y); });
    applies_.add("Problem", problem_);
    applies_.add("Triad, GB/s", rounded(1e-9 * triad));
    applies_.add("Cairn's A x, ms", milliseconds(own_seconds));
    applies_.add_ratio("Share of triad", static_cast<double>(bytes) / own_seconds / triad);
    for (const auto& peer : peers_) {
      const double seconds =
          best_seconds(context_, vector_runs, [&] { peer.a.apply(x.data(), y.data()); });
      applies_.add(peer.name + ", ms", milliseconds(seconds) + verdict(expected, peer.a));
      applies_.add_ratio(peer.name + " / Cairn", seconds / own_seconds);
    }
    applies_.end_row();
  }

  const char* verdict(const Fingerprint& expected, const AnyMatrix& actual) {
    if (expected.matches(actual)) return "";
    all_agree_ = false;
    return " RESULTS DIFFER";
  }

  Context context_;
  Request request_;
  std::string problem_;
  std::vector<Contender> peers_;
  bool all_agree_ = true;
  Table products_{context_.output()};
  std::ostringstream applies_text_;
  Table applies_{applies_text_};
};

int run(int argc, char** argv) {
  const Context context(MPI_COMM_WORLD);
  Request request;
  OptionTable table;
  table.group("bench-products");
  table.add("-only", request.only, "Gallery problems as NAME:N,...");
  table.add("-box", request.box, "The nodes along each side of an aggregate.");
  table.add("-runs", request.runs, "The fastest of this many runs counts.");
  if (!parse_or_help(context, table, argc, argv)) return 0;
  if (context.comm().size() > 1) throw Error("bench-products runs on one rank");
  if (request.box < 1 || request.runs < 1) throw Error("-box and -runs must be at least 1");

  Comparison comparison(context, request);
  for (const auto& size : parse_sizes(request.only)) comparison.measure(size);
  return comparison.finish() ? 0 : 1;
}

}  // namespace
}  // namespace cairn::bench

int main(int argc, char** argv) { return cairn::bench::run_program(argc, argv, cairn::bench::run); }
