#include <cairn/core/options.hpp>

namespace cairn {

void Options::FieldSplit::declare(OptionTable& table) {
  table.group("Field split", {"fieldsplit"});
  table.add_choice(
      "-pc_fieldsplit_type", type, split_type_names,
      "A block factorisation of two fields, or block Jacobi or Gauss-Seidel on up to six.");
  table.add("-pc_fieldsplit_block_size", block_size, "the matrix's",
            "The unknowns at a node. Unless fields are named, an additive or multiplicative split "
            "takes each as one.",
            {1, 1000});
  for (int field = 0; field < most_fields; ++field) {
    table.add(detail::text("-pc_fieldsplit_", field, "_fields").c_str(), components[field], "",
              field > 0 ? ""
                        : "The unknowns of a node, counted from 0, that make this field. Fields 1 "
                          "to 5 have the same option.");
  }
  table.declare(
      "-pc_fieldsplit_detect_saddle_point", "", "on",
      "Finds the pressures by their diagonal, unless the program lists them.",
      [](const std::string& word) {
        if (!OptionTable::is_true(word))
          throw Error("to name the pressures, list them in Options::fieldsplit.pressure_rows");
      });
  table.add_choice("-pc_fieldsplit_schur_fact_type", factor, schur_factor_names,
                   "The part of the block factorisation that is applied.");
  table.add_choice("-pc_fieldsplit_schur_precondition", complement,
                   std::array{"selfp", "a11", "lsc", "bfbt", "automatic"},
                   "What stands for the Schur complement: A11 - A10 diag(A00)^-1 A01, A11, the "
                   "least-squares commutator, or that with the weights of BFBT. Automatic is lsc "
                   "for flow with inertia, and else selfp.");
  table.add("-fieldsplit_0_mat_block_size", velocity_block_size,
            "The velocities at a node, unless the matrix's own block size tells.", {1});
}

void Options::Schwarz::declare(OptionTable& table) {
  table.group("Schwarz", {"schwarz"});
  table.add("-pc_schwarz_subdomain_size", subdomain_size,
            "The most unknowns in a subdomain, overlap included. Two nodes always fit.", {2, 512});
  table.add("-pc_schwarz_region_size", region_size,
            "The most unknowns in a rank's region, and in the global level.", {1, 5000});
}

}  // namespace cairn
