#pragma once

// The constants of the algorithms. Those of the hardware are in device/detail/hardware.hpp.

#include <cairn/core/types.hpp>

namespace cairn::detail {

/// The sizes at which Cairn changes its algorithm. A Context holds them, so that a test can lower
/// them and reach every path with a small system. They must be equal on all ranks.
struct Thresholds {
  /// CG and BiCGStab step in single precision from this many rows on. A smaller system waits on
  /// launches or lies in a cache, and gains nothing.
  GlobalIndex single_precision_rows = 20'000;

  /// A matrix may be renumbered from this many rows a rank on. With fewer, a cache holds whole
  /// vectors.
  GlobalIndex renumbering_rows = 100'000;
  /// A column this near the diagonal is taken to be in the cache.
  LocalIndex cached_distance = 8192;
  /// The nodes in a patch of the new order. Larger ones take longer to grow than they save.
  LocalIndex patch_nodes = 1024;

  /// A coarse level is sparsified from this many rows on. A smaller one's time goes into launches.
  GlobalIndex sparsification_rows = 2000;
  /// A smaller sliced matrix lies in a cache or waits on launches, and its rows are not sorted.
  double sorted_slice_bytes = 1e6;
  /// Below this, a level may gain less from Lanczos's method than its reductions cost.
  GlobalIndex lanczos_rows = 30'000;
  /// Where coarsening stalls, a level this small is still inverted, not left to the smoother.
  GlobalIndex inverted_rows_after_a_stall = 400;

  /// A GPU forms A P in parts of at least this many entries.
  double product_part_entries = 2e7;
  /// A GPU looks for rows to cut in a left factor of at least this many entries.
  Offset cut_product_entries = 100'000;
  /// So few rows all run at once on a GPU, so that a sample would take as long as the product.
  LocalIndex unsampled_product_rows = 2700;

