#include <cairn/core/options.hpp>

namespace cairn {

void Options::FieldSplit::declare(OptionTable& table) {
  table.group("Field split", {"fieldsplit"});
  table.add_fixed("-pc_fieldsplit_type", "schur", "The kind of split.");
  table.declare(
      "-pc_fieldsplit_detect_saddle_point", "", "on",
      "Finds the pressures by their diagonal, unless the program lists them.",
      [](const std::string& word) {
        if (!OptionTable::is_true(word))
          throw Error("to name the pressures, list them in Options::fieldsplit.pressure_rows");
      });
  table.add_choice("-pc_fieldsplit_schur_fact_type", factor, schur_factor_names,
                   "The part of the block factorisation that is applied.");
  table.add_choice(
      "-pc_fieldsplit_schur_precondition", complement,
      std::array{"selfp", "a11", "lsc", "automatic"},
      "What stands for the Schur complement: A11 - A10 diag(A00)^-1 A01, A11, or the least-squares "
      "commutator. Automatic is the last for flow with inertia, and else the first.");
  table.add("-fieldsplit_0_mat_block_size", velocity_block_size,
            "The velocities at a node, unless the matrix's own block size tells.", {1});
  for (const char* name : {"-fieldsplit_0_ksp_type", "-fieldsplit_1_ksp_type"})
    table.add_fixed(name, "preonly", "The block's preconditioner is applied once.");
}

void Options::Schwarz::declare(OptionTable& table) {
  table.group("Schwarz", {"schwarz"});
  table.add("-pc_schwarz_subdomain_size", subdomain_size,
            "The most unknowns in a subdomain, overlap included. Two nodes always fit.", {2, 512});
  table.add("-pc_schwarz_region_size", region_size,
            "The most unknowns in a rank's region, and in the global level.", {1, 5000});
}

}  // namespace cairn
