#pragma once

// The constants that fit kernels to the hardware. They change speed, and results only by rounding.

#include <cairn/core/detail/memory_pool.hpp>
#include <cairn/core/types.hpp>

namespace cairn::detail {

// Any GPU.

/// The back end's warp, wavefront or sub-group is a multiple of this. No kernel assumes its value.
#if defined(KOKKOS_ENABLE_SYCL)
inline constexpr int max_lanes = 16;
#else
inline constexpr int max_lanes = 32;
#endif
inline constexpr int threads_per_team = 128;
/// A team holds its scratch memory until its longest row is done, so those that have any are small.
inline constexpr int threads_per_team_with_scratch = 64;
inline constexpr int registers_per_team = 1 << 16;
/// Scratch memory that a team can have on any GPU.
inline constexpr int team_scratch_bytes = 44 * 1024;
/// With fewer threads than this a GPU waits on latency, and rows are better spread thin.
#if defined(CAIRN_GPU_THREADS)
inline constexpr Offset threads_to_fill_a_gpu = CAIRN_GPU_THREADS;
#else
inline constexpr Offset threads_to_fill_a_gpu = 1 << 17;
#endif
/// Enough teams to even out the load, and few enough that adding their sums takes no time.
inline constexpr Offset most_reducing_teams = 8192;
/// Memory runs at full speed on a GPU only with this many loads pending on each thread.
inline constexpr int loads_in_flight = 8;
/// The one team that scans a short list.
inline constexpr int scan_team_threads = 512;
/// Large enough that a problem of 300,000 rows is set up within a few; small enough that the
/// unused part is negligible on any GPU. A block takes a quarter at most, which bounds the gaps.
inline constexpr SlabPolicy device_slabs{32 << 20, 8 << 20, 32 << 20};
/// Locking pages takes longer than sending them, so staging buffers are used again.
inline constexpr SlabPolicy pinned_slabs{4 << 20, 128 << 20, 256 << 20};
/// About the rows whose product takes as long as a halo exchange: a few microseconds between
/// CPUs, and some tens between GPUs, which must also stop and start their queues.
inline constexpr int least_rows_on_cpu = 200;
inline constexpr int least_rows_on_gpu = 5000;

// SpMV.

/// The columns of three like rows that each lane takes.
inline constexpr double triples_per_lane = 6;

// Sliced SpMV.

/// Fewer lanes mean taller slices, whose reads of the vector fall closer together.
inline constexpr double sliced_entries_per_lane = 32;
/// The longest row must not outlast the rest. A GPU gets through about this many entries in the
/// time that one lane takes for one.
inline constexpr double entries_per_lane_step = 2e5;

/// Rows this short gain more from many threads than from many loads on each.
inline constexpr double short_sliced_row = 8;

/// Rows are sorted by length within this many slices. On quadratic tetrahedra that leaves 8% of
/// padding, where a GPU's slices had from 90% to 180%.
inline constexpr int sorted_slices = 24;
/// That must save this share of the bytes, and these for each row's index and scattered result.
inline constexpr double least_padding_to_sort = 0.1;
inline constexpr double sorted_row_bytes = 12;

// Dense products of panels.

/// The rows are summed in parts: enough to fill a GPU, or short enough for a CPU's first cache.
inline constexpr Offset panel_parts_on_gpu = 4096;
inline constexpr Offset panel_part_rows_on_cpu = 128;

// SpGEMM.

/// What the scratch memory of a thread that works alone may hold.
inline constexpr Offset longest_own_row = 32;
/// So few that large sets cost less than a second round.
inline constexpr Offset few_hashed_rows = 8192;
inline constexpr Offset limit_for_few_rows = 512;
/// Larger sets of columns lie in main memory, and take this much of it at a time.
inline constexpr Offset largest_set_in_scratch = 2048;
inline constexpr Offset most_column_set_bytes = Offset{64} << 20;
/// The entries of a right row that each lane takes.
inline constexpr double symbolic_entries_per_lane = 6;
/// More scratch memory than this for each lane would leave a GPU short of threads.
inline constexpr int scratch_per_lane = 192;
/// A step costs more than an entry does, so fewer lanes that each take a few are faster.
inline constexpr double numeric_entries_per_lane = 2.5;
/// Lanes for this many times a mean right row of blocks take most rows in one round.
inline constexpr double tile_lane_headroom = 1.3;
/// A planned product takes right rows of this mean length whole: on one GPU thread, or in one
/// step of a CPU.
inline constexpr int short_right_row = 4;
/// A longer row is summed in place.
inline constexpr double most_row_scratch_bytes = 16 * 1024;
/// For one row, beside what its lanes tell each other.
inline constexpr int most_table_bytes = 44'000;
/// A lone lane's table is large enough to keep searches short, and small enough for many
/// threads.
inline constexpr int most_own_slots = 56;
/// Longer right rows would keep shared lanes busy, so those take over sooner.
inline constexpr int most_own_slots_for_long_rows = 40;
/// More than this for each lane would leave the GPU short of threads.
inline constexpr double merged_entries_per_lane = 10;
/// A pass lasts as long as its longest left row, and cutting the rows costs a second pass. That
/// pays past this length, plus one entry for so many rows.
inline constexpr int longest_uncut_row = 300;
inline constexpr int rows_per_uncut_entry = 450;
/// Rows this long on average have too many columns for one lane, however short the right rows are.
inline constexpr double longest_uncut_mean = 96;
inline constexpr int longest_row_part = 32;
/// The room that a product's first pass gets if there is no sample.
inline constexpr double unsampled_entries = 1 << 17;
/// A GPU samples a thousand rows as quickly as one.
inline constexpr int most_sampled_rows = 1024;
/// So many that all bins fill alike.
inline constexpr Offset rows_per_bin = 1 << 17;
inline constexpr Offset most_bins = 16;
inline constexpr Offset longest_chunk = 16384;
/// Rows that are longer on average are quicker to count.
inline constexpr double longest_to_sort = 512;
/// Counting smaller keys needs no branch and no synchronisation, which outweighs its square cost
/// up to here.
inline constexpr int longest_for_counting = 1024;
inline constexpr int longest_for_counting_on_cpu = 160;
/// Nothing tells a CPU's prefetcher which rows come next.
inline constexpr Offset rows_prefetched = 12;

}  // namespace cairn::detail