  /// Up to here, a second launch or waking a CPU's threads takes longer than a scan.
  Offset serial_scan_items = 8192;
  /// The host sorts this many indices in the time of a GPU's launches.
  Offset host_sort_items = 4096;
};

// Products.

/// A merged A P is held only in batches of about this share of A, so that setup needs no more than
/// the solver.
inline constexpr double largest_share_for_ap = 0.4;
/// Batches share many fine rows when the numbering is random. Past this, there is only one.
inline constexpr double most_repeated_work = 1.3;
/// Past this many batches their overlap and their launches cost more than the host does.
inline constexpr LocalIndex most_useful_batches = 64;
/// Each part of A P passes over the result once more. Where smaller ones are needed, batches help.
inline constexpr int most_parts = 16;
/// Batches and parts differ in size, so they aim well under the room.
inline constexpr double share_of_room = 0.6;
/// A refresh's plan is made only with this many times its room free, so that the levels below can
/// still keep their patterns.
inline constexpr Offset room_for_a_plan = 3;
/// A product looks for repeated rows only if each row takes this many multiplications.
inline constexpr double fewest_products_for_runs = 150;

// Krylov methods.

/// Gram-Schmidt is repeated if less than this of a vector is left.
inline constexpr double least_surviving_share = 0.02;
/// Past this, pipelined CG's u is too far from M r to be of use. A cycle in single precision gets
/// there.
inline constexpr double most_pipelined_drift = 0.01;
/// Lanczos's method ends when beta is this small beside alpha.
inline constexpr double invariant_subspace = 1e-2;
/// Mixed-precision CG: a replacement that changes the residual by this share of it costs no
/// iteration.
inline constexpr double harmless_drift = 0.002;
/// Past this, the matrix is too ill-conditioned to be rounded.
inline constexpr double harmful_drift = 0.25;
/// So it is if one replacement follows another this soon and with this little gained.
inline constexpr int fewest_steps_between_replacements = 2;
inline constexpr double least_gain_between_replacements = 0.03;
/// Mixed-precision BiCGStab restarts at this share. From a hundredth to one, it takes about the
/// iterations that it does in double.
inline constexpr double drift_at_restart = 0.05;
/// So much of the target may be lost to drift that is never put right.
inline constexpr double last_drift = 0.1;
/// The plain norm takes a pass of its own. Away from the target, the last ratio serves instead.
inline constexpr double ratio_margin = 4;
inline constexpr double alarming_growth = 1e3;

/// Fewer columns than this are solved sooner one by one than as a panel.
inline constexpr int fewest_columns_in_step = 4;
/// A projected guess leaves out combinations of solutions that cancel to this, in the square.
inline constexpr double least_guess_share = 1e-14;

// Reuse, in iterations of single-precision CG. The ratios are alike on CPUs and GPUs.

inline constexpr double setup_work = 30;
inline constexpr double refresh_work = 20;
inline constexpr double full_precision_work = 1.4;
inline constexpr double usual_work_per_digit = 3;
/// Solves vary by this factor for no fault of the preconditioner.
inline constexpr double usual_scatter = 1.1;
/// A steady waste is ended once it has cost this many renewals.
inline constexpr double most_waste = 2;

// LOBPCG.

/// Vectors beyond the wanted ones, which keep the last of those from converging slowly.
inline constexpr int fewest_guard_vectors = 2;
/// The basis leaves out combinations that cancel, in the square, to this power of epsilon.
inline constexpr double basis_cancellation = 0.65;
/// In roundings of a vector's energy on the diagonal: an eigenvalue or a residual that is zero.
inline constexpr double eigen_roundings = 50;

// Smoothers.

/// Larger nodes are relaxed one unknown at a time.
inline constexpr int largest_relaxed_node = 8;
/// DILU takes at most this share off a diagonal block. For a definite A it is then definite too,
/// with no eigenvalue above 1.75; on solids and DG it would have neither property.
inline constexpr double most_dilu_share = 0.3;
/// ILU by sweeps: more passes of its elimination change no iteration count.
inline constexpr int swept_eliminations = 2;
/// With fewer sweeps the iterations cost as much more as the sweeps cost less.
inline constexpr int usual_sweeps = 6;
/// Exact ILU is twice as fast on a core, but loses the ties between ranks, and threads wait.
inline constexpr int most_threads_for_exact_ilu = 4;

// LU.

/// Under two gigabytes, and seconds with a good BLAS.
inline constexpr double most_lu_entries = 1.3e8;
inline constexpr double most_lu_operations = 3e10;
inline constexpr Offset most_gathered_entries = 20'000'000;
/// Above this, finding out is itself too slow.
inline constexpr Offset most_entries_for_cheap_lu = 1'000'000;
/// Ordering takes about as long as this many iterations with multigrid, and one of those as long as
/// this many of LU's operations for each entry of A.
inline constexpr double ordering_iterations = 40;
inline constexpr double lu_operations_per_iteration = 20;
/// A diagonal entry is the pivot down to this share of its column's largest. If more of them than
/// the second share are less to begin with, the order allows for any pivots.
inline constexpr double least_diagonal_pivot = 0.01;
inline constexpr double most_weak_pivots = 0.01;
/// In roundings: what is added to the diagonal, and what each row can add to a pivot that is zero.
inline constexpr double pivot_nudge = 2;
inline constexpr double null_pivot = 8;

// Multigrid: the finest level.

/// The most unknowns at a node of any level. The work for each entry grows with their number.
inline constexpr int largest_block_size = 64;
/// Blocks that would be this many times their entries are taken as scalar rows.
inline constexpr int most_padding = 8;
/// A matrix is renumbered if this share of its columns would miss a cache.
inline constexpr double most_cache_misses = 0.5;
/// No patch of the new order grows through a row that is this many times as long as the mean.
inline constexpr double hub_factor = 16;
/// The constant is the mode if its defect is under this. Any other is relaxed this often.
inline constexpr double acceptable_mode_defect = 0.1;
inline constexpr int mode_sweeps = 12;
/// Weighted rows count as Hermitian up to this. Only the preconditioner relies on it, so a file
/// with six digits should pass.
inline constexpr double most_skew = 1e-3;
/// Rows are weighted, and their phases taken out, only for this much effect.
inline constexpr double least_share_in_units = 0.25;
inline constexpr double least_gain_by_phases = 2;
/// Plain convection has no entry above this many diagonals, and what enters a row leaves it to
/// this.
inline constexpr double swamping = 4;
inline constexpr double most_source_share = 2e-3;

// Multigrid: the levels.

/// Temporaries are cut from an arena of this size, times the block size, and of A's at most. They
/// would fill a larger one only in part.
inline constexpr Offset arena_bytes_per_row = 120;
/// There is one only with this many times A's size free, so that its gaps cannot keep anything from
/// fitting.
inline constexpr Offset room_for_an_arena = 8;
/// Jacobi's step is this over the l1 sum: the best for large aggregates, and below the limit of 2.
inline constexpr double jacobi_weight = 1.8;
/// Estimates of the top eigenvalue come from below. The l1 scaling leaves none far above the rest.
inline constexpr double eigenvalue_margin = 1.1;
/// A bound this near one is not worth the steps that remain.
inline constexpr double nearly_one = 0.95;
/// Where the bound was fair on the level above, a small level gains less from Lanczos's method
/// than its reductions cost.
inline constexpr double fair_bound = 0.75;
inline constexpr int usual_lanczos_steps = 10;
inline constexpr int smoother_estimate_steps = 10;
/// A finest level with shorter scalar rows has a bound of 0.9 or more, and keeps that of one. It
/// would have to be sliced twice to save an iteration at most.
inline constexpr GlobalIndex long_scalar_row = 20;
/// A copy that drops less than this of the entries does not pay.
inline constexpr double least_dropped_share = 0.25;
/// No row loses more than this share of its diagonal. Twice as much costs iterations.
inline constexpr double most_lumped_share = 0.15;

// Smoothed aggregation.

/// Coarse stencils are wide, and their weaker edges make poor aggregates.
inline constexpr double coarse_strictness = 1.2;
/// But under anisotropy they widen further on each level, until small aggregates fill the next.
inline constexpr int first_deep_level = 3;
inline constexpr double deep_strictness = 0.3;
/// Several modes with no blocks: the rows are those of a system, whose components must stay
/// together.
inline constexpr double system_strictness = 0.3;
/// A node whose edges weigh less beside its diagonal is left to the smoother.
inline constexpr double least_coupling = 0.05;
/// In stretched elements a positive coupling cancels the negative ones beside it, which
/// would otherwise look strong.
inline constexpr double cancelling = 0.25;
/// With more, only unknowns at one point of a discontinuous mesh are tied, and the next level is
/// the continuous problem. The positive entries of coarse levels, and of advection, mean less.
inline constexpr double finest_cancelling = 0.45;
inline constexpr double highest_bar = 0.9;
/// Enough for the nodes of a line to reach a root, where the roots lie furthest apart.
inline constexpr int most_joins = 40;
/// A level that shrinks less than this costs more than it gains.
inline constexpr double largest_useful_share = 0.8;
/// Where the number of modes keeps the next level above the first of these shares of this one,
/// aggregates are made to give the second.
inline constexpr double largest_share_for_modes = 0.5;
inline constexpr double wanted_share_for_modes = 0.2;
/// The most aggregates that a node can interpolate from. Lists of this length stay in registers,
/// and the bound keeps a hub from filling the next level.
inline constexpr int most_sources = 5;
/// Entries of P below this share of their row's largest change no iteration count, but widen the
/// coarse stencil.
inline constexpr float least_useful_entry = 0.2F;
/// The nodes of aggregates this large border on few others.
inline constexpr GlobalIndex large_aggregate = 30;
/// Large aggregates would cut a solid with fewer nodes into a handful of pieces, which cannot bend
/// as it does. A bracket then takes up to two thirds more iterations.
inline constexpr GlobalIndex fewest_nodes_for_large_aggregates = 200;
/// Above the textbook's 4/3, because the bound and the l1 sums overstate the part of A that P
/// sees. With 1.9, even on coarse levels alone, a strong wind can take twice the iterations.
inline constexpr double prolongator_damping = 1.65;
/// About the entries that smoothing makes of one.
inline constexpr double spread_by_smoothing = 6;
/// A coarse level may fill up to this share of the finest's entries.
inline constexpr double harmless_fill = 0.25;
/// In roundings: a coarse unknown that keeps less of its diagonal than this is not eliminated.
inline constexpr double least_basis_pivot = 1e4;
/// Rows with equal columns are looked for as nodes of up to this many unknowns, if this share of
/// all rows lies in nodes of one size.
inline constexpr int largest_hidden_node = 6;
inline constexpr double least_share_in_nodes = 0.6;
/// With more unknowns than this for each row, true nodes have been cut where zeros were left out.
inline constexpr double most_node_padding = 1.2;
/// Passes that work out the components of the other rows, each from its neighbours' last.
inline constexpr int component_passes = 3;
/// The constants of the components are near-null if their defect is under this. In a wrong
/// numbering they oscillate, and it is several times as much.
inline constexpr double largest_component_defect = 0.15;
/// A fibre's nodes are tied by blocks of this norm, with A scaled to a unit diagonal. In a thin
/// wall such ties have from 0.4 to 0.8, and other edges under 0.3.
inline constexpr float stiff_tie = 0.35F;
/// A fibre is a dense block, in which more nodes would be mostly padding. So would short fibres
/// among long ones.
inline constexpr int longest_fibre = 6;
inline constexpr double least_share_in_fibres = 0.75;
inline constexpr double most_fibre_padding = 1.5;
/// The aggregates of a mesh have from 10 to 60 neighbours, and more only under anisotropy.
inline constexpr double most_aggregate_neighbours = 100;

// Missing rotations.

/// Rounds of CG leave of a random error only what the cycle reduces badly. The stiffer a part is,
/// the later its rotations show.
inline constexpr int adaptation_steps = 8;
inline constexpr int most_adaptation_rounds = 6;
/// An error hides such a part if a round leaves this share of its energy over its squared length.
inline constexpr double hidden_mode_share = 0.1;
/// Such an error is worth a mode if its eigenvalue under the cycle is below this.
inline constexpr double slow_eigenvalue = 0.1;
/// Finding modes and setting up again costs 90 iterations, and saves 60% of those that remain.
inline constexpr double iterations_worth_adapting = 180;

// Saddle points, edge elements and waves.

/// Fewer constraints than this share of the rows do not make a field.
inline constexpr double least_constraint_share = 0.01;
/// With shorter rows, GMRES would spend more on its basis than on the preconditioner.
inline constexpr double shortest_row_for_gmres = 25;
/// After each restart GMRES takes some 15 iterations to find a stiff part's rigid motions again.
inline constexpr int saddle_point_restart = 50;
/// A velocity block is a mass matrix, as in Darcy's flow, if its rows sum to this much of the
/// diagonal.
inline constexpr double least_mass_row_sum = 0.4;
/// So it is if fewer than this share of its rows have more than a diagonal.
inline constexpr double least_coupled_share = 0.1;
/// In roundings of the terms that cancel in G^T A G: what is added to its diagonal, and the least
/// diagonal that is more than their error.
inline constexpr double gradient_shift = 50;
inline constexpr double least_gradient_energy = 500;
/// The shift, in units of k^2. With half of it the coarse levels, which cannot resolve the waves,
/// take twice the iterations.
inline constexpr double wave_damping = 1;
/// The grid of a fast sum. A finer one saves few iterations, at the cube of the cost.
inline constexpr double grid_points_per_wavelength = 5.5;
inline constexpr double edges_per_grid_cell = 2;
/// With its padding it then takes 9 GB.
inline constexpr double most_grid_points = 1 << 25;
/// Each rank transforms the whole grid, so on more ranks the shifted Laplacian is faster.
inline constexpr int most_ranks_for_green = 4;
/// For a digit, the shifted Laplacian takes 3.5 iterations to a wavelength, each 0.6 of the price.
inline constexpr double green_patience_per_wavelength = 2;
inline constexpr int least_green_patience = 8;
/// A row's sum, over its diagonal, that is more than the rounding of a file with six digits.
inline constexpr double least_negative_mass = 1e-5;
/// Quadratic elements have a negative lumped mass at their vertices.
inline constexpr double least_share_of_negative_sums = 0.7;

// The solver's verdicts and its automatic choice.

/// A row is decoupled if its other entries sum to less than this of its diagonal.
inline constexpr double decoupled_share = 1e-4;
/// The errors of a row's terms have random signs, so its length hardly counts.
inline constexpr double roundings_per_row = 4;
/// With no entries to sum exactly, no residual counts as less than its usual rounding error.
inline constexpr double usual_share_of_floor = 0.125;
/// A run that makes up for drift aims this far under the tolerance, to leave room for more drift.
inline constexpr double repeat_margin = 0.25;
/// A method's residual under this share of the true one is hidden by rounding.
inline constexpr double great_drift = 0.1;
/// No run is asked for more digits than this many roundings leave: they would not be real.
inline constexpr double roundings_per_run = 16;
/// With no tolerance named, a residual at its rounding floor is accepted up to here.
inline constexpr double loosest_default = 1e-6;
/// Residuals over the least so far. The second needs a condition number of 1e13 after
/// preconditioning; a method that can be replaced is then looked into.
inline constexpr double great_rebound = 1e4;
inline constexpr double runaway_rebound = 3e6;
/// The iterations that remain are predicted after this many, and again at each doubling.
inline constexpr int first_forecast = 12;
/// A plateau may end soon, so no forecast is more than this many times the iterations so far.
inline constexpr double furthest_forecast = 16;
/// After a failure, LU comes before slower iterations if it costs at most this many usual ones.
inline constexpr double cheap_lu_iterations = 200;
/// The diagonal has about this share of a row's magnitude in the M-matrices that suit multigrid.
inline constexpr double dominant_share = 0.45;
/// Without that, ILU is tried first if one triangle has this much more of the entries.
inline constexpr double one_way_share = 0.3;
/// So it is if the wind enters by the boundary: rows that sum to more than zero then do so by this
/// much of their diagonal, where diffusion gives a sixth.
inline constexpr double least_inflow_strength = 0.4;
/// The mean of those sums is about one over the cells that the wind crosses. With many more than
/// a hundred, GAMG is faster.
inline constexpr double least_mean_inflow = 0.006;
/// If every row sums to this much of its diagonal, one level takes at most 45 iterations. That is
/// twice as fast as a hierarchy with its setup, and about as fast as one without.
inline constexpr double least_dominant_mass = 0.02;
/// A residual that is only rounding lies between about a tenth of Evidence::floor and this.
inline constexpr double most_floors = 2;
/// The Rayleigh quotient of x over |A|, in units of epsilon. Under the first, x is a null vector to
/// working precision. Under the second it is taken for one if it has also gained nothing.
inline constexpr double null_quotient = 50;
inline constexpr double nearly_null_quotient = 5e5;
/// A healthy cycle gains a digit in two to ten iterations. CG gets much longer: it still converges
/// when slow, and an iteration of the methods after it costs three times as much.
inline constexpr int short_patience = 60;
inline constexpr int long_patience = 300;
/// ILU and a single level are cheap to try, and GAMG stands behind them.
inline constexpr int trial_patience = 40;
inline constexpr int direct_patience = 5;
/// Even a method that the user named has a better one behind it, if the values have changed.
inline constexpr int patience_when_stale = 120;

}  // namespace cairn::detail
