#pragma once

namespace cairn::io {

struct ReadOptions {
  /// The unknowns at each node of a matrix. With 0 it comes from NAME.info, or else is 1.
  int block_size = 0;
  /// Takes a PETSc file's 8-byte values as complex floats. They look exactly like real doubles.
  bool complex64 = false;
};

}  // namespace cairn::io
